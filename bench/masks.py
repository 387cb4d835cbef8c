"""The paper's claim: does a new mask on every step help the model to choose the next tool?

    python bench/masks.py --bundle B --demos test.jsonl --steps 200

The model chooses alone, after the reference's calls so far. Each answer is added to the log as it comes.
"""

import argparse
import json
from pathlib import Path

from dtdr import Agent
from dtdr.evaluation.estimates import Tally
from dtdr.planning.conversation import Conversation, Turn
from dtdr.progress import track
from dtdr.tools.demonstrations import read_demonstrations
from dtdr.tools.plans import acceptable

CONDITIONS = {
    "none": {"mask": "none"},
    "static": {"method": "static-graph"},
    "cut": {},
    "rebuilt": {},
}


def run(condition: str, options: argparse.Namespace, logged: dict[tuple, dict]) -> dict:
    tally, steps = Tally(), 0
    agent = Agent(bundle=options.bundle, model=options.model, select="model", **CONDITIONS[condition])
    with agent, options.log.open("a") as log:
        agent.planner.model.engine.can_hide = condition != "rebuilt"
        agent.planner.warm_up(agent.retriever)
        demos = read_demonstrations(options.demos, list(agent.retriever.tools.values()))
        for plan, demo in enumerate(track(demos, condition)):
            for made in range(len(demo.calls) + 1):
                if (key := (condition, plan, made)) not in logged:
                    conversation = Conversation([Turn.planned(demo.query, demo.calls[:made])])
                    name, step = agent.planner.select(conversation, agent.retriever)
                    wanted = acceptable(demo.calls, range(made))
                    logged[key] = {
                        "right": name in wanted,
                        "retriever_right": step.offered[0] in wanted,
                        "mask_size": len(step.offered),
                        "read_tokens": step.prompt_tokens - step.cached_tokens,
                        "ms": step.total_ms,
                    }
                    print(json.dumps([key, logged[key]]), file=log, flush=True)
                for metric, value in logged[key].items():
                    tally.add(plan, metric, value)
            if (steps := steps + len(demo.calls) + 1) >= options.steps:
                break
    return {"steps": steps, **{name: str(estimate) for name, estimate in tally.estimates().items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bundle", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--log", type=Path, default=Path("build/masks.jsonl"))
    options = parser.parse_args()
    options.log.parent.mkdir(parents=True, exist_ok=True)
    options.log.touch()
    logged = {tuple(key): entry for key, entry in map(json.loads, options.log.read_text().splitlines())}
    for condition in options.conditions:
        print(json.dumps({condition: run(condition, options, logged)}), flush=True)


if __name__ == "__main__":
    main()
