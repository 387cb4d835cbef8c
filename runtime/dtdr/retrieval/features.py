"""The graph's inputs. Training and the runtime both build them here, so that they can't differ."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from dtdr.retrieval.bundle import Slot
from dtdr.tools.references import sole_reference
from dtdr.tools.tool import Call

MAX_HISTORY_CALLS = 63
MAX_REPEATS = 7
LENGTH_BUCKETS = 12
PROBE = "Find the report from last week, then send it to Ana."

# Half of an address or of a phone number is never what was meant.
_INDIVISIBLE = re.compile(
    r"(?<![\w.+-])(?:\w[\w.+-]*@[\w.-]*\w|\+?\d+(?:-\d{2,}){1,5}(?<=\d{4})|https?://\S*[\w/])"
)

Span = tuple[int, int]  # first and last token


class Kind(IntEnum):
    """Where a parameter's value comes from."""

    OMIT = 0
    SPAN = 1
    RESULT = 2
    SPANS_AND_RESULTS = 3
    CONSTANT = 4
    WRITE = 5


def length_bucket(tokens: Any) -> Any:
    return np.searchsorted([1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50], tokens)


def with_history(request: str, called: Sequence[str]) -> str:
    """DTDR-L's input. Three calls are kept because more don't help it."""
    return f"{request} Called: {', '.join(called[-3:]) or 'nothing'}" if called else request


class Text:
    """A request and its tokens."""

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        encoding = tokenizer.encode(text)
        self.text = text
        self.ids = np.array(encoding.ids, dtype=np.int64)
        self.truncated = bool(encoding.overflowing)
        # SentencePiece counts the space before a word as part of its first token.
        self.offsets = [(end - len(text[begin:end].lstrip()), end) for begin, end in encoding.offsets]
        words = [(at, begin, end) for at, (begin, end) in enumerate(self.offsets) if end > begin]
        self.starts = {begin: at for at, begin, _ in reversed(words) if not self._inside_word(begin)}
        self.ends = {end: at for at, _, end in words if not self._inside_word(end)}

    def _inside_word(self, position: int) -> bool:
        # Latin letters and digits only: other scripts join particles to names, or use no spaces.
        pair = self.text[max(position - 1, 0) : position + 1]
        return len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < "\u0250"))

    def find(self, value: Any) -> list[Span]:
        """Every place that spells `value`, ignoring case and spacing."""
        if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
            return []
        pattern = r"\s+".join(map(re.escape, str(value).split()))
        places = (match.span() for match in re.finditer(pattern, self.text, re.IGNORECASE))
        return [(self.starts[a], self.ends[b]) for a, b in places if a in self.starts and b in self.ends]

    def copy(self, span: Span) -> str:
        runs_past_the_cut = self.truncated and span[1] == max(self.ends.values())
        end = len(self.text) if runs_past_the_cut else self.offsets[span[1]][1]
        begin = self.offsets[span[0]][0]
        for whole in _INDIVISIBLE.finditer(self.text):
            if whole.start() < end and begin < whole.end():
                begin, end = min(begin, whole.start()), max(end, whole.end())
        return self.text[begin:end]

    def used_by(self, call: Call) -> np.ndarray:
        """1 for each token that the call's arguments copy."""
        used = np.zeros(len(self.ids), dtype=np.float32)
        for value in call.arguments.values():
            for item in value if isinstance(value, list) else [value]:
                if sole_reference(item) not in call.needs:
                    for first, last in self.find(item):
                        used[first : last + 1] = 1
        return used


@dataclass
class Layout:
    """Row numbers in the graph's tables. After the tools come END, which also starts a history, and "other"."""

    tools: list[str]
    slots: list[Slot]
    rows: dict[str, int] = field(init=False)
    slots_of: dict[str, list[int]] = field(init=False)
    first_constant: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.rows = {name: row for row, name in enumerate(self.tools)}
        self.slots_of = {}
        for row, slot in enumerate(self.slots):
            self.slots_of.setdefault(slot.tool, []).append(row)
        self.first_constant = np.cumsum([0, *(len(slot.constants) for slot in self.slots)]).tolist()

    @property
    def end(self) -> int:
        return len(self.tools)

    @property
    def other(self) -> int:
        return len(self.tools) + 1

    def inputs(
        self, called: Sequence[str], used: np.ndarray, questions: Sequence[tuple[int, int]]
    ) -> dict[str, np.ndarray]:
        """`used` has a row of tokens for each call. A question is a slot, and how many calls precede it."""
        seen: Counter[str] = Counter()
        repeats = [0]
        for name in called:
            repeats.append(seen[name])
            seen[name] += 1
        # No axis of the graph may be empty, so there is always a question.
        slots, steps = zip(*questions, strict=True) if questions else ((0,), (0,))
        slot_repeats = [
            list(called[:step]).count(self.slots[slot].tool) for slot, step in zip(slots, steps, strict=True)
        ]
        return {
            "history": np.array([self.end, *(self.rows.get(name, self.other) for name in called)], np.int64),
            "repeats": np.minimum(repeats, MAX_REPEATS).astype(np.int64),
            "used": np.pad(used, ((1, 0), (0, 0))),
            "slots": np.array(slots, np.int64),
            "slot_repeats": np.minimum(slot_repeats, MAX_REPEATS).astype(np.int64),
            "slot_steps": np.array(steps, np.int64),
        }
