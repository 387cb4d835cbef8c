"""What `/metrics` reports."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from dtdr.server.chat import Answer

_STEP_BUCKETS_S = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32)


class Metrics:
    def __init__(self, load: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Gauge("dtdr_open_requests", "Requests running or waiting", registry=registry).set_function(load)
        self.requests = Counter(
            "dtdr_requests", "Chat requests; 499 is a disconnect", ["status"], registry=registry
        )
        self._tokens = Counter("dtdr_tokens", "Tokens, as in `usage`", ["kind"], registry=registry)
        self._calls = Counter("dtdr_tool_calls", "Tool calls returned", registry=registry)
        self._late = Counter("dtdr_steps_over_budget", "Steps that missed --step-ms", registry=registry)
        self._steps = Histogram(
            "dtdr_step_seconds", "Time per step", buckets=_STEP_BUCKETS_S, registry=registry
        )

    def record(self, answer: Answer) -> None:
        self.requests.labels(200).inc()
        self._tokens.labels("prompt").inc(answer.prompt_tokens)
        self._tokens.labels("cached").inc(answer.cached_tokens)
        self._tokens.labels("completion").inc(answer.completion_tokens)
        self._calls.inc(len(answer.calls))
        for step in answer.steps:
            self._steps.observe(step.total_ms / 1000)
            self._late.inc(step.over_budget)
