"""Continuing a prompt: with forced text, a choice among options, a JSON value, or free text."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dtdr.llm.copying import Copier
from dtdr.llm.generation import Generation, JsonGeneration
from dtdr.llm.grammar import Grammars
from dtdr.llm.sampling import Sampling, TextStream
from dtdr.tools.tool import Schema

if TYPE_CHECKING:
    from dtdr.llm.engine import Engine

__all__ = ["Completion", "CutOff", "Decoder", "Sampling", "Usage"]

# Options this unlikely share what is left equally: telling them apart would cost a pass each.
NEGLIGIBLE_LOG_PROBABILITY = float(np.log(0.02))

_CLOSING_PUNCTUATION = re.compile(r"[^\w\s]*\Z")


class CutOff(Exception):
    """No whole, valid value was written within the limit. What there is must not be used."""


@dataclass
class Usage:
    """A completion that never needed the model adds no prompt, and a later one adds only what was new."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0
    forced_tokens: int = 0
    prefill_ms: float = 0.0
    decode_ms: float = 0.0


class Decoder:
    def __init__(self, engine: "Engine") -> None:
        self.engine = engine
        self.grammars = Grammars(engine)

    def begin(self, prompt: list[int], usage: Usage, stop: Callable[[], bool] | None = None) -> "Completion":
        return Completion(self, prompt, usage, stop)


