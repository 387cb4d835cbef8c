"""A retrieval step against one decoded token, interleaved in one run.

python bench/retrieval_cost.py --tools tools.json --demos test.jsonl [--bundle B]
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dtdr import Agent
from dtdr.tools.demonstrations import read_demonstrations
from dtdr.tools.plans import reference_steps


def timed_ms(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--requests", type=int, default=40)
    options = parser.parse_args()
    times: dict[str, list[float]] = {"retrieval_ms": [], "token_ms": []}
    with Agent(options.tools, options.bundle, options.model) as agent:
        engine = agent.planner.model.engine
        prompt = engine.tokenize("one two three " * 100)
        engine.evaluate(prompt[:32])
        for demo in read_demonstrations(options.demos, agent.retriever.tools.values())[: options.requests]:
            for called, _ in reference_steps(demo.calls):
                times["retrieval_ms"].append(timed_ms(agent.retriever.rank, demo.query, called))
                times["token_ms"].append(timed_ms(engine.evaluate, prompt[: 33 + len(called)]))
    statistics = {"mean": np.mean, "p50": np.median, "p95": lambda values: np.percentile(values, 95)}
    print(
        json.dumps({name: {s: round(f(ms), 1) for s, f in statistics.items()} for name, ms in times.items()})
    )


if __name__ == "__main__":
    main()
