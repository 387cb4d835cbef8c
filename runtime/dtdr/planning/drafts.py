"""Guesses at the rest of a call. The model verifies each in one batch, so a wrong one only costs time."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from dtdr.llm.formats.base import to_json
from dtdr.llm.grammar import Members
from dtdr.planning.conversation import Turn
from dtdr.planning.sources import Sources
from dtdr.text.words import roots
from dtdr.tools.schema import choices_of, types_of
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves


class Drafter:
    def __init__(self, tool: Tool, members: Members, turn: Turn, sources: Sources, ending: str) -> None:
        self._tool, self._members, self._sources, self._ending = tool, members, sources, ending
        self._asked = roots(sources.request)
        self._used = {
            leaf for call in turn.calls if call.name == tool.name for leaf in leaves(call.arguments)
        }

    def rest(self, written: bytes) -> bytes:
        """What is likely to follow the text so far. It ends at the first value that there is no telling."""
        text = written.decode(errors="ignore")
        lead, done = text[: len(text) - len(text.lstrip())] or " ", dict(self._members.given)
        with suppress(ValueError):
            done |= from_json(text, allow_partial="trailing-strings")
        guess = lead + self._guess({name: value for name, value in done.items() if value != ""})
        return guess.encode()[len(written) :] if guess.encode().startswith(written) else b""

    def _guess(self, done: dict[str, Any]) -> str:
        for name in self._members.schemas:
            if name in done:
                continue
            if likely := self._likely(name, self._used | set(leaves(done))):
                done[name] = likely[0]
            elif name in self._members.required:
                quote = ' "' * (types_of(self._tool.properties[name], self._tool.parameters) == {"string"})
                return to_json(done | {name: 0}).removesuffix(" 0}") + quote
        has_more = any(name not in done for name in self._members.schemas) and self._has_words_left(done)
        return to_json(done)[:-1].rstrip('"') if has_more else to_json(done) + self._ending

    def _likely(self, name: str, used: set[str]) -> list[Any]:
        """The listed values that the request names, or its numbers, that no argument has taken."""
        schema, root = self._tool.properties[name], self._tool.parameters
        found = [choice for choice in choices_of(schema, root) if not isinstance(choice, bool)]
        found = [choice for choice in found if roots(str(choice)) and roots(str(choice)) <= self._asked]
        found.sort(key=lambda choice: self._sources.request.lower().find(str(choice).lower()[:3]))
        if not found and types_of(schema, root) <= {"integer", "number"}:
            found = [quantity.value for quantity in self._sources.quantities]
        return [value for value in found if next(leaves(value), "") not in used]

    def _has_words_left(self, done: dict[str, Any]) -> bool:
        return len(self._asked - roots(f"{self._tool.name} {self._tool.description[:300]} {done}")) > 1
