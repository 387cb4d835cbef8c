"""What code can tell the verifier about each token, and which it would be slow to learn from the tokens alone."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dtdr.text.words import roots

MARKS = 7

# As the tokenizer has the words that statements.py puts between the parts of a passage.
_EARLIER, _NOW, _DONE, _NEXT_TEXT = "▁Before", "▁Now", "▁|", "[SEP]"


def marks_of(tokens: Sequence[str]) -> np.ndarray:
    """A row for each token of a pair of texts: the part that it is in, and the other parts that have its word."""
    second_at = tokens.index(_NEXT_TEXT)
    done_at = tokens.index(_DONE) if _DONE in tokens[:second_at] else second_at
    has_earlier = tokens[1] == _EARLIER and _NOW in tokens[:done_at]
    now_at = tokens.index(_NOW) if has_earlier else 0
    words = list(map(_root, tokens))
    now, done, second = set(words[now_at:done_at]), set(words[done_at:second_at]), set(words[second_at:])
    rows = []
    for at, word in enumerate(words):
        is_done, is_second = done_at <= at < second_at, at >= second_at
        is_now = not (at < now_at or is_done or is_second)
        elsewhere = [
            word in now and not is_now,
            word in done and not is_done,
            word in second and not is_second,
        ]
        rows.append(
            [at < now_at, is_done, is_second, word.isdigit(), *(bool(word) and one for one in elsewhere)]
        )
    return np.array(rows, np.float32)


@lru_cache(maxsize=20_000)
def _root(token: str) -> str:
    """Empty for a small word, or for punctuation."""
    return "" if token.startswith("[") else min(roots(token), default="")
