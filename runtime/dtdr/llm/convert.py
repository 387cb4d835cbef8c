"""Hugging Face safetensors to GGUF, for Llama, Qwen3 and Granite, one tensor in memory at a time."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal

from dtdr.errors import DtdrError
from dtdr.files import read_json, read_text

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "granitemoehybrid": gguf.MODEL_ARCH.GRANITE,
}
# numpy has no bfloat16, so safetensors' own reader can't be used. Its bits travel as uint16.
_STORAGE = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    kind: str
    shape: tuple[int, ...]

    @property
    def written_kind(self) -> str:
        """llama.cpp wants norms and biases in float32."""
        return "F32" if len(self.shape) == 1 else self.kind

    def read(self) -> np.ndarray:
        values: np.ndarray = np.fromfile(
            self.file, _STORAGE[self.kind], math.prod(self.shape), offset=self.offset
        )
        if self.written_kind != self.kind:
            wide = (values.astype(np.uint32) << 16).view(np.float32) if self.kind == "BF16" else values
            values = wide.astype(np.float32)
        return values.reshape(self.shape)


def convert(folder: Path, target: Path) -> None:
    """Write the model in `folder` to `target`, at the precision that it has."""
    config = read_json(folder / "config.json")
    architecture = _ARCHITECTURES.get(config.get("model_type"))
    if architecture is None or config.get("rope_scaling"):
        raise DtdrError(f"{folder}: only Llama, Qwen3 and Granite without RoPE scaling can be converted.")
    if "mamba" in config.get("layer_types", ()) or config.get("num_local_experts"):
        raise DtdrError(f"{folder}: a model with Mamba layers or experts can't be converted.")
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        write_dimensions(writer, config)
        if architecture == gguf.MODEL_ARCH.GRANITE:
            _write_multipliers(writer, config)
        _write_vocabulary(writer, folder, config)
        _write_tensors(writer, folder, config)
    finally:
        writer.close()


def write_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _write_multipliers(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _write_vocabulary(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json")
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(tokenizer, config, folder))
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_eos_token_id(tokens.index(settings["eos_token"]))
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))
    template = folder / "chat_template.jinja"
    writer.add_chat_template(read_text(template) if template.is_file() else settings["chat_template"])


def _pre_tokenizer(tokenizer: dict[str, Any], config: dict[str, Any], folder: Path) -> str:
    """llama.cpp names the rule that splits text into words, where tokenizer.json spells it out."""
    stages = [stage["type"] for stage in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])]
    if stages == ["Digits", "ByteLevel"]:
        return "smollm"
    if config["model_type"] == "qwen3":
        return "qwen2"
    if config["model_type"] == "granitemoehybrid":
        return "dbrx"
    raise DtdrError(f"{folder}: only SmolLM's, Qwen's and Granite's tokenizers can be converted.")


def _list_tensors(file: Path) -> list[_Tensor]:
    try:
        stored = SafetensorsLocal(file).tensors
    except ValueError as error:
        raise DtdrError(f"{file} is not a whole safetensors file. Fetch or copy it again.") from error
    return [
        _Tensor(name, file, tensor.data_range.offset, tensor.dtype, tensor.shape)
        for name, tensor in stored.items()
    ]


def _as_in_llama(tensor: _Tensor) -> list[_Tensor]:
    """Granite names its feed-forward layer otherwise, and stacks the gate on the up projection."""
    layer, _, part = tensor.name.partition(".shared_mlp.")
    if part == "output_linear.weight":
        return [replace(tensor, name=f"{layer}.mlp.down_proj.weight")]
    if part != "input_linear.weight":
        return [tensor]
    half = (tensor.shape[0] // 2, tensor.shape[1])
    half_bytes = math.prod(half) * np.dtype(_STORAGE[tensor.kind]).itemsize
    return [
        replace(tensor, name=f"{layer}.mlp.gate_proj.weight", shape=half),
        replace(tensor, name=f"{layer}.mlp.up_proj.weight", shape=half, offset=tensor.offset + half_bytes),
    ]


def _write_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    stored = [tensor for file in sorted(folder.glob("*.safetensors")) for tensor in _list_tensors(file)]
    if odd := next((tensor for tensor in stored if tensor.kind not in _STORAGE), None):
        raise DtdrError(f"{odd.file}: can't convert the {odd.kind} tensor {odd.name}.")
    tensors = [part for tensor in stored for part in _as_in_llama(tensor)]
    if config.get("tie_word_embeddings"):
        tensors = [tensor for tensor in tensors if tensor.name != "lm_head.weight"]
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise DtdrError(f"{tensor.file}: can't convert the tensor {tensor.name}.")
        dtype: np.dtype = np.dtype(_STORAGE[tensor.written_kind])
        size = math.prod(tensor.shape) * dtype.itemsize
        writer.add_tensor_info(
            name, tensor.shape, dtype, size, gguf.GGMLQuantizationType[tensor.written_kind]
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for tensor in tensors:
        values = tensor.read()
        if config["model_type"] != "qwen3" and (heads := rotated.get(tensor.name.split(".")[-2])):
            # transformers rotates the two halves of a head; llama.cpp's Llama and Granite, neighbours.
            values = values.reshape(heads, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
        writer.write_tensor_data(values)
