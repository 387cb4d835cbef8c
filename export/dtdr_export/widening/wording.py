"""Reads the files in wording/."""

import re
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

from dtdr.retrieval.orders.patterns import Lexicon
from dtdr.retrieval.orders.words import Phrase, phrase

_FOLDER = Path(__file__).with_name("wording")


@dataclass(frozen=True)
class Opposites:
    one: list[str]
    other: list[str]


def lines(name: str) -> list[str]:
    text = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def section(name: str, title: str) -> list[str]:
    """The lines under `[title]`."""
    after = "\n".join(lines(name)).partition(f"[{title}]\n")[2]
    return after.partition("\n[")[0].splitlines()


@cache
def listed(name: str, title: str) -> list[str]:
    return _items(" ".join(section(name, title)))


@cache
def lexicon() -> Lexicon:
    # The ending of "it's" is a word only after another.
    lists = {
        part.name: [item if item[0] == "'" else phrase(item) for item in listed("words", part.name)]
        for part in fields(Lexicon)
    }
    return Lexicon(**lists | {"verbs": sorted({verb.split()[0] for verb in verbs()})})


def common_words() -> set[Phrase]:
    """Those that any order may hold."""
    known = lexicon()
    return {*known.articles, *known.glue, *known.courtesy, *known.wanting, *known.doing}


@cache
def thesaurus(name: str) -> dict[Phrase, list[str]]:
    """For each word that teaches others, those others."""
    found: dict[Phrase, list[str]] = {}
    for line in lines(name):
        heads, _, others = line.partition(":")
        for head in _items(heads):
            found.setdefault(phrase(head), []).extend(_items(heads) + _items(others))
    return found


@cache
def opposites() -> list[Opposites]:
    return [Opposites(*map(_items, line.split("/"))) for line in lines("opposites")]


@cache
def verbs() -> set[Phrase]:
    """Every known way to say what to do."""
    listed_verbs = [verb for group in thesaurus("actions").values() for verb in group]
    states = [word for pair in opposites() for word in (*pair.one, *pair.other)]
    return set(map(phrase, listed_verbs + states + listed("values", "verbs")))


def past(verb: str) -> str:
    irregular = dict(pair.split() for pair in listed("values", "past"))
    return irregular.get(verb) or re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
