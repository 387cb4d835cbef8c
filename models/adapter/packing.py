"""Turns the dialogues into windows of tokens to train on: `python models/adapter/packing.py build/windows.npz`.

The prompts are the runtime's own, and so is the mask: the cards are read once, and each of the dialogues
that follow them attends only to its shortlist and to itself.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import borrowed
import dialogues
import numpy as np
from dialogues import Catalogue, Dialogue
from variants import Example, example_of, restyled
from windows import CALL, MAX_PIECES, NO_CALL, REPLY, WINDOW_TOKENS

from dtdr.llm.engine import Engine, EngineOptions
from dtdr.llm.formats import Message, format_of
from dtdr.llm.models import model_path
from dtdr.tools.tool import Tool

MODEL = "granite-4.0-350m"
# Every so many catalogues are only scored.
SPARED_EVERY = 30
# A dialogue with a system text needs cards of its own, so it gets few.
OTHER_TOOLS_WITH_SYSTEM = 4
# Cards out of view leave gaps in the positions.
WITH_GAPS, MAX_GAP_TOKENS = 0.3, 350
WITH_SYSTEM = 0.15
SYSTEM_TEXTS = (
    "You are a helpful assistant.",
    "You are the assistant of {}. Keep your answers short.",
    "Use the tools to do what the user asks. Never make up an id.",
    "You help with {}. Be polite, and answer in plain text.",
)


@dataclass
class Piece:
    """`marks` say what is learnt at each token about the next. It attends to the pieces that it `sees`."""

    tokens: list[int]
    start: int
    sees: list["Piece"]
    marks: dict[int, int] = field(default_factory=dict)


class Packer:
    def __init__(self, engine: Engine, rng: random.Random) -> None:
        self._engine, self._format, self._rng = engine, format_of(engine), rng
        self.opener, self._end = self._format.syntax.opener[0], engine.tokenize_markup(engine.eos)

    def blocks(self, catalogue: Catalogue) -> Iterator[list[Piece]]:
        """Each fits a window: an opening, and as many dialogues as there is room for."""
        shuffled = self._rng.sample(catalogue.dialogues, len(catalogue.dialogues))
        for system, alike in groupby(sorted(shuffled, key=lambda one: one.system), lambda one: one.system):
            waiting = list(alike)
            while waiting:
                yield self._block(catalogue, system, waiting)

    def _block(self, catalogue: Catalogue, system: str, waiting: list[Dialogue]) -> list[Piece]:
        rng, tools = self._rng, catalogue.tools
        if system:
            names = {call.name for dialogue in waiting for turn in dialogue.turns for call in turn.calls}
            names |= set(rng.sample(list(tools), min(OTHER_TOOLS_WITH_SYSTEM, len(tools))))
            catalogue = Catalogue("", {name: tools[name] for name in tools if name in names}, waiting[:])
        elif rng.random() < WITH_SYSTEM:
            system = rng.choice(SYSTEM_TEXTS).format(catalogue.title or "this app")
        shown = restyled(catalogue.tools, rng)
        head, *cards, tail = block = self._opening(system, shown)
        while waiting and len(block) < MAX_PIECES:
            example = example_of(waiting[-1], catalogue, rng)
            seen = [card for card, tool in zip(cards, shown, strict=True) if tool.name in example.tools]
            piece = self._dialogue(example, Piece([], tail.start + len(tail.tokens), [head, *seen, tail]))
            if _size(block) + len(piece.tokens) > WINDOW_TOKENS:
                if block[-1] is tail:
                    waiting.pop()  # It fits no window.
                break
            block.append(piece)
            waiting.pop()
        return block

    def _opening(self, system: str, tools: list[Tool]) -> list[Piece]:
        texts = self._format.prompt(
            system, [self._format.card(tool) for tool in tools], [Message("user")]
        ).pieces
        longest_gap = MAX_GAP_TOKENS if self._rng.random() < WITH_GAPS else 0
        pieces, start = [], 0
        for tokens in texts:
            pieces.append(Piece(tokens, start, pieces[:]))
            start += len(tokens) + self._rng.randint(0, longest_gap)
        return pieces

    def _dialogue(self, example: Example, piece: Piece) -> Piece:
        for place, message in enumerate(example.messages):
            if message.role != "assistant" or example.messages[place - 1].role == "assistant":
                continue
            before = self._format.prompt("", [], example.messages[:place]).rest
            if before[: len(piece.tokens)] != piece.tokens:
                break  # A longer conversation must extend a shorter one.
            if message.calls:
                piece.tokens = self._format.prompt("", [], example.messages[: place + 1]).rest + self._end
                # Where calls come one by one, the message ends though the model would go on.
                learnt = range(len(before) - 1, len(piece.tokens) - 1 - example.is_one_by_one)
                piece.marks |= dict.fromkeys(learnt, CALL)
            else:
                reply = self._engine.tokenize(message.text)
                piece.tokens = before + reply + self._end * bool(reply)
                piece.marks |= dict.fromkeys(range(len(before) - 1, len(piece.tokens) - 1), REPLY)
                piece.marks[len(before) - 1] = NO_CALL | REPLY * bool(reply)
        return piece


def _size(pieces: list[Piece]) -> int:
    return sum(len(piece.tokens) for piece in pieces)


def windows_of(blocks: list[list[Piece]], rng: random.Random) -> list[list[Piece]]:
    """Each block, the largest first, goes into the first window with room."""
    windows: list[list[Piece]] = []
    rooms = np.zeros(len(blocks), int)
    for block in sorted((block for block in blocks if block[-1].marks), key=_size, reverse=True):
        fitting = np.flatnonzero(rooms[: len(windows)] >= _size(block))
        place = next((at for at in fitting if len(windows[at]) + len(block) <= MAX_PIECES), len(windows))
        if place == len(windows):
            windows.append([])
        windows[place] += block
        rooms[place] = WINDOW_TOKENS - _size(windows[place])
    return rng.sample(windows, len(windows))


def as_arrays(windows: list[list[Piece]]) -> dict[str, np.ndarray]:
    """Padding is a piece of its own, after the others."""
    shape = (len(windows), WINDOW_TOKENS)
    tokens, positions = np.zeros(shape, np.int32), np.zeros(shape, np.int16)
    owners, marks = np.full(shape, MAX_PIECES, np.uint8), np.zeros(shape, np.uint8)
    sees = np.tile(np.eye(MAX_PIECES + 1, dtype=bool), (len(windows), 1, 1))
    for row, pieces in enumerate(windows):
        numbers, at = {id(piece): number for number, piece in enumerate(pieces)}, 0
        for number, piece in enumerate(pieces):
            span = slice(at, at + len(piece.tokens))
            tokens[row, span], owners[row, span] = piece.tokens, number
            positions[row, span] = piece.start + np.arange(len(piece.tokens))
            marks[row, at + np.array(list(piece.marks), int)] = list(piece.marks.values())
            sees[row, number, [numbers[id(seen)] for seen in piece.sees]] = True
            at = span.stop
    return {"tokens": tokens, "positions": positions, "owners": owners, "marks": marks, "sees": sees}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    options, rng = parser.parse_args(), random.Random(0)
    packer = Packer(Engine(model_path(MODEL), EngineOptions(context_tokens=256)), rng)
    files = [dialogues.read(path)[0] for path in sorted((dialogues.HERE / "dialogues").glob("*.txt"))]
    spared = [catalogue for found in files for catalogue in found[1::SPARED_EVERY]]
    learnt = [catalogue for found in files for catalogue in found if not any(catalogue is c for c in spared)]

    def windows(catalogues: list[Catalogue]) -> list[list[Piece]]:
        return windows_of([block for catalogue in catalogues for block in packer.blocks(catalogue)], rng)

    others = borrowed.catalogues()
    # The borrowed requests are shorter and simpler, so each is seen in only two epochs of three.
    epochs = [
        as_arrays(windows(learnt + [one for at, one in enumerate(others) if at % 3 != epoch % 3]))
        for epoch in range(options.epochs)
    ]
    arrays = {name: np.concatenate([epoch[name] for epoch in epochs]) for name in epochs[0]}
    scored = {f"spared_{name}": array for name, array in as_arrays(windows(spared)).items()}
    options.out.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(options.out, **arrays, **scored, opener=packer.opener)
    counts = [sum(len(catalogue.dialogues) for catalogue in part) for part in (learnt, others, spared)]
    print("{} dialogues, {} borrowed and {} spared:".format(*counts), len(arrays["tokens"]), "windows")


if __name__ == "__main__":
    main()
