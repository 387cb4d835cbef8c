"""`dtdr bench`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from dtdr.cli import options
from dtdr.cli.display import print_table
from dtdr.progress import track


def bench(
    requests: Annotated[
        Path, Option("--requests", "--demos", help="One request a line: plain text, or demonstrations.")
    ],
    model: options.Model = None,
    bundle: options.Bundle = None,
    tools: options.Tools = None,
    profile: options.Profile = None,
    memory_mb: options.MemoryMb = None,
    step_ms: options.StepMs = None,
    mask: options.Mask = "hard",
    select: options.Select = "auto",
    limit: options.Limit = None,
    plot: Annotated[Path | None, Option(help="Also draw each step's time to this PNG, SVG or PDF.")] = None,
    as_json: options.Json = False,
) -> None:
    """Plan your requests on this device, running no tools, and report tokens, time and memory per step."""
    from dtdr.evaluation import timing
    from dtdr.planning.agent import Agent

    texts = timing.read_requests(requests)[:limit]
    figure = timing.new_figure(plot) if plot else None
    bundle = options.bundle_or_assistant(bundle, tools)
    with Agent(
        tools or None, bundle, model, profile, memory_mb=memory_mb, step_ms=step_ms, mask=mask, select=select
    ) as agent:
        outcomes = [agent.plan(text) for text in track(texts, "Planning")]
    summary = timing.summarize(outcomes)
    if plot:
        timing.plot_steps(figure, outcomes)
        timing.save_figure(figure, plot)
    if as_json:
        print(json.dumps(summary))
        return
    rows = [[name, *figures.values()] for name, figures in summary["per_step"].items()]
    print_table(["per step", "mean", "p50", "p95"], rows)
    print(
        "\n{requests} requests on {model}: {steps} steps, {steps_without_the_model} without the model, "
        "{steps_over_budget} over budget.\nPeak memory {peak_rss_mb:.0f} MB, planned {planned_mb:.0f}.".format(
            **summary
        )
    )
