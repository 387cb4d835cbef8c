"""The verifier's pretrained part: a DeBERTa model from the hub, cut down on the device to a quarter of its size."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from dtdr.errors import DtdrError
from dtdr.llm import registry
from dtdr.llm.models import install_files, report

MAX_TOKENS = 192
# Up to this, DeBERTa gives each distance between two tokens a row of its own. Larger ones share the last.
MAX_DISTANCE = 128
LAYERS = 12
MATRICES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
# Sums of products can't saturate within this, on AVX2 without VNNI.
_MAX_WEIGHT = 63
_EMBEDDING_STEPS = 127
_ROWS_AT_ONCE = 8192
_EPSILON = 1e-7


def verifier_files() -> list[Path]:
    """Its int8 matrices, its int8 word vectors and its tokenizer, fetched if need be."""
    return install_files(registry.verifier(), _cut_down)


def verifier_files_if_served() -> list[Path]:
    """No files, where they can't be fetched. dtdr still works, with more mistakes."""
    try:
        return verifier_files()
    except DtdrError as error:
        report(f"{error} Going on without the verifier, so more calls will be wrong.")
        return []


def _cut_down(fetched: list[Path]) -> list[Path]:
    from gguf.utility import SafetensorsLocal

    weights, pieces = fetched
    with SafetensorsLocal(weights) as stored:
        tensors = {
            name.removeprefix("deberta."): tensor.mmap_bytes().view(np.float32).reshape(tensor.shape)
            for name, tensor in stored.items()
            if tensor.dtype == "F32"
        }
    matrices, words, tokenizer = (
        weights.with_name(f"new-{kept.name}") for kept in registry.verifier().kept_files()
    )
    np.savez(matrices, allow_pickle=False, **_matrices(tensors))
    np.save(words, _word_vectors(tensors["embeddings.word_embeddings.weight"]))
    _greedy_tokenizer(pieces).save(str(tokenizer), pretty=False)
    return [matrices, words, tokenizer]


def _matrices(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Named as models/verifier/network.py names them."""
    distances = tensors["encoder.rel_embeddings.weight"]
    middle = len(distances) // 2
    distances = _normal(distances[middle - MAX_DISTANCE : middle + MAX_DISTANCE + 1])
    distances = distances * tensors["encoder.LayerNorm.weight"] + tensors["encoder.LayerNorm.bias"]
    arrays = {}
    for layer in range(LAYERS):
        for name, source in MATRICES.items():
            matrix, bias = (tensors[f"encoder.layer.{layer}.{source}.{part}"] for part in ("weight", "bias"))
            scale = np.abs(matrix).max(axis=1) / _MAX_WEIGHT
            arrays[f"layers.{layer}.{name}.matrix"] = np.round(matrix.T / scale).astype(np.int8, order="C")
            arrays[f"layers.{layer}.{name}.scale"] = scale
            if name in ("query", "key"):
                arrays[f"layers.{layer}.{name}_distances"] = (distances @ matrix.T + bias).astype(np.float16)
    return arrays


def _word_vectors(table: np.ndarray) -> np.ndarray:
    """The network normalises each row first, so its scale needn't be kept."""
    vectors = np.empty(table.shape, np.int8)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = table[start : start + _ROWS_AT_ONCE]
        scale = (np.abs(rows).max(axis=1, keepdims=True) + _EPSILON) / _EMBEDDING_STEPS
        vectors[start : start + _ROWS_AT_ONCE] = np.round(rows / scale)
    return vectors


def _greedy_tokenizer(path: Path) -> Tokenizer:
    """The same pieces, the longest first. The original's search among them takes 110 MB."""
    tokenizer = Tokenizer.from_file(str(path))
    pieces = tokenizer.get_vocab(with_added_tokens=False)
    tokenizer.model = WordPiece(pieces, unk_token="[UNK]", continuing_subword_prefix="")
    return tokenizer


def _normal(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.sqrt(centred.var(axis=1, keepdims=True) + _EPSILON)
