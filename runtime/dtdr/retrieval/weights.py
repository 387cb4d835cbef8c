"""The shipped weights that models/moods/train.py makes."""

from functools import cache

import numpy as np

from dtdr.errors import DtdrError
from dtdr.paths import shipped

VERSION = 3


@cache
def shipped_weights(name: str) -> dict[str, np.ndarray]:
    path = shipped("models") / "moods" / f"{name}.npz"
    if not path.is_file():
        raise DtdrError(f"{path} is missing. Install dtdr again.")
    with np.load(path, allow_pickle=False) as stored:
        if stored["version"] != VERSION:
            raise DtdrError(f"{path} has version {stored['version']}, not {VERSION}. Install dtdr again.")
        arrays = dict(stored)
    return {
        key: array.astype(np.float32) if array.dtype == np.float16 else array for key, array in arrays.items()
    }


@cache
def shipped_rows(name: str, key: str) -> dict[str, int]:
    """The row of each word, from a list that is stored as lines of UTF-8."""
    return {word: row for row, word in enumerate(shipped_weights(name)[key].tobytes().decode().split("\n"))}
