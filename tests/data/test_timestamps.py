from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spacy_speechact.data.timestamps import format_iso_time, parse_time


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-01-02 09:30", "2024-01-02T09:30:00"),
        ("2024/01/02", "2024-01-02T00:00:00"),
        ("20240102", "2024-01-02T00:00:00"),
        ("31.01.2024", "2024-01-31T00:00:00"),
        ("1/31/24 9:30 PM", "2024-01-31T21:30:00"),
        ("2 Jan 2024 09:30 EST", "2024-01-02T09:30:00-05:00"),
        ("Tue Jan 02 2024 09:30:00 GMT+0200 (EET)", "2024-01-02T09:30:00+02:00"),
        (1700000000, "2023-11-14T22:13:20+00:00"),
        ("1700000000000", "2023-11-14T22:13:20+00:00"),
    ],
)
def test_format_iso_time_parses_common_formats(value, expected):
    assert format_iso_time(value) == expected


@pytest.mark.parametrize(
    "value", ["01/02/2024", "01 02 2024", "Jan 2024", "00:10:01.000", "12", 45366.4, True, None, ""]
)
def test_parse_time_rejects_ambiguous_values(value):
    assert parse_time(value) is None


@given(st.dates(datetime(1950, 1, 1).date(), datetime(2100, 1, 1).date()), st.booleans())
def test_parse_time_follows_day_first(day, day_first):
    raw_date = day.strftime("%d/%m/%Y" if day_first else "%m/%d/%Y")
    assert parse_time(raw_date, day_first=day_first).date() == day


@given(st.text("0123456789/-.:+ TZJanPM") | st.text() | st.floats() | st.integers())
@example("2024-01-02 09:30")
def test_parse_time_returns_none_or_aware_datetime(value):
    timestamp = parse_time(value)
    assert timestamp is None or timestamp.utcoffset() is not None
