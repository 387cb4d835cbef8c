"""Scores the shipped weights on text that is never trained on: `python models/moods/check.py`."""

import re
from collections.abc import Iterator

from wording import labelled, read

from dtdr.retrieval.actions import same_action_chance, says_true_chance
from dtdr.retrieval.moods import claim_chance, mood_of
from dtdr.retrieval.reader import words_of
from dtdr.retrieval.roles import parts_of


def unmarked(marked: str) -> str:
    return re.sub(r"<\w+ |>", "", marked)


def has_right_roles(marked: str) -> bool:
    text = unmarked(marked)
    starts = [word.start for word in words_of(text) if not word.is_mark]
    found = [part.role for part in parts_of(text) for start in starts if part.start <= start < part.end]
    return found == [role for role in labelled(marked, "").roles if role]


def outcomes(label: str, line: str) -> Iterator[tuple[str, bool]]:
    if " => " in line:
        order, tool = line.split(" => ")
        fields = [field for half in tool.split(";") for field in half.split(":")]
        chance_of = same_action_chance if label in ("same", "other") else says_true_chance
        yield (
            f"{chance_of.__name__}, {label}",
            (chance_of(order, *fields) > 0.5) == (label in ("same", "true")),
        )
    elif label.endswith("claim"):
        yield label, (claim_chance(line) > 0.5) == (label == "claim")
    else:
        chances = mood_of(unmarked(line))
        yield f"mood {label}", max(chances, key=chances.__getitem__) == label
        yield "roles, plain" if unmarked(line) == line else "roles, others", has_right_roles(line)


def main() -> None:
    scores: dict[str, list[bool]] = {}
    for label, lines in read("checks.txt", "action_checks.txt").items():
        for line in lines:
            for name, is_right in outcomes(label, line):
                scores.setdefault(name, []).append(is_right)
                if not is_right:
                    print(f"missed ({name}): {line}")
    for name, rights in sorted(scores.items()):
        print(f"{name}: {sum(rights)} of {len(rights)}")


if __name__ == "__main__":
    main()
