"""Gets a tool its time from the request, and asks where that is missing or unclear."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from dtdr.assistant import wording
from dtdr.assistant.task import Task
from dtdr.text.clauses import clauses_around, locate
from dtdr.text.dates import TimePhrase, find_times
from dtdr.text.quotations import quotations
from dtdr.text.schedules import (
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


def _with_its_range(task: Task, at: Place) -> Place:
    """All of "5pm to 6pm", where only its end was pointed at."""
    ranges = (each for each in find_times(task.request, task.now) if each.until and each.has_clock)
    return next(((each.begin, at[1]) for each in ranges if each.begin < at[0] < each.end), at)


def _on_its_day(task: Task, schedule: Schedule, subject: str) -> Schedule:
    """In "tomorrow's meeting at ten", ten is tomorrow."""
    clock, day = schedule.time, next(iter(find_times(subject, task.now)), None)
    if (
        not (clock and day and day.has_day and day.begin == 0)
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
