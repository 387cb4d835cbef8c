"""Sound to text, by an encoder and a decoder. This class is Moonshine's, which pads nothing and so costs little."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from dtdr.llm.registry import SpeechModel
from dtdr.voice.models import open_session, reading

Cache = dict[str, np.ndarray]
Bonus = Callable[[str, bool], float]
"""What to add to the log chance of a text, given whether the text is whole."""

# Fast speech is five tokens a second, and each digit is one. Past this, the decoder is repeating itself.
_MAX_TOKENS_PER_S, _SPARE_TOKENS = 8, 10
# A changed word is judged with this many tokens after it, which show whether it took up the right sound.
_TOKENS_AFTER = 4
# The most that is still taken for speech, in nats. Clear requests have about 0.2 a token.
_DOUBT_OF_ANY_TEXT, _DOUBT_A_TOKEN = 4.0, 0.55
_DOUBT_OF_A_SURE_TOKEN = 0.3
# How many tokens are followed, and how far behind the best a token and a guess may be, in nats.
_TOKENS_TRIED, _TOKEN_REACH = 8, 7.0
_GUESS_REACH = 3.5


@dataclass(frozen=True)
class Transcript:
    text: str
    tokens: tuple[int, ...]
    """From the last token of the opening on."""
    log_chances: tuple[float, ...]
    """Of each token but the first."""
    score: float
    encoded: np.ndarray
    cache: Cache
    """Of the opening, and of each token but the last."""
    is_whole: bool = False

    @property
    def is_sure(self) -> bool:
        """Of every token. A second opinion then mends too little to be worth its time."""
        return self.is_whole and min(self.log_chances) > -_DOUBT_OF_A_SURE_TOKEN

    @property
    def is_clear(self) -> bool:
        """Not so for babble or another language, of which the model makes up English."""
        has_words = any(map(str.isalnum, self.text))
        most_doubt = _DOUBT_OF_ANY_TEXT + _DOUBT_A_TOKEN * len(self.log_chances)
        return self.is_whole and has_words and -sum(self.log_chances) <= most_doubt


class Recogniser:
    _START, _END = 1, 2

    def __init__(self, model: SpeechModel) -> None:
        with reading(model) as (encoder, decoder, tokenizer):
            self._encoder, self._decoder = open_session(encoder), open_session(decoder)
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._outputs = [
            each.name.replace("present", "past_key_values") for each in self._decoder.get_outputs()
        ]
        self._empty_cache = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past_key_values")
        }

    def open(self, samples: np.ndarray, names: Sequence[str] = ()) -> Transcript:
        """The sound, encoded, with no word written yet. Only Whisper can be told which `names` to expect."""
        encoded = self._encoder.run(None, {"input_values": samples[None]})[0]
        return Transcript("", (self._START,), (), 0.0, encoded, self._empty_cache)

    def decode(self, opened: Transcript, seconds: float, bonus: Bonus, width: int) -> list[Transcript]:
        """The likeliest texts, best first. The search is as cheap as a greedy one wherever the speech is clear."""
        beam = [opened]
        for _ in range(_SPARE_TOKENS + round(_MAX_TOKENS_PER_S * seconds)):
            beam = _best([each for guess in beam for each in self._continuations(guess, bonus)])[:width]
            if beam[0].is_whole:
                break
        return beam

    def retold(self, heard: Transcript, text: str) -> Transcript:
        """As if it had written `text` for the same sound."""
        tokens = self._tokens(text)
        following, cache = self._feed(tokens[:-1], heard.encoded, _rewound(heard, 0))
        log_chances = tuple(following[np.arange(len(following)), tokens[1:]].tolist())
        return Transcript(text, tokens, log_chances, sum(log_chances), heard.encoded, cache, is_whole=True)

    def doubt(self, heard: Transcript, other: str) -> float:
        """How much less likely it is that `other` was said than what was heard, in nats. They differ in one place."""
        tokens = self._tokens(other)
        first = _shared_length(tokens, heard.tokens)
        if first == len(tokens):
            return 0.0
        unread = max(0, _shared_length(tokens[first:][::-1], heard.tokens[first:][::-1]) - _TOKENS_AFTER)
        tokens = tokens[: len(tokens) - unread]
        following, _ = self._feed(tokens[first - 1 : -1], heard.encoded, _rewound(heard, first - 1))
        others = following[np.arange(len(following)), tokens[first:]]
        return sum(heard.log_chances[first - 1 : len(heard.log_chances) - unread]) - float(others.sum())

    def _tokens(self, text: str) -> tuple[int, ...]:
        return (self._START, *self._tokenizer.encode(text, add_special_tokens=False).ids, self._END)

    def _further_inputs(self, new_tokens: int, cache: Cache) -> dict[str, np.ndarray]:
        return {}

    def _continuations(self, guess: Transcript, bonus: Bonus) -> Iterator[Transcript]:
        if guess.is_whole:
            yield guess
            return
        (following,), cache = self._feed(guess.tokens[-1:], guess.encoded, guess.cache)
        likely = np.flatnonzero(following > following.max() - _TOKEN_REACH)
        for token in sorted(likely.tolist(), key=lambda token: -following[token])[:_TOKENS_TRIED]:
            tokens, log_chances = (*guess.tokens, token), (*guess.log_chances, float(following[token]))
            text, is_whole = self._tokenizer.decode(tokens).strip(), token == self._END
            score = sum(log_chances) + bonus(text, is_whole)
            yield Transcript(text, tokens, log_chances, score, guess.encoded, cache, is_whole)

    def _feed(self, tokens: Sequence[int], encoded: np.ndarray, cache: Cache) -> tuple[np.ndarray, Cache]:
        """The log chances of what follows each token, and the longer cache."""
        is_cached = any(part.size for part in cache.values())
        inputs = {
            "input_ids": [list(tokens)],
            "encoder_hidden_states": encoded,
            "use_cache_branch": [is_cached],
        }
        results = self._decoder.run(None, inputs | cache | self._further_inputs(len(tokens), cache))
        outputs = dict(zip(self._outputs, results, strict=True))
        logits = outputs.pop("logits")[0]
        logits -= logits.max(axis=1, keepdims=True)
        # Only the first step works out the encoder's part of the cache.
        grown = {name: part for name, part in outputs.items() if not is_cached or "decoder" in name}
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), cache | grown


def _best(guesses: list[Transcript]) -> list[Transcript]:
    """Of guesses that differ only in capitals or in earlier punctuation, one is enough."""
    guesses = sorted(guesses, key=lambda guess: -guess.score)
    distinct: dict[tuple[str, bool], Transcript] = {}
    for guess in guesses:
        if guess.score >= guesses[0].score - _GUESS_REACH:
            distinct.setdefault((re.sub(r"[,.:;!?\"](?!$)", "", guess.text.lower()), guess.is_whole), guess)
    return list(distinct.values())


def _rewound(heard: Transcript, kept: int) -> Cache:
    """The cache as it was after so many of its tokens."""
    dropped = len(heard.tokens) - 1 - kept
    return {
        name: part[:, :, : part.shape[2] - dropped] if "decoder" in name else part
        for name, part in heard.cache.items()
    }


def _shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    unlike = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(unlike, min(len(one), len(other)))
