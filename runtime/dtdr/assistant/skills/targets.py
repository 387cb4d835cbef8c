"""What a tool is to act on: what the request names or points back to, and a question where that isn't clear."""

import re
from dataclasses import dataclass
from functools import partial

from dtdr.assistant import wording
from dtdr.assistant.focus import Document, Thing
from dtdr.assistant.matching import is_vague, unmatched, word_set, words
from dtdr.assistant.skills.entry_names import Entry, among, entries_named, means_many, name_and_time
from dtdr.assistant.sparing import Spared, spared_in
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.contacts import Contact
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text import mentions
from dtdr.text.answers import yes_or_no
from dtdr.text.clauses import locate, phrases, without
from dtdr.text.cues import kind_named
from dtdr.text.dates import find_times
from dtdr.text.repeats import find_repeat
from dtdr.text.schedules import is_only_time

MAX_AT_ONCE = 100
_DOCUMENTS = word_set("note notes list file files document doc pdf photo picture folder spreadsheet")
_LAST_CLAUSE = re.compile(r"(?:[,.;:!?]| -| so| and| but) (?:(?![,.;:!?] ).)*$")


@dataclass(frozen=True)
class Meant:
    """`is_series` says that all of a repeating event is meant, and `is_dated` that a day was named."""

    things: list[Thing]
    is_series: bool = False
    is_dated: bool = False

    @property
    def events(self) -> list[Event]:
        return [thing for thing in self.things if isinstance(thing, Event)]


def spoken_of(task: Task, span: str, kind: type) -> list[Thing] | None:
    """What `span` points back to, as it is now. None if it may name something."""
    focus = task.focus
    place = None if span.strip().isdecimal() else mentions.place_in_list(span, len(focus.listed))
    kind = Document if _DOCUMENTS & set(words(span)) else kind
    if place is not None:
        things = [focus.listed[place]]
    elif mentions.points_back(span) or not span:
        things = list(focus.listed if mentions.means_many(span) and len(focus.things) < 2 else focus.things)
    elif is_vague(span) and kind in focus.latest:
        things = [focus.latest[kind]]
    elif is_vague(span) and any(isinstance(thing, kind) for thing in focus.things):
        things = list(focus.things)
    else:
        return None
    return [current for thing in things if (current := _current(task, thing))]


def meant(task: Task, span: str, verb: str, context: str, kinds: tuple[type, ...] = (Event,)) -> Meant:
    """One of these `kinds`, or several entries. A day or a time in `context` narrows what `span` names."""
    if spared := _spared(task):
        span = spared.cut_from(task.clause(span) if spared.holds(span) else span).strip()
        context = spared.cut_from(context)
    if named_each := _each_of(task, span, kinds):
        return Meant(named_each)
    span = _with_its_name(task, span)
    noun = kind_named(span) or ("event" if Event in kinds else "reminder")
    while not (found := _candidates(task, span, context, kinds)).things:
        context = span = _ask_for_a_name(task, span, noun, verb, kinds)
    entries = [thing for thing in found.things if isinstance(thing, Entry)]
    if spared and entries and means_many(span):
        entries, task.is_whole = spared.others(entries, partial(among, task, entries))
        if len(entries) == 1:
            task.confirm(f"Should I {verb} only {wording.entry(entries[0])}?")
    if len(entries) > MAX_AT_ONCE:
        raise DtdrError(f"That is more than the limit of {MAX_AT_ONCE} at once. Name fewer days.")
    if len(entries) > 1:
        is_offer = means_many(span)
        question = (
            f"Should I {verb} all {len(entries)} of these?" if is_offer else f"Which one should I {verb}?"
        )
        entries = task.choose_some(question, entries, wording.entry, is_offer=is_offer)
    for event in (each for each in entries if isinstance(each, Event)):
        name_company(task, event)
    return Meant([*entries] or found.things[:1], found.is_series, found.is_dated)


def name_company(task: Task, event: Event) -> None:
    """So that "her" may mean whom it is with."""
    if company := " and ".join(event.people) or event.title.partition(" with ")[2]:
        task.name_person(company)


def _spared(task: Task) -> Spared | None:
    """The request's exception, unless it is one of a repetition: "every day except Sunday"."""
    spared = spared_in(task.request)
    if not spared or (
        is_only_time(spared.names, task.now) and find_repeat(spared.cut_from(task.request), task.now)
    ):
        return None
    task.is_whole |= not words(spared.rest)  # Or the bundle may act on what is spared, in a second call.
    return spared


