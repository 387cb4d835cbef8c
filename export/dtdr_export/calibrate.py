"""Chooses the method, the mask's cut and the confidence curves, on validation data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.isotonic import IsotonicRegression

from dtdr.evaluation.arguments import same_value
from dtdr.retrieval.calibration import Curve
from dtdr.retrieval.features import Kind
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.plans import reference_steps

PARTNERS, PARTNERS_BLEND = {"linear": 0.22, "clusters": 0.22}, 0.1
_WORTHWHILE_MRR = 0.002
_BLENDS = (0.0, 0.25, 0.5, 0.75, 0.9)
_RECALLS = (0.0, 0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 1.0)
_LOWEST_CUT = 0.002
_MOST_NOVEL_SHARE = 0.8


@dataclass
class Scored:
    """One method's probabilities at every validation step, and which tools were acceptable there."""

    chances: np.ndarray
    acceptable: np.ndarray

    @classmethod
    def of(cls, retriever: Retriever, demos: Sequence[Demonstration]) -> "Scored":
        steps = [(demo.query, *step) for demo in demos for step in reference_steps(demo.calls)]
        return cls(
            np.array([retriever.probabilities(request, called) for request, called, _ in steps], np.float32),
            np.array([[name in after for name in retriever.names] for *_, after in steps]),
        )

    def blended(self, other: "Scored", share: float) -> "Scored":
        return Scored((1 - share) * self.chances + share * other.chances, self.acceptable)

    @property
    def ranks(self) -> np.ndarray:
        order = np.argsort(-self.chances, axis=1, kind="stable")
        return 1 + np.take_along_axis(self.acceptable, order, axis=1).argmax(axis=1)

    @property
    def mrr(self) -> float:
        return float((1 / self.ranks).mean())


def _mrr_noise(plans: int) -> float:
    return 0.15 / math.sqrt(plans)


def choose_method(scored: dict[str, Scored], plans: int) -> tuple[str, float]:
    """The best method and blend. A small validation set flatters the winner, so ties go the safe way."""
    described = scored["descriptions"]
    trials = {
        (method, blend): scored[method].blended(described, blend).mrr
        for method in ("sequence", "linear", "clusters")
        for blend in _BLENDS
    }
    best, noise = max(trials.values()), _mrr_noise(plans)
    if best < described.mrr:
        return "descriptions", 0.0
    close = [trial for trial, mrr in trials.items() if mrr >= best - noise / 2]
    # Where demonstrations clearly win, the simplest close choice; where they may not, the most descriptions.
    if trials[close[0]] - described.mrr > 4 * noise:
        return close[0]
    return max(close, key=lambda trial: (trial[1], trials[trial]))


def partners_help(scored: dict[str, Scored], blend: float, plans: int) -> bool:
    """Whether a fixed mix of all methods should replace the sequence head with `blend` of descriptions.

    Fitted shares would overfit. A tie goes to the mix, since descriptions spread thinly and so widen the mask.
    """
    if blend > _BLENDS[1]:
        return False
    alone, described = scored["sequence"], scored["descriptions"]
    shares = {"sequence": 1 - sum(PARTNERS.values()), **PARTNERS}
    mixed = Scored(
        np.sum([share * scored[name].chances for name, share in shares.items()], 0), alone.acceptable
    )
    rival = alone.blended(described, blend).mrr - _mrr_noise(plans) / 2
    return mixed.blended(described, PARTNERS_BLEND).mrr >= max(alone.mrr + _WORTHWHILE_MRR, rival)


def cut_curve(scored: Scored, largest_mask: int) -> Curve:
    """For each recall, the cut that new steps can be expected to reach it with (split conformal)."""
    ranks = scored.ranks
    chance_of_right = (scored.chances * scored.acceptable).max(axis=1)
    # The best tool is always kept, and one past the largest size never is.
    needed = np.sort(np.where(ranks == 1, 1.0, np.where(ranks > largest_mask, 0.0, chance_of_right)))
    misses = np.floor((1 - np.array(_RECALLS)) * (len(needed) + 1)).astype(int) - 1
    # When the largest size rules a recall out, the widest mask would buy almost nothing: stop just short.
    hopeless = int((needed == 0).sum())
    misses = np.maximum(misses, hopeless + round(0.004 * len(needed)) if hopeless else 0)
    cuts = 0.999 * needed[misses.clip(0, len(needed) - 1)]
    return list(_RECALLS), np.round(cuts.clip(_LOWEST_CUT, 1), 5).tolist()


def accuracy_curve(chances: Sequence[float], right: Sequence[bool]) -> Curve:
    """Smoothed toward "as likely as it says", which a few validation cases can't overturn."""
    grid = np.linspace(0, 1, 11)
    fit = IsotonicRegression(y_min=0, y_max=1, out_of_bounds="clip")
    fit.fit([*chances, *grid], [*map(float, right), *grid])
    return grid.tolist(), np.round(fit.predict(grid), 3).tolist()


def pointer_curve(retriever: Retriever, demos: Sequence[Demonstration]) -> Curve:
    chances, right = [], []
    for demo in demos:
        for index, call in enumerate(demo.calls):
            pointing = retriever.point(demo.query, demo.calls[:index], call.name)
            for name, (guess, *_) in pointing.guesses.items() if pointing else ():
                if guess.kind not in (Kind.OMIT, Kind.WRITE) and index not in demo.unlabelled:
                    chances.append(guess.probability)
                    right.append(same_value(guess.value(call.needs), call.arguments.get(name)))
    return accuracy_curve(chances, right)


def novelty_curve(familiarities: Sequence[float]) -> Curve:
    """Descriptions start to count below nearly every validation request, and lead well below that."""
    lowest, typical = np.quantile(familiarities, [0.02, 0.5])
    far = lowest - max(0.1, 0.6 * (typical - lowest))
    return [round(float(far), 3), round(float(lowest), 3)], [_MOST_NOVEL_SHARE, 0.0]
