"""The events and reminders that words such as "tomorrow's dentist" or "my 7am alarm" name."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from dtdr.assistant import accounting, wording
from dtdr.assistant.matching import (
    FILLER,
    best_matches,
    is_generic,
    is_vague,
    strangers,
    unmatched,
    word_set,
    words,
)
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.text import mentions
from dtdr.text.cues import kind_named, with_clocks, without_kind
from dtdr.text.dates import TimePhrase, find_times
from dtdr.text.leftovers import telling_words
from dtdr.text.repeats import each_day, find_repeat
from dtdr.text.schedules import (
    DAY,
    blanked,
    open_window,
    read_schedule,
    read_time,
    window,
    without_fitting_parts,
)

Entry = Event | Reminder
Timed = TypeVar("Timed", bound=Entry)

_YEAR = 365 * DAY
_WHOLE_CALENDAR = word_set("calendar calender schedule diary agenda planner cal plans")
_PARTS_OF_A_DAY = word_set("morning afternoon evening")
_UNNAMING = FILLER | _WHOLE_CALENDAR | _PARTS_OF_A_DAY
_UNNAMING |= word_set(
    "have set whole entire future completely first last current scheduled ever only empty latest"
)
# Beside a word for the whole calendar, these name no entry in it.
_OF_THE_WHOLE = word_set("clean clear free data")
# Any event is one of these, but a piano lesson is no meeting.
_ANY_EVENT = word_set("event entry item thing activity next upcoming")


def entries_named(task: Task, span: str, context: str, kinds: tuple[type, ...]) -> list[Entry]:
    """Events and reminders are told apart only where the words do: "move the passport to Monday"."""
    if len(days := each_day(context)) > 1:
        spans = each_day(span) if len(each_day(span)) == len(days) else [span] * len(days)
        named = [entries_named(task, *day, kinds) for day in zip(spans, days, strict=True)]
        return [each for entries in named for each in entries]
    if Event not in kinds:
        return [*reminders_named(task, span, context)]
    if Reminder in kinds and kind_named(span):
        # An event may be called "Fire alarm test".
        titled = [each for each in task.calendar.find(span) if kind_named(each.title)]
        return [*(reminders_named(task, span, context) or titled)]
    if (events := events_named(task, span, context)) or Reminder not in kinds or is_vague(span):
        return [*events]
    return [each for each in task.reminders.find(span) if not unmatched(span, each.text)]


def events_named(task: Task, span: str, context: str) -> list[Event]:
    """A day or a time in `context` narrows them."""
    name, when = name_and_time(task, span, context)
    if when is None:
        return task.calendar.find(name, every=means_many(span)) if name else _coming(task, span)
    # A clock beside a name may be of something else, but one within it must fit.
    is_loose = bool(name) and not find_times(with_clocks(span), task.now)
    if name and not when.has_day:
        return _at_clock(task.calendar.find(name), when, is_loose)
    found = task.calendar.between(*_days(when, task.now))
    if name:
        found = best_matches(name, found, lambda each: each.title, _about, ties=not means_many(span))
        # "Friday's class" may be today's, or one on a later Friday.
        later = (each for each in task.calendar.find(name) if f"{each.start:%A}".lower() in context.lower())
        found = found or list(later)
    found = _at_clock(found, when, is_loose)
    # "My meeting" is the one that is called a meeting, if only one is.
    nouns = {word for word in words(span) if is_generic(word)}
    called_so = [each for each in found if nouns & set(words(each.title))]
    opening = words(span)[:2]
    if len(called_so) == 1 and not means_many(span) and not {"first", "last", "next"} & set(opening):
        return called_so
    if "first" in opening or (opening[:1] == ["next"] and not name and not when.until):
        return [each for each in found if each.end > task.now][:1]
    return found[-1:] if "last" in opening and when.start >= task.now - DAY else found


def reminders_named(task: Task, span: str, context: str) -> list[Reminder]:
    kind = kind_named(span) or kind_named(context)
    bare = without_kind(span, kind)
    name, when = name_and_time(task, bare, bare if kind else context)
    if name:
        found = [each for each in task.reminders.find(name) if kind in ("", each.kind)]
        if len(found) < 2 or when is None:
            return found
    else:
        found = task.reminders.open(kind) if kind else []
    if repeat := find_repeat(bare, task.now):
        found = [each for each in found if each.rule.startswith(repeat.pattern)] or found
    elif when and when.has_day:
        uids = {each.uid for each in found}
        found = [each for each in task.reminders.due_between(*_days(when, task.now)) if each.uid in uids]
    return _at_clock(found, when, is_loose=bool(name)) if when else found


def among(task: Task, entries: list[Entry], said: str) -> list[Entry]:
    """Those of `entries` that all of these words fit: "the dentist", "the 7am one", "Friday"."""
    if (place := mentions.place_in_list(said, len(entries))) is not None:
        return [entries[place]]
    said = without_kind(said, kind_named(said))
    name, when = name_and_time(task, said, said)
    fitting = [
        each for each in entries if not unmatched(name, wording.entry(each)) and _is_then(task, each, when)
    ]
    return (
        fitting
        if name or when
        else [each for each in entries if _nouns(said) & set(words(wording.entry(each)))]
    )


def means_many(span: str) -> bool:
    said = words(span)
    is_plural = any(word.endswith("s") and (is_generic(_singular(word)) or kind_named(word)) for word in said)
    is_whole_calendar = bool(_WHOLE_CALENDAR & set(said)) and not _nouns(
        span
    )  # Unlike "this calendar event".
    return mentions.means_many(span) or is_plural or is_whole_calendar


def name_and_time(task: Task, span: str, context: str) -> tuple[str, TimePhrase | None]:
    """The words of `span` that may be in a title, or "" if it has none, and the time in `context`."""
    places = [(each.begin, each.end) for each in find_times(span, task.now)]
    if (repeat := find_repeat(span, task.now)) and "BY" in repeat.pattern:
        places += repeat.places
    said = [word for word in words(mentions.without_scope(blanked(span, places))) if word not in _UNNAMING]
    # A date may be plain in the name, and not with the words that follow it.
    context = with_clocks(context if find_times(context, task.now) or not places else span)
    when = read_time(context, task.now) if find_times(context, task.now) else None
    if when and (stretch := open_window(when, context)) != window(when):  # "After 3" is not the entry at 3.
        when = replace(when, start=stretch[0], until=stretch[1])
        said = [word for word in said if word not in ("before", "until", "after")]
    idle = {"day", "days", *(_OF_THE_WHOLE if means_many(span) else ())}
    name = (
        "" if all(is_generic(word) or word.isdecimal() or word in idle for word in said) else " ".join(said)
    )
    part = next((word for word in words(span) if word in _PARTS_OF_A_DAY and not name), "")
    return name, when or read_time(part, task.now)


def is_a_guess(task: Task, span: str, entry: Entry) -> bool:
    """Whether the words fit `entry` only in part, where the conversation hasn't settled that it is meant."""
    is_pointed_at = mentions.points_back(span) or span.lower().partition(" ")[0] in ("", "it")
    if task.served.answers or is_pointed_at or entry in task.focus.listed or mentions.listed_items(span)[1:]:
        return False
    said = f"{span} {accounting.rest_of(task, span)}"
    name, when = name_and_time(task, said, said)
    schedule = read_schedule(said, task.now)
    is_at_its_clock = when and when.has_clock and not (when.part_of_day or when.until)
    return (
        _says_more(blanked(said, schedule.places), entry)
        or not (schedule.repeat or _is_then(task, entry, when))
        or not (name or is_at_its_clock or _is_of_its_kind(entry, span))
    )


