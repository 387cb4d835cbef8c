"""Schemas as a hint to order: what one tool needs, another may give."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dtdr.retrieval.terms import terms
from dtdr.tools.tool import Tool

_RETURNS = re.compile(r"\breturns?\s+(?:the |an? |its )?((?:(?!of |for |and |or )\w+ ?){1,3})", re.IGNORECASE)
_GETTER = re.compile(r"(?:^|_)(?:get|find|lookup|look_up|resolve)_(?!.*_by_)(\w+)", re.IGNORECASE)
# Words for something that identifies a thing: people say the thing's name, and a tool must look this up.
_HANDLES = frozenset(terms("id address number path url link email phone uuid key token handle code"))
_MAX_SUPPLIERS = 3


class Suppliers:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools
        self._gifts: dict[frozenset[str], list[int]] = defaultdict(list)
        for row, tool in enumerate(tools):
            outputs = (tool.returns or {}).get("properties") or {}
            for phrase in {*_RETURNS.findall(tool.description), *_GETTER.findall(tool.name), *outputs}:
                gift = frozenset(terms(phrase))
                takes_it = any(gift <= set(terms(name)) for name in tool.required)
                if gift & _HANDLES and not takes_it and row not in self._gifts[gift]:
                    self._gifts[gift].append(row)

    def of(self, row: int) -> list[int]:
        """The tools that give something which this one's schema speaks of."""
        tool = self._tools[row]
        notes = [f"{name} {schema.get('description', '')}" for name, schema in tool.properties.items()]
        wants = set(terms(" ".join([_RETURNS.sub("", tool.description), *notes])))
        found = [
            supplier
            for gift, suppliers in self._gifts.items()
            if gift <= wants and len(suppliers) <= _MAX_SUPPLIERS and row not in suppliers
            for supplier in suppliers
        ]
        return list(dict.fromkeys(found))[:_MAX_SUPPLIERS]
