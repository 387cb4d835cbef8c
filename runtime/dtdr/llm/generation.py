"""The token loop: forced text goes in batches, drafts are verified in one pass, and loops are ended."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from dtdr.llm.copying import Copier
from dtdr.llm.engine import MAX_ROWS, Engine
from dtdr.llm.grammar import GrammarError
from dtdr.llm.sampling import Sampling, likeliest, log_sum, loop_at_end, sample

if TYPE_CHECKING:
    from llguidance import LLMatcher, LLTokenizer

CANDIDATES = 24
MAX_DRAFT_TOKENS = 32
VALUE_LOOP_TOKENS = 16
TEXT_LOOP_TOKENS = 96
RAMBLE_TOKENS = 72

_ENDLESS_NUMBER = re.compile(rb"[0-9]{18}$")
_OPEN_STRING = re.compile(rb'(?:[^"]|"(?:[^"\\]|\\.)*")*+"', re.DOTALL)


@dataclass(frozen=True)
class Draft:
    """Tokens that are likely to come next. Logits cost time, so they are kept only after `decisions` of them."""

    tokens: list[int] = field(default_factory=list)
    decisions: list[int] = field(default_factory=list)

    def within(self, room_tokens: int) -> "Draft":
        """Nothing after the last decision is worth reading."""
        decisions = [count for count in self.decisions if count <= room_tokens][: MAX_ROWS - 1]
        return Draft(self.tokens[: max(decisions, default=0)], decisions)


@dataclass(frozen=True)
class Hints:
    """`guess` gives the likely rest of the text, from its start. `closer` follows the grammar's end."""

    copier: Copier
    guess: Callable[[bytes], bytes] = lambda _: b""
    closer: list[int] = field(default_factory=list)


# Given the tokens written so far and a way to draft the next, the logits after them.
Evaluate = Callable[[list[int], Callable[[], Draft]], np.ndarray]


class Generation:
    """Free text. Iterating yields its bytes; then `complete` says whether it ended of its own accord."""

    def __init__(self, engine: Engine, evaluate: Evaluate, sampling: Sampling, max_tokens: int) -> None:
        self.tokens: list[int] = []
        self.sampled = 0
        self.complete = False
        self._engine = engine
        self._evaluate = evaluate
        self._sampling = sampling
        self._max_tokens = max_tokens
        self._random = np.random.default_rng(None if sampling.seed is None else sampling.seed % 2**64)

    def __iter__(self) -> Iterator[bytes]:
        masked = list(set(self._engine.control_tokens) - set(self._engine.end_tokens))
        while len(self.tokens) < self._max_tokens and not loop_at_end(self.tokens, TEXT_LOOP_TOKENS):
            logits = self._evaluate(self.tokens, Draft).copy()
            logits[masked] = -np.inf
            hot = self._sampling.temperature > 0
            token = sample(logits, self._sampling, self._random) if hot else int(logits.argmax())
            if token in self._engine.end_tokens:
                self.complete = True
                return
            self.tokens.append(token)
            self.sampled += 1
            yield self._engine.piece(token)


