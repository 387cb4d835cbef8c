"""Reads the pointer head: where each of a call's values comes from, and how likely that is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dtdr.retrieval.calibration import Curve, read_curve
from dtdr.retrieval.features import MAX_HISTORY_CALLS, Kind, Span, Text, length_bucket
from dtdr.retrieval.graph import Arrays, Student, sigmoid, softmax
from dtdr.tools.references import escape
from dtdr.tools.schema import parameter_schema, types_of, value_problems
from dtdr.tools.tool import Call, Tool

_EDGE_CANDIDATES = 8
_SPAN_CANDIDATES = 4
_LENGTH_WEIGHT = 0.5
_SURE_NEED = 0.9


@dataclass(frozen=True)
class Guess:
    """`results` are call numbers. `literal` is plain text, except that written text spells its own `$N`."""

    kind: Kind
    probability: float
    literal: Any = None
    results: list[int] = field(default_factory=list)
    is_list: bool = False

    def value(self, needs: Sequence[int]) -> Any:
        """As it stands in a call with these `needs`."""
        if self.kind == Kind.WRITE:
            return self.literal if self.results else escape(self.literal, needs)
        references, literal = [f"${number}" for number in self.results], escape(self.literal, needs)
        if self.is_list:
            return references + (literal or [])
        return " ".join(references) if references else literal


@dataclass(frozen=True)
class Pointing:
    """For each parameter, its guesses, best first, and the calibrated chance that the best is right."""

    guesses: dict[str, list[Guess]]
    confidence: dict[str, float]
    needs: list[int]


def point(
    student: Student, request: str, done: Sequence[Call], tool: Tool, accuracy: Curve
) -> Pointing | None:
    layout = student.layout
    rows = layout.slots_of.get(tool.name)
    if not rows or len(done) > MAX_HISTORY_CALLS:
        return None
    outputs, text = student.outputs(request, done, rows), student.read(request)
    guesses, needs = {}, []
    for question, row in enumerate(rows):
        slot = layout.slots[row]
        answer = {
            name: outputs[name][question] for name in ("kind", "edges", "length", "constant", "results")
        }
        answer["results"] = sigmoid(answer["results"][1:])
        if slot.parameter is None:
            needs = _likely(answer["results"], _SURE_NEED)
        elif slot.parameter in tool.properties:
            answer["constant"] = answer["constant"][
                layout.first_constant[row] : layout.first_constant[row + 1]
            ]
            schema = parameter_schema(tool, slot.parameter)
            guesses[slot.parameter] = _guesses(answer, text, slot.constants, schema)
    confidence = {name: read_curve(accuracy, found[0].probability) for name, found in guesses.items()}
    return Pointing(guesses, confidence, needs)


def _guesses(answer: Arrays, text: Text, constants: list[Any], schema: dict[str, Any]) -> list[Guess]:
    kinds, types = softmax(answer["kind"]), types_of(schema)
    is_list = "array" in types and "string" not in types
    item_types = types_of(schema.get("items") or {}, schema) if is_list else types
    spans = _best_spans(answer, text)
    copies: list[tuple[Any, float]] = [(_typed(copy, item_types), chance) for copy, chance in spans]
    if is_list:
        copies = [([copy], chance) for copy, chance in copies[:1]]
        if items := _list_items(answer["edges"][2:], text):
            copies = [
                ([_typed(item, item_types) for item in dict.fromkeys(map(text.copy, items[0]))], items[1])
            ]
    results, results_chance = _results(answer["results"], is_list)

    found = [
        Guess(Kind.OMIT, kinds[Kind.OMIT]),
        Guess(Kind.WRITE, kinds[Kind.WRITE], results=_likely(answer["results"])),
    ]
    found += [Guess(Kind.SPAN, kinds[Kind.SPAN] * chance, copy, is_list=is_list) for copy, chance in copies]
    if constants:
        chances = kinds[Kind.CONSTANT] * softmax(answer["constant"])
        found += [Guess(Kind.CONSTANT, *pair) for pair in zip(chances, constants, strict=True)]
    if results:
        found.append(Guess(Kind.RESULT, kinds[Kind.RESULT] * results_chance, None, results, is_list))
    if results and is_list and copies:
        chance = kinds[Kind.SPANS_AND_RESULTS] * results_chance * copies[0][1]
        found.append(Guess(Kind.SPANS_AND_RESULTS, chance, copies[0][0], results, True))
    found.sort(key=lambda guess: -guess.probability)
    return [
        guess
        for guess in found
        if guess.literal is None or (guess.probability > 1e-3 and not value_problems(schema, guess.literal))
    ]


def _best_spans(answer: Arrays, text: Text) -> list[tuple[str, float]]:
    """The likeliest texts. Places that spell the same text add up."""
    if not text.starts or not text.ends:
        return []
    starts, ends = (
        np.array(sorted(tokens.values(), key=lambda token: -logits[token])[:_EDGE_CANDIDATES])
        for tokens, logits in ((text.starts, answer["edges"][0]), (text.ends, answer["edges"][1]))
    )
    lengths = ends[None] - starts[:, None] + 1
    scores = answer["edges"][0][starts][:, None] + answer["edges"][1][ends]
    scores = np.where(lengths > 0, scores + _LENGTH_WEIGHT * answer["length"][length_bucket(lengths)], -1e4)
    chances = softmax(scores.ravel()).reshape(scores.shape)
    spellings: dict[str, str] = {}
    totals: dict[str, float] = defaultdict(float)
    for start, end in sorted(np.argwhere((chances > 1e-3) & (lengths > 0)), key=lambda at: -chances[*at]):
        copy = text.copy((starts[start], ends[end]))
        totals[spellings.setdefault(copy.casefold(), copy)] += chances[start, end]
    return sorted(totals.items(), key=lambda item: -item[1])[:_SPAN_CANDIDATES]


def _list_items(edges: np.ndarray, text: Text) -> tuple[list[Span], float] | None:
    chances = sigmoid(edges)
    starts = [token for token in sorted(text.starts.values()) if chances[0, token] > 0.5]
    items = []
    for start, limit in zip(starts, [*starts[1:], len(text.ids)], strict=False):
        if ends := [token for token in sorted(text.ends.values()) if start <= token < limit]:
            # The first likely end, since a later one closes some other value.
            items.append((start, max(ends, key=lambda token: min(chances[1, token], 0.4))))
    return (items, float(np.maximum(chances, 1 - chances).prod())) if items else None


def _likely(chances: np.ndarray, least: float = 0.5) -> list[int]:
    return [int(index) + 1 for index in np.flatnonzero(chances > least)]


def _results(chances: np.ndarray, is_list: bool) -> tuple[list[int], float]:
    if not len(chances):
        return [], 0.0
    best = int(chances.argmax())
    if not is_list:
        return [best + 1], float(chances[best] / max(chances.sum(), 0.5))
    chosen = _likely(chances) or [best + 1]
    return chosen, float(np.maximum(chances, 1 - chances).prod())


def _typed(copy: str, types: set[str]) -> Any:
    """A number, where the schema wants one and the text is one. The schema refuses anything else."""
    if "string" not in types and len(copy) < 20 and copy.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(copy) if "." in copy else int(copy)
    return copy
