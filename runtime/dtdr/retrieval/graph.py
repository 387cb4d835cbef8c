"""The two ONNX graphs: a bundle's student with its heads, and the general encoder."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from dtdr.errors import DtdrError
from dtdr.retrieval.bundle import GRAPH, TOKENIZER, Bundle
from dtdr.retrieval.features import MAX_HISTORY_CALLS, PROBE, Layout, Text
from dtdr.tools.tool import Call

Arrays = dict[str, np.ndarray]

_MIN_PROBE_COSINE = 0.98
_GENERAL_ENCODER_TOKENS = 128
_WORDS_AT_ONCE, _TOKENS_PER_WORD = 96, 4
_WORD = re.compile(r"\w+")
_COMMONNESS_BY_RANK = ((2500, 6000, 12000), (1.0, 0.6, 0.25))
_LEGIBLE_COMMONNESS = (0.5, 0.62)


class Encoder(Protocol):
    identity: str

    def __hash__(self) -> int: ...

    def embed(self, text: str) -> np.ndarray:
        """A unit vector. Texts go one at a time, since int8 results depend on the rest of a batch."""
        ...

    def legibility(self, text: str) -> float:
        """From 0, for a text whose vector says nothing of its meaning, to 1."""
        ...


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return weights / weights.sum(axis=-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-9)


def cosines(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of one or several unit vectors with each of `rows`."""
    # `@` would wake BLAS threads, which spin on afterwards and halve the speed of llama.cpp's next token.
    return np.einsum("...d,rd->...r", vectors, rows)


def open_graph(path: Path, weights: Arrays | None = None) -> Callable[[Arrays], Arrays]:
    """A function from one example's inputs to its outputs, both without the batch axis.

    `weights` are those that the file names and doesn't hold.
    """
    options = onnxruntime.SessionOptions()
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in (weights or {}).values()]
    if weights:
        options.add_external_initializers(list(weights), values)
    # With one thread there is no pool, whose idle spinning would take llama.cpp's cores.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Both of these keep memory for every input length that they have seen.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]

    def run(inputs: Arrays) -> Arrays:
        outputs = session.run(names, {name: array[None] for name, array in inputs.items()})
        return {name: array[0] for name, array in zip(names, outputs, strict=True)}

    return run


def open_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a request is text
    return tokenizer


class Student:
    def __init__(self, run: Callable[[Arrays], Arrays], tokenizer: Tokenizer, layout: Layout) -> None:
        self.layout = layout
        self._run = run
        self.read = lru_cache(maxsize=4)(lambda text: Text(text, tokenizer))
        self.opening = lru_cache(maxsize=4)(lambda text: self._evaluate(text, [], []))
        self.identity = "student:" + self.embed(PROBE)[:8].tobytes().hex()

    @classmethod
    def load(cls, bundle: Bundle) -> "Student":
        layout = Layout([tool.name for tool in bundle.tools], bundle.manifest.slots)
        student = cls(open_graph(bundle.folder / GRAPH), open_tokenizer(bundle.folder / TOKENIZER), layout)
        agreement = float(student.embed(PROBE) @ bundle.arrays["probe"])
        if not agreement >= _MIN_PROBE_COSINE:
            raise DtdrError(
                f"{bundle.folder / GRAPH} gives other results on this processor than at export "
                f"(cosine {agreement:.3f}). Upgrade onnxruntime, or export the bundle again."
            )
        return student

    def embed(self, text: str) -> np.ndarray:
        return unit(self.opening(text)["embedding"])

    def legibility(self, text: str) -> float:
        """It was trained on one catalogue's requests, so its closeness to a description has no known scale."""
        return 0.0

    def outputs(self, request: str, done: Sequence[Call], slots: Sequence[int] = ()) -> Arrays:
        if not done and not slots:
            return self.opening(request)
        return self._evaluate(request, done[-MAX_HISTORY_CALLS:], slots)

    def _evaluate(self, request: str, done: Sequence[Call], slots: Sequence[int]) -> Arrays:
        text = self.read(request)
        used = np.array([text.used_by(call) for call in done], np.float32).reshape(len(done), len(text.ids))
        inputs = self.layout.inputs([call.name for call in done], used, [(slot, len(done)) for slot in slots])
        return self._run({"input_ids": text.ids, "attention_mask": np.ones_like(text.ids), **inputs})


class GeneralEncoder:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._run = open_graph(graph)
        self._tokenizer = open_tokenizer(tokenizer)
        self._tokenizer.enable_truncation(_GENERAL_ENCODER_TOKENS)
        self.identity = "general:" + self.embed(PROBE)[:8].tobytes().hex()

    def embed(self, text: str) -> np.ndarray:
        return unit(self._token_vectors(self._tokenizer.encode(text).ids).mean(axis=0))

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """A row for each word, read among its neighbours. A rare word is known by its first few tokens."""
        opening, closing = self._tokenizer.encode("").ids
        rows = []
        for start in range(0, len(words), _WORDS_AT_ONCE):
            pieces = [
                self._tokenizer.encode(word, add_special_tokens=False).ids[:_TOKENS_PER_WORD] or [closing]
                for word in words[start : start + _WORDS_AT_ONCE]
            ]
            vectors = self._token_vectors([opening, *chain.from_iterable(pieces), closing])[1:-1]
            sizes = np.array([len(ids) for ids in pieces])
            rows.append(np.add.reduceat(vectors, sizes.cumsum() - sizes) / sizes[:, None])
        return np.concatenate(rows, dtype=np.float32)

    def _token_vectors(self, tokens: list[int]) -> np.ndarray:
        ids = np.array(tokens, dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._run(inputs)["last_hidden_state"]

    def legibility(self, text: str) -> float:
        """The encoder knows English, and its vocabulary is in order of how common a word is there."""
        commonness = []
        for place, word in enumerate(_WORD.findall(text)[:_GENERAL_ENCODER_TOKENS]):
            # Names and codes are strange in any language.
            if not word.isascii() or (word.isalpha() and len(word) > 1 and (word.islower() or not place)):
                first, *more = self._tokenizer.encode(word, add_special_tokens=False).ids or [0]
                is_whole = word.isascii() and not more
                commonness.append(np.interp(first, *_COMMONNESS_BY_RANK) if is_whole else 0.0)
        return float(np.interp(np.mean(commonness), _LEGIBLE_COMMONNESS, (0, 1))) if commonness else 1.0


@lru_cache(maxsize=1)
def general_encoder() -> GeneralEncoder:
    from dtdr.llm.models import encoder_files

    return GeneralEncoder(*encoder_files())
