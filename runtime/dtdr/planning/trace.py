"""The record of a request: each step's tokens and time, and how it ended."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from dtdr.planning.conversation import Result
from dtdr.tools.tool import Call

Stop = Literal["done", "needs_input", "declined", "repeated_call", "step_limit", "budget"]


@dataclass
class Step:
    """`prompt_tokens` includes `cached_tokens`. Both are 0 when the model wasn't asked.

    `confidence` is the chance that the step's call was wanted, where the model proposed one for untaught tools.
    `sources` says where each value came from. `held_back` says why no call was made, or not the one `proposed`.
    `rivals` has the signals by which each offered tool was weighed, where the verifier read them.
    """

    offered: list[str] = field(default_factory=list)
    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0
    forced_tokens: int = 0
    retrieve_ms: float = 0.0
    prefill_ms: float = 0.0
    decode_ms: float = 0.0
    tool_ms: float = 0.0
    total_ms: float = 0.0
    over_budget: bool = False
    confidence: float | None = None
    chosen_by: str = ""
    sources: dict[str, str] = field(default_factory=dict)
    proposed: Call | None = None
    signals: dict[str, float] = field(default_factory=dict)
    held_back: str = ""
    rivals: dict[str, dict[str, float]] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return _rounded(asdict(self))


@dataclass
class Speech:
    """A request that was spoken, or a reply that was. `heard` is `transcript` with names matched, in typed form.

    `pause_ms` is from the end of speech until that end was found: 0 for a recording, which has `read_ms` instead.
    `speak_ms` is the time spent making the reply's sound, and not playing it.
    """

    heard: str = ""
    transcript: str = ""
    speech_s: float = 0.0
    read_ms: float = 0.0
    pause_ms: float = 0.0
    encode_ms: float = 0.0
    decode_ms: float = 0.0
    check_ms: float = 0.0
    match_ms: float = 0.0
    speak_ms: float = 0.0


def _rounded(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: round(value, 2) if isinstance(value, float) else value for key, value in fields.items()}


@dataclass
class Outcome:
    """There is a step for each call, in order, then one for the ending."""

    reply: str = ""
    stop: Stop = "done"
    model: str = ""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    planned_mb: float = 0.0
    peak_rss_mb: float = 0.0
    speech: Speech | None = None

    def as_dict(self) -> dict[str, Any]:
        return {
            "reply": self.reply,
            "stop": self.stop,
            "model": self.model,
            "calls": [asdict(call) for call in self.calls],
            "steps": [step.as_dict() for step in self.steps],
            "planned_mb": round(self.planned_mb, 1),
            "peak_rss_mb": round(self.peak_rss_mb, 1),
            **({"speech": _rounded(asdict(self.speech))} if self.speech else {}),
        }