def _with_its_name(task: Task, span: str) -> str:
    """For "it this week", which is another day of the event that was spoken of."""
    pronoun, _, rest = span.partition(" ")
    match task.focus.things:
        case (Event(title=title),) if mentions.points_back(pronoun) and is_only_time(rest, task.now):
            return f"{title} {rest}" if pronoun.lower() in ("it", "that") else span
    return span


def _each_of(task: Task, span: str, kinds: tuple[type, ...]) -> list[Thing]:
    """For "the dentist and the boiler service", if each part names another entry."""
    parts = mentions.listed_items(span)
    things: list[Thing] = []
    for part in parts if len(parts) > 1 else []:
        named = entries_named(task, part, part, kinds)
        if len(named) != 1 or named[0] in things:
            return []
        things += named
    return things


def _candidates(task: Task, span: str, context: str, kinds: tuple[type, ...]) -> Meant:
    is_dated = bool(find_times(context, task.now))
    kind = Reminder if kind_named(span) else kinds[0]
    pointed = None if is_dated and not mentions.points_back(span) else spoken_of(task, span, kind)
    if pointed is not None:
        things = _named_before(task, span, kinds) or [each for each in pointed if isinstance(each, kinds)]
        is_series = mentions.means_series(context) or (task.focus.is_series and not is_dated)
        return Meant(things, is_series, is_dated)
    entries = entries_named(task, span, context, kinds)
    if not is_dated and not means_many(span):  # "The review", of those that were just listed.
        entries = [each for each in entries if each in task.focus.listed] or entries
    latest = task.focus.latest.get(kind)
    if isinstance(latest, Reminder) and not (is_dated or means_many(span)):  # "The alarm", of several.
        entries = [each for each in entries if each.uid == latest.uid] or entries
    # "No more yoga, cancel it" says its scope before its order. A title such as "All hands" says none.
    place = locate(context, task.request) if _is_first_call(task) else None
    scope = task.request[: place[1]] if place else context
    if (
        place and task.is_only_call and len(phrases(task.request)) == 2
    ):  # "I quit yoga, cancel all the classes."
        scope = task.request
    for title in (each.title for each in entries if isinstance(each, Event)):
        scope, span = without(scope, title), without(span, title)
    return Meant([*entries], not is_dated and (mentions.means_series(scope) or means_many(span)), is_dated)


def _named_before(task: Task, pronoun: str, kinds: tuple[type, ...]) -> list[Thing]:
    """In "the dentist is off, cancel it", an earlier clause says what "it" is."""
    before = task.request[: (locate(pronoun, task.request) or (0, 0))[0]]
    own_clause = _LAST_CLAUSE.search(before)
    if not (own_clause and _is_first_call(task)):
        return []
    named = entries_named(task, before[: own_clause.start()], "", kinds)
    return [*named] if len(named) == 1 else []


def _is_first_call(task: Task) -> bool:
    return len(task.served.actions) == 1


def _ask_for_a_name(task: Task, span: str, noun: str, verb: str, kinds: tuple[type, ...]) -> str:
    if noun != "event" and not task.reminders.open(noun):
        raise DtdrError(f"You have no {noun}s, so nothing was changed.")
    if noun == "event" and means_many(span) and not name_and_time(task, span, span)[0]:
        raise DtdrError("You have no events then, so nothing was changed.")
    where = "in your calendar" if noun == "event" else f"among your {noun}s"
    name, task.has_missed = name_and_time(task, span, span)[0], not is_vague(span)
    missing = f'I couldn\'t find "{span}" {where}. ' * task.has_missed
    if name and len(at_another_time := entries_named(task, name, "", kinds)) == 1:
        offer = (
            f"I couldn't find that at the time you said, but there is {wording.entry(at_another_time[0])}."
        )
        answer = task.ask(
            f"{offer} Is that the one?", lambda said: yes_or_no(said) or _is_name(task, kinds, said)
        )
        return name if yes_or_no(answer) else answer
    return task.ask(f"{missing}Which {noun} should I {verb}?", partial(_is_name, task, kinds))


def _is_name(task: Task, kinds: tuple[type, ...], answer: str) -> bool:
    """Whether it names an entry and says nothing more, as a request about that entry would."""
    entries = entries_named(task, answer, answer, kinds)
    name = name_and_time(task, answer, answer)[0]
    return bool(entries) and not unmatched(name, *map(wording.entry, entries))


def _current(task: Task, thing: Thing) -> Thing | None:
    match thing:
        case Event():
            return task.calendar.again(thing)
        case Reminder():
            return task.reminders.again(thing)
        case Draft():
            return task.outbox.again(thing)
        case Contact():
            return task.contacts.again(thing)
        case Document():
            there = [*task.workspace.paths(task.folders.notes), *task.workspace.paths(task.folders.files)]
            return thing if thing.path in there else None
    return thing
