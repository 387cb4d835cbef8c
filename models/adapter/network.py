"""Granite as its GGUF has it, frozen, with low-rank corrections to its matrices that are trained.

The corrections apply to the conversation alone. The opening is read without them, so it needs no gradients.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
import torch
from pieces import Piece
from torch import Tensor, nn
from torch.nn.functional import linear, rms_norm, silu

RANK, SCALE = 10, 3.0
# Matrices that read the same input are stacked, and share the first half of their correction.
STACKS = (("attn_q", "attn_k", "attn_v"), ("attn_output",), ("ffn_gate", "ffn_up"), ("ffn_down",))
# The weights are stored as whole multiples of this share of their spread, which takes about four bits each.
STEP = 0.3
PRECISION = torch.bfloat16

# One layer's keys and values.
Cells = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Opening:
    """Each layer's cells, and for each token the number of its piece."""

    cells: list[Cells]
    owners: np.ndarray


class Corrected(nn.Module):
    def __init__(self, matrices: dict[str, Tensor]) -> None:
        super().__init__()
        self.rows = {name: len(matrix) for name, matrix in matrices.items()}
        self.register_buffer("matrix", torch.cat(list(matrices.values())).to(PRECISION))
        outputs, inputs = self.matrix.shape
        self.down = nn.Parameter(torch.empty(RANK, inputs).uniform_(-1, 1) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, inputs: Tensor, is_adapted: bool) -> Tensor:
        outputs = linear(inputs, self.matrix)
        if not is_adapted:
            return outputs
        return outputs.addmm_(linear(inputs, self.down.to(PRECISION)), self.up.T.to(PRECISION), alpha=SCALE)


class Layer(nn.Module):
    def __init__(self, number: int, tensors: dict[str, Tensor], sizes: dict[str, float]) -> None:
        super().__init__()
        self.sizes = sizes
        self.project, self.mix, self.widen, self.narrow = (
            Corrected({f"blk.{number}.{name}": tensors[f"blk.{number}.{name}.weight"] for name in stack})
            for stack in STACKS
        )
        for name in ("attn_norm", "ffn_norm"):
            self.register_buffer(name, tensors[f"blk.{number}.{name}.weight"])

    def forward(
        self, states: Tensor, turns: Tensor, mask: Tensor, earlier: Cells | None
    ) -> tuple[Tensor, Cells]:
        """With `earlier` cells, the states are those of conversations."""
        sizes, is_adapted = self.sizes, earlier is not None
        heads, shared = sizes["attention.head_count"], sizes["attention.head_count_kv"]
        stacked = self.project(_normed(states, self.attn_norm, sizes), is_adapted)
        turning, value = stacked.unflatten(1, (heads + 2 * shared, -1)).split([heads + shared, shared], dim=1)
        query, key = _rotated(turning, turns).split([heads, shared], dim=1)
        cells = (key, value)
        if earlier:
            key, value = torch.cat([earlier[0], key]), torch.cat([earlier[1], value])
        mixed = self.mix(_attended(query * sizes["attention.scale"], key, value, mask), is_adapted)
        states = states.add(mixed, alpha=sizes["residual_scale"])
        gate, up = self.widen(_normed(states, self.ffn_norm, sizes), is_adapted).chunk(2, dim=1)
        return states.add(self.narrow(silu(gate) * up, is_adapted), alpha=sizes["residual_scale"]), cells


