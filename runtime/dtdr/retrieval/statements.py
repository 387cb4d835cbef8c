"""The texts that the verifier reads: a request in its context, a tool as a form, and a result's items.

It is trained on these same texts, so a change here needs models/verifier/train.py to be run again.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dtdr.retrieval.places import Place
from dtdr.text.numbers import Quantity, find_quantities
from dtdr.text.words import holds, names, spaced
from dtdr.tools.tool import Call, Tool

_MAX_DESCRIPTION_WORDS, _MAX_NOTE_WORDS, _MAX_VALUE_WORDS = 24, 10, 4
_MAX_BLANKS, _MAX_CHOICES = 8, 8
_MAX_EARLIER_CALLS, _MAX_DONE_CALLS = 2, 5
_MAX_READ_CHARS = 400
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*")


@dataclass(frozen=True)
class Passage:
    """A request, after the one before it and that one's calls. `done` are its own calls so far.

    `seen` is all else that a value may come from, such as results. The verifier doesn't read it.
    """

    request: str
    earlier: str = ""
    earlier_calls: Sequence[Call] = ()
    done: Sequence[Call] = ()
    seen: str = ""

    @cached_property
    def said(self) -> str:
        """The part that values may be copied from. It ends with the request."""
        if not self.earlier:
            return self.request
        calls = "; ".join(_of_call(call) for call in self.earlier_calls[-_MAX_EARLIER_CALLS:])
        did = f" Did: {calls}." if calls else ""
        return f"Before: {_cut(self.earlier, _MAX_DESCRIPTION_WORDS)}{did} Now: {self.request}"

    @property
    def request_at(self) -> int:
        return len(self.said) - len(self.request)

    @cached_property
    def text(self) -> str:
        calls = "; ".join(_of_call(call) for call in self.done[-_MAX_DONE_CALLS:])
        return f"{self.said} | Done: {calls}" if calls else self.said

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.said)

    @cached_property
    def seen_numbers(self) -> set[float]:
        return {quantity.value for quantity in find_quantities(self.seen)}

    def has_seen(self, value: Any) -> bool:
        return holds(self.seen, value) if isinstance(value, str) else value in self.seen_numbers


@dataclass(frozen=True)
class Blank:
    """Where the form has a place's name, and each of the choices that it shows, in characters."""

    place: Place
    at: int
    choices: list[tuple[Any, int]]


@dataclass(frozen=True)
class Form:
    text: str
    blanks: list[Blank]


def form_of(tool: Tool, places: Sequence[Place], said: str) -> Form:
    """Of many places or choices, it shows those that are required, or that the user has named."""
    text, blanks = _purpose(tool), []
    for place in _foremost(places, _MAX_BLANKS, lambda one: one.is_required or names(said, one.name)):
        text += " ; "
        blank = Blank(place, len(text), [])
        text += _heading(place)
        for choice in _foremost(place.choices, _MAX_CHOICES, lambda one: names(said, str(one))):
            text += " / " if blank.choices else ": "
            blank.choices.append((choice, len(text)))
            text += _spoken(choice) or "none"
        blanks.append(blank)
    return Form(text, blanks)


def of_items(look_up: str, items: str) -> str:
    return f"{spaced(look_up)}. {items[:_MAX_READ_CHARS]}"


def of_meant(request: str) -> str:
    return f"It is meant by: {request}"


def _foremost(things: Sequence[Any], most: int, is_wanted: Callable[[Any], bool]) -> list[Any]:
    if len(things) <= most:
        return list(things)
    kept = sorted(range(len(things)), key=lambda at: not is_wanted(things[at]))[:most]
    return [things[at] for at in sorted(kept)]


def _purpose(tool: Tool) -> str:
    """Its name, its first sentence, and further ones while they are short."""
    text, *more = _SENTENCE_END.split(tool.description.strip()[:_MAX_READ_CHARS])
    for sentence in more:
        if len(f"{text} {sentence}".split()) > _MAX_DESCRIPTION_WORDS:
            break
        text = f"{text} {sentence}"
    return f"{_cut(spaced(tool.name), _MAX_NOTE_WORDS)}: {_cut(text, _MAX_DESCRIPTION_WORDS).rstrip('.')}."


def _heading(place: Place) -> str:
    """Such as "minutes number? (How long it runs)", where the question mark says that it is optional."""
    kind = " list" if place.is_list else " number" if place.is_number else ""
    note = _cut(place.description, _MAX_NOTE_WORDS).rstrip(".")
    name = _cut(spaced(place.name), _MAX_VALUE_WORDS) or "value"
    return f"{name}{kind}{'' if place.is_required else '?'}{note and f' ({note})'}"


def _of_call(call: Call) -> str:
    values = ", ".join(filter(None, map(_spoken, list(call.arguments.values())[:_MAX_BLANKS])))
    return f"{_cut(spaced(call.name), _MAX_VALUE_WORDS)} {values}".strip()


def _spoken(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        parts = list(value.values() if isinstance(value, dict) else value)
        return " and ".join(map(_spoken, parts[:_MAX_VALUE_WORDS]))
    text = "" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")
    is_code_word = text.replace("_", "").isalpha()
    return _cut(text.replace("_", " ") if is_code_word else text, _MAX_VALUE_WORDS)


def _cut(text: str, words: int) -> str:
    return " ".join(text[:_MAX_READ_CHARS].split()[:words])
