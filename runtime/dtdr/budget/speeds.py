"""How long the model takes on this device: measured on first need, stored, and corrected in use."""

import json
import math
import time
from contextlib import suppress

import numpy as np

from dtdr.errors import DtdrError
from dtdr.files import read_json, write_atomically
from dtdr.llm import native
from dtdr.llm.engine import Engine
from dtdr.paths import home

_VERSION = 1
_SIZES = (1, 4, 16, 64)
_FOLLOW_RATE = 0.15


class Speeds:
    def __init__(self, engine: Engine):
        self._engine = engine
        self._file = home() / "cache" / "speeds" / f"{self._key()}.json"
        self._batch_ms = self._stored()
        self._drift = 1.0

    def prefill_ms(self, tokens: int) -> float:
        """To feed this many tokens at once."""
        if not self._batch_ms:
            self.measure()
        if tokens > _SIZES[-1]:
            return self._drift * self._batch_ms[-1] * tokens / _SIZES[-1]
        return self._drift * float(np.interp(tokens, (0, *_SIZES), (0, *self._batch_ms)))

    def decode_ms(self, tokens: int) -> float:
        """To generate this many tokens, one at a time."""
        return tokens * self.prefill_ms(1)

    def observe(self, batch_tokens: int, ms: float) -> None:
        """Follow heat, load and the length of the context. One stall counts as twice as slow at most."""
        if not self._batch_ms or batch_tokens < 1:
            return
        self._drift *= min(max(ms / self.prefill_ms(batch_tokens), 0.5), 2) ** _FOLLOW_RATE
        if not 2 / 3 < self._drift < 1.5:
            self._store([self._drift * stored for stored in self._batch_ms])

    def measure(self) -> None:
        """Time a few batches after the tokens now held, which stay cached."""
        engine, self._batch_ms = self._engine, []
        filler = (engine.tokenize("one two three") * _SIZES[-1])[: _SIZES[-1]]
        held = engine.held[: engine.context_tokens - len(filler)]

        def timed(size: int) -> float:
            filler.append(filler.pop(0))  # Unlike the last batch, so that none of it is cached.
            began = time.perf_counter()
            engine.evaluate(held + filler[:size])
            return (time.perf_counter() - began) * 1000

        timed(1)  # The first batch also pages the weights in.
        self._store([min(timed(size) for _ in range(3 if size < 16 else 1)) for size in _SIZES])

    def _key(self) -> str:
        options = self._engine.options
        build = sorted(native.built_features())
        return self._engine.fingerprint(options.threads, options.repack, options.gpu_layers, build)

    def _stored(self) -> list[float]:
        with suppress(DtdrError, KeyError, TypeError):
            stored = read_json(self._file)
            times = [stored["batch_ms"][str(size)] for size in _SIZES]
            if stored["version"] == _VERSION and all(0 < ms < math.inf for ms in times):
                return times
        return []

    def _store(self, batch_ms: list[float]) -> None:
        self._batch_ms, self._drift = batch_ms, 1.0
        stored = {"version": _VERSION, "batch_ms": dict(zip(_SIZES, batch_ms, strict=True))}
        with suppress(OSError):  # Without the file, the next process measures again.
            write_atomically(self._file, json.dumps(stored).encode())
