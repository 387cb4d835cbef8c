"""How many requests a widened bundle serves with no language model, and how often it is wrong.

    python bench/teaching.py bench/cases/bank.jsonl bench/cases/car.jsonl

Each file of cases has its tools (.py) and its examples (.demos.jsonl) beside it.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from dtdr import Retriever
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import read_demonstrations
from dtdr_export.pipeline import Recipe, export
from scoring import is_call, read_cases


def measure(path: Path, folder: Path) -> dict:
    tools = load_tools(path.with_suffix(".py"))
    started = time.process_time()
    export(tools, read_demonstrations(path.with_suffix(".demos.jsonl"), tools), folder, Recipe())
    export_s = time.process_time() - started
    retriever, answers, times_ms = Retriever.load(folder), [], []
    for case in read_cases(path):
        started = time.perf_counter()
        calls = retriever.sure_calls(case.get("query") or case["messages"][-1]["content"]) or []
        times_ms.append((time.perf_counter() - started) * 1000)
        is_right = len(calls) == len(case["expected"]) and all(
            is_call(wanted, retriever.tools[call.name], call.arguments)
            for wanted, call in zip(case["expected"], calls, strict=True)
        )
        answers.append((case["kind"] == "single", bool(calls), is_right))
    return {
        "cases": len(answers),
        "plain_orders": sum(is_plain for is_plain, _, _ in answers),
        "plain_orders_served": sum(map(all, answers)),
        "sure": sum(is_sure for _, is_sure, _ in answers),
        "sure_and_wrong": sum(is_sure and not is_right for _, is_sure, is_right in answers),
        "median_ms": round(statistics.median(times_ms), 1),
        "export_processor_s": round(export_s),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    for path in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"set": path.stem, **measure(path, Path(folder) / "bundle")}))


if __name__ == "__main__":
    main()
