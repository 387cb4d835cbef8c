"""The folder of saved caches. llama.cpp aborts on a damaged one, so each name ends in a checksum."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dtdr.paths import home

_KEPT = 8


def find(key: str) -> Path | None:
    with suppress(OSError):
        for state in _folder().glob(f"{key}-*"):
            if state.name == _name(key, state):
                return state
            state.unlink()
    return None


def add(key: str, write: Callable[[Path], bool]) -> None:
    """On a full or read-only disk nothing is saved, and the next start is only slower."""
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_folder().parent) as scratch:
            if write(state := Path(scratch) / key):
                state.replace(_folder() / _name(key, state))
        for old in sorted(_folder().iterdir(), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
            old.unlink()


def _folder() -> Path:
    return home() / "cache" / "states"


def _name(key: str, state: Path) -> str:
    with state.open("rb") as file:
        return f"{key}-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