def _says_more(said: str, entry: Entry) -> bool:
    """Whether a word is not true of it: "lunch with Tom" for one with Ana, "the cake for the party"."""
    said = without_fitting_parts(said, _start(entry))
    telling = telling_words(mentions.without_scope(said) if entry.rule or means_many(said) else said)
    naming = [word for word in words(" ".join(telling)) if word not in _UNNAMING - _PARTS_OF_A_DAY]
    return bool(strangers(" ".join(naming), wording.entry(entry)))


def _is_then(task: Task, entry: Entry, when: TimePhrase | None) -> bool:
    """Whether it is on the day and at the clock, as far as those are said."""
    if when is None or (start := _start(entry)) is None:
        return when is None
    first, after = _days(when, task.now)
    is_on_the_day = first <= start < after or (isinstance(entry, Event) and start < first < entry.end)
    return (is_on_the_day or not when.has_day) and bool(_at_clock([entry], when, is_loose=False))


def _is_of_its_kind(entry: Entry, span: str) -> bool:
    """For words that hold no name. "Today" alone names nothing."""
    if isinstance(entry, Reminder):
        return True
    own = _ANY_EVENT | _nouns(entry.title) | ({"meeting"} if entry.people else set())
    return _nouns(span) <= own and bool(_nouns(span) or means_many(span))


def _nouns(text: str) -> set[str]:
    return {
        _singular(word) if is_generic(_singular(word)) else word for word in words(text) if is_generic(word)
    }


def _singular(word: str) -> str:
    return re.sub(r"(?<=ss)es$|s$", "", word)


def _start(entry: Entry) -> datetime | None:
    return entry.start if isinstance(entry, Event) else entry.due


def _coming(task: Task, span: str) -> list[Event]:
    """For "my next meeting" and "everything", where a series counts once."""
    is_next = "next" in words(span) or ("upcoming" in words(span) and not means_many(span))
    if not (is_next or means_many(span)):
        return []
    coming = task.calendar.between(task.now, task.now + _YEAR)
    if is_next:
        return [each for each in coming if each.start > task.now][:1]
    firsts: dict[str, Event] = {}
    for event in coming:
        firsts.setdefault(event.uid or event.record.text, event)
    return list(firsts.values())


def _days(when: TimePhrase, now: datetime) -> tuple[datetime, datetime]:
    today = now.replace(hour=0, minute=0, second=0)
    start = when.start.replace(hour=0, minute=0, second=0) if when.has_day else today
    if when.until and not when.has_clock:  # "This week" is what is left of it.
        return (max(start, today) if when.until > now else start), when.until
    # A clock with no day may be today's or tomorrow's.
    return start, start + (DAY if when.has_day or when.part_of_day else 2 * DAY)


def _at_clock(found: list[Timed], when: TimePhrase, is_loose: bool) -> list[Timed]:
    def fits(each: Entry) -> bool:
        start = _start(each)
        if start is None or (each.all_day if isinstance(each, Event) else not each.has_clock):
            return False
        if when.part_of_day or when.until:
            first, last = window(when)
            return first.time() <= start.time() <= (last - timedelta(minutes=1)).time()
        hours = 12 if when.guessed_half else 24
        return (start.hour % hours, start.minute) == (when.start.hour % hours, when.start.minute)

    if not when.has_clock:
        return found
    return list(filter(fits, found)) or (found if is_loose else [])


def _about(event: Event) -> str:
    return " ".join([event.location, *event.people])
