"""For each parameter of a call, the values that the conversation offers, and how the verifier is shown each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dtdr.planning.candidates import candidates, moments
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.filled import Value
from dtdr.planning.items import items_of
from dtdr.planning.opinion import Opinion
from dtdr.planning.sources import Sources
from dtdr.retrieval.id_shapes import Fit, IdShapes, codes_in
from dtdr.retrieval.orders.patterns import nested
from dtdr.retrieval.statements import KNOWN
from dtdr.retrieval.suppliers import is_handle
from dtdr.text.clauses import phrases, says_verb_of
from dtdr.text.conditions import is_negated
from dtdr.text.numbers import (
    Quantity,
    amounts_in,
    factors_in,
    find_percentages,
    find_quantities,
    plain,
    shares_in,
    steps_in,
)
from dtdr.text.quotations import quotations
from dtdr.text.units import Unit, unit_of
from dtdr.text.words import holds, identifiers, names, names_a_handle, roots
from dtdr.tools.references import mentioned
from dtdr.tools.schema import choices_of, parameter_schema, simplified, types_of, value_problems
from dtdr.tools.tool import Schema, Tool

_MAX_UNNAMED_CHOICES = 6
_MAX_AMOUNTS = 4
_DICTATED_WORDS = 6
_MAX_DESCRIPTION_CHARS = 500
STEP = "a step from its last value"
# Words that mark a field as a setting, and not as a measurement.
_SETTING = roots("target set setpoint setting limit")


@dataclass(frozen=True)
class Place:
    """A parameter, or a member of one that is an object."""

    path: tuple[str, ...]
    schema: Schema
    is_required: bool

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def is_listed(self) -> bool:
        return bool(choices_of(self.schema))

    @property
    def is_number(self) -> bool:
        return types_of(self.schema) <= {"integer", "number"} and not self.is_listed

    @property
    def takes_an_id(self) -> bool:
        return is_handle(self.name, self.schema.get("description", ""))

    @property
    def unit(self) -> Unit | None:
        return unit_of(self.name, self.schema.get("description", "")[:_MAX_DESCRIPTION_CHARS])

    def traced(self, value: Any, support: float, source: str) -> Value:
        """For a value that code or the verifier chose, and so has no chance of the model's."""
        return Value(self.name, self.schema, value, support, 1.0, not self.is_required, False, source)

    def is_end_of_scale(self, value: Any) -> bool:
        return self.is_number and value in (0, 100, self.schema.get("minimum"), self.schema.get("maximum"))

    def value_in(self, arguments: dict[str, Any]) -> Any:
        value: Any = arguments
        for name in self.path:
            value = value.get(name) if isinstance(value, dict) else None
        return value


@dataclass(frozen=True)
class Option:
    """A `value` of None leaves the parameter out. If it is `shown` all the same, it has yet to be found.

    `words` are those of the request that give a number, an id or a date.
    """

    value: Any
    shown: Any
    source: str = "request"
    words: str = field(default="", compare=False)

    @property
    def is_lacking(self) -> bool:
        return self.value is None and self.shown is not None


LEFT_OUT, LACKING = Option(None, None), Option(None, KNOWN)
# A call in the making: an option for each place's path.
Draft = dict[tuple[str, ...], Option]


def arguments_of(draft: Draft) -> dict[str, Any]:
    return nested([(path, option.value) for path, option in draft.items() if option.value is not None])


def places_of(tool: Tool) -> list[Place]:
    found = []
    plain_tool = Tool(tool.name, tool.description, simplified(tool.parameters))
    for name in plain_tool.properties:
        schema, is_required = parameter_schema(plain_tool, name), name in tool.required
        if is_required and (members := schema.get("properties")):
            required = schema.get("required", [])
            found += [
                Place((name, k), part, k in required) for k, part in members.items() if isinstance(part, dict)
            ]
        else:
            found.append(Place((name,), schema, is_required))
    return found


