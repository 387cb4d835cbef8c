import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from dtdr.errors import DtdrError
from dtdr.llm.convert import convert
from dtdr.llm.engine import Engine, EngineOptions


@pytest.mark.parametrize(
    ("architecture", "dtype", "tied", "tolerance"),
    [
        ("qwen3", "float32", True, 0.02),
        ("qwen3", "bfloat16", False, 0.1),
        ("llama", "float16", True, 0.02),
        ("granitemoehybrid", "float32", True, 0.02),
    ],
)
def test_logits_and_tokens_agree_with_transformers(
    make_checkpoint, tmp_path, architecture, dtype, tied, tolerance
):
    import torch

    folder, model = make_checkpoint(architecture, dtype, tied)
    convert(folder, tmp_path / "tiny.gguf")
    engine = Engine(tmp_path / "tiny.gguf", EngineOptions(256, batch_tokens=16))
    text = "email the other three my shopping note, and the café note to the others"
    tokens = engine.tokenize(text)
    assert tokens == Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids

    with torch.no_grad():
        expected = model(torch.tensor([tokens]), use_cache=False).logits[0, -16:].numpy()
    assert expected.std() > 0.5
    np.testing.assert_allclose(engine.evaluate(tokens, rows=16), expected, atol=tolerance)


def test_other_architectures_are_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(DtdrError, match="only Llama, Qwen3 and Granite"):
        convert(tmp_path, tmp_path / "out.gguf")