class JsonGeneration(Generation):
    """Text under a grammar. With `revise`, a loop is taken back to its first round, so don't stream it."""

    def __init__(
        self,
        engine: Engine,
        evaluate: Evaluate,
        sampling: Sampling,
        max_tokens: int,
        *,
        matcher: "LLMatcher",
        tokenizer: "LLTokenizer",
        hints: Hints,
        revise: bool = False,
    ) -> None:
        super().__init__(engine, evaluate, sampling, max_tokens)
        self.written = b""
        self._matcher = matcher
        self._tokenizer = tokenizer
        self._hints, self._copier = hints, hints.copier
        self._chances: list[tuple[range, float]] = []
        self._revise = revise
        self._closers: list[int] = []

    def __iter__(self) -> Iterator[bytes]:
        while not self.complete and not self._matcher.is_stopped() and len(self.tokens) < self._max_tokens:
            shown = len(self.written)
            self._advance()
            yield self.written[shown:]
            if not self._closers and not self._matcher.is_stopped():
                self._watch_for_run_on()
        self._check(not self._matcher.is_error())
        self.complete = self.complete or self._matcher.is_stopped()

    def _advance(self) -> None:
        room = self._max_tokens - len(self.tokens)
        if forced := self._matcher.compute_ff_tokens():
            self._accept(forced[:room])
            return
        if closer := next(filter(self._allows, self._closers), None):
            self._accept([closer])
            self._closers = []
            return
        logits = self._evaluate(self.tokens, self._draft)
        token, start = self._choose(logits), len(self.written)
        self.sampled += 1
        if token in self._engine.end_tokens:
            self.complete = True
            return
        # Tokens that spell the same start, such as `"` and `",`, are one opinion.
        top, piece = likeliest(logits, CANDIDATES).tolist(), self._piece(token).strip()
        alike = {token, *(other for other in top if _agree(self._piece(other).strip(), piece))}
        self._accept([token])
        chance = np.exp(log_sum(logits[list(alike)]) - log_sum(logits[list({token, *top})]))
        self._chances.append((range(start, len(self.written)), float(chance)))

    def chance(self, span: range) -> float:
        """The model's own chance of the least likely token that it chose within these bytes."""
        inside = (chance for at, chance in self._chances if at.start < span.stop and span.start < at.stop)
        return min(inside, default=1.0)

    def _draft(self) -> Draft:
        # The end of forced text may merge with what follows (`"` and `"/`), so even that is only a draft.
        certain = self._matcher.compute_ff_bytes()
        likely = self._copier.draft(self.written) or self._hints.guess(self.written)
        text = (likely if likely.startswith(certain) else certain).decode(errors="ignore")
        tokens = self._engine.tokenize(text)[:MAX_DRAFT_TOKENS]
        tokens = tokens[: self._matcher.validate_tokens(tokens)]
        matcher = self._matcher.deep_copy()
        decisions: list[int] = []
        for count, token in enumerate(tokens, 1):
            matcher.consume_token(token)
            if matcher.is_stopped():
                tokens += self._hints.closer
                return Draft(tokens, [*decisions, len(tokens)])
            if not matcher.compute_ff_tokens():
                decisions.append(count)
        return Draft(tokens, decisions)

    def _choose(self, logits: np.ndarray) -> int:
        if self._sampling.temperature > 0:
            return sample(self._masked(logits), self._sampling, self._random)
        # Checking the few likeliest tokens is far cheaper than masking the vocabulary.
        allowed = list(filter(self._allows, likeliest(logits, CANDIDATES).tolist()))
        if len(allowed) < 2:
            allowed = list(filter(self._allows, likeliest(self._masked(logits), CANDIDATES).tolist()))
        rests = self._copier.continuations(self.written)
        hints = {self._tokenizer.tokenize_bytes(rest)[0] for rest in rests} - set(allowed)
        allowed += filter(self._allows, sorted(hints))
        if not allowed:
            return int(self._masked(logits).argmax())
        costs = self._copier.costs(self.written, [self._piece(token) for token in allowed])
        return allowed[int((logits[allowed] - costs).argmax())]

    def _allows(self, token: int) -> bool:
        if token in self._engine.end_tokens:
            return self._matcher.is_accepting()
        # The grammar has `\u` only for control characters. Other letters are written as they are.
        if token in self._engine.control_tokens or self._is_escape(token):
            return False
        return self._matcher.validate_tokens([token]) == 1

    def _is_escape(self, token: int) -> bool:
        backslashes = len(self.written) - len(self.written.rstrip(b"\\"))
        return b"\\u" in (b"\\" * backslashes + self._piece(token)).replace(b"\\\\", b"")

    def _masked(self, logits: np.ndarray) -> np.ndarray:
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(logits)]
        self._check(not self._matcher.is_error())
        return np.where(allowed, logits, -np.inf)

    def _accept(self, tokens: list[int]) -> None:
        self._check(self._matcher.consume_tokens(tokens))
        self.tokens += tokens
        self.written += b"".join(map(self._piece, tokens))

    def _watch_for_run_on(self) -> None:
        """Small models repeat themselves: have the string, list or number closed at the next chance."""
        if loop := loop_at_end(self.tokens, VALUE_LOOP_TOKENS):
            period, length = loop
            repeated = b"".join(map(self._piece, self.tokens[-length:]))
            if self._copier.holds(repeated):
                return
            in_string = b'"' not in repeated and _OPEN_STRING.match(self.written)
            closers = '"' if in_string else "]}," if repeated.isdigit() else "]}"
            if self._revise:
                self._check(self._matcher.rollback(length - period))
                del self.tokens[period - length :]
                self.written = b"".join(map(self._piece, self.tokens))
        elif self._rambles():
            closers = '"'
        elif (digits := _ENDLESS_NUMBER.search(self.written[-18:])) and not self._copier.holds(digits[0]):
            closers = "" if _OPEN_STRING.match(self.written) else "]},"
        else:
            return
        self._closers = [self._tokenizer.greedy_tokenize(closer)[0] for closer in closers]

    def _rambles(self) -> bool:
        """A text that goes round a few words with small changes, as a numbered list does."""
        recent = self.tokens[-RAMBLE_TOKENS:]
        if len(recent) < RAMBLE_TOKENS or len(set(recent)) > RAMBLE_TOKENS // 3:
            return False
        text = b"".join(map(self._piece, recent))
        return b'"' not in text and bool(_OPEN_STRING.match(self.written)) and not self._copier.holds(text)

    def _piece(self, token: int) -> bytes:
        return self._engine.piece(token)

    def _check(self, sound: bool) -> None:
        if not sound:
            cause = (self._matcher.get_error() or "no reason given").splitlines()[0]
            raise GrammarError(f"The grammar refused the model's output: {cause[:200]}")


def _agree(one: bytes, other: bytes) -> bool:
    return bool(one and other) and (one.startswith(other) or other.startswith(one)) and not one[-1:].isdigit()
