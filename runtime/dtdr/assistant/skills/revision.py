"""Where a corrected value belongs in an earlier request."""

import inspect
import re
from dataclasses import replace

from dtdr.assistant.matching import unmatched, words
from dtdr.assistant.skills import (
    notes,
    people,
)
from dtdr.assistant.task import Action, Served, Task
from dtdr.errors import DtdrError
from dtdr.text.clauses import locate
from dtdr.text.date_words import DURATION
from dtdr.text.dates import find_times
from dtdr.text.mentions import is_all, listed_items
from dtdr.text.moves import is_relative, moved
from dtdr.text.numbers import amounts_in
from dtdr.text.repeats import each_day
from dtdr.text.schedules import is_only_length, is_only_time, read_time

# The parameters that a value of each kind may go in, the likeliest first.
_TIMES = ("when", "due", "until", "end", "after", "time")
_LENGTHS = ("length", "until", "due", "when", "to")
_PHONES = ("phone",)
_PEOPLE = ("people", "cc", "invitees", "name", "sender", "draft")
_FREE_TEXTS = ("text", "body")
_ANY = (
    "item", *_FREE_TEXTS, "subject", "location", "title", "label", "address", "query", "about", "place", "to_place",
    "to", "people", "name", "event", "reminder", "expression",
)  # fmt: skip
# A value goes in these only in place of another: to a call without one, it would add something else.
_NEVER_ADDED = ("cc", "invitees", "draft", "to", "end", "event")
# A text with this many more words than its correction is only meant in part.
_PART_WORDS = 3
_ARTICLES = ("the", "a", "an", "my", "some")


def revised(task: Task, last: Served, right: str, wrong: str) -> Served:
    """`last`, as if it had said `right`."""
    if words(right)[:1] == ["other"] or right == "one" or locate(f"other {right}", task.request):
        return replace(last, answers=[])  # It will ask which, again.
    if is_all(right) and (event := last.actions[-1].arguments.get("event")):  # The whole series.
        right, wrong = f"all {event}", event
    index, name, old = _place_for(task, last, right, wrong)
    action = last.actions[index]
    value = action.arguments.get(name, "")
    article = right.partition(" ")[0].lower()
    place = (article in _ARTICLES and locate(f"{article} {old}", value)) or locate(old, value)
    right = _completed(task, right, old) if name in _TIMES else right
    new = value[: place[0]] + right + value[place[1] :] if place else f"{value} {right}".strip()
    said = locate(value, last.request)
    request = (
        last.request[: said[0]] + new + last.request[said[1] :]
        if said
        else f"{last.request.rstrip('.?!')} {new}"
    )
    actions = [*last.actions]
    actions[index] = Action(action.skill, action.arguments | {name: new})
    return replace(last, request=request, actions=actions)


def without_item(last: Served, item: str) -> Served | None:
    """`last` with one fewer of the people or items that it listed."""
    *before, (skill, given) = last.actions
    for name, value in given.items():
        parts = listed_items(value) if isinstance(value, str) else []
        kept = [part for part in parts if unmatched(item, part)]
        if 0 < len(kept) < len(parts):
            fewer = " and ".join(kept)
            actions = [*before, Action(skill, given | {name: fewer})]
            return replace(last, request=last.request.replace(value, fewer), actions=actions)
    return None


def _completed(task: Task, right: str, old: str) -> str:
    """After "Friday at 3", a bare "4" is still on Friday."""
    before, said = read_time(old, task.now), read_time(right, task.now)
    if (
        not (before and said and before.has_clock and before.has_day)
        or before.part_of_day
        or said.until
        or (said.has_day and said.has_clock)
    ):
        return right
    if before.guessed_half and said.guessed_half and not said.has_day:  # The tool knows best which half.
        return f"{before.start:%Y-%m-%d} at {said.start.hour % 12 or 12}:{said.start:%M}"
    if not said.has_clock and (before.guessed_half or each_day(right)[1:]):
        clock = f"{before.start:%I:%M}".lstrip("0") if before.guessed_half else f"{before.start:%H:%M:00}"
        return f"{right} at {clock}"
    new = moved(before.start, True, right, task.now)
    return f"{new.start:%Y-%m-%d %H:%M:00}" if new and not said.part_of_day else right


