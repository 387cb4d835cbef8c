"""Reads the text files of this folder, and draws labelled sentences from their frames.

In each file `[name]` opens a section, and ` | ` or a new line separates its entries. In an entry `{name}` stands for
any entry of that section, `(a/b/)` for one choice, and `<role words>` gives words a role. The outermost role wins, so
`<order ...>` turns a whole request into dictated text.
"""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

from dtdr.llm.models import encoder_files
from dtdr.retrieval.reader import words_of

HERE = Path(__file__).parent

Sections = dict[str, list[str]]

_CHOICE = re.compile(r"\(([^()]*/[^()]*)\)")


@dataclass(frozen=True)
class Sentence:
    forms: tuple[str, ...]
    # None for punctuation, which has no role of its own.
    roles: tuple[str | None, ...]
    label: str


def read(*names: str) -> Sections:
    sections: Sections = {}
    for name in names:
        for line in (HERE / name).read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                entries = sections.setdefault(line.strip("[]"), [])
            elif line and not line.startswith("#"):
                entries += line.split(" | ")
    return sections


def any_words() -> list[str]:
    """The encoder's whole words, past the commonest. In a frame they stand for fields that nobody thought of."""
    ranks = json.loads(encoder_files()[1].read_text(encoding="utf-8"))["model"]["vocab"]
    return sorted(word for word, rank in ranks.items() if rank > 3500 and word.isalpha() and word.isascii())


def expand(entry: str, sections: Sections, rng: random.Random) -> str:
    while _CHOICE.search(entry):
        entry = _CHOICE.sub(lambda found: rng.choice(found[1].split("/")), entry)
    return re.sub(r"\{(\w+)\}", lambda found: expand(rng.choice(sections[found[1]]), sections, rng), entry)


def draw(section: str, count: int, sections: Sections) -> list[str]:
    """Each entry has its own generator, so editing one leaves most other examples as they were."""
    entries = sections[section]
    turns = max(1, round(count / len(entries)))
    texts = [
        expand(entry, sections, random.Random(f"{entry}{entries[:place].count(entry) * turns + turn}"))
        for place, entry in enumerate(entries)
        for turn in range(turns)
    ]
    return [" ".join(text.split()).replace(" '", "'") for text in texts]


def as_typed(text: str) -> str:
    """People leave out apostrophes, articles and punctuation."""
    rng = random.Random(text)
    if rng.random() < 0.12:
        text = text.replace("'", "")
    if rng.random() < 0.1:
        text = re.sub(r"(?<= )(the|a|an|my) (?=\w)", "", text)
    if rng.random() < 0.3:
        return re.sub(r"[.,;:!?]+(?=[ <>]|$)", " ", text)
    if text.endswith("?"):
        return text[:-1] if rng.random() < 0.25 else text
    return text + rng.choice([".", ".", ".", "!", "", "", "", ""])


def labelled(marked: str, label: str) -> Sentence:
    forms: list[str] = []
    roles: list[str | None] = []
    open_roles: list[str] = []
    for piece in re.split(r"(<\w+ |>)", re.sub(r'"[^"]*"', '"x"', marked)):
        if piece.startswith("<"):
            open_roles.append(piece[1:-1])
        elif piece == ">":
            open_roles.pop()
        else:
            for word in words_of(piece):
                forms.append(word.form)
                roles.append(None if word.is_mark else [*open_roles, "order"][0])
    return Sentence(tuple(forms), tuple(roles), label)
