"""Setting, listing and completing reminders, alarms and timers."""

import re
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated

from dtdr.assistant import accounting, timing, wording
from dtdr.assistant.matching import is_vague, unmatched
from dtdr.assistant.skills import entry_names, reminder_edits, targets
from dtdr.assistant.skills.agenda import Period
from dtdr.assistant.skills.events import Repetition
from dtdr.assistant.skills.reminder_edits import Anchor, due_of
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.text.clauses import locate
from dtdr.text.dates import TimePhrase, find_duration, find_times
from dtdr.text.leftovers import begins_with_a_link, is_in_a_frame
from dtdr.text.mentions import points_back
from dtdr.text.moves import direction_in, has_a_side, is_comparative, is_relative, relative_to
from dtdr.text.schedules import DAY, HOUR, Schedule, is_only_length, is_only_time, read_time, with_clock

Label = Annotated[str, "What it is for"]

# An alarm "for 6" is for the morning, if its hour is one of these.
_WAKING_HOURS = range(4, 12)


def create_reminder(
    task: Task,
    text: Annotated[str, "What to remember"] = "",
    due: Annotated[str, "When, in the user's words"] = "",
    event: Anchor = "",
    repeat: Repetition = "",
) -> str:
    """Set a reminder, or add a task to do."""
    due = due if event else _from_now(task, due)
    # A list is neither an event nor a time: "to my current to do list".
    due, event = (
        "" if is_in_a_frame(each, task.request) and not find_times(each, task.now) else each
        for each in (due, event)
    )
    stated = read_time(event, task.now) if is_relative(due) and is_only_time(event, task.now) else None
    anchor = None if stated else _anchor(task, due, event, text)
    if stated:  # "Two days before 10 June."
        schedule = _relative(task, stated.start, stated.start, stated.has_clock, due)
    elif anchor:
        schedule = _relative(task, anchor.start, anchor.end, not anchor.all_day, due)
    else:
        schedule, text = timing.schedule_for(task, due, text or event, also=repeat)
        text = accounting.whole(task, text, due, repeat) or accounting.topic(task)
    text = task.text(text, "to|that|about|of|me|for").rstrip(".")
    # "My appointment" says enough beside a time, and "this event" never does.
    says_nothing = not schedule.time or points_back(text.partition(" ")[0])
    if is_vague(text) and (anchor or says_nothing or targets.spoken_of(task, text, Event) is not None):
        spoken = [each for each in task.focus.things if isinstance(each, Event)] if text else []
        text = anchor.title if anchor else spoken[0].title if len(spoken) == 1 else ""
    text = text or wording.tidy(task.ask("What should I remind you of?"), "", "to")
    if task.focus.person and wording.quotation(text, task.request) is None:
        text = re.sub(r"(?<= )(?:him|her)(?=$| (?:back|about)\b)", lambda _: task.focus.person, text)
    if (due or event) and not schedule.time:
        schedule = timing.ask_schedule(task, "When should I remind you?")
    added = _add(task, wording.capitalised(text), timing.settled(task, schedule, text), "reminder")
    return task.changed("Set a reminder:", "Set a reminder:", f"{wording.entry(added)}.")


def set_alarm(
    task: Task,
    when: Annotated[str, "When it rings, in the user's words"] = "",
    label: Label = "",
    event: Anchor = "",
    repeat: Repetition = "",
) -> str:
    """Set an alarm for a time of day, once or repeating."""
    if not event and (done := _shifted_alarm(task, when)):
        return done
    when = when if event else _from_now(task, when)
    if anchor := _anchor(task, when, event, ""):
        schedule = _relative(task, anchor.start, anchor.end, not anchor.all_day, when)
    else:
        schedule, label = timing.schedule_for(task, when, label, also=repeat)
    while not (schedule.time and schedule.time.has_clock and not schedule.time.part_of_day):
        day, answer = schedule.time, timing.ask_schedule(task, "What time should the alarm ring?")
        assert answer.time
        is_clock_only = day and not answer.time.has_day
        time = with_clock(day, answer.time) if day and is_clock_only else answer.time
        schedule = replace(
            answer,
            time=replace(time, has_day=bool(day) or time.has_day),
            repeat=answer.repeat or schedule.repeat,
        )
    label = wording.capitalised(wording.tidy(label, task.request, "to|the|my"))
    added = _add(
        task, label or "Alarm", timing.settled(task, _in_the_morning(task, schedule), label), "alarm"
    )
    assert added.due
    details = f"{wording.moment(added.due)}{wording.repetition(added.rule)}{f': {label}' if label else ''}."
    return task.changed("Set an alarm for", "Set an alarm for", details)


def set_timer(task: Task, length: Annotated[str, "How long it runs"] = "", label: Label = "") -> str:
    """Start a timer that rings after a length of time."""
    clause = task.clause(length)
    lasts = find_duration(clause[max(clause.find(length), 0) :] if length else clause) or find_duration(
        clause
    )
    while not lasts:
        lasts = find_duration(task.ask("For how long?", is_only_length))
    timing.use_lengths(task)
    label = wording.capitalised(wording.tidy(label, task.request, "the|my"))
    task.speak_of(task.reminders.add(f"{label} timer" if label else "Timer", task.now + lasts, kind="timer"))
    details = f"{wording.length(lasts)}{f' ({label})' if label else ''}, until {task.now + lasts:%H:%M}."
    return task.changed("Start a timer for", "Started a timer for", details)


