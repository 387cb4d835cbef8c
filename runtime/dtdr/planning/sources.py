"""What the conversation says: where values are copied from, and the test of whether one was made up."""

import re
from functools import cached_property
from typing import Any

from dtdr.llm.copying import MAX_SOURCE_CHARS
from dtdr.planning.conversation import Conversation
from dtdr.text.date_words import calendar_numbers
from dtdr.text.numbers import Quantity, factors_in, find_quantities, shares_in
from dtdr.text.words import holds, identifiers, is_identifier, roots
from dtdr.tools.references import as_text
from dtdr.tools.transcripts import leaves

RECALLED_TURNS = 4
# 5% may be 0.05, and 2 million may be 2.
_RESCALINGS = (1, 100, 0.01, 1e3, 1e-3, 1e-6)


class Sources:
    def __init__(self, conversation: Conversation) -> None:
        *earlier, turn = conversation.turns[-RECALLED_TURNS:]
        self.request = turn.request[:MAX_SOURCE_CHARS]
        self.results = {n: _flat(r.value) for n, r in enumerate(turn.results, 1) if not r.failed}
        # An id that a tool has taken is real, though it stood in a part of the request that is now set aside.
        taken = [call.arguments for call, r in zip(turn.calls, turn.results, strict=False) if not r.failed]
        self._accepted = " ".join(identifiers(_flat(taken), with_numbers=False))
        self.system = conversation.background[:MAX_SOURCE_CHARS]
        self._said_earlier = [_flat([past.request, [c.arguments for c in past.calls]]) for past in earlier]
        searches = [call for past in [*earlier[-1:], turn] for call in past.calls][-1:]
        self.searched_for = roots(_flat([call.arguments for call in searches]))
        self.earlier = [
            _flat(said)
            for past in reversed(earlier)
            for said in (
                past.request,
                [r.value for r in past.results],
                [c.arguments for c in past.calls],
                past.reply,
            )
        ]

    @cached_property
    def texts(self) -> list[str]:
        """The likeliest first."""
        return list(
            filter(
                None,
                [self.request, *reversed(self.results.values()), *self.earlier, self.system, self._accepted],
            )
        )

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.request)

    def support(self, value: Any, is_optional: bool = False) -> float:
        """The share of a text or a number that the conversation holds.

        For an optional value, only the lines of the system text that share a word with the request count.
        """
        text, words, numbers = self._asked_for if is_optional else self._everything
        if not isinstance(value, str):
            return float(any(round(abs(value) * scale, 9) in numbers for scale in _RESCALINGS))
        if holds(text, value):
            return 1.0
        own = roots(value)
        if (
            " " not in value
            and any(part.isdigit() and part not in words for part in own)
            and value[0].isalpha()
        ):
            return 0.0  # A placeholder such as "item1", whose word alone is in the request.
        return len(own & words) / len(own) if own else 0.0

    @property
    def has_numbers(self) -> bool:
        """Whether an optional number could have a source."""
        return bool(self._asked_for[2])

    def times_said(self, value: Any) -> int:
        if isinstance(value, str):
            return self.request.casefold().count(value.casefold())
        return sum(quantity.value == value for quantity in self.quantities)

    def says_whole(self, value: Any) -> bool:
        """The 5 of "five" and of "T5" is said, and the 68 of "RT68BNA" isn't."""
        if isinstance(value, str):
            return holds(self.request, value)
        codes = [word for word in identifiers(self.request, with_numbers=False) if as_text(value) in word]
        is_prefixed = any(re.fullmatch(r"[A-Za-z]{1,3}\d+", code) for code in codes)
        return not codes or is_prefixed or holds(self.request, as_text(value))

    def whole_id(self, part: str) -> str:
        """The request's "A3" for "A": half an id is never meant."""
        ids = [] if holds(self.request, part) else identifiers(self.request, with_numbers=False)
        whole = {word for word in ids if part and (word.startswith(part) or word.endswith(part))}
        return whole.pop() if len(whole) == 1 and not self.was_looked_up(part) else part

    def results_holding(self, value: Any) -> list[int]:
        """The latest call of this request that gave each part of the value, where the user didn't."""
        parts = [part for part in leaves(value) if not holds(self.request, part)]
        found = (
            max((n for n, text in self.results.items() if holds(text, part)), default=0) for part in parts
        )
        return sorted(set(found) - {0})

    def origin(self, value: Any) -> str:
        """The text that holds it, if one does."""
        results = ((f"result {number}", text) for number, text in reversed(self.results.items()))
        earlier = (("earlier turn", text) for text in self.earlier)
        texts = [("request", self.request), *results, *earlier, ("system text", self.system)]
        if isinstance(value, str):
            return next((name for name, text in texts if holds(text, value)), "")
        return next((name for name, text in texts if abs(value) in _index([text])[2]), "")

    def listed_id(self, name: str) -> str | None:
        """The one id on the one line of the system text that has all the words of this name."""
        lines = [line for line in self.system.split("\n") if roots(name) and roots(name) <= roots(line)]
        if len(lines) != 1 or (is_identifier(name) and any(holds(text, name) for text in self.texts)):
            return None
        ids = {word.strip("\"'`.,;:()[]{}|") for word in lines[0].split() if is_identifier(word)}
        return ids.pop() if len(ids) == 1 else None

    def was_looked_up(self, text: str) -> bool:
        """Whether it comes from a result or the system text, or from an earlier turn."""
        is_accepted = holds(self._accepted, text) and not holds(self.request, text)
        sources = [*self.results.values(), self.system, *self.earlier]
        return is_accepted or any(holds(source, text) for source in sources)

    @cached_property
    def _everything(self) -> tuple[str, set[str], set[float]]:
        return _index(self.texts)

    @cached_property
    def _asked_for(self) -> tuple[str, set[str], set[float]]:
        asked = roots(self.request)
        lines = [line for line in self.system.split("\n") if roots(line) & asked]
        return _index([self.request, *self.results.values(), *self._said_earlier, *lines])


def _index(texts: list[str]) -> tuple[str, set[str], set[float]]:
    text = "\n".join(texts)
    numbers = {
        abs(number) for quantity in find_quantities(text) for number in (quantity.value, *quantity.parts)
    }
    request = texts[0] if texts else ""
    numbers |= {factor * number for factor in factors_in(request) for number in {1, *numbers}}
    numbers |= {*shares_in(request), *calendar_numbers(request)}
    return text, roots(text) | {as_text(number) for number in numbers}, numbers


def _flat(value: Any) -> str:
    return ("\n".join(leaves(value)) if isinstance(value, list | dict) else as_text(value))[:MAX_SOURCE_CHARS]
