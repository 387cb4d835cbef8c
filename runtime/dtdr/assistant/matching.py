"""Decides which note, file, event or reminder some words mean, whatever their case, accents or endings."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

from dtdr.text.mentions import points_back

Item = TypeVar("Item")

_ACCENTS = re.compile("[\u0300-\u036f]")
_UNDECOMPOSED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "’": "'"}
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027]+")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = word_set(
    "a an the my our your his her their its s this that these those to of for in on at with about from and or "
    "is are was be it me i please called named titled up off out one ve d ll m re as"
)
# These tell two candidates apart, but are no reason to reject one: "dentist appointment" finds "Dentist".
GENERIC = word_set(
    "note notes list file files document doc pdf txt md copy appointment appt meeting event session entry "
    "reminder task item line thing next upcoming class reservation booking visit folder spreadsheet photo picture "
    "activity engagement commitment"
)
_PAST = {
    "bought": "buy", "paid": "pay", "sent": "send", "took": "take", "taken": "take", "got": "get",
    "fed": "feed", "wrote": "write", "written": "write", "made": "make", "rang": "call", "phoned": "call",
    "did": "do", "gave": "give", "went": "go", "brought": "bring", "sold": "sell",
}  # fmt: skip


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    for letter, plain in _UNDECOMPOSED.items():
        text = text.replace(letter, plain)
    return text


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def stem(word: str) -> str:
    word = _PAST.get(word, word)
    short = re.sub(r"(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", word)
    return re.sub(r"([b-df-hj-np-tv-z])\1$", r"\1", short) if len(short) >= 3 else word


def key_words(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    found = [word for word in words(text) if word not in FILLER]
    return [stem(word) for word in [word for word in found if not is_generic(word)] or found]


def best_matches(
    phrase: str,
    items: Sequence[Item],
    title: Callable[[Item], str],
    about: Callable[[Item], str] = lambda _: "",
    *,
    sift: Callable[[Item], str] | None = None,
    ties: bool = True,
) -> list[Item]:
    """The items that fit best, or all that fit if `ties` is false. `sift` is a cheap text to rule items out."""
    wanted = key_words(phrase) or words(phrase)
    texts = [fold((sift or title)(item)).replace("\r\n ", "") for item in items]
    for attempt in range(2):
        hints = [*wanted, "".join(wanted)]
        pattern = re.compile("|".join(map(re.escape, hints)))
        near = [item for item, text in zip(items, texts, strict=True) if wanted and pattern.search(text)]
        if len(near) > 200:
            near = [item for item, text in zip(items, texts, strict=True) if all(w in text for w in wanted)]
        scored = [
            (score, item) for item in near if (score := _score(phrase, wanted, title(item), about(item)))
        ]
        if scored or attempt:
            break
        wanted = _respell(wanted, {word for item in items for word in words(title(item))})
    best = max((score for score, _ in scored), default=None)
    return [item for score, item in scored if score == best or not ties]


def unmatched(phrase: str, *texts: str) -> list[str]:
    """The words of `phrase` that carry meaning, and that none of `texts` holds."""
    pool = [stem(word) for text in texts for word in words(text)]
    wanted = [stem(word) for word in words(phrase) if word not in FILLER and not is_generic(word)]
    return [word for word in wanted if not any(_alike(word, other) for other in pool)]


def strangers(phrase: str, text: str) -> list[str]:
    """Like `unmatched`, but a slip of spelling, or a word run together with the next, is no other word."""
    known = set(words(text))
    missing = [word for word in unmatched(phrase, text) if word not in "".join(words(text))]
    return [word for word in missing if unmatched(_respell([word], known)[0], text)]


def is_generic(word: str) -> bool:
    return (
        word in GENERIC or word.removesuffix("s") in GENERIC or word in ("entries", "activities", "classes")
    )


def is_vague(span: str) -> bool:
    """Whether `span` names nothing, and can only point back: "it", "that meeting", "the note"."""
    rest = [word for word in words(span) if word not in FILLER and not points_back(word) and word != "same"]
    return points_back(span) or (len(rest) <= 1 and all(word in GENERIC - {"next"} for word in rest))


def _respell(wanted: list[str], known: set[str]) -> list[str]:
    def nearest(word: str) -> str:
        alike = [stem(other) for other in known if other[0] == word[0] and abs(len(other) - len(word)) < 5]
        close = difflib.get_close_matches(word, alike, 1, 0.82) if len(word) > 3 and word.isalpha() else []
        return close[0] if close else word

    return [nearest(word) for word in wanted]


def _score(phrase: str, wanted: list[str], title: str, about: str) -> tuple[float, ...] | None:
    own, said = key_words(title), words(phrase)
    named = [stem(word) for word in words(title)]
    if "".join(said) == "".join(words(title)):
        return (3.0,)
    if "".join(wanted) == "".join(own):
        wanted = own
    pool = named + [stem(word) for word in words(about)]
    found = [word for word in wanted if any(_alike(word, other) for other in pool)]
    share = len(found) / len(wanted)
    whole = bool(own) and all(any(_alike(word, other) for word in wanted) for other in own)
    if not found or not (share == 1 or whole or (len(found) > 1 and share > 0.6)):
        return None
    in_title = sum(word in named for word in wanted)
    return share, in_title, whole, sum(stem(word) in pool for word in said if word in GENERIC)


def _alike(word: str, other: str) -> bool:
    if not word.isascii():
        return word in other
    return word == other or (len(word) > 3 and word.isalpha() and other.startswith(word))
