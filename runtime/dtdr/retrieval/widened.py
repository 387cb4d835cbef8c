"""A widened bundle's calls, checked against the catalogue in use, which may have changed since export."""

from copy import deepcopy
from datetime import datetime
from functools import lru_cache

from dtdr.errors import DtdrError
from dtdr.retrieval.bundle import Bundle
from dtdr.retrieval.descriptions import Descriptions
from dtdr.retrieval.features import PROBE
from dtdr.retrieval.moods import mood_of
from dtdr.retrieval.orders.reader import Order, OrderReader
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool

_MIN_PROBE_COSINE = 0.98
_LEAST_ORDER_CHANCE = 0.1


class Widened:
    def __init__(self, bundle: Bundle, tools: dict[str, Tool], descriptions: Descriptions) -> None:
        assert bundle.lessons
        embed = lru_cache(maxsize=8)(descriptions.encoder.embed)
        if not float(embed(PROBE) @ bundle.arrays["probe"]) >= _MIN_PROBE_COSINE:
            raise DtdrError(
                f"The general encoder gives other results than when {bundle.folder} was made. Export it again."
            )
        self._reader = OrderReader(bundle.lessons, bundle.arrays["classifier"], embed)
        self._tools, self._descriptions = tools, descriptions
        exported = {tool.name: tool.parameters for tool in bundle.tools}
        taught = {pattern.tool for pattern in bundle.lessons.patterns}
        self._changing = {p.tool for p in bundle.lessons.patterns if p.writes and not p.records}
        # A parameter that has changed may now mean something else, such as another unit.
        self._taught = {name for name in taught & tools.keys() if tools[name].parameters == exported[name]}

    def sure_calls(self, request: str, now: datetime) -> list[Call] | None:
        orders = self._reader.sure_orders(request, now) or []
        calls = [order.call for order in orders if order.call and self._holds(order, order.call)]
        return deepcopy(calls) if calls and len(calls) == len(orders) else None

    def guess(self, request: str, name: str, now: datetime) -> Call | None:
        return self._reader.guess(request, name, now) if name in self._taught else None

    def chances(self, request: str, now: datetime) -> dict[str, float]:
        return {
            name: chance
            for name, chance in self._reader.chances(request, now).items()
            if name in self._taught
        }

    def _fits(self, call: Call) -> bool:
        return call.name in self._tools and not problems(self._tools[call.name], call.arguments)

    def _holds(self, order: Order, call: Call) -> bool:
        if call.name not in self._taught or not self._fits(call):
            return False
        # A second opinion, from a model that knows no tool. To a tool that records, a remark is an order.
        if call.name in self._changing and mood_of(order.text)["order"] < _LEAST_ORDER_CHANCE:
            return False
        if len(self._taught) == len(self._tools):
            return True
        # The classifier knows nothing of a tool without examples, which may be the one that is meant.
        best = self._descriptions.match(order.text).scores.argmax(axis=1)
        return {list(self._tools)[row] for row in best} <= self._taught
