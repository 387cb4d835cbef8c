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
from dtdr.retrieval.marks import MARKS
from dtdr.retrieval.readings import Need
from dtdr.retrieval.spots import ALONE, POINTING
from dtdr.retrieval.verifier_files import LAYERS, MATRICES, MAX_DISTANCE, verifier_files

WIDTH, HEADS, EPSILON = 384, 6, 1e-7
RANK, POINTER_WIDTH = 16, 48
# The lowest layers stay as they are, which spares a third of the backward pass.
FROZEN_LAYERS = 4
NORMS = {"first_norm": "attention.output.LayerNorm", "last_norm": "output.LayerNorm"}
# Twice as fast where the CPU has instructions for it, and many times slower where not.
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

OUTPUTS = ["finding", "need", "columns", "ends"]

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

    def forward(self, states: torch.Tensor, rows: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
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
        states = self.first_norm(states + self.mix(mixed))
        return self.last_norm(states + self.narrow(nn.functional.gelu(self.widen(states))))


class Network(nn.Module):
    """From equally long pairs, as word vectors and marks, and the tokens of their blanks, to the OUTPUTS."""

    def __init__(self) -> None:
        super().__init__()
        source = load_file(hf_hub_download(registry.verifier().source, "model.safetensors"))
        self.frozen = {name: torch.tensor(array) for name, array in np.load(verifier_files()[0]).items()}
        self.norm = _loaded(nn.LayerNorm(WIDTH, EPSILON), source, "deberta.embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(number, self.frozen, source) for number in range(LAYERS))
        self.pooler = _loaded(nn.Linear(WIDTH, WIDTH), source, "pooler.dense")
        self.head = _loaded(nn.Linear(WIDTH, 3), source, "classifier")
        self.marks = nn.Linear(MARKS, WIDTH, bias=False)
        nn.init.zeros_(self.marks.weight)
        self.need_head, self.way_head = nn.Linear(WIDTH, len(Need)), nn.Linear(WIDTH, ALONE)
        # A blank has a pointer for each way that points, and one for where a text ends.
        self.pointers = nn.Linear(WIDTH, (POINTING + 1) * POINTER_WIDTH)
        self.targets = nn.Linear(WIDTH, 2 * POINTER_WIDTH)
        for part in (self.norm, self.layers[:FROZEN_LAYERS], self.pooler.weight):
            part.requires_grad_(False)

    def forward(
        self, vectors: torch.Tensor, marks: torch.Tensor, slots: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        length = vectors.shape[1]
        rows = torch.arange(-length, length + 1).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        places = torch.arange(length)[:, None] - torch.arange(length)[None] + length
        states = self.norm(vectors).to(torch.float32 if torch.onnx.is_in_onnx_export() else PRECISION)
        for number, layer in enumerate(self.layers):
            states = states + self.marks(marks) if number == FROZEN_LAYERS else states
            states = layer(states, rows, places)
        whole = nn.functional.gelu(self.pooler(states[:, 0]))
        blanks = states.gather(1, slots[:, :, None].expand(-1, -1, WIDTH))
        pointers = self.pointers(blanks).split(POINTER_WIDTH, dim=2)
        firsts, lasts = (self.targets(states) / math.sqrt(POINTER_WIDTH)).transpose(1, 2).chunk(2, dim=1)
        columns = torch.cat([self.way_head(blanks), *(pointer @ firsts for pointer in pointers[:-1])], dim=2)
        return self.head(whole), self.need_head(whole), columns, pointers[-1] @ lasts


def save_graph(network: Network, path: Path) -> None:
    """Without the frozen matrices, which the device makes. Other matrices are stored in int8."""
    exported = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.randn(1, 9, WIDTH), torch.zeros(1, 9, MARKS), torch.tensor([[2, 5]])),
        exported,
        input_names=["vectors", "marks", "slots"],
        output_names=OUTPUTS,
        dynamic_axes={"vectors": {1: "tokens"}, "marks": {1: "tokens"}, "slots": {1: "blanks"}},
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    for tensor in list(model.graph.initializer):
        if tensor.name in network.frozen:
            onnx.external_data_helper.set_external_data(tensor, "matrices.npz")
            tensor.ClearField("raw_data")
        elif tensor.data_type == onnx.TensorProto.FLOAT:
            _shrink(model.graph, tensor)
    for node in model.graph.node:
        node.ClearField("name")
    path.write_bytes(model.SerializeToString())


def load_graph(network: Network, path: Path) -> None:
    """The trained weights that `save_graph` wrote. Those of a smaller rank fill the first rows or columns."""
    graph = onnx.load(path, load_external_data=False).graph
    stored = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer if one.raw_data}
    for name, weights in network.named_parameters():
        if weights.requires_grad and f"{name}.half" in stored:
            array = stored[f"{name}.half"].astype(np.float32) * stored.get(f"{name}.steps", 1)
            weights.data[tuple(map(slice, array.shape))] = torch.tensor(array)


def _shrink(graph: onnx.GraphProto, tensor: onnx.TensorProto) -> None:
    """A vector to half precision. A matrix to int8 `steps`, times a scale at half precision for each long line."""
    name, array = tensor.name, onnx.numpy_helper.to_array(tensor)
    parts = {"half": array.astype(np.float16)}
    if array.ndim == 2:
        scale = (np.abs(array).max(axis=int(np.argmax(array.shape)), keepdims=True) / 127 + 1e-7).astype(
            np.float16
        )
        parts = {"half": scale, "steps": np.round(array / scale).clip(-127, 127).astype(np.int8)}
    graph.initializer.remove(tensor)
    widened = [f"{name}.{part}32" for part in parts]
    graph.node.insert(0, onnx.helper.make_node("Mul" if len(parts) > 1 else "Identity", widened, [name]))
    for (part, values), output in zip(parts.items(), widened, strict=True):
        graph.initializer.append(onnx.numpy_helper.from_array(values, f"{name}.{part}"))
        cast = onnx.helper.make_node("Cast", [f"{name}.{part}"], [output], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)


def _by_head(states: torch.Tensor) -> torch.Tensor:
    return states.reshape(states.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)


def _loaded(module: nn.Module, source: Tensors, name: str) -> nn.Module:
    module.load_state_dict({part: source[f"{name}.{part}"] for part in ("weight", "bias")})
    return module
