import itertools
import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr.errors import DtdrError, Interrupted
from dtdr.llm import saved_states
from dtdr.llm.convert import convert
from dtdr.llm.engine import Engine, EngineOptions
from dtdr.llm.formats import Message, format_of
from dtdr.llm.opening import Prompt, put_in_cache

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
                put_in_cache(engine, Prompt([tokens[:2]], []))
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


PIECES = [list(range(start, start + 10)) for start in (10, 30, 50, 70, 90)]


def masked(engine: Engine, hidden, rest, pieces=PIECES) -> np.ndarray:
    prompt = Prompt(pieces, rest, frozenset(hidden))
    put_in_cache(engine, prompt)
    return engine.evaluate(prompt.tokens)[0]


def test_a_cut_equals_an_attention_mask_in_transformers(make_checkpoint, tiny):
    import torch

    engine, model = Engine(tiny, OPTIONS), make_checkpoint("qwen3")[1]
    talk = list(range(120, 160))
    masked(engine, {1, 3}, talk[:30])
    ours = masked(engine, {2}, talk)
    # The opening was read whole, the first 30 tokens under one mask, and the last 10 under another.
    sees = torch.ones(90, 90).tril().bool()
    sees[50:80, 10:20] = sees[50:80, 30:40] = sees[80:, 20:30] = False
    with torch.no_grad():
        tokens = torch.tensor([Prompt(PIECES, talk).tokens])
        expected = model(tokens, attention_mask=torch.where(sees, 0.0, -1e9)[None, None]).logits[0, -1]
        unmasked = model(tokens).logits[0, -1]
    np.testing.assert_allclose(ours, expected, atol=0.03)
    assert np.abs(ours - unmasked.numpy()).max() > 0.2


def test_no_mask_reads_a_piece_again_or_leaves_a_trace(tiny, states):
    engine = Engine(tiny, OPTIONS)
    expected, fed = masked(engine, {2}, [5]), count_fed(engine)

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.tuples(st.sets(st.integers(1, 3)), st.integers(1, 60)), max_size=4))
    def check(steps):
        for hidden, length in [*steps, ({1}, 1)]:
            fed.clear()
            masked(engine, hidden, [6] * length)
            assert sum(fed) <= length
        np.testing.assert_allclose(masked(engine, {2}, [5]), expected, atol=0.03)

    check()


def test_hidden_pieces_take_no_room(tiny):
    engine = Engine(tiny, OPTIONS)
    masked(engine, {1, 2, 3}, [5] * 236)
    with pytest.raises(DtdrError, match="don't fit"):
        masked(engine, {1, 2, 3}, [5] * 237)


def test_an_opening_larger_than_the_context_is_read_once(tiny, states):
    engine, cards = Engine(tiny, OPTIONS), [[card] * 50 for card in range(30, 37)]
    pieces, fed = [PIECES[0], *cards, PIECES[-1]], count_fed(engine)
    first = masked(engine, {2, 3, 4, 5, 6}, [5], pieces)
    assert sum(fed) == 371 > engine.context_tokens
    masked(engine, {1, 2, 3, 7}, [5], pieces)
    np.testing.assert_allclose(masked(engine, {2, 3, 4, 5, 6}, [5], pieces), first, atol=0.03)
    assert sum(fed) == 373


def test_a_saved_opening_is_restored_unless_it_is_damaged_or_the_model_changed(tiny, tmp_path, states):
    model = shutil.copy(tiny, tmp_path)
    expected = Engine(model, OPTIONS).evaluate(Prompt(PIECES, [5]).tokens)[0]

    def fed_by_a_new_process() -> int:
        engine = Engine(model, OPTIONS)
        fed = count_fed(engine)
        np.testing.assert_allclose(masked(engine, (), [5]), expected, atol=0.03)
        return sum(fed)

    assert [fed_by_a_new_process(), fed_by_a_new_process()] == [51, 1]
    for spoil in (lambda data: data[:-100], lambda data: data[:-1] + b"?", lambda data: b""):
        for state in states.iterdir():
            state.write_bytes(spoil(state.read_bytes()))
        assert [fed_by_a_new_process(), fed_by_a_new_process()] == [51, 1]
    (tmp_path / tiny.name).touch()
    assert fed_by_a_new_process() == 51


def test_an_opening_that_grows_at_its_end_keeps_its_start(tiny, states):
    engine = Engine(tiny, OPTIONS)
    masked(engine, {1}, [5], PIECES[:3] + PIECES[-1:])
    fed = count_fed(engine)
    masked(engine, {2}, [5])
    assert sum(fed) == 21


def test_states_that_vanish_are_rebuilt_and_a_disk_that_takes_none_ends_the_cutting(tiny, states, caplog):
    engine = Engine(tiny, OPTIONS)
    expected = masked(engine, {2}, [5])
    masked(engine, {1}, [6])
    shutil.rmtree(states)
    np.testing.assert_allclose(masked(engine, {2}, [5]), expected, atol=0.03)
    shutil.rmtree(states)
    states.write_text("not a folder")
    masked(engine, {1}, [6])
    assert not engine.can_hide and caplog.text.count("Can't save") == 1


def test_the_states_used_longest_ago_make_room(tiny, states, monkeypatch):
    monkeypatch.setattr(saved_states, "MAX_KEPT_MB", 0)
    engine = Engine(tiny, OPTIONS)
    masked(engine, {1}, [5], PIECES[::-1])
    masked(engine, {1}, [5])
    fed = count_fed(engine)
    masked(engine, {2}, [5])
    assert (len(list(states.iterdir())), sum(fed)) == (len(PIECES), 1)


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


def test_the_real_model_answers_and_llama_cpp_prints_nothing(small_model, capfd):
    engine = Engine(small_model, EngineOptions(256))
    tokens = format_of(engine).prompt("", None, [Message("user", "What is the capital of France?")]).tokens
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


def test_a_template_that_begins_with_its_bos_token_keeps_it(tiny, tmp_path):
    folder = shutil.copytree(tiny.parent, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"bos_token_id": 1}))
    turns = "{% for m in messages %}<|im_start|>{{ m.content }}{% endfor %}"
    (folder / "chat_template.jinja").write_text("{{ bos_token }}" + turns)
    convert(folder, folder / "bos.gguf")
    tokens = format_of(Engine(folder / "bos.gguf", OPTIONS)).prompt("", None, [Message("user", "hi")]).tokens
    assert tokens[:2] == [1, 0]


def test_repacking_keeps_the_next_token(small_model):
    for repack in (False, True):
        engine = Engine(small_model, EngineOptions(256, repack=repack))
        logits = engine.evaluate(engine.tokenize("Monday, Tuesday, Wednesday, Thursday,"))
        assert engine.piece(int(logits.argmax())) == b" Friday"
