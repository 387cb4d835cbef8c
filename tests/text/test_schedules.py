"""Repetitions, and times that are said against another."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr

from dtdr.text.answers import without_lead_in
from dtdr.text.dates import find_duration
from dtdr.text.mentions import is_all, place_in_list
from dtdr.text.moves import cut_move, moved, relative_to
from dtdr.text.repeats import in_words
from dtdr.text.schedules import is_only_time, past_window, read_schedule, schedule_beside

NOW = datetime(2027, 2, 10, 8, 30, tzinfo=ZoneInfo("America/New_York"))  # a Wednesday
THURSDAY_AT_3 = NOW.replace(day=18, hour=15, minute=0)


@pytest.mark.parametrize(
    ("text", "first", "rule"),
    [
        ("on mondays at 6pm", "02-15 18:00", "FREQ=WEEKLY;BYDAY=MO"),
        ("on weekdays at 10", "02-10 10:00", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
        ("every friday at 6pm for 6 weeks", "02-12 18:00", "FREQ=WEEKLY;BYDAY=FR;UNTIL=20270325"),
        ("at 6am monday through friday", "02-11 06:00", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
        ("every april ninth", "04-09 00:00", "FREQ=YEARLY"),
        ("at 7am seven days a week", "02-11 07:00", "FREQ=DAILY"),
        ("Sat the 20th 2pm", "02-20 14:00", ""),
        ("the twenty second", "02-22 00:00", ""),
        ("10 past nine", "02-10 09:10", ""),
        ("weekdays at 7am, but not on Thursday", "02-12 07:00", "FREQ=WEEKLY;BYDAY=MO,TU,WE,FR"),
        ("on Monday and Thursday at 6pm", "02-11 18:00", "FREQ=WEEKLY;BYDAY=MO,TH;COUNT=2"),
        ("Mon, Tue and Fri next week", "02-15 00:00", "FREQ=WEEKLY;BYDAY=MO,TU,FR;COUNT=3"),
        ("weekly on Monday and Thursday", "02-11 00:00", "FREQ=WEEKLY;BYDAY=MO,TH"),
        ("Monday and Thursday until June", "02-11 00:00", "FREQ=WEEKLY;BYDAY=MO,TH;UNTIL=20270630"),
        ("every Monday and every Thursday", "02-11 00:00", "FREQ=WEEKLY;BYDAY=MO,TH"),
        ("daily at 8", "02-11 08:00", "FREQ=DAILY"),
        ("every morning at 7 until June", "02-11 07:00", "FREQ=DAILY;UNTIL=20270630"),
        ("every other Tuesday at noon, 4 times", "02-16 12:00", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;COUNT=4"),
        ("the first Monday of the month at 9", "03-01 09:00", "FREQ=MONTHLY;BYDAY=1MO"),
        ("on the 1st of every month", "03-01 00:00", "FREQ=MONTHLY;BYMONTHDAY=1"),
        ("tomorrow, call Bo at 5", "02-11 17:00", ""),
        ("six forty five am", "02-11 06:45", ""),
        ("ten on Friday", "02-12 10:00", ""),
        ("at five in the evening on seventh", "03-07 17:00", ""),
        ("the fifteenth of every month", "02-15 00:00", "FREQ=MONTHLY;BYMONTHDAY=15"),
        ("at noon every Friday in February", "02-12 12:00", "FREQ=WEEKLY;BYDAY=FR;UNTIL=20270228"),
        ("two o'clock pm today", "02-10 14:00", ""),
        ("on twenty six march at twelve pm", "03-26 12:00", ""),
        ("at 7am every day this week", "02-11 07:00", "FREQ=DAILY;UNTIL=20270214"),
        ("the twelfth", "02-12 00:00", ""),
    ],
)
def test_a_schedule_has_its_first_time_and_its_rule(text, first, rule):
    found = read_schedule(text, NOW)
    assert (f"{found.time.start:%m-%d %H:%M}", found.rule) == (first, rule)


def test_a_series_begins_on_one_of_its_own_times_and_not_in_the_past():
    rng = random.Random(0)
    repeats = ["every day", "on weekends", "every tue and thu", "every 3 weeks", "monthly", "on Sundays"]
    for _ in range(100):
        now = NOW + timedelta(hours=rng.randrange(9000))
        found = read_schedule(
            f"{rng.choice(repeats)} at {rng.randint(1, 12)}{rng.choice(['am', 'pm', ''])}", now
        )
        assert now <= found.time.start == rrulestr(found.rule, dtstart=found.time.start)[0]
        assert in_words(found.rule).startswith("every")


@pytest.mark.parametrize(
    ("words", "there"),
    [
        ("the same time next week", "02-25 15:00"),
        ("friday", "02-12 15:00"),
        ("11", "02-18 11:00"),
        ("8", "02-18 20:00"),
        ("the day after", "02-19 15:00"),
        ("tomorrow evening", "02-11 18:00"),
    ],
)
def test_a_move_keeps_what_it_leaves_out(words, there):
    assert f"{moved(THURSDAY_AT_3, True, words, NOW).start:%m-%d %H:%M}" == there


def test_from_two_to_four_is_no_range_in_a_move():
    assert cut_move("move the call from 2 to 4", "call", "4", NOW)[1] == "4"


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("an hour before", "02-18 14:00"),
        ("the night before", "02-17 20:00"),
        ("10 minutes after", "02-18 16:10"),
    ],
)
def test_a_time_counts_from_an_event(words, moment):
    assert f"{relative_to(THURSDAY_AT_3, THURSDAY_AT_3 + timedelta(hours=1), words):%m-%d %H:%M}" == moment


@pytest.mark.parametrize(
    ("subject", "kept", "day"),
    [("call Bo tomorrow", "call Bo", 11), ("buy tickets for Friday", "buy tickets for Friday", 0)],
)
def test_only_a_time_that_ends_a_subject_is_taken_from_it(subject, kept, day):
    found, text = schedule_beside(f"remind me to {subject}", (13, 13 + len(subject)), None, NOW)
    assert (text, found.time.start.day if found.time else 0) == (kept, day)


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("on Monday", "02-08 00:00"),
        ("since 5pm", "02-09 17:00"),
        ("in the last ten minutes", "02-10 08:20"),
        ("the past week", "02-03 08:30"),
    ],
)
def test_what_has_happened_is_looked_for_in_the_past(words, start):
    assert f"{past_window(words, NOW)[0]:%m-%d %H:%M}" == start


def test_short_answers():
    assert is_only_time("make it Tuesday at 10", NOW) and not is_only_time("what's on Tuesday", NOW)
    assert find_duration("2 minutes 30 seconds") == timedelta(seconds=150) and not find_duration(
        "a second meeting"
    )
    assert without_lead_in("sorry, I meant Ben, please") == "Ben"
    assert is_all("yes, all of them") and not is_all("cancel all my reminders")
    assert [place_in_list(words, 3) for words in ("the second one", "3", "last", "4")] == [1, 2, 2, None]
