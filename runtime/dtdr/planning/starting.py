"""Loading a planner: first the small models that read a request, so that the memory plan counts them."""

from itertools import islice
from pathlib import Path

from dtdr.budget.loading import has_room, load_model
from dtdr.budget.plan import Budget
from dtdr.budget.profiles import load_profile
from dtdr.llm import registry
from dtdr.llm.models import report
from dtdr.planning.intent import intent_of
from dtdr.planning.planner import Planner
from dtdr.planning.settings import Settings
from dtdr.retrieval.actions import same_action_chance
from dtdr.retrieval.features import PROBE
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever
from dtdr.retrieval.verifier import Verifier, is_loaded, load_verifier
from dtdr.tools.schema import problems
from dtdr.tools.tool import END, Tool

_WARMED_TOOLS = 32


def load_planner(
    retriever: Retriever,
    settings: Settings,
    model: str | Path | None = None,
    profile: str | Path | None = None,
    memory_mb: float | None = None,
    context_tokens: int | None = None,
) -> Planner:
    retriever.warm_up()
    problems(Tool(END), {})
    reader = retriever.untaught if retriever.is_taught else retriever
    verifier = None
    if reader and not reader.is_taught and settings.select == "auto":
        _warm_up_readers(reader, 0 if retriever.is_taught else _WARMED_TOOLS)
        if reader is retriever or settings.screens:
            verifier = _verifier_within(Budget.now(load_profile(profile), memory_mb, context_tokens), model)
    loaded = load_model(model, profile, memory_mb=memory_mb, context_tokens=context_tokens)
    return Planner(loaded, settings, verifier)


def _warm_up_readers(retriever: Retriever, tool_count: int) -> None:
    intent_of(PROBE, retriever.descriptions.encoder)
    for tool in islice(retriever.tools.values(), tool_count):
        may_write(tool)
        same_action_chance(PROBE, tool.name, tool.description)


def _verifier_within(budget: Budget, model: str | Path | None) -> Verifier | None:
    """It never costs the user the model that the budget allows."""
    needed_mb = registry.verifier().resident_mb
    if is_loaded() or has_room(needed_mb, model, budget):
        return load_verifier()
    if has_room(0, model, budget):
        report(f"The verifier needs {needed_mb} MB more memory. Without it, more calls will be wrong.")
    return None
