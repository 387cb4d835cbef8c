"""DeBERTa with its int8 matrices frozen, and low-rank corrections to them that are trained."""

import io
import math
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from dtdr.llm import registry
from dtdr.retrieval.verifier_files import LAYERS, MATRICES, MAX_TOKENS, verifier_files

WIDTH, HEADS, EPSILON = 384, 6, 1e-7
RANK = 12
# The lowest layers stay as they are, which spares a third of the backward pass.
FROZEN_LAYERS = 4
NORMS = {"first_norm": "attention.output.LayerNorm", "last_norm": "output.LayerNorm"}
# Twice as fast where the CPU has instructions for it, and many times slower where not.
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

Tensors = dict[str, torch.Tensor]


class Int8Product(torch.autograd.Function):
    """Only for export, where it becomes one operator of ONNX Runtime."""

    @staticmethod
    def forward(_, inputs: torch.Tensor, matrix: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        return inputs @ (matrix * scale)

    @staticmethod
    def symbolic(graph, inputs, matrix, scale):
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", inputs, matrix, scale)
        return product.setType(inputs.type().with_sizes([1, None, matrix.type().sizes()[1]]))


class Linear(nn.Module):
    def __init__(self, frozen: Tensors, name: str, bias: torch.Tensor, is_trained: bool) -> None:
        super().__init__()
        self.register_buffer("matrix", frozen[f"{name}.matrix"])
        self.register_buffer("scale", frozen[f"{name}.scale"])
        self.unpacked = (self.matrix * self.scale).to(PRECISION)
        self.bias, self.is_trained = nn.Parameter(bias), is_trained
        if is_trained:
            inputs, outputs = self.matrix.shape
            self.down = nn.Parameter(torch.randn(inputs, RANK) / math.sqrt(inputs))
            self.up = nn.Parameter(torch.zeros(RANK, outputs))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if torch.onnx.is_in_onnx_export():
            outputs = Int8Product.apply(inputs, self.matrix, self.scale) + self.bias
            return outputs + inputs @ self.down @ self.up if self.is_trained else outputs
        rows = inputs.flatten(0, 1)
        outputs = torch.addmm(self.bias, rows, self.unpacked)
        if self.is_trained:
            outputs = torch.addmm(outputs, rows @ self.down, self.up)
        return outputs.unflatten(0, inputs.shape[:2])


class Layer(nn.Module):
    def __init__(self, number: int, frozen: Tensors, source: Tensors) -> None:
        super().__init__()
        own, theirs = f"layers.{number}", f"deberta.encoder.layer.{number}"
        for name, origin in MATRICES.items():
            bias = source[f"{theirs}.{origin}.bias"]
            self.add_module(name, Linear(frozen, f"{own}.{name}", bias, number >= FROZEN_LAYERS))
        for name, origin in NORMS.items():
            self.add_module(name, _loaded(nn.LayerNorm(WIDTH, EPSILON), source, f"{theirs}.{origin}"))
        for name in ("query_distances", "key_distances"):
            self.register_buffer(name, frozen[f"{own}.{name}"])

    def forward(
        self, states: torch.Tensor, rows: torch.Tensor, places: torch.Tensor, only_first: bool
    ) -> torch.Tensor:
        """`rows` are the distances that occur, and `places` says which of those is between each two tokens."""
        query, key, value = (_by_head(part(states)) for part in (self.query, self.key, self.value))
        far_query, far_key = (
            _by_head(table[rows].float()[None]).transpose(2, 3)
            for table in (self.query_distances, self.key_distances)
        )
        scores = query @ key.transpose(2, 3)
        places = places.expand_as(scores)
        scores = scores + (query @ far_key).gather(3, places)
        scores = scores + (key @ far_query).gather(3, places.transpose(2, 3)).transpose(2, 3)
        shares = (scores / math.sqrt(3 * WIDTH / HEADS)).softmax(dim=3)
        mixed = (shares @ value).transpose(1, 2).flatten(2)
        if only_first:
            states, mixed = states[:, :1], mixed[:, :1]
        states = self.first_norm(states + self.mix(mixed))
        return self.last_norm(states + self.narrow(nn.functional.gelu(self.widen(states))))


class Network(nn.Module):
    """From the word vectors of equally long pairs to the logits of contradiction, entailment and neither."""

    def __init__(self) -> None:
        super().__init__()
        source = load_file(hf_hub_download(registry.verifier().source, "model.safetensors"))
        self.frozen = {name: torch.tensor(array) for name, array in np.load(verifier_files()[0]).items()}
        self.norm = _loaded(nn.LayerNorm(WIDTH, EPSILON), source, "deberta.embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(number, self.frozen, source) for number in range(LAYERS))
        self.pooler = _loaded(nn.Linear(WIDTH, WIDTH), source, "pooler.dense")
        self.head = _loaded(nn.Linear(WIDTH, 3), source, "classifier")
        for part in (self.norm, self.layers[:FROZEN_LAYERS], self.pooler.weight):
            part.requires_grad_(False)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        length = vectors.shape[1]
        rows = torch.arange(-length, length + 1) + MAX_TOKENS
        places = torch.arange(length)[:, None] - torch.arange(length)[None] + length
        states = self.norm(vectors)
        for layer in self.layers:
            states = layer(states, rows, places, layer is self.layers[-1])
        return self.head(nn.functional.gelu(self.pooler(states[:, 0])))


def save_graph(network: Network, path: Path) -> None:
    """Without the frozen matrices, which the device makes. Other weights are stored at half precision."""
    exported = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.randn(1, 9, WIDTH),),
        exported,
        input_names=["vectors"],
        output_names=["logits"],
        dynamic_axes={"vectors": {1: "tokens"}},
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    for tensor in model.graph.initializer:
        if tensor.name in network.frozen:
            onnx.external_data_helper.set_external_data(tensor, "matrices.npz")
            tensor.ClearField("raw_data")
        elif tensor.data_type == onnx.TensorProto.FLOAT:
            name = tensor.name
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(
                    onnx.numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"
                )
            )
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    for node in model.graph.node:
        node.ClearField("name")
    path.write_bytes(model.SerializeToString())


def _by_head(states: torch.Tensor) -> torch.Tensor:
    return states.reshape(states.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)


def _loaded(module: nn.Module, source: Tensors, name: str) -> nn.Module:
    module.load_state_dict({part: source[f"{name}.{part}"] for part in ("weight", "bias")})
    return module
