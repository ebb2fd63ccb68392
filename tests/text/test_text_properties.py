from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.text import own_words, quotations, split_sentences, unquote
from spacy_speechact.text.html import html_to_text
from spacy_speechact.text.markdown import markdown_to_text

FRAGMENTS = [
    *'\n\n\n\n  \t\xa0\x0c\u2028.?!…:,)"|>-#😀',
    *["> ", "AL> ", "-- ", "--", "```", "~~~", "1. ", "e.g.", "The", "it is", "I", ":)", "x = 1"],
    *["From: a@b.c\n", "To: b\n", "Subject: c\n", "--- Original Message ---", "Thanks,\nSam\n"],
    *["On 3 May 2024 10:02 Ann wrote:", "Sent from my iPhone", "@@ -1", "word " * 15],
    *["can you help", "ok.when", "it?my", "(", "`", "External email", "Join Zoom Meeting\n"],
    *["This email is confidential, and any use is prohibited.", "Director\n", "https://x.org"],
]
TAGS = ["<p>", "</p>", "<pre>", "</pre>", "<blockquote>", "<li>", "<table>", "<td>", "<!--", "<br>"]


def generate_texts(fragments):
    return st.lists(st.sampled_from(fragments) | st.text(max_size=2), max_size=40).map("".join)


def extract_spans(rule, text):
    return [text[start:end] for start, end in rule(text)]


@given(generate_texts([*FRAGMENTS, "\r", "\r\n"]))
def test_spans_are_trimmed_ordered_and_inside_the_text(text):
    for spans in (split_sentences(text), sorted(own_words(text) + quotations(text))):
        assert all(0 <= start < end <= len(text) for start, end in spans)
        assert all(text[start:end] == text[start:end].strip() for start, end in spans)
        assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert len(unquote(text)) <= len(text)


@given(generate_texts(FRAGMENTS), st.integers(0, 30), st.integers(0, 200))
def test_split_sentences_covers_all_but_whitespace(text, start, end):
    joined = "".join(text[a:b] for a, b in split_sentences(text, start, end))
    assert "".join(joined.split()) == "".join(text[start:end].split())


@given(generate_texts(FRAGMENTS))
def test_rules_ignore_newline_style(text):
    text = text.replace("\r", "")
    for rule in (own_words, quotations, split_sentences):
        windows = extract_spans(rule, text.replace("\n", "\r\n"))
        assert [span.replace("\r\n", "\n") for span in windows] == extract_spans(rule, text)


@given(generate_texts(FRAGMENTS + TAGS))
def test_converters_keep_the_text_before_any_markup(markup):
    assert html_to_text(f"<p>Look here.</p>{markup}").startswith("Look here.")
    assert markdown_to_text(f"Look here.\n\n{markup}").startswith("Look here.")


@given(generate_texts(FRAGMENTS))
def test_own_words_excludes_html_code_and_blockquote(words):
    escaped = words.replace("&", "&amp;").replace("<", "&lt;")
    for html in (f"<pre><code>{escaped}</code></pre>", f"<blockquote>so {escaped}</blockquote>"):
        assert extract_spans(own_words, html_to_text(f"<p>Look.</p>{html}<p>Why?</p>")) in (
            ["Look.", "Why?"],
            ["Look.\n\nWhy?"],
        )
