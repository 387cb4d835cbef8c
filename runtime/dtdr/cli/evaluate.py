"""`dtdr eval`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from dtdr.cli import options
from dtdr.cli.display import print_table
from dtdr.errors import DtdrError
from dtdr.progress import track

if TYPE_CHECKING:
    from dtdr.evaluation.ranking import Report


def evaluate(
    demos: Annotated[Path, Option(help="Reference plans that the bundle never trained on.")],
    bundle: options.Bundle = None,
    tools: options.Tools = None,
    method: Annotated[str, Option(help="Methods, with commas; `best`, or `all`.")] = "best",
    model: Annotated[str | None, Option(help="Also measure whole calls and plans with this model.")] = None,
    mask: Annotated[str, Option(help="Masks for the model, with commas; or `all`.")] = "hard",
    select: options.Select = "auto",
    parts: Annotated[str, Option(help="What to measure with the model.")] = "selection,arguments,plans",
    profile: options.Profile = None,
    recall: options.Recall = None,
    largest_mask: options.LargestMask = None,
    alpha: options.Alpha = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """Measure retrieval, and with --model whole plans, against reference plans."""
    from dtdr.evaluation.planning import PARTS, evaluate_planning
    from dtdr.evaluation.ranking import evaluate_ranking
    from dtdr.planning.agent import Agent
    from dtdr.planning.settings import MASKS
    from dtdr.retrieval import descriptions
    from dtdr.retrieval.retriever import METHODS, Retriever
    from dtdr.tools.catalogue import close_tools
    from dtdr.tools.demonstrations import read_demonstrations

    bundle = options.bundle_or_assistant(bundle, tools)
    cut: dict[str, Any] = {"recall": recall, "largest_mask": largest_mask, "alpha": alpha}
    retriever = Retriever.load(bundle, tools=tools or None, **cut)
    catalogue = list(retriever.tools.values())
    close_tools(catalogue)
    plans = read_demonstrations(demos, catalogue)[:limit]
    available = METHODS if bundle and not retriever.is_widened else descriptions.METHODS
    methods = _listed("--method", method, ["best", *available])
    masks, measured = _listed("--mask", mask, MASKS), _listed("--parts", parts, PARTS)
    if mask != "hard" and not model:
        raise DtdrError("--mask says what a language model sees, so it needs --model.")

    rankings, plannings = {}, {}
    for name in methods:
        chosen = None if name == "best" else name
        rankings[name] = evaluate_ranking(retriever.with_method(chosen), track(plans, name))
        for shown in masks if model else ():
            title = f"{name}, {shown}"
            with Agent(
                catalogue, bundle, model, profile, mask=shown, select=select, method=chosen, **cut
            ) as agent:
                plannings[title] = evaluate_planning(agent, track(plans, title), measured)
    if as_json:
        reports = {"retrieval": rankings, "with_model": plannings}
        print(json.dumps({"plans": len(plans), **reports}, default=asdict))
        return
    print(f"{len(plans)} plans. ± is half of a 95% interval.\n")
    _show(rankings)
    _show(plannings)
    if confusions := rankings[methods[0]].confusions:
        print(f"The worst confusions of {methods[0]}. Demonstrations that tell these apart help most.")
        rows = [[c.wanted, c.chosen, c.count, " ".join(c.example.split())[:70]] for c in confusions]
        print_table(["wanted", "chosen", "steps", "for example"], rows)


def _listed(flag: str, given: str, allowed: Sequence[str]) -> list[str]:
    names = list(allowed) if given == "all" else [name.strip() for name in given.split(",")]
    if unknown := [name for name in names if name not in allowed]:
        raise DtdrError(f"{flag} can't be {unknown[0]!r} here. Choose from {', '.join(allowed)}.")
    return names


def _show(reports: "dict[str, Report]") -> None:
    metrics: Iterable[str] = dict.fromkeys(name for report in reports.values() for name in report.metrics)
    if reports:
        rows = [[name, *(report.metrics.get(name, "-") for report in reports.values())] for name in metrics]
        print_table(["metric", *reports], rows)
        print()
