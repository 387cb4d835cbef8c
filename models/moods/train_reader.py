"""Trains the network that `dtdr.retrieval.reader` runs."""

import random
from collections import Counter, defaultdict
from typing import get_args

import numpy as np
import torch
from torch import nn
from wording import Sentence, any_words, as_typed, draw, labelled, read

from dtdr.retrieval.graph import general_encoder
from dtdr.retrieval.moods import Mood
from dtdr.retrieval.reader import LAYERS, spelling
from dtdr.retrieval.roles import ROLES

DRAWS = {
    "order": 5500,
    "order.lookalike": 4500,
    "order.report": 900,
    "order.each": 2000,
    "order.refused": 1600,
    "order.corrected": 2400,
    "question": 3600,
    "refusal": 1700,
    "remark": 2600,
    "condition": 3600,
    "claim": 1500,
    "no_claim": 1900,
}
LINE_REPEATS = 3
LABELS = {"mood": get_args(Mood), "claim": ("no_claim", "claim")}
ENCODER_SIZE, NARROW_SIZE, SPELLING_SIZE, STATE_SIZE = 384, 64, 24, 48
SPELLINGS = 700
EPOCHS, BATCH = 7, 48
NO_LABEL = -100

Batch = dict[str, torch.Tensor]


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(ENCODER_SIZE, NARROW_SIZE)
        self.spellings = nn.Embedding(SPELLINGS, SPELLING_SIZE)
        nn.init.normal_(self.spellings.weight, std=0.2)
        sizes = (NARROW_SIZE + SPELLING_SIZE, STATE_SIZE, LAYERS)
        self.lstm = nn.LSTM(*sizes, batch_first=True, bidirectional=True, dropout=0.15)
        self.roles = nn.Linear(2 * STATE_SIZE, len(ROLES))
        self.mood = nn.Linear(4 * STATE_SIZE + ENCODER_SIZE, len(LABELS["mood"]))
        self.claim = nn.Linear(4 * STATE_SIZE + ENCODER_SIZE, len(LABELS["claim"]))
        self.drop = nn.Dropout(0.2)

    def forward(self, batch: Batch) -> Batch:
        vectors, rows = batch["vectors"].float(), batch["rows"]
        if self.training:
            # Real requests are full of words that no frame has, so it must do without knowing them.
            rows = rows * (torch.rand(rows.shape) > 0.2)
        states, _ = self.lstm(self.drop(torch.cat([self.narrow(vectors), self.spellings(rows)], dim=-1)))
        whole = self.drop(torch.cat([states.amax(dim=1), states.mean(dim=1), vectors.mean(dim=1)], dim=-1))
        return {"roles": self.roles(states), "mood": self.mood(whole), "claim": self.claim(whole)}


def sentences() -> list[Sentence]:
    sections = read("parts.txt", "frames.txt", "replies.txt") | {"word": any_words()}
    drawn = [
        labelled(as_typed(text), section.partition(".")[0])
        for section, count in DRAWS.items()
        for text in draw(section, count, sections)
    ]
    for label, lines in read("lines.txt").items():
        drawn += [
            labelled(as_typed(line + " " * turn), label) for line in lines for turn in range(LINE_REPEATS)
        ]
    return [sentence for sentence in drawn if sentence.forms]


def tensors(sentence: Sentence, rows: dict[str, int]) -> Batch:
    is_request = sentence.label in LABELS["mood"]
    labels = {
        head: names.index(sentence.label) if sentence.label in names else NO_LABEL
        for head, names in LABELS.items()
    }
    return {
        "vectors": torch.tensor(general_encoder().word_vectors(sentence.forms)).half(),
        "rows": torch.tensor([rows.get(spelling(form), 0) for form in sentence.forms]),
        "roles": torch.tensor(
            [ROLES.index(role) if role and is_request else NO_LABEL for role in sentence.roles]
        ),
    } | {head: torch.tensor(label) for head, label in labels.items()}


def batches(examples: list[Batch], rng: random.Random) -> list[list[Batch]]:
    """The sentences of a batch are equally long, which spares padding."""
    by_length = defaultdict(list)
    for example in rng.sample(examples, len(examples)):
        by_length[len(example["rows"])].append(example)
    groups = [
        same[start : start + BATCH] for same in by_length.values() for start in range(0, len(same), BATCH)
    ]
    return rng.sample(groups, len(groups))


def fit(examples: list[Batch]) -> Reader:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, rng = Reader(), random.Random(0)
    steps = [group for _ in range(EPOCHS) for group in batches(examples, rng)]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=len(steps), pct_start=0.1)
    loss_of = nn.CrossEntropyLoss(reduction="sum", ignore_index=NO_LABEL, label_smoothing=0.01)
    for group in steps:
        batch = {key: torch.stack([example[key] for example in group]) for key in group[0]}
        losses = {
            head: loss_of(logits.flatten(0, -2), batch[head].flatten())
            for head, logits in model(batch).items()
        }
        optimizer.zero_grad()
        ((0.3 * losses["roles"] + losses["mood"] + losses["claim"]) / BATCH).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()
    return model.eval()


def exported(model: Reader) -> dict[str, np.ndarray]:
    state = model.state_dict()
    arrays = {name: tensor for name, tensor in state.items() if not name.startswith("lstm.")}
    for layer in range(LAYERS):
        ends = {"forward": f"l{layer}", "backward": f"l{layer}_reverse"}
        arrays[f"recurrent{layer}"] = torch.stack([state[f"lstm.weight_hh_{end}"] for end in ends.values()])
        for way, end in ends.items():
            arrays[f"{way}{layer}.weight"] = state[f"lstm.weight_ih_{end}"]
            arrays[f"{way}{layer}.bias"] = state[f"lstm.bias_ih_{end}"] + state[f"lstm.bias_hh_{end}"]
    return {name: tensor.half().numpy() for name, tensor in arrays.items()}


def reader_weights() -> dict[str, np.ndarray]:
    drawn = sentences()
    counts = Counter(spelling(form) for sentence in drawn for form in sentence.forms)
    # Row 0 is for every other word.
    known = ["?unknown", *sorted(counts, key=lambda word: (-counts[word], word))[: SPELLINGS - 1]]
    rows = {word: row for row, word in enumerate(known)}
    print(f"reader: {len(drawn)} sentences")
    model = fit([tensors(sentence, rows) for sentence in drawn])
    return exported(model) | {"words": np.frombuffer("\n".join(known).encode(), np.uint8)}
