"""Random-weight models of the true Qwen3 shapes, for timing and memory only. They write nonsense.

python bench/shapes.py qwen3-0.6b q4_0
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

from dtdr.files import replacing
from dtdr.llm.convert import write_dimensions
from dtdr.llm.registry import Shape, language_models
from dtdr.paths import home

# The tokens that Qwen3 adds after Qwen2's, from id 151643.
CONTROL = (
    "endoftext im_start im_end object_ref_start object_ref_end box_start box_end quad_start quad_end "
    "vision_start vision_end vision_pad image_pad video_pad"
)
USER_DEFINED = (
    "<tool_call> </tool_call> <|fim_prefix|> <|fim_middle|> <|fim_suffix|> <|fim_pad|> <|repo_name|> "
    "<|file_sep|> <tool_response> </tool_response> <think> </think>"
)
FIRST_ADDED = 151643


def llama_models_folder() -> Path:
    """llama.cpp's sample vocabularies and templates, from the source package."""
    script = Path(__file__).parents[1] / "scripts" / "llama_package.py"
    source = subprocess.check_output([sys.executable, script, "source"], text=True).strip()
    return Path(source) / "vendor" / "llama.cpp" / "models"


def shape_model(name: str, quantization: str = "q4_0") -> Path:
    """`quantization` is q8_0, q4_0 or q4_k_m, with the tensor types that llama.cpp would choose."""
    path = home() / "models" / "shapes" / f"{name}-shape-{quantization}.gguf"
    if not path.is_file():
        with replacing(path) as scratch:
            write_model(scratch, language_models()[name].shape, quantization)
    return path


def write_model(path: Path, shape: Shape, quantization: str) -> None:
    writer = gguf.GGUFWriter(path, "qwen3")
    config = {
        "max_position_embeddings": shape.context,
        "num_hidden_layers": shape.layers,
        "hidden_size": shape.hidden,
        "intermediate_size": shape.ffn,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": shape.kv_heads,
        "head_dim": shape.head_size,
        "rope_theta": 1e6,
        "rms_norm_eps": 1e-6,
    }
    write_dimensions(writer, config)
    _write_vocabulary(writer, shape.vocab)
    tensors = list(_tensors(shape, quantization))
    for name, size, kind in tensors:
        size_bytes = int(np.prod(gguf.quant_shape_to_byte_shape(size, kind)))
        writer.add_tensor_info(f"{name}.weight", size, np.dtype(np.float32), size_bytes, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    random = np.random.default_rng(0)
    for _, size, kind in tensors:
        writer.write_tensor_data(
            np.ones(size, np.float32) if kind == Kind.F32 else _blocks(size, kind, random)
        )
    writer.close()


def _write_vocabulary(writer: gguf.GGUFWriter, size: int) -> None:
    folder = llama_models_folder()
    qwen2 = gguf.GGUFReader(folder / "ggml-vocab-qwen2.gguf").fields
    control = [f"<|{name}|>" for name in CONTROL.split()]
    tokens = qwen2["tokenizer.ggml.tokens"].contents()[:FIRST_ADDED] + control + USER_DEFINED.split()
    kinds = [gguf.TokenType.NORMAL] * FIRST_ADDED + [gguf.TokenType.CONTROL] * len(control)
    kinds += [gguf.TokenType.USER_DEFINED] * (len(tokens) - len(kinds))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens + [f"[PAD{index}]" for index in range(len(tokens), size)])
    writer.add_token_types(kinds + [gguf.TokenType.UNUSED] * (size - len(tokens)))
    writer.add_token_merges(qwen2["tokenizer.ggml.merges"].contents())
    writer.add_bos_token_id(FIRST_ADDED)
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "templates" / "Qwen-Qwen3-0.6B.jinja").read_text())


def _tensors(shape: Shape, quantization: str) -> Iterator[tuple[str, tuple[int, ...], Kind]]:
    usual = {"q8_0": Kind.Q8_0, "q4_0": Kind.Q4_0, "q4_k_m": Kind.Q4_K}[quantization]
    hidden, queries, keys = shape.hidden, shape.heads * shape.head_size, shape.kv_heads * shape.head_size
    yield "output_norm", (hidden,), Kind.F32
    yield "token_embd", (shape.vocab, hidden), Kind.Q8_0 if usual == Kind.Q8_0 else Kind.Q6_K
    for layer in range(shape.layers):
        eighth = shape.layers // 8
        favoured = layer < eighth or layer >= 7 * shape.layers // 8 or (layer - eighth) % 3 == 2
        finer = Kind.Q6_K if usual == Kind.Q4_K and favoured else usual
        for name, size, kind in [
            ("attn_k", (keys, hidden), usual),
            ("attn_k_norm", (shape.head_size,), Kind.F32),
            ("attn_norm", (hidden,), Kind.F32),
            ("attn_output", (hidden, queries), usual),
            ("attn_q", (queries, hidden), usual),
            ("attn_q_norm", (shape.head_size,), Kind.F32),
            ("attn_v", (keys, hidden), finer),
            ("ffn_down", (hidden, shape.ffn), finer),
            ("ffn_gate", (shape.ffn, hidden), usual),
            ("ffn_norm", (hidden,), Kind.F32),
            ("ffn_up", (shape.ffn, hidden), usual),
        ]:
            yield f"blk.{layer}.{name}", size, kind


def _blocks(size: tuple[int, ...], kind: Kind, random: np.random.Generator) -> np.ndarray:
    """Random quantized blocks, with float16 scales that keep the weights near ±0.02."""
    values, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    count = int(np.prod(size)) // values
    pool = random.integers(256, size=(min(count, 65537), block_bytes), dtype=np.uint8)
    offset, scales = {
        Kind.Q8_0: (0, [3e-4]),
        Kind.Q4_0: (0, [4e-3]),
        Kind.Q4_K: (0, [1e-4, 7.5e-4]),
        Kind.Q6_K: (block_bytes - 2, [1.5e-5]),
    }[kind]
    signed = random.choice([-1, 1], (len(pool), 1)) * np.array(scales)
    pool[:, offset : offset + 2 * len(scales)] = signed.astype(np.float16).view(np.uint8)
    return np.resize(pool, (count, block_bytes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[name for name in language_models() if name.startswith("qwen3")])
    parser.add_argument("quantization", choices=["q8_0", "q4_0", "q4_k_m"])
    print(shape_model(**vars(parser.parse_args())))