def list_reminders(task: Task, when: Period = "") -> str:
    """List the reminders and tasks that are still open."""
    start, end = timing.window_in(task, when) or (None, None)
    span = f" due {wording.stretch(start, end)}" if start and end else ""
    if not start and "overdue" in task.request.lower():
        end, span = task.now, " overdue"
    found = task.reminders.due_between(None if start and start <= task.now else start, end)
    if not (found := [each for each in found if each.kind == "reminder"]):
        events = [wording.entry(each) for each in task.calendar.between(start, end)] if start and end else []
        also = f" Your calendar has:\n{wording.bullets(events)}" if events else ""
        return task.tell(f"You have no open reminders{span}.{also}", f"No open reminders{span}.")
    late = " or before" if start and any(each.due and each.due < start for each in found) else ""
    return _listed(task, f"Your open reminders{span}{late}", found, [wording.entry(each) for each in found])


def list_alarms(task: Task, when: Period = "") -> str:
    """List the alarms that are set."""
    found = entry_names.reminders_named(task, f"alarms {when}", when)
    if not found:
        others = task.reminders.open("alarm")
        if not others:
            return task.tell("You have no alarms.", "No alarms.")
        return _listed(
            task, "No alarm is set for then. Your alarms", others, list(map(wording.entry, others))
        )
    return _listed(task, "Your alarms", found, list(map(wording.entry, found)))


def list_timers(task: Task) -> str:
    """Say how long the timers still run."""
    running = [each for each in task.reminders.open("timer") if each.due and each.due > task.now]
    if not running:
        task.has_missed = True
        return task.tell("No timer is running.", "No timers.")
    lines = [f"{each.text}: {wording.length(each.due - task.now)} left" for each in running if each.due]
    return _listed(task, "Your timers", running, lines)


def _from_now(task: Task, when: str) -> str:
    """Where no event is named, "after three hours" is counted from now."""
    length = when.lower().removeprefix("after ")
    if not (is_only_length(length) and locate(f"after {length}", task.request)):
        return when
    timing.use_lengths(task)
    return f"in {length}"


def _add(task: Task, text: str, schedule: Schedule, kind: str) -> Reminder:
    due: date | None = due_of(schedule.time) if schedule.time else None
    if schedule.time and schedule.time.until and schedule.time.start < task.now < schedule.time.until:
        due = due if schedule.time.has_clock else task.now.date()  # "This week" began before today.
    task.speak_of(added := task.reminders.add(text, due, schedule.rule, kind))
    return added


def _shifted_alarm(task: Task, when: str) -> str:
    """For "wake me an hour earlier tomorrow", which speaks of the alarm that is set."""
    shift = find_duration(when) if is_comparative(when) else None
    has_an_event = any(isinstance(each, Event) for each in task.focus.things)
    if not shift or has_an_event or not task.reminders.open("alarm"):
        return ""
    day = " ".join(when[each.begin : each.end] for each in find_times(when, task.now))
    alarm, *_ = reminder_edits.named(task, f"alarm {day}", "change", day)
    task.speak_of(reminder_edits.reschedule(task, alarm, wording.length(shift), direction_in(when)))
    return task.seal("done", task.lines[-1].text)


def _anchor(task: Task, due: str, event: str, text: str) -> Event | None:
    """The event that the time is counted from, as in "an hour before the dentist"."""
    clause = task.clause(due)
    is_beside_it = is_relative(clause) or (has_a_side(clause) and not find_times(clause, task.now))
    if not (is_relative(due) or (event and is_beside_it and not find_times(due, task.now))):
        return None
    if not event and text and not is_vague(text):
        named = [each for each in task.calendar.find(text) if not unmatched(text, each.title)]
        if len(named) == 1:
            return named[0]
        if not named and not task.focus.things:  # So that the question says what is missing.
            event = text
    anchor = targets.meant(task, event or "", "count from", event).events[0]
    more = text.partition(event)[2].strip() if event else ""  # "My appointment at the garage."
    if entry_names.is_a_guess(task, f"{event} {more}" if begins_with_a_link(more) else event, anchor):
        task.confirm(f"Do you mean {wording.entry(anchor)}?")
    return anchor


def _relative(task: Task, start: datetime, end: datetime, has_clock: bool, due: str) -> Schedule:
    words = due if is_relative(due) else task.clause(due)
    task.used_times += filter(None, [locate(words, task.request)])
    moment = relative_to(start, end, words) or start - HOUR
    has_clock = has_clock or bool((start - moment) % DAY)
    return Schedule(TimePhrase(0, 0, moment, None, True, has_clock))


def _in_the_morning(task: Task, schedule: Schedule) -> Schedule:
    phrase = schedule.time
    if not (phrase and phrase.guessed_half and phrase.start.hour % 12 in _WAKING_HOURS):
        return schedule
    start = phrase.start.replace(hour=phrase.start.hour % 12)
    if start <= task.now:
        if phrase.has_day and not schedule.repeat:  # "Today at 7" has only the evening left.
            return schedule
        start += DAY
    return replace(schedule, time=replace(phrase, start=start))


def _listed(task: Task, heading: str, found: list[Reminder], lines: list[str]) -> str:
    task.speak_of(*found)
    listing = wording.bullets(lines)
    return task.tell(f"{heading}:\n{listing}", task.seal("reminders", listing))
