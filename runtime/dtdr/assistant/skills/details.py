"""Changing an event's place, length and invitees."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from dtdr.assistant import wording
from dtdr.assistant.skills import drafts, edits, events, reminder_edits, targets
from dtdr.assistant.skills.agenda import Which, clash_note
from dtdr.assistant.skills.people import mailboxes, named_among, shown_mailbox, split_names
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.storage.folders import Person
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text import mentions
from dtdr.text.clauses import without
from dtdr.text.dates import find_duration
from dtdr.text.moves import growth_in, moved
from dtdr.text.schedules import DAY, is_only_length, is_only_time, read_time

Guests = Annotated[str, "Names or addresses, joined by commas or 'and'"]


def set_event_place(task: Task, event: Which = "", location: Annotated[str, "Where it is"] = "") -> str:
    """Set or change where an event takes place."""
    if is_only_time(location, task.now):
        return edits.move_event(task, event, location)
    meant = targets.meant(task, event, "change", edits.context_of(task, event, location))
    location = wording.tidy(location, task.request, "at|in") or task.ask("Where is it?")
    return _each(task, meant, lambda each: ({"location": location}, "Set", "Set", f"to be at {location}"))


def clear_event_place(task: Task, event: Which = "") -> str:
    """Remove an event's location, and keep the event."""

    def cleared(each: Event) -> tuple[dict[str, Any], str, str, str]:
        if not each.location:
            raise DtdrError(f'"{each.title}" has no place to remove.')
        return {"location": ""}, "Remove the place of", "Removed the place of", f"({each.location})"

    return _each(task, targets.meant(task, event, "change", task.clause(event)), cleared)


def resize_event(
    task: Task,
    event: Which = "",
    length: Annotated[str, "A length of time"] = "",
    end: Annotated[str, "Its new end, in the user's words"] = "",
) -> str:
    """Change how long an event lasts, and keep its start."""
    hours = read_time(without(task.clause(event, length, end), event), task.now)
    if hours and hours.has_clock and hours.until and not length:  # "From 10 to 12."
        return edits.move(
            task,
            targets.meant(task, event, "change", event),
            f"{hours.start:%H:%M:00}-{hours.until:%H:%M:00}",
        )
    context = edits.context_of(task, event, length or end)
    meant = targets.meant(task, event, "change", context, (Event, Reminder))
    growth = growth_in(without(task.clause(event, length), event))
    if timers := [each for each in meant.things if isinstance(each, Reminder)]:
        # Only a timer has a length.
        words = end or length * bool(growth or timers[0].kind == "timer")
        task.has_missed = not words
        return edits.finished(task, [reminder_edits.reschedule(task, timers[0], words, growth)], False)
    return resize(task, meant, length or end, growth)


def resize(task: Task, meant: targets.Meant, words: str, growth: int = 0) -> str:
    def fits(text: str) -> bool:
        return is_only_length(text) or is_only_time(text, task.now)

    resized: list[Event | Reminder] = []
    for each in meant.events:
        while not (new_end := _new_end(task, each, words, growth)):
            words = task.ask(f'How long should "{each.title}" be?', fits)
        if new_end <= each.start:
            raise DtdrError(f'"{each.title}" would end before it starts, so nothing was changed.')
        if each.all_day and (new_end - each.start) % DAY:
            raise DtdrError(f'"{each.title}" lasts all day. Give it a time first.')
        first, last = events.edges(each.start, new_end, not each.all_day)
        resized.append(new := task.calendar.change(each, whole_series=meant.is_series, start=first, end=last))
        times = f"{wording.event_times(new)}{edits.scope(each, meant.is_series)}"
        task.changed("Change", "Changed", f'"{each.title}" to {times}.{clash_note(task, new)}')
    return edits.finished(task, resized, meant.is_series)


def add_invitees(task: Task, event: Which = "", people: Guests = "") -> str:
    """Invite more people to an existing event."""
    meant = targets.meant(
        task, event, "invite them to", edits.context_of(task, event, people), (Event, Draft)
    )
    return invite(task, meant, people or task.ask("Who should I invite?"))


def invite(task: Task, meant: targets.Meant, names: str) -> str:
    if isinstance(draft := meant.things[0], Draft):
        return drafts.add_to(task, draft, to=names)
    invited = mailboxes(task, names)

    def with_them(each: Event) -> tuple[dict[str, Any], str, str, str]:
        known = {address.lower() for _, address in each.guests}
        if not (new := [guest for guest in invited if guest[1].lower() not in known]):
            raise DtdrError(f'{_names(invited)} is already invited to "{each.title}".')
        return {"guests": [*each.guests, *new]}, f"Invite {_names(new)} to", f"Invited {_names(new)} to", ""

    return _each(task, meant, with_them)


def remove_invitees(task: Task, event: Which = "", people: Guests = "") -> str:
    """Take people off an event, and keep the event."""
    context = edits.context_of(task, event, people)
    meant = targets.meant(task, event, "take them off", context, (Event, Draft))
    names = people or task.ask("Who should I take off?")
    if isinstance(thing := meant.things[0], Draft):
        return drafts.remove_from(task, thing, names)

    def without_them(each: Event) -> tuple[dict[str, Any], str, str, str]:
        gone = each.guests if mentions.means_many(names) else _among(task, names, each)
        kept = [guest for guest in each.guests if guest not in gone]
        if not gone:
            raise DtdrError(f'Nobody is invited to "{each.title}".')
        return {"guests": kept}, f"Take {_names(gone)} off", f"Took {_names(gone)} off", ""

    return _each(task, meant, without_them)


def _each(
    task: Task, meant: targets.Meant, change: Callable[[Event], tuple[dict[str, Any], str, str, str]]
) -> str:
    """`change` gives what to set, the verb before and after, and any words to follow the title.

    Such details are those of a whole series, unless a day was named.
    """
    changed: list[Event | Reminder] = []
    for event in meant.events:
        values, proposal, done, ending = change(event)
        changed.append(task.calendar.change(event, whole_series=not meant.is_dated, **values))
        details = f'"{event.title}" {ending}'.strip() + edits.scope(event, not meant.is_dated)
        task.changed(proposal, done, f"{details}.")
    return edits.finished(task, changed, not meant.is_dated)


def _new_end(task: Task, event: Event, words: str, growth: int) -> datetime | None:
    if length := find_duration(words):
        return event.end + growth * length if growth else event.start + length
    phrase = moved(event.end, not event.all_day, words, task.now) if words else None
    if phrase is None or not phrase.has_clock:
        return phrase.start + DAY if phrase else None
    said = read_time(words, task.now)
    if said and said.guessed_half and not said.has_day:  # The first such hour after it starts.
        return event.start + (phrase.start - event.start) % (DAY / 2)
    return phrase.start


def _among(task: Task, names: str, event: Event) -> list[Person]:
    found = []
    for name in split_names(task, names):
        if not (fitting := named_among(task, name, event.guests)):
            raise DtdrError(
                f'{wording.capitalised(name)} is not invited to "{event.title}", so nothing was changed.'
            )
        found.append(task.choose(f"Which {name} do you mean?", fitting, lambda guest: shown_mailbox(*guest)))
    return found


def _names(guests: list[Person]) -> str:
    return wording.joined([name or address for name, address in guests])
