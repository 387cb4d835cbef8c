"""A call's arguments as the model writes them: under the schema's grammar, then made exact and traced to a source."""

from collections.abc import Iterator, Sequence
from typing import Any

from dtdr.llm.copying import Copier
from dtdr.llm.decoding import CutOff, Written
from dtdr.llm.generation import Hints
from dtdr.llm.grammar import MAX_UNORDERED_MEMBERS, Members
from dtdr.planning.aims import Aim
from dtdr.planning.candidates import Candidates, candidates
from dtdr.planning.consultation import Consultation
from dtdr.planning.drafts import Drafter
from dtdr.planning.filled import LISTED, MIN_SUPPORT, Filled, Value
from dtdr.planning.prompt import View
from dtdr.planning.sources import Sources
from dtdr.text.words import as_spelt, names, names_a_handle, roots
from dtdr.tools.references import escape, map_strings, mentioned, sole_reference, strings_in
from dtdr.tools.schema import choices_of, parameter_schema, problems, simplified, types_of, value_problems
from dtdr.tools.tool import Call, Schema, Tool

MAX_CALL_TOKENS = 1024
# A listed value that the request doesn't spell stays only if the model is this sure of it.
_SURE_OF_CHOICE = 0.98
_TIES_MEMBERS = ("anyOf", "oneOf", "allOf", "patternProperties")
_MAX_STAND_INS = 200


