"""Rebuilds verifier.onnx from the text beside it: `python models/verifier/train.py`. It resumes where it stopped."""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import corpus
import numpy as np
import pairs
import torch
import turns
from network import PRECISION, Network, save_graph
from pairs import Pair

from dtdr.retrieval.graph import open_tokenizer
from dtdr.retrieval.verifier_files import MAX_TOKENS, verifier_files

EPOCHS, BATCH, LEARNING_RATE = 2, 24, 1.2e-3
WARM_UP_STEPS, STEPS_BETWEEN_SAVES = 40, 50
# Every so many catalogues, and runs of findings, are only scored.
SPARED_EVERY, FINDINGS_IN_A_RUN = 24, 50
# Which of the network's classes an answer allows.
CLASSES = {"no": (1, 0, 0), "yes": (0, 1, 0), "unknown": (0, 0, 1), "not": (1, 0, 1)}

Batch = list[tuple[list[int], Pair]]


def drawn(is_spared: bool, seed: int) -> list[Pair]:
    def part(things: list) -> list:
        return [one for at, one in enumerate(things) if (at % SPARED_EVERY == 0) == is_spared]

    written, (catalogues, findings) = corpus.findings(), turns.read()
    runs = [written[at : at + FINDINGS_IN_A_RUN] for at in range(0, len(written), FINDINGS_IN_A_RUN)]
    of_requests = pairs.of_catalogues(part(corpus.catalogues()) + part(catalogues), random.Random(seed))
    return [*of_requests, *(pairs.of_finding(one) for run in part(runs) + part(findings) for one in run)]


def batches(drawn_pairs: list[Pair], seed: int) -> list[Batch]:
    """The pairs of a batch are equally long, which spares padding."""
    rng, tokenizer, by_length = random.Random(seed), open_tokenizer(verifier_files()[2]), defaultdict(list)
    for pair in rng.sample(drawn_pairs, len(drawn_pairs)):
        ids = tokenizer.encode(pair.first, pair.second).ids
        if len(ids) <= MAX_TOKENS:
            by_length[len(ids)].append((ids, pair))
    groups = [same[at : at + BATCH] for same in by_length.values() for at in range(0, len(same), BATCH)]
    return rng.sample(groups, len(groups))


def chances_of_answers(network: Network, words: np.ndarray, batch: Batch) -> torch.Tensor:
    vectors = torch.tensor(words[[ids for ids, _ in batch]]).float()
    allowed = torch.tensor([CLASSES[pair.answer] for _, pair in batch])
    with torch.autocast("cpu", PRECISION, enabled=torch.float32 != PRECISION):
        logits = network(vectors)
    return (logits.float().softmax(dim=1) * allowed).sum(dim=1)


@torch.no_grad()
def score(network: Network, words: np.ndarray) -> str:
    rights = defaultdict(list)
    for batch in batches(drawn(is_spared=True, seed=0), 0):
        for (_, pair), chance in zip(batch, chances_of_answers(network, words, batch), strict=True):
            rights[pair.kind].append(bool(chance > 0.5))
    return ", ".join(f"{kind} {sum(each)}/{len(each)}" for kind, each in sorted(rights.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/verifier.pt"))
    checkpoint = parser.parse_args().checkpoint
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    network, words = Network(), np.load(verifier_files()[1])
    trained = {name: tensor for name, tensor in network.named_parameters() if tensor.requires_grad}
    optimizer, done = torch.optim.AdamW(trained.values(), weight_decay=0.01, fused=True), 0
    if checkpoint.exists():
        weights, moments, done = torch.load(checkpoint)
        network.load_state_dict(weights, strict=False)
        optimizer.load_state_dict(moments)
    steps = [batch for epoch in range(EPOCHS) for batch in batches(drawn(False, epoch), epoch)]
    losses = []
    for step, batch in enumerate(steps[done:], done + 1):
        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1.02 - step / len(steps))
        optimizer.param_groups[0]["lr"] = rate
        loss = -(chances_of_answers(network, words, batch) + 1e-6).log().sum() / BATCH
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        losses.append(loss.item())
        if step % STEPS_BETWEEN_SAVES == 0 or step == len(steps):
            torch.save((trained, optimizer.state_dict(), step), checkpoint)
            print(
                f"{step} of {len(steps)} steps: loss {np.mean(losses[-STEPS_BETWEEN_SAVES:]):.3f}", flush=True
            )
    save_graph(network, corpus.HERE / "verifier.onnx")
    print(score(network, words))


if __name__ == "__main__":
    main()
