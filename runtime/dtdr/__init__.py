"""Function calling for small language models, with a new shortlist of tools before every call."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtdr.errors import DtdrError, NeedsInput
from dtdr.tools.functions import read_only
from dtdr.tools.tool import END, Call, Tool

if TYPE_CHECKING:
    from dtdr.planning.agent import Agent
    from dtdr.planning.session import Session
    from dtdr.retrieval.retriever import Retriever

__all__ = ["END", "Agent", "Call", "DtdrError", "NeedsInput", "Retriever", "Session", "Tool", "read_only"]

# ONNX Runtime reads this on import. Without it, it stores a device id and uploads usage events.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# These bring in ONNX Runtime and llama.cpp, which `dtdr --help` shouldn't wait for.
_LAZY = {
    "Session": "dtdr.planning.session",
    "Agent": "dtdr.planning.agent",
    "Retriever": "dtdr.retrieval.retriever",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'dtdr' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
