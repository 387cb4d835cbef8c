"""The time of dtdr's plans, against llama.cpp writing the same calls with every tool already in its cache.

    python bench/compare.py --tools tools.json --demos test.jsonl [--bundle B]

The rival is fed dtdr's calls a token at a time, in the model's own format, and pays nothing for sampling.
"""

import argparse
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dtdr import Agent, Call, Tool
from dtdr.evaluation.estimates import Tally
from dtdr.evaluation.planning import score_plan
from dtdr.llm.engine import Engine
from dtdr.llm.formats import Message, format_of
from dtdr.planning.conversation import Turn
from dtdr.progress import track
from dtdr.tools.demonstrations import read_demonstrations


class Replay:
    def __init__(self, engine: Engine, tools: Sequence[Tool]) -> None:
        self._engine, self._format = engine, format_of(engine)
        self._cards = list(map(self._format.card, tools))
        self.ms("Hello", [])

    def ms(self, request: str, calls: Sequence[Call]) -> float:
        """Calls that don't wait for each other share a message."""
        started, messages = time.perf_counter(), [Message("user", request)]
        for numbers in Turn.planned(request, calls).messages:
            read = len(self._tokens(messages))
            messages.append(Message("assistant", calls=tuple(calls[number - 1] for number in numbers)))
            tokens = self._tokens(messages)
            for length in range(read, len(tokens) + 1):
                self._engine.evaluate(tokens[:length])
            messages += [Message("tool", f"${number}") for number in numbers]
        self._engine.evaluate(self._tokens(messages))
        return (time.perf_counter() - started) * 1000

    def _tokens(self, messages: list[Message]) -> list[int]:
        return self._format.prompt("", self._cards, messages).tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--requests", type=int, default=30)
    parser.add_argument("--memory-mb", type=float)
    parser.add_argument(
        "--alone", action="store_true", help="without the rival, for tools that it can't hold"
    )
    options = parser.parse_args()
    with Agent(options.tools, options.bundle, options.model, memory_mb=options.memory_mb) as agent:
        engine, tools = agent.planner.model.engine, list(agent.retriever.tools.values())
        agent.planner.warm_up(agent.retriever)
        _ = agent.planner.decoder.grammars.tokenizer
        roomy = replace(engine.options, context_tokens=8192)
        rival = None if options.alone else Replay(Engine(engine.path, roomy), tools)
        demos, quality, our_ms, their_ms = read_demonstrations(options.demos, tools), Tally(), [], []
        for number, demo in enumerate(track(demos[: options.requests], "Comparing")):
            outcome = agent.plan(demo.query)
            our_ms.append(sum(step.total_ms for step in outcome.steps))
            their_ms += [rival.ms(demo.query, outcome.calls)] if rival else []
            score_plan(quality, number, outcome.calls, demo)
    report = {"requests": len(our_ms), "ms_per_request": round(sum(our_ms) / len(our_ms))}
    report |= {"rival_ms_per_request": round(sum(their_ms) / len(our_ms))} if rival else {}
    report |= {"peak_rss_mb": round(outcome.peak_rss_mb)}
    print(json.dumps(report | {name: estimate.value for name, estimate in quality.estimates().items()}))


if __name__ == "__main__":
    main()
