"""Changes that people say alike of events and reminders: move, rename, repeat, cancel.

"Move it" doesn't say what "it" is, so each of these serves whatever is meant.
"""

from dataclasses import replace
from typing import Annotated

from dtdr.assistant import timing, wording
from dtdr.assistant.focus import Document
from dtdr.assistant.skills import drafts, entry_names, events, notes, reminder_edits, targets
from dtdr.assistant.skills.agenda import Which, clash_note
from dtdr.assistant.skills.events import NewTime, Repetition
from dtdr.assistant.skills.reminder_edits import Anchor, WhichReminder
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.contacts import Contact
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.clauses import locate, without
from dtdr.text.mentions import means_series
from dtdr.text.moves import cut_move, direction_in, is_relative, relative_to
from dtdr.text.repeats import each_day, find_repeat, last_day, with_exception, without_end
from dtdr.text.schedules import read_schedule

_ENTRIES = (Event, Reminder)


def move_event(task: Task, event: Which = "", to: NewTime = "") -> str:
    """Move an existing event to another day or time."""
    context, target = cut_move(task.request, event, to, task.now)
    meant = targets.meant(task, event, "move", context, _ENTRIES)
    rest = without(task.clause(event, to), event)
    if not meant.is_dated and means_series(rest):  # "At 7 from now on."
        meant = replace(meant, is_series=True)
    return move(task, meant, target, direction_in(rest))


def change_reminder(
    task: Task,
    reminder: WhichReminder = "",
    due: NewTime = "",
    repeat: Repetition = "",
    event: Anchor = "",
) -> str:
    """Give a reminder, an alarm or a timer another time, or make it repeat."""
    context, target = cut_move(task.request, reminder, due or repeat, task.now)
    meant = targets.Meant([*reminder_edits.named(task, reminder, "change", context)])
    if find_repeat(words := f"{repeat or due} {target}", task.now):
        return repeated(task, meant, words)
    if event and is_relative(due):
        anchor = targets.meant(task, event, "count from", event).events[0]
        target = f"{relative_to(anchor.start, anchor.end, due):%Y-%m-%d %H:%M:00}"
    return move(task, meant, target, direction_in(without(task.clause(reminder, due), reminder)))


def move(task: Task, meant: targets.Meant, target: str, direction: int = 0) -> str:
    moved: list[Event | Reminder] = []
    for each in meant.things:
        if isinstance(each, Reminder):
            moved.append(reminder_edits.reschedule(task, each, target, direction))
        elif isinstance(each, Event):
            question = f'When should "{each.title}" be?'
            start, end, has_clock = events.new_times(task, each, target, question, direction)
            if (start, end) == (each.start, each.end):
                raise DtdrError(f'"{each.title}" is already on {wording.event_times(each)}.')
            first, last = events.edges(start, end, has_clock)
            moved.append(
                new := task.calendar.change(each, whole_series=meant.is_series, start=first, end=last)
            )
            when = wording.moment(start, has_clock) + scope(each, meant.is_series)
            task.changed("Move", "Moved", f'"{each.title}" to {when}.{clash_note(task, new)}')
    return finished(task, moved, meant.is_series)


def rename_event(task: Task, event: Which = "", title: Annotated[str, "Its new title"] = "") -> str:
    """Give an event another title."""
    context = context_of(task, event, title)
    is_a_note = notes.is_title(task, event) and not entry_names.entries_named(task, event, context, _ENTRIES)
    if is_a_note:
        meant = targets.Meant([Document(notes.note_called(task, event))])
    else:
        meant = targets.meant(task, event, "rename", context, (*_ENTRIES, Draft, Document))
    title = wording.tidy(title, task.request) or task.ask("What should it be called?")
    title = wording.capitalised(title)
    renamed: list[Event | Reminder] = []
    for each in meant.things:
        if isinstance(each, Draft):
            return drafts.changed(task, each, subject=title)
        if isinstance(each, Document):
            return notes.rename(task, each.path, title)
        if isinstance(each, Reminder):
            renamed.append(reminder_edits.reword(task, each, title))
        elif isinstance(each, Event):
            renamed.append(task.calendar.change(each, whole_series=not meant.is_dated, title=title))
            task.changed(
                "Rename", "Renamed", f'"{each.title}" to "{title}"{scope(each, not meant.is_dated)}.'
            )
    return finished(task, renamed, not meant.is_dated)


def repeat_event(task: Task, event: Which = "", repeat: Repetition = "") -> str:
    """Make an event repeat, or change how it repeats."""
    meant = targets.meant(task, event, "repeat", context_of(task, event, repeat), _ENTRIES)
    place = locate(repeat, clause := task.clause(event, repeat))
    words = clause[place[0] :] if place else repeat
    return repeated(task, meant, words)


