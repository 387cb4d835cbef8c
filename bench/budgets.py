"""Steps under a deadline of 70% of the free median with `--select model`, then memory over 200 requests.

python bench/budgets.py --bundle B --demos test.jsonl
"""

import argparse
import json
from pathlib import Path

import numpy as np

from dtdr import Agent
from dtdr.budget.device import rss_mb
from dtdr.evaluation.timing import read_requests
from dtdr.progress import track


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--requests", type=int, default=12, help="for the deadline")
    parser.add_argument("--memory-requests", type=int, default=200)
    options = parser.parse_args()
    requests = read_requests(options.demos)

    def planned(step_ms: float | None) -> tuple[list, int]:
        with Agent(bundle=options.bundle, model=options.model, select="model", step_ms=step_ms) as agent:
            outcomes = [agent.plan(text) for text in track(requests[: options.requests], "Planning")]
        return [step for outcome in outcomes for step in outcome.steps], sum(len(o.calls) for o in outcomes)

    free_steps, free_calls = planned(None)
    step_ms = 0.7 * float(np.median([step.total_ms for step in free_steps]))
    steps, calls = planned(step_ms)
    report = {
        "step_ms": round(step_ms),
        "within_1.2_times": np.mean([step.total_ms <= 1.2 * step_ms for step in steps]),
        "unmarked_misses": sum(step.total_ms > step_ms and not step.over_budget for step in steps),
        "steps_with_the_model": np.mean([step.prompt_tokens > 0 for step in steps]),
        "calls_kept": calls / free_calls,
        "rss_mb_every_40": [],
    }
    with Agent(bundle=options.bundle, model=options.model) as agent:
        for number in track(range(options.memory_requests), "Watching memory"):
            agent.plan(requests[number % len(requests)])
            if number % 40 == 39:
                report["rss_mb_every_40"].append(round(rss_mb(), 1))
    print(json.dumps(report))


if __name__ == "__main__":
    main()
