"""The folder of saved cache cells. llama.cpp aborts on a damaged file, so each name ends in a checksum."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from dtdr.files import MB
from dtdr.paths import home

MAX_KEPT_MB = 1024


def find(key: str) -> Path | None:
    with suppress(OSError):
        for state in _folder().glob(f"{key}-*"):
            status = state.stat()
            if state.name == f"{key}-{_checksum(state, status.st_size, status.st_mtime_ns)}":
                with suppress(OSError):  # Not every file system records use by itself.
                    os.utime(state, ns=(time.time_ns(), status.st_mtime_ns))
                return state
            state.unlink()
    return None


def add(key: str, write: Callable[[Path], bool]) -> bool:
    """False on a full or read-only disk."""
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_folder().parent) as scratch:
            if write(state := Path(scratch) / key):
                state.replace(_folder() / f"{key}-{_checksum(state, 0, 0)}")
                return True
    return False


def prune(spared: int) -> None:
    """Remove the states that were used longest ago, but not the latest `spared`."""
    with suppress(OSError):
        states = sorted(((file.stat(), file) for file in _folder().iterdir()), key=lambda s: -s[0].st_atime)
        kept_bytes = 0
        for place, (status, file) in enumerate(states):
            kept_bytes += status.st_size
            if place >= spared and kept_bytes > MAX_KEPT_MB * MB:
                file.unlink()


def _folder() -> Path:
    return home() / "cache" / "states"


@lru_cache(1024)
def _checksum(state: Path, size_bytes: int, changed_ns: int) -> str:
    """The size and the time only tell the cache that the file has changed."""
    with state.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
