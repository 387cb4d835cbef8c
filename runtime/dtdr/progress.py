"""Progress bars, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Sequence[Item], title: str) -> Iterable[Item]:
    from rich import progress
    from rich.console import Console

    return progress.track(items, f"{title:<26}", console=Console(stderr=True), refresh_per_second=2)
