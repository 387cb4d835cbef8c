"""Trains the adapter: `python models/adapter/train.py MODEL.gguf build/pieces.json.gz OUT.npz`.

It uses a GPU if there is one, and resumes where it stopped.
"""

import argparse
import gzip
import json
import math
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from network import Network, Opening, save
from pieces import CALL, NO_CALL, REPLY, Piece
from torch import Tensor

HAS_GPU = torch.cuda.is_available()
LEARNING_RATE, WARM_UP_STEPS, DECAYING_SHARE = 7e-4, 12, 0.7
# A step takes runs of dialogues, each from one catalogue. On a CPU, short runs waste less on attention.
RUN_TOKENS, RUNS_A_STEP = (2500, 2) if HAS_GPU else (400, 3)
CATALOGUES_AT_A_TIME = 8
# On a CPU, the next token is told only from the commonest ones and from those of its own catalogue.
COMMON_TOKENS = None if HAS_GPU else 3000
REPLY_WEIGHT = 0.25
SECONDS_BETWEEN_REPORTS = 45 if HAS_GPU else 180

Run = tuple[list[Piece], Opening, set[int]]


class Trainer:
    def __init__(self, model: Path, packed: dict) -> None:
        self.network, self._opener = Network(model).to("cuda" if HAS_GPU else "cpu"), packed["opener"]
        self.learnt, self.spared = (
            [[Piece(**piece) for piece in pieces] for pieces in packed[part]] for part in ("learnt", "spared")
        )
        talks = (piece for pieces in self.learnt for piece in pieces if piece.marks and COMMON_TOKENS)
        counts = Counter(token for talk in talks for token in talk.tokens)
        self._common = {token for token, _ in counts.most_common(COMMON_TOKENS)}

    def runs(self, catalogues: list[list[Piece]]) -> Iterator[Run]:
        """Those of a few catalogues at a time, mixed."""
        for first in range(0, len(catalogues), CATALOGUES_AT_A_TIME):
            some = catalogues[first : first + CATALOGUES_AT_A_TIME]
            runs = [run for pieces in some for run in self._runs_of(pieces)]
            yield from random.Random(first).sample(runs, len(runs))

    def _runs_of(self, pieces: list[Piece]) -> Iterator[Run]:
        opening = self.network.open([piece for piece in pieces if not piece.marks])
        talks, own = [piece for piece in pieces if piece.marks], {t for piece in pieces for t in piece.tokens}
        count = math.ceil(sum(len(talk.tokens) for talk in talks) / RUN_TOKENS)
        for places in np.array_split(range(len(talks)), min(count, len(talks))):
            yield [talks[place] for place in places], opening, own

    def judge(self, run: Run) -> tuple[Tensor, Tensor]:
        """The loss, and for each dialogue whether every decision in it is right. A reply's wording is no decision."""
        (talks, opening, own), words = run, self.network.words
        marks, tokens = np.concatenate([t.marks for t in talks]), np.concatenate([t.tokens for t in talks])
        owners, places = np.repeat(range(len(talks)), [len(t.tokens) for t in talks]), np.flatnonzero(marks)
        vocabulary = np.array(sorted(self._common | own)) if COMMON_TOKENS else np.arange(len(words))
        wanted = np.searchsorted(vocabulary, np.roll(tokens, -1)[places])
        rows, wanted, marks, owners = (
            torch.tensor(array, device=words.device)
            for array in (places, wanted, marks[places], owners[places])
        )
        logits = self.network(talks, opening)[rows] @ (words[vocabulary] if COMMON_TOKENS else words).T
        log_chances = logits.log_softmax(dim=1, dtype=torch.float32)
        call_chance = log_chances[:, np.searchsorted(vocabulary, self._opener)].exp()
        is_call, is_reply, is_no_call = ((marks & bit) > 0 for bit in (CALL, REPLY, NO_CALL))
        of_tokens = log_chances.gather(1, wanted[:, None])[:, 0] * (is_call + REPLY_WEIGHT * is_reply)
        loss = -(of_tokens + is_no_call * (1 + 1e-6 - call_chance).log()).sum()
        is_wrong = (is_call & (logits.argmax(dim=1) != wanted)) | (is_no_call & (call_chance > 0.5))
        return loss, torch.zeros(len(talks), device=words.device).index_add_(0, owners, is_wrong.float()) == 0

    @torch.no_grad()
    def score(self) -> str:
        return summary([self.judge(run) for run in self.runs(self.spared)])


def summary(judged: list[tuple[Tensor, Tensor]]) -> str:
    rights = torch.cat([right for _, right in judged]).float()
    loss = sum(loss for loss, _ in judged) / len(rights)
    return f"{rights.mean():.1%} of {len(rights)} dialogues wholly right, loss {loss:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "pieces", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=math.inf, help="end by then, on fewer dialogues")
    parser.add_argument("--rate", type=float, default=LEARNING_RATE)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/adapter.pt"))
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # The shares of far tokens are so small that a CPU would slow down.
    trainer = Trainer(options.model, json.loads(gzip.decompress(options.pieces.read_bytes())))
    weights = dict(trainer.network.named_parameters())
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    ends = np.cumsum([sum(bool(piece.marks) for piece in pieces) for pieces in trainer.learnt])
    seen, spent_s = 0, 0.0
    if options.checkpoint.exists():
        saved, moments, seen, spent_s = torch.load(options.checkpoint)
        trainer.network.load_state_dict(saved, strict=False)
        optimizer.load_state_dict(moments)
    started, reported, judged = time.monotonic() - spent_s, time.monotonic(), []
    for number, run in enumerate(trainer.runs(trainer.learnt[np.searchsorted(ends, seen) :]), 1):
        loss, rights = trainer.judge(run)
        (loss / 100).backward()
        judged.append((loss.detach(), rights))
        seen, spent_s = seen + len(rights), time.monotonic() - started
        if number % RUNS_A_STEP:
            continue
        if (left := 1 - max(seen / ends[-1], spent_s / options.seconds)) <= 0:
            break
        share = min(number / RUNS_A_STEP / WARM_UP_STEPS, left / DECAYING_SHARE, 1)
        optimizer.param_groups[0]["lr"] = options.rate * float(share)
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.1)
        optimizer.step()
        optimizer.zero_grad()
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            print(f"{seen} of {ends[-1]} in {spent_s:.0f} s. Lately, {summary(judged)}", flush=True)
            torch.save((weights, optimizer.state_dict(), seen, spent_s), options.checkpoint)
            save(trainer.network, options.out)
            reported, judged = time.monotonic(), []
    save(trainer.network, options.out)
    print(f"After {seen} dialogues, on the spared catalogues: {trainer.score()}")


if __name__ == "__main__":
    main()
