"""Trains a network of the kind that `dtdr.retrieval.reader` runs."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from dtdr.retrieval.graph import general_encoder
from dtdr.retrieval.reader import LAYERS, likeness, spelling

ENCODER_SIZE, NARROW_SIZE, TOPIC_SIZE, SPELLING_SIZE, STATE_SIZE = 384, 64, 12, 32, 64
SPELLINGS, LIKENESS_SIZE = 1200, 2
BATCH = 48
NO_LABEL = -100

Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Head:
    """It picks one of `size` classes, or with `is_several` gives a chance for each."""

    size: int
    is_several: bool = False
    is_per_word: bool = False
    weight: float = 1.0
    # Drawn sentences are easier than real ones, so the logits are divided by this.
    temperature: float = 1.0


@dataclass(frozen=True)
class Example:
    """A label is a class, a class for each word, or a chance for each class with NaN for no opinion."""

    forms: tuple[str, ...]
    labels: dict[str, int | list[int] | list[float]]


class Network(nn.Module):
    def __init__(self, heads: dict[str, Head]) -> None:
        super().__init__()
        self.heads = heads
        self.narrow = nn.Linear(ENCODER_SIZE, NARROW_SIZE)
        self.topic = nn.Linear(ENCODER_SIZE, TOPIC_SIZE)
        self.spellings = nn.Embedding(SPELLINGS, SPELLING_SIZE)
        nn.init.normal_(self.spellings.weight, std=0.2)
        sizes = (NARROW_SIZE + TOPIC_SIZE + SPELLING_SIZE + LIKENESS_SIZE, STATE_SIZE, LAYERS)
        self.lstm = nn.LSTM(*sizes, batch_first=True, bidirectional=True, dropout=0.15)
        for name, head in heads.items():
            layer = nn.Linear((2 if head.is_per_word else 4) * STATE_SIZE, head.size)
            if head.is_several:
                # Most answers are no. Starting there saves the states from having to learn it.
                nn.init.constant_(layer.bias, -np.log(head.size))
            self.add_module(name, layer)
        self.drop = nn.Dropout(0.2)

    def forward(self, batch: Batch) -> Batch:
        vectors, rows = batch["vectors"].float(), batch["rows"]
        topic = vectors.mean(dim=1, keepdim=True)
        # Real requests are full of words and topics that no frame has, so it must do without knowing them.
        rows = rows * (torch.rand(rows.shape) > 0.15)
        shared = self.topic(topic * (torch.rand(len(rows), 1, 1) > 0.3)).expand(-1, rows.shape[1], -1)
        inputs = torch.cat([self.narrow(vectors - topic), shared, self.spellings(rows)], dim=-1)
        states, _ = self.lstm(torch.cat([self.drop(inputs), batch["likeness"]], dim=-1))
        whole = self.drop(torch.cat([states.amax(dim=1), states.mean(dim=1)], dim=-1))
        return {
            name: getattr(self, name)(states if head.is_per_word else whole)
            for name, head in self.heads.items()
        }


def tensors(example: Example, heads: dict[str, Head], rows: dict[str, int]) -> Batch:
    def unlabelled(head: Head) -> int | list[int] | list[float]:
        if head.is_several:
            return [np.nan] * head.size
        return [NO_LABEL] * len(example.forms) if head.is_per_word else NO_LABEL

    vectors = general_encoder().word_vectors(example.forms)
    return {
        "vectors": torch.tensor(vectors).half(),
        "likeness": torch.tensor(likeness(vectors)).float(),
        "rows": torch.tensor([rows.get(spelling(form), 0) for form in example.forms]),
    } | {name: torch.tensor(example.labels.get(name, unlabelled(head))) for name, head in heads.items()}


def batches(examples: list[Batch], rng: random.Random) -> list[list[Batch]]:
    """The sentences of a batch are equally long, which spares padding."""
    by_length = defaultdict(list)
    for example in rng.sample(examples, len(examples)):
        by_length[len(example["rows"])].append(example)
    groups = [
        same[start : start + BATCH] for same in by_length.values() for start in range(0, len(same), BATCH)
    ]
    return rng.sample(groups, len(groups))


def loss_of(head: Head, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    if head.is_several:
        known = ~labels.isnan()
        return nn.functional.binary_cross_entropy_with_logits(logits[known], labels[known], reduction="sum")
    return nn.functional.cross_entropy(
        logits.flatten(0, -2), labels.flatten(), reduction="sum", ignore_index=NO_LABEL, label_smoothing=0.01
    )


def fit(examples: list[Batch], heads: dict[str, Head], epochs: int) -> Network:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, rng = Network(heads), random.Random(0)
    steps = [group for _ in range(epochs) for group in batches(examples, rng)]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 7e-3, total_steps=len(steps), pct_start=0.1)
    for group in steps:
        batch = {key: torch.stack([example[key] for example in group]) for key in group[0]}
        logits = model(batch)
        loss = sum(head.weight * loss_of(head, logits[name], batch[name]) for name, head in heads.items())
        optimizer.zero_grad()
        (loss / BATCH).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()
    return model


def exported(model: Network) -> dict[str, np.ndarray]:
    state = model.state_dict()
    arrays = {name: tensor for name, tensor in state.items() if not name.startswith("lstm.")}
    for name, head in model.heads.items():
        for key in (f"{name}.weight", f"{name}.bias"):
            arrays[key] = arrays[key] / head.temperature
    for layer in range(LAYERS):
        ends = {"forward": f"l{layer}", "backward": f"l{layer}_reverse"}
        arrays[f"recurrent{layer}"] = torch.stack([state[f"lstm.weight_hh_{end}"] for end in ends.values()])
        for way, end in ends.items():
            arrays[f"{way}{layer}.weight"] = state[f"lstm.weight_ih_{end}"]
            arrays[f"{way}{layer}.bias"] = state[f"lstm.bias_ih_{end}"] + state[f"lstm.bias_hh_{end}"]
    return {name: tensor.half().numpy() for name, tensor in arrays.items()}


def trained(examples: list[Example], heads: dict[str, Head], epochs: int) -> dict[str, np.ndarray]:
    examples = [example for example in examples if example.forms]
    counts = Counter(spelling(form) for example in examples for form in example.forms)
    # Row 0 is for every other word.
    known = ["?unknown", *sorted(counts, key=lambda word: (-counts[word], word))[: SPELLINGS - 1]]
    rows = {word: row for row, word in enumerate(known)}
    print(f"{', '.join(heads)}: {len(examples)} texts", flush=True)
    model = fit([tensors(example, heads, rows) for example in examples], heads, epochs)
    return exported(model) | {"words": np.frombuffer("\n".join(known).encode(), np.uint8)}
