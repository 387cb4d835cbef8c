"""Gets a tool its time from the request, and asks where that is missing or unclear."""

from dataclasses import replace
from functools import partial

from dtdr.assistant import wording
from dtdr.assistant.task import Task
from dtdr.text.clauses import clauses_around, locate
from dtdr.text.dates import TimePhrase
from dtdr.text.quotations import quotations
from dtdr.text.schedules import Schedule, blanked, is_only_time, read_schedule, schedule_beside, with_clock


def schedule_for(
    task: Task, when: str, subject: str = "", *, also: str = "", not_in: str = ""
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
    if place and at and place[0] < at[0] < place[1]:
        place = (place[0], at[0])
    elif place and at and at[0] <= place[0] < at[1] < place[1]:  # "Next week's lunch."
        subject = request[at[1] : place[1]].removeprefix("'s").removeprefix("’s").strip()
        place = (place[1] - len(subject), place[1])
    schedule, kept = schedule_beside(blanked(request, hidden), place, at, task.now)
    task.used_times += schedule.places
    # A statement needs its time: "that the bike is due at 8".
    if place and kept and not request[: place[0]].lower().endswith(" that "):
        subject = request[place[0] :][: len(kept)].strip(" ,")
    return _clear(task, schedule), subject


def time_in(task: Task, when: str) -> TimePhrase | None:
    return schedule_for(task, when)[0].time if when else None


def ask_schedule(task: Task, question: str) -> Schedule:
    while not (found := read_schedule(ask_time(task, question), task.now)).time or found.time.unclear:
        pass
    return found


def ask_time(task: Task, question: str) -> str:
    return task.ask(question, partial(is_only_time, now=task.now))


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