def _place_for(task: Task, last: Served, right: str, wrong: str) -> tuple[int, str, str]:
    """The action and the parameter that `right` goes in, and the words there that it replaces."""
    given = [
        (index, name, value)
        for index, action in reversed(list(enumerate(last.actions)))
        for name, value in action.arguments.items()
        if isinstance(value, str) and locate(value, last.request)
    ]
    if found := next(((index, name, wrong) for index, name, value in given if locate(wrong, value)), None):
        return found
    final = len(last.actions) - 1
    takes = inspect.signature(last.actions[final].skill).parameters
    fitting = _parameters_for(task, right, set(takes))
    for name in fitting:
        if found := next((each for each in given if each[1] == name), None):
            length = (
                DURATION.search(found[2])
                if is_only_length(right) and not find_times(right, task.now)
                else None
            )
            return (*found[:2], length[0]) if length else found  # "In 20 minutes" keeps its "in".
        if name in takes and name not in _NEVER_ADDED:
            return final, name, ""
    for index, name, value in given:
        if part := _part_like(task, right, value):
            return index, name, part
    for name in _FREE_TEXTS if fitting in (_TIMES, _LENGTHS, _PHONES) else _ANY:
        if found := next((each for each in given if each[1] == name), None):
            if name in _FREE_TEXTS and len(words(found[2])) - len(words(right)) >= _PART_WORDS:
                question = f'Which words of "{found[2]}" should be "{right}"?'
                return *found[:2], task.ask(question, lambda text: locate(text, found[2]))
            return found
    raise DtdrError(
        f'I can\'t tell where "{right}" belongs, so nothing was changed. Please say the whole request again.'
    )


def _parameters_for(task: Task, right: str, taken: set[str]) -> tuple[str, ...]:
    if "quantity" in taken:
        return ("quantity",) if amounts_in(right) else ("to",)
    if people.PHONE.fullmatch(right) and not find_times(right, task.now):
        return _PHONES
    if is_only_length(right) or is_relative(right):
        return _LENGTHS
    if is_only_time(right, task.now):
        return _TIMES
    if people.ADDRESS.fullmatch(right):
        return ("email", "to", *_PEOPLE)
    if "people" in taken and people.is_someone(task, right):
        return _PEOPLE
    if "event" in taken and any(not unmatched(right, each.title) for each in task.calendar.find(right)):
        return ("event",)
    if "reminder" in taken and task.reminders.find(right):
        return ("reminder",)
    if (taken & {"item", "text"} or taken == {"task", "title"}) and notes.is_title(task, right):
        return ("title",)
    if "location" in taken and re.match(r"(?i)(?:at|in) ", right):
        return ("location",)
    return _PEOPLE if people.is_someone(task, right) else ()


def _part_like(task: Task, right: str, value: str) -> str:
    """The one time or name in `value`, if `right` is a time or a name too, or the words that begin as it does."""
    if is_only_time(right, task.now):
        times = [value[each.begin : each.end] for each in find_times(value, task.now)]
        return times[0] if len(times) == 1 else ""
    own, new = value.split(), right.split()
    if (
        len(own) > len(new) > 1 and own[1:].count(new[0]) == 1
    ):  # "Level 4" for "level 3", "the vet" for "the bank".
        return " ".join(own[own.index(new[0], 1) :][: len(new)])
    capitalised = [word for word in value.split()[1:] if word.istitle() and word != "I"]
    if (
        right.istitle()
        and len(right.split()) == len(capitalised) == 1
        and not find_times(capitalised[0], task.now)
    ):
        return capitalised[0]
    names = (
        [word for word in value.split() if people.is_someone(task, word)]
        if people.is_someone(task, right)
        else []
    )
    return " ".join(names) if locate(" ".join(names), value) else ""
