"""Learning on the device: approved plans add transition counts, as DTDR-C's demonstrations do.

Each plan is a cluster of its own, since one correction would drown among a bundle's thousands of counts.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from dtdr.assistant.matching import fold, key_words
from dtdr.assistant.storage.journal import locked
from dtdr.errors import DtdrError
from dtdr.files import read_json, write_atomically
from dtdr.tools.references import sole_reference, strings_in
from dtdr.tools.tool import END, Call

VERSION = 1
MAX_PLANS = 1000
# Against the retriever's half a count, approvals tip a close choice, and one correction overrules it.
_APPROVALS_COUNT, _CORRECTION_COUNT = 0.2, 2.0
_UNRELATED_COSINE, _SAME_COSINE = 0.7, 0.9
_COMPARED_PLANS = 8


@dataclass
class Plan:
    query: str
    calls: list[Call]
    corrected: bool = False


@dataclass
class Memory:
    plans: list[Plan] = field(default_factory=list)
    # The latest request, if it was declined or undone: the next one may be its correction.
    rejected: Plan | None = None


class Lessons:
    """The stored plans."""

    def __init__(self, state: Path) -> None:
        self._state, self.path = state, state / "learned.json"

    def read(self) -> Memory:
        if not self.path.exists():
            return Memory()
        advice = "`dtdr learned --erase` starts afresh."

        def plan(entry: dict) -> Plan:
            return Plan(str(entry["query"]), [Call(**call) for call in entry["calls"]], entry["corrected"])

        try:
            stored = read_json(self.path)
            if stored["version"] != VERSION:
                raise DtdrError(f"{self.path} was written by another version of dtdr.")
            return Memory(list(map(plan, stored["plans"])), stored["rejected"] and plan(stored["rejected"]))
        except DtdrError as error:
            raise DtdrError(f"{error} {advice}") from error
        except (KeyError, TypeError) as error:
            raise DtdrError(f"{self.path} is damaged. {advice}") from error

    def approve(self, plan: Plan) -> None:
        with locked(self._state):
            memory = self.read()
            new = [plan]
            if memory.rejected and _corrects(plan, memory.rejected):
                new.append(Plan(memory.rejected.query, plan.calls, corrected=True))
            for each in new:
                each.corrected |= any(old.corrected and _same(old, each) for old in memory.plans)
                memory.plans = [old for old in memory.plans if old.query != each.query] + [each]
            self._write(Memory(memory.plans[-MAX_PLANS:]))

    def reject(self, request: str, calls: Sequence[Call] = ()) -> None:
        with locked(self._state):
            plans = self.read().plans
            rejected = next((plan for plan in plans if plan.query == request), Plan(request, list(calls)))
            self._write(Memory([plan for plan in plans if plan is not rejected], rejected))

    def erase(self) -> None:
        with locked(self._state):
            self.path.unlink(missing_ok=True)

    def _write(self, memory: Memory) -> None:
        write_atomically(self.path, json.dumps({"version": VERSION, **asdict(memory)}).encode())


class Counts:
    """What `Retriever.learned` takes."""

    def __init__(self, plans: list[Plan], embed: Callable[[str], np.ndarray]) -> None:
        self._plans, self._embed = plans, embed
        self._similar = lru_cache(1)(self._find_similar)

    def counts(self, request: str, called: Sequence[str]) -> dict[str, float]:
        counts: dict[str, float] = defaultdict(float)
        for plan, likeness in self._similar(request):
            names = [*(call.name for call in plan.calls), END]
            if len(called) < len(names) and names[: len(called)] == list(called):
                count = likeness * (_CORRECTION_COUNT if plan.corrected else _APPROVALS_COUNT)
                counts[names[len(called)]] = max(counts[names[len(called)]], count)
        return counts

    def _find_similar(self, request: str) -> list[tuple[Plan, float]]:
        """Shared words pick the few plans that are worth embedding."""
        said = set(key_words(request))
        shared = [(len(said & set(key_words(plan.query))), plan) for plan in self._plans]
        nearest = sorted((pair for pair in shared if pair[0]), key=lambda pair: pair[0])[-_COMPARED_PLANS:]
        vector, similar = self._embed(request), []
        for _, plan in nearest:
            cosine = float(vector @ self._embed(plan.query))
            # A much longer request asks for more, and must not end where this plan did.
            fullness = min(1.0, 1.4 * len(plan.query) / len(request)) ** 4
            similar.append(
                (plan, fullness * float(np.interp(cosine, (_UNRELATED_COSINE, _SAME_COSINE), (0, 1))))
            )
        return similar


class Forced:
    """Counts that leave no choice: the user named the tools."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [*names, END]

    def counts(self, request: str, called: Sequence[str]) -> dict[str, float]:
        return {self._names[min(len(called), len(self._names) - 1)]: 1000.0}


def _same(one: Plan, other: Plan) -> bool:
    return one.query == other.query and [c.name for c in one.calls] == [c.name for c in other.calls]


def _corrects(plan: Plan, rejected: Plan) -> bool:
    """Other tools, with values that the rejected request gave too."""
    values = [text for call in plan.calls for text in strings_in(call.arguments) if not sole_reference(text)]
    differs = [call.name for call in plan.calls] != [call.name for call in rejected.calls]
    return differs and bool(values) and all(fold(value) in fold(rejected.query) for value in values)
