import json
import shutil

import numpy as np
import pytest
import torch

from dtdr import DtdrError, Retriever
from dtdr.retrieval.bundle import read_bundle
from dtdr.retrieval.features import Layout
from dtdr.retrieval.graph import softmax
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import read_demonstrations
from dtdr_export import calibrate, pipeline
from dtdr_export.calibrate import Scored
from dtdr_export.graph import pool_in_int8
from dtdr_export.labels import find_slots
from dtdr_export.network import Network
from dtdr_export.teacher import Teacher
from shop import DEMOS, TOOLS

GOOD = DEMOS.read_text().splitlines()


def test_export_reports_the_teacher_the_float_student_and_int8(shop_export):
    folder, printed = shop_export
    figures = read_bundle(folder).manifest.validation
    for name in ("teacher linear", "float linear", "int8 linear", "float sequence", "int8 sequence"):
        assert name in printed
    assert figures["int8 sequence"] > max(0.9, figures["int8 descriptions"], figures["int8 static-graph"])
    assert figures["int8 sequence"] == pytest.approx(figures["float sequence"], abs=0.02)


def test_drift_fails_the_export_and_leaves_the_old_bundle(shop_bundle, tmp_path, monkeypatch):
    """Arguments are stripped too, so this also exports with nothing for the pointer to learn."""
    out = shutil.copytree(shop_bundle, tmp_path / "bundle")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    faithful = pipeline.write_graph

    def write_another_graph(network, layout, path):
        bias = network.tool_bias.data
        bias[0] += 20
        faithful(network, layout, path)
        bias[0] -= 20

    monkeypatch.setattr(pipeline, "write_graph", write_another_graph)
    records = [json.loads(line) for line in GOOD[:24]]
    bare = [{"query": r["query"], "calls": [{"name": call["name"]} for call in r["calls"]]} for r in records]
    (tmp_path / "bare.json").write_text(json.dumps(bare))
    tools = load_tools(TOOLS)
    with pytest.raises(DtdrError, match="drifted"):
        pipeline.export(
            tools, read_demonstrations(tmp_path / "bare.json", tools), out, pipeline.Recipe(epochs=1)
        )
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bare.json", "bundle"]
    assert Retriever.load(out).method


def test_the_linear_layer_is_fitted_on_what_int8_will_give_it():
    tools, teacher = load_tools(TOOLS), Teacher(pipeline.DEFAULT_ENCODER)
    demos = read_demonstrations(DEMOS, tools)[:8]
    layout = Layout([tool.name for tool in tools], find_slots(tools, demos, teacher.tokenizer))
    network = Network(teacher.student(1), layout, torch.randn(len(tools), 384)).eval()
    layer, texts = network.linear, [demo.query for demo in demos]
    exact = teacher.pool_all(lambda **tokens: network.encode(**tokens)[1], texts, "")
    rounded = pool_in_int8(network, layout, [teacher.ids(text) for text in texts])
    assert network.linear is layer
    assert 0.001 < (rounded - exact).norm() / exact.norm() < 0.15


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([*GOOD[:2], "{oops"], "line 3: not valid JSON"),
        (['{"query": "q", "calls": [{"name": "track_ordr"}]}'], "unknown tool 'track_ordr'"),
        (['{"query": "q", "calls": [{"name": "track_order", "needs": [1]}]}'], "line 1: call 1 needs call 1"),
        (['{"query": "Hello", "calls": []}'], "No demonstration makes a call"),
    ],
)
def test_bad_demonstrations_get_one_message(command, tmp_path, lines, cause):
    (demos := tmp_path / "demos.jsonl").write_text("\n".join(lines))
    status, printed, errors = command("export", "--tools", TOOLS, "--demos", demos, "--out", tmp_path / "b")
    assert (status, printed, len(errors.splitlines())) == (1, "", 1)
    assert cause in errors
    assert not (tmp_path / "b").exists()


def test_copies_of_a_request_stay_on_one_side_of_the_split():
    demos = read_demonstrations(DEMOS, load_tools(TOOLS))
    training, validation = pipeline.split(demos * 2, seed=0)
    assert validation and not {demo.query for demo in training} & {demo.query for demo in validation}
    assert pipeline.split(demos * 2, seed=0) == (training, validation)


def guesses(rng, steps, skill):
    acceptable = np.eye(10, dtype=bool)[rng.integers(10, size=steps)]
    weights = np.exp(rng.normal(size=(steps, 10)) + skill * acceptable)
    return Scored(weights / weights.sum(axis=1, keepdims=True), acceptable)


@pytest.mark.parametrize("recall", [0.8, 0.9, 0.98])
def test_the_cut_reaches_its_recall_on_new_steps(recall):
    rng = np.random.default_rng(0)
    cut = np.interp(recall, *calibrate.cut_curve(guesses(rng, 2000, skill=1.5), largest_mask=10))
    new = guesses(rng, 20_000, skill=1.5)
    held = (new.ranks == 1) | (new.chances[new.acceptable] > cut)
    assert recall - 0.015 < held.mean() < recall + 0.04


@pytest.mark.parametrize(("skill", "method"), [(-1, "descriptions"), (6, "sequence")])
def test_demonstrations_are_used_only_where_they_beat_descriptions(skill, method):
    scored = {
        name: guesses(np.random.default_rng(0), 400, 2 if name == "descriptions" else skill)
        for name in ("sequence", "linear", "clusters", "descriptions")
    }
    assert calibrate.choose_method(scored, plans=100)[0] == method


@pytest.mark.parametrize(
    ("partners_skill", "blend", "mixed"), [(2, 0, True), (2, 0.25, True), (2, 0.75, False), (-2, 0.25, False)]
)
def test_good_partners_replace_a_small_share_of_descriptions(partners_skill, blend, mixed):
    rng = np.random.default_rng(0)
    acceptable = np.eye(10, dtype=bool)[rng.integers(10, size=1000)]
    skills = {"sequence": 2, "linear": partners_skill, "clusters": partners_skill, "descriptions": 1}
    scored = {
        name: Scored(softmax(rng.normal(size=acceptable.shape) + skill * acceptable), acceptable)
        for name, skill in skills.items()
    }
    assert calibrate.partners_help(scored, blend, plans=250) == mixed