class Completion:
    """Nothing reaches the model until logits are needed, and then all that is waiting goes in one batch.

    `tokens_left`, when set, caps all the values still to be written.
    """

    def __init__(
        self, decoder: Decoder, prompt: list[int], usage: Usage, stop: Callable[[], bool] | None
    ) -> None:
        self.finish: Literal["stop", "length"] = "stop"
        self.tokens_left: int | None = None
        # Asked about a value's text so far. A yes raises CutOff.
        self.is_hopeless: Callable[[str], bool] | None = None
        self._decoder = decoder
        self._engine = decoder.engine
        self._usage = usage
        self._stop = stop
        self._prompt_tokens = len(prompt)
        self._tokens = list(prompt)
        # Kept as text, so that it is tokenized together with what follows, as the model is used to.
        self._waiting = ""
        self._asked = False

    def force(self, text: str) -> None:
        self._waiting += text

    def mark(self) -> tuple[int, str]:
        return len(self._tokens), self._waiting

    def rewind(self, mark: tuple[int, str]) -> None:
        del self._tokens[mark[0] :]
        self._waiting = mark[1]

    def weigh(self, options: Sequence[str]) -> list[float]:
        """Each continuation's log-probability among these, scored only at the tokens where they part."""
        paths = [self._engine.tokenize(self._waiting + option) for option in options]
        scores = np.zeros(len(options))
        groups = [(list(range(len(options))), 0)]
        while groups:
            members, depth = groups.pop()
            branches: dict[int | None, list[int]] = defaultdict(list)
            for member in members:
                branches[paths[member][depth] if depth < len(paths[member]) else None].append(member)
            if (
                len(members) < 2
                or list(branches) == [None]
                or scores[members[0]] < NEGLIGIBLE_LOG_PROBABILITY
            ):
                scores[members] -= np.log(max(len(members), 1))
                continue
            if len(branches) > 1:
                shares = _shares(self._evaluate(paths[members[0]][:depth], 1)[0], list(branches))
                for branch, share in zip(branches.values(), shares, strict=True):
                    scores[branch] += share
            groups += [(branch, depth + 1) for branch in branches.values()]
        return scores.tolist()

    def value(
        self,
        schema: Schema,
        before: str,
        after: Sequence[str],
        max_tokens: int,
        sources: Sequence[str] = (),
        banned: str = "",
        pull: float = 1.0,
    ) -> tuple[Any, str]:
        """Write `before` and a JSON value, preferring copies from `sources` and avoiding a `banned` character.

        Returns the value, and which of `after` the model closed it with. The completion is left
        standing right after the value, so the caller may go on with something else.
        """
        # Only punctuation can share a token with the value. Leaving the rest out lets parameters share grammars.
        lead = _CLOSING_PUNCTUATION.search(before)[0]  # type: ignore[index]
        self._commit(before.removesuffix(lead))
        limit = min(max_tokens, self._room(), max_tokens if self.tokens_left is None else self.tokens_left)
        generation = self._json(
            schema, lead, after, Sampling(), limit, Copier(sources, pull), banned, revise=True
        )
        try:
            for _ in self._counted(generation):
                if self.is_hopeless and self.is_hopeless(generation.written.decode(errors="ignore")):
                    raise CutOff("the value was given up")
        finally:
            if self.tokens_left is not None:
                self.tokens_left -= len(generation.tokens)
        if not generation.complete:
            raise CutOff(f"the value didn't end within {limit} tokens")
        text = generation.written.decode()
        closer = max((end for end in after if text.endswith(end)), key=len, default="")
        tail = b""
        while closer and (len(tail) < len(closer.encode()) or 0x80 <= tail[0] < 0xC0):
            tail = self._engine.piece(generation.tokens.pop()) + tail
        self._tokens += generation.tokens
        self._waiting = tail.decode().removesuffix(closer)
        return json.loads(text[len(lead) :].removesuffix(closer), parse_float=_finite), closer

    def text(self, sampling: Sampling, schema: Schema | None = None) -> Iterator[str]:
        """Stream free text, or JSON under a schema. Afterwards, `finish` says how it ended."""
        self._commit("")
        limit = self._room() if sampling.max_tokens is None else min(sampling.max_tokens, self._room())
        if schema is None:
            generation = Generation(self._engine, self._evaluate, sampling, limit)
        else:
            generation = self._json(schema, "", (), sampling, limit, Copier(()), "", revise=False)
        stream = TextStream(sampling.stop)
        yield from stream.read(self._counted(generation))
        self._tokens += generation.tokens
        self.finish = "stop" if generation.complete or stream.stopped else "length"

    def _json(
        self,
        schema: Schema,
        before: str,
        after: Sequence[str],
        sampling: Sampling,
        limit: int,
        copier: Copier,
        banned: str,
        revise: bool,
    ) -> JsonGeneration:
        grammars = self._decoder.grammars
        return JsonGeneration(
            self._engine,
            self._evaluate,
            sampling,
            limit,
            matcher=grammars.matcher(schema, before, after),
            tokenizer=grammars.tokenizer,
            copier=copier,
            banned=banned.encode(),
            revise=revise,
        )

    def _counted(self, generation: Generation) -> Iterator[bytes]:
        sampled = forced = 0
        for piece in generation:
            new_sampled, new_forced = generation.sampled, len(generation.tokens) - generation.sampled
            self._usage.generated_tokens += new_sampled - sampled
            self._usage.forced_tokens += max(new_forced - forced, 0)
            sampled, forced = new_sampled, new_forced
            yield piece

    def _commit(self, text: str) -> None:
        tokens = self._engine.tokenize(self._waiting + text)
        self._usage.forced_tokens += len(tokens)
        self._tokens += tokens
        self._waiting = ""

    def _room(self) -> int:
        return self._engine.context_tokens - len(self._tokens)

    def _evaluate(self, extra: list[int], rows: int) -> np.ndarray:
        if len(extra) > self._room():
            raise CutOff("the context is full")
        tokens, usage = self._tokens + extra, self._usage
        first, self._asked = not self._asked, True
        if first:
            cached = min(self._engine.cached(tokens), self._prompt_tokens)
            usage.cached_tokens += 0 if usage.prompt_tokens else cached
            usage.prompt_tokens += self._prompt_tokens - (cached if usage.prompt_tokens else 0)
        started = time.perf_counter()
        try:
            return self._engine.evaluate(tokens, rows, self._stop)
        finally:
            elapsed_ms = (time.perf_counter() - started) * 1000
            usage.prefill_ms += elapsed_ms if first else 0.0
            usage.decode_ms += 0.0 if first else elapsed_ms


def _shares(logits: np.ndarray, tokens: list[int | None]) -> np.ndarray:
    """Log-probabilities among the tokens. None, an option that ends here, takes all other tokens' share."""
    listed = [token for token in tokens if token is not None]
    rest = 0.0
    if None in tokens:
        others = np.delete(logits, listed)
        rest = others.max() + np.log(np.exp(others - others.max()).sum())
    scores = np.array([rest if token is None else logits[token] for token in tokens], np.float64)
    return scores - np.logaddexp.reduce(scores)


def _finite(number: str) -> float:
    if not np.isfinite(value := float(number)):
        raise CutOff(f"{number} is too large a number")
    return value
