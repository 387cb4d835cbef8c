import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from dtdr.budget.loading import installed_candidates, load_model
from dtdr.budget.memory import expected_header, needed_mb
from dtdr.budget.plan import Budget, candidates
from dtdr.budget.profiles import Profile
from dtdr.errors import DtdrError
from dtdr.llm.engine import EngineOptions
from dtdr.llm.header import read_header
from dtdr.llm.registry import find, language_models

X86, ARM = {"AVX2"}, {"NEON", "DOTPROD"}

# The most that a run asks of the engine: the grammar's tokenizer, every row of logits, and saved states.
WORKOUT = """
import json, sys
from dtdr.budget.device import peak_rss_mb
from dtdr.budget.loading import load_model
from dtdr.llm.grammar import Grammars
from dtdr.llm.opening import Prompt, put_in_cache

model = load_model(sys.argv[1], **json.loads(sys.argv[2]))
engine, grammars = model.engine, Grammars(model.engine)
grammars.matcher({"type": "string"}).compute_bitmask()
tokens = list(range(1000, 1064))
for _ in range(10):
    engine.clear()
    put_in_cache(engine, Prompt([tokens[:32], tokens[32:]], []))
engine.evaluate(tokens + tokens[:16], rows=16)
print(json.dumps([model.name, model.planned_mb, peak_rss_mb()]))
"""


def workout(model, **limits) -> tuple[str, float, float]:
    command = [sys.executable, "-c", WORKOUT, str(model), json.dumps(limits)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def budget(limit_mb: float, features=X86, **profile) -> Budget:
    return Budget(Profile(**profile), limit_mb, in_use_mb=100, features=features, gpu=False)


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("DTDR_HOME", str(tmp_path))


def everything():
    return [choice for name in language_models() for choice in candidates(find(name))]


def test_the_plan_is_just_above_the_real_peak(real_model):
    _, planned, peak = workout("granite-4.0-350m")
    assert peak <= planned <= 1.2 * peak


def test_a_cap_holds_while_the_model_is_quantized_to_fit(small_model, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / small_model.name).symlink_to(small_model)
    monkeypatch.setenv("DTDR_HOME", str(tmp_path))
    name, planned, peak = workout("smollm2-135m", memory_mb=240)
    assert name == "smollm2-135m:q4_0"
    assert peak <= planned <= min(240, 1.2 * peak)


def test_no_array_of_tokens_by_vocabulary_is_held_or_saved(tiny_qwen):
    _, planned, peak = workout(tiny_qwen, context_tokens=8192)
    assert peak <= planned <= 250


def test_the_size_of_a_file_not_yet_fetched_is_foreseen(real_model):
    real, shape = read_header(real_model), language_models()["granite-4.0-350m"].shape
    assert real.shape == shape
    foreseen = needed_mb(expected_header(shape, "q8_0"), EngineOptions(), X86)
    assert foreseen == pytest.approx(needed_mb(real, EngineOptions(), X86), rel=0.002)


@pytest.mark.parametrize(
    ("limit_mb", "name"),
    [
        (8000, "qwen3-4b"),
        (2600, "qwen3-1.7b"),
        (1700, "qwen3-1.7b:q4_0"),
        (1100, "qwen3-0.6b"),
        (600, "granite-4.0-350m"),
    ],
)
def test_the_best_model_that_fits_is_chosen(no_models, limit_mb, name):
    plan = budget(limit_mb).choose(everything())
    assert plan.candidate.name == name
    assert plan.total_mb <= limit_mb
    assert plan.options.context_tokens >= 2048


def test_a_repacked_copy_is_counted_or_turned_off(no_models):
    choices = candidates(find("qwen3-0.6b:q4_0"))
    on_x86, on_arm = (budget(2000, features).choose(choices) for features in (X86, ARM))
    assert on_arm.options.repack
    assert on_arm.total_mb - on_x86.total_mb == pytest.approx(122, abs=1)
    assert not budget(700, ARM).choose(choices).options.repack


def test_a_build_with_amx_does_not_repack(no_models):
    choices = candidates(find("qwen3-0.6b:q4_0"))
    assert budget(2000, X86).choose(choices).options.repack
    assert not budget(2000, X86 | {"AMX_INT8"}).choose(choices).options.repack


def test_a_given_context_is_kept_or_refused(no_models):
    choices = candidates(find("qwen3-0.6b:q4_0"))
    assert budget(700).choose(choices).options.context_tokens < 4096
    with pytest.raises(DtdrError, match="context of 4096"):
        replace(budget(700), context_tokens=4096).choose(choices)


def test_a_refusal_says_what_would_fit(no_models):
    choices = candidates(find("qwen3-1.7b"))
    with pytest.raises(DtdrError, match="or --model granite-4.0-350m") as refusal:
        budget(600).choose(choices)
    enough = int(re.search(r"--memory-mb (\d+)", str(refusal.value))[1])
    assert budget(enough).fit(choices)
    assert not budget(enough - 20).fit(choices)


def test_layers_are_offloaded_only_where_the_build_has_a_gpu(no_models):
    choices = candidates(find("qwen3-0.6b"))
    assert budget(4000).choose(choices).options.gpu_layers == 0
    assert replace(budget(4000), gpu=True).choose(choices).options.gpu_layers == -1
    assert replace(budget(4000, gpu_layers=0), gpu=True).choose(choices).options.gpu_layers == 0


def test_a_profile_limits_the_choice_among_installed_models(small_model, real_model):
    assert installed_candidates(Profile(largest_model="qwen3-0.6b"))[0].name == "granite-4.0-350m"
    assert installed_candidates(Profile(largest_model="smollm2-135m"))[0].name == "smollm2-135m"


def test_speeds_are_measured_once_keep_the_cache_and_follow_what_is_observed(tiny_qwen):
    model = load_model(tiny_qwen)
    model.engine.evaluate([5, 6, 7])
    measured = model.speeds.prefill_ms(64)
    assert model.engine.cached([5, 6, 7]) == 3
    assert model.speeds.prefill_ms(640) == pytest.approx(10 * measured)

    again = load_model(tiny_qwen)
    assert again.speeds.prefill_ms(64) == measured
    assert again.engine.held == []
    for _ in range(40):
        again.speeds.observe(64, 3 * measured)
    assert again.speeds.prefill_ms(64) == pytest.approx(3 * measured, rel=0.05)
    assert load_model(tiny_qwen).speeds.prefill_ms(64) >= 2 * measured
