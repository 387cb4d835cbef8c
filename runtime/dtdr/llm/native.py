"""llama.cpp as a library: loading it, keeping it quiet, what it was built for, and its quantizer."""

import ctypes
import os
import re
from collections import deque
from pathlib import Path

from dtdr.errors import DtdrError
from dtdr.files import MB
from dtdr.llm.cores import usable_cores

try:
    from llama_cpp import llama_cpp as llama
except (ImportError, OSError, RuntimeError) as error:
    raise DtdrError(f"llama.cpp can't be loaded: {error}. `dtdr doctor` says how to rebuild it.") from error

_LOG_ERROR = 4  # ggml.h; the bindings' own table is out of date.
_errors: deque[str] = deque(maxlen=16)


@llama.llama_log_callback
def _log(level: int, text: bytes, _: object) -> None:
    if level == _LOG_ERROR:
        _errors.append(re.sub(r"^\w+: ", "", text.decode(errors="replace").strip()))


llama.llama_log_set(_log, ctypes.c_void_p())
llama.llama_backend_init()


def take_error() -> str:
    """The first error logged since the last call. Later ones only repeat that something failed."""
    first = _errors[0] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return first


def built_features() -> set[str]:
    """Such as AVX2, DOTPROD and REPACK."""
    return set(re.findall(r"(\w+) = 1\b", llama.llama_print_system_info().decode()))


def has_gpu() -> bool:
    return llama.llama_supports_gpu_offload()


def quantize(source: Path, target: Path, quantization: str) -> None:
    settings = llama.llama_model_quantize_default_params()
    settings.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{quantization.upper()}")
    settings.nthread = usable_cores()
    settings.allow_requantize = True
    # In small slices, quantizing takes less memory than running the result will.
    settings.max_buf_size = 8 * MB
    take_error()
    if llama.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(settings)):
        raise DtdrError(f"Can't quantize {source}: {take_error()}.")
