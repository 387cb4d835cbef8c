"""Progress bars, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")


def track(items: Sequence[Item], title: str) -> Iterable[Item]:
    return rich.progress.track(items, f"{title:<26}", console=Console(stderr=True))
