"""Reads the verifier's dialogues, in the format that README.md gives. Run on a file, it lists the faults."""

import ast
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dtdr.tools.tool import Call, Schema, Tool

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "dict": "object"}
_VALUES = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "object": dict,
    "array": list,
}


@dataclass
class Turn:
    """A result or a reply that wasn't written down is None. A value that the user never gave is `...`.

    `tempting` calls are wrong. Unless it `is_labelled`, the turn is only there for the next one to follow.
    """

    request: str
    calls: list[Call] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    reply: str | None = None
    tempting: list[Call] = field(default_factory=list)
    is_labelled: bool = True


@dataclass
class Dialogue:
    system: str = ""
    turns: list[Turn] = field(default_factory=list)


@dataclass
class Catalogue:
    title: str
    tools: dict[str, Tool] = field(default_factory=dict)
    dialogues: list[Dialogue] = field(default_factory=list)
    latest_results: dict[str, Any] = field(default_factory=dict)


def read(path: Path) -> tuple[list[Catalogue], list[str]]:
    """The catalogues, and the faults. A dialogue with a fault is left out."""
    catalogues: list[Catalogue] = []
    faults, dialogue, is_sound = [], Dialogue(), True
    for number, line in enumerate([*path.read_text(encoding="utf-8").split("\n"), ""], 1):
        try:
            if not line.strip() or line.startswith("# "):
                if dialogue.turns and is_sound:
                    catalogues[-1].dialogues.append(dialogue)
                dialogue, is_sound = Dialogue(), True
                catalogues += [Catalogue(line[2:])] if line.strip() else []
            elif dialogue.turns or line.startswith(("> ", "@ ")):
                _add_to_dialogue(line, dialogue, catalogues[-1])
            else:
                _add_to_tools(line, catalogues[-1].tools)
        except (SyntaxError, ValueError, LookupError, AttributeError, TypeError) as error:
            faults.append(f"{path.name}:{number}: {type(error).__name__}: {error}")
            is_sound = False
    return catalogues, faults


def _add_to_tools(line: str, tools: dict[str, Tool]) -> None:
    if line.startswith(" "):
        name, note = line.strip().split(": ", 1)
        list(tools.values())[-1].parameters["properties"][name]["description"] = note
        return
    signature, description = line.split(")  ", 1)
    name, inside = signature.lstrip("?").split("(", 1)
    arguments = ast.parse(f"def tool({'*, ' * bool(inside)}{inside}): pass").body[0].args
    properties, required = {}, []
    for parameter, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        properties[parameter.arg] = _schema(parameter.annotation)
        if default is None:
            required.append(parameter.arg)
        elif (value := ast.literal_eval(default)) is not None:
            properties[parameter.arg]["default"] = value
    parameters = {"type": "object", "properties": properties, "required": required}
    tools[name] = Tool(name, description.strip(), parameters, writes=not line.startswith("?"))


def _schema(node: ast.expr) -> Schema:
    if isinstance(node, ast.Constant):
        return {"type": "string", "enum": node.value.split("|")}
    if isinstance(node, ast.List):
        return {"type": "array", "items": _schema(node.elts[0])}
    if isinstance(node, ast.Dict):
        members = {key.value: _schema(value) for key, value in zip(node.keys, node.values, strict=True)}
        return {
            "type": "object",
            "properties": {name.rstrip("?"): schema for name, schema in members.items()},
            "required": [name for name in members if not name.endswith("?")],
        }
    return {"type": _TYPES[node.id]}


def _add_to_dialogue(line: str, dialogue: Dialogue, catalogue: Catalogue) -> None:
    mark, text = line[:2], line[2:].strip()
    if mark == "@ ":
        dialogue.system = f"{dialogue.system}\n{text}".strip()
    elif mark == "> ":
        if dialogue.turns and dialogue.turns[-1].reply is None:
            raise ValueError("the turn before has no reply")
        dialogue.turns.append(Turn(text))
    elif mark == "< ":
        dialogue.turns[-1].reply = text
    else:
        written, _, result = line.partition(") -> ")
        call = _call(written + ")" * bool(result), catalogue.tools)
        if result and result.strip() != "^":
            catalogue.latest_results[call.name] = ast.literal_eval(result.strip())
        elif not (result or catalogue.tools[call.name].writes or ... in call.arguments.values()):
            raise ValueError("a read needs a result")
        dialogue.turns[-1].calls.append(call)
        dialogue.turns[-1].results.append(catalogue.latest_results[call.name] if result else None)


def _call(text: str, tools: dict[str, Tool]) -> Call:
    node = ast.parse(text.strip(), mode="eval").body
    arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
    _check(arguments, tools[node.func.id].parameters, node.func.id)
    return Call(node.func.id, arguments)


def _check(value: Any, schema: Schema, name: str) -> None:
    if value is ...:
        return
    if not isinstance(value, _VALUES[schema["type"]]) or value not in schema.get("enum", [value]):
        raise ValueError(f"{name} can't be {value!r}")
    if "properties" in schema:
        if lacking := set(schema["required"]) - value.keys():
            raise ValueError(f"{name} lacks {sorted(lacking)}")
        for key, member in value.items():
            _check(member, schema["properties"][key], key)
    for item in value if "items" in schema else ():
        _check(item, schema["items"], name)


if __name__ == "__main__":
    found, listed_faults = read(Path(sys.argv[1]))
    dialogue_count = sum(len(catalogue.dialogues) for catalogue in found)
    print(*listed_faults, f"{len(found)} catalogues, {dialogue_count} dialogues", sep="\n")
