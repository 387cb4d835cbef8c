"""Figures with confidence intervals. Steps of one plan aren't independent, so whole plans are resampled."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        digits = 3 if self.high <= 1 else 1
        return f"{self.value:.{digits}f} ±{(self.high - self.low) / 2:.{digits}f}"


class Tally:
    """For each metric, a sum and a count per plan."""

    def __init__(self) -> None:
        self._sums: dict[str, dict[int, np.ndarray]] = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))

    def add(self, plan: int, metric: str, amount: float, out_of: float = 1) -> None:
        if out_of:
            self._sums[metric][plan] += amount, out_of

    def estimates(self) -> dict[str, Estimate]:
        return {metric: _bootstrap(np.array(list(plans.values()))) for metric, plans in self._sums.items()}


def _bootstrap(sums: np.ndarray) -> Estimate:
    rng = np.random.default_rng(0)
    totals = np.array([sums[rng.integers(len(sums), size=len(sums))].sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975])
    return Estimate(*(round(float(x), 4) for x in (sums[:, 0].sum() / sums[:, 1].sum(), low, high)))
