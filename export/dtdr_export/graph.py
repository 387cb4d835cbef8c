"""Writes the network as one int8 ONNX graph."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from optimum.exporters.onnx import OnnxConfig
from optimum.exporters.onnx.convert import export_pytorch
from optimum.utils import NormalizedTextConfig

from dtdr.retrieval.features import Layout
from dtdr.retrieval.graph import Arrays, open_graph
from dtdr_export.network import Network

_OPSET = 18
_INPUT_AXES = {
    "input_ids": ["tokens"],
    "attention_mask": ["tokens"],
    "history": ["steps"],
    "repeats": ["steps"],
    "used": ["steps", "tokens"],
    "slots": ["questions"],
    "slot_repeats": ["questions"],
    "slot_steps": ["questions"],
}
_OUTPUT_AXES: dict[str, dict[int, str]] = {
    "embedding": {},
    "linear": {},
    "plan_tools": {},
    "next_tool": {1: "steps"},
    "kind": {1: "questions"},
    "edges": {1: "questions", 3: "tokens"},
    "length": {1: "questions"},
    "constant": {1: "questions"},
    "results": {1: "questions", 2: "steps"},
}


class _Config(OnnxConfig):
    NORMALIZED_CONFIG_CLASS = NormalizedTextConfig

    def __init__(self, network: Network, layout: Layout) -> None:
        super().__init__(network.config, task="feature-extraction")
        self._layout = layout

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        return {name: dict(enumerate(axes, 1)) for name, axes in _INPUT_AXES.items()}

    @property
    def outputs(self) -> dict[str, dict[int, str]]:
        return _OUTPUT_AXES

    def generate_dummy_inputs(self, *_: Any, **__: Any) -> dict[str, torch.Tensor]:
        ids = np.arange(5, 16)
        inputs = self._layout.inputs(
            self._layout.tools[:1] * 2, np.zeros((2, len(ids)), np.float32), [(0, 1)] * 5
        )
        return _as_batch({"input_ids": ids, "attention_mask": np.ones_like(ids), **inputs})


def _as_batch(inputs: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array)[None] for name, array in inputs.items()}


def run_float(network: Network, inputs: Arrays) -> Arrays:
    with torch.no_grad():
        return {name: output[0].numpy() for name, output in network(**_as_batch(inputs)).items()}


def write_graph(network: Network, layout: Layout, path: Path) -> None:
    # The graph then holds one small table in place of every description's embedding.
    network.frozen_tools = network.tool_table().detach()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        try:
            float_graph = Path(scratch) / "float.onnx"
            export_pytorch(network, _Config(network, layout), _OPSET, float_graph)
            # Seven-bit weights can't saturate on processors that have AVX2 without VNNI.
            quantize_dynamic(
                float_graph,
                path,
                op_types_to_quantize=["MatMul", "Gather"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
        finally:
            logging.disable(logging.NOTSET)


def pool_in_int8(network: Network, layout: Layout, texts: Sequence[np.ndarray]) -> torch.Tensor:
    """What DTDR-L's layer will be given for these token ids, once the encoder is quantized."""
    layer = network.linear
    with tempfile.TemporaryDirectory() as scratch:
        network.register_module("linear", torch.nn.Identity())
        write_graph(network, layout, Path(scratch) / "pooling.onnx")
        network.linear = layer
        run = open_graph(Path(scratch) / "pooling.onnx")

    def pool(ids: np.ndarray) -> np.ndarray:
        no_history = layout.inputs([], np.zeros((0, len(ids)), np.float32), [])
        return run({"input_ids": ids, "attention_mask": np.ones_like(ids), **no_history})["linear"]

    with ThreadPoolExecutor(torch.get_num_threads()) as workers:
        return torch.from_numpy(np.array(list(workers.map(pool, texts))))
