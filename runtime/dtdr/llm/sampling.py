"""Choosing a token from logits, and knowing when a text has ended."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

# Beyond these, the rest of a vocabulary holds next to no probability, and sorting it costs milliseconds.
SAMPLED_TOKENS = 256
LONGEST_LOOP_TOKENS = 64


@dataclass(frozen=True)
class Sampling:
    """A temperature of 0 takes the likeliest token. Without `max_tokens`, the context is the limit."""

    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    stop: Sequence[str] = ()
    max_tokens: int | None = None


def likeliest(logits: np.ndarray, count: int) -> np.ndarray:
    """The best tokens that aren't masked, best first."""
    top = np.argpartition(logits, -count)[-count:] if count < len(logits) else np.arange(len(logits))
    top = top[np.isfinite(logits[top])]
    return top[np.argsort(-logits[top], kind="stable")]


def log_sum(logs: np.ndarray) -> float:
    """The log of the sum of what these are logs of."""
    top = logs.max()
    return float(top + np.log(np.exp(logs - top).sum()))


def sample(logits: np.ndarray, sampling: Sampling, random: np.random.Generator) -> int:
    top = likeliest(logits, SAMPLED_TOKENS)
    weights = np.exp((logits[top] - logits[top[0]]).astype(np.float64) / max(sampling.temperature, 1e-6))
    totals = np.cumsum(weights / weights.sum())
    last = min(int(np.searchsorted(totals, sampling.top_p)), len(top) - 1)
    return int(top[np.searchsorted(totals, random.random() * totals[last])])


def loop_at_end(tokens: list[int], shortest: int) -> tuple[int, int] | None:
    """(period, length) when the tokens end in three or more rounds of one phrase, `shortest` tokens in all."""
    for period in range(1, min(LONGEST_LOOP_TOKENS, len(tokens) // 3) + 1):
        length = max(3 * period, shortest)
        if length <= len(tokens) and tokens[-length:-period] == tokens[period - length :]:
            return period, length
    return None


class TextStream:
    """Bytes in, text out: whole characters only, and nothing of a stop string."""

    def __init__(self, stops: Iterable[str]) -> None:
        self.stopped = False
        self._stops = [stop for stop in stops if stop]

    def read(self, pieces: Iterable[bytes]) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        held, begun = "", False
        for piece in pieces:
            held += decoder.decode(piece)
            held = held if begun else held.lstrip()
            begun = begun or bool(held)
            if found := [held.index(stop) for stop in self._stops if stop in held]:
                held, self.stopped = held[: min(found)], True
                break
            ready = next((at for at in range(len(held)) if self._may_stop(held[at:])), len(held))
            if ready:
                yield held[:ready]
                held = held[ready:]
        if held:
            yield held

    def _may_stop(self, tail: str) -> bool:
        return any(stop.startswith(tail) for stop in self._stops)
