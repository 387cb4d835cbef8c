"""From a request to its calls, with no language model.

A classifier names the likely tools, and each one's pattern reads the values. The reader is sure only when exactly
one reading leaves no doubt, and the classifier agrees with it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import groupby

import numpy as np

from dtdr.retrieval.orders.classifier import Classifier
from dtdr.retrieval.orders.doubts import find_doubt
from dtdr.retrieval.orders.patterns import Lessons, nested
from dtdr.retrieval.orders.readings import Reading, read
from dtdr.retrieval.orders.request import Request
from dtdr.text.clauses import split_clauses
from dtdr.text.quotations import without_quotations
from dtdr.tools.references import escape
from dtdr.tools.tool import Call

_MAX_WORDS = 45
_MAX_CHARACTERS = 1000
_MAX_ORDERS = 6
_TOOLS_TRIED, _LEAST_TRIED = 4, 0.02
# Another reading with no doubt is a rival from this share of the best one's chance.
_RIVAL_SHARE = 0.15


@dataclass(frozen=True)
class Order:
    """`chance` is the classifier's. With no `doubt`, the call is sure."""

    text: str
    call: Call | None
    chance: float
    doubt: str


class OrderReader:
    def __init__(self, lessons: Lessons, weights: np.ndarray, embed: Callable[[str], np.ndarray]) -> None:
        self.lessons = lessons
        self._classifier = Classifier(lessons.grams, weights)
        self._embed = embed
        # Each step of a request asks again.
        self.order = lru_cache(maxsize=2 * _MAX_ORDERS)(self._order)

    def sure_orders(self, text: str, now: datetime) -> list[Order] | None:
        """The request as one order, or else each of its clauses as one."""
        if not (whole := self.order(text, now)).doubt:
            return [whole]
        clauses = split_clauses(text)
        if not 1 < len(clauses) <= _MAX_ORDERS:
            return None
        orders = []
        for clause in clauses:
            orders.append(self.order(clause.text, now))
            if orders[-1].doubt:
                return None
        # The same tool twice may be a change of mind: "set it to 20, set it to 21".
        return None if _repeats(orders) or not self._only_joins(text, orders, now) else orders

    def guess(self, text: str, tool: str, now: datetime) -> Call:
        """The values for one tool, whatever the doubts."""
        pattern = next(pattern for pattern in self.lessons.patterns if pattern.tool == tool)
        return Call(tool, read(pattern, Request(text[:_MAX_CHARACTERS], self.lessons.lexicon, now)).arguments)

    def chances(self, text: str, now: datetime) -> dict[str, float]:
        """The classifier's, for each tool with examples."""
        chances = self._chances(Request(text[:_MAX_CHARACTERS], self.lessons.lexicon, now))
        return {
            pattern.tool: float(chance)
            for pattern, chance in zip(self.lessons.patterns, chances, strict=False)
        }

    def _chances(self, request: Request) -> np.ndarray:
        # An aside may name the thing, or lead the classifier astray.
        texts = dict.fromkeys([request.text, request.without_asides] if request.asides else [request.text])
        return np.mean(
            [self._classifier.chances(t, self._embed(without_quotations(t))) for t in texts], axis=0
        )

    def _order(self, text: str, now: datetime) -> Order:
        """The best guess, sure or not."""
        request = Request(text[:_MAX_CHARACTERS], self.lessons.lexicon, now)
        if len(text) > _MAX_CHARACTERS or len(request.words) > _MAX_WORDS:
            return Order(text, None, 0.0, "it is too long")
        chances = self._chances(request)
        first, *rest = np.argsort(-chances[:-1])[:_TOOLS_TRIED].tolist()
        rows = [first, *(row for row in rest if chances[row] > _LEAST_TRIED)]
        tried = [self._read_as(row, request, float(chances[row])) for row in rows]
        best, *others = [order for _, order in sorted(tried, key=lambda pair: pair[0])]
        if not best.doubt and any(not o.doubt and o.chance > _RIVAL_SHARE * best.chance for o in others):
            return replace(best, doubt="another tool fits too")
        return best

    def _read_as(self, row: int, request: Request, chance: float) -> tuple[tuple[bool, float], Order]:
        """An order for one tool, after a key that sorts the best first."""
        pattern = self.lessons.patterns[row]
        reading = read(pattern, request)
        call = (
            _look_up(reading, request)
            if reading.missing
            else Call(pattern.tool, escape(reading.arguments, []))
        )
        doubt = find_doubt(pattern, request, reading, chance)
        return (bool(doubt), reading.flaws / 2 - math.log(chance + 1e-9)), Order(
            request.text, call, chance, doubt
        )

    def _only_joins(self, text: str, orders: list[Order], now: datetime) -> bool:
        """Cutting into clauses drops the words between them, and "but" changes what was meant."""
        for order in orders:
            text = text.replace(order.text, " ", 1)
        between = Request(text, self.lessons.lexicon, now).words
        return all(word.key in self.lessons.lexicon.joining or not word.key.isalpha() for word in between)


def _repeats(orders: list[Order]) -> bool:
    """Whether two calls to one tool differ in one value at most, and that is no id or name."""
    calls = [order.call for order in orders if order.call]
    subjects = [(call.name, [v for v in call.arguments.values() if isinstance(v, str)]) for call in calls]
    return any(subjects.count(subject) > 1 for subject in subjects)


def _look_up(reading: Reading, request: Request) -> Call | None:
    """The call that finds a missing id, from the words that are left over. Those with capitals come first."""
    field = next((field for field in reading.missing if field.supplier), None)
    if field is None:
        return None
    if not field.supplier_path:
        return Call(field.supplier)
    named = [word for word in reading.leftovers if request.text[word.begin].isupper()]
    wanted = [word for word in named if word.begin] or named or reading.leftovers
    runs = [list(run) for is_wanted, run in groupby(request.words, wanted.__contains__) if is_wanted]
    if not runs:
        return None
    words = max(reversed(runs), key=len)
    name = request.text[words[0].begin : words[-1].end]
    return Call(field.supplier, escape(nested([(field.supplier_path, name)]), []))
