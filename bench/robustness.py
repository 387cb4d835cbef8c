"""How the retriever copes with few, corrupted or incomplete demonstrations.

    python bench/robustness.py SET WORK [--runs 50 all corrupted-200 unseen-all] [--plot curve.png]

SET holds tools.json, train.jsonl and test.jsonl. A run trains on that many demonstrations, from the start of
the file. Bundles already in WORK are used again.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path

from dtdr import Retriever, Tool
from dtdr.evaluation.ranking import evaluate_ranking
from dtdr.evaluation.timing import new_figure, save_figure
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import Demonstration, read_demonstrations

SHARE = 0.2
METHODS = (None, "sequence", "linear", "clusters")


def corrupted(demos: list[Demonstration], rng: random.Random) -> list[Demonstration]:
    """A fifth of the requests get another request's plan."""
    wrong = set(rng.sample(range(len(demos)), round(SHARE * len(demos))))
    return [replace(rng.choice(demos), query=d.query) if row in wrong else d for row, d in enumerate(demos)]


def hidden_tools(tools: list[Tool]) -> set[str]:
    return {tool.name for tool in random.Random(0).sample(tools, round(SHARE * len(tools)))}


def uses(demo: Demonstration, names: set[str]) -> bool:
    return any(call.name in names for call in demo.calls)


def build(run: str, tools: list[Tool], demos: list[Demonstration], folder: Path) -> None:
    from dtdr_export.pipeline import Recipe, export

    fault, _, count = run.rpartition("-")
    demos = demos if count == "all" else demos[: int(count)]
    if fault == "corrupted":
        demos = corrupted(demos, random.Random(0))
    elif fault == "unseen":
        hidden = hidden_tools(tools)
        tools, demos = [t for t in tools if t.name not in hidden], [d for d in demos if not uses(d, hidden)]
    export(tools, demos, folder, Recipe())


def mrr(retriever: Retriever, demos: list[Demonstration]) -> float:
    return evaluate_ranking(retriever, demos).metrics["mrr"].value


def plot(report: dict[str, dict[str, float]], total: int, path: Path) -> None:
    sizes = {run: total if run == "all" else int(run) for run in report if run == "all" or run.isdigit()}
    figure = new_figure(path)
    axes = figure.subplots()
    for method in report["all"]:
        axes.plot(list(sizes.values()), [report[run][method] for run in sizes], marker="o", label=method)
    axes.axhline(report["none"]["best"], color="grey", linestyle="--", label="no demonstrations")
    axes.set(xscale="log", xlabel="demonstrations", ylabel="test MRR")
    axes.set_xticks(list(sizes.values()), map(str, sizes.values()))
    axes.minorticks_off()
    figure.legend(loc="outside right upper", frameon=False)
    save_figure(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--runs", nargs="+", default=["50", "150", "400", "all", "corrupted-all", "unseen-all"]
    )
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    tools = load_tools(options.set / "tools.json")
    training, test = (read_demonstrations(options.set / f"{part}.jsonl", tools) for part in ("train", "test"))

    report = {"none": {"best": mrr(Retriever.load(tools=tools), test)}}
    for run in options.runs:
        if not (folder := options.work / run).exists():
            build(run, tools, training, folder)
        retriever = Retriever.load(folder, tools=tools)
        report[run] = {method or "best": mrr(retriever.with_method(method), test) for method in METHODS}
        if run.startswith("unseen"):
            known = [demo for demo in test if not uses(demo, hidden_tools(tools))]
            report[run]["plans with unseen tools"] = mrr(retriever, [d for d in test if d not in known])
            report[run]["other plans"] = mrr(retriever, known)
            report[run]["other plans, before adding"] = mrr(Retriever.load(folder), known)
    print(json.dumps(report, indent=1))
    if options.plot:
        plot(report, len(training), options.plot)


if __name__ == "__main__":
    main()
