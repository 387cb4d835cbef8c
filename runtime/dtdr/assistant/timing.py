"""Gets a tool its time from the request, and asks where that is missing or unclear."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from dtdr.assistant import wording
from dtdr.assistant.task import Task
from dtdr.text.clauses import clauses_around, locate
from dtdr.text.date_words import DURATION
from dtdr.text.dates import TimePhrase, find_times
from dtdr.text.leftovers import says_something
from dtdr.text.quotations import quotations
from dtdr.text.repeats import find_repeat, words_of_repeating
from dtdr.text.schedules import (
    DAY,
    Place,
    Schedule,
    blanked,
    is_only_time,
    open_window,
    read_schedule,
    read_time,
    schedule_beside,
    with_clock,
    without_last_link,
)


def schedule_for(
    task: Task, when: str, subject: str = "", *, also: str = "", not_in: str = "", is_occasion: bool = False
) -> tuple[Schedule, str]:
    """The schedule at the words `when`, or else beside `subject`, and the subject less any words of it.

    The clause of `also` is read too, and the words `not_in` aren't.
    """
    request, at = task.request, locate(when, task.request)
    if when and at is None:  # A result, or the model's own words.
        return _clear(task, read_schedule(when, task.now)), subject
    begin, end = clauses_around([when, subject, also], request)
    hidden = [(0, begin), (end, len(request)), *quotations(request), *filter(None, [locate(not_in, request)])]
    # An earlier call of this request has had these.
    hidden += [place for place in task.used_times if not (at and place[0] < at[1] and at[0] < place[1])]
    is_quoted = wording.quotation(subject, request) is not None
    place = None if is_quoted else locate(subject, request)
    at = at and _with_its_range(task, at)
    opening = next(
        (each for each in find_times(subject, task.now) if each.begin == 0 and each.has_clock), None
    )
    if place and opening and is_occasion and opening.end < len(subject):  # "A 7pm meeting."
        subject = subject[opening.end :].lstrip()
        place = (place[1] - len(subject), place[1])
    if place and at and at[0] == place[0] and at[1] >= place[1] and (inside := find_times(subject, task.now)):
        at = (at[0], at[0] + inside[0].end) if inside[0].begin == 0 else at  # "May 2 is Mary's birthday."
    if place and at and place[0] < at[0] < place[1]:
        place = (place[0], place[0] + len(without_last_link(request[place[0] : at[0]])))
    elif (
        place and at and at[0] <= place[0] < at[1] < place[1] and read_time(when, task.now)
    ):  # "Next week's lunch."
        subject = request[at[1] : place[1]].removeprefix("'s").removeprefix("’s").removeprefix(" is ").strip()
        place = (place[1] - len(subject), place[1])
    schedule, kept = schedule_beside(blanked(request, hidden), place, at, task.now, is_occasion)
    if place and at and place[1] <= at[0]:
        schedule = _on_its_day(task, schedule, request[slice(*place)])
    task.used_times += schedule.places
    # A statement needs its time: "that the bike is due at 8".
    if place and kept and not request[: place[0]].lower().endswith(" that "):
        subject = request[place[0] :][: len(kept)].strip(" ,")
    return _clear(task, schedule), subject


def settled(task: Task, schedule: Schedule, subject: str) -> Schedule:
    """For something new: asks where the words leave its day or its repetition open."""
    own = filter(None, [locate(subject, task.request)])
    repeating = words_of_repeating(blanked(task.request, own)) if task.is_only_call else []
    task.used_times += repeating
    phrase = schedule.time
    if not phrase or schedule.repeat:
        return schedule
    clock = f" at {phrase.start:%H:%M:00}" if phrase.has_clock else ""
    if repeating:
        often = task.ask("How often should it repeat?", partial(find_repeat, now=task.now))
        first = read_schedule(f"{often}, {phrase.start:%Y-%m-%d}{clock}", task.now)
        return _lasting_as(first, schedule)
    return _lasting_as(_ask_which_day(task, phrase, clock), schedule) if phrase.latest_day else schedule


def time_in(task: Task, when: str) -> TimePhrase | None:
    return schedule_for(task, when)[0].time if when else None


def window_in(task: Task, when: str) -> tuple[datetime, datetime] | None:
    """The stretch that a question is about."""
    phrase = time_in(task, when)
    return open_window(phrase, task.clause(when)) if phrase else None


def ask_schedule(task: Task, question: str) -> Schedule:
    while not (found := read_schedule(ask_time(task, question), task.now)).time or found.time.unclear:
        pass
    return found


def ask_time(task: Task, question: str) -> str:
    return task.ask(question, partial(is_only_time, now=task.now))


def use_lengths(task: Task) -> None:
    """For a tool that has read how long something lasts."""
    task.used_times += [length.span() for length in DURATION.finditer(task.request)]


def _ask_which_day(task: Task, phrase: TimePhrase, clock: str) -> Schedule:
    answer = ask_time(task, f'Which day at {phrase.start:%H:%M}? You can say "every day".')
    said = read_schedule(answer, task.now)
    words = answer if said.time and said.time.has_clock else answer + clock
    if said.repeat:
        first = max(phrase.start, task.now)
        start = f", {first:%Y-%m-%d}" if first > task.now else ""
        return read_schedule(f"{words}{start} until {phrase.latest_day}", task.now)
    # "Friday" is the one of that week.
    is_early = said.time and said.time.start.date() < phrase.start.date()
    is_a_weekday = said.time and f"{said.time.start:%a}".lower() in answer.lower()
    return read_schedule(words, phrase.start - DAY if is_early and is_a_weekday else task.now)


def _lasting_as(new: Schedule, old: Schedule) -> Schedule:
    if not (new.time and old.time):
        return old
    until = new.time.until or (old.time.until and new.time.start + (old.time.until - old.time.start))
    return replace(old, time=replace(new.time, until=until), repeat=new.repeat)


def _with_its_range(task: Task, at: Place) -> Place:
    """All of "5pm to 6pm" or "the end of the month", where only its end was pointed at."""
    is_cut = task.request[at[0] :].startswith("of ")
    ranges = (
        each for each in find_times(task.request, task.now) if is_cut or (each.until and each.has_clock)
    )
    return next(((each.begin, at[1]) for each in ranges if each.begin < at[0] < each.end), at)


def _on_its_day(task: Task, schedule: Schedule, subject: str) -> Schedule:
    """In "tomorrow's meeting at ten", ten is tomorrow."""
    clock, day = schedule.time, next(iter(find_times(subject, task.now)), None)
    if (
        not (clock and day and day.has_day and not says_something(subject[: day.begin]))
        or clock.has_day
        or day.until
        or schedule.repeat
    ):
        return schedule
    both = read_time(f"{day.start:%Y-%m-%d} {task.request[slice(*schedule.places[0])]}", task.now)
    return replace(schedule, time=both) if both and both.has_clock else schedule


def _clear(task: Task, schedule: Schedule) -> Schedule:
    if schedule.is_impossible:
        return replace(schedule, time=ask_schedule(task, "That date doesn't exist. When do you mean?").time)
    if schedule.time and schedule.time.unclear:
        question = "That date can be read day first or month first. Which day do you mean, in words?"
        day = ask_schedule(task, question).time
        assert day
        return replace(
            schedule,
            time=day if day.has_clock or not schedule.time.has_clock else with_clock(day, schedule.time),
        )
    return schedule
