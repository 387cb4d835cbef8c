"""Results on a terminal. Users' text and tool results are shown as text, never as markup or escapes."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from dtdr.files import CONTROL_CHARACTERS
from dtdr.planning.trace import Outcome
from dtdr.tools.references import call_text

_NUMERIC = re.compile(r"[-\d\s.,±%()/!]*")
_WIDTH_IN_A_FILE = 140


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub("\ufffd", text.replace("\r\n", "\n"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, title in enumerate(header):
        numeric = all(_NUMERIC.fullmatch(row[column]) for row in cells)
        table.add_column(Text(printable(title)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_FILE).print(table)


def show_outcome(outcome: Outcome) -> None:
    """The step table. `read` counts prompt tokens that weren't cached; ! marks a step over its deadline."""
    endings = [f"({outcome.stop})"]
    print_table(
        ["#", "shortlist", "call", "read", "forced", "written", "ms"],
        [
            [
                number,
                ", ".join(step.offered),
                action,
                step.prompt_tokens - step.cached_tokens,
                step.forced_tokens,
                step.generated_tokens,
                f"{step.total_ms:.0f}{'!' if step.over_budget else ''}",
            ]
            for number, (step, action) in enumerate(
                zip(outcome.steps, [*map(call_text, outcome.calls), *endings], strict=False), 1
            )
        ],
    )


def show_reasons(outcome: Outcome) -> None:
    from dtdr.planning.confidence import doubts
    from dtdr.planning.rivals import log_chances

    for number, (step, call) in enumerate(zip_longest(outcome.steps, outcome.calls), 1):
        if not (call or step.held_back):
            continue
        confidence = "" if step.confidence is None else f", confidence {step.confidence:.2f}"
        lines = [f"{number}. {call_text(shown) if (shown := call or step.proposed) else 'No call'}"]
        lines += [f"chosen by: {step.chosen_by}{confidence}"] if step.chosen_by else []
        lines += [f"{name}: from {source}" for name, source in step.sources.items()]
        chances = log_chances(step.rivals)
        if others := [name for name in chances if shown and name != shown.name]:
            rival = max(others, key=chances.__getitem__)
            lines.append(f"next best tool: {rival}, chance {math.exp(chances[rival]):.2f}")
        lines += [f"against it: {', '.join(against)}"] if (against := doubts(step.signals)) else []
        lines += [f"held back: {step.held_back}"] if step.held_back and not call else []
        print(printable("\n" + "\n   ".join(lines)))
