"""dtdr against its rivals: interleaved request by request, on one GGUF with the same threads.

    python bench/compare.py --tools tools.json --demos test.jsonl [--bundle B]

The ratio replays dtdr's own calls through each rival. Accuracy comes from each system's own calls.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtdr import Agent, Call
from dtdr.evaluation.estimates import Tally
from dtdr.evaluation.planning import score_plan
from dtdr.evaluation.timing import new_figure, save_figure
from dtdr.llm.engine import Engine
from dtdr.progress import track
from dtdr.tools.demonstrations import Demonstration, read_demonstrations
from rivals import PlainPrompt, Trace, call_json, llama_server, replay_ms
from shapes import shape_model

OURS, WARM, COLD = "dtdr", "all tools, cached", "all tools, cold"
PAPER, BY_MODEL, SERVER = "shortlist rebuilt at the top", "dtdr --select model", "llama-server"


class Results:
    def __init__(self) -> None:
        self.ms: dict[str, list[float]] = defaultdict(list)
        self.quality: dict[str, Tally] = defaultdict(Tally)

    def run(
        self, system: str, plan: Callable[[str], list[Call]], demo: Demonstration, number: int
    ) -> tuple[list[Call], float]:
        started = time.perf_counter()
        calls = plan(demo.query)
        elapsed_ms = (time.perf_counter() - started) * 1000
        score_plan(self.quality[system], number, calls, demo)
        self.quality[system].add(
            number, "length_per_reference", *(sum(map(len, map(call_json, c))) for c in (calls, demo.calls))
        )
        return calls, elapsed_ms

    def summary(self) -> dict[str, dict[str, Any]]:
        """Each ratio is against dtdr's time on the same requests."""
        return {
            system: {
                "requests": len(times),
                "ms_per_request": round(sum(times) / len(times)),
                "times_dtdr": round(sum(times) / sum(self.ms[OURS][: len(times)]), 2),
                **{name: estimate.value for name, estimate in self.quality[system].estimates().items()},
            }
            for system, times in self.ms.items()
        }


def compare(options: argparse.Namespace, resources: ExitStack) -> dict[str, Any]:
    def agent(select: str) -> Agent:
        return resources.enter_context(Agent(options.tools, options.bundle, options.model, select=select))

    ours, by_model = agent("auto"), agent("model")
    engine, tools = ours.planner.model.engine, list(ours.retriever.tools.values())
    demos = read_demonstrations(options.demos, tools)[: options.requests]
    roomy = replace(engine.options, context_tokens=options.context_tokens)
    warm = PlainPrompt(Engine(engine.path, roomy), tools)
    paper = PlainPrompt(Engine(engine.path, roomy), tools, ours.retriever)
    reading_ms = replay_ms(warm.engine, [warm.catalogue()])
    server = options.llama_server and resources.enter_context(
        llama_server(options.llama_server, warm.engine, tools, options.chat_template)
    )
    for warming in (ours, by_model):
        warming.plan(demos[-1].query[::-1])
        _ = warming.planner.decoder.grammars.tokenizer

    results, traces = Results(), []
    for number, demo in enumerate(track(demos, "Comparing")):
        our_trace = _record(engine)
        calls, elapsed_ms = results.run(OURS, lambda text: ours.plan(text).calls, demo, number)
        results.ms[OURS].append(elapsed_ms)
        results.ms[WARM].append(replay_ms(warm.engine, their_trace := warm.trace(demo.query, calls)))
        results.ms[COLD].append(results.ms[WARM][-1] + reading_ms)
        traces.append((our_trace, their_trace, elapsed_ms))
        if number < options.slow_requests:
            results.ms[PAPER].append(replay_ms(paper.engine, paper.trace(demo.query, calls)))
            results.ms[BY_MODEL].append(
                results.run(BY_MODEL, lambda t: by_model.plan(t).calls, demo, number)[1]
            )
            results.run(WARM, warm.plan, demo, number)
            results.run(PAPER, paper.plan, demo, number)
            if server:
                results.ms[SERVER].append(results.run(SERVER, server.plan, demo, number)[1])
    packed = replace(roomy, repack=True)
    shapes = {
        shape: _on_shape(
            Engine(shape_model(*shape.split(":")), packed), ours, warm, traces[: options.shape_requests]
        )
        for shape in options.shapes
    }
    catalogue = {"tools": len(tools), "tools_that_fit": len(warm.shown), "tokens": len(warm.catalogue())}
    return {"threads": engine.options.threads, **catalogue, "systems": results.summary(), "shapes": shapes}


def _record(engine: Engine) -> list[tuple[list[int], float]]:
    """From now on, what the engine holds after each batch, and the batch's milliseconds."""
    batches: list[tuple[list[int], float]] = []
    engine.on_batch = lambda _, ms: batches.append((engine.held, ms))
    return batches


def _on_shape(
    engine: Engine, ours: Agent, warm: PlainPrompt, traces: Sequence[tuple[Any, Trace, float]]
) -> dict[str, float]:
    """Both systems' batches on random weights. Time outside the model is carried over as it was measured."""
    engine.evaluate(ours.planner.prompter.fixed())
    our_ms = sum(
        replay_ms(engine, [tokens for tokens, _ in batches]) + total_ms - sum(ms for _, ms in batches)
        for batches, _, total_ms in traces
    )
    engine.evaluate(warm.catalogue())
    their_ms = sum(replay_ms(engine, trace) for _, trace, _ in traces)
    engine.close()
    return {
        OURS: round(our_ms / len(traces)),
        WARM: round(their_ms / len(traces)),
        "ratio": round(their_ms / our_ms, 2),
    }


def plot(systems: dict[str, dict[str, Any]], path: Path) -> None:
    ordered = sorted(systems, key=lambda name: -systems[name]["times_dtdr"])
    ratios = [systems[name]["times_dtdr"] for name in ordered]
    figure = new_figure(path)
    axes = figure.subplots()
    bars = axes.barh(ordered, ratios, color=["#1b7f5c" if name == OURS else "#9aa3ab" for name in ordered])
    labels = [
        f"{systems[name]['times_dtdr']:.1f}× ({systems[name]['requests']} requests)" for name in ordered
    ]
    axes.bar_label(bars, labels, padding=3)
    axes.set(xlabel="time per request, as a multiple of dtdr's", xlim=(0, 1.4 * max(ratios)))
    axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--requests", type=int, default=30)
    parser.add_argument("--slow-requests", type=int, default=8, help="how many also go to the slow systems")
    parser.add_argument("--context-tokens", type=int, default=8192, help="the rivals' context")
    parser.add_argument("--shapes", nargs="*", default=[], help="such as qwen3-0.6b:q4_0")
    parser.add_argument("--shape-requests", type=int, default=5)
    parser.add_argument("--llama-server", type=Path, help="the program")
    parser.add_argument(
        "--chat-template", type=Path, help="for llama-server, if the model's own has no tools"
    )
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with ExitStack() as resources:
        report = compare(options, resources)
    print(json.dumps(report, indent=1))
    if options.plot:
        plot(report["systems"], options.plot)


if __name__ == "__main__":
    main()
