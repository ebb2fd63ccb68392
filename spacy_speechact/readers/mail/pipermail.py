"""Repair of pipermail archives, where "?" replaces each non-ASCII character."""

import re

# Each pattern starts with its literal "?", which lets the regex engine skip to candidates.
_APOSTROPHE = re.compile(r"\?(?<=[A-Za-z]\?)(?=(?:[stdm]|ll|re|ve)(?![\w=]))")
# R's help is asked for as in "Have you read ?plot?", so the closing mark must be one that cannot
# end a question: it touches other punctuation, or the sentence goes on.
_QUOTATION = re.compile(
    r"\?(?<![^\s(\[]\?)(?=[^\s?])((?:[^?.!\n]|[.!](?!\s)|\n(?!\n)){1,300}+)(?<!\s)"
    r"\?(?:(?<=[.,!]\?)(?!\w)|(?=[.,;?]|\)?[ \n>]{1,8}[a-z(]|\)[.,]))"
)
_DASH = re.compile(r"\?(?<=[a-z] \?)(?= [a-z])(?![^\n]{0,80} : )")


def restore_punctuation(text: str) -> str:
    """Replace each "?" that cannot end a question with an apostrophe, a quote or a dash."""
    restored = _QUOTATION.sub(r'"\1"', _APOSTROPHE.sub("'", text))
    # Some people put a space before a question mark, so a dash needs other evidence.
    return _DASH.sub("-", restored) if restored != text else text
