"""The methods that are learned from demonstrations. Each gives a probability for a bundle's tools, then END."""

from collections.abc import Sequence

import numpy as np

from dtdr.retrieval.features import with_history
from dtdr.retrieval.graph import Student, cosines, sigmoid, softmax
from dtdr.retrieval.transitions import ORDER, Transitions
from dtdr.tools.tool import Call

METHODS = ("sequence", "linear", "clusters", "static-linear", "static-graph")

_LINEAR_REQUEST_CHARS = 1200  # leaves room for the history before the tokenizer cuts


class Demonstrated:
    def __init__(self, student: Student, arrays: dict[str, np.ndarray]) -> None:
        self.student = student
        self._centroids = arrays["centroids"]
        self._requests = arrays["requests"].astype(np.float32)
        self._transitions = Transitions(arrays, student.layout.end)

    def familiarity(self, request: str) -> float:
        to_requests = cosines(self.student.embed(request), self._requests)
        return float(to_requests.max(initial=self._closeness(request).max()))

    def probabilities(self, method: str, request: str, done: Sequence[Call]) -> np.ndarray:
        if method == "sequence":
            return softmax(self.student.outputs(request, done)["next_tool"][-1])
        if method == "linear":
            text = with_history(request[:_LINEAR_REQUEST_CHARS], [call.name for call in done])
            return softmax(self.student.outputs(text, [])["linear"])
        if method == "static-linear":
            # It predicts a plan's tools, and has no notion of when the plan is over.
            chances = np.append(sigmoid(self.student.outputs(request, [])["plan_tools"]), 0.5)
            return chances / chances.sum()
        rows, everywhere = self.student.layout.rows, self._transitions.all_clusters
        history = [rows[call.name] for call in done if call.name in rows]
        if method == "static-graph":
            return self._transitions.backed_off(history, [(everywhere, 1), (everywhere, 0)])
        cluster = int(self._closeness(request).argmax())
        lookups = [(table, order) for table in (cluster, everywhere) for order in range(ORDER, 0, -1)]
        return self._transitions.backed_off(history, [*lookups, (everywhere, 0)])

    def _closeness(self, request: str) -> np.ndarray:
        return cosines(self.student.embed(request), self._centroids)
