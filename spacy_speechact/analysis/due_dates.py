"""Convert the words of a deadline to a date, or to None if they do not name exactly one day.

dateutil parses the dates and does the calendar arithmetic. This module selects the words that
name a day, and rejects ranges, events and ambiguous dates.
"""

import re
from contextlib import suppress
from datetime import date, datetime

lazy from dateutil import parser, relativedelta, rrule

_MAX_CHARACTERS = 120
# A date without a year that is further ahead than this may as well be a past date.
_MAX_DAYS_AHEAD = 240
_FRIDAY = 4

_NUMBER_NAMES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NUMBERS = {"a": 1, "an": 1, "thirty": 30} | {
    name: value for value, name in enumerate(_NUMBER_NAMES.split(), 1)
}
_UNITS = {"mi": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months"}
_DURATION = re.compile(
    rf"(?:in|within)(?: the next| the| about)? (?:([1-9]\d{{0,2}}|{'|'.join(_NUMBERS)}) ?)?"
    r"(working |business )?(mi(?=n)|h|d|w|mo)(?:n|nute|our|r|ay|eek|nth)?s?(?:'? time)?"
)
_WEEKDAY = re.compile(
    r"\b(next )?(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b(?:'s \D+$)?"
)
_TOMORROW = re.compile(r"\b(?:tomm?orr?ow|tmrw?)\b(?:'s \D+$)?")
_TODAY = re.compile(
    r"\b(?:today|tonight|tonite|this (?:morning|afternoon|evening|eve|arvo|am|pm))\b"
)
_END_OF_DAY = re.compile(r"\b(?:eod|cob|(?:end|close) of (?:the )?(?:day|business|play))\b")
_END_OF_WEEK = re.compile(r"eow|end (next )?week")
_END_OF_MONTH = re.compile(r"eom|month end|end (next )?month")
_TIME_OF_DAY = re.compile(
    r"(?<![\d/-])\b(?:\d\d?(?:[:.]?\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|(?:at|about|around) \d\d?"
    r"(?:\.\d\d)?(?![\w/.:-]| ?[ap]\.?m))|\b(?:noon|mid ?day|midnight|lunch(?:time)?|morning|"
    r"afternoon|evening|night|arvo|[ap]m|first thing|after work|[ecmp][sd]?t|utc|gmt|cest)\b"
)
_FILLER = re.compile(
    r"\b(?:no later than|on or before|as soon as possible|asap|by|on|at|in|of|the|this|for|"
    r"before|prior to|until|till?|due|early|late|later|latest|some ?time|hopefully)\b"
    r"|[,()!]|\.(?!\d)"
)
_DAY_OF_MONTH = re.compile(r"\d\d?(?:st|nd|rd|th)")
_NUMERIC_DATE = re.compile(r"\d\d?/\d\d?|\d\d?([/.-])\d\d?\1(?:\d\d){1,2}")
_NAMED_DATE = re.compile(
    r"(?:[a-z]{3,9} \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? [a-z]{3,9})(?: \d{4})?"
    r"|\d{4}-\d\d-\d\d"
)


def parse_due_date(due_text: str | None, sent: datetime | None) -> date | None:
    """Return the day that `due_text` names, counted from `sent` in the time zone of `sent`.

    Without `sent`, only a date with a year has a result.
    """
    if not due_text or len(due_text) > _MAX_CHARACTERS:
        return None
    text = " ".join(due_text.lower().replace("’", "'").split()).rstrip(".!?")
    with suppress(ValueError, OverflowError):
        if sent and (match := _DURATION.fullmatch(text)):
            return _add_duration(match, sent)
        return _parse_day(text, sent and sent.date())
    return None


def _add_duration(match: re.Match[str], sent: datetime) -> date | None:
    number, working, unit = match[1], match[2], _UNITS[match[3]]
    if number is None and not match[0].endswith("hour"):
        return None  # "in the next days"
    count = _NUMBERS.get(number or "one") or int(number)
    if not working:
        return (sent + relativedelta.relativedelta(**{unit: count})).date()  # type: ignore[arg-type]
    if unit != "days":
        return None
    start = sent + relativedelta.relativedelta(days=1)
    return rrule.rrule(rrule.DAILY, start, byweekday=range(_FRIDAY + 1))[count - 1].date()


def _parse_day(text: str, today: date | None) -> date | None:
    """Return the one day that agrees with every part of `text`: "tomorrow, Friday 11 January"."""
    if text.endswith("before"):  # "the Thursday before" counts from another date.
        return None
    weekdays = _WEEKDAY.findall(text)
    text, tomorrow_count = _TOMORROW.subn(" ", _WEEKDAY.sub(" ", text))
    text, today_count = _TODAY.subn(" ", text)
    text, end_of_day_count = _END_OF_DAY.subn(" ", text)
    text = " ".join(_FILLER.sub(" ", _TIME_OF_DAY.sub(" ", text)).split())
    if len(weekdays) > 1 or (today_count and tomorrow_count):
        return None
    relative = today_count or tomorrow_count
    if (weekdays and text == "end") or (relative and re.fullmatch(r"end|\d\d?(\.\d\d)?", text)):
        text = ""  # "by the end of Friday", "by 9 tomorrow"

    candidates: set[date] = _parse_dates(text, today) if text else set()
    if relative or (end_of_day_count and not text and not weekdays):
        if today is None:
            return None
        day = today + relativedelta.relativedelta(days=bool(tomorrow_count))
        candidates = candidates & {day} if text else {day}
    if weekdays:
        has_next, name = weekdays[0]
        weekday = parser.parserinfo().weekday(name)
        if today and not text and not relative:
            return _find_weekday(today, weekday or 0, bool(has_next))
        candidates = {day for day in candidates if day.weekday() == weekday}
    return candidates.pop() if len(candidates) == 1 else None


def _find_weekday(today: date, weekday: int, has_next: bool) -> date | None:
    # On a Monday, "Monday" and "next Friday" can each mean this week or the following one.
    if weekday > today.weekday() if has_next else weekday == today.weekday():
        return None
    return today + relativedelta.relativedelta(days=1, weekday=weekday)


def _parse_dates(text: str, today: date | None) -> set[date]:
    """Return every plausible reading of a calendar date."""
    delta = relativedelta.relativedelta
    if today and (match := _END_OF_WEEK.fullmatch(text)):
        friday = today + delta(days=_FRIDAY - today.weekday(), weeks=bool(match[1]))
        return {friday} if today.weekday() <= _FRIDAY else set()
    if today and (match := _END_OF_MONTH.fullmatch(text)):
        return {today + delta(months=bool(match[1]), day=31)}
    if today and _DAY_OF_MONTH.fullmatch(text):
        day_number = int(text[:-2])
        return {(today + delta(months=day_number < today.day, day=1)).replace(day=day_number)}
    is_numeric = _NUMERIC_DATE.fullmatch(text)
    has_year = re.search(r"\d{4}", text)
    if not (is_numeric or _NAMED_DATE.fullmatch(text)) or not (today or has_year):
        return set()
    dates = set()
    for year in (today.year, today.year + 1) if today else (2000,):
        for day_first in (False, True) if is_numeric else (False,):
            # The two defaults give different results if `text` lacks a day or a month.
            with suppress(ValueError):
                first, second = (
                    parser.parse(text, default=datetime(year, month, month), dayfirst=day_first)
                    for month in (1, 3)
                )
                dates |= {first.date()} & {second.date()}
    if today is None or (has_year and len(dates) == 1):
        return dates
    return {day for day in dates if 0 <= (day - today).days <= _MAX_DAYS_AHEAD}
