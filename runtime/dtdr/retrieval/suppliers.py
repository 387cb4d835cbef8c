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

# When the request spells out such a value, no tool has to look it up.
_SPELT_OUT = re.compile(r"\S@\w|://|\d{3}|[\w~.]/\w|\b[A-Za-z]+[-_]?\d+")
_PATH = re.compile(r"://|[\w~.]/\w")
_FILE = re.compile(r"(?<![\w.@])[\w-]+\.[a-z]\w{1,3}\b(?![@.]\w)|\b(?i:attach|files?\b|pdf|documents?\b)")
_NAME = re.compile(r"\s(?:[A-Z]\w|[\"'“])|\b(?:my|our)\b")
# Capitals and quotes that name nobody: titles, messages, files and times.
_NO_NAME = re.compile(
    r"\b(?:titled|called|subject|saying|says|message|as):? [\"“'][^\"”]{1,400}[\"”']"
    r"|[\"“][^\"”]{1,200}\.\w{2,4}\W?[\"”]"
    r"|\b(?:[A-Z][a-z]+day|[A-Z]{2,}|[A-Z][a-z]+ \d{1,2}(?:st|nd|rd|th)?)\b"
)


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

    def wanted(self, row: int, clause: str) -> list[int]:
        """This tool's suppliers, if the clause names something that they could look up."""
        names_file = _FILE.search(clause) and not _PATH.search(clause)
        names_other = _NAME.search(_NO_NAME.sub("", clause)) and not _SPELT_OUT.search(clause)
        return [
            supplier
            for supplier in (self.of(row) if names_file or names_other else [])
            if (names_file if "path" in terms(self._tools[supplier].name) else names_other)
        ]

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
