"""Reading the calendar: what is on, when something is, and what is free."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from dtdr.assistant import timing, wording
from dtdr.assistant.matching import is_vague, words
from dtdr.assistant.skills import entry_names, numbers, targets
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.cues import kind_named
from dtdr.text.dates import find_duration
from dtdr.text.repeats import each_day
from dtdr.text.schedules import DAY, HOUR, is_only_time, open_window, read_time, window

Period = Annotated[str, "A day or a range, in the user's words"]
Which = Annotated[str, "The words that name the event"]

# Free time is looked for between these hours, unless the request names others.
WORKING_HOURS = (9, 18)
_SEARCHED_DAYS = 90
_STEP = timedelta(minutes=15)
_MAX_GAPS_SHOWN = 4


def list_events(task: Task, when: Period = "") -> str:
    """List the calendar's events for a day or a range."""
    if each_day(when)[1:]:
        days = sorted(window(day) for said in each_day(when) if (day := read_time(said, task.now)))
        listings = [_events_in(task, day) for day in days]
        task.speak_of(*(event for day in days for event in task.calendar.between(*day)))
        return "\n".join(listings)
    return _events_in(task, timing.window_in(task, when))


def _events_in(task: Task, asked: tuple[datetime, datetime] | None) -> str:
    start, end = asked or (task.now, task.now + 7 * DAY)
    events = task.calendar.between(start, end)
    if not events and not asked:
        end = start + _SEARCHED_DAYS * DAY
        events = task.calendar.between(start, end)[:5]
    span = wording.stretch(start, end)
    if not events:
        return task.tell(f"You have no events {span}.", f"No events {span}.")
    return _listed(task, f"You have {wording.count(len(events), 'event')} {span}:\n", events)


def find_event(task: Task, event: Which = "", when: Period = "") -> str:
    """Find when and where an event or appointment is."""
    if kind_named(event) and (reminders := entry_names.reminders_named(task, event, event)):
        return _listed(task, "", reminders)
    pointed = [each for each in targets.spoken_of(task, event, Event) or [] if isinstance(each, Event)]
    found = pointed or entry_names.events_named(task, event, task.clause(event, when))
    if any(word.endswith("s") for word in words(event)[-1:]) and not when and not pointed:
        found = task.calendar.find(event, every=True) or found
    asked = None if found else read_time(when, task.now)
    found = found or task.calendar.find(event) or task.calendar.find(event, past=True)
    is_elsewhen = asked and not any(window(asked)[0] <= each.start < window(asked)[1] for each in found)
    lead = "Not then, but there is:\n" if is_elsewhen else ""
    if not found and (reminders := task.reminders.find(event)) and reminders[0].due:
        task.speak_of(reminders[0])
        text = wording.entry(reminders[0])
        return task.tell(f"There is a reminder: {text}.", task.seal("reminder", text))
    if not found and event.isalpha() and is_only_time(event, task.now):  # "When is Easter?"
        return numbers.current_time(task, event)
    if not found:
        raise DtdrError(
            "Which event do you mean?" if is_vague(event) else f'I couldn\'t find "{event}" in your calendar.'
        )
    if len(found) > 1:
        return _listed(task, lead, found)
    task.speak_of(found[0])
    targets.name_company(task, found[0])
    return task.tell(lead + (shown := wording.entry(found[0])), task.seal("events", shown))


def check_free(task: Task, when: Period = "") -> str:
    """Say whether a day or a time is free."""
    phrase = timing.time_in(task, when)
    if not phrase and len(named := task.calendar.find(task.clause(when))) == 1:  # "Does the dentist clash?"
        task.speak_of(named[0])
        text = f"{wording.entry(named[0])}.{clash_note(task, named[0]) or ' Nothing clashes with it.'}"
        return task.tell(text, task.seal("events", text))
    if not phrase and any(map(str.isdigit, when)):
        phrase = timing.ask_schedule(task, "When do you mean?").time
    start, end = open_window(phrase, task.clause(when)) if phrase else (task.now, task.now + HOUR)
    span, events = wording.stretch(start, end), task.calendar.between(start, end)
    if busy := [event for event in events if event.busy]:
        return _listed(task, f"You are not free {span}. You have:\n", busy)
    task.focus = replace(task.focus, free_time=start if phrase and phrase.has_clock else None)
    also = f" That day has {wording.joined([event.title for event in events])}." if events else ""
    return task.tell(f"You are free {span}.{also}", f"Free {span}.")


def find_free_time(
    task: Task, length: Annotated[str, "How much time is needed"] = "", when: Period = ""
) -> str:
    """Find the next free slot in the calendar."""
    needed = find_duration(length) or HOUR
    phrase = timing.schedule_for(task, when, not_in=length)[0].time if when else None
    start, end = window(phrase) if phrase else (task.now, task.now + _SEARCHED_DAYS * DAY)
    hours = WORKING_HOURS
    if phrase and phrase.part_of_day:
        hours = (max(start.hour, WORKING_HOURS[0]), min((end - HOUR).hour + 1, 22))
    elif phrase and phrase.has_clock:  # "After 3" and "from 3" are read as 3.
        end = phrase.until or start.replace(hour=23, minute=0)
        hours = (start.hour, max(WORKING_HOURS[1], end.hour + 1 if phrase.until else start.hour + 3))
    gaps = [gap for gap in _gaps(task, max(start, task.now), end, hours) if gap[1] - gap[0] >= needed]
    if not gaps:
        raise DtdrError(f"You have no {wording.length(needed)} free {wording.stretch(start, end)}.")
    task.focus = replace(task.focus, free_time=gaps[0][0])
    text = f"{wording.moment(gaps[0][0])}, until {gaps[0][1]:%H:%M}"
    later = [f"{a:%H:%M} to {b:%H:%M}" for a, b in gaps[1:_MAX_GAPS_SHOWN] if a.date() == gaps[0][0].date()]
    also = f" Later that day: {wording.joined(later)}." if later else ""
    return task.tell(f"Your next free slot of {wording.length(needed)} is on {text}.{also}", text)


def clash_note(task: Task, event: Event) -> str:
    """A sentence to add, if `event` overlaps another."""
    others = task.calendar.between(event.start, event.end) if event.busy else []
    clashing = [each for each in others if each.busy and each.uid != event.uid and each.end > event.start]
    named = [f'"{each.title}" ({each.start:%H:%M} to {each.end:%H:%M})' for each in clashing[:3]]
    return f" It clashes with {wording.joined(named)}." if named else ""


def _listed(task: Task, heading: str, events: Sequence[Event | Reminder]) -> str:
    task.speak_of(*events)
    listing = wording.bullets([wording.entry(event) for event in events])
    return task.tell(heading + listing, task.seal("events", listing))


def _gaps(
    task: Task, start: datetime, end: datetime, hours: tuple[int, int]
) -> Iterator[tuple[datetime, datetime]]:
    midnight = start.replace(hour=0, minute=0, second=0)
    start = midnight + -((midnight - start) // _STEP) * _STEP
    busy = [event for event in task.calendar.between(start, end) if event.busy]
    for day in (midnight + number * DAY for number in range((end - midnight).days + 1)):
        free, close = max(start, day + hours[0] * HOUR), min(end, day + hours[1] * HOUR)
        for event in busy:
            if free < event.start < close:
                yield free, event.start
            if event.start < close:
                free = max(free, event.end)
        if free < close:
            yield free, close
