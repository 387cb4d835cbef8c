"""Continuing a prompt: with forced text, a choice among options, a JSON value, or free text."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, Literal

import numpy as np

from dtdr.llm.copying import Copier
from dtdr.llm.engine import Engine
from dtdr.llm.generation import Draft, Generation, Hints, JsonGeneration
from dtdr.llm.grammar import Grammars, Members
from dtdr.llm.sampling import Sampling, TextStream, log_sum
from dtdr.tools.tool import Schema

__all__ = ["Completion", "CutOff", "Decoder", "Sampling", "Usage", "Written"]


class CutOff(Exception):
    """No whole, valid value was written within the limit. What there is must not be used."""


@dataclass
class Usage:
    """`prompt_tokens` is the latest prompt that the model saw, and `cached_tokens` what it didn't have to read."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0
    forced_tokens: int = 0
    prefill_ms: float = 0.0
    decode_ms: float = 0.0


@dataclass(frozen=True)
class Written:
    """An object, and for each member the model's chance of the least likely token in its value."""

    members: dict[str, Any]
    chances: dict[str, float]


class Decoder:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.grammars = Grammars(engine)

    def begin(self, prompt: list[int], usage: Usage, stop: Callable[[], bool] | None = None) -> "Completion":
        return Completion(self, prompt, usage, stop)


