"""Comparing the instructions that llama.cpp was built to use with those that this CPU has."""

import re
from pathlib import Path

from dtdr.llm.cores import ROOT, read_system_file

REBUILD = (
    'CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" pip install --force-reinstall --no-deps '
    "--no-cache-dir --no-binary llama-cpp-python llama-cpp-python=={version}"
)

# llama.cpp's name for each, and the Linux kernel's.
FLAGS = {
    "AVX": "avx",
    "AVX2": "avx2",
    "FMA": "fma",
    "F16C": "f16c",
    "BMI2": "bmi2",
    "AVX_VNNI": "avx_vnni",
    "AVX512": "avx512f",
    "AVX512_VBMI": "avx512vbmi",
    "AVX512_VNNI": "avx512_vnni",
    "AVX512_BF16": "avx512_bf16",
    "AMX_INT8": "amx_int8",
    "FP16_VA": "asimdhp",
    "DOTPROD": "asimddp",
    "MATMUL_INT8": "i8mm",
    "SVE": "sve",
    "SME": "sme",
}
# A build without one of these is much slower. Compilers often skip the rest.
_MATTER = {"AVX", "AVX2", "FMA", "F16C", "AVX512", "DOTPROD", "MATMUL_INT8"}


def cpu_features(root: Path = ROOT) -> set[str] | None:
    """In llama.cpp's names. None where the system doesn't list them."""
    line = re.search(r"^(?:flags|Features)\s*:(.*)", read_system_file(root / "proc/cpuinfo"), re.MULTILINE)
    return {name for name, flag in FLAGS.items() if flag in line[1].split()} if line else None


def unsupported(built: set[str], cpu: set[str] | None) -> list[str]:
    """What would end the process with an illegal instruction."""
    return [] if cpu is None else sorted(built & FLAGS.keys() - cpu)


def unused(built: set[str], cpu: set[str] | None) -> list[str]:
    return sorted((cpu or set()) & _MATTER - built)


def can_repack(built: set[str]) -> bool:
    """Repacked weights go to the AMX kernels, if there are any, and those can end in an illegal instruction.

    GCC 12 optimises the set-up of their tiles away. They also set up each thread only once, while
    ONNX Runtime uses the same tiles in other shapes.
    """
    return "AMX_INT8" not in built


def rebuild_command() -> str:
    from importlib.metadata import requires

    pin = next(line for line in requires("dtdr") or [] if line.startswith("llama-cpp-python"))
    return REBUILD.format(version=pin.partition("==")[2])
