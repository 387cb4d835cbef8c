"""Changing, snoozing and deleting reminders, alarms and timers."""

from datetime import date, timedelta
from typing import Annotated

from dtdr.assistant import ringing, wording
from dtdr.assistant.skills import entry_names, notes, targets
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.cues import kind_named
from dtdr.text.dates import TimePhrase
from dtdr.text.moves import moved, shift_in
from dtdr.text.schedules import is_only_length, is_only_time, read_time

WhichReminder = Annotated[str, "The words that name the reminder, the alarm or the timer"]
Anchor = Annotated[str, "The event that the time is counted from"]

SNOOZE = timedelta(minutes=10)


def reword_reminder(
    task: Task, reminder: WhichReminder = "", text: Annotated[str, "Its new text"] = ""
) -> str:
    """Change what a reminder says."""
    (chosen, *_) = named(task, reminder, "change", reminder)
    text = wording.tidy(text, task.request, "to|say") or task.ask(f'What should "{chosen.text}" say?')
    task.speak_of(reword(task, chosen, wording.capitalised(text)))
    return task.seal("done", task.lines[-1].text)


def snooze(
    task: Task, reminder: WhichReminder = "", until: Annotated[str, "For how long, or until when"] = ""
) -> str:
    """Have a reminder, an alarm or a timer ring again later."""
    is_unnamed = targets.spoken_of(task, reminder, Reminder) is not None or not reminder
    rung = task.reminders.with_uid(ringing.last_rung(task.folders) or "")
    is_fresh = (
        rung and (rung.rule or rung.due and rung.due <= task.now) and kind_named(reminder) in ("", rung.kind)
    )
    overdue = [each for each in task.reminders.open() if each.due and each.due <= task.now]
    is_in_focus = any(isinstance(each, Reminder) for each in task.focus.things)
    if is_unnamed and rung and is_fresh:
        chosen = rung
    elif is_unnamed and overdue and not is_in_focus:
        chosen = overdue[-1]
    else:
        (chosen, *_) = named(task, reminder, "snooze", reminder)
    # One that has yet to ring is put off from its own time.
    is_coming = chosen is not rung and chosen.due and chosen.has_clock and chosen.due > task.now
    since = chosen.due if chosen.due and is_coming else task.now
    shift, phrase = shift_in(until, task.now), moved(since, True, until, task.now) if until else None
    moment = since + (shift or SNOOZE) if shift or not phrase else phrase.start
    if task.proposal and chosen in task.focus.things:  # "At 9 and again at 5" keeps the 9.
        task.speak_of(again := task.reminders.add(chosen.text, moment, kind=chosen.kind))
        return task.changed("Set another:", "Set another:", f"{wording.entry(again)}.")
    task.speak_of(task.reminders.snooze(chosen, moment))
    return task.changed("Snooze", "Snoozed", f'"{chosen.text}" until {wording.moment(moment)}.')


def delete_reminder(task: Task, reminder: WhichReminder = "") -> str:
    """Delete a reminder, an alarm or a timer."""
    reminder = "all reminders" if notes.TASK_LIST.fullmatch(reminder) and "list" in reminder else reminder
    for each in named(task, reminder, "delete", task.clause(reminder)):
        remove(task, each, reminder)
    task.speak_of()
    return task.seal("done", task.lines[-1].text)


def named(task: Task, span: str, verb: str, context: str) -> list[Reminder]:
    kind = "" if kind_named(span) else kind_named(task.clause(span))
    span = f"{span} {kind}".strip() if kind in ("alarm", "timer") and span != "it" else span
    return [
        each
        for each in targets.meant(task, span, verb, context, (Reminder,)).things
        if isinstance(each, Reminder)
    ]


def reschedule(task: Task, reminder: Reminder, words: str, direction: int = 0) -> Reminder:
    """Without a `direction`, a length is a timer's new length, and puts anything else off."""

    def fits(text: str) -> bool:
        return is_only_time(text, task.now) or is_only_length(text)

    while (phrase := _new_time(task, reminder, words, direction)) is None or phrase.unclear:
        words = task.ask(f'When should "{reminder.text}" be due?', fits)
    if reminder.kind != "reminder" and phrase.start <= task.now:
        raise DtdrError(f"{wording.moment(phrase.start)} is past, so nothing was changed.")
    changed = task.reminders.change(reminder, due=due_of(phrase))
    when = f"{wording.moment(phrase.start, phrase.has_clock)}{wording.repetition(changed.rule)}"
    task.changed("Move", "Moved", f"{_called(reminder)} to {when}.")
    return changed


def reword(task: Task, reminder: Reminder, text: str) -> Reminder:
    task.changed("Change", "Changed", f'{_called(reminder)} to "{text}".')
    return task.reminders.change(reminder, text=text)


def remove(task: Task, reminder: Reminder, span: str) -> None:
    when = f", due {wording.moment(reminder.due, reminder.has_clock)}" if reminder.due else ""
    is_a_guess = entry_names.is_a_guess(task, span, reminder)
    task.confirm_if_unsure(f"Should I delete {_called(reminder)}{when}?", is_a_guess)
    task.reminders.delete(reminder)
    task.changed("Delete", "Deleted", f"{_called(reminder)}{when}{wording.repetition(reminder.rule)}.")


def due_of(phrase: TimePhrase) -> date:
    return phrase.start if phrase.has_clock else phrase.start.date()


def _new_time(task: Task, reminder: Reminder, words: str, direction: int) -> TimePhrase | None:
    due = reminder.due
    if shift := shift_in(words, task.now):
        since = task.now if due is None or (reminder.kind == "timer" and not direction) else due
        has_clock = reminder.has_clock or bool(shift.seconds)
        return TimePhrase(0, 0, since + shift * (direction or 1), None, True, has_clock)
    said = read_time(words, task.now)
    if due is None or said is None:
        return moved(due, reminder.has_clock, words, task.now) if due else said
    phrase = moved(due, reminder.has_clock, words, task.now)
    # A clock alone means its next time, where that day's is over.
    if phrase and phrase.start <= task.now and not said.has_day:
        return moved(due + timedelta(days=(task.now - phrase.start).days + 1), True, words, task.now)
    return phrase


def _called(reminder: Reminder) -> str:
    return f"the {reminder.kind}" + ("" if reminder.text.lower() == reminder.kind else f' "{reminder.text}"')
