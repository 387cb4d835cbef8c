"""A retriever's quality with no language model. docs/results.md defines the metrics."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dtdr.evaluation.estimates import Estimate, Tally
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.plans import ready, reference_steps
from dtdr.tools.tool import END, Call

_WORST_CONFUSIONS = 10


@dataclass(frozen=True)
class Confusion:
    wanted: str
    chosen: str
    count: int
    example: str


@dataclass(frozen=True)
class Report:
    metrics: dict[str, Estimate]
    confusions: list[Confusion] = field(default_factory=list)


def evaluate_ranking(retriever: Retriever, demos: Iterable[Demonstration]) -> Report:
    tally = Tally()
    confusions: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    for plan, demo in enumerate(demos):
        best_after = {}
        for called, acceptable in reference_steps(demo.calls):
            chances = retriever.probabilities(demo.query, called)
            names = [name for name, _ in retriever.ranking(chances)]
            rank = next(place for place, name in enumerate(names, 1) if name in acceptable)
            mask = retriever.mask(demo.query, chances)
            best_after[tuple(called)] = names[0]
            tally.add(plan, "mrr", 1 / rank)
            tally.add(plan, "top_1", rank == 1)
            tally.add(plan, "top_5_of_calls", rank <= 5 and END not in acceptable, END not in acceptable)
            tally.add(plan, "f1", len(acceptable & set(names[: len(acceptable)])) / len(acceptable))
            tally.add(plan, "mask_recall", rank <= len(mask))
            tally.add(plan, "mask_size", len(mask))
            if rank > 1:
                confusions[names[rank - 1], names[0]] += 1
                examples.setdefault((names[rank - 1], names[0]), demo.query)
        tally.add(plan, "whole_plan", is_valid_order(_free_run(retriever, demo, best_after), demo.calls))
    worst = confusions.most_common(_WORST_CONFUSIONS)
    return Report(tally.estimates(), [Confusion(*pair, count, examples[pair]) for pair, count in worst])


def _free_run(retriever: Retriever, demo: Demonstration, known: dict[tuple[str, ...], str]) -> list[str]:
    """The retriever's own plan, cut short once it holds a call that the reference doesn't."""
    called: list[str] = []
    while Counter(called) <= Counter(call.name for call in demo.calls):
        name = (
            known.get(tuple(called)) or retriever.names[retriever.probabilities(demo.query, called).argmax()]
        )
        if name == END:
            break
        called.append(name)
    return called


def is_valid_order(names: Sequence[str], reference: Sequence[Call]) -> bool:
    """Which of two calls to one tool a name stands for shows only later, so every reading is kept."""
    readings: set[frozenset[int]] = {frozenset()}
    for name in names:
        readings = {made | {index} for made in readings for index in _distinct_ready(reference, made, name)}
    return bool(readings) and len(names) == len(reference)


def _distinct_ready(calls: Sequence[Call], made: frozenset[int], name: str) -> Iterable[int]:
    """Calls that the same later calls wait for are interchangeable: one stands for them all."""
    return {
        tuple(index + 1 in later.needs for later in calls): index
        for index in ready(calls, made)
        if calls[index].name == name
    }.values()
