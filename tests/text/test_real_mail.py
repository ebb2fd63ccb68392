import email
import email.policy
import re

from spacy_speechact.text import own_words
from spacy_speechact.text.html import html_to_text


def extract_own_text(text):
    return "\n".join(text[start:end] for start, end in own_words(text))


def test_own_words_extracts_talon_plain_replies(data):
    replies = []
    for path in (data / "formats/eml/talon/standard_replies").glob("*.eml"):
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        replies.append(extract_own_text(message.get_body(("plain",)).get_content()))
    assert replies == ["Hello"] * 12


def test_own_words_extracts_talon_html_replies(data):
    paths = (data / "formats/eml/talon/html_replies").glob("*.html")
    replies = [extract_own_text(html_to_text(path.read_text("utf-8"))).split() for path in paths]
    assert replies == [["Hi.", "I", "am", "fine.", "Thanks,", "Alex"]] * 9


def test_own_words_excludes_r_devel_quotes(data):
    bodies = [
        message.split("\n\n", 1)[1]
        for path in (data / "formats/mbox/r-devel").glob("*.txt")
        for message in re.split(r"(?m)^From .*\n(?=From:)", path.read_text("latin-1"))[1:]
    ]
    assert len(bodies) == 80
    for body in bodies:
        assert extract_own_text(body)
        assert not re.search(r"(?m)^ *(?:>|\| |[A-Z]+> )|wrote:$", extract_own_text(body))
