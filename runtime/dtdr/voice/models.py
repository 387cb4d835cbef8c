"""Installing and opening the speech models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import onnxruntime

from dtdr.budget.device import usable_cores
from dtdr.errors import DtdrError
from dtdr.llm.models import install_files
from dtdr.llm.registry import SpeechModel, speech_models
from dtdr.voice import extra

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto

_MAX_THREADS = 4
_EMBEDDINGS, _POSITIONS = "model.decoder.embed_tokens.weight", "embed_positions.weight"


def install(model: SpeechModel) -> list[Path]:
    extra.require()
    if model.name not in speech_models("recogniser"):
        return install_files(model)
    if is_whisper(model):
        return install_files(
            model,
            lambda files: [_for_any_length(files[0]), _with_a_mask(_with_integer_output(files[1])), files[2]],
        )
    return install_files(model, lambda files: [files[0], _with_integer_output(files[1]), files[2]])


def is_whisper(model: SpeechModel) -> bool:
    return model.name.startswith("whisper")


@contextmanager
def reading(model: SpeechModel) -> Iterator[list[Path]]:
    """The model's files. A failure inside the block is put down to them."""
    files = install(model)
    try:
        yield files
    except Exception as error:  # ONNX Runtime and tokenizers raise nothing narrower.
        raise DtdrError(
            f"Can't load {model.name}. Remove {files[0].parent}, and run `dtdr pull {model.name}`."
        ) from error


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = min(usable_cores(), _MAX_THREADS), 1
    # Idle threads would take llama.cpp's cores, and the arena would keep the longest utterance's memory.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _for_any_length(encoder: Path) -> Path:
    """A copy of Whisper's encoder that takes as many `positions` as the sound has, and not always 30 s of them."""
    import onnx

    model = onnx.load(encoder)
    graph = model.graph
    place, node = next(each for each in enumerate(graph.node) if _POSITIONS in each[1].input)
    node.input[:] = ["used_positions" if name == _POSITIONS else name for name in node.input]
    graph.node.insert(place, onnx.helper.make_node("Gather", [_POSITIONS, "positions"], ["used_positions"]))
    graph.input.append(onnx.helper.make_tensor_value_info("positions", onnx.TensorProto.INT64, ["count"]))
    del graph.value_info[:]
    graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, adapted := encoder.with_name("adapted_encoder.onnx"))
    return adapted


def _with_a_mask(decoder: Path) -> Path:
    """A copy of Whisper's decoder that can judge several tokens after a cache. As published, each sees later ones."""
    import onnx

    model = onnx.load(decoder)
    model.graph.input.append(
        onnx.helper.make_tensor_value_info("mask", onnx.TensorProto.FLOAT, ["new", "all"])
    )
    for branch in _branches(model):
        for place, node in reversed(list(enumerate(branch.node))):
            if node.name.endswith("self_attn/Softmax"):
                scores, node.input[0] = node.input[0], f"{node.input[0]}_masked"
                branch.node.insert(place, onnx.helper.make_node("Add", [scores, "mask"], [node.input[0]]))
    onnx.save(model, adapted := decoder.with_name("masked.onnx"))
    return adapted


def _branches(decoder: "ModelProto") -> list["GraphProto"]:
    """The graph is one `If`, between a first step and a step with a cache."""
    return [branch.g for node in decoder.graph.node if node.op_type == "If" for branch in node.attribute]


def _with_integer_output(decoder: Path) -> Path:
    """A copy of the decoder that multiplies by its 8-bit embeddings as they are.

    The published graph turns all of them into floats for each token, which takes four fifths of its time.
    """
    import onnx

    model = onnx.load(decoder)
    table = next(
        (each for each in model.graph.initializer if each.name.startswith(_EMBEDDINGS) and each.dims), None
    )
    if table is None or not table.name.endswith("_quantized"):
        return decoder
    stem = table.name.removesuffix("_quantized")
    model.graph.initializer.append(
        onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(table).T, "output")
    )
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    for branch in _branches(model):
        for node in list(branch.node):
            if node.output[0].startswith(f"{_EMBEDDINGS}_transposed"):
                branch.node.remove(node)
            elif node.output[0] == "logits":
                node.op_type, node.domain = "DynamicQuantizeMatMul", "com.microsoft"
                node.input[1:] = ["output", f"{stem}_scale", f"{stem}_zero_point"]
    onnx.save(model, adapted := decoder.with_name("adapted.onnx"))
    return adapted
