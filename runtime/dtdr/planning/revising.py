"""A second look at a write's values. Where the request offers better ones, the model writes it again with those."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dtdr.planning.conversation import Conversation
from dtdr.planning.sources import Sources
from dtdr.planning.written import Filled, Value
from dtdr.retrieval.actions import says_true_chance
from dtdr.retrieval.descriptions import Descriptions
from dtdr.text.clauses import phrases
from dtdr.text.numbers import Quantity, amounts_in
from dtdr.text.words import holds, names, spaced
from dtdr.tools.schema import choices_of, value_problems
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves

# The model is as sure of a wrong flag as of a right one, so its opinion counts for no more than this.
_MAX_MODEL_LOG_ODDS = 1.5
_MIN_CHANCE = 1e-4


@dataclass(frozen=True)
class Reviser:
    tool: Tool
    filled: Filled
    conversation: Conversation
    descriptions: Descriptions

    def better_values(self) -> dict[str, list[Any]]:
        """For each parameter that has any."""
        found = ((value.name, self._instead_of(value)) for value in self.filled.values)
        return {name: better for name, better in found if better}

    @property
    def own_words(self) -> str:
        """The part of the request that this call is for."""
        request = self.conversation.current.request
        parts = phrases(request)
        said = [spaced(leaf) for leaf in leaves(self.filled.call.arguments)]
        counts = [sum(holds(spaced(part), leaf) for leaf in said) for part in parts]
        if len(parts) > 1 and counts.count(max(counts)) == 1:
            return parts[counts.index(max(counts))]
        return self.descriptions.clause_for(request, self.tool.name)

    def true_log_odds(self, value: Value) -> float:
        """By the request's words: "off" in "the hall on and the kitchen off", but "off" too in "hall and kitchen off"."""
        request, tool = self.conversation.current.request, self.tool
        texts = [self.own_words, self.descriptions.clause_for(request, tool.name)]
        about = (tool.name, tool.description, value.name, value.schema.get("description", ""))
        own, wider = (_log_odds(says_true_chance(text, *about)) for text in texts)
        return own if abs(own) > _MAX_MODEL_LOG_ODDS else wider

    def _instead_of(self, value: Value) -> list[Any]:
        if isinstance(value.value, bool):
            against = self.true_log_odds(value) * (-1 if value.value else 1)
            return [not value.value] if against > min(_log_odds(value.chance), _MAX_MODEL_LOG_ODDS) else []
        if value.is_listed:
            return self._listed_instead(value)
        return self._numbers_instead(value) if isinstance(value.value, int | float) else []

    def _listed_instead(self, value: Value) -> list[Any]:
        """Those that the request names, or in a follow-up the one that was used before."""
        *earlier, turn = self.conversation.turns
        choices = [choice for choice in choices_of(value.schema) if isinstance(choice, str)]
        named = [choice for choice in choices if names(turn.request, choice)]
        if value.value in named or value.source.startswith("result") or not choices:
            return []
        taken = set(leaves([call.arguments for call in [*turn.calls, self.filled.call]]))
        is_list = sum(other.name == value.name for other in self.filled.values) > 1
        if spare := [choice for choice in named if is_list or choice not in taken]:
            return spare
        before = [call for past in earlier[-1:] for call in past.calls if call.name == self.tool.name]
        kept = [call.arguments.get(value.name) for call in before[-1:] if not named]
        return [
            choice
            for choice in kept
            if choice in choices and choice != value.value and len(self.tool.required) > 1
        ]

    def _numbers_instead(self, value: Value) -> list[Any]:
        """The user's own number beats one that is made up, or taken from a result."""
        turn = self.conversation.current
        amounts = amounts_in(self.descriptions.clause_for(turn.request, self.tool.name))
        is_from_other_clause = value.value in [amount.value for amount in amounts_in(turn.request)]
        is_from_other_clause &= value.value not in [amount.value for amount in amounts]
        if value.is_optional or (value.source == "request" and not is_from_other_clause):
            return []
        taken = set(leaves([call.arguments for call in [*turn.calls, self.filled.call]]))
        spare = [amount for amount in amounts if str(amount.value) not in taken]
        if not (spare or value.support) and self.true_log_odds(value) < -_MAX_MODEL_LOG_ODDS:
            return (
                [0] if value.value in (100, value.schema.get("maximum")) else []
            )  # "Shut it", for a percentage.
        if any(value.value in self._reckoned(amount) for amount in spare):
            return []
        return [amount.value for amount in spare if not value_problems(value.schema, amount.value)]

    def _reckoned(self, amount: Quantity) -> Iterator[float]:
        """What "2 more" or "2 less" may come to."""
        known = chain.from_iterable(map(amounts_in, Sources(self.conversation).texts[1:]))
        return (round(base.value + sign * amount.value, 6) for base in known for sign in (1, -1))


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _MIN_CHANCE) / max(1 - chance, _MIN_CHANCE))
