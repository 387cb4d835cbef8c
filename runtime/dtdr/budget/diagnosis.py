"""What this device is, what fits on it, how fast it runs, and what to mend."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path

from dtdr.budget import device
from dtdr.budget.loading import installed_candidates
from dtdr.budget.plan import Budget, Candidate, candidates
from dtdr.budget.profiles import load_profile
from dtdr.budget.speeds import Speeds
from dtdr.llm import instructions, registry
from dtdr.llm.engine import Engine


@dataclass(frozen=True)
class Fit:
    model: str
    installed: bool
    fits: bool
    planned_mb: int
    """If it doesn't fit, the least that it would need."""
    context_tokens: int
    cache_type: str


@dataclass(frozen=True)
class Speed:
    model: str
    threads: int
    prefill_tokens_per_s: float
    decode_tokens_per_s: float


@dataclass(frozen=True)
class Diagnosis:
    system: str
    cpus: int
    usable_cores: int
    available_mb: int
    profile: str
    budget_mb: int
    built_with: list[str]
    gpu: bool
    models: list[Fit]
    speed: Speed | None
    advice: list[str]


def diagnose(model: str | None, profile: str | Path | None, memory_mb: float | None) -> Diagnosis:
    """Fetches nothing. The speed is that of `model`, or of the model that a run would choose."""
    budget = Budget.now(load_profile(profile), memory_mb).for_a_later_run()
    available_mb = round(device.available_mb())
    if model is None:
        listed = [c for record in registry.language_models().values() for c in candidates((record, None))]
        timeable = installed_candidates(budget.profile)
    else:
        listed = timeable = candidates(registry.find(model))
    speed = _speed(budget, [candidate for candidate in timeable if candidate.path.is_file()])
    return Diagnosis(
        system=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        cpus=os.cpu_count() or 1,
        usable_cores=device.usable_cores(),
        available_mb=available_mb,
        profile=budget.profile.name,
        budget_mb=round(budget.limit_mb),
        built_with=sorted(budget.features),
        gpu=budget.gpu,
        models=(fits := [_fit(budget, candidate) for candidate in listed]),
        speed=speed,
        advice=_advice(budget, fits),
    )


def _fit(budget: Budget, candidate: Candidate) -> Fit:
    plan = budget.fit([candidate]) or budget.smallest([candidate])
    fits, options = plan.total_mb <= budget.limit_mb, plan.options
    installed = candidate.path.is_file()
    return Fit(candidate.name, installed, fits, plan.total_mb, options.context_tokens, options.cache_type)


def _speed(budget: Budget, choices: list[Candidate]) -> Speed | None:
    if (plan := budget.fit(choices)) is None:
        return None
    engine = Engine(plan.candidate.path, plan.options)
    speeds = Speeds(engine)
    speeds.measure()
    engine.close()
    prefill, decode = 64_000 / speeds.prefill_ms(64), 1000 / speeds.decode_ms(1)
    return Speed(plan.candidate.name, plan.options.threads, round(prefill, 1), round(decode, 1))


def _advice(budget: Budget, fits: list[Fit]) -> list[str]:
    advice = []
    if idle := instructions.unused(budget.features, instructions.cpu_features()):
        advice.append(
            f"llama.cpp was built without {', '.join(idle)}, which this CPU has, and may run several times "
            f"slower than it could. Build it here:\n{instructions.rebuild_command()}"
        )
    fitting = [fit for fit in fits if fit.fits]
    if not fitting:
        least = min(fits, key=lambda fit: fit.planned_mb)
        advice.append(f"Nothing fits. The smallest choice, {least.model}, needs {least.planned_mb} MB.")
    elif not any(fit.installed for fit in fitting):
        advice.append(f"No model that fits is installed. Run: dtdr pull {fitting[0].model}")
    verifier = registry.verifier()
    if any(fit.installed for fit in fitting) and not all(path.is_file() for path in verifier.kept_files()):
        advice.append(
            f"The verifier isn't installed, and a run will fetch it. Run: dtdr pull {verifier.name}"
        )
    return advice
