"""`dtdr learned`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from dtdr.cli.display import print_table
from dtdr.files import write_atomically
from dtdr.paths import home


def learned(
    export: Annotated[Path | None, Option(help="Write the plans to this file, as demonstrations.")] = None,
    erase: Annotated[bool, Option("--erase", help="Forget them all, after any export.")] = False,
) -> None:
    """Show the plans that the assistant has learned on this device."""
    from dtdr.assistant.learning import Lessons
    from dtdr.assistant.storage.folders import Folders

    lessons = Lessons(Folders.under(home()).state)
    if export:
        plans = lessons.read().plans
        write_atomically(export, "".join(json.dumps(asdict(plan)) + "\n" for plan in plans).encode())
        print(f"Wrote {export}. Plans: {len(plans)}.")
    if erase:
        lessons.erase()
        print("Erased.")
    if not (export or erase):
        rows = [
            [
                plan.query,
                ", ".join(call.name for call in plan.calls),
                "corrected" if plan.corrected else "approved",
            ]
            for plan in lessons.read().plans
        ]
        print_table(["request", "tools", "how"], rows)
