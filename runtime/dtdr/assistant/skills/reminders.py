"""Setting, listing and completing reminders."""

import re
from typing import Annotated

from dtdr.assistant import timing, wording
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.text.dates import find_duration


def create_reminder(
    task: Task,
    text: Annotated[str, "What to remember"] = "",
    due: Annotated[str, "When, in the user's words"] = "",
) -> str:
    """Set a reminder, or add a task to do."""
    rule, repeating = timing.repetition(task.clause(due or text))
    # Without a `due`, a day inside the text belongs to it: "buy tickets for Friday".
    is_dated = due or not re.search(r"(?i)\b(?:for|about|from) \w*(?:day|morrow)\b|day['’]s", text)
    phrase = timing.meant(task, due, text) if is_dated else None
    if wording.quotation(text, task.request) is None:
        text = timing.without_times(task, text)
    text = task.text(text, "to|that|about|of|me").rstrip(".")
    if wording.is_pronoun(text) and task.focus.get("event"):
        text = task.focus["event"].title
    if not text or wording.is_pronoun(text):
        text = wording.tidy(task.ask("What should I remind you of?", open=True), "", "to")
    if (person := task.focus.get("person")) and wording.quotation(text, task.request) is None:
        text = re.sub(r"(?<= )(?:him|her)(?=$| (?:back|about)\b)", lambda _: person, text)
    event = task.focus.get("event")
    if (
        event
        and re.search(r"(?i)\b(?:before|ahead|earlier|prior)", due)
        and (lead := find_duration(due.replace("the ", "a ")))
    ):
        moment, has_clock = event.start - lead, not event.all_day
    elif phrase or due:
        phrase = phrase or timing.ask(task, "When should I remind you?")
        moment, has_clock = phrase.start, phrase.has_clock
    else:
        moment, has_clock = None, False
    task.focus["reminder"] = text = text[:1].upper() + text[1:]
    task.reminders.add(text, moment if has_clock or not moment else moment.date(), rule)
    when = f", due {timing.show(moment, has_clock)}{f', {repeating}' if rule else ''}" if moment else ""
    return task.changed("Set a reminder:", "Set a reminder:", f"{text}{when}.")


def list_reminders(task: Task, when: Annotated[str, "A day or a range, in the user's words"] = "") -> str:
    """List the reminders and tasks that are still open."""
    phrase = timing.meant(task, when) if when else None
    start, end = timing.window(phrase) if phrase else (None, None)
    span = f" due {timing.show_window(start, end)}" if start and end else ""
    if not phrase and "overdue" in task.request.lower():
        end, span = task.now, " overdue"
    found = task.reminders.due_between(None if start and start <= task.now else start, end)
    if not found:
        return task.tell(f"You have no open reminders{span}.", f"No open reminders{span}.")
    task.focus["reminder"] = found[0].text if len(found) == 1 else ""
    listing = wording.bullets([_shown(reminder) for reminder in found])
    late = " or before" if start and any(each.due and each.due < start for each in found) else ""
    return task.tell(f"Your open reminders{span}{late}:\n{listing}", task.seal("reminders", listing))


def complete_reminder(task: Task, reminder: Annotated[str, "The words that name the reminder"]) -> str:
    """Mark a reminder or task as done."""
    if wording.is_pronoun(reminder):
        earlier = task.request[: wording.clause_around(reminder, task.request)[0]]
        found = task.reminders.find(earlier) or task.reminders.find(task.focus.get("reminder", ""))
    else:
        found = task.reminders.find(reminder)
    while not found:
        missing = (
            "" if wording.is_pronoun(reminder) else f'I couldn\'t find an open reminder for "{reminder}". '
        )
        reminder = task.ask(f"{missing}Which reminder is done?")
        found = task.reminders.find(reminder)
    chosen = task.choose("Which one is done?", found, _shown)
    following = task.reminders.complete(chosen)
    again = f" It is next due {timing.show(following, chosen.has_clock)}." if following else ""
    return task.changed("Mark", "Marked", f'"{chosen.text}" as done.{again}')


def _shown(reminder: Reminder) -> str:
    return reminder.text + (f", due {timing.show(reminder.due, reminder.has_clock)}" if reminder.due else "")
