import pickle

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_speechact import make_doc
from spacy_speechact.doc.tokenization import bound_tokenizer_cost

REFERENCE = spacy.blank("en")
WORDS = (
    "a Ab ABC don't 's ’S e.g. Mr. U.S. 1 25 km km/h mbar °C US$ C$ $ % + - -- — … ... . , ? ! : "
    "; ( ) [ ] \" ' _ * = > # / @ é км/ч كيلوغرامات 🙂 :) http://a.org/b a.b@c.org"
)
FRAGMENTS = [*WORDS.split(), " ", " ", "\n"]
LONG_LINES = ["=" * 10_000, "?!" * 5000, "🙂" * 10_000, '{"a":[1,2],"b.c":"d"},' * 500, ">" * 740]


def get_tokens(doc):
    return [(token.text_with_ws, token.norm_) for token in doc]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=9).map("".join))
def test_ordinary_text_has_spacy_tokens(nlp, text):
    assert get_tokens(nlp.make_doc(text)) == get_tokens(REFERENCE(text))
    assert get_tokens(make_doc(nlp, text)) == get_tokens(REFERENCE(text))


@given(st.text(min_size=1, max_size=9) | st.sampled_from([*WORDS.split(), "é" * 99, "a" * 100]))
def test_lexeme_getters_equal_spacy_getters(nlp, word):
    for key, getter in REFERENCE.vocab.lex_attr_getters.items():
        assert nlp.vocab.lex_attr_getters[key](word) == getter(word)


def test_long_url_and_separator_line_have_spacy_tokens(nlp):
    text = f"See (https://example.org/{'a/b?c=' * 100}).\n{'=' * 80}"
    assert get_tokens(nlp.make_doc(text)) == get_tokens(REFERENCE(text))


@pytest.fixture(scope="module", params=["original", "from_disk", "from_bytes", "pickle"])
def restored_nlp(request, nlp, tmp_path_factory):
    match request.param:
        case "from_disk":
            nlp.to_disk(directory := tmp_path_factory.mktemp("pipeline"))
            return spacy.load(directory)
        case "from_bytes":
            return type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())
        case "pickle":
            return pickle.loads(pickle.dumps(nlp))
    return nlp


@pytest.mark.parametrize("line", LONG_LINES, ids=lambda line: ascii(line[:2]))
def test_oversized_chunk_is_cut_without_affix_loop(restored_nlp, line):
    doc = restored_nlp(text := f"Does it work?\n\n{line}\n\nThanks!")
    assert doc.text == text
    assert len(doc) == 8 + -(-len(line) // 100)
    assert next(doc.sents).text.strip() == "Does it work?"


def test_saved_tokenizer_is_unchanged(nlp):
    expected = REFERENCE.tokenizer.to_bytes(exclude=["vocab"])
    assert nlp.tokenizer.to_bytes(exclude=["vocab"]) == expected


def test_other_language_keeps_tokens_and_is_bounded():
    nlp, text = spacy.blank("it"), "Dov'è l'albergo (quello nuovo)? Costa 20€."
    expected = get_tokens(nlp(text))
    bound_tokenizer_cost(nlp.tokenizer)
    assert get_tokens(nlp(text)) == expected
    assert len(nlp("*" * 10_000)) == 100
