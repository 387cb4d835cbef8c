import json

import pytest

from dtdr.retrieval.retriever import METHODS
from shop import DEMOS, HELD_OUT, TOOLS


def test_retrieve(command, shop_bundle):
    arguments = ["retrieve", "Where is Bo's order?", "--bundle", shop_bundle, "--called", "find_customer"]
    status, printed, _ = command(*arguments, "--json")
    assert (status, json.loads(printed)["shortlist"][0]) == (0, "latest_order")
    assert "latest_order" in command(*arguments)[1].splitlines()[2]


def test_eval_gives_every_method_with_intervals(command, shop_bundle):
    arguments = ["eval", "--bundle", shop_bundle, "--demos", HELD_OUT, "--method"]
    retrieval = json.loads(command(*arguments, "all", "--json")[1])["retrieval"]
    assert list(retrieval) == ["best", *METHODS]
    best, by_terms = (retrieval[name]["metrics"]["mrr"] for name in ("best", "bm25"))
    assert best["low"] > by_terms["high"] > by_terms["value"] > by_terms["low"]
    assert "worst confusions of bm25" in command(*arguments, "bm25")[1]


def test_eval_with_a_model(command, shop_bundle, small_model):
    arguments = ["--bundle", shop_bundle, "--demos", HELD_OUT, "--limit", 8, "--model", small_model, "--json"]
    metrics = json.loads(command("eval", *arguments)[1])["with_model"]["best, hard"]["metrics"]
    assert metrics["selection_accuracy"]["value"] > 0.75 and metrics["grounded_arguments"]["value"] > 0.6
    assert 0 < metrics["success"]["value"] <= metrics["whole_plan"]["value"]


def test_bench_reads_requests_as_windows_saves_them(command, shop_bundle, small_model, tmp_path):
    (requests := tmp_path / "requests.txt").write_bytes(
        b"\xef\xbb\xbfTrack K-1200\r\n\r\nRefund order B-3310\r\n"
    )
    arguments = ["--bundle", shop_bundle, "--model", small_model, "--plot", tmp_path / "steps.png", "--json"]
    summary = json.loads(command("bench", "--requests", requests, *arguments)[1])
    assert (summary["requests"], summary["steps"]) == (2, 4)
    assert 0 < summary["per_step"]["retrieve_ms"]["p50"] <= summary["per_step"]["total_ms"]["p95"]
    assert (tmp_path / "steps.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["retrieve", " "], "empty"),
        (["retrieve", "hi", "--called", "nope"], "'nope'"),
        (["retrieve", "hi", "--method", "linear"], "needs a bundle"),
        (["retrieve", "hi", "--recall", "2"], "at most 1"),
        (["retrieve", "hi", "--tools", TOOLS], "Duplicate tool names"),
        (["retrieve", "hi", "--bundle", "nowhere"], "not a bundle"),
        (["eval", "--demos", "nowhere.jsonl"], "Can't read nowhere.jsonl"),
        (["eval", "--demos", DEMOS, "--mask", "soft"], "needs --model"),
        (["run", "hi", "--mask", "firm"], "Unknown mask"),
    ],
)
def test_bad_input_gets_one_message(command, arguments, cause):
    status, printed, errors = command(*arguments, "--tools", TOOLS)
    assert (status, printed, len(errors.splitlines())) == (1, "", 1)
    assert cause in errors
