"""Turns the dialogues into tokens to train on: `python models/adapter/packing.py build/pieces.json.gz`.

The prompts are the runtime's own, and so is the mask: a catalogue's cards are read once, and each of its
dialogues attends only to a shortlist of them and to itself.
"""

import argparse
import gzip
import json
import random
from itertools import groupby
from pathlib import Path

import borrowed
import dialogues
from dialogues import Catalogue
from pieces import CALL, NO_CALL, REPLY, Piece
from variants import Example, example_of, restyled

from dtdr.llm.engine import Engine, EngineOptions
from dtdr.llm.formats import Message, format_of
from dtdr.llm.models import model_path
from dtdr.tools.tool import Tool

MODEL = "granite-4.0-350m"
# Every so many catalogues are only scored.
SPARED_EVERY = 30
# A dialogue with a system text needs cards of its own, so it gets few.
OTHER_TOOLS_WITH_SYSTEM = 3
# Cards out of view leave gaps in the positions.
WITH_GAPS, MAX_GAP_TOKENS = 0.3, 350
WITH_SYSTEM = 0.15
SYSTEM_TEXTS = (
    "You are a helpful assistant.",
    "You are the assistant of {}. Keep your answers short.",
    "Use the tools to do what the user asks. Never make up an id.",
    "You help with {}. Be polite, and answer in plain text.",
)


class Packer:
    def __init__(self, engine: Engine, rng: random.Random) -> None:
        self._engine, self._format, self._rng = engine, format_of(engine), rng
        self.opener, self._end = self._format.syntax.opener[0], engine.tokenize_markup(engine.eos)

    def pieces(self, catalogue: Catalogue) -> list[Piece]:
        """An opening for each system text, and then the dialogues."""
        openings: list[Piece] = []
        talks = []
        shuffled = self._rng.sample(catalogue.dialogues, len(catalogue.dialogues))
        for system, alike in groupby(sorted(shuffled, key=lambda one: one.system), lambda one: one.system):
            part = Catalogue(catalogue.title, catalogue.tools, list(alike))
            if system:
                part.tools = self._few_tools(part)
            elif self._rng.random() < WITH_SYSTEM:
                system = self._rng.choice(SYSTEM_TEXTS).format(catalogue.title or "this app")
            shown, head = restyled(part.tools, self._rng), len(openings)
            openings += self._opening(system, shown, head)
            tail = openings[-1]
            for dialogue in part.dialogues:
                example = example_of(dialogue, part, self._rng)
                cards = [number for number, tool in enumerate(shown, head + 1) if tool.name in example.tools]
                seen = [head, *cards, len(openings) - 1]
                talks.append(self._talk(example, tail.start + len(tail.tokens), seen))
        return openings + [talk for talk in talks if talk.marks]

    def _few_tools(self, catalogue: Catalogue) -> dict[str, Tool]:
        tools = catalogue.tools
        names = {
            call.name for dialogue in catalogue.dialogues for turn in dialogue.turns for call in turn.calls
        }
        names |= set(self._rng.sample(list(tools), min(OTHER_TOOLS_WITH_SYSTEM, len(tools))))
        return {name: tool for name, tool in tools.items() if name in names}

    def _opening(self, system: str, tools: list[Tool], first: int) -> list[Piece]:
        cards = [self._format.card(tool) for tool in tools]
        longest_gap = MAX_GAP_TOKENS if self._rng.random() < WITH_GAPS else 0
        pieces, start = [], 0
        for number, tokens in enumerate(self._format.prompt(system, cards, [Message("user")]).pieces, first):
            pieces.append(Piece(tokens, start, list(range(first, number))))
            start += len(tokens) + self._rng.randint(0, longest_gap)
        return pieces

    def _talk(self, example: Example, start: int, seen: list[int]) -> Piece:
        tokens: list[int] = []
        marks: dict[int, int] = {}
        for place, message in enumerate(example.messages):
            if message.role != "assistant" or example.messages[place - 1].role == "assistant":
                continue
            before = self._format.prompt("", [], example.messages[:place]).rest
            if before[: len(tokens)] != tokens:
                break  # A longer conversation must extend a shorter one.
            if message.calls:
                tokens = self._format.prompt("", [], example.messages[: place + 1]).rest + self._end
                # Where calls come one by one, the message ends though the model would go on.
                marks |= dict.fromkeys(range(len(before) - 1, len(tokens) - 1 - example.is_one_by_one), CALL)
            else:
                reply = self._engine.tokenize(message.text)
                tokens = before + reply + self._end * bool(reply)
                marks |= dict.fromkeys(range(len(before) - 1, len(tokens) - 1), REPLY)
                marks[len(before) - 1] = NO_CALL | REPLY * bool(reply)
        return Piece(tokens, start, seen, [marks.get(place, 0) for place in range(len(tokens))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    options, rng = parser.parse_args(), random.Random(0)
    packer = Packer(Engine(model_path(MODEL), EngineOptions(context_tokens=256)), rng)
    files = [dialogues.read(path)[0] for path in sorted((dialogues.HERE / "dialogues").glob("*.txt"))]
    spared = [catalogue for found in files for catalogue in found[3::SPARED_EVERY]]
    learnt = [one for found in files for at, one in enumerate(found) if at % SPARED_EVERY != 3]
    others, epochs = borrowed.catalogues(), []
    for epoch in range(options.epochs):
        # The borrowed requests are shorter and simpler, so each is seen in only every other epoch.
        catalogues = learnt + others[epoch % 2 :: 2]
        epochs += rng.sample(catalogues, len(catalogues))
    packed = {
        "opener": packer.opener,
        "learnt": [packer.pieces(catalogue) for catalogue in epochs if catalogue.dialogues],
        "spared": [packer.pieces(catalogue) for catalogue in spared if catalogue.dialogues],
    }
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_bytes(
        gzip.compress(json.dumps(packed, default=vars, separators=(",", ":")).encode(), 6)
    )
    counts = [sum(len(catalogue.dialogues) for catalogue in part) for part in (learnt, others, spared)]
    print("{} dialogues, {} borrowed and {} spared".format(*counts))


if __name__ == "__main__":
    main()
