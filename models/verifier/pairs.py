"""Draws labelled pairs of texts from the data: as written, with values spoilt, and with other tools."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Any

from corpus import Catalogue, Finding, Request

from dtdr.retrieval import statements
from dtdr.retrieval.graph import general_encoder
from dtdr.text.words import identifiers, names
from dtdr.tools.tool import Call, Tool

JOINS = (" and ", ", ", ". ", ", then ", ". Also ", " and then ")
# How often each kind is drawn for a request.
JOINED, AFTER_ANOTHER, HIDDEN_VALUE = 0.07, 0.08, 0.07
TOOL, TEMPTING_TOOL, NEIGHBOUR, NEIGHBOUR_CALL, SPOILT, FOREIGN = 0.8, 0.35, 0.75, 0.2, 0.7, 0.12

embed = cache(lambda text: general_encoder().embed(text))


@dataclass(frozen=True)
class Pair:
    """`answer` is "yes", "no" or "unknown". For a tool or a call it is "yes" or "not"."""

    first: str
    second: str
    answer: str
    kind: str


def of_finding(finding: Finding) -> Pair:
    worded = {"if": str, "each": statements.of_member, "one": statements.of_meant}[finding.kind]
    item = statements.of_item(finding.look_up, finding.item)
    return Pair(item, worded(finding.words), finding.answer, finding.kind)


def of_catalogues(catalogues: list[Catalogue], rng: random.Random) -> Iterator[Pair]:
    for catalogue in catalogues:
        for request in catalogue.requests:
            yield from _of_request(_varied(request, catalogue, rng), catalogue.tools, rng)
            other = rng.choice(catalogues)
            if rng.random() < FOREIGN and other is not catalogue:
                call = _filled(_near(request.text, list(other.tools.values()), rng), request, rng)
                yield Pair(
                    request.text, statements.of_call(other.tools[call.name], call.arguments), "not", "foreign"
                )


def _varied(request: Request, catalogue: Catalogue, rng: random.Random) -> Request:
    """Now and then it is joined to another order, or follows one that is done with."""
    other, draw = rng.choice(catalogue.requests), rng.random()
    taken = {call.name for call in [*request.right, *request.tempting]}
    if request.earlier or other.earlier or len(other.right) != 1 or other.right[0].name in taken:
        return request
    if draw < JOINED and request.right:
        text = request.text.rstrip(".?!") + rng.choice(JOINS) + other.text
        return replace(request, text=text, right=request.right + other.right)
    if JOINED < draw < JOINED + AFTER_ANOTHER:
        return replace(request, earlier=other.text, tempting=request.tempting + other.right)
    return request


def _of_request(request: Request, tools: dict[str, Tool], rng: random.Random) -> Iterator[Pair]:
    text = statements.of_request(_as_typed(request.text, rng), request.earlier)
    wanted = {call.name for call in request.right}
    # Only the catalogue says whether a look-up is needed, so such a request teaches nothing about reads.
    has_look_up = request.looks_up or any(
        statements.KNOWN in call.arguments.values() for call in request.right
    )
    is_judged = {name: tool.writes or not has_look_up for name, tool in tools.items()}

    def about_call(call: Call, answer: str, kind: str) -> Pair:
        return Pair(text, statements.of_call(tools[call.name], call.arguments), answer, kind)

    def about_tool(name: str, answer: str, kind: str) -> Pair:
        return Pair(text, statements.of_tool(tools[name]), answer, kind)

    for call in (call for call in request.right if is_judged[call.name]):
        yield about_call(_with_hidden_value(call, tools[call.name], rng), "yes", "call")
        if call.arguments and rng.random() < TOOL:
            yield about_tool(call.name, "yes", "tool")
        spoilt = [one for one in _spoilt(call, tools[call.name], request) if one not in request.right]
        if spoilt and rng.random() < SPOILT:
            yield about_call(rng.choice(spoilt), "not", "spoilt")
    for call in request.tempting:
        if call.name not in wanted and rng.random() < TEMPTING_TOOL:
            yield about_tool(call.name, "not", "tempting tool")
        else:
            yield about_call(call, "not", "tempting" if request.right else "near miss")
    others = [tool for name, tool in tools.items() if name not in wanted and is_judged[name]]
    if others and not (request.right or request.tempting):
        yield about_call(_filled(_near(request.text, others, rng), request, rng), "not", "near miss")
    if others and (request.right or not request.tempting) and rng.random() < NEIGHBOUR:
        yield about_tool(_near(request.text, others, rng).name, "not", "neighbour")
    if others and rng.random() < NEIGHBOUR_CALL:
        yield about_call(_filled(_near(request.text, others, rng), request, rng), "not", "neighbour")


def _near(text: str, tools: list[Tool], rng: random.Random) -> Tool:
    """Mostly one that a mask would let through."""
    ranked = sorted(tools, key=lambda tool: -embed(text) @ embed(statements.of_tool(tool)))
    return rng.choices(ranked, [0.55**place for place in range(len(ranked))])[0]


def _numbers(request: Request) -> list[str]:
    return re.findall(r"(?<![\w.:-])\d+(?:\.\d+)?(?![\w:-])", request.text)


def _spoilt(call: Call, tool: Tool, request: Request) -> Iterator[Call]:
    """With one mistake of a kind that a small model makes."""
    for name, value in call.arguments.items():
        schema = tool.properties[name]
        others: list[Any] = [not value] if isinstance(value, bool) else schema.get("enum", [])[:]
        if value == statements.KNOWN or schema["type"] in ("integer", "number"):
            others += _numbers(request)
        if schema["type"] == "string" and "enum" not in schema and len(value.split()) < 4:
            others += _too_long(value, request.text)
        if str(value).startswith(("up by ", "down by ")):
            way, _, step = value.split(" ", 2)
            others.append(f"{'down' if way == 'up' else 'up'} by {step}")
        elif schema["type"] in ("integer", "number") and "to" in request.text.split():
            others.append(f"{'down' if 'down' in request.text else 'up'} by {value}")
        if isinstance(value, list) and len(value) > 1:
            others.append(value[:-1])
        yield from (Call(call.name, call.arguments | {name: other}) for other in others if other != value)
        if name not in tool.required and tool.writes:
            yield Call(call.name, {key: kept for key, kept in call.arguments.items() if key != name})
    for one, other in combinations(call.arguments, 2):
        if tool.properties[one] == tool.properties[other] and call.arguments[one] != call.arguments[other]:
            yield Call(call.name, call.arguments | {one: call.arguments[other], other: call.arguments[one]})
    for name in (name for name in tool.properties if name not in call.arguments):
        for choice in tool.properties[name].get("enum", [])[-1:]:
            yield Call(call.name, call.arguments | {name: choice})


def _too_long(value: str, text: str) -> list[str]:
    """With the next two words, where the sentence goes on."""
    return re.findall(rf"\b{re.escape(value)} \w+ \w+", text)[:1]


def _filled(tool: Tool, request: Request, rng: random.Random) -> Call:
    """As a model fills the wrong tool: with what the request offers."""
    values = (value for call in [*request.right, *request.tempting] for value in call.arguments.values())
    texts = [value for value in values if isinstance(value, str) and value in request.text]
    texts = texts or identifiers(request.text, with_numbers=False)

    def value_for(schema: dict) -> Any:
        if schema["type"] == "boolean":
            return rng.random() < 0.5
        offered = _numbers(request) if schema["type"] in ("integer", "number") else texts
        named = [choice for choice in schema.get("enum", []) if names(request.text, choice)]
        return rng.choice(named or schema.get("enum") or offered or [statements.KNOWN])

    return Call(tool.name, {name: value_for(tool.properties[name]) for name in tool.required})


def _with_hidden_value(call: Call, tool: Tool, rng: random.Random) -> Call:
    def may_hide(name: str, value: Any) -> bool:
        return isinstance(value, str) and "enum" not in tool.properties[name] and rng.random() < HIDDEN_VALUE

    return Call(call.name, {n: statements.KNOWN if may_hide(n, v) else v for n, v in call.arguments.items()})


def _as_typed(text: str, rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.15:
        return text.rstrip(".?!").lower()
    return text[0].upper() + text[1:] + "." * text[-1].isalnum() if draw < 0.3 else text
