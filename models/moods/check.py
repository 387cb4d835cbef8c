"""Scores the shipped weights on checks.txt, which is never trained on: `python models/moods/check.py`."""

import re

from wording import labelled, read

from dtdr.retrieval.moods import claim_chance, mood_of
from dtdr.retrieval.reader import words_of
from dtdr.retrieval.roles import parts_of


def unmarked(marked: str) -> str:
    return re.sub(r"<\w+ |>", "", marked)


def has_right_roles(marked: str) -> bool:
    text = unmarked(marked)
    parts = parts_of(text)
    found = [
        part.role
        for word in words_of(text)
        for part in parts
        if part.start <= word.start < part.end and not word.is_mark
    ]
    return found == [role for role in labelled(marked, "").roles if role]


def outcomes(label: str, marked: str) -> dict[str, bool]:
    text = unmarked(marked)
    if label.endswith("claim"):
        return {label: (claim_chance(text) > 0.5) == (label == "claim")}
    chances = mood_of(text)
    return {
        f"mood {label}": max(chances, key=chances.__getitem__) == label,
        "roles, plain" if text == marked else "roles, others": has_right_roles(marked),
    }


def main() -> None:
    scores: dict[str, list[bool]] = {}
    for label, lines in read("checks.txt").items():
        for line in lines:
            for name, is_right in outcomes(label, line).items():
                scores.setdefault(name, []).append(is_right)
                if not is_right:
                    print(f"missed ({name}): {line}")
    for name, rights in sorted(scores.items()):
        print(f"{name}: {sum(rights)} of {len(rights)}")


if __name__ == "__main__":
    main()
