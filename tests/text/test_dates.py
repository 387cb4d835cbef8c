from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr.text.dates import find_duration, find_times, mentions_bad_date

NOW = datetime(2026, 3, 11, 10, 20, tzinfo=ZoneInfo("Europe/Lisbon"))  # a Wednesday

READINGS = """
next Friday at 3 | 03-13 15:00
tomorrow 9am | 03-12 09:00
tomorrow 9 | 03-12 09:00
3pm on Monday | 03-16 15:00
Wednesday | 03-18 00:00
this Wednesday at noon | 03-11 12:00
Friday next week at 10:30 | 03-20 10:30
next week on Tuesday | 03-17 00:00
a week from Friday | 03-20 00:00
the day after tomorrow at half past two | 03-13 14:30
quarter to five | 03-11 16:45
tonight at 8 | 03-11 20:00
tomorrow morning | 03-12 09:00
at 7 tomorrow morning | 03-12 07:00
Saturday at 8 in the evening | 03-14 20:00
at 9 | 03-11 21:00
9am | 03-12 09:00
06:45 | 03-12 06:45
in 20 minutes | 03-11 10:40
in an hour and a half | 03-11 11:50
in two and a half hours | 03-11 12:50
in half an hour | 03-11 10:50
in 3 days at 4pm | 03-14 16:00
in two weeks | 03-25 00:00
April 2nd at 2.30pm | 04-02 14:30
April 2 3pm | 04-02 15:00
Thursday, 2 April 2026 at 14:00 | 04-02 14:00
the twenty-first of May | 05-21 00:00
the 5th | 04-05 00:00
2026-06-01T03:00:00 | 06-01 03:00
2026-06-01 15:30 | 06-01 15:30
25/12/2026 | 12-25 00:00
1.6.2026 | 06-01 00:00
tomorrow at 3pm EST | 03-12 19:00
Friday at midnight | 03-14 00:00
eight hundred pm | 03-11 20:00
the last Monday of this month | 03-30 00:00
the first Saturday in May | 05-02 00:00
the twenty third of this month | 03-23 00:00
the 2nd of next month | 04-02 00:00
the second week of June | 06-08 00:00 | 06-15 00:00
the last week in June | 06-24 00:00 | 07-01 00:00
the remainder of the week | 03-11 00:00 | 03-16 00:00
tomorrows | 03-12 00:00
Memorial Day | 05-25 00:00
the end of the month | 03-31 00:00
Friday from 2 to 4 | 03-13 14:00 | 03-13 16:00
tomorrow 11-1pm | 03-12 11:00 | 03-12 13:00
between 9 and 11 tomorrow | 03-12 09:00 | 03-12 11:00
Monday at 10 for 45 minutes | 03-16 10:00 | 03-16 10:45
Monday 10pm until 1am | 03-16 22:00 | 03-17 01:00
next week | 03-16 00:00 | 03-23 00:00
this weekend | 03-14 00:00 | 03-16 00:00
the next 3 days | 03-11 00:00 | 03-15 00:00
June 3-5 | 06-03 00:00 | 06-06 00:00
Monday through Thursday | 03-16 00:00 | 03-20 00:00
in July | 07-01 00:00 | 08-01 00:00
"""


@pytest.mark.parametrize("line", READINGS.strip().splitlines())
def test_phrase_is_found_whole_and_read(line):
    phrase, *expected = line.split(" | ")
    text = f"Book the room {phrase}, please"
    (found,) = find_times(text, NOW)
    assert text[found.begin : found.end] == phrase
    assert [f"{moment:%m-%d %H:%M}" for moment in (found.start, found.until) if moment] == expected


@pytest.mark.parametrize(
    "text",
    [
        "May I sit in the sun",
        "meet at 3 Elm Street",
        "add 3/4 cup",
        "call 555-0123",
        "good morning",
        "v1.2.3",
    ],
)
def test_other_words_are_not_times(text):
    assert find_times(text, NOW) == []


def test_date_without_a_year_is_the_next_one():
    assert find_times("Jan 5", NOW)[0].start.year == 2027
    assert find_times("Feb 29", NOW)[0].start.year == 2028


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("the second of March twenty twenty-eight", "2028-03-02"),
        ("June 4 next year", "2027-06-04"),
        ("on Easter", "2026-04-05"),
        ("on Thanksgiving next year", "2027-11-25"),
    ],
)
def test_a_year_may_be_spelt_and_a_holiday_may_move(text, day):
    assert str(find_times(text, NOW)[0].start.date()) == day


def test_meal_settles_the_half_of_the_day():
    assert find_times("dinner on Friday at 8", NOW)[0].start.hour == 20
    assert find_times("breakfast on Friday at 7", NOW)[0].start.hour == 7


def test_impossible_and_unclear_dates_are_reported():
    assert mentions_bad_date("June 31 at 4pm", NOW)
    assert not mentions_bad_date("June 30 at 4pm", NOW)
    assert find_times("03/04/2027", NOW)[0].unclear
    assert not find_times("13/04/2027", NOW)[0].unclear


def test_hours_ahead_cross_a_clock_change():
    night = datetime(2026, 3, 29, 0, 30, tzinfo=NOW.tzinfo)
    assert f"{find_times('in 2 hours', night)[0].start:%H:%M}" == "03:30"


def test_duration():
    assert find_duration("a 90-minute workshop") == timedelta(minutes=90)
    assert find_duration("a workshop") is None


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*READINGS.split(), "9999", "years", "0", "ago"]), max_size=8))
def test_any_mix_of_date_words_gives_ordered_spans(parts):
    text = " ".join(parts)
    edges = [edge for found in find_times(text, NOW) for edge in (found.begin, found.end)]
    assert edges == sorted(edges)
    assert all(edge <= len(text) for edge in edges)
