import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.text.normalise import normalise_word


@pytest.mark.parametrize(
    ("word", "form"),
    [
        ("Thanks", "thanks"),
        ("n’t", "n't"),
        ("2019", "<number>"),
        ("555-0100", "<number>"),
        ("3.1.4", "<number>"),
        ("+1", "+<number>"),
        ("MP3", "mp<number>"),
        ("HTTPS://example.org/a?b=1", "<url>"),
        ("ftp://ann@example.org", "<url>"),
        ("www.example.it", "<url>"),
        ("example.co.uk/page", "<url>"),
        ("Ann.Lee@example.org", "<email>"),
        ("@Ann", "@user"),
        ("setup.py", "setup.py"),
        ("@", "@"),
        ("", ""),
    ],
)
def test_normalise_word_returns_expected_form(word, form):
    assert normalise_word(word) == form


@given(st.text("aZé1٣.@:/-’<>w", max_size=12))
def test_normalise_word_removes_digits_and_capitals(word):
    assert not any(
        character.isdecimal() or character.isupper() for character in normalise_word(word)
    )
