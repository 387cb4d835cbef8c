"""Without the verifier, a second look at a write's values. If the request has better ones, the model writes again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dtdr.planning.candidates import moments
from dtdr.planning.filled import Value
from dtdr.planning.sources import Sources
from dtdr.planning.wording import Wording
from dtdr.retrieval.actions import says_true_chance
from dtdr.text.numbers import Quantity, amounts_in
from dtdr.text.quotations import dictated
from dtdr.text.words import holds, identifier_kind, identifiers, names, names_a_handle, roots
from dtdr.tools.schema import choices_of, parameter_schema, value_problems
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

    def lost_values(self) -> dict[str, list[Any]]:
        """The optional parameters that the call lacks though its clause gives them, with the listed values named."""
        words, tool, lost = self.words, self.tool, {}
        spare = " ".join(
            word for word in words.clause.split() if not roots(word) & roots(f"{tool.name} {words.taken}")
        )
        for name in tool.properties.keys() - words.call.arguments.keys() - set(tool.required):
            schema = parameter_schema(tool, name)
            choices = [
                one for one in choices_of(schema) if isinstance(one, str) and one != schema.get("default")
            ]
            named = [choice for choice in choices if names(spare, choice)]
            times = [m for m in moments(tool, name, schema, words.conversation) if m.words in spare]
            has_time = len(times) == 1 and not any(times[0].value[:10] in text for text in words.taken)
            if len(named) == 1 or (has_time and len(tool.properties) - len(words.call.arguments) == 1):
                lost[name] = named
        return dict(sorted(lost.items()))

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
        """The user's own path, address or id beats one of that kind from a result, and a message a scrap of it."""
        message = dictated(self.words.clause)
        others = [text for text in self.words.taken if text != value.value]
        is_scrap = holds(message, value.value) and 2 * len(value.value.split()) < len(message.split())
        if is_scrap and not any(holds(message, text) for text in others) and not names_a_handle(value.name):
            return [message] if not value_problems(value.schema, message) else []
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
