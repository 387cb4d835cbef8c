"""A small entailment model that reads two texts together: a request and a tool, or a result and a claim.

Descriptions match by topic, and a small language model calls something whatever it is told. This model is
trained to tell "archive" from "delete", and to find each value, on tools that it never saw. models/verifier trains it.
"""

import time
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from tokenizers import Encoding

from dtdr.errors import DtdrError
from dtdr.paths import shipped
from dtdr.retrieval.graph import Arrays, open_graph, open_tokenizer, softmax
from dtdr.retrieval.marks import marks_of
from dtdr.retrieval.readings import Reading
from dtdr.retrieval.spots import Layout
from dtdr.retrieval.statements import Form, Passage
from dtdr.retrieval.verifier_files import MAX_TOKENS, verifier_files, verifier_files_if_served

_KEPT_ANSWERS = 256


class Verifier:
    def __init__(self) -> None:
        matrices, words, tokenizer = verifier_files()
        try:
            with np.load(matrices) as weights:
                self._graph = open_graph(shipped("models") / "verifier" / "verifier.onnx", dict(weights))
            # Mapped, so that only the words that occur take memory.
            self._words = np.load(words, mmap_mode="r")
            self._tokenizer = open_tokenizer(tokenizer)
        except Exception as error:  # ONNX Runtime and the tokenizer raise no class of their own.
            raise DtdrError(
                f"The verifier is damaged. Remove {matrices.parent}, and it is fetched again."
            ) from error
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._outputs = lru_cache(maxsize=_KEPT_ANSWERS)(self._run)
        self.spent_ms = 0.0
        """The time that it has spent reading, in all."""
        self.finding("a " * MAX_TOKENS, "a")  # After its longest input, its memory grows no more.
        self.longest_reading_ms = self.spent_ms

    def read(self, passage: Passage, form: Form) -> Reading:
        layout = Layout(self._encode(passage.text, form.text), passage, form)
        return Reading(layout, self._outputs(tuple(layout.ids), tuple(layout.slots)))

    def finding(self, items: str, claim: str) -> tuple[float, float]:
        """The chances that the items bear the claim out, and that they refute it. They may also not say."""
        no, yes, _ = softmax(self._outputs(tuple(self._encode(items, claim).ids), ())["finding"])
        return float(yes), float(no)

    def _encode(self, *texts: str) -> Encoding:
        return self._tokenizer.encode(*(text.encode(errors="replace").decode() for text in texts))

    def _run(self, ids: Sequence[int], slots: Sequence[int]) -> Arrays:
        started = time.perf_counter()
        vectors = self._words[list(ids)].astype(np.float32)
        marks = marks_of(list(map(self._tokenizer.id_to_token, ids)))
        outputs = self._graph({"vectors": vectors, "marks": marks, "slots": np.array(slots or [0], np.int64)})
        self.spent_ms += (time.perf_counter() - started) * 1000
        return outputs


def load_verifier() -> Verifier | None:
    """None on a device that lacks its files and can't fetch them."""
    return _shared() if is_loaded() or verifier_files_if_served() else None


def is_loaded() -> bool:
    return _shared.cache_info().currsize > 0


_shared = cache(Verifier)
