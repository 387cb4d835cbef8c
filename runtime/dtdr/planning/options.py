"""For each place of a call, the values that the verifier finds in the conversation, each with its chance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dtdr.planning.candidates import moments
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.items import items_of
from dtdr.planning.opinion import Opinion
from dtdr.retrieval.places import Place, places_of
from dtdr.retrieval.readings import Reading
from dtdr.retrieval.spots import Spot, Way, in_unit_of, spots_of
from dtdr.retrieval.statements import Blank, Passage
from dtdr.text.numbers import Quantity, factors_in, is_in_own_terms, plain
from dtdr.text.quotations import whole_span
from dtdr.text.words import roots, shows_a_layout
from dtdr.tools.references import mentioned
from dtdr.tools.schema import types_of, value_problems
from dtdr.tools.tool import Tool

STEP = "a step from its last value"
# A text of so many words is dictated or freely worded, and the verifier only says whether there is one.
_FREE_TEXT_WORDS, _SURELY_SHORT = 4, 0.8
# An item of a list is wanted from this share of the likeliest item's chance.
_ITEM_SHARE = 0.25
_MAX_DESCRIPTION_CHARS = 200
# Words that mark a field as a setting, and not as a measurement.
_SETTING = roots("target set setpoint setting limit")


@dataclass(frozen=True)
class Option:
    """A `value` of None leaves the place out. If it `is_lacking`, the value has yet to be looked up, or asked for.

    A number or a text that was said has its `spot`. Unless it `is_exact`, only the model can spell it as wanted.
    """

    value: Any
    chance: float
    source: str = "request"
    is_lacking: bool = False
    spot: Spot | None = None
    is_exact: bool = True


@dataclass(frozen=True)
class Options:
    tool: Tool
    conversation: Conversation
    opinion: Opinion

    @cached_property
    def places(self) -> list[Place]:
        return places_of(self.tool)

    def of_value(self, place: Place, value: Any) -> Option:
        """A value that someone else has proposed. The verifier has nothing against one that it wasn't shown."""
        if (blank := self._reading.blank(place.path)) is None:
            return Option(value, 1.0)
        if place.is_structured:
            is_given = value is not None
            return Option(value, 1.0 if is_given or place.is_required else self._chance(blank, Way.LEFT_OUT))
        if isinstance(value, list) and value:
            return Option(value, self._chance_of_list(blank, value))
        if isinstance(value, str) and self._is_freely_worded(blank, value):
            is_vouched_for = place.is_required and value in self.opinion.request
            return Option(value, 1.0 if is_vouched_for else 1 - self._chance(blank, Way.LEFT_OUT))
        spots = self._spots(blank, value)
        best = max(spots, key=lambda spot: self._reading.chance(blank, [spot]))
        source = STEP if best.way in (Way.UP_BY, Way.DOWN_BY) else self._source_at(best)
        is_said = best.way >= Way.SAID and not best.is_choice
        return Option(value, self._reading.chance(blank, spots), source, spot=best if is_said else None)

    def of_lacking(self, place: Place) -> Option:
        """That the value is nowhere yet."""
        if (blank := self._reading.blank(place.path)) is None or place.is_structured:
            return Option(None, 0.0, is_lacking=True)
        ways = [Way.LOOKED_UP, *[Way.LEFT_OUT] * place.is_required]
        steps = [
            chance for spot, chance in self._reading.likely(blank) if spot.way in (Way.UP_BY, Way.DOWN_BY)
        ]
        unreckoned = sum(steps) if self._level_before(place) is None else 0.0
        return Option(None, self._chance(blank, *ways) + unreckoned, is_lacking=True)

    def is_looked_up(self, place: Place) -> bool:
        """Whether a value that is lacking is likelier to be in some result than never given."""
        blank = self._reading.blank(place.path)
        return blank is not None and self._chance(blank, Way.LEFT_OUT) < self.of_lacking(place).chance / 2

    def found(self, place: Place) -> list[Option]:
        """The verifier's own, the best first."""
        if (blank := self._reading.blank(place.path)) is None:
            return []
        options = [option for option in self._values(blank) if not value_problems(place.schema, option.value)]
        options.append(self.of_lacking(place) if place.is_required else self.of_value(place, None))
        return sorted(options, key=lambda option: -option.chance)

    def _values(self, blank: Blank) -> Iterator[Option]:
        place, likely = blank.place, list(self._reading.likely(blank))
        if place.choices:
            yield from self._choices(blank)
        elif place.is_number:
            yield from filter(None, (self._number(place, spot) for spot, _ in likely))
            level = self._level_before(place)
            for factor in factors_in(self.opinion.request) if level else ():
                yield replace(self.of_value(place, plain(factor * (level or 0))), source=STEP)
        elif times := moments(self.tool, place.name, place.schema, self.conversation):
            # Which of several times is meant, only the model can say.
            is_plain = len(times) == 1 and not (times[0].is_unclear or times[0].has_end)
            yield from [self.of_value(place, times[0].value)] * is_plain
        elif place.is_text:
            yield from filter(None, (self._text(blank, spot) for spot, _ in likely if spot.way == Way.SAID))

    def _choices(self, blank: Blank) -> list[Option]:
        place = blank.place
        if not place.is_list:
            return [self.of_value(place, choice) for choice, _ in blank.choices if choice != place.default]
        chances = [
            self._reading.chance(blank, [Spot(Way.SAID, at, is_choice=True)]) for _, at in blank.choices
        ]
        rows = zip(blank.choices, chances, strict=True)
        wanted = [choice for (choice, _), chance in rows if chance >= _ITEM_SHARE * max(chances)]
        said = f"{self.opinion.request} {' '.join(map(str, wanted))}".casefold()
        return [self.of_value(place, sorted(wanted, key=lambda choice: said.find(str(choice).casefold())))]

    def _number(self, place: Place, spot: Spot) -> Option | None:
        if spot.way == Way.ZERO:
            return self.of_value(place, 0)
        at_spot = (one for one in self._passage.quantities if one.begin < spot.end and spot.at < one.end)
        if spot.way < Way.SAID or (quantity := next(at_spot, None)) is None:
            return None
        value = in_unit_of(place, quantity)
        if spot.way == Way.NEGATED:
            value = -value
        elif spot.way != Way.SAID:
            if (level := self._level_before(place)) is None:
                return None
            value = level + value if spot.way == Way.UP_BY else level - value
        if value != quantity.value:
            value = round(value, 4 if "number" in types_of(place.schema) else 0)
        return replace(self.of_value(place, plain(value)), is_exact=self._is_exact(place, quantity))

    def _is_exact(self, place: Place, quantity: Quantity) -> bool:
        """Code converts only between units that it knows. The tool may want 5% as 0.05, or 7pm as 19."""
        about = f"{place.name} {place.description} {self.tool.description[:_MAX_DESCRIPTION_CHARS]}"
        return is_in_own_terms(self._passage.said, quantity, place.unit, about)

    def _text(self, blank: Blank, spot: Spot) -> Option | None:
        text = whole_span(self._passage.said, spot.at, spot.end)
        if not text or (spot.at < self._passage.request_at - 1 < spot.end - 1):
            return None
        spots = self._spots(blank, text)
        # A description may want another spelling, such as "City, State" or a code.
        is_exact = blank.place.takes_an_id or not (
            shows_a_layout(blank.place.description) or "format" in blank.place.schema
        )
        return Option(
            text, self._reading.chance(blank, spots), self._source_at(spot), spot=spots[0], is_exact=is_exact
        )

    def _chance_of_list(self, blank: Blank, items: list[Any]) -> float:
        """The verifier spreads its chance over the items. So they should take it all, and each a fair share."""
        starts = [{replace(spot, end=0) for spot in self._spots(blank, item)} for item in items]
        shares = [min(len(items) * self._reading.chance(blank, spots) / _ITEM_SHARE, 1.0) for spots in starts]
        return self._reading.chance(blank, set().union(*starts)) * math.prod(shares)

    def _is_freely_worded(self, blank: Blank, text: str) -> bool:
        """Or a date, which code has worked out."""
        place = blank.place
        if place.choices:
            return False
        if place.takes_an_id:  # A `code` may also be a program, which is too tangled to point at.
            return text in self.opinion.request and not whole_span(text, 0, len(text))
        is_date = any(
            text in (one.value, one.end)
            for one in moments(self.tool, place.name, place.schema, self.conversation)
        )
        if is_date or len(text.split()) < _FREE_TEXT_WORDS:
            return is_date
        # The model may have copied on past the end of a short value.
        spot, chance = next(self._reading.likely(blank), (Spot(Way.INFERRED), 0.0))
        short = whole_span(self._passage.said, spot.at, spot.end)
        return not (chance > _SURELY_SHORT and len(short.split()) == 1 and text.startswith(short))

    def _spots(self, blank: Blank, value: Any) -> list[Spot]:
        if isinstance(value, str) and mentioned(value) and self.conversation.current.pending:
            return [Spot(Way.LOOKED_UP)]
        spots = spots_of(blank, None if value == [] else value, self._passage)
        if blank.place.unit and any(spot.way == Way.SAID for spot in spots) and not self._is_said(value):
            return [*spots, Spot(Way.INFERRED)]  # It was converted.
        if spots == [Spot(Way.INFERRED)] and isinstance(value, str):
            return [*spots, *self._reworded(blank, value)]
        return spots

    def _reworded(self, blank: Blank, text: str) -> Iterator[Spot]:
        """The starts of the words that a text was made from, as "Paris, France" is from "Paris"."""
        if blank.place.is_text and not blank.place.takes_an_id:
            for spot, _ in self._reading.likely(blank):
                if roots(self._passage.said[spot.at : spot.end]) & roots(text):
                    yield replace(spot, at=spot.at + 1, end=0)  # A token begins with the space before it.

    def _is_said(self, value: Any) -> bool:
        return isinstance(value, str) or any(one.value == value for one in self._passage.quantities)

    def _chance(self, blank: Blank, *ways: Way) -> float:
        return self._reading.chance(blank, map(Spot, ways))

    def _source_at(self, spot: Spot) -> str:
        is_earlier = spot.way >= Way.SAID and not spot.is_choice and spot.at < self._passage.request_at - 1
        return "earlier turn" if is_earlier else "request"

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
        own = roots(place.name)
        near = roots(f"{self.tool.name} {self.tool.description[:_MAX_DESCRIPTION_CHARS]}") | _SETTING
        shared = {name: 2 * len(roots(name) & own) + len(roots(name) & near) for name in items[0].numbers}
        best = [name for name in shared if shared[name] == max(shared.values())]
        return items[0].numbers[best[0]].value if len(best) == 1 and shared[best[0]] else None

    @cached_property
    def _reading(self) -> Reading:
        return self.opinion.reading(self.tool)

    @cached_property
    def _passage(self) -> Passage:
        return self.opinion.passage(self.tool)
