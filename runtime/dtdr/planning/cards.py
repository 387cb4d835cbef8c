"""Which tools' cards the prompt opens with: the whole catalogue if it fits, or else a working set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from dtdr.llm.formats import Format
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.schema import simplified
from dtdr.tools.tool import Tool

MAX_CARD_TOKENS = 600
# For a card that is too long: the characters left of its description, of each note in its schema, and the
# longest list of values still shown. The grammar holds the model to a list that it can't see.
_SHORTENINGS = ((1000, 300, 256), (400, 120, 40), (200, 0, 12))

Card = tuple[int, ...]


class Cards:
    def __init__(self, tool_format: Format) -> None:
        self._format = tool_format
        self._made: WeakKeyDictionary[Retriever, dict[str, Card]] = WeakKeyDictionary()
        self.held: list[Card] = []
        """Those of the latest prompt that the model read."""

    def of(self, retriever: Retriever, name: str) -> Card:
        made = self._made.setdefault(retriever, {})
        if name not in made:
            for tool in _ever_shorter(retriever.tools[name]):
                made[name] = tuple(self._format.card(tool))
                if len(made[name]) <= MAX_CARD_TOKENS:
                    break
        return made[name]

    def whole(self, retriever: Retriever, room_tokens: int) -> list[Card] | None:
        """Every card, if they fit. A client that sends the same tools in another order keeps its cache."""
        cards = []
        for name in retriever.tools:
            cards.append(self.of(retriever, name))
            if (room_tokens := room_tokens - len(cards[-1])) < 0:
                return None
        return self.held if set(cards) == set(self.held) else cards

    def working_set(
        self, retriever: Retriever, wanted: Sequence[Card], room_tokens: int, is_new_conversation: bool
    ) -> list[Card]:
        """It grows only at its end, so that the cards in it needn't be read again, until it is full."""
        new = [card for card in wanted if card not in self.held]
        new_tokens = sum(map(len, new))
        is_ours = set(self.held) <= set(self._made.get(retriever, {}).values())
        # New cards are slower to read behind many old ones.
        is_stale = is_new_conversation and new_tokens > sum(map(len, wanted)) / 2
        is_full = sum(map(len, self.held)) + new_tokens > room_tokens
        return list(wanted) if is_stale or is_full or not is_ours else self.held + new


def _ever_shorter(tool: Tool) -> Iterator[Tool]:
    longest = _SHORTENINGS[0][0] * 4
    tool = replace(tool, description=tool.description[:longest], parameters=simplified(tool.parameters))
    yield tool
    for description_chars, note_chars, most_values in _SHORTENINGS:
        parameters = _shortened(tool.parameters, note_chars, most_values)
        yield replace(tool, description=_clipped(tool.description, description_chars), parameters=parameters)
    # The grammar knows the rest.
    names: dict[str, Any] = {name: {} for name in tool.required[:32]}
    yield Tool(tool.name, _clipped(tool.description, 200), {"type": "object", "properties": names})


def _shortened(node: Any, note_chars: int, most_values: int) -> Any:
    if not isinstance(node, dict):
        return (
            [_shortened(item, note_chars, most_values) for item in node] if isinstance(node, list) else node
        )
    short = {key: _shortened(value, note_chars, most_values) for key, value in node.items()}
    if isinstance(note := node.get("description"), str):
        short["description"] = _clipped(note, note_chars)
        if not short["description"]:
            del short["description"]
    if isinstance(node.get("enum"), list) and len(node["enum"]) > most_values:
        del short["enum"]
    return short


def _clipped(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[:max_chars].rsplit(" ", 1)[0]
