"""Tools, and calls to them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

END = "<end>"

Schema = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    """`parameters` is a JSON Schema for an object. Without a `function`, a tool can only be planned with."""

    name: str
    description: str = ""
    parameters: Schema = field(default_factory=lambda: {"type": "object", "properties": {}})
    function: Callable[..., Any] | None = field(default=None, compare=False)
    writes: bool = True
    returns: Schema | None = None

    @property
    def properties(self) -> dict[str, Schema]:
        return self.parameters.get("properties", {})

    @property
    def required(self) -> list[str]:
        return self.parameters.get("required", [])

    def definition(self) -> dict[str, Any]:
        """The tool in OpenAI's format."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class Call:
    """`needs` lists the earlier calls that this one waits for, counted from 1. `$N` is call N's result."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    needs: list[int] = field(default_factory=list)
