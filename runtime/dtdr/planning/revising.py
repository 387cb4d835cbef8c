"""A second look at a write's values. Where the request offers better ones, the model writes it again with those."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dtdr.planning.sources import Sources
from dtdr.planning.wording import Wording
from dtdr.planning.written import Value
from dtdr.retrieval.actions import says_true_chance
from dtdr.text.numbers import Quantity, amounts_in
from dtdr.text.words import identifier_kind, identifiers, names
from dtdr.tools.schema import choices_of, value_problems
from dtdr.tools.tool import Tool

# The model is as sure of a wrong flag as of a right one, so its opinion counts for no more than this.
_MAX_MODEL_LOG_ODDS = 1.5
_NEUTRAL_LOG_ODDS = 0.5
_MIN_CHANCE = 1e-4


@dataclass(frozen=True)
class Reviser:
    tool: Tool
    words: Wording

    def better_values(self, values: list[Value]) -> dict[str, list[Any]]:
        """For each parameter that has any."""
        found = ((value.name, self._instead_of(value)) for value in values)
        return {name: better for name, better in found if better}

    def _true_log_odds(self, value: Value) -> float:
        """By the call's own phrase and by its clause. Where they differ, the model knows best."""
        about = (self.tool.name, self.tool.description, value.name, value.schema.get("description", ""))
        texts = (self.words.phrase, self.words.clause)
        own, wider = (_log_odds(says_true_chance(text, *about)) for text in texts)
        weaker, stronger = sorted((own, wider), key=abs)
        return 0.0 if own * wider < 0 and abs(weaker) > _NEUTRAL_LOG_ODDS else stronger

    def _instead_of(self, value: Value) -> list[Any]:
        if isinstance(value.value, bool):
            against = self._true_log_odds(value) * (-1 if value.value else 1)
            return [not value.value] if against > min(_log_odds(value.chance), _MAX_MODEL_LOG_ODDS) else []
        if value.is_listed:
            return self._listed_instead(value)
        return self._texts_instead(value) if isinstance(value.value, str) else self._numbers_instead(value)

    def _texts_instead(self, value: Value) -> list[Any]:
        """The user's own path, address or id beats one of that kind from a result."""
        if value.source == "request" or identifiers(value.value, with_numbers=False) != [value.value]:
            return []
        said = identifiers(self.words.conversation.current.request, with_numbers=False)
        spare = [
            word for word in said if word not in self.words.taken and not value_problems(value.schema, word)
        ]
        return [word for word in spare if identifier_kind(word) == identifier_kind(value.value)]

    def _listed_instead(self, value: Value) -> list[Any]:
        """Those that the request names, or in a follow-up the one that was used before."""
        *earlier, turn = self.words.conversation.turns
        choices = [choice for choice in choices_of(value.schema) if isinstance(choice, str)]
        named = [choice for choice in choices if names(turn.request, choice)]
        if value.value in named or value.source.startswith("result") or not choices:
            return []
        is_list = self.words.is_in_list(value)
        if spare := [choice for choice in named if is_list or choice not in self.words.taken]:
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
        turn = self.words.conversation.current
        amounts = amounts_in(self.words.phrase) or amounts_in(self.words.clause)
        is_from_other_clause = value.value in [amount.value for amount in amounts_in(turn.request)]
        is_from_other_clause &= value.value not in [
            a.value for a in [*amounts, *amounts_in(self.words.clause)]
        ]
        if value.is_optional or (value.source == "request" and not is_from_other_clause):
            return []
        spare = [amount for amount in amounts if str(amount.value) not in self.words.taken]
        if not (spare or value.support) and self._true_log_odds(value) < -_MAX_MODEL_LOG_ODDS:
            return (
                [0] if value.value in (100, value.schema.get("maximum")) else []
            )  # "Shut it", for a percentage.
        if any(value.value in self._reckoned(amount) for amount in spare):
            return []
        return [amount.value for amount in spare if not value_problems(value.schema, amount.value)]

    def _reckoned(self, amount: Quantity) -> Iterator[float]:
        """What "2 more" or "2 less" may come to."""
        known = chain.from_iterable(map(amounts_in, Sources(self.words.conversation).texts[1:]))
        return (round(base.value + sign * amount.value, 6) for base in known for sign in (1, -1))


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _MIN_CHANCE) / max(1 - chance, _MIN_CHANCE))