def repeated(task: Task, meant: targets.Meant, words: str) -> str:
    changed: list[Event | Reminder] = []
    for each in (thing for thing in meant.things if isinstance(thing, _ENTRIES)):
        start = each.start if isinstance(each, Event) else each.due or task.now
        found = find_repeat(with_exception(words, task.request, each.rule), task.now, end_alone=True)
        while not (pattern := found and (found.pattern or without_end(each.rule))):
            question, task.has_missed = "How often should it repeat?", bool(words)
            words = f"{task.ask(question, lambda text: find_repeat(text, task.now))} {words}"
            found = find_repeat(words, task.now)
        assert found
        if each_day(words)[1:] and not (each.rule or repeat_event.__name__ in task.called):
            found = find_repeat(words, task.now) or found  # Moved to Monday and Friday, it is once on each.
        rule = pattern + found.rule(start.date()).removeprefix(found.pattern)
        changed.append(_with_rule(task, each, rule))
        said = read_schedule(words, task.now).time if found.pattern else None
        if said and said.has_clock and not said.part_of_day and said.start.time() != start.time():
            move(task, targets.Meant([changed.pop()], is_series=True), f"{said.start:%H:%M:00}")
            changed += [each for each in task.focus.things if isinstance(each, _ENTRIES)]
    return finished(task, changed, True)


def stop_repeating(
    task: Task, event: Which = "", after: Annotated[str, "Its last day, in the user's words"] = ""
) -> str:
    """End a repeating event or reminder, now or after a day."""
    meant = targets.meant(task, event, "end", context_of(task, event, after), _ENTRIES)
    entries = [thing for thing in meant.things if isinstance(thing, _ENTRIES)]
    if single := next((each for each in entries if not each.rule), None):
        raise DtdrError(f'"{_name(single)}" doesn\'t repeat.')
    last = last_day(after, task.now) if after else None
    while after and not last:
        last = last_day(timing.ask_time(task, "What is its last day?"), task.now)
    changed: list[Event | Reminder] = []
    for each in entries:
        task.confirm_if_unsure(f'Should "{_name(each)}" stop repeating?')
        if last is None and isinstance(each, Event) and task.calendar.find(each.title, past=True):
            last = each.start.date(), 0  # Its earlier dates stay in the calendar.
        changed.append(
            _with_rule(task, each, f"{without_end(each.rule)};UNTIL={last[0]:%Y%m%d}" if last else "")
        )
    return finished(task, changed, True)


def cancel_event(task: Task, event: Which = "") -> str:
    """Cancel an event, removing it from the calendar."""
    meant = targets.meant(task, event, "cancel", task.clause(event), (*_ENTRIES, Draft, Document, Contact))
    last = task.earlier[-1] if task.earlier and len(task.served.actions) == 1 else None
    for each in meant.things:
        if isinstance(each, Document | Contact) and last and last.changes:
            return task.take_back(last)
        if isinstance(each, Document):
            return notes.delete(task, each.path)
        if isinstance(each, Draft):
            return drafts.discard(task, each)
        if isinstance(each, Reminder):
            reminder_edits.remove(task, each, event)
        elif isinstance(each, Event):
            _cancel(task, each, event, meant.is_series)
        else:
            raise DtdrError("I can't remove a contact, so nothing was changed.")
    return finished(task, [], False)


def edit_event(task: Task, event: Which = "") -> str:
    """Ask what to change, where the request doesn't say."""
    meant = targets.meant(task, event, "change", task.clause(event), _ENTRIES)
    task.speak_of(*meant.things)
    names = wording.joined([f'"{_name(each)}"' for each in meant.things if isinstance(each, _ENTRIES)])
    parts = "time, title, place, length or invitees" if meant.events else "time or text"
    return task.tell(f"What should I change about {names}: its {parts}?", "asked")


def context_of(task: Task, event: str, value: str) -> str:
    """The words around an event's name, less a new value, whose times would not be the event's."""
    clause = task.clause(event, value)
    after = (locate(event, clause) or (0, 0))[1]
    place = locate(value, clause[after:])
    if place:
        return clause[: after + place[0]]
    return without(clause, value)


def scope(event: Event, whole_series: bool) -> str:
    return "" if not event.repeats else " (the whole series)" if whole_series else " (this time only)"


def finished(task: Task, things: list[Event | Reminder], is_series: bool) -> str:
    task.speak_of(*things, is_series=is_series)
    return task.seal("done", task.lines[-1].text)


def _cancel(task: Task, event: Event, span: str, whole_series: bool) -> None:
    when = wording.moment(event.start, not event.all_day)
    last = task.earlier[-1] if task.earlier else None
    was_just_edited = (
        last and span.lower() == "that" and last.changes and all(old for old, _ in last.changes.values())
    )
    if was_just_edited and len(task.served.actions) == 1:
        task.confirm(f'Should I cancel the event "{event.title}" itself, on {when}?')
    else:
        is_a_guess = entry_names.is_a_guess(task, span, event)
        task.confirm_if_unsure(f'Should I cancel "{event.title}" on {when}?', is_a_guess)
    task.calendar.cancel(event, whole_series=whole_series)
    task.changed("Cancel", "Cancelled", f'"{event.title}" on {when}{scope(event, whole_series)}.')


def _with_rule(task: Task, entry: Event | Reminder, rule: str) -> Event | Reminder:
    new: Event | Reminder
    if isinstance(entry, Event):
        new = task.calendar.change(entry, whole_series=True, rule=rule)
    else:
        due = None if entry.due else timing.ask_schedule(task, f'When is "{entry.text}" first due?').time
        new = task.reminders.change(entry, rule=rule, due=reminder_edits.due_of(due) if due else None)
    how = f"repeat{wording.repetition(rule).removeprefix(',')}" if rule else "happen only once"
    task.changed("Set", "Set", f'"{_name(entry)}" to {how}.')
    return new


def _name(entry: Event | Reminder) -> str:
    return entry.title if isinstance(entry, Event) else entry.text
