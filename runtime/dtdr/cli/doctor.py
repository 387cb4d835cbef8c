import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from dtdr.cli import options

if TYPE_CHECKING:
    from dtdr.budget.diagnosis import Diagnosis


def doctor(
    model: options.Model = None,
    profile: options.Profile = None,
    memory_mb: options.MemoryMb = None,
    as_json: options.Json = False,
) -> None:
    """Show this device, how llama.cpp was built, what fits and how fast it runs. Fetches nothing."""
    from dtdr.budget.diagnosis import diagnose

    found = diagnose(model, profile, memory_mb)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        _show(found)


def _show(found: "Diagnosis") -> None:
    from rich.console import Console
    from rich.table import Table

    print(f"System     {found.system}")
    print(f"Cores      {found.usable_cores} fast and usable, of {found.cpus} logical")
    print(f"Memory     {found.available_mb} MB free; budget {found.budget_mb} MB (profile {found.profile})")
    print(f"llama.cpp  {' '.join(found.built_with)}; {'with' if found.gpu else 'no'} GPU")
    if speed := found.speed:
        print(
            f"Speed      {speed.model} reads {speed.prefill_tokens_per_s:.0f} and writes "
            f"{speed.decode_tokens_per_s:.1f} tokens/s (threads: {speed.threads})"
        )
    table = Table("model", "installed", "fits", "MB", "context", "cache", box=None, pad_edge=False)
    for fit in found.models:
        answers = ("yes" if answer else "no" for answer in (fit.installed, fit.fits))
        table.add_row(fit.model, *answers, str(fit.planned_mb), str(fit.context_tokens), fit.cache_type)
    print()
    Console(markup=False).print(table)
    for advice in found.advice:
        print(f"\n{advice}")
