"""A small entailment model that reads two texts together: does this request ask for that call?

Descriptions match by topic, and a small language model calls something whatever it is told. This model is
trained to tell "archive" from "delete" on tools that it never saw. models/verifier rebuilds it.
"""

import time
from functools import cache, lru_cache

import numpy as np

from dtdr.errors import DtdrError
from dtdr.paths import shipped
from dtdr.retrieval.graph import open_graph, open_tokenizer, softmax
from dtdr.retrieval.verifier_files import MAX_TOKENS, verifier_files, verifier_files_if_served

_SURE_OF_FINDING = 0.8
_MAX_LOG_ODDS = 7.0


class Verifier:
    def __init__(self) -> None:
        matrices, words, tokenizer = verifier_files()
        try:
            with np.load(matrices) as weights:
                self._run = open_graph(shipped("models") / "verifier" / "verifier.onnx", dict(weights))
            # Mapped, so that only the words that occur take memory.
            self._words = np.load(words, mmap_mode="r")
            self._tokenizer = open_tokenizer(tokenizer)
        except Exception as error:  # ONNX Runtime and the tokenizer raise no class of their own.
            raise DtdrError(
                f"The verifier is damaged. Remove {matrices.parent}, and it is fetched again."
            ) from error
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._chances = lru_cache(maxsize=512)(self._read)
        self.spent_ms = 0.0
        """The time that it has spent reading, in all."""
        self._read("a " * MAX_TOKENS, "a")  # After its longest input, its memory grows no more.
        self.longest_reading_ms = self.spent_ms

    def log_odds(self, text: str, statement: str) -> float:
        """That the text bears the statement out."""
        no, yes, unknown = self._chances(text, statement)
        return float(np.clip(np.log((yes + 1e-9) / (no + unknown + 1e-9)), -_MAX_LOG_ODDS, _MAX_LOG_ODDS))

    def finding(self, text: str, statement: str) -> bool | None:
        """None unless the text clearly says, one way or the other."""
        no, yes, _ = self._chances(text, statement)
        return bool(yes > no) if max(yes, no) >= _SURE_OF_FINDING else None

    def _read(self, text: str, statement: str) -> np.ndarray:
        started = time.perf_counter()
        ids = self._tokenizer.encode(
            *(part.encode(errors="replace").decode() for part in (text, statement))
        ).ids
        logits = self._run({"vectors": self._words[ids].astype(np.float32)})["logits"]
        self.spent_ms += (time.perf_counter() - started) * 1000
        return softmax(logits)


def load_verifier() -> Verifier | None:
    """None on a device that lacks its files and can't fetch them."""
    return _shared() if is_loaded() or verifier_files_if_served() else None


def is_loaded() -> bool:
    return _shared.cache_info().currsize > 0


_shared = cache(Verifier)
