"""A plain order's call with no language model: code lists the ways to read its values, and the verifier picks one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from dtdr.planning.conversation import Conversation
from dtdr.planning.filled import Filled, Value
from dtdr.planning.items import is_collection
from dtdr.planning.opinion import Opinion
from dtdr.planning.options import LEFT_OUT, Draft, Option, Options, Place, arguments_of
from dtdr.planning.rivals import Signals, is_asked_before, log_chances
from dtdr.retrieval.id_shapes import Fit
from dtdr.retrieval.retriever import Retriever
from dtdr.retrieval.statements import KNOWN
from dtdr.text.date_layouts import stated_now
from dtdr.text.words import holds, names
from dtdr.tools.references import escape
from dtdr.tools.schema import choices_of, problems, types_of
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

_CLEAR_CHOICE = 0.8
# In the verifier's log-odds: what the tool must reach, what the call must reach, and its lead over other values.
_MAY_BE_WANTED, _LIKELY, _CLEAR_LEAD = -1.0, 1.0, 1.5
# The examples may cut free text short, which the verifier hardly minds.
_SURE_OF_TEXT = 2.5
_MAX_COMBINATIONS, _MAX_DRAFTS = 512, 8


def shortcut(
    opinion: Opinion, rivals: dict[str, Signals], conversation: Conversation, retriever: Retriever
) -> Filled | None:
    """None unless one of the tools stands out."""
    chances = log_chances(rivals)
    name = max(chances, key=chances.__getitem__, default="")
    if not name or chances[name] < math.log(_CLEAR_CHOICE) or rivals[name]["verified"] < _MAY_BE_WANTED:
        return None
    earlier = conversation.turns[-2:-1]
    if any(is_collection(result.value) for turn in earlier for result in turn.results):
        return None  # "The 8080 one" may name an item of that list by any of its fields.
    guess = retriever.guess(opinion.request, name, stated_now(conversation.background))
    options = Options(retriever.tools[name], conversation, opinion, retriever.descriptions.id_shapes)
    filled = _Reader(options, guess).filled()
    tools, turn = retriever.tools, conversation.current
    is_later = filled and any(is_asked_before(tools[other], tools[name], opinion, turn) for other in rivals)
    return None if is_later else filled


def _needed_lead(best: Draft, other: Draft) -> float:
    """The verifier leans to values in the order that they were said, so it must be surer against a swap."""
    own, theirs = (sorted(str(option.value) for option in draft.values()) for draft in (best, other))
    return 2 * _CLEAR_LEAD if own == theirs else _CLEAR_LEAD


@dataclass(frozen=True)
class _Reader:
    """`guess` is how the user's examples read the request. It alone can say where free text starts and ends."""

    options: Options
    guess: Call | None = None

    def filled(self) -> Filled | None:
        """None unless one reading is sure, and clearly the best."""
        drafts = self._drafts()
        if not 0 < len(drafts) <= _MAX_DRAFTS:
            return None
        ranked = sorted(drafts, key=self.options.log_odds, reverse=True)
        best = self.options.log_odds(ranked[0])
        has_text = any(isinstance(one.value, str) and " " in one.value for one in ranked[0].values())
        if best < (_SURE_OF_TEXT if has_text else _LIKELY) or any(
            best - self.options.log_odds(other) < _needed_lead(ranked[0], other) for other in ranked[1:]
        ):
            return None
        call = Call(self._tool.name, escape(arguments_of(ranked[0]), []))
        if any(option.is_lacking for option in ranked[0].values()) or problems(self._tool, call.arguments):
            return None
        return Filled(call, values=list(self._values(ranked[0])))

    def _drafts(self) -> list[Draft]:
        ways = [list(self._ways(place)) for place in self.options.places]
        if math.prod(map(len, ways)) > _MAX_COMBINATIONS:
            return []
        paths = [place.path for place in self.options.places]
        drafts = (dict(zip(paths, options, strict=True)) for options in product(*ways))
        return list(filter(self._takes_each_value_once, drafts))

    def _ways(self, place: Place) -> Iterator[Option]:
        ways = list(self._said(place))
        guessed = place.value_in(self.guess.arguments) if self.guess else None
        if guessed is not None and all(way.value != guessed for way in ways):
            is_copied = isinstance(guessed, str) and holds(self.options.opinion.request, guessed)
            ways.append(Option(guessed, guessed) if is_copied else self.options.as_written(place, guessed))
        is_named = place.is_listed and any(self.options.is_hinted(place, way.value) for way in ways)
        if not (place.is_required or is_named):
            yield LEFT_OUT
        yield from (way for way in ways if place.is_required or way.value != place.schema.get("default"))

    def _said(self, place: Place) -> Iterator[Option]:
        """A choice that the request doesn't name may be meant by another word, as "sms" is by "text him"."""
        request = self.options.opinion.request
        if types_of(place.schema) == {"array"}:
            listed = choices_of(items) if isinstance(items := place.schema.get("items"), dict) else []
            named = [choice for choice in listed if isinstance(choice, str) and names(request, choice)]
            named.sort(key=lambda choice: request.casefold().find(choice.casefold()))
            yield from [Option(named, named)] * bool(named)
            return
        said = list(self.options.said(place))
        if types_of(place.schema) == {"string"} and not (place.is_listed or place.takes_an_id):
            # An id may be only a part of some free text.
            said = [one for one in said if one.shown == KNOWN or self.options.id_fit(place, one) == Fit.OWN]
        if place.is_listed and types_of(place.schema) != {"boolean"}:
            spelt = [option for option in said if names(request, str(option.value))]
            said = spelt or said
        yield from said

    def _takes_each_value_once(self, draft: Draft) -> bool:
        """A number or an id that is left over may be a second order's, or one that the tool has no place for."""
        request = self.options.opinion.request
        taken = [draft[place.path] for place in self.options.places if draft[place.path] != LEFT_OUT]
        texts = [text for option in taken for text in leaves(option.value)]
        spans = [option.words for option in taken if option.words]
        is_doubled = any(spans.count(words) > request.count(words) for words in spans)
        return not is_doubled and all(
            any(holds(text, words) for text in [*texts, *spans]) or any(holds(words, span) for span in spans)
            for words in self.options.telling_words
        )

    def _values(self, draft: Draft) -> Iterator[Value]:
        for place in self.options.places:
            if (option := draft[place.path]).value is not None:
                is_named = not place.is_listed or names(self.options.opinion.request, str(option.value))
                yield place.traced(option.value, 1.0, option.source if is_named else "verifier")

    @property
    def _tool(self) -> Tool:
        return self.options.tool
