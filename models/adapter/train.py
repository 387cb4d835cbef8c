"""Trains the adapter on packed windows: `python models/adapter/train.py MODEL.gguf build/windows.npz OUT.npz`.

It uses a GPU if there is one.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import torch
from network import Network, save
from torch import Tensor
from windows import CALL, NO_CALL, REPLY

LEARNING_RATE, WINDOWS_A_STEP, WARM_UP_STEPS = 1e-3, 4, 30
REPLY_WEIGHT = 0.25
REPORTS = 5
PARTS = ("tokens", "positions", "owners", "sees", "marks")


def losses(logits: Tensor, wanted: Tensor, marks: Tensor, opener: int) -> tuple[Tensor, Tensor]:
    """Each token's loss, and whether the model would decide otherwise there. A reply's wording is no decision."""
    total = logits.logsumexp(dim=1)
    of_token = total - logits.gather(1, wanted[:, None])[:, 0]
    call_chance = (logits[:, opener] - total).exp()
    is_call, is_reply, is_no_call = ((marks & bit) > 0 for bit in (CALL, REPLY, NO_CALL))
    loss = of_token * (is_call + REPLY_WEIGHT * is_reply) - is_no_call * (1 + 1e-6 - call_chance).log()
    return loss, (is_call & (logits.argmax(dim=1) != wanted)) | (is_no_call & (call_chance > 0.5))


class Trainer:
    def __init__(self, model: Path, windows: Path) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.network, self._losses = Network(model).to(self.device), losses
        with np.load(windows) as arrays:
            self.learnt, self._spared = ([arrays[kind + name] for name in PARTS] for kind in ("", "spared_"))
            self._opener = int(arrays["opener"])
        if self.device == "cuda":
            self._losses = torch.compile(losses, dynamic=True)
            for layer in self.network.layers:
                layer.compile(dynamic=False)

    def judge(self, arrays: list[np.ndarray], step: int) -> tuple[Tensor, int, int]:
        """The loss on that step's windows, and how many of their dialogues are wholly right, out of how many."""
        rows = slice(step * WINDOWS_A_STEP, (step + 1) * WINDOWS_A_STEP)
        tokens, positions, owners, sees, marks = (torch.tensor(a[rows]).to(self.device) for a in arrays)
        states, is_learnt = self.network(tokens, positions, owners.int(), sees), marks > 0
        logits = self.network.logits(states[is_learnt])
        loss, is_wrong = self._losses(
            logits, tokens.roll(-1, 1)[is_learnt].long(), marks[is_learnt], self._opener
        )
        dialogues = (owners + 256 * torch.arange(len(owners), device=self.device)[:, None])[is_learnt]
        count = len(dialogues.unique())
        return loss.sum(), count - len(dialogues[is_wrong].unique()), count

    def score(self) -> str:
        # With gradients on, so that nothing is compiled a second time.
        steps = range(len(self._spared[0]) // WINDOWS_A_STEP)
        each = (
            [float(torch.as_tensor(x).detach()) for x in self.judge(self._spared, step)] for step in steps
        )
        loss, right, count = np.sum(list(each), axis=0)
        return f"{right:.0f} of {count:.0f} spared dialogues right ({right / count:.1%}), loss {loss / count:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "windows", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=math.inf, help="end by then, on fewer windows")
    parser.add_argument("--rate", type=float, default=LEARNING_RATE)
    options = parser.parse_args()
    torch.manual_seed(0)
    trainer = Trainer(options.model, options.windows)
    weights = list(trainer.network.parameters())
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    print("Untrained:", trainer.score(), flush=True)
    steps, started, reports = len(trainer.learnt[0]) // WINDOWS_A_STEP, time.monotonic(), 1
    for step in range(steps):
        progress = max(step / steps, (time.monotonic() - started) / options.seconds)
        if progress >= 1:
            break
        if progress >= reports / REPORTS:
            reports += 1
            print(f"Step {step} of {steps}, {time.monotonic() - started:.0f} s:", trainer.score(), flush=True)
        optimizer.param_groups[0]["lr"] = options.rate * min((step + 1) / WARM_UP_STEPS, 1 - progress)
        loss, _, _ = trainer.judge(trainer.learnt, step)
        optimizer.zero_grad()
        (loss / 100).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
    print("Trained:", trainer.score(), flush=True)
    save(trainer.network, options.out)
    print("As stored:", trainer.score())


if __name__ == "__main__":
    main()
