"""From tools and a few examples of each to a bundle.

1. fields.py and templates.py find each example's values in its request.
2. vocabulary.py and cues.py turn the words around them into a pattern for each tool.
3. variants.py and values.py make many requests from each example, and fitting.py fits a classifier on those.
4. calibration.py does all that again with examples held out, to see how far the classifier can be trusted.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from dtdr.errors import DtdrError
from dtdr.llm.models import report
from dtdr.retrieval.bundle import Bundle, Manifest, staged, write_bundle
from dtdr.retrieval.calibration import Calibration
from dtdr.retrieval.features import PROBE
from dtdr.retrieval.graph import general_encoder
from dtdr.retrieval.retriever import MAX_REQUEST_CHARS
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.references import mentioned
from dtdr.tools.schema import problems
from dtdr.tools.tool import Tool
from dtdr_export.widening.calibration import held_out_trials, misread_tools
from dtdr_export.widening.fitting import fit

# With more than this, or with plans of several steps, training a student learns more than widening can.
_FEW_REQUESTS_PER_TOOL = 20
_MOST_REQUESTS = 2000


def are_few(demos: Sequence[Demonstration]) -> bool:
    plans = list({demo.query: demo.calls for demo in demos if demo.calls}.values())
    tools = {call.name for calls in plans for call in calls}
    are_orders = 2 * sum(len(calls) == 1 for calls in plans) >= len(plans)
    return are_orders and len(plans) < min(_FEW_REQUESTS_PER_TOOL * len(tools), _MOST_REQUESTS)


def export_widened(tools: Sequence[Tool], demos: Sequence[Demonstration], out: Path, seed: int) -> Manifest:
    check_examples(tools, demos)
    with staged(out) as folder:
        embed = cache(general_encoder().embed)
        trials = held_out_trials(tools, demos, embed, seed)
        reader, weights = fit(tools, demos, embed, seed)
        lessons, misread = reader.lessons, misread_tools(trials)
        for pattern in lessons.patterns:
            if pattern.trust == "full" and pattern.tool in misread:
                pattern.trust = "strict"
        taught = {pattern.tool for pattern in lessons.patterns}
        manifest = Manifest(
            slots=[],
            undemonstrated=[tool.name for tool in tools if tool.name not in taught],
            uses_general_encoder=True,
            calibration=Calibration("descriptions"),
            made_with={"dtdr": version("dtdr"), "seed": seed, "examples": len(demos)},
            widened=True,
        )
        vectors = np.array([embed(demo.query) for demo in demos], np.float32)
        arrays = {"centroids": vectors, "probe": embed(PROBE), "classifier": weights}
        write_bundle(Bundle(folder, manifest, list(tools), arrays, list(demos), lessons))
    left = [
        tool.name
        for tool in tools
        if tool.name not in {p.tool for p in lessons.patterns if p.trust != "none"}
    ]
    report(f"Widened {len(demos)} examples of {len(taught)} tools.")
    if left:
        report(
            f"The model will write every call to {', '.join(left)}. Plain examples with arguments change that."
        )
    return manifest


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
