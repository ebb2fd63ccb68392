"""Parsing the timestamp formats of exports and spreadsheets."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

lazy from dateutil import parser

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[./-] ?(\d\d?)[./-] ?(?:\d{4}|\d\d)(?![\d:])")
_HOURS_FROM_UTC = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def parse_time(
    value: object, *, day_first: bool | None = None, zone: tzinfo | None = UTC
) -> datetime | None:
    """Parse `value`, a string or an epoch number. Return None if it is invalid or ambiguous.

    01/02/2024 is parsed only if `day_first` is given. A time without a zone gets `zone`, so
    that by default any two results can be compared.
    """
    try:
        if isinstance(value, str) and len(value) < 100:
            timestamp = _parse_text(value.strip(), day_first)
        elif isinstance(value, int | float):
            timestamp = _parse_epoch(value)
        else:
            return None
        if timestamp is not None and timestamp.utcoffset() is None:
            return timestamp.replace(tzinfo=zone)
    except ValueError, ArithmeticError:
        return None
    return timestamp


def format_iso_time(value: object, *, day_first: bool | None = None) -> str | None:
    """Return `value` in ISO 8601, with a zone only if it has one."""
    timestamp = parse_time(value, day_first=day_first, zone=None)
    return timestamp.isoformat() if timestamp else None


def infer_day_first(text: str) -> bool | None:
    """Return whether the date in `text` has its day first, or None if both orders are valid."""
    if match := _YEAR_LAST.search(text):
        first, second = int(match[1]), int(match[2])
        if (first > 12) != (second > 12):
            return first > 12
    return None


def _parse_epoch(number: float) -> datetime | None:
    # Smaller numbers are positions, durations or spreadsheet serials as often as they are dates.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 1e8 <= number / per_second < 1e10:
            return _EPOCH + timedelta(seconds=number / per_second)
    return None


def _parse_text(text: str, day_first: bool | None) -> datetime | None:
    if _NUMBER.fullmatch(text) and len(text) not in (8, 14):  # those are 20240131 and its time
        return _parse_epoch(float(text))
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    match = _YEAR_LAST.search(text)
    if match and (inferred_order := infer_day_first(text)) is not None:
        day_first = inferred_order
    elif match and day_first is None and int(match[1]) != int(match[2]):
        return None
    elif not match and not re.search(r"^\d{4}|[A-Za-z]{3}", text):
        return None  # bare numbers in some other order, such as 01 02 2024
    return _parse_free_form(text, bool(match and day_first))


def _parse_free_form(text: str, day_first: bool) -> datetime | None:
    # dateutil gives "GMT+2" the POSIX sign, the opposite of what people and JavaScript mean.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", " ", text)
    # It also fills in missing fields, which two different defaults detect.
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_get_zone_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    return first if first == second else None


def _get_zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is None and name in _HOURS_FROM_UTC:
        return _HOURS_FROM_UTC[name] * 3600
    return offset
