"""The form under which a token is counted for word vectors and looked up in them."""

import re

URL = "<url>"
EMAIL = "<email>"
NUMBER = "<number>"
MENTION = "@user"

# A short list of endings, since "is.na" and "setup.py" look like host names too.
_URL = re.compile(
    r"://|^www\.|\w\.(?:com|org|net|edu|gov|mil|io|uk|de|fr|ch|nl|ca|au|nz|jp|se|dk|fi|eu)"
    r"(?:\.[a-z]{2})?(?:[/:?#]|$)"
)
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")


def normalise_word(word: str) -> str:
    """Lower the case, and put placeholders for URLs, email addresses, @names and numbers."""
    word = word.lower()
    if word.isalpha():
        return word
    if "://" not in word and "." in word[1:].partition("@")[2]:
        return EMAIL
    if _URL.search(word):
        return URL
    if word[:1] == "@" and word[1:2].isalpha():
        return MENTION
    return _NUMBER.sub(NUMBER, word).replace("’", "'")
