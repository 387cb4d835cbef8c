"""Varies tools and dialogues at random, and words a dialogue as the messages that the model sees and writes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dialogues import Catalogue, Dialogue, Turn

from dtdr.llm.formats import Message
from dtdr.text.words import holds
from dtdr.tools.references import as_text
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

JOINS = (" and ", ", ", ". ", ", then ", ". Also ", " and then ", ". Oh and ", "; ")
ACKNOWLEDGEMENTS = ("ok", "OK", "Done", "done", "Saved", {"ok": True}, {"status": "success"}, True, None)
# How often a dialogue is given each form.
JOINED, AFTER_ANOTHER, ONLY_PLANNED, ONE_CALL_A_MESSAGE, WITHOUT_ITS_TOOL = 0.12, 0.1, 0.03, 0.12, 0.04
SEES_EVERY_TOOL = 0.5


@dataclass(frozen=True)
class Example:
    """The model sees the cards of `tools`. An assistant's message with neither text nor calls is any reply."""

    tools: set[str]
    messages: list[Message]
    is_one_by_one: bool


def restyled(tools: dict[str, Tool], rng: random.Random) -> list[Tool]:
    """In any order, with their keys as people write them or as pydantic sorts them."""
    is_sorted = rng.random() < 0.6

    def styled(schema: dict[str, Any]) -> dict[str, Any]:
        keys = sorted(schema, key=lambda key: (key == "description", key)) if is_sorted else schema
        schema = {key: schema[key] for key in keys}
        if "items" in schema:
            schema["items"] = styled(schema["items"])
        if "properties" in schema:
            schema["properties"] = {name: styled(part) for name, part in schema["properties"].items()}
        return schema

    shuffled = rng.sample(list(tools.values()), len(tools))
    return [replace(tool, parameters=styled(tool.parameters)) for tool in shuffled]


def example_of(dialogue: Dialogue, catalogue: Catalogue, rng: random.Random) -> Example:
    tools, turns = catalogue.tools, _with_another(dialogue, catalogue, rng)
    called = {call.name for turn in turns for call in turn.calls}
    if len(turns) == 1 and _only_writes(turns[0], tools) and len(called) == 1:
        if rng.random() < WITHOUT_ITS_TOOL:
            return Example(
                tools.keys() - called, [Message("user", turns[0].request), Message("assistant")], False
            )
    share = 1.0 if rng.random() < SEES_EVERY_TOOL else rng.uniform(0.3, 0.9)
    is_one_by_one = rng.random() < ONE_CALL_A_MESSAGE
    if len(turns) == 1 and rng.random() < ONLY_PLANNED:
        turns = [_planned(turns[0], tools)]
    messages = [message for turn in turns for message in _messages(turn, tools, is_one_by_one, rng)]
    return Example(called | {name for name in tools if rng.random() < share}, messages, is_one_by_one)


def _with_another(dialogue: Dialogue, catalogue: Catalogue, rng: random.Random) -> list[Turn]:
    """Now and then it is joined to another order, or follows a request that has nothing to do with it."""
    other, draw = rng.choice(catalogue.dialogues), rng.random()
    own, theirs = dialogue.turns[0], other.turns[0]
    names = {call.name for turn in dialogue.turns for call in turn.calls}
    if (
        other.system
        or not theirs.calls
        or names & {call.name for call in theirs.calls}
        or _lacks_a_value(own)
    ):
        return dialogue.turns
    if draw < AFTER_ANOTHER and theirs.reply:
        return [theirs, *dialogue.turns]
    is_order = len(dialogue.turns) == 1 and own.calls and catalogue.tools[own.calls[-1].name].writes
    if (
        draw > 1 - 3 * JOINED
        and is_order
        and len(theirs.calls) == 1
        and _only_writes(theirs, catalogue.tools)
    ):
        first, second = (theirs, own) if rng.random() < 0.5 else (own, theirs)
        request = first.request.rstrip(".?!") + rng.choice(JOINS) + second.request
        joined = Turn(request, first.calls + second.calls, first.results + second.results)
        return [joined] if len(request.split()) < 26 else dialogue.turns
    return dialogue.turns


def _only_writes(turn: Turn, tools: dict[str, Tool]) -> bool:
    return (
        bool(turn.calls) and all(tools[call.name].writes for call in turn.calls) and not _lacks_a_value(turn)
    )


def _lacks_a_value(turn: Turn) -> bool:
    return any("Ellipsis" in repr(call.arguments) for call in turn.calls)


def _planned(turn: Turn, tools: dict[str, Tool]) -> Turn:
    """As a plan that doesn't run has it: results are `$1` and `$2`. Only a look-up and its use can be shown so."""
    if len(turn.calls) != 2 or tools[turn.calls[0].name].writes:
        return turn
    look_up, use = turn.calls
    found = [name for name, value in use.arguments.items() if _is_found(value, turn.results[0], turn.request)]
    if len(found) != 1:
        return turn
    return Turn(turn.request, [look_up, Call(use.name, use.arguments | {found[0]: "$1"})], ["$1", "$2"])


def _is_found(value: Any, result: Any, request: str) -> bool:
    if isinstance(value, bool) or result is None:
        return False
    return any(holds(as_text(result), leaf) and not holds(request, leaf) for leaf in leaves(value))


def _messages(
    turn: Turn, tools: dict[str, Tool], is_one_by_one: bool, rng: random.Random
) -> Iterator[Message]:
    yield Message("user", turn.request)
    for places in _together(turn, tools, is_one_by_one):
        calls = [turn.calls[place] for place in places]
        yield Message(
            "assistant", calls=tuple(Call(call.name, _with_nulls(call.arguments)) for call in calls)
        )
        results = [turn.results[place] for place in places]
        is_unknown = any(r is None and not tools[c.name].writes for c, r in zip(calls, results, strict=True))
        if is_unknown or _lacks_a_value(Turn("", calls)):
            yield from [Message("assistant", turn.reply)] * bool(turn.reply)
            return
        for call, result in zip(calls, results, strict=True):
            stand_in = rng.choice([*ACKNOWLEDGEMENTS, call.arguments, {"status": "ok"} | call.arguments])
            yield Message("tool", as_text(stand_in if result is None else result))
    yield Message("assistant", turn.reply or "")


def _together(turn: Turn, tools: dict[str, Tool], is_one_by_one: bool) -> list[list[int]]:
    """The places of the calls in each message. A call waits for a result that it uses, and a write for any read."""

    def waits(call: Call, place: int) -> bool:
        earlier, result = turn.calls[place], turn.results[place]
        is_retry = earlier.name == call.name and "error" in as_text(result).lower()
        follows_a_read = tools[call.name].writes and not tools[earlier.name].writes
        return is_retry or follows_a_read or _is_found(call.arguments, result, turn.request)

    messages: list[list[int]] = []
    for place, call in enumerate(turn.calls):
        if messages and not is_one_by_one and not any(waits(call, earlier) for earlier in messages[-1]):
            messages[-1].append(place)
        else:
            messages.append([place])
    return messages


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_nulls(member) for name, member in value.items()}
    return (
        [_with_nulls(item) for item in value] if isinstance(value, list) else None if value is ... else value
    )
