"""From a request to its calls, with no language model.

A classifier names the tool, and that tool's pattern reads the values. The reader is sure only when the classifier
is, and every word of the request is either a value or one that orders for that tool are known to hold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np

from dtdr.retrieval.orders.classifier import Classifier
from dtdr.retrieval.orders.patterns import Lessons, Pattern, nested
from dtdr.retrieval.orders.readings import Reading, read
from dtdr.retrieval.orders.request import Request
from dtdr.text.clauses import split_clauses
from dtdr.text.quotations import without_quotations
from dtdr.tools.references import escape
from dtdr.tools.tool import Call

_MAX_WORDS = 60
_MAX_CHARACTERS = 1000
_MAX_ORDERS = 6


@dataclass(frozen=True)
class Order:
    """`chance` is the classifier's. It `is_whole` if it has all its values, and no word is left over or in doubt."""

    text: str
    call: Call | None
    chance: float = 0.0
    is_whole: bool = False


class OrderReader:
    def __init__(self, lessons: Lessons, weights: np.ndarray, embed: Callable[[str], np.ndarray]) -> None:
        self.lessons = lessons
        self._classifier = Classifier(lessons.grams, weights)
        self._embed = embed

    def sure_orders(self, text: str, now: datetime) -> list[Order] | None:
        """The request as one order, or else each of its clauses as one."""
        if self._is_sure(whole := self.order(text, now)):
            return [whole]
        clauses = split_clauses(text)
        if not 1 < len(clauses) <= _MAX_ORDERS:
            return None
        orders = []
        for clause in clauses:
            orders.append(self.order(clause.text, now))
            if not self._is_sure(orders[-1]):
                return None
        # The same tool twice may be a change of mind: "set it to 20, set it to 21".
        return None if _repeats(orders) or not self._only_joins(text, orders, now) else orders

    def order(self, text: str, now: datetime) -> Order:
        """The best guess, sure or not."""
        request = Request(text[:_MAX_CHARACTERS], self.lessons.lexicon, now)
        if len(text) > _MAX_CHARACTERS or len(request.words) > _MAX_WORDS:
            return Order(text, None)
        chances = self._classifier.chances(text, self._embed(without_quotations(text)))
        best = int(chances[:-1].argmax())
        pattern = self.lessons.patterns[best]
        reading = read(pattern, request)
        if reading.missing:
            return Order(text, _look_up(reading, request), float(chances[best]))
        call = Call(pattern.tool, escape(reading.arguments, []))
        return Order(text, call, float(chances[best]), is_whole(pattern, reading))

    def _is_sure(self, order: Order) -> bool:
        return order.is_whole and order.chance >= self.lessons.sure_chance

    def _only_joins(self, text: str, orders: list[Order], now: datetime) -> bool:
        """Cutting into clauses drops the words between them, and "but" changes what was meant."""
        for order in orders:
            text = text.replace(order.text, " ", 1)
        between = Request(text, self.lessons.lexicon, now).words
        return all(word.key in self.lessons.lexicon.joining or not word.key.isalpha() for word in between)


def is_whole(pattern: Pattern, reading: Reading) -> bool:
    return pattern.is_trusted and not reading.flaws and reading.says_what_to_do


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