class Network(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        reader = gguf.GGUFReader(path)
        tensors = {
            one.name: torch.tensor(gguf.dequantize(one.data, one.tensor_type)) for one in reader.tensors
        }
        own = {key: field for key, field in reader.fields.items() if key.startswith("granite.")}
        self.sizes = {key.removeprefix("granite."): field.contents() for key, field in own.items()}
        self.register_buffer("words", tensors["token_embd.weight"].to(PRECISION))
        self.register_buffer("norm", tensors["output_norm.weight"] / self.sizes["logit_scale"])
        self.layers = nn.ModuleList(Layer(at, tensors, self.sizes) for at in range(self.sizes["block_count"]))

    @torch.no_grad()
    def open(self, pieces: list[Piece]) -> Opening:
        owners = _owners(pieces)
        sees = np.array([np.isin(owners, [number, *piece.sees]) for number, piece in enumerate(pieces)])
        _, cells = self._read(pieces, np.tril(sees[owners]), [None] * len(self.layers))
        return Opening(cells, owners)

    def forward(self, talks: list[Piece], opening: Opening) -> Tensor:
        """The last states of the dialogues' tokens, one dialogue after another."""
        owners, sees = _owners(talks), np.array([np.isin(opening.owners, talk.sees) for talk in talks])
        seen = np.flatnonzero(sees.any(axis=0))
        places = torch.tensor(seen, device=self.words.device)
        allowed = np.hstack([sees[:, seen][owners], np.tril(owners[:, None] == owners)])
        states, _ = self._read(talks, allowed, [(key[places], value[places]) for key, value in opening.cells])
        return _normed(states, self.norm, self.sizes)

    def _read(self, pieces: list[Piece], allowed: np.ndarray, earlier: list) -> tuple[Tensor, list[Cells]]:
        device, width = self.words.device, self.sizes["rope.dimension_count"]
        tokens = torch.tensor([token for piece in pieces for token in piece.tokens], device=device)
        positions = np.concatenate([piece.start + np.arange(len(piece.tokens)) for piece in pieces])
        speeds = self.sizes["rope.freq_base"] ** -(np.arange(0, width, 2) / width)
        turns = torch.tensor(
            np.exp(1j * positions[:, None, None] * speeds).astype(np.complex64), device=device
        )
        mask = torch.where(torch.tensor(allowed, device=device), 0.0, -torch.inf).to(PRECISION)
        states, cells = self.words[tokens].float() * self.sizes["embedding_scale"], []
        for layer, before in zip(self.layers, earlier, strict=True):
            states, own = layer(states, turns, mask, before)
            cells.append(own)
        return states, cells


def save(network: Network, path: Path) -> None:
    """As dtdr.llm.adapters reads it."""
    stacks, halves = [], []
    for part in (module for module in network.modules() if isinstance(module, Corrected)):
        (down, down_step), (up, up_step) = _rounded(part.down), _rounded(part.up)
        stacks.append({"inputs": down.shape[1], "rows": part.rows, "scale": SCALE * down_step * up_step})
        halves += [down.ravel(), up.ravel()]
    layout = {"version": 1, "architecture": "granite", "rank": RANK, "stacks": stacks}
    np.savez_compressed(path, layout=json.dumps(layout).encode(), weights=np.concatenate(halves))


def _rounded(weights: nn.Parameter) -> tuple[np.ndarray, float]:
    step = STEP * weights.detach().square().mean().sqrt().item()
    return (weights.detach() / step).round().clamp(-127, 127).to(torch.int8).cpu().numpy(), step


def _attended(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """On a CPU this is three times as fast as torch's own. Heads that share their keys are one matrix."""
    tokens, shared, width = len(query), key.shape[1], key.shape[2]
    grouped = query.transpose(0, 1).reshape(shared, -1, width)
    scores = (grouped @ key.permute(1, 2, 0)).unflatten(1, (-1, tokens)) + mask
    mixed = scores.softmax(dim=3).flatten(1, 2) @ value.transpose(0, 1)
    return mixed.reshape(-1, tokens, width).transpose(0, 1).flatten(1)


def _owners(pieces: list[Piece]) -> np.ndarray:
    return np.repeat(np.arange(len(pieces)), [len(piece.tokens) for piece in pieces])


def _normed(states: Tensor, weight: Tensor, sizes: dict[str, float]) -> Tensor:
    return rms_norm(states, weight.shape, weight, sizes["attention.layer_norm_rms_epsilon"]).to(PRECISION)


def _rotated(heads: Tensor, turns: Tensor) -> Tensor:
    """llama.cpp turns each pair of neighbours."""
    pairs = torch.view_as_complex(heads.float().unflatten(2, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(2).to(PRECISION)