class Completion:
    """Nothing reaches the model until logits are needed, and then all that is waiting goes in one batch."""

    def __init__(
        self, decoder: Decoder, prompt: list[int], usage: Usage, stop: Callable[[], bool] | None
    ) -> None:
        self.finish: Literal["stop", "length"] = "stop"
        self.choice_log_chance = 0.0
        self.option_log_odds: list[float] = []
        self._grammars, self._engine = decoder.grammars, decoder.engine
        self._usage, self._stop = usage, stop
        self._tokens = list(prompt)
        # Kept as text, so that it is tokenized together with what follows, as the model is used to.
        self._waiting = ""
        self._has_read = False

    def force(self, text: str) -> None:
        self._waiting += text

    def force_tokens(self, tokens: Sequence[int]) -> None:
        self._commit()
        self._tokens += tokens
        self._usage.forced_tokens += len(tokens)

    def log_odds(self, tokens: list[int], options: Sequence[str] = ()) -> float:
        """That the model goes on with the first of `tokens`.

        With `options` for the text after them, what `choose` needs to verify the first is read ahead.
        """
        likely, *others = [[*tokens, *self._engine.tokenize(option)] for option in options] or [[]]
        forks = sorted({len(commonprefix([likely, other])) for other in others})
        logits = self._logits([], lambda: Draft(likely, forks))
        return float(logits[tokens[0]] - log_sum(np.delete(logits, tokens[0])))

    def choose(
        self, options: Sequence[str], priors: Sequence[float], most_say: float = math.inf, weight: float = 1.0
    ) -> int:
        """The place of the best continuation.

        The model is asked only at tokens where options part. `priors` are logs, and add to its opinion,
        which counts for `most_say` nats at the most, times `weight`. The opinion is kept in `option_log_odds`.
        No option may be the start of another.
        """
        paths = [self._engine.tokenize(self._waiting + option) for option in options]
        members, depth = list(range(len(options))), 0
        self.option_log_odds = [0.0] * len(options)
        while len(members) > 1 and depth < min(len(paths[member]) for member in members):
            branches: dict[int, list[int]] = defaultdict(list)
            for member in members:
                branches[paths[member][depth]].append(member)
            if len(branches) > 1:
                logits = self._logits(paths[members[0]][:depth], Draft)[list(branches)]
                logits = np.maximum(logits - logits.max(), -most_say)
                for logit, branch in zip(logits.tolist(), branches.values(), strict=True):
                    for member in branch:
                        self.option_log_odds[member] += logit
                logits = weight * logits
                leanings = [log_sum(np.take(priors, branch)) for branch in branches.values()]
                best = int((logits + leanings).argmax())
                self.choice_log_chance += float((logits + leanings)[best] - log_sum(logits + leanings))
                members = list(branches.values())[best]
                self._usage.generated_tokens += 1
            depth += 1
        return max(members, key=lambda member: priors[member])

    def members(self, members: Members, after: str, max_tokens: int, hints: Hints) -> Written:
        """Write a JSON object and the text `after` it."""
        # A space belongs to the token that follows it.
        before = self._waiting[len(self._waiting.rstrip(" ")) :]
        self._waiting = self._waiting.rstrip(" ")
        self._commit()
        limit = min(max_tokens, self._engine.room(self._tokens))
        matcher = self._grammars.object_matcher(members, before, after)
        generation = self._json(matcher, Sampling(), limit, hints, revise=True)
        for _ in self._counted(generation):
            pass
        if not generation.complete:
            raise CutOff(f"the arguments didn't end within {limit} tokens")
        self._tokens += generation.tokens
        text = generation.written.decode()
        values = json.loads(text.removesuffix(after), parse_float=_finite)
        return Written(values, {name: generation.chance(span) for name, span in _value_spans(text)})

    def text(self, sampling: Sampling, schema: Schema | None = None) -> Iterator[str]:
        """Stream free text, or JSON under a schema. Afterwards, `finish` says how it ended."""
        self._commit()
        room = self._engine.room(self._tokens)
        limit = room if sampling.max_tokens is None else min(sampling.max_tokens, room)
        if schema is None:
            generation = Generation(self._engine, self._logits, sampling, limit)
        else:
            generation = self._json(self._grammars.matcher(schema), sampling, limit, Hints(Copier(())), False)
        stream = TextStream(sampling.stop)
        yield from stream.read(self._counted(generation))
        self._tokens += generation.tokens
        self.finish = "stop" if generation.complete or stream.stopped else "length"

    def _json(
        self, matcher: Any, sampling: Sampling, limit: int, hints: Hints, revise: bool
    ) -> JsonGeneration:
        return JsonGeneration(
            self._engine,
            self._logits,
            sampling,
            limit,
            matcher=matcher,
            tokenizer=self._grammars.tokenizer,
            hints=hints,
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

    def _commit(self) -> None:
        tokens = self._engine.tokenize(self._waiting)
        self._usage.forced_tokens += len(tokens)
        self._tokens += tokens
        self._waiting = ""

    def _logits(self, extra: list[int], draft: Callable[[], Draft]) -> np.ndarray:
        """After the tokens so far and `extra`. If the model must run, a draft of what follows goes along.

        A draft never changes what is written: a right one only means that later logits are already known.
        """
        engine, tokens = self._engine, self._tokens + extra
        if (known := engine.known_logits(tokens)) is not None:
            return known
        if (room := engine.room(tokens)) < 0:
            raise CutOff("the context is full")
        ahead = draft().within(room)
        lengths = [len(tokens) + count for count in (0, *ahead.decisions)]
        started = time.perf_counter()
        try:
            engine.read(tokens + ahead.tokens, lengths, self._stop)
        finally:
            elapsed_ms = (time.perf_counter() - started) * 1000
            self._usage.decode_ms += elapsed_ms if self._has_read else 0.0
            self._usage.prefill_ms += 0.0 if self._has_read else elapsed_ms
            self._has_read = True
        return self._logits(extra, draft)


def _value_spans(text: str) -> Iterator[tuple[str, range]]:
    """Each member's name, and the bytes of its value, in an object that the grammar spaced."""
    decoder, at = json.JSONDecoder(), text.index("{") + 1
    while text.startswith('"', at):
        name, name_end = decoder.raw_decode(text, at)
        start = name_end + len(": ")
        _, end = decoder.raw_decode(text, start)
        yield name, range(len(text[:start].encode()), len(text[:end].encode()))
        at = end + len(", ")


def _finite(number: str) -> float:
    if not np.isfinite(value := float(number)):
        raise CutOff(f"{number} is too large a number")
    return value
