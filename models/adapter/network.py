"""Granite as its GGUF has it, frozen, with low-rank corrections to its matrices that are trained."""

import json
from pathlib import Path

import gguf
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

RANK, SCALE = 10, 3.0
# Matrices that read the same input are stacked, and share the first half of their correction.
STACKS = (("attn_q", "attn_k", "attn_v"), ("attn_output",), ("ffn_gate", "ffn_up"), ("ffn_down",))
# The weights are stored as whole multiples of this share of their spread, which takes about four bits each.
STEP = 0.3
PRECISION = torch.bfloat16


class Corrected(nn.Module):
    def __init__(self, matrices: dict[str, Tensor]) -> None:
        super().__init__()
        self.rows = {name: len(matrix) for name, matrix in matrices.items()}
        self.register_buffer("matrix", torch.cat(list(matrices.values())).to(PRECISION))
        outputs, inputs = self.matrix.shape
        self.down = nn.Parameter(torch.empty(RANK, inputs).uniform_(-1, 1) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        narrow = linear(inputs, (SCALE * self.down).to(PRECISION))
        return linear(inputs, self.matrix) + linear(narrow, self.up.to(PRECISION))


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

    def forward(self, states: Tensor, angles: Tensor, mask: object) -> Tensor:
        sizes = self.sizes
        heads, shared = sizes["attention.head_count"], sizes["attention.head_count_kv"]
        stacked = self.project(_normed(states, self.attn_norm, sizes)).unflatten(2, (heads + 2 * shared, -1))
        query, key, value = stacked.transpose(1, 2).split([heads, shared, shared], dim=1)
        # Only a GPU can train through flex attention, which skips what is masked.
        attention = flex_attention if states.is_cuda else scaled_dot_product_attention
        masking = {"block_mask" if states.is_cuda else "attn_mask": mask}
        query, key = _rotated(query, angles), _rotated(key, angles)
        mixed = attention(query, key, value, scale=sizes["attention.scale"], enable_gqa=True, **masking)
        states = states + sizes["residual_scale"] * self.mix(mixed.transpose(1, 2).flatten(2)).float()
        gate, up = self.widen(_normed(states, self.ffn_norm, sizes)).chunk(2, dim=2)
        return states + sizes["residual_scale"] * self.narrow(silu(gate) * up).float()


class Network(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        reader = gguf.GGUFReader(path)
        tensors = {
            one.name: torch.tensor(gguf.dequantize(one.data, one.tensor_type)) for one in reader.tensors
        }
        fields = reader.fields.items()
        self.sizes = {key[8:]: field.contents() for key, field in fields if key.startswith("granite.")}
        self.register_buffer("words", tensors["token_embd.weight"].to(PRECISION))
        self.register_buffer("norm", tensors["output_norm.weight"])
        self.layers = nn.ModuleList(Layer(at, tensors, self.sizes) for at in range(self.sizes["block_count"]))

    def forward(self, tokens: Tensor, positions: Tensor, owners: Tensor, sees: Tensor) -> Tensor:
        """The last states. A token attends to the earlier ones whose piece its own `sees`."""

        def is_seen(row: Tensor, _: object, query: Tensor, key: Tensor) -> Tensor:
            return (key <= query) & sees[row, owners[row, query], owners[row, key]]

        (rows, length), device = tokens.shape, tokens.device
        if tokens.is_cuda:
            mask = torch.compile(create_block_mask)(is_seen, rows, None, length, length, device)
        else:
            places = torch.arange(length)
            mask = is_seen(torch.arange(rows)[:, None, None, None], None, places[:, None], places)
        width = self.sizes["rope.dimension_count"]
        speeds = self.sizes["rope.freq_base"] ** -(torch.arange(0, width, 2, device=device) / width)
        turns = positions[:, None, :, None] * speeds
        angles = torch.stack([turns.cos(), turns.sin()])
        states = self.words[tokens].float() * self.sizes["embedding_scale"]
        states.requires_grad_(torch.is_grad_enabled())  # Every layer is then compiled alike.
        for layer in self.layers:
            states = layer(states, angles, mask)
        return states

    def logits(self, states: Tensor) -> Tensor:
        return linear(_normed(states, self.norm / self.sizes["logit_scale"], self.sizes), self.words).float()


def save(network: Network, path: Path) -> None:
    """As dtdr.llm.adapters reads it. The network is left with the weights as they were stored."""
    stacks, halves = [], []
    for part in (module for module in network.modules() if isinstance(module, Corrected)):
        (down, down_step), (up, up_step) = _rounded(part.down), _rounded(part.up)
        stacks.append({"inputs": down.shape[1], "rows": part.rows, "scale": SCALE * down_step * up_step})
        halves += [down.ravel(), up.ravel()]
    layout = {"version": 1, "architecture": "granite", "rank": RANK, "stacks": stacks}
    np.savez_compressed(path, layout=json.dumps(layout).encode(), weights=np.concatenate(halves))


def _rounded(weights: nn.Parameter) -> tuple[np.ndarray, float]:
    step = STEP * weights.detach().square().mean().sqrt().item()
    multiples = (weights.detach() / step).round().clamp(-127, 127)
    weights.data = multiples * step
    return multiples.to(torch.int8).cpu().numpy(), step


def _normed(states: Tensor, weight: Tensor, sizes: dict[str, float]) -> Tensor:
    epsilon = sizes["attention.layer_norm_rms_epsilon"]
    return rms_norm(states, weight.shape, weight, epsilon).to(PRECISION)


def _rotated(heads: Tensor, angles: Tensor) -> Tensor:
    """llama.cpp turns each pair of neighbours."""
    (even, odd), (cosines, sines) = heads.unflatten(3, (-1, 2)).unbind(4), angles
    return (
        torch.stack([even * cosines - odd * sines, even * sines + odd * cosines], 4).flatten(3).to(PRECISION)
    )
