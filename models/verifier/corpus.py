"""Reads the verifier's single requests, in the format that README.md gives, as dialogues without results."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogues import Catalogue, Dialogue, Turn

from dtdr.tools.tool import Call, Schema, Tool

_TOOL = re.compile(r"(\??)([\w.-]+)\(([^)]*)\) +(.*)")
_CALL = re.compile(r"([\w.-]+)\((.*)\)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "list": "array"}


@dataclass(frozen=True)
class Unwritten:
    """A value that the line doesn't give: `$`, or a `step` from the present value."""

    step: float = 0

    def __str__(self) -> str:
        return "..."


def read(path: Path) -> list[Catalogue]:
    found: list[Catalogue] = []
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if " => " in line:
            found[-1].dialogues.append(_dialogue(line, found[-1].tools))
        elif line.startswith("#"):
            found.append(Catalogue(line[2:]))
        else:
            tool = _tool(line)
            found[-1].tools[tool.name] = tool
    return found


def _tool(line: str) -> Tool:
    reads, name, signature, description = _TOOL.fullmatch(line).groups()
    kinds = dict(part.split(": ") for part in signature.split(", ") if part)
    parameters = {
        "type": "object",
        "properties": {name.rstrip("?"): _schema(kind) for name, kind in kinds.items()},
        "required": [name for name in kinds if not name.endswith("?")],
    }
    return Tool(name, description, parameters, writes=not reads)


def _schema(kind: str) -> Schema:
    return (
        {"type": "string", "enum": kind.split("|")} if "|" in kind else {"type": _TYPES.get(kind, "string")}
    )


def _dialogue(line: str, tools: dict[str, Tool]) -> Dialogue:
    said, calls = line.rsplit(" => ", 1)
    earlier, _, text = said.rpartition(" >> ")
    right, _, tempting = calls.partition(" !! ")
    made = _calls(right, tools)
    turn = Turn(text, made, [None] * len(made), tempting=_calls(tempting, tools))
    return Dialogue(turns=[Turn(earlier, is_labelled=False), turn] if earlier else [turn])


def _calls(text: str, tools: dict[str, Tool]) -> list[Call]:
    calls = []
    for part in text.split("; ") if text not in ("", "-") else ():
        name, inside = _CALL.fullmatch(part).groups()
        pairs = (pair.split("=", 1) for pair in re.split(r", (?=\w+=)", inside) if pair)
        calls.append(Call(name, {key: _value(value, tools[name].properties[key]) for key, value in pairs}))
    return calls


def _value(text: str, schema: Schema) -> Any:
    if text == "$":
        return Unwritten()
    if text.startswith(("up by ", "down by ")) and _NUMBER.fullmatch(step := text.split()[-1]):
        return Unwritten(float(step) * (1 if text.startswith("up") else -1))
    if schema["type"] in ("integer", "number") and _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    if schema["type"] == "boolean":
        return text == "true"
    return text.split(" + ") if schema["type"] == "array" else text
