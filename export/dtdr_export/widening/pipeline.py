"""From tools and a few examples of each to a bundle.

1. fields.py and templates.py find each example's values in its request.
2. vocabulary.py and cues.py turn the words around them into a pattern for each tool.
3. variants.py and values.py make many requests from each example, and fitting.py fits a classifier on those.
4. calibration.py does all that again with examples held out, to see how far each tool can be trusted.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from dtdr.errors import DtdrError
from dtdr.llm.models import report
from dtdr.retrieval.bundle import Bundle, Manifest, staged, write_bundle
from dtdr.retrieval.calibration import DEFAULT_LARGEST_MASK, Calibration
from dtdr.retrieval.features import PROBE
from dtdr.retrieval.graph import general_encoder
from dtdr.retrieval.orders.patterns import Pattern
from dtdr.retrieval.retriever import MAX_REQUEST_CHARS
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.references import mentioned
from dtdr.tools.schema import problems
from dtdr.tools.tool import Tool
from dtdr_export.widening.calibration import misread_tools
from dtdr_export.widening.fitting import fit

# With more requests a tool than this, training a student learns more. It also does for plans of several steps.
_FEW_CALLS, _FEW_WITH_LOOK_UPS = 20, 6
_MOST_REQUESTS, _MOST_TOOLS = 2000, 200
_MOST_LISTED = 10


def are_few(demos: Sequence[Demonstration]) -> bool:
    plans = list({demo.query: demo for demo in demos if demo.calls}.values())
    tools = {call.name for plan in plans for call in plan.calls}
    orders = [plan for plan in plans if len(plan.asked_for) == 1 and not plan.unlabelled]
    if len(plans) >= _MOST_REQUESTS or len(tools) > _MOST_TOOLS or 2 * len(orders) < len(plans):
        return False
    are_single_calls = 2 * sum(len(plan.calls) == 1 for plan in orders) >= len(plans)
    return len(plans) < len(tools) * (_FEW_CALLS if are_single_calls else _FEW_WITH_LOOK_UPS)


def export_widened(
    tools: Sequence[Tool],
    demos: Sequence[Demonstration],
    out: Path,
    seed: int,
    largest_mask: int = DEFAULT_LARGEST_MASK,
) -> Manifest:
    check_examples(tools, demos)
    with staged(out) as folder:
        embed = cache(general_encoder().embed)
        misread = misread_tools(tools, demos, embed, seed)
        reader, weights = fit(tools, demos, embed, seed)
        lessons = reader.lessons
        for pattern in lessons.patterns:
            if pattern.trust == "full" and pattern.tool in misread:
                pattern.trust = "strict"
        taught = {pattern.tool for pattern in lessons.patterns}
        manifest = Manifest(
            slots=[],
            undemonstrated=[tool.name for tool in tools if tool.name not in taught],
            uses_general_encoder=True,
            calibration=Calibration("descriptions", largest_mask=largest_mask),
            made_with={"dtdr": version("dtdr"), "seed": seed, "examples": len(demos)},
            widened=True,
        )
        vectors = np.array([embed(demo.query) for demo in demos], np.float32)
        arrays = {"centroids": vectors, "probe": embed(PROBE), "classifier": weights}
        write_bundle(Bundle(folder, manifest, list(tools), arrays, list(demos), lessons))
    _report(tools, lessons.patterns, len(demos))
    return manifest


def _report(tools: Sequence[Tool], patterns: Sequence[Pattern], examples: int) -> None:
    trust = {pattern.tool: pattern.trust for pattern in patterns}
    report(f"Widened {examples} examples of {len(patterns)} tools.")
    if strict := [name for name in trust if trust[name] == "strict"]:
        report(f"Only the plainest orders skip the model for {_listed(strict)}. More examples change that.")
    if left := [tool.name for tool in tools if trust.get(tool.name, "none") == "none"]:
        report(f"The model writes every call to {_listed(left)}. Plain examples with arguments change that.")


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def check_examples(tools: Sequence[Tool], demos: Sequence[Demonstration]) -> None:
    """Among a few examples, one that is wrong would be a large part of what is learned."""
    by_name = {tool.name: tool for tool in tools}
    for demo in demos:
        place = demo.place or f"The example {demo.query[:60]!r}"
        if len(demo.query) > MAX_REQUEST_CHARS:
            raise DtdrError(f"{place}: the request is longer than {MAX_REQUEST_CHARS:,} characters.")
        for index, call in enumerate(demo.calls):
            pending = [number for number in mentioned(call.arguments) if number in call.needs]
            if index not in demo.unlabelled and (
                found := problems(by_name[call.name], call.arguments, pending)
            ):
                raise DtdrError(f"{place}: call {index + 1} doesn't fit {call.name}: {found[0]}.")
    if not any(demo.calls for demo in demos):
        raise DtdrError("No demonstration makes a call. Write about three for each tool.")
