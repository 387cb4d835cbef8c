"""Function calling for small language models, with a new shortlist of tools before every call."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtdr.errors import DtdrError, NeedsInput
from dtdr.released import keep_old_paths

if TYPE_CHECKING:
    from dtdr.planning.agent import Agent
    from dtdr.planning.session import Session
    from dtdr.retrieval.retriever import Retriever
    from dtdr.tools.functions import read_only
    from dtdr.tools.tool import END, Call, Tool

__all__ = ["END", "Agent", "Call", "DtdrError", "NeedsInput", "Retriever", "Session", "Tool", "read_only"]

# ONNX Runtime reads this on import. Without it, it stores a device id and uploads usage events.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
keep_old_paths()

# `dtdr --help` shouldn't wait for ONNX Runtime and llama.cpp, and the command can't catch Ctrl-C before this
# file has run.
_LAZY = {
    **dict.fromkeys(("END", "Call", "Tool"), "dtdr.tools.tool"),
    "read_only": "dtdr.tools.functions",
    "Session": "dtdr.planning.session",
    "Agent": "dtdr.planning.agent",
    "Retriever": "dtdr.retrieval.retriever",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'dtdr' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
