"""The places in a call that take a value: a tool's parameters, and the members of those that are objects."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dtdr.retrieval.suppliers import is_handle
from dtdr.text.units import Unit, unit_of
from dtdr.tools.schema import choices_of, parameter_schema, simplified, types_of
from dtdr.tools.tool import Schema, Tool

_MAX_DESCRIPTION_CHARS = 500


@dataclass(frozen=True)
class Place:
    path: tuple[str, ...]
    schema: Schema
    is_required: bool

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def description(self) -> str:
        return self.schema.get("description", "")[:_MAX_DESCRIPTION_CHARS]

    @property
    def default(self) -> Any:
        return None if self.is_required else self.schema.get("default")

    @cached_property
    def choices(self) -> list[Any]:
        """For a list, those of its items."""
        items = self.schema.get("items")
        return choices_of(items if self.is_list and isinstance(items, dict) else self.schema)

    @cached_property
    def is_list(self) -> bool:
        return self._types == {"array"}

    @cached_property
    def is_number(self) -> bool:
        return self._types <= {"integer", "number"} and not self.choices

    @cached_property
    def is_text(self) -> bool:
        return self._types == {"string"} and not self.choices

    @cached_property
    def is_structured(self) -> bool:
        """An object, or a list of them. The verifier can't point at their members."""
        items = self.schema.get("items") if self.is_list else self.schema
        return isinstance(items, dict) and "object" in types_of(items, self.schema) and not self.choices

    @property
    def takes_an_id(self) -> bool:
        return is_handle(self.name, self.description)

    @cached_property
    def unit(self) -> Unit | None:
        return unit_of(self.name, self.description)

    def value_in(self, arguments: dict[str, Any]) -> Any:
        value: Any = arguments
        for name in self.path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    @cached_property
    def _types(self) -> set[str]:
        return types_of(self.schema) - {"null"}


def places_of(tool: Tool) -> list[Place]:
    found = []
    plain_tool = Tool(tool.name, tool.description, simplified(tool.parameters))
    for name in plain_tool.properties:
        schema, is_required = parameter_schema(plain_tool, name), name in tool.required
        if is_required and (members := schema.get("properties")):
            required = schema.get("required", [])
            found += [
                Place((name, k), part, k in required) for k, part in members.items() if isinstance(part, dict)
            ]
        else:
            found.append(Place((name,), schema, is_required))
    return found
