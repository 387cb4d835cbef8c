"""What a user can choose about planning."""

from dataclasses import dataclass

from dtdr.errors import DtdrError

SELECTS = ("auto", "model", "retriever")
MASKS = ("hard", "weighted", "soft", "weighted-soft", "none", "demos")
# The confidence that a write needs to run without a question.
DEFAULT_CAUTION = 0.4


@dataclass(frozen=True)
class Settings:
    select: str = "auto"
    mask: str = "hard"
    step_ms: float | None = None
    caution: float = DEFAULT_CAUTION
    screens: bool = True

    def __post_init__(self) -> None:
        for name, value, allowed in (("select", self.select, SELECTS), ("mask", self.mask, MASKS)):
            if value not in allowed:
                raise DtdrError(f"Unknown {name} {value!r}. Choose from {', '.join(allowed)}.")
        if self.step_ms is not None and not self.step_ms > 0:
            raise DtdrError(f"A step's deadline must be above 0 ms, not {self.step_ms}.")
        if not 0 <= self.caution <= 1:
            raise DtdrError(f"Caution must be from 0 to 1, not {self.caution}.")

    @property
    def shows_every_tool(self) -> bool:
        return self.mask not in ("hard", "weighted")
