"""DTDR-C's Markov tables as flat arrays.

Table k is `keys[offsets[k]:offsets[k + 1]]`, sorted; the last table counts all clusters together.
A key packs three tools of history and the next tool, 16 bits each, so one history is one run of keys.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

ORDER = 3
_BITS = 16
_ANY = 2**_BITS - 1
MAX_TOOLS = _ANY - 2


def _context(history: Sequence[int], order: int, start: int) -> int:
    recent = ([start] * ORDER + list(history))[len(history) + ORDER - order :]
    key = 0
    for tool in [_ANY] * (ORDER - order) + recent:
        key = (key | tool) << _BITS
    return key


def count_transitions(
    steps: Iterable[tuple[int, Sequence[int], Sequence[int]]], clusters: int, end: int
) -> dict[str, np.ndarray]:
    """A step is a cluster, a history, and the tools that may come next."""
    tables: list[Counter[int]] = [Counter() for _ in range(clusters + 1)]
    for cluster, history, acceptable in steps:
        keys = [_context(history, order, end) | tool for order in range(ORDER + 1) for tool in acceptable]
        tables[cluster].update(keys)
        tables[clusters].update(keys)
    rows = [row for table in tables for row in sorted(table.items())]
    return {
        "transition_offsets": np.cumsum([0, *map(len, tables)]),
        "transition_keys": np.array([key for key, _ in rows], np.uint64),
        "transition_counts": np.array([count for _, count in rows], np.uint32),
    }


class Transitions:
    def __init__(self, arrays: dict[str, np.ndarray], end: int) -> None:
        self._offsets = arrays["transition_offsets"]
        self._keys = arrays["transition_keys"]
        self._counts = arrays["transition_counts"]
        self._end = end
        self.all_clusters = len(self._offsets) - 2

    def backed_off(self, history: Sequence[int], lookups: Sequence[tuple[int, int]]) -> np.ndarray:
        """Next-tool probabilities from (table, order) pairs, most specific first.

        The less a table has seen of this history, the more it defers to those after it.
        """
        estimate = np.full(self._end + 1, 1 / (self._end + 1))
        for table, order in reversed(lookups):
            counts = self._lookup(table, _context(history, order, self._end))
            deference = max(np.count_nonzero(counts), 1)
            estimate = (counts + deference * estimate) / (counts.sum() + deference)
        return estimate

    def _lookup(self, table: int, context: int) -> np.ndarray:
        first, last = self._offsets[table : table + 2]
        bounds = np.array([context, context | _ANY], np.uint64)
        low, high = first + np.searchsorted(self._keys[first:last], bounds)
        counts = np.zeros(self._end + 1)
        counts[self._keys[low:high] & np.uint64(_ANY)] = self._counts[low:high]
        return counts