@dataclass(frozen=True)
class Options:
    tool: Tool
    conversation: Conversation
    opinion: Opinion
    id_shapes: IdShapes

    def as_written(self, place: Place, value: Any) -> Option:
        """The verifier reads the request alone. Code vouches for what came from elsewhere, or was worked out."""
        if value is None or place.is_listed:
            return Option(value, value)
        if isinstance(value, int | float):
            worked_out = [option for option in self._numbers(place) if option.value == value]
            is_said = value in self._said_numbers and not (worked_out and worked_out[0].source == STEP)
            if worked_out and not is_said:
                return worked_out[0]
            return Option(value, value if is_said or not self._sources.support(value) else KNOWN)
        parts = value if isinstance(value, list) else [value]
        return Option(value, KNOWN if any(self._is_vouched_for(place, part) for part in parts) else value)

    def log_odds(self, draft: Draft) -> float:
        """That the call is wanted. A value that only spells out its default says nothing."""
        shown = [
            (place.path, draft[place.path].shown)
            for place in self.places
            if place.is_required
            or draft[place.path].value != place.schema.get("default")
            or names(self.opinion.request, str(draft[place.path].value))
        ]
        return self.opinion.of_call(self.tool, nested(shown))

    def others(self, place: Place) -> Iterator[Option]:
        """What the model might have written in its place. It is better than the verifier at free text."""
        if not place.is_required:
            yield LEFT_OUT
        if place.is_required or place.is_listed or place.is_number:
            yield from self.said(place)
        if place.is_required and not place.is_listed and (before := self._used_before(place)) is not None:
            yield Option(before, self.as_written(place, before).shown, "earlier turn")

    def said(self, place: Place) -> Iterator[Option]:
        """The choices, and the numbers, dates and ids that the request gives."""
        if choices := choices_of(place.schema):
            is_few = len(choices) <= _MAX_UNNAMED_CHOICES
            wanted = (one for one in choices if is_few or names(self.opinion.words, str(one)))
            usual = None if place.is_required else place.schema.get("default")
            yield from (Option(one, one, words=self._spelling(one)) for one in wanted if one != usual)
        elif place.is_number:
            yield from self._numbers(place)
        elif times := moments(self.tool, place.name, place.schema, self.conversation):
            yield from (Option(one.value, KNOWN, words=one.words) for one in times if not one.is_unclear)
        elif types_of(place.schema) == {"string"}:
            ids = identifiers(self.opinion.request, with_numbers=names_a_handle(place.name))
            valid = (Option(one, one, words=one) for one in ids if not value_problems(place.schema, one))
            yield from (option for option in valid if self.id_fit(place, option) != Fit.NONE)

    def id_fit(self, place: Place, option: Option) -> Fit | None:
        """None unless it is one of the request's ids."""
        is_said = isinstance(option.value, str) and option.value in codes_in(self.opinion.request)
        return self.id_shapes.of_parameter(place.name, place.schema, option.value) if is_said else None

    def is_users_id(self, place: Place, value: Any) -> bool:
        """Whether this request or the one before gives it, and it may be of the parameter's kind."""
        is_said = isinstance(value, str) and value in codes_in(self.opinion.words)
        return is_said and self.id_shapes.of_parameter(place.name, place.schema, value) != Fit.NONE

    def is_hinted(self, place: Place, value: Any) -> bool:
        """Whether the request has a word for a listed value or a flag, or the turn before used it for this tool."""
        request, earlier = self.opinion.request, self.conversation.turns[-2:-1]
        if isinstance(value, bool) or any(names(request, str(one)) for one in choices_of(place.schema)):
            return self.is_named_in(request, place, value)
        before = [call for turn in earlier for call in turn.calls[-1:] if call.name == self.tool.name]
        return any(place.value_in(call.arguments) == value for call in before)

    def is_named_in(self, text: str, place: Place, value: Any) -> bool:
        """An optional flag is named by its parameter's name, as in "with feed" and "no feed"."""
        if not isinstance(value, bool):
            return names(text, str(value))
        own = roots(place.name) - roots(self.tool.name)
        saying = [phrase for phrase in phrases(text) if own & roots(phrase)]
        is_wanted = any(value != is_negated(phrase) for phrase in saying)
        return is_wanted and not place.is_required and value != place.schema.get("default")

    def has_amount_for(self, place: Place) -> bool:
        """Whether the request's one amount of time, say, can only be for this parameter."""
        unit = place.unit
        others = [other for other in self.places if other is not place]
        if not unit or self.conversation.current.calls or any(other.is_number for other in others):
            return False
        dated = " ".join(one.words for other in others for one in self.said(other))
        alike = [
            amount
            for amount in amounts_in(self.opinion.request)
            if amount.unit and amount.unit.dimension == unit.dimension
        ]
        return len(alike) == 1 and not holds(dated, self._words_of(alike[0]))

    def is_made_up(self, option: Option) -> bool:
        is_plain = isinstance(option.value, str | int | float) and option.shown == option.value
        return is_plain and not (
            holds(self.opinion.words, str(option.value)) or self._sources.support(option.value)
        )

    def times_said(self, value: Any) -> int:
        return self._sources.times_said(value)

    @cached_property
    def places(self) -> list[Place]:
        return places_of(self.tool)

    @cached_property
    def telling_words(self) -> list[str]:
        """The request's numbers, ids and quotations."""
        request = self.opinion.request
        amounts = map(self._words_of, amounts_in(request) or find_percentages(request))
        quoted = (request[begin:end] for begin, end in quotations(request))
        return [*amounts, *identifiers(request, with_numbers=False), *quoted]

    def _words_of(self, amount: Quantity) -> str:
        return self.opinion.request[amount.begin : amount.end]

    def _spelling(self, choice: Any) -> str:
        amounts = [] if isinstance(choice, bool) else amounts_in(self.opinion.request)
        spellings = [self._words_of(amount) for amount in amounts if amount.value == choice]
        spellings += [word for word in self.telling_words if word.casefold() == str(choice).casefold()]
        return next(iter(spellings), "")

    def _is_vouched_for(self, place: Place, value: Any) -> bool:
        if not isinstance(value, str):
            return False
        if holds(self.opinion.words, value):  # It would see only the start of a dictated text.
            return len(value.split()) >= _DICTATED_WORDS and not names_a_handle(place.name)
        meanings = candidates(self.tool, place.name, place.schema, self.conversation, self._sources).meanings
        return bool(mentioned(value)) or value in meanings.values() or self._sources.was_looked_up(value)

    def _numbers(self, place: Place) -> list[Option]:
        """Each amount as a level and, where it may be a change, as a step up or down."""
        converted = candidates(self.tool, place.name, place.schema, self.conversation, self._sources)
        amounts = amounts_in(self.opinion.request)[:_MAX_AMOUNTS]
        said, levels = [amount.value for amount in amounts], []
        for amount in amounts:
            value = converted.meanings.get(amount.value, None if converted.is_closed else amount.value)
            if value is not None:
                levels.append(Option(value, value if value in said else KNOWN, words=self._words_of(amount)))
        base, steps = None if self._names_a_thing(place) else self._level_before(place), []
        # "Another 8" is a step for a tool that sets the stock, and just 8 for one that orders some.
        may_be_steps = (
            steps_in(self.opinion.request)
            if says_verb_of("set", self.tool.name, self.tool.description)
            else []
        )
        for amount in (one for one in amounts if base is not None or one.value in may_be_steps):
            for way, sign in (("up", 1), ("down", -1)):
                value = None if base is None else plain(base + sign * amount.value)
                steps.append(Option(value, f"{way} by {amount.value}", STEP, self._words_of(amount)))
        for factor in factors_in(self.opinion.request) if base else ():
            steps.append(Option(plain(factor * (base or 0)), KNOWN, STEP))
        found = [*levels, *steps] if place.is_required or base is not None else levels
        return [one for one in found if one.is_lacking or not value_problems(place.schema, one.value)]

    def _names_a_thing(self, place: Place) -> bool:
        """As the number of a room does, where the tool takes an amount too."""
        has_amount = any(other.is_number for other in self.places[1:])
        return names_a_handle(place.name) or (
            place == self.places[0] and has_amount and not unit_of(place.name, "")
        )

    def _level_before(self, place: Place) -> float | None:
        """What the parameter was last set to, or what a look-up says that it is."""
        for turn in reversed(self.conversation.turns[-2:]):
            is_earlier = turn is not self.conversation.current
            calls = [call for call in turn.calls if is_earlier and call.name == self.tool.name]
            set_to = place.value_in(calls[-1].arguments) if calls else self._level_read(place, turn)
            if isinstance(set_to, int | float) and not isinstance(set_to, bool):
                return set_to
        return None

    def _level_read(self, place: Place, turn: Turn) -> float | None:
        """The field of a single record that shares most words with the parameter, if one does."""
        items = items_of(turn.results[-1].value) if turn.results and not turn.results[-1].failed else []
        if len(items) != 1 or turn.calls[len(turn.results) - 1].name == self.tool.name:
            return None
        own, near = roots(place.name), roots(f"{self.tool.name} {self.tool.description[:200]}") | _SETTING
        shared = {name: 2 * len(roots(name) & own) + len(roots(name) & near) for name in items[0].numbers}
        best = [name for name in shared if shared[name] == max(shared.values())]
        return items[0].numbers[best[0]].value if len(best) == 1 and shared[best[0]] else None

    def _used_before(self, place: Place) -> Any:
        """The thing that "it" may be: the value that the latest call gave to a parameter of this name."""
        calls = [call for turn in self.conversation.turns[-2:] for call in turn.calls]
        values = (place.value_in(call.arguments) for call in reversed(calls))
        value = next((one for one in values if isinstance(one, str | int | float)), None)
        return (
            None if value is None or mentioned(str(value)) or value_problems(place.schema, value) else value
        )

    @cached_property
    def _said_numbers(self) -> set[float]:
        shares = {share * scale for share in shares_in(self.opinion.request) for scale in (1, 100)}
        return {quantity.value for quantity in find_quantities(self.opinion.words)} | shares

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self.conversation)
