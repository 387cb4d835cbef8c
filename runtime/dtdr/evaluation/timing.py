"""Tokens, time and memory per step, over a user's requests."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from dtdr.errors import DtdrError
from dtdr.files import parse_json, read_text, write_atomically
from dtdr.planning.trace import Outcome
from dtdr.retrieval.retriever import check_request

PHASES = ("retrieve_ms", "prefill_ms", "decode_ms")
MEASURES = ("prompt_tokens", "cached_tokens", "forced_tokens", "generated_tokens", *PHASES, "total_ms")


def read_requests(path: Path) -> list[str]:
    """One request a line: plain text, or a demonstration's JSON."""
    requests = []
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if line:
            request = parse_json(line, path, number).get("query") if line.startswith("{") else line
            try:
                check_request(request)
            except DtdrError as error:
                raise DtdrError(f"{path}, line {number}: {error}") from error
            requests.append(request)
    if not requests:
        raise DtdrError(f"{path} holds no requests.")
    return requests


def summarize(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    steps = [step for outcome in outcomes for step in outcome.steps]
    columns = {name: [getattr(step, name) for step in steps] for name in MEASURES}
    return {
        "model": outcomes[-1].model,
        "requests": len(outcomes),
        "steps": len(steps),
        "steps_without_the_model": sum(not step.prompt_tokens for step in steps),
        "steps_over_budget": sum(step.over_budget for step in steps),
        "planned_mb": outcomes[-1].planned_mb,
        "peak_rss_mb": round(outcomes[-1].peak_rss_mb, 1),
        "per_step": {
            name: {
                "mean": round(float(np.mean(values)), 1),
                "p50": round(float(np.percentile(values, 50)), 1),
                "p95": round(float(np.percentile(values, 95)), 1),
            }
            for name, values in columns.items()
        },
    }


def new_figure(path: Path) -> Any:
    """Asked for before a long run, so that a missing library or a wrong file name shows at once."""
    try:
        from matplotlib.figure import Figure
    except ModuleNotFoundError as error:
        raise DtdrError("A plot needs matplotlib: pip install matplotlib") from error
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise DtdrError(f"{path}: a plot's name must end in .png, .svg or .pdf.")
    return Figure(figsize=(7, 3.4), layout="constrained")


def save_figure(figure: Any, path: Path) -> None:
    image = BytesIO()
    figure.savefig(image, format=path.suffix.lower()[1:], dpi=110)
    write_atomically(path, image.getvalue())


def plot_steps(figure: Any, outcomes: Sequence[Outcome]) -> None:
    steps = sorted((step for outcome in outcomes for step in outcome.steps), key=lambda step: step.total_ms)
    phases = [[getattr(step, name) for step in steps] for name in PHASES]
    rest = np.array([step.total_ms for step in steps]) - np.sum(phases, axis=0)
    labels = [name.removesuffix("_ms") for name in PHASES]
    axes = figure.subplots()
    axes.stackplot(
        np.linspace(0, 100, len(steps)), *phases, rest.clip(0), labels=[*labels, "other"], step="mid"
    )
    axes.set(xlabel="steps, fastest to slowest (%)", ylabel="ms", xlim=(0, 100), title="Time per step")
    axes.legend(loc="upper left", frameon=False)
