"""How sure the classifier must be. It is measured only on examples that were held out with all their variants."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dtdr.progress import track
from dtdr.retrieval.orders.reader import OrderReader
from dtdr.tools.demonstrations import Demonstration, request_key
from dtdr.tools.tool import Tool
from dtdr_export.widening.fitting import NOW, Embed, fit, learn, widen
from dtdr_export.widening.variants import Variant

_FOLDS = 3
_CHANCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_WRONG = 0.03
# Until this many held-out examples say otherwise, the classifier must be nearly certain.
_ENOUGH_EXAMPLES, _WARY_CHANCE = 12, 0.9


@dataclass(frozen=True)
class Trial:
    """A held-out request that the reader read whole. The variants of one example have a `weight` of 1 in all."""

    chance: float
    is_right: bool
    weight: float


def folds(demos: Sequence[Demonstration]) -> list[list[Demonstration]]:
    """Each tool's examples are dealt out in turn. Copies of one request stay together."""
    dealt: Counter[str] = Counter()
    places: dict[str, int] = {}
    for demo in demos:
        if (key := request_key(demo.query)) not in places:
            tool = demo.calls[-1].name if demo.calls else ""
            places[key] = dealt[tool] % _FOLDS
            dealt[tool] += 1
    return [[demo for demo in demos if places[request_key(demo.query)] == fold] for fold in range(_FOLDS)]


def held_out_trials(
    tools: Sequence[Tool], demos: Sequence[Demonstration], embed: Embed, seed: int
) -> list[Trial]:
    variants = list(widen(learn(tools, demos), seed))
    variants += [(demo, Variant(demo.query, None, [])) for demo in demos if not demo.calls]
    counts = Counter(source.query for source, _ in variants)
    trials = []
    for held_out in track(folds(demos), "Holding out examples"):
        kept = [demo for demo in demos if demo not in held_out]
        if not held_out or not any(demo.calls for demo in kept):
            continue
        reader, _ = fit(tools, kept, embed, seed)
        for source, variant in variants:
            # A joined variant holds a second example, which may have been trained on.
            if source in held_out and (variant.tool or variant.calls == []):
                trials += _tried(reader, variant, 1 / counts[source.query])
    return trials


def _tried(reader: OrderReader, variant: Variant, weight: float) -> list[Trial]:
    order = reader.order(variant.text, NOW)
    return [Trial(order.chance, [order.call] == variant.calls, weight)] if order.is_whole else []


def sure_chance(trials: Sequence[Trial], examples: int) -> float:
    """The lowest chance from which held-out requests are nearly always right."""
    for chance in _CHANCES:
        passed = [trial for trial in trials if trial.chance >= chance]
        wrong = sum(trial.weight for trial in passed if not trial.is_right)
        is_shown = examples >= _ENOUGH_EXAMPLES and passed
        if wrong <= _MOST_WRONG * sum(t.weight for t in passed) and (is_shown or chance >= _WARY_CHANCE):
            return chance
    return _CHANCES[-1]
