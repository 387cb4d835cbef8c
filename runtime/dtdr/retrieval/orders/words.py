"""A request as words with their places. Export and the runtime both cut text here, so that they can't differ."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

START, FINISH = "^", "^^"
# These separate words and mean nothing themselves. Other signs, such as % and $, count as words.
MARKS = frozenset(",.!?:;-–—#\"'“”‘’()_")

_WORD = re.compile(r"[^\W\d_]+n['’]t\b|(?<=\w)['’](?:s|d|ll|m|re|ve)\b|[^\W\d_]+|\d+|\S", re.IGNORECASE)

# The keys of one or more words, with spaces between.
Phrase = str


@dataclass(frozen=True)
class Word:
    """The `key` is the same for "Lights" and "light"."""

    key: str
    begin: int
    end: int


def read_words(text: str) -> list[Word]:
    return [Word(_key(match[0]), *match.span()) for match in _WORD.finditer(text)]


def phrase(text: str) -> Phrase:
    return " ".join(word.key for word in read_words(text) if word.key not in MARKS)


def find_phrases(words: Sequence[Word], phrases: Iterable[Phrase]) -> list[tuple[Phrase, list[Word]]]:
    """Each place where the words of a phrase stand in a row."""
    words = [word for word in words if word.key not in MARKS]
    keys = [word.key for word in words]
    present, found = set(keys), []
    for wanted in phrases:
        if (parts := wanted.split()) and parts[0] in present:
            places = (at for at in range(len(keys)) if keys[at : at + len(parts)] == parts)
            found += [(wanted, words[at : at + len(parts)]) for at in places]
    return found


@lru_cache(maxsize=20_000)
def _key(word: str) -> str:
    word = word.casefold().replace("’", "'")
    if word.startswith("'") or word.endswith("n't"):
        return word if word.startswith("'") else word.replace("'", "")
    # A stemmer keeps state, so threads can't share one.
    return snowballstemmer.stemmer("english").stemWord(word)
