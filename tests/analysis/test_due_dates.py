from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.analysis.due_dates import parse_due_date

TUESDAY = datetime(2026, 3, 3, 10)


@pytest.mark.parametrize(
    ("due_text", "expected"),
    [
        ("tonight", "03-03"),
        ("by EOD", "03-03"),
        ("by the end of today", "03-03"),
        ("in an hour", "03-03"),
        ("tomorrow morning", "03-04"),
        ("by 9 tomorrow", "03-04"),
        ("by end of day tomorrow", "03-04"),
        ("no later than 10 a.m. Thurs.", "03-05"),
        ("by COB Friday", "03-06"),
        ("for Monday’s meeting", "03-09"),
        ("next Monday", "03-09"),
        ("by the end of this week", "03-06"),
        ("by the end of next week", "03-13"),
        ("by month end", "03-31"),
        ("within five working days", "03-10"),
        ("in two weeks", "03-17"),
        ("within 48 hours", "03-05"),
        ("by the 15th", "03-15"),
        ("on the 1st", "04-01"),
        ("by 3 March", "03-03"),
        ("Friday, March 13th at 4pm", "03-13"),
        ("by 25/3", "03-25"),
        ("by 3/25/26", "03-25"),
        ("2026-06-22", "06-22"),
    ],
)
def test_parse_due_date_resolves_a_single_day(due_text, expected):
    assert parse_due_date(due_text, TUESDAY).isoformat() == f"2026-{expected}"


@pytest.mark.parametrize(
    "due_text",
    [
        *("asap", "soon", "next week", "this weekend", "in May", "in a few days", "in 5", "at 6"),
        *("today or tomorrow", "on Tuesday", "next Friday", "the Thursday before", "by 4/5"),
        *("Friday 14 March", "by 20 February", "30 February", "before the release", "for 2.4"),
        *("within 30 days of receiving it", "after Friday", "in 0 working days", "May 2026", ""),
    ],
)
def test_parse_due_date_rejects_ranges_events_and_ambiguous_dates(due_text):
    assert parse_due_date(due_text, TUESDAY) is None


def test_parse_due_date_without_a_message_time_needs_a_year():
    assert parse_due_date("by 5 March 2026", None) == date(2026, 3, 5)
    for due_text in ("tomorrow", "Friday", "5 March", "in two days", "4/5/2026"):
        assert parse_due_date(due_text, None) is None


def test_parse_due_date_counts_in_the_senders_time_zone():
    sent = datetime.fromisoformat("2026-03-03T22:00:00-08:00")
    assert parse_due_date("tomorrow", sent) == date(2026, 3, 4)


@given(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), st.integers(0, 200))
def test_parse_due_date_reads_back_a_formatted_date(sent, day_count):
    expected = sent.date() + timedelta(day_count)
    for pattern in ("by %A %-d %B", "on %b %-d", "%Y-%m-%d"):
        assert parse_due_date(expected.strftime(pattern), sent) == expected


_WORDS = "by in next end week month 31st 29 feb 0 99 999 days working friday today 1/2 9am 0000"


@given(st.lists(st.sampled_from(_WORDS.split()) | st.text(max_size=4), max_size=5), st.datetimes())
def test_parse_due_date_returns_a_date_or_none_for_any_text(words, sent):
    assert isinstance(parse_due_date(" ".join(words), sent), date | None)
