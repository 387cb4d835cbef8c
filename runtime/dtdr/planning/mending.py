"""A call's values by the verifier: alone where it is sure of each, and otherwise weighed against the model's."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import Any

from dtdr.planning.consultation import Consultation
from dtdr.planning.evidence import Evidence
from dtdr.planning.filled import Filled, Value
from dtdr.planning.options import STEP, Option, Options
from dtdr.planning.picking import Pick
from dtdr.planning.sources import Sources
from dtdr.retrieval.id_shapes import Fit, IdShapes, codes_in
from dtdr.retrieval.orders.patterns import nested
from dtdr.retrieval.places import Place
from dtdr.text.words import holds, identifiers, names, shows_a_layout
from dtdr.tools.references import escape
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

# Without the model, each value needs this chance. It needs less if the user's examples give the same.
_SURE, _SURE_WITH_EXAMPLES = 0.85, 0.5
# From this chance, a choice that the request doesn't name is what its words mean, and no guess.
# The tool must also be wanted by these log-odds, as the thing that is meant may not be on its list.
_MEANT, _SURELY_WANTED = 0.5, 2.0
_LEAST_CHANCE, _SURELY_WRONG = 1e-4, 0.02
# The verifier often misplaces free text that the model has copied rightly.
_LEAST_FOR_A_COPY = 0.2
_RIVALS_FOR_A_PLACE = 2
# In nats: for what the model wrote, and more by how sure it was. For leaving a value out, which it likes to do.
_WRITTEN, _WRITTEN_SURELY, _LEFT_OUT = 0.7, 1.0, 0.3

# A call in the making: an option for each place, in their order.
_Draft = tuple[Option, ...]


class Mender:
    """The values in `picked` were chosen by code from a result, by the place's name."""

    def __init__(self, options: Options, id_shapes: IdShapes, picked: dict[str, list[Any]]) -> None:
        self._options, self._picked = options, picked
        self._tool, self._places, self._turn = options.tool, options.places, options.conversation.current
        self._sources, self._whole_request = Sources(options.opinion.conversation), options.opinion.request
        self._evidence = Evidence(self._tool, self._turn, self._whole_request, self._sources, id_shapes)

    def unaided(self, by_examples: Call | None = None) -> Filled | None:
        """None unless every value is sure. One that is surely to be looked up is `missing`."""
        draft = []
        for place in self._places:
            if (option := self._sure_option(place, by_examples)) is None:
                return None
            draft.append(option)
        filled = self._filled(tuple(draft), Filled(Call(self._tool.name)))
        is_valid = filled.missing or not problems(self._tool, filled.call.arguments)
        is_doubled = self._evidence.weight_together(self._places, tuple(draft)) < 0
        return filled if self._places and is_valid and not is_doubled else None

    def mended(self, written: Filled) -> Filled:
        """The likeliest values, of the model's and the verifier's own."""
        rows = [self._rivals(place, written) for place in self._places]

        def score(pairs: tuple[tuple[Option, float], ...]) -> float:
            draft = tuple(option for option, _ in pairs)
            return sum(own for _, own in pairs) + self._evidence.weight_together(self._places, draft)

        best = tuple(option for option, _ in max(product(*rows), key=score))
        filled = self._filled(best, written)
        return written if problems(self._tool, filled.call.arguments, filled.call.needs) else filled

    def log_chance(self, filled: Filled, unknown: Collection[str] = ()) -> float:
        """That the values are right, but for the `unknown` ones and those that code has picked."""
        places = [place for place in self._places if place.name not in {*unknown, *self._picked}]
        total = 0.0
        for place in places:
            value = place.value_in(filled.call.arguments)
            is_copied = place.is_text and not place.takes_an_id and value and self._sources.times_said(value)
            least = _LEAST_FOR_A_COPY if is_copied else _LEAST_CHANCE
            total += math.log(max(self._options.of_value(place, value).chance, least))
        return total

    def looked_up(self, among: Collection[str]) -> list[str]:
        """Those of these places whose value some result may give."""
        return [
            place.name for place in self._places if place.name in among and self._options.is_looked_up(place)
        ]

    def _sure_option(self, place: Place, by_examples: Call | None) -> Option | None:
        if picked := self._picked.get(place.name):
            source = self._sources.origin(picked[0]) or "request"
            return Option(picked[0], 1.0, source) if len(picked) == 1 and not place.is_list else None
        best = next(iter(self._options.found(place)), None)
        shown = place.value_in(by_examples.arguments) if by_examples else None
        is_shown = best and by_examples and not best.is_lacking and best.value == shown
        if best and is_shown and best.chance >= _SURE_WITH_EXAMPLES:
            return best
        if isinstance(shown, list) and (option := self._options.of_value(place, shown)).chance >= _SURE:
            return option
        if not (best and best.chance >= _SURE and best.is_exact) or self._evidence.speaks_against(
            place, best
        ):
            return None
        # The model may find the value in a result, in the system text or in an earlier turn.
        has_nowhere_else = len(self._sources.texts) == 1 and not self._turn.calls
        has_nowhere_else &= not identifiers(self._whole_request, with_numbers=True)
        return best if not best.is_lacking or (has_nowhere_else and place.takes_an_id) else None

    def _rivals(self, place: Place, written: Filled) -> list[tuple[Option, float]]:
        """The best few options for the place, with their scores."""
        value = place.value_in(written.call.arguments)
        own = self._options.of_value(place, value)
        if place.name in self._picked:
            return [(replace(own, spot=None), 0.0)]
        chance = min((one.chance for one in written.values if one.name == place.name), default=1.0)
        bonus = _LEFT_OUT if value is None else _WRITTEN + _WRITTEN_SURELY * chance
        others = [one for one in self._options.found(place) if one.value != value or one.is_lacking]
        if place.is_text and shows_a_layout(place.description) and isinstance(value, str):
            # The description wants "Paris, France", and the verifier can only point at "Paris".
            others = [one for one in others if not (one.value and holds(value, str(one.value)))]
        if not self._may_give_up(place, value):
            others = [one for one in others if not one.is_lacking]
        scored = [(own, self._score(place, own) + bonus), *((one, self._score(place, one)) for one in others)]
        return sorted(scored, key=lambda pair: -pair[1])[:_RIVALS_FOR_A_PLACE]

    def _may_give_up(self, place: Place, value: Any) -> bool:
        """A tool may well take the user's own words, or id, where others take an id from a look-up."""
        if place.choices or isinstance(value, dict) or value is None:
            return False
        if isinstance(value, int | float) and self._sources.times_said(value):
            return self._options.of_value(place, value).chance < _SURELY_WRONG
        if isinstance(value, str) and (value in codes_in(self._whole_request) or not place.takes_an_id):
            return not self._sources.support(value) or self._evidence.id_fit(place, value) == Fit.NONE
        return True

    def _score(self, place: Place, option: Option) -> float:
        return math.log(max(option.chance, _LEAST_CHANCE)) + self._evidence.weight(place, option)

    def _filled(self, draft: _Draft, written: Filled) -> Filled:
        """A lacking value keeps what the model wrote, so that the call stays valid."""
        arguments, values, lacking = [], list(written.values), []
        for place, option in zip(self._places, draft, strict=True):
            value = place.value_in(written.call.arguments)
            own = [one for one in values if one.name == place.name]
            is_explained = option.source == STEP or (
                option.chance >= _MEANT and (place.choices or value == 0)
            )
            if option.is_lacking:
                lacking.append(place.name)
            elif option.value != value or (is_explained and not all(one.support for one in own)):
                value = escape(option.value, [])
                values = [one for one in values if one not in own]
                values += [] if value is None else [self._traced(place, option)]
            arguments += [] if value is None else [(place.path, value)]
        if not (lacking or values != written.values):
            return written
        call = replace(written.call, arguments=nested(arguments))
        needs = sorted({*call.needs, *self._sources.results_holding(call.arguments)})
        return Filled(replace(call, needs=needs), [*written.missing, *lacking], values)

    def _traced(self, place: Place, option: Option) -> Value:
        support, source = 1.0, option.source
        is_wanted = self._options.opinion.of_tool(self._tool) > _SURELY_WANTED
        spellings = list(leaves(option.value))
        is_named = not place.choices or (
            spellings and all(names(self._turn.request, one) for one in spellings)
        )
        if not (is_named or place.name in self._picked):
            support, source = float(option.chance >= _MEANT and is_wanted), "verifier"
        return Value(
            place.name, place.schema, option.value, support, 1.0, not place.is_required, False, source
        )


def mender_for(consultation: Consultation, tool: Tool, pick: Pick | None = None) -> Mender | None:
    if consultation.opinion is None or consultation.retriever is None:
        return None
    options = Options(tool, consultation.conversation, consultation.opinion)
    picked = {pick.slot.name: pick.values[:1] if pick.is_set else pick.values} if pick and pick.values else {}
    return Mender(options, consultation.retriever.descriptions.id_shapes, picked)
