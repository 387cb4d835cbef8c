"""Trains the network that reads orders and tools for `dtdr.retrieval.actions`."""

import random
import re
from collections.abc import Iterator

import numpy as np
from network import Example, Head, trained
from train_effects import tool_texts
from wording import Sections, any_words, as_typed, expand, read

from dtdr.retrieval.actions import parameter_text, tool_text
from dtdr.retrieval.reader import words_of

ASKS, SERVES, SWITCHES = read("asks.txt"), read("serves.txt"), read("switches.txt")
ACTIONS = [name.removeprefix("asks.") for name in ASKS if name.startswith("asks.") and name != "asks.other"]
KINDS = [header for header in SWITCHES if ":" in header]

# Draws for each section, and for each of its entries.
ASK_DRAWS, TOOL_DRAWS, SAYING_DRAWS, PARAMETER_DRAWS = (50, 12), (50, 16), (60, 14), (70, 70)
EPOCHS = 13
MAYBE = 0.6
HEADS = {
    "asked": Head(len(ACTIONS), is_several=True, weight=1.0),
    "served": Head(len(ACTIONS), is_several=True, weight=0.5),
    "kind": Head(len(KINDS)),
    "says": Head(len(KINDS), is_several=True, weight=0.6),
    "effect": Head(3),
}


def forms(text: str) -> tuple[str, ...]:
    return tuple(word.form for word in words_of(text))


def turns(entries: list[str], draws: tuple[int, int]) -> Iterator[tuple[str, random.Random]]:
    for turn in range(draws[0] + draws[1] * len(entries)):
        entry = entries[turn % len(entries)]
        yield entry, random.Random(f"{entry}{turn}")


def order(entry: str, parts: Sections, rng: random.Random) -> str:
    return expand(entry.replace("*", "{asked_of}").replace("%", "{mode}"), parts, rng)


def framed(text: str, parts: Sections, rng: random.Random) -> tuple[str, ...]:
    framed = expand(rng.choice(parts["around"]), parts, rng).replace("*", text)
    return forms(as_typed(" ".join(re.sub(r"<\w+ |>", "", framed).split())))


def asks(parts: Sections) -> Iterator[Example]:
    for action in [*ACTIONS, "other"]:
        entries = ASKS[f"asks.{action}"] * (4 if action == "other" else 1)
        for entry, rng in turns(entries, ASK_DRAWS):
            text, asked = order(entry, parts, rng), {action}
            while rng.random() < 0.18:
                asked.add(second := rng.choice([*ACTIONS, *["set", "other"] * 4]))
                text += rng.choice([" and ", ", then "]) + order(
                    rng.choice(ASKS[f"asks.{second}"]), parts, rng
                )
            yield Example(framed(text, parts, rng), {"asked": [float(name in asked) for name in ACTIONS]})


def tool(entry: str, parts: Sections, rng: random.Random) -> str:
    thing, mode = (expand(name, parts, rng) for name in ("{noun}", "{mode}"))
    return expand(entry.replace("*", thing).replace("%", mode), parts, rng)


def serves(parts: Sections) -> Iterator[Example]:
    for header, entries in SERVES.items():
        if header == "tool_frame":
            continue
        sure, _, maybe = (names.split() for names in header.partition("~"))
        is_broad = "any" in maybe
        served = [1.0 if name in sure else MAYBE * ((name in maybe) != is_broad) for name in ACTIONS]
        for entry, rng in turns(entries * (4 if is_broad else 1), TOOL_DRAWS):
            if ":" not in entry:
                entry = rng.choice(SERVES["tool_frame"]).replace("VERB", expand(entry, parts, rng))
            name, _, description = tool(entry, parts, rng).partition(":")
            yield Example(forms(tool_text(name, description)), {"served": served})


def parameters(parts: Sections) -> Iterator[Example]:
    for kind, header in enumerate(KINDS):
        for entry, rng in turns(SWITCHES[header], PARAMETER_DRAWS):
            fields = [field for half in tool(entry, parts, rng).split(";") for field in half.split(":")]
            yield Example(forms(parameter_text(*fields)), {"kind": kind})


def sayings(parts: Sections) -> Iterator[Example]:
    sides = [[names.split() for names in header.partition(":")[2].split("~")] for header in KINDS]
    for section, entries in SWITCHES.items():
        if (name := section.removeprefix("says.")) == section:
            continue
        for entry, rng in turns(entries, SAYING_DRAWS):
            # Sections share phrases. Where one has no opinion, it should seldom contradict the other.
            neither = 0.5 if name == "nothing" or rng.random() < 0.15 else np.nan
            says = [1.0 if name in true else 0.0 if name in false else neither for true, false in sides]
            yield Example(framed(order(entry, parts, rng), parts, rng), {"says": says})


def action_weights() -> dict[str, np.ndarray]:
    parts = read("parts.txt") | ASKS | SWITCHES | {"word": any_words()}
    tool_parts = parts | {name: read("tools.txt")[name] for name in ("rest", "area", "aspect")}
    tool_parts["noun"] = [*read("tools.txt")["thing"], *parts["gear"], *["{word}", "{door}", "{device}"] * 15]
    examples = [*asks(parts), *serves(tool_parts), *parameters(tool_parts), *sayings(parts)]
    examples += [
        Example(forms(tool_text(name, text)), {"effect": label}) for name, text, label in tool_texts()
    ]
    return trained(examples, HEADS, EPOCHS)
