"""What export learns about a retriever on validation data."""

from dataclasses import dataclass, field

import numpy as np

DEFAULT_RECALL = 0.98
DEFAULT_LARGEST_MASK = 12

# Points of a rising or falling line: ([x, ...], [y, ...]).
Curve = tuple[list[float], list[float]]
_IDENTITY: Curve = ([0.0, 1.0], [0.0, 1.0])


def read_curve(curve: Curve, x: float) -> float:
    return float(np.interp(x, *curve))


@dataclass
class Calibration:
    method: str = "sequence"
    # The share of the ranking that comes from descriptions, whatever the request.
    blend: float = 0.0
    # The shares of what is left that other learned methods get.
    partners: dict[str, float] = field(default_factory=dict)
    recall: float = DEFAULT_RECALL
    largest_mask: int = DEFAULT_LARGEST_MASK
    # By method, and for "best": wanted recall to the lowest probability that the mask keeps.
    cuts: dict[str, Curve] = field(default_factory=dict)
    # The top tool's probability to how often it was right; the same for the pointer's best value.
    choice_accuracy: Curve = _IDENTITY
    pointer_accuracy: Curve = _IDENTITY
    # Cosine with the nearest centroid or kept request to the share of the ranking that falls back on descriptions.
    novelty: Curve = ([0.0, 1.0], [0.0, 0.0])
