"""What a user can choose about planning."""

from dataclasses import dataclass

from dtdr.errors import DtdrError

SELECTS = ("auto", "model", "retriever")
MASKS = ("hard", "weighted", "soft", "weighted-soft", "none", "demos")


@dataclass(frozen=True)
class Settings:
    select: str = "auto"
    mask: str = "hard"
    step_ms: float | None = None

    def __post_init__(self) -> None:
        for name, value, allowed in (("select", self.select, SELECTS), ("mask", self.mask, MASKS)):
            if value not in allowed:
                raise DtdrError(f"Unknown {name} {value!r}. Choose from {', '.join(allowed)}.")
        if self.step_ms is not None and not self.step_ms > 0:
            raise DtdrError(f"A step's deadline must be above 0 ms, not {self.step_ms}.")

    @property
    def shows_every_tool(self) -> bool:
        return self.mask not in ("hard", "weighted")
