"""Decoding of mail by its declared charset, with the labels of the WHATWG Encoding Standard."""

lazy import webencodings

from ...data.fields import replace_surrogates
from ...io.decoding import decode_text

# Mail uses these, which the standard leaves out for the safety of web pages.
_MAIL_ONLY_CHARSETS = ("utf-7", "iso-2022-kr", "hz-gb-2312")


def decode_charset(data: bytes, charset: str | None, default_encoding: str | None = None) -> str:
    """Decode `data` as `charset`, or else as `default_encoding`, or else by detection."""
    if charset in _MAIL_ONLY_CHARSETS:
        return replace_surrogates(data.decode(charset, "replace"))
    encoding = webencodings.lookup(charset or "")
    if encoding and encoding.name not in ("windows-1252", "replacement"):
        # The standard decodes GBK as its superset, and webencodings does not.
        return webencodings.decode(data, "gb18030" if encoding.name == "gbk" else encoding)[0]
    if default_encoding and not encoding:
        return data.decode(default_encoding, "replace")
    if data.isascii():
        return data.decode()
    # Programs declare US-ASCII and Latin-1 by default, for UTF-8 too.
    return decode_text(data, ("utf-8", "cp1252")) if encoding else decode_text(data)
