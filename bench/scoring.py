"""Cases of two kinds, and how an answer to each is scored.

A BFCL case brings its tools, and one reply is scored. A case of a tool set names no tools: they are the
functions of a Python file, they run, and every call up to the final text is scored.
"""

import json
import random
import re
import time
from itertools import permutations
from pathlib import Path

from dtdr import Tool
from dtdr.tools.catalogue import load_tools
from dtdr.tools.references import as_text
from dtdr.tools.transcripts import parsed
from servers import Ask

MAX_ROUNDS = 6
MAX_TOKENS = 400

Calls = list[tuple[str, dict]]


def read_cases(path: Path, sample: int | None = None, seed: int = 0) -> list[dict]:
    """In a seeded random order, so that a smaller sample is the start of a larger one."""
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    cases = [{"id": f"{path.stem}_{number}", **json.loads(line)} for number, line in enumerate(lines, 1)]
    random.Random(seed).shuffle(cases)
    return cases[:sample]


def answer_bfcl(ask: Ask, case: dict) -> dict:
    started = time.perf_counter()
    response = ask({"messages": case["messages"], "tools": case["tools"], "max_tokens": MAX_TOKENS})
    calls = calls_in(response)
    return {
        "right": right_calls(calls, case["accept"]),
        "first_ms": (time.perf_counter() - started) * 1000,
        "calls": calls,
        "responses": [response],
    }


def answer_with_tools(ask: Ask, case: dict, tools_file: Path) -> dict:
    """The file is run anew for each case, so that none sees another's changes."""
    tools = {tool.name: tool for tool in load_tools(tools_file)}
    messages = list(case.get("messages") or [{"role": "user", "content": case["query"]}])
    body = {"tools": [tool.definition() for tool in tools.values()], "max_tokens": MAX_TOKENS}
    calls, responses, times_ms = [], [], []
    for _ in range(MAX_ROUNDS):
        started = time.perf_counter()
        responses.append(response := ask({**body, "messages": messages}))
        times_ms.append((time.perf_counter() - started) * 1000)
        if not (made := calls_in(response)):
            break
        calls += made
        messages.append(message := response["choices"][0]["message"])
        for entry, (name, arguments) in zip(message["tool_calls"], made, strict=True):
            result = _run(tools.get(name), arguments)
            messages.append({"role": "tool", "tool_call_id": entry["id"], "content": result})
    wanted, unwanted = list(case["expected"]), []
    for name, arguments in calls:
        match = next((call for call in wanted if is_call(call, tools.get(name), arguments)), None)
        wanted.remove(match) if match else unwanted.append(name)
    return {
        "right": not wanted and not unwanted,
        "wrong_write": any(name in tools and tools[name].writes for name in unwanted),
        "first_ms": times_ms[0],
        "calls": calls,
        "responses": responses,
    }


def calls_in(response: dict) -> Calls:
    entries = response["choices"][0]["message"].get("tool_calls") or []
    return [(entry["function"]["name"], _arguments(entry["function"]["arguments"])) for entry in entries]


def _arguments(text: str) -> dict:
    """Granite sometimes writes its arguments inside a string, which a lenient client would open."""
    value = parsed(text)
    value = parsed(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def _run(tool: Tool | None, arguments: dict) -> str:
    try:
        return as_text(tool.function(**arguments))
    except Exception as error:
        return f"Error: {error}"


def is_call(wanted: dict, tool: Tool | None, arguments: dict) -> bool:
    """An argument that only spells out its default counts as left out, on either side."""
    if tool is None or tool.name != wanted["name"]:
        return False
    defaults = {name: schema["default"] for name, schema in tool.properties.items() if "default" in schema}
    return _same(defaults | arguments, defaults | wanted["arguments"])


def _same(value, wanted) -> bool:
    if wanted == "*":
        return value is not None
    if isinstance(wanted, dict):
        keys = {*value, *wanted} if isinstance(value, dict) else ()
        return isinstance(value, dict) and all(_same(value.get(key), wanted.get(key)) for key in keys)
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_same, value, wanted))
    if isinstance(wanted, str):
        return isinstance(value, str) and value.casefold() == wanted.casefold()
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def is_wanted(case: dict, tools: dict[str, Tool], call: dict, by_values: bool) -> bool:
    """Whether a case of either kind wants this call, or unless `by_values`, any call to its tool."""
    name, arguments = call["name"], call["arguments"]
    if "accept" in case:
        return any(
            name in one and (not by_values or _matches(arguments, one[name])) for one in case["accept"]
        )
    wanted = [one for one in case["expected"] if one["name"] == name]
    return any(not by_values or is_call(one, tools[name], arguments) for one in wanted)


def right_tools(calls: Calls, accept: list[dict]) -> bool:
    return sorted(name for name, _ in calls) == sorted(name for wanted in accept for name in wanted)


def right_calls(calls: Calls, accept: list[dict]) -> bool:
    """As BFCL's checker has it: every wanted call, in any order, with every argument right, and no other."""
    return right_tools(calls, accept) and any(
        all(
            name in wanted and _matches(arguments, wanted[name])
            for (name, arguments), wanted in zip(order, accept, strict=True)
        )
        for order in permutations(calls)
    )


def _matches(value, allowed) -> bool:
    """In an object, each key has a list of allowed values, where "" allows leaving it out."""
    if isinstance(allowed, dict):
        options = {key: each if isinstance(each, list) else [each] for key, each in allowed.items()}
        return (
            isinstance(value, dict)
            and all(key in value or "" in each for key, each in options.items())
            and all(any(_matches(item, one) for one in options.get(key, [])) for key, item in value.items())
        )
    if isinstance(allowed, list):
        return isinstance(value, list) and len(value) == len(allowed) and all(map(_matches, value, allowed))
    if isinstance(allowed, str):
        return isinstance(value, str) and _plain(value) == _plain(allowed)
    return value == allowed and isinstance(value, bool) == isinstance(allowed, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
