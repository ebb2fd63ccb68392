"""Rules on plain strings: the author's own words and their sentences, as offsets."""

# Every `spacy.blank` imports this package, and must not wait for its patterns to compile.
lazy from .author_text import own_words, quotations
lazy from .language import flag_foreign_sentences, is_foreign
lazy from .quotes import unquote
lazy from .sentences import split_sentences

__all__ = [
    "flag_foreign_sentences",
    "is_foreign",
    "own_words",
    "quotations",
    "split_sentences",
    "unquote",
]