class Writer:
    def __init__(
        self,
        consultation: Consultation,
        tool: Tool,
        view: View,
        max_tokens: int | None,
        picked: dict[str, list[Any]] | None = None,
        aim: Aim | None = None,
    ) -> None:
        """`picked` holds, for a parameter, the values from a result that it may take."""
        self._aim = aim or Aim()
        self._picked = (picked or {}) | self._aim.choices | {n: v for n, v in self._aim.settings.items() if v}
        self._consultation, self._tool, self._view = consultation, tool, view
        self._max_tokens = min(MAX_CALL_TOKENS, MAX_CALL_TOKENS if max_tokens is None else max_tokens)
        self._turn, self._sources = consultation.conversation.current, Sources(consultation.conversation)
        self._plain = Tool(tool.name, tool.description, simplified(tool.parameters))
        # The model has seen `$N` only for the calls before its message.
        unseen = self._turn.messages[-1] if view.joined else view.left_out
        self._pending = [number for number in self._turn.pending if number not in unseen]
        self._values: list[Value] = []
        self._takes_care = not (consultation.retriever and consultation.retriever.is_taught)

    def whole_call(self, given: dict[str, Any]) -> Filled:
        """Raises CutOff rather than return arguments that are unfinished or invalid."""
        tool, schema = self._plain, self._plain.parameters
        is_free_form = not tool.properties and schema.get("additionalProperties")
        is_tied = schema.keys() & set(_TIES_MEMBERS) and not self._aim.arguments
        given = self._aim.arguments | given
        if is_free_form or is_tied or len(tool.properties) > MAX_UNORDERED_MEMBERS:
            written = self._write(Members(whole=schema))
        else:
            wanted = [name for name in tool.properties if name not in given and self._may_be_given(name)]
            required = tuple(
                name for name in dict.fromkeys([*tool.required, *self._aim.settings]) if name not in given
            )
            schemas = {
                name: self._narrowed(name, name in required)
                for name in dict.fromkeys([*wanted, *required])
                if name in tool.properties
            }
            members = Members(schemas, required, given)
            written = (
                self._write(members) if schemas or required else Written(given, dict.fromkeys(given, 1.0))
            )
        arguments = self._without_echoes(
            self._settled_object(schema, written.members, written.chances, False)
        )
        if problems(self._tool, arguments, self._pending):
            arguments = self._mended(written)
        references = self._references(arguments)
        needs = sorted({*references, *self._sources.results_holding(arguments)})

        def protect(text: str) -> str:
            return text if self._references(text) else escape(text, needs)

        return Filled(Call(tool.name, map_strings(arguments, protect), needs), values=self._values)

    def members(self, given: dict[str, Any], wanted: Sequence[str]) -> dict[str, Any]:
        """Only those `wanted`, after the `given` ones."""
        schemas = {name: self._narrowed(name, True) for name in wanted}
        written = self._write(Members(schemas, tuple(wanted), given))
        return {
            name: self._settled(name, self._schema(name), written.members[name], 1.0, False)
            for name in wanted
        }

    def _write(self, members: Members) -> Written:
        syntax = self._consultation.prompter.format.syntax
        completion = self._consultation.begin_call(self._view, self._tool.name)
        listed = {name: list(strings_in(choices_of(self._schema(name)))) for name in self._plain.properties}
        copier = Copier([*self._sources.texts, *(f"${number}" for number in self._pending)], listed)
        drafter = Drafter(self._plain, members, self._turn, self._sources, syntax.after_arguments)
        hints = Hints(copier, drafter.rest, syntax.closer)
        return completion.members(members, syntax.after_arguments, self._max_tokens, hints)

    def _may_be_given(self, name: str) -> bool:
        """The model needn't spend time on an optional number that could only be dropped."""
        schema = self._schema(name)
        is_free_number = types_of(schema) <= {"integer", "number"} and not choices_of(schema)
        return name not in self._aim.left_out and (
            name in self._tool.required
            or not is_free_number
            or self._sources.has_numbers
            or bool(self._pending)
        )

    def _schema(self, name: str) -> Schema:
        return parameter_schema(self._plain, name)

    def _candidates(self, name: str, schema: Schema) -> Candidates:
        if name in self._picked:
            return Candidates({value: value for value in self._picked[name]}, is_closed=True)
        return candidates(self._tool, name, schema, self._consultation.conversation, self._sources)

    def _narrowed(self, name: str, is_required: bool) -> Schema:
        """What the grammar allows. Null is a way out of an optional value that the model has begun."""
        schema = self._schema(name)
        if "$defs" in schema:
            return schema
        if self._aim.arguments and types_of(schema) >= {"object", "number"}:
            schema = schema | {"type": ["number", "string", "boolean"]}
        ways = [self._with_candidates(name, schema), *([] if is_required else [{"type": "null"}])]
        return {"anyOf": ways} if len(ways) > 1 else ways[0]

    def _with_candidates(self, name: str, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        if "properties" in schema:
            parts = schema["properties"].items()
            return schema | {"properties": {key: self._with_candidates(key, part) for key, part in parts}}
        if "items" in schema:
            schema = schema | {"items": self._with_candidates(name, _item_schema(schema))}
        elif awaited := self._awaited(name, schema):
            return {"enum": awaited}
        elif (found := self._candidates(name, schema)).is_closed:
            schema = {"enum": [*found.meanings, *[None] * ("null" in types_of(schema))]}
        # A free text can hold `$N` as it is.
        is_free = types_of(schema) == {"string"} and not schema.keys() & {"enum", "format", "pattern"}
        references = {"enum": [f"${number}" for number in self._pending]}
        return {"anyOf": [schema, references]} if self._pending and not is_free else schema

    def _awaited(self, name: str, schema: Schema) -> list[str]:
        """`$N` for the look-ups of this value that are planned, and haven't run."""
        if not self._pending or not (retriever := self._consultation.retriever):
            return []
        look_ups = retriever.descriptions.suppliers.of_parameter(
            self._tool, name, schema.get("description", "")
        )
        return [f"${number}" for number in self._pending if self._turn.calls[number - 1].name in look_ups]

    def _settled(self, name: str, schema: Any, value: Any, chance: float, is_optional: bool) -> Any:
        """The value as it was meant. Each text and number in it is added to `_values`."""
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, dict):
            return self._settled_object(schema, value, dict.fromkeys(value, chance), is_optional)
        if isinstance(value, list):
            items = [self._settled(name, _item_schema(schema), item, chance, is_optional) for item in value]
            is_set = schema.get("uniqueItems") or (self._picked and choices_of(_item_schema(schema) or {}))
            return [item for at, item in enumerate(items) if not (is_set and item in items[:at])]
        if value is None:
            return None
        if name in self._aim.arguments or name in self._aim.choices:
            self._values.append(Value(name, schema, value, 1.0, chance, is_optional, False, LISTED))
            return value
        if isinstance(value, str) and not (choices_of(schema) or "pattern" in schema):
            value = as_spelt(self._sources.request, value)
            if self._takes_care and not value_problems(schema, whole := self._sources.whole_id(value)):
                value = whole
        found = (
            Candidates()
            if isinstance(value, bool) and name not in self._picked
            else self._candidates(name, schema)
        )
        if isinstance(value, str) and names_a_handle(name) and not choices_of(schema):
            value = self._sources.listed_id(value) or value
        if value in found.meanings or self._references(value):
            # The model would rather write a date than pick "on Sunday", so its chance says nothing there.
            chance = 1.0 if isinstance(value, str) and found.meanings.get(value, value) != value else chance
            value, support = found.meanings.get(value, value), 1.0
        elif isinstance(value, bool):
            support = float(bool((roots(name) - roots(self._tool.name)) & roots(self._sources.request)))
        else:
            is_named = (
                isinstance(value, str) and bool(choices_of(schema)) and names(self._sources.request, value)
            )
            support = 1.0 if is_named else self._sources.support(value, is_optional)
            # The model's chance of a copy in another script says only how badly it spells it.
            chance = 1.0 if support == 1 and not str(value).isascii() else chance
        source = ("" if isinstance(value, bool) else self._sources.origin(value)) or (
            "request" if support >= MIN_SUPPORT else "default" if value == schema.get("default") else "model"
        )
        self._values.append(
            Value(name, schema, value, support, chance, is_optional, value in found.unclear, source)
        )
        return value

    def _settled_object(
        self, schema: Schema, members: dict[str, Any], chances: dict[str, float], is_optional: bool
    ) -> dict[str, Any]:
        """Without the optional members that nobody gave."""
        kept, described = {}, schema.get("properties", {})
        for name, value in members.items():
            may_go, first = name in described and name not in schema.get("required", []), len(self._values)
            value = self._settled(name, described.get(name), value, chances[name], is_optional or may_go)
            if may_go and not any(map(self._was_given, self._values[first:])):
                del self._values[first:]
            else:
                kept[name] = value
        return kept

    def _without_echoes(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """What the request says once is one value, so an optional parameter doesn't get it too."""
        taken = [arguments[name] for name in self._tool.required if name in arguments and self._takes_care]
        for value in [value for value in self._values if value.is_optional and value.source == "request"]:
            said = self._sources.times_said(value.value)
            if (
                not value.is_listed
                and arguments.get(value.name) == value.value
                and 0 < said <= taken.count(value.value)
            ):
                del arguments[value.name]
                self._values.remove(value)
        return arguments

    def _was_given(self, value: Value) -> bool:
        if value.support >= MIN_SUPPORT:
            # The name that was looked up has done its work, and is no note or label too.
            return (
                value.is_listed
                or value.source == LISTED
                or not (self._picked and roots(str(value.value)) & self._sources.searched_for)
            )
        # It may be the meaning of a word in the request, if any is left that could mean it.
        spare = roots(self._sources.request) - roots(f"{self._tool.name} {self._tool.description[:300]}")
        is_inferred = (
            value.is_listed
            and value.chance >= _SURE_OF_CHOICE
            and any(len(word) > 3 and word.isalpha() for word in spare)
        )
        return is_inferred and value.value != value.schema.get("default")

    def _mended(self, written: Written) -> dict[str, Any]:
        """For what a grammar can't express, the model picks again among the request's words that are valid."""
        arguments, tool = dict(written.members), self._plain
        for name in [name for name in arguments if name in tool.properties]:
            schema = self._schema(name)
            arguments[name] = self._settled(name, schema, arguments[name], written.chances[name], False)
            if not value_problems(schema, arguments[name], self._pending):
                continue
            del arguments[name]
            valid = [value for value in self._stand_ins(schema) if not value_problems(schema, value)]
            if valid and name in tool.required:
                arguments = self._write(Members({name: {"enum": valid}}, (name,), arguments)).members
        if faults := problems(self._tool, arguments, self._pending):
            raise CutOff(f"no valid call to {tool.name} was written: {faults[0]}")
        return arguments

    def _stand_ins(self, schema: Schema) -> Iterator[Any]:
        words = self._sources.request.split()[:_MAX_STAND_INS]
        yield from dict.fromkeys(word.strip("\"'.,;:!?()") for word in words)
        yield from (quantity.value for quantity in self._sources.quantities)
        yield from [*choices_of(schema), *([schema["default"]] if "default" in schema else [])]

    def _references(self, value: Any) -> list[int]:
        """`$N` inside a longer text is money when the request says it too."""
        money = [] if sole_reference(value) else mentioned(self._sources.request)
        if isinstance(value, list | dict):
            items = value.values() if isinstance(value, dict) else value
            return sorted({number for item in items for number in self._references(item)})
        return [number for number in mentioned(value) if number in self._pending and number not in money]


def _item_schema(schema: Schema) -> Any:
    """What the list's description says, such as a unit, holds for its items."""
    items = schema.get("items")
    return {"description": schema.get("description", "")} | items if isinstance(items, dict) else items
