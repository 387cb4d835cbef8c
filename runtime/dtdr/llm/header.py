"""What a GGUF's header says about the model, read without loading it.

This goes through ggml's reader: `gguf.GGUFReader` takes seconds on a large vocabulary.
"""

import logging
import mmap
import sys
from ctypes import CDLL, Structure, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import MB
from dtdr.llm import native
from dtdr.llm.native import llama, take_error
from dtdr.llm.registry import Shape

# Large vocabularies take about 15. ggml believes any length that fits in what it is given, and allocates for it.
MAX_HEADER_MB = 64

_INTEGER_TYPES, _STRING, _ARRAY = (4, 5), 8, 9
# In the tensors' names of Mamba and delta-net layers, RWKV and LFM2.
_RECURRENT_LAYERS = (".ssm_", ".time_mix_", ".shortconv.")

log = logging.getLogger(__name__)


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
    "gguf_init_from_buffer": (c_void_p, c_void_p, c_size_t, _ReadSettings),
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
    """Reached through llama, which links to it, as its own file name varies. Windows doesn't follow such links."""
    library = llama.load_shared_library("ggml-base" if sys.platform == "win32" else "llama", llama._base_path)
    for name, (result, *arguments) in _SIGNATURES.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    library.ggml_log_set(native.log, None)
    return library


def _parse(path: Path) -> int:
    try:
        with path.open("rb") as stream:
            size = min(path.stat().st_size, MAX_HEADER_MB * MB)
            if not size:
                raise DtdrError(f"{path} is not a whole GGUF model (it is empty). Fetch or copy it again.")
            # Mapped, so that only the header is read. ctypes takes the address only of what is writable.
            with mmap.mmap(stream.fileno(), size, access=mmap.ACCESS_COPY) as start:
                take_error()
                file = _ggml().gguf_init_from_buffer(
                    (c_char * size).from_buffer(start), size, _ReadSettings(no_alloc=True)
                )
    except OSError as error:
        raise DtdrError(f"Can't read {path}: {error.strerror}.") from error
    if not file:
        raise DtdrError(f"{path} is not a whole GGUF model ({take_error()[:200]}). Fetch or copy it again.")
    return file


def read_header(path: Path) -> Header:
    ggml, file = _ggml(), _parse(path)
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
        if not _is_plausible(shape, tensors):
            raise DtdrError(f"{path} is damaged: its sizes don't fit its weights. Fetch or copy it again.")
        if any(layer in name for name in tensors for layer in _RECURRENT_LAYERS):
            log.warning(
                "%s has recurrent layers, whose cache can't be rolled back, so most steps read the whole "
                "prompt again. A model with attention only, such as granite-4.0-350m, is many times faster.",
                path.name,
            )
        return Header(shape, tensors)
    finally:
        ggml.gguf_free(file)


def _is_plausible(shape: Shape, tensors: dict[str, Tensor]) -> bool:
    """Memory is planned from these sizes, and llama.cpp aborts on too many layers."""
    largest_bytes = max(tensor.size_bytes for tensor in tensors.values())
    widths = (shape.hidden, shape.ffn, shape.heads * shape.head_size, shape.kv_heads * shape.head_size)
    return shape.layers <= len(tensors) and max(widths) <= largest_bytes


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
        value = _value(file, key if key.startswith("tokenizer.") else f"{architecture}.{key}")
        return value if isinstance(value, int) else 0

    hidden, heads = number("embedding_length"), number("attention.head_count")
    return Shape(
        layers=number("block_count"),
        hidden=hidden,
        ffn=number("feed_forward_length"),
        heads=heads,
        kv_heads=number("attention.head_count_kv") or heads,
        head_size=number("attention.key_length") or hidden // max(heads, 1),
        vocab=number("tokenizer.ggml.tokens"),
        context=number("context_length"),
    )
