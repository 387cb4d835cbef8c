"""llama.cpp as a library: loading it, keeping it quiet, what it was built for, and its quantizer."""

import ctypes
import os
import re
from collections import deque
from pathlib import Path

from dtdr.errors import DtdrError
from dtdr.files import MB
from dtdr.llm.cores import usable_cores
from dtdr.llm.instructions import FLAGS, cpu_features, rebuild_command, unsupported

# By default GNU OpenMP's threads spin for milliseconds while they wait for each other. If another program
# has one of their cores, every token then takes a hundred times as long. It reads this as it loads.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

try:
    from llama_cpp import llama_cpp as llama
except (ImportError, OSError, RuntimeError) as error:
    raise DtdrError(f"llama.cpp can't be loaded: {error}. Build it again:\n{rebuild_command()}") from error

_LOG_ERROR = 4  # ggml.h; the bindings' own table is out of date.
_errors: deque[str] = deque(maxlen=16)


@llama.llama_log_callback
def log(level: int, text: bytes, _: object) -> None:
    if level == _LOG_ERROR:
        _errors.append(re.sub(r"^\w+: ", "", text.decode(errors="replace").strip()))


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


def _start() -> None:
    llama.llama_log_set(log, ctypes.c_void_p())
    # These only return constants. built_features() starts the backend, which the wrong CPU wouldn't survive.
    built = {name for name in FLAGS if getattr(llama._lib, f"ggml_cpu_has_{name.lower()}", bool)()}
    if missing := unsupported(built, cpu_features()):
        raise DtdrError(
            f"llama.cpp was built for a CPU with {', '.join(missing)}, which this one lacks. "
            f"Build it here:\n{rebuild_command()}"
        )
    llama.llama_backend_init()


_start()
