"""What a model will add to resident memory under given settings, worked out before loading it."""

from dtdr.files import MB
from dtdr.llm.engine import MAX_ROWS, EngineOptions
from dtdr.llm.header import Header, Tensor
from dtdr.llm.instructions import can_repack
from dtdr.llm.registry import Shape

_BYTES_PER_VALUE = {"f16": 2, "q8_0": 34 / 32, "q6_k": 210 / 256, "q4_0": 18 / 32, "q4_k_m": 4.85 / 8}

# The tensor types that llama.cpp rearranges, by CPU feature (ggml-cpu/repack.cpp).
_REPACKED = {
    "AVX2": {"q4_0", "q4_k", "iq4_nl", "mxfp4"},
    "AVX512": {"q2_k"},
    "DOTPROD": {"q4_0", "q4_k", "q5_k", "q6_k", "q8_0", "iq4_nl", "mxfp4", "q1_0"},
    "RISCV_V": {"q4_0", "q4_k", "q2_k", "q8_0", "iq4_nl"},
}

# Fitted to the peaks that bench/memory.py measures.
_VOCABULARY_BYTES_PER_TOKEN = 380
_GRAMMAR_BYTES_PER_TOKEN = 210
_WORKING_MB = 12


def repacked_kinds(features: set[str]) -> set[str]:
    if not can_repack(features):
        return set()
    return {kind for feature in features for kind in _REPACKED.get(feature, ())}


def expected_header(shape: Shape, quantization: str) -> Header:
    """For a registry model whose file isn't here yet. They all have tied embeddings."""
    attention = 2 * (shape.heads + shape.kv_heads) * shape.head_size
    layers = shape.layers * shape.hidden * (attention + 3 * shape.ffn)
    # llama.cpp keeps the output layer at 6 bits, or at 8 where its rows don't divide into blocks of 256.
    output = "q8_0" if quantization == "q8_0" or shape.hidden % 256 else "q6_k"
    return Header(
        shape,
        {
            "token_embd.weight": Tensor(output, int(shape.vocab * shape.hidden * _BYTES_PER_VALUE[output])),
            "layers": Tensor(quantization[:4], int(layers * _BYTES_PER_VALUE[quantization])),
            "norms": Tensor("f32", 4 * (2 * shape.layers + 1) * (shape.hidden + shape.head_size)),
        },
    )


def needed_mb(header: Header, options: EngineOptions, features: set[str]) -> dict[str, float]:
    """By part. Offloaded layers count in full, as they do where the GPU shares the CPU's memory."""
    shape = header.shape
    weights = sum(tensor.size_bytes for tensor in header.tensors.values())
    embeddings = header.tensors.get("token_embd.weight")
    if embeddings and "output.weight" not in header.tensors:
        # Tied embeddings are read in their plain layout, so a repacked or offloaded output layer is a copy.
        repacked = options.repack and embeddings.kind in repacked_kinds(features)
        weights += embeddings.size_bytes if repacked or options.gpu_layers else 0
    context = -(-options.context_tokens // 256) * 256
    cache = (
        2 * shape.layers * shape.kv_heads * shape.head_size * context * _BYTES_PER_VALUE[options.cache_type]
    )
    scores = context * (1 if options.flash_attention else 1 + shape.heads)
    activations = 4 * options.batch_tokens * (3 * shape.ffn + 6 * shape.hidden + scores)
    # The graph's output, llama.cpp's copy of it, and ours.
    logits = 3 * 4 * MAX_ROWS * shape.vocab
    return {
        "weights": weights / MB,
        "cache": cache / MB,
        "vocabulary": shape.vocab * (_VOCABULARY_BYTES_PER_TOKEN + _GRAMMAR_BYTES_PER_TOKEN) / MB,
        "buffers": (activations + logits) / MB + _WORKING_MB,
    }
