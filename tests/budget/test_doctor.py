import json

from dtdr.llm import instructions


def test_doctor_says_what_fits_and_how_fast_it_runs(command, small_model):
    status, output, _ = command("doctor", "--model", "smollm2-135m", "--memory-mb", "100000", "--json")
    found = json.loads(output)
    assert status == 0
    assert found["models"][0] | {"planned_mb": 0} == {
        "model": "smollm2-135m",
        "installed": True,
        "fits": True,
        "planned_mb": 0,
        "context_tokens": 4096,
        "cache_type": "f16",
    }
    assert found["speed"]["model"] == "smollm2-135m"
    assert found["speed"]["decode_tokens_per_s"] > 0


def test_doctor_says_how_to_mend_a_slow_build_and_a_small_budget(command, monkeypatch):
    monkeypatch.setattr(instructions, "cpu_features", lambda: {"AVX2", "DOTPROD"})  # No build has both.
    _, output, _ = command("doctor", "--memory-mb", "100")
    assert "llama.cpp was built without" in output
    assert "-DGGML_NATIVE=ON" in output
    assert "Nothing fits. The smallest choice, smollm2-135m:q4_0, needs" in output


def test_doctor_fetches_nothing_and_names_the_model_to_pull(command, monkeypatch, tmp_path):
    monkeypatch.setenv("DTDR_HOME", str(tmp_path))
    _, output, _ = command("doctor", "--memory-mb", "100000")
    assert "Run: dtdr pull qwen3-4b" in output
    assert not list(tmp_path.iterdir())
