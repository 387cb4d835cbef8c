"""What a GGUF's header says about the model, read without loading it.

This goes through ggml's reader: `gguf.GGUFReader` takes seconds on a large vocabulary.
"""

import os
from ctypes import CDLL, Structure, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.llm.native import llama, log, take_error
from dtdr.llm.registry import Shape

_INTEGER_TYPES, _STRING, _ARRAY = (4, 5), 8, 9


@dataclass(frozen=True)
class Tensor:
    kind: str
    size_bytes: int


@dataclass(frozen=True)
class Header:
    shape: Shape
    tensors: dict[str, Tensor]


class _ReadSettings(Structure):
    _fields_ = [("no_alloc", c_bool), ("context", c_void_p)]


_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "gguf_init_from_file": (c_void_p, c_char_p, _ReadSettings),
    "gguf_free": (None, c_void_p),
    "gguf_find_key": (c_int64, c_void_p, c_char_p),
    "gguf_get_kv_type": (c_int, c_void_p, c_int64),
    "gguf_get_val_str": (c_char_p, c_void_p, c_int64),
    "gguf_get_val_data": (c_void_p, c_void_p, c_int64),
    "gguf_get_arr_type": (c_int, c_void_p, c_int64),
    "gguf_get_arr_n": (c_size_t, c_void_p, c_int64),
    "gguf_get_arr_data": (c_void_p, c_void_p, c_int64),
    "gguf_get_data_offset": (c_size_t, c_void_p),
    "gguf_get_n_tensors": (c_int64, c_void_p),
    "gguf_get_tensor_name": (c_char_p, c_void_p, c_int64),
    "gguf_get_tensor_type": (c_int, c_void_p, c_int64),
    "gguf_get_tensor_size": (c_size_t, c_void_p, c_int64),
    "ggml_type_name": (c_char_p, c_int),
}


@cache
def _ggml() -> CDLL:
    library = llama.load_shared_library("ggml-base", llama._base_path)
    for name, (result, *arguments) in _SIGNATURES.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    library.ggml_log_set(log, None)  # A wheel has no symbolic links, so this may be a second copy.
    return library


def read_header(path: Path) -> Header:
    ggml = _ggml()
    take_error()
    file = ggml.gguf_init_from_file(os.fsencode(path), _ReadSettings(no_alloc=True))
    if not file:
        raise DtdrError(f"{path} is not a whole GGUF model ({take_error()}). Fetch or copy it again.")
    try:
        tensors = {
            ggml.gguf_get_tensor_name(file, index).decode(errors="replace"): Tensor(
                ggml.ggml_type_name(ggml.gguf_get_tensor_type(file, index)).decode().lower(),
                ggml.gguf_get_tensor_size(file, index),
            )
            for index in range(ggml.gguf_get_n_tensors(file))
        }
        needed = ggml.gguf_get_data_offset(file) + sum(tensor.size_bytes for tensor in tensors.values())
        if tensors and (size := path.stat().st_size) < needed:
            raise DtdrError(f"{path} is truncated: {size:,} of {needed:,} bytes. Fetch or copy it again.")
        if _value(file, "split.count") is not None and _value(file, "split.tensors.count") != len(tensors):
            raise DtdrError(
                f"{path} is one part of a split model. Join them with `llama-gguf-split --merge`."
            )
        shape = _shape(file)
        if not (tensors and shape.layers and shape.hidden and shape.vocab):
            raise DtdrError(f"{path} is a GGUF file, but holds no language model.")
        return Header(shape, tensors)
    finally:
        ggml.gguf_free(file)


def _value(file: int, key: str) -> Any:
    """A text or an integer. An integer for each layer gives the largest; a list of texts, its length."""
    ggml = _ggml()
    if (index := ggml.gguf_find_key(file, key.encode())) < 0:
        return None
    kind = ggml.gguf_get_kv_type(file, index)
    if kind == _STRING:
        return ggml.gguf_get_val_str(file, index).decode(errors="replace")
    if kind in _INTEGER_TYPES:
        return c_uint32.from_address(ggml.gguf_get_val_data(file, index)).value
    if kind == _ARRAY and (length := ggml.gguf_get_arr_n(file, index)):
        if ggml.gguf_get_arr_type(file, index) in _INTEGER_TYPES:
            return max((c_uint32 * length).from_address(ggml.gguf_get_arr_data(file, index)))
        return length
    return 0


def _shape(file: int) -> Shape:
    architecture = _value(file, "general.architecture")

    def number(key: str) -> int:
        value = _value(file, f"{architecture}.{key}")
        return value if isinstance(value, int) else 0

    hidden, heads = number("embedding_length"), number("attention.head_count")
    return Shape(
        layers=number("block_count"),
        hidden=hidden,
        ffn=number("feed_forward_length"),
        heads=heads,
        kv_heads=number("attention.head_count_kv") or heads,
        head_size=number("attention.key_length") or hidden // max(heads, 1),
        vocab=_value(file, "tokenizer.ggml.tokens") or 0,
        context=number("context_length"),
    )
