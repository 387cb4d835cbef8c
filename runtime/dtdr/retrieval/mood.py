"""Questions want tools that report, and orders want tools that act. Embeddings hardly tell the two apart."""

import re
from collections.abc import Sequence

import numpy as np

from dtdr.retrieval.terms import spaced
from dtdr.tools.tool import Tool

_ACTS = re.compile(
    r"\b(?:set|turn|switch|toggle|create|add|make|send|post|write|update|edit|move|delete|remove|cancel|start"
    r"|stop|play|buy|book|reserve|order|pay|lock|unlock)\b(?! (?:status|details|info))"
)
_REPORTS = re.compile(r"\b(?:get|list|read|find|search|check|show|look ?up|fetch|query|is)\b")
_QUESTION = re.compile(
    r"(?:did|is|are|was|were|has|have|does|do (?:i|we)|what|which|when|where|who|how (?!about|do|can|to))\b",
    re.I,
)
_ORDER = re.compile(rf"^(?:please )?{_ACTS.pattern}|\b(?:on|off)\W*$", re.IGNORECASE)
_MISMATCH_COST, _REPORT_BONUS = 0.08, 0.07


class Moods:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._reports = np.array([not t.writes or bool(_REPORTS.search(spaced(t.name))) for t in tools])
        self._acts = np.array([bool(_ACTS.search(spaced(tool.name))) for tool in tools]) & ~self._reports
        # A tool that takes nothing and does nothing can only be there to answer a question.
        self._answers = np.array([not tool.properties for tool in tools]) & ~self._acts

    def fit(self, clause: str) -> np.ndarray:
        """What to add to each tool's score."""
        if _QUESTION.match(clause):
            return _REPORT_BONUS * self._answers - _MISMATCH_COST * self._acts
        return -_MISMATCH_COST * self._reports * bool(_ORDER.search(clause))
