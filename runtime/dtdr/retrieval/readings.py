"""The verifier's answer for one tool: whether the request still needs it, and where each of its values is."""

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum

import numpy as np

from dtdr.retrieval.graph import Arrays, softmax
from dtdr.retrieval.spots import ALONE, Layout, Spot, Way
from dtdr.retrieval.statements import Blank

MAX_LOG_ODDS = 9.0
_LEAST_WORTH_LISTING = 0.03


class Need(IntEnum):
    """What a request still needs of a tool. A look-up is for the sake of a later call, or of a condition."""

    NONE = 0
    CALL = 1
    LOOK_UP = 2


def _log_odds_of(chance: float) -> float:
    return float(np.clip(math.log((chance + 1e-9) / (1 - chance + 1e-9)), -MAX_LOG_ODDS, MAX_LOG_ODDS))


class Reading:
    def __init__(self, layout: Layout, outputs: Arrays) -> None:
        self._layout, self._outputs = layout, outputs
        self._rows = {blank.place.path: row for row, blank in enumerate(layout.blanks)}

    def log_odds(self, *needs: Need) -> float:
        return _log_odds_of(softmax(self._outputs["need"])[list(needs)].sum())

    def blank(self, path: tuple[str, ...]) -> Blank | None:
        """None for a place that the form had no room for."""
        return self._layout.blanks[self._rows[path]] if path in self._rows else None

    def chance(self, blank: Blank, spots: Iterable[Spot]) -> float:
        """That the blank's value is at one of these."""
        chances, total = self._chances(blank), 0.0
        for column, last in {(self._layout.column(spot), self._layout.last_token(spot)) for spot in spots}:
            if column is None:
                continue
            total += chances[column] * (
                1.0 if last is None else self._end_chances(blank, column - ALONE)[last]
            )
        return min(float(total), 1.0)

    def likely(self, blank: Blank) -> Iterator[tuple[Spot, float]]:
        """The spots that have some chance, the best first. A text's runs to its likeliest end."""
        chances = self._chances(blank)
        for column in np.argsort(-chances)[: int((chances >= _LEAST_WORTH_LISTING).sum())].tolist():
            if column < ALONE:
                yield Spot(Way(column)), float(chances[column])
                continue
            way, first = divmod(column - ALONE, len(self._layout.ids))
            is_text = not (blank.place.choices or blank.place.is_number)
            last = int(self._end_chances(blank, first).argmax()) if is_text else first
            spot = Spot(
                Way(ALONE + way), *self._layout.span(first, last), is_choice=bool(blank.place.choices)
            )
            yield spot, float(chances[column])

    def _chances(self, blank: Blank) -> np.ndarray:
        logits = self._outputs["columns"][self._rows[blank.place.path]]
        return softmax(np.where(self._layout.allowed(blank), logits, -np.inf))

    def _end_chances(self, blank: Blank, first: int) -> np.ndarray:
        tokens = np.arange(len(self._layout.ids))
        may_end = (self._layout.is_said & (tokens > first)) | (tokens == first)
        return softmax(np.where(may_end, self._outputs["ends"][self._rows[blank.place.path]], -np.inf))
