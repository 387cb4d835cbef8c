"""Which of a request's earlier results a value refers to, or should."""

import re
from typing import Any

from dtdr.planning.conversation import Turn
from dtdr.planning.evidence import Evidence
from dtdr.planning.look_ups import gives, gives_handle, is_look_up
from dtdr.tools.references import escape, map_strings, mentioned, resolve, sole_reference, strings_in
from dtdr.tools.schema import types_of
from dtdr.tools.tool import Call, Schema, Tool
from dtdr.tools.transcripts import leaves


class EarlierResults:
    """The calls before one to `tool`. Those that didn't fail are `usable`, and those yet to run are `pending`.

    `evidence` is about this call alone, and `everything` about the whole conversation.
    """

    def __init__(self, tool: Tool, turn: Turn, evidence: Evidence, everything: Evidence) -> None:
        self._tool, self._turn, self._evidence, self._everything = tool, turn, evidence, everything
        failed = {number for number, result in enumerate(turn.results, 1) if result.failed}
        self.usable = [number for number in range(1, len(turn.calls) + 1) if number not in failed]
        self.pending = [number for number in self.usable if number > len(turn.results)]

    def references(self, value: Any) -> list[int]:
        """`$N` is money, not a result, inside longer text when the conversation says it too."""
        found = set()
        for text in strings_in(value):
            money = [] if sole_reference(text) or "$" not in text else mentioned(self._everything.sources)
            found |= {number for number in mentioned(text) if number in self.usable and number not in money}
        return sorted(found)

    def resolved(self, value: Any) -> Any:
        """With the results that are in, so that they are checked too."""
        ready = [number for number in self.references(value) if number not in self.pending]
        marked = map_strings(value, lambda text: text if self.references(text) else escape(text, ready))
        results = [result.value for result in self._turn.results]
        return resolve(Call("", {"value": marked}, ready), results)["value"]

    def allowed_in(self, schema: Schema) -> Schema:
        """A free string can hold `$N` as it is. Any other value may be `$N` instead, while N is yet to run."""
        if not self.pending or (
            types_of(schema) <= {"string", "null"} and not {"format", "pattern"} & set(schema)
        ):
            return schema
        references = {"enum": [f"${number}" for number in self.pending]}
        if isinstance(schema.get("items"), dict):
            return {**schema, "items": {"anyOf": [schema["items"], references]}}
        rest = {key: value for key, value in schema.items() if key != "$defs"}
        return {"anyOf": [rest, references], "$defs": schema.get("$defs", {})}

    def looked_up(self, name: str, arguments: dict[str, Any]) -> str | list[str] | None:
        """The unused results of looking up what this call's part of the request names."""
        found = [
            f"${number}"
            for number in self._unused(arguments)
            if gives_handle(call := self._turn.calls[number - 1], self._tool, name)
            and self._is_ours(call)
            and (number in self.pending or _is_bare(self._turn.results[number - 1].value))
        ]
        if "array" in types_of(self._tool.properties[name], self._tool.parameters):
            return found or None
        return found[0] if found else None

    def meant(self, name: str, value: Any, arguments: dict[str, Any]) -> list[Any]:
        """Results, where the model made a value up or repeated what was only the key to look one up."""
        if self.references(value) or not isinstance(value, str | list):
            return []
        calls = self._turn.calls
        found = {
            key: f"${number}"
            for number in self.usable
            if gives(calls[number - 1], self._tool, name)
            for parameter, key in calls[number - 1].arguments.items()
            if parameter != name and isinstance(key, str)
        }
        if (swapped := map_strings(value, lambda text: found.get(text, text))) != value:
            return [swapped, *swapped[:1]] if isinstance(swapped, list) else [swapped]
        unused = [
            f"${number}"
            for number in self._unused(arguments)
            if number in self.pending and self._may_fill(name, number)
        ][-1:]
        if not unused or self._everything.support(value):
            return []
        return [unused, *unused] if isinstance(value, list) else unused

    def suit(self, name: str, value: Any, takes_any: bool) -> bool:
        """Whether an optional parameter is a likely place for the results that `value` refers to."""
        return all(
            gives(self._turn.calls[number - 1], self._tool, name)
            or (takes_any and self._may_fill(name, number))
            for number in self.references(value)
        )

    def _unused(self, arguments: dict[str, Any]) -> list[int]:
        taken = {*self.references(arguments), *(need for call in self._turn.calls for need in call.needs)}
        return [number for number in self.usable if number not in taken]

    def _is_ours(self, call: Call) -> bool:
        return any(map(self._evidence.names, leaves(call.arguments)))

    def _may_fill(self, name: str, number: int) -> bool:
        """Not with an address or a path that was looked up for another part of the request."""
        call = self._turn.calls[number - 1]
        return self._is_ours(call) or not is_look_up(call) or gives(call, self._tool, name)


def _is_bare(result: Any) -> bool:
    """A value to pass on whole, not a sentence or a record to pick one from."""
    return isinstance(result, int) or (
        isinstance(result, str) and not re.search(r"[^\W\d] \w+ |[\n{]", result)
    )
