"""`dtdr run`."""

import json
from contextlib import closing
from typing import Annotated, Any

from typer import Argument, Option

from dtdr.cli import options
from dtdr.cli.display import printable, show_outcome, show_reasons
from dtdr.cli.front import open_front
from dtdr.cli.recording import Recording
from dtdr.planning.settings import DEFAULT_CAUTION


def run(
    request: Annotated[str, Argument(help="What to do, in your own words.")],
    model: options.Model = None,
    bundle: options.Bundle = None,
    tools: options.Tools = None,
    assistant: options.Assistant = False,
    system: options.System = "",
    profile: options.Profile = None,
    memory_mb: options.MemoryMb = None,
    step_ms: options.StepMs = None,
    mask: options.Mask = "hard",
    select: options.Select = "auto",
    method: options.Method = None,
    recall: options.Recall = None,
    alpha: options.Alpha = None,
    max_steps: Annotated[int, Option(min=1, help="The most calls that one request may make.")] = 12,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
    record: options.Record = None,
    caution: options.Caution = DEFAULT_CAUTION,
    explain: options.Explain = False,
) -> None:
    """Serve one request: with the built-in assistant, unless --tools or --bundle is given."""
    from dtdr.retrieval.retriever import check_request

    check_request(request)
    recording = Recording(record, system, dry_run)
    budget = {"model": model, "profile": profile, "memory_mb": memory_mb, "step_ms": step_ms}
    retrieval = {"mask": mask, "method": method, "recall": recall, "alpha": alpha}
    settings: dict[str, Any] = {
        **budget,
        **retrieval,
        "select": select,
        "max_steps": max_steps,
        "system": system,
        "caution": caution,
    }
    with closing(open_front(tools, bundle, assistant, yes, **settings)) as front:
        outcome = front.plan(request) if dry_run else front.run(request)
        recording.add(front, request, outcome)
    if as_json:
        print(json.dumps(outcome.as_dict(), default=str))
    else:
        show_outcome(outcome)
        if explain:
            show_reasons(outcome)
        print(f"\n{printable(outcome.reply)}")
