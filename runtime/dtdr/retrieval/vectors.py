"""Tool vectors, kept on disk by content, so that a catalogue is embedded once."""

import hashlib
import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from dtdr.paths import home
from dtdr.retrieval.graph import Encoder

MAX_KEPT_VECTORS = 200_000
_FILE = "tool-vectors-v1.sqlite"

log = logging.getLogger(__name__)


def cached_vectors(encoder: Encoder, texts: Sequence[str]) -> np.ndarray:
    """Half precision, whether kept or new, so that the first run ranks like every later one."""
    keys = [hashlib.sha256(f"{encoder.identity}\n{text}".encode(errors="replace")).digest() for text in texts]
    found = _exchange(keys, {})
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
    if len(missing) > 500:
        log.warning("Reading %d tool descriptions. This happens once.", len(missing))
    new = {key: encoder.embed(text).astype(np.float16).tobytes() for key, text in missing.items()}
    if new:
        _exchange([], new)
    found |= new
    return np.array([np.frombuffer(found[key], np.float16) for key in keys], np.float32)


def _exchange(wanted: Sequence[bytes], new: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """Store `new`, and return what is stored of `wanted`. A cache that can't be used only costs time."""
    path = home() / "cache" / _FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
            if new:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                oldest = "(SELECT max(rowid) FROM vectors) - ?"
                database.execute(f"DELETE FROM vectors WHERE rowid <= {oldest}", [MAX_KEPT_VECTORS])
            select = "SELECT key, vector FROM vectors WHERE key = ?"
            return dict(row for key in wanted for row in database.execute(select, [key]))
    except (OSError, sqlite3.Error) as error:
        log.warning("Can't use %s (%s). It is a cache, and safe to delete.", path, error)
        return {}
