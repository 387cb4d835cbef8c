import itertools
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr.errors import DtdrError, Interrupted
from dtdr.llm.convert import convert
from dtdr.llm.engine import Engine, EngineOptions

OPTIONS = EngineOptions(context_tokens=256, batch_tokens=16, threads=1)


@pytest.fixture(scope="module")
def tiny(make_checkpoint):
    """Unquantized, so that batches of different sizes give all but the same numbers."""
    folder, _ = make_checkpoint("qwen3")
    convert(folder, folder / "tiny.gguf")
    return folder / "tiny.gguf"


@pytest.fixture(scope="module")
def qwen(tiny_qwen):
    return Engine(tiny_qwen, OPTIONS)


def count_fed(engine: Engine) -> list[int]:
    sizes = []
    engine.on_batch = lambda size, _: sizes.append(size)
    return sizes


def stop_after(batches: int):
    asked = itertools.count()
    return lambda: next(asked) >= batches


STEPS = st.tuples(
    st.sampled_from(["evaluate", "evaluate", "cancel", "keep", "clear"]),
    st.integers(0, 100),
    st.lists(st.integers(2, 5), min_size=1, max_size=40),
    st.integers(1, 16),
)


def test_any_run_of_prompts_rollbacks_and_cancellations_equals_a_fresh_cache(tiny):
    engine, fresh = Engine(tiny, OPTIONS), Engine(tiny, OPTIONS)

    @settings(max_examples=60, derandomize=True, deadline=None, database=None)
    @given(st.lists(STEPS, min_size=2, max_size=8))
    def check(steps):
        engine.clear()
        tokens = []
        for action, kept, added, number in steps:
            tokens = tokens[:kept] + added
            if action == "clear":
                engine.clear()
            elif action == "keep":
                engine.keep_prefix(tokens[:2])
            elif action == "cancel":
                try:
                    engine.evaluate(tokens, stop=stop_after(number % 3))
                except Interrupted:
                    assert engine.held == tokens[: len(engine.held)]
            rows = min(number, len(tokens))
            fresh.clear()
            expected = fresh.evaluate(tokens, rows)
            np.testing.assert_allclose(engine.evaluate(tokens, rows), expected, atol=0.03)
            np.testing.assert_allclose(engine.evaluate(tokens), expected[-1:], atol=0.03)

    check()


def test_only_new_tokens_are_fed_even_after_a_cancellation(tiny):
    engine = Engine(tiny, OPTIONS)
    fed, tokens = count_fed(engine), list(range(10, 50))
    with pytest.raises(Interrupted):
        engine.evaluate(tokens, stop=stop_after(1))
    assert engine.cached(tokens) == 16
    engine.evaluate(tokens)
    engine.evaluate(tokens)
    engine.evaluate([*tokens[:30], 7, 8])
    assert fed == [16, 16, 8, 2]


def test_a_saved_prefix_is_restored_unless_it_is_damaged_or_the_model_changed(tiny, tmp_path, home):
    model, prefix = shutil.copy(tiny, tmp_path), list(range(10, 40))
    expected = Engine(model, OPTIONS).evaluate([*prefix, 5])

    def fed_by_a_new_process() -> int:
        engine = Engine(model, OPTIONS)
        fed = count_fed(engine)
        engine.keep_prefix(prefix)
        np.testing.assert_allclose(engine.evaluate([*prefix, 5]), expected, atol=0.03)
        return sum(fed)

    assert [fed_by_a_new_process(), fed_by_a_new_process()] == [31, 1]
    (state,) = (home / "cache" / "states").iterdir()
    state.write_bytes(state.read_bytes()[:-100])
    assert [fed_by_a_new_process(), fed_by_a_new_process()] == [31, 1]
    (tmp_path / tiny.name).touch()
    assert fed_by_a_new_process() == 31


def test_a_prompt_past_the_context_and_a_closed_engine_are_errors(tiny):
    engine = Engine(tiny, OPTIONS)
    assert engine.evaluate([5] * 256).shape == (1, 320)
    with pytest.raises(DtdrError, match="257 tokens don't fit"):
        engine.evaluate([5] * 257)
    engine.close()
    with pytest.raises(DtdrError, match="closed"):
        engine.evaluate([5])


def test_text_never_becomes_a_control_token(qwen):
    markers = sorted(qwen.piece(token).decode() for token in qwen.control_tokens if qwen.piece(token))
    assert {"<|im_end|>", "<think>", "<tool_call>", "</tool_response>"} <= set(markers)
    markers = [marker for marker in markers if not marker.startswith("[PAD")]

    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(
        st.lists(st.sampled_from(markers) | st.sampled_from("<>|/ \n\0") | st.text(max_size=5), max_size=6)
    )
    def check(parts):
        tokens = qwen.tokenize("".join(parts))
        assert not qwen.control_tokens & set(tokens)
        assert b"".join(map(qwen.piece, tokens)).decode() == "".join(parts)

    check()


def test_qwen3_answers_without_thinking_and_each_prompt_extends_the_last(qwen):
    messages = [("system", qwen.tokenize("Be brief.")), ("user", qwen.tokenize("Hall lamp on"))]
    first, answer = qwen.chat.render(messages), qwen.tokenize("Done.")
    assert b"".join(map(qwen.piece, first)).decode() == (
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHall lamp on<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n\n"
    )
    assert sum(token in qwen.control_tokens for token in first) == 7
    second = qwen.chat.render([*messages, ("assistant", answer), ("user", qwen.tokenize("Off"))])
    assert second[: len(first + answer)] == first + answer
    assert second[len(first + answer)] in qwen.end_tokens


def test_the_real_model_answers_and_llama_cpp_prints_nothing(small_model, capfd):
    engine = Engine(small_model, EngineOptions(256))
    tokens = engine.chat.render([("user", engine.tokenize("What is the capital of France?"))])
    start = len(tokens)
    while tokens[-1] not in engine.end_tokens and len(tokens) < start + 10:
        tokens.append(int(engine.evaluate(tokens).argmax()))
    assert b"Paris" in b"".join(map(engine.piece, tokens[start:]))
    engine.close()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1000], "is truncated"),
        (lambda data: data[:300], "not a whole GGUF"),
        (lambda data: b"", "not a whole GGUF"),
        (lambda data: b"<html>Not found</html>", "not a whole GGUF"),
        (lambda data: data.replace(b"qwen3", b"qwenX"), "unknown model architecture"),
        (lambda data: data.replace(b"{% endfor %}", b"{% endfur %}"), "chat template can't be used"),
    ],
)
def test_a_bad_file_gets_one_clear_error(tiny, tmp_path, capfd, spoil, message):
    (tmp_path / "bad.gguf").write_bytes(spoil(tiny.read_bytes()))
    with pytest.raises(DtdrError, match=f"bad.gguf.*{message}"):
        Engine(tmp_path / "bad.gguf")
    assert capfd.readouterr() == ("", "")


def test_a_gguf_without_weights_is_no_model(shapes):
    with pytest.raises(DtdrError, match="holds no language model"):
        Engine(shapes["llama_models_folder"]() / "ggml-vocab-llama-spm.gguf")
