import pytest
import spacy

from spacy_speechact.model.windows import SENTENCE_TOKENS
from spacy_speechact.text import split_sentences
from spacy_speechact.text.boundary_model import CONTEXT_WORDS, PADDING, score_boundaries
from spacy_speechact.text.run_ons import MAX_SENTENCE_TOKENS

WRAPPED = "Has anyone here taken the night train that runs every week from\nVienna to Venice?"


# Each bar is a boundary.
@pytest.mark.parametrize(
    "marked",
    [
        "Is it late?? |no idea. |ask them!",
        "See https://example.org/a.b?c=1. |Then edit setup.py for v1.2.3 of it.",
        "Ask Dr. Lee, e.g. on Jan. 5, or J. Smith at 9 a.m. today.",
        "It is written in R. |The rest is C, Go, etc. |Nobody minds.",
        "The answer is no. |See no. 5.",
        "Well... maybe not... |Ask again.",
        'He asked "why?" and left. |She said "Go." |We went.',
        "It works! :) |Thanks. :D",
        "It broke.|Then it worked.",
        "Hi Ann,\n|could you look?\n\n|Best regards,\n|Sam",
        "Steps:\n|1. Open it\n|2. Save it.\n|- then quit\n|* or not",
        "tried a reboot\n|still nothing\n|count me in\n|any ideas?",
        "Could you send the report\nby Friday?",
        WRAPPED,
        "no stop here\n \n|and a blank line after e.g.\n\n|this",
        "Version: 4.11\n|System: Linux",
        "thanks for the refund.|when will it reach my account?|my bank shows nothing yet.",
        "The parcel came today.|Where should I put it?|I'll be in until five.",
        "i called the bank.|it was closed",
        "[ERROR] connection refused, |is the server down for everyone?",
        "ValueError: bad shape - |is this a known bug?",
        "hi..|can anyone help me",
        "how are you ?|i am fine",
        "The boiler is fixed. 🎉 |Who has the invoice?",
        "The boiler is fixed 🎉 |Who has the invoice?",
        "🎉🎉 The boiler is fixed.",
        "use data.frame and is.na with setup.py from example.com",
        "see java.util.List and open index.php?id first",
        "It doesn?t build, and we?re stuck.",
        "my laptop wont boot |i tried everything |can you help",
        "we ship on friday |please review the pr before then",
        "Hi team |the build is red again |can someone take a look",
        "i think we should wait until the next release is out",
        "can you tell me where the config file is",
        # A well-formed sentence is never split, whatever the model would say.
        "We ship on Friday please review it before then.",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_split_sentences_finds_boundaries(marked, line_end):
    marked = marked.replace("\n", line_end)
    text = marked.replace("|", "")
    actual = [text[start:end] for start, end in split_sentences(text)]
    assert actual == [sentence.strip() for sentence in marked.split("|")]


def test_split_sentences_returns_absolute_offsets():
    assert split_sentences("skip  One. Two. skip", 4, 16) == [(6, 10), (11, 15)]


def test_split_sentences_returns_nothing_for_blank_text():
    assert split_sentences("") == split_sentences(" \r\n ") == []


def test_split_sentences_splits_overlong_sentence_at_clause():
    report = "We moved the service" + " and the export of the old invoices" * 6
    request = "and could you please send me the log" + " of the nightly export" * 6 + "."
    text = f"{report} {request}"
    assert [text[start:end] for start, end in split_sentences(text)] == [report, request]


@pytest.mark.parametrize(
    "fragment", ["word ", "one, two, ", "it's a well-known (fact) and ", "and\nthe "]
)
def test_split_sentences_keeps_parts_within_tagger_window(fragment):
    assert MAX_SENTENCE_TOKENS == SENTENCE_TOKENS
    tokenizer = spacy.blank("en").tokenizer
    text = f"Then {fragment * 300}end."
    assert all(len(tokenizer(text[a:b])) <= SENTENCE_TOKENS for a, b in split_sentences(text))


def test_score_boundaries_is_independent_of_batching():
    words = ["my", "laptop", "wont", "boot", "i", "tried", "everything", "can", "you", "help"]
    unit = words + [PADDING] * CONTEXT_WORDS
    logits = score_boundaries(unit * 300)  # several blocks
    expected = pytest.approx(score_boundaries(words), abs=1e-3)
    assert all(
        logits[start : start + len(words)] == expected for start in range(0, len(logits), len(unit))
    )
