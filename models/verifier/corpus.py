"""Reads the verifier's data, which is model-written and model-labelled. README.md gives its format."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtdr.retrieval.statements import KNOWN
from dtdr.tools.tool import Call, Schema, Tool

HERE = Path(__file__).parent

_TOOL = re.compile(r"(\??)([\w.-]+)\(([^)]*)\) +(.*)")
_CALL = re.compile(r"([\w.-]+)\((.*)\)")
_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "list": "array"}


@dataclass(frozen=True)
class Request:
    text: str
    earlier: str
    right: list[Call]
    tempting: list[Call]
    looks_up: bool = False


@dataclass(frozen=True)
class Catalogue:
    tools: dict[str, Tool]
    requests: list[Request]


@dataclass(frozen=True)
class Finding:
    """`kind` is "if", "each" or "one", and `answer` is "yes", "no" or "unknown"."""

    look_up: str
    item: str
    kind: str
    words: str
    answer: str


def catalogues() -> list[Catalogue]:
    found: list[Catalogue] = []
    for path in sorted((HERE / "requests").glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if " => " in line:
                found[-1].requests.append(_request(line, found[-1].tools))
            elif line.startswith("#"):
                found.append(Catalogue({}, []))
            else:
                tool = _tool(line)
                found[-1].tools[tool.name] = tool
    return found


def findings() -> list[Finding]:
    found = []
    for line in filter(None, (HERE / "results.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("@ "):
            look_up, item = line[2:].split(" | ", 1)
        else:
            claim, answer = line.rsplit(" => ", 1)
            found.append(Finding(look_up, item, *claim.split(" ", 1), answer))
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


def _request(line: str, tools: dict[str, Tool]) -> Request:
    said, calls = line.rsplit(" => ", 1)
    earlier, _, text = said.rpartition(" >> ")
    right, _, tempting = calls.partition(" !! ")
    return Request(text, earlier, _calls(right, tools), _calls(tempting, tools))


def _calls(text: str, tools: dict[str, Tool]) -> list[Call]:
    calls = []
    for part in text.split("; ") if text not in ("", "-") else ():
        name, inside = _CALL.fullmatch(part).groups()
        pairs = (pair.split("=", 1) for pair in re.split(r", (?=\w+=)", inside) if pair)
        calls.append(Call(name, {key: _value(value, tools[name].properties[key]) for key, value in pairs}))
    return calls


def _value(text: str, schema: Schema) -> Any:
    if text == "$":
        return KNOWN
    if schema["type"] == "boolean":
        return text == "true"
    return text.split(" + ") if schema["type"] == "array" else text
