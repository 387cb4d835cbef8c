"""Trains verifier.onnx further on the text beside it, on every core: `python models/verifier/train.py`."""

import argparse
import os
import pickle
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import sheets
import torch
from network import PRECISION, Network, load_graph, save_graph
from sheets import BATCH, Sheet

from dtdr.retrieval.spots import ALONE
from dtdr.retrieval.verifier_files import verifier_files

GRAPH = sheets.HERE / "verifier.onnx"
LEARNING_RATE, WARM_UP_STEPS = 9e-4, 40
# The share of the run for which the rate stays at its peak.
STEADY = 0.2
SECONDS_BETWEEN_SAVES = 150
RULED_OUT = -1e4


def log_chances(network: Network, words: np.ndarray, batch: list[Sheet]) -> tuple[torch.Tensor, torch.Tensor]:
    """Of the right answers: for each sheet as a whole, and for each target in turn."""
    targets = [(row, at, one) for row, sheet in enumerate(batch) for at, one in enumerate(sheet.targets)]
    slots = torch.zeros(len(batch), max(1, *(len(sheet.targets) for sheet in batch)), dtype=torch.long)
    rows, places = [row for row, _, _ in targets], [at for _, at, _ in targets]
    slots[rows, places] = torch.tensor([one.slot for _, _, one in targets], dtype=torch.long)
    vectors = torch.tensor(words[[sheet.ids for sheet in batch]]).float()
    with torch.autocast("cpu", PRECISION, enabled=torch.float32 != PRECISION):
        finding, need, columns, ends = network(vectors, torch.tensor(sheets.marks(batch)), slots)
    is_form = torch.tensor([sheet.is_form for sheet in batch])[:, None]
    wholes = _among(torch.where(is_form, need, finding), [sheet.classes for sheet in batch])
    if not targets:
        return wholes, torch.zeros(0)
    packed = np.stack([one.allowed for _, _, one in targets])
    is_barred = torch.tensor(np.unpackbits(packed, axis=1, count=columns.shape[2]) == 0)
    values = _among(
        columns[rows, places].masked_fill(is_barred, RULED_OUT), [one.columns for _, _, one in targets]
    )
    ends = ends[rows, places].masked_fill(is_barred[:, ALONE : ALONE + ends.shape[2]], RULED_OUT)
    return wholes, values + _among(ends, [one.ends for _, _, one in targets])


def _among(logits: torch.Tensor, rights: list[list[int]]) -> torch.Tensor:
    """For each row, the log chance of any of its right answers. With none listed, all are right."""
    is_wrong = np.ones(logits.shape, bool)
    for row, right in enumerate(rights):
        is_wrong[row, right or slice(None)] = False
    return logits.float().log_softmax(dim=1).masked_fill(torch.tensor(is_wrong), RULED_OUT).logsumexp(dim=1)


def work(
    network: Network, words: np.ndarray, steps: list[list[Sheet]], minutes: float, out: Path | None
) -> None:
    """The processes change the same weights, without locks. One of them saves to `out` as it goes."""
    trained = {name: tensor for name, tensor in network.named_parameters() if tensor.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    started = saved = time.monotonic()
    losses = []
    for step, batch in enumerate(steps, 1):
        left = 1 - max(step / len(steps), (time.monotonic() - started) / 60 / minutes)
        if left <= 0:
            break
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(step / WARM_UP_STEPS, 1, left / (1 - STEADY))
        wholes, values = log_chances(network, words, batch)
        weights = torch.tensor([one.weight for sheet in batch for one in sheet.targets])
        parts = -wholes.sum() / BATCH, -(values * weights).sum() / BATCH
        optimizer.zero_grad()
        sum(parts).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        losses.append([part.item() for part in parts])
        if out and time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
            torch.save(trained, out)
            print(f"{step} of {len(steps)} steps: losses {np.mean(losses, axis=0).round(3)}", flush=True)
            saved, losses = time.monotonic(), []


@torch.no_grad()
def score(network: Network, words: np.ndarray, spared: list[Sheet]) -> str:
    rights = defaultdict(list)
    for batch in sheets.batches(spared, 0):
        wholes, values = (part.exp() > 0.5 for part in log_chances(network, words, batch))
        for sheet, is_right in zip(batch, wholes.tolist(), strict=True):
            rights[sheet.kind].append(is_right)
        for target, is_right in zip(
            (one for sheet in batch for one in sheet.targets), values.tolist(), strict=True
        ):
            rights[f"value: {target.kind}"] += [is_right] * (target.weight == 1)
    return ", ".join(f"{kind} {sum(each)}/{len(each)}" for kind, each in sorted(rights.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--afresh", action="store_true", help="start from the pretrained model alone")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=np.inf, help="end by then, on a part of the data")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--work", type=Path, default=Path("build/verifier"), help="for drawn data and checkpoints"
    )
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    seeds = range(options.seed, options.seed + options.epochs)
    steps = [batch for seed in seeds for batch in sheets.batches(_drawn(options.work, False, seed), seed)]
    network, words = Network(), np.load(verifier_files()[1])
    if not options.afresh:
        load_graph(network, GRAPH)
    for tensor in network.parameters():
        tensor.share_memory_()
    count, context = os.cpu_count() or 1, torch.multiprocessing.get_context("fork")
    others = [
        context.Process(target=work, args=(network, words, steps[at::count], options.minutes, None))
        for at in range(1, count)
    ]
    for other in others:
        other.start()
    work(network, words, steps[::count], options.minutes, options.work / "weights.pt")
    for other in others:
        other.join()
    save_graph(network, GRAPH)
    print(score(network, words, _drawn(options.work, True, 0)))


def _drawn(folder: Path, is_spared: bool, seed: int) -> list[Sheet]:
    path = folder / f"{'spared' if is_spared else 'drawn'}-{seed}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(sheets.drawn(is_spared, seed)))
    return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    main()
