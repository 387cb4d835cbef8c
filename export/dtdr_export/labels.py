"""Turns demonstrations' arguments into the pointer head's slots and answers."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from dtdr.retrieval.bundle import Slot
from dtdr.retrieval.features import Kind, Layout, Span, Text
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.references import mentioned, sole_reference
from dtdr.tools.schema import choices_of, parameter_schema
from dtdr.tools.tool import Call, Tool

_MIN_LABELLED_CALLS = 3
_MIN_CONSTANT_COUNT = 3
_MIN_CONSTANT_SHARE = 0.1


@dataclass
class Answer:
    slot: int
    kind: Kind
    # One entry for a single value or for each item of a list, holding every place that spells it.
    spans: list[list[Span]] = field(default_factory=list)
    is_list: bool = False
    results: list[int] = field(default_factory=list)
    constant: int = -1


@dataclass
class Example:
    text: Text
    calls: list[Call]
    used: np.ndarray
    answers: list[list[Answer]]


def find_slots(tools: Sequence[Tool], demos: Sequence[Demonstration], tokenizer: Tokenizer) -> list[Slot]:
    labelled: Counter[str] = Counter()
    uncopied: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for demo in demos:
        text = Text(demo.query, tokenizer)
        for index, call in enumerate(demo.calls):
            labelled[call.name] += index not in demo.unlabelled
            for name, value in call.arguments.items():
                if _answer(0, value, call, text, []).kind == Kind.WRITE and not mentioned(value):
                    uncopied[call.name, name].append(value)
    slots = []
    for tool in tools:
        if tool.name in labelled:
            slots.append(Slot(tool.name, None))
        if labelled[tool.name] >= _MIN_LABELLED_CALLS:
            slots += [_slot(tool, name, uncopied[tool.name, name]) for name in tool.properties]
    return slots


def _slot(tool: Tool, parameter: str, values: list[Any]) -> Slot:
    if choices := choices_of(parameter_schema(tool, parameter)):
        return Slot(tool.name, parameter, choices)
    counts = Counter(json.dumps(value) for value in values)
    least = max(_MIN_CONSTANT_COUNT, _MIN_CONSTANT_SHARE * len(values))
    return Slot(tool.name, parameter, [json.loads(value) for value, n in counts.items() if n >= least])


def label(demo: Demonstration, layout: Layout, tools: dict[str, Tool], tokenizer: Tokenizer) -> Example:
    text = Text(demo.query, tokenizer)
    answers = []
    for index, call in enumerate(demo.calls):
        of_call = []
        for row in layout.slots_of.get(call.name, []):
            slot = layout.slots[row]
            if slot.parameter is None:
                of_call.append(Answer(row, Kind.RESULT, results=list(call.needs)))
            elif index not in demo.unlabelled:
                value = call.arguments.get(slot.parameter)
                closed = bool(choices_of(parameter_schema(tools[call.name], slot.parameter)))
                of_call.append(_answer(row, value, call, None if closed else text, slot.constants))
        answers.append(of_call)
    used = np.array([text.used_by(call) for call in demo.calls], np.float32)
    return Example(text, demo.calls, used.reshape(len(demo.calls), len(text.ids)), answers)


def _answer(slot: int, value: Any, call: Call, text: Text | None, constants: list[Any]) -> Answer:
    if value is None or value in ("", [], {}):
        return Answer(slot, Kind.OMIT)
    is_list = isinstance(value, list)
    results = [number for number in mentioned(value) if number in call.needs]
    literals = [item for item in (value if is_list else [value]) if sole_reference(item) not in call.needs]
    spans = [text.find(item) if text else [] for item in literals]
    if not literals:
        return Answer(slot, Kind.RESULT, is_list=is_list, results=results)
    if all(spans):
        return Answer(slot, Kind.SPANS_AND_RESULTS if results else Kind.SPAN, spans, is_list, results)
    if value in constants:
        return Answer(slot, Kind.CONSTANT, constant=constants.index(value))
    return Answer(slot, Kind.WRITE, results=results)
