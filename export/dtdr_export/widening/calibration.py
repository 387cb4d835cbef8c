"""Which tools can be trusted with wording that they never saw. Examples are held out with all their variants."""

from collections import Counter
from collections.abc import Sequence

from dtdr.progress import track
from dtdr.tools.demonstrations import Demonstration, request_key
from dtdr.tools.tool import Tool
from dtdr_export.widening.fitting import NOW, Embed, fit, learn, widen
from dtdr_export.widening.variants import Variant

_FOLDS = 3
_MOST_WRONG = 0.1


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


def misread_tools(tools: Sequence[Tool], demos: Sequence[Demonstration], embed: Embed, seed: int) -> set[str]:
    """Those for which a reader was too often sure and wrong."""
    variants = list(widen(learn(tools, demos), seed))
    variants += [(demo, Variant(demo.query, None, [])) for demo in demos if not demo.calls]
    sure: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for held_out in track(folds(demos), "Holding out examples"):
        kept = [demo for demo in demos if demo not in held_out]
        if not held_out or not any(demo.calls for demo in kept):
            continue
        reader, _ = fit(tools, kept, embed, seed)
        for source, variant in variants:
            if source in held_out:
                order = reader.order(variant.text, NOW)
                if order.call and not order.doubt:
                    sure[order.call.name] += 1
                    wrong[order.call.name] += [order.call] != variant.calls
    return {tool for tool, count in wrong.items() if count > _MOST_WRONG * sure[tool]}
