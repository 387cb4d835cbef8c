"""From a model's name and a budget to a running engine."""

import math
import weakref
from dataclasses import dataclass, replace
from pathlib import Path

from dtdr.budget.device import peak_rss_mb
from dtdr.budget.plan import Budget, Candidate, Plan, candidates
from dtdr.budget.profiles import Profile, load_profile
from dtdr.budget.speeds import Speeds
from dtdr.llm import registry
from dtdr.llm.engine import Engine
from dtdr.llm.models import Refused, install, report

FALLBACK_MODEL = "granite-4.0-350m"


@dataclass(frozen=True)
class LoadedModel:
    engine: Engine
    name: str
    planned_mb: float
    profile: Profile
    speeds: Speeds


def load_model(
    model: str | Path | None = None,
    profile: str | Path | None = None,
    *,
    memory_mb: float | None = None,
    context_tokens: int | None = None,
) -> LoadedModel:
    """Call this after the retriever has run once, so that the plan counts its memory.

    A given `context_tokens` is kept. Otherwise the profile's context shrinks to fit.
    """
    limits = load_profile(profile)
    plan, path = prepare(model, Budget.now(limits, memory_mb, context_tokens))
    planned_mb = max(plan.total_mb, math.ceil(peak_rss_mb()))
    engine = Engine(path, plan.options)
    # A proxy, since a cycle would keep the weights in memory until the next garbage collection.
    speeds = Speeds(weakref.proxy(engine))
    engine.on_batch = speeds.observe
    return LoadedModel(engine, plan.candidate.name, planned_mb, limits, speeds)


def has_room(more_mb: float, model: str | Path | None, budget: Budget) -> bool:
    """Whether the model that the budget allows would still be chosen, with this much more in use."""
    choices = _choices(model, budget.profile)
    plan, tighter = budget.fit(choices), replace(budget, in_use_mb=budget.in_use_mb + more_mb).fit(choices)
    return plan is not None and tighter is not None and tighter.candidate.name == plan.candidate.name


def prepare(model: str | Path | None, budget: Budget) -> tuple[Plan, Path]:
    """Plan first, and only then fetch or quantize, so that a refusal comes at once."""
    plan = budget.choose(_choices(model, budget.profile))
    if model is not None or any(known.installed() for known in registry.language_models().values()):
        return _realize(plan)
    try:
        return _realize(plan)
    except Refused as refusal:
        if not plan.candidate.name.startswith("qwen3"):
            raise
        report(f"{refusal} Using {FALLBACK_MODEL} instead.")
        return prepare(FALLBACK_MODEL, budget)


def installed_candidates(profile: Profile) -> list[Candidate]:
    """Best first. A model above the profile's largest is used only for want of any other."""
    installed = [model for model in registry.language_models().values() if model.installed()]
    return _candidates_of([model for model in _within(profile) if model in installed] or installed[::-1])


def _choices(model: str | Path | None, profile: Profile) -> list[Candidate]:
    """Of the named model, else of those installed, else of those that could be fetched."""
    if model is not None:
        return candidates(registry.find(model))
    return installed_candidates(profile) or _candidates_of(_within(profile))


def _within(profile: Profile) -> list[registry.Model]:
    models = registry.language_models()
    return list(models.values())[list(models).index(profile.largest_model) if profile.largest_model else 0 :]


def _candidates_of(models: list[registry.Model]) -> list[Candidate]:
    return [candidate for model in models for candidate in candidates((model, None))]


def _realize(plan: Plan) -> tuple[Plan, Path]:
    source = plan.candidate.source
    return plan, source if isinstance(source, Path) else install(*source)
