"""A bundle from three examples a tool, tried on wording that none of them has. All labels are model-labelled."""

import errno
import json
import os
import shutil
from dataclasses import replace
from datetime import datetime
from typing import Literal

import pytest

from dtdr import DtdrError, Retriever, read_only
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import Demonstration, read_demonstrations, request_key
from dtdr.tools.tool import Call
from dtdr_export import pipeline
from dtdr_export.widening.calibration import folds
from dtdr_export.widening.pipeline import are_few
from shop import DEMOS, TOOLS

Tank = Literal["reef", "lagoon", "quarantine"]


def set_lamp(tank: Tank, on: bool) -> None:
    """Switch a tank's lamp."""


def set_temperature(tank: Tank, degrees: float) -> None:
    """Set a tank's water temperature."""


def run_pump(tank: Tank, minutes: int) -> None:
    """Run the filter pump."""


def cancel_tour(code: str) -> None:
    """Cancel a guided tour."""


def book_tour(day: str) -> None:
    """Book a guided tour. The day is YYYY-MM-DD."""


@read_only
def find_tour(guide: str) -> None:
    """Search the tours of a guide."""


@read_only
def probe(tank: Tank) -> None:
    """Read the sensors."""


AQUARIUM = load_tools([set_lamp, set_temperature, run_pump, cancel_tour, book_tour, find_tour, probe])


def call(tool, **arguments):
    return Call(tool.__name__, arguments)


EXAMPLES = [
    Demonstration(query, calls)
    for query, *calls in [
        ("Turn on the reef lamp", call(set_lamp, tank="reef", on=True)),
        ("lagoon light off", call(set_lamp, tank="lagoon", on=False)),
        ("Switch off the lamp in quarantine", call(set_lamp, tank="quarantine", on=False)),
        ("Set the reef temperature to 26", call(set_temperature, tank="reef", degrees=26)),
        ("Heat the lagoon to 24.5 degrees", call(set_temperature, tank="lagoon", degrees=24.5)),
        ("quarantine tank at 27 degrees", call(set_temperature, tank="quarantine", degrees=27)),
        ("Run the reef pump for 10 minutes", call(run_pump, tank="reef", minutes=10)),
        ("Filter the lagoon for an hour", call(run_pump, tank="lagoon", minutes=60)),
        ("5 min of pump in quarantine", call(run_pump, tank="quarantine", minutes=5)),
        ("Cancel tour T-41", call(cancel_tour, code="T-41")),
        ("please call off T-7", call(cancel_tour, code="T-7")),
        (
            "Cancel Ana's tour",
            call(find_tour, guide="Ana"),
            Call("cancel_tour", {"code": "$1"}, needs=[1]),
        ),
        ("Book a tour on 2030-05-01", call(book_tour, day="2030-05-01")),
        ("Reserve a guided tour for 3 June 2030", call(book_tour, day="2030-06-03")),
        ("tour booking for July 9, 2030", call(book_tour, day="2030-07-09")),
        ("Find tours by Ben", call(find_tour, guide="Ben")),
        ("Which tours does Grace Liu have?", call(find_tour, guide="Grace Liu")),
        ("look up the tours of Omar", call(find_tour, guide="Omar")),
        ("How salty is the reef?", call(probe, tank="reef")),
        ("Check the salinity in the lagoon", call(probe, tank="lagoon")),
        ("what's the pH in quarantine", call(probe, tank="quarantine")),
    ]
]


@pytest.fixture(scope="module")
def bundle(session_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aquarium") / "bundle"
    pipeline.export(AQUARIUM, EXAMPLES, folder, pipeline.Recipe())
    return folder


@pytest.fixture(scope="module")
def retriever(bundle):
    return Retriever.load(bundle)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("could you kill the lights in the reef?", [call(set_lamp, tank="reef", on=False)]),
        ("it's getting dark, lagoon lamp on", [call(set_lamp, tank="lagoon", on=True)]),
        ("bump the reef temp up to twenty five", [call(set_temperature, tank="reef", degrees=25)]),
        ("start the lagoon pump for an hour and a half", [call(run_pump, tank="lagoon", minutes=90)]),
        ("the guide is ill so scrap T-903", [call(cancel_tour, code="T-903")]),
        ("I'd like to book a tour for tomorrow", [call(book_tour, day="2031-03-15")]),
        ("show me the reef's salinity", [call(probe, tank="reef")]),
        (
            "cancel tour T-12 and then turn the reef light off",
            [call(cancel_tour, code="T-12"), call(set_lamp, tank="reef", on=False)],
        ),
    ],
)
def test_new_wording_needs_no_model(retriever, text, calls):
    assert retriever.sure_calls(text, datetime(2031, 3, 14, 9)) == calls


@pytest.mark.parametrize(
    "text",
    [
        "don't cancel T-12",
        "cancel T-12, no wait",
        "cancel T-12, I'm not sure",
        "did you cancel T-12",
        "is the reef lamp on",
        "reef lamp off?",
        "the reef lamp is off",
        "T-12 cancelled",
        "we cancelled T-12",
        "if it rains, cancel T-12",
        "turn the reef lamp off at 9pm",
        "postpone tour T-12",
        "turn on the reef heater",
        "turn on the reef",
        "turn on the lamp in the shark tank",
        "raise the reef temperature 2 degrees",
        "the reef is at 22 degrees, change the temperature",
        "turn it off",
        "and the lagoon",
        "cancel Ben's tour",
        "cancel T-12 and feed the fish",
        "turn off the reef lamp, feed the fish that are hungry",
        "💡 " * 2000,
    ],
    ids=lambda text: text[:50],
)
def test_anything_but_a_plain_order_goes_to_the_model(retriever, text):
    assert retriever.sure_calls(text) is None


def test_a_tool_that_records_takes_a_fact_but_not_a_plan(tmp_path):
    def log_run(km: float) -> None:
        """Record a run."""

    said = {"Log a 5 km run": 5, "I ran 10.5 km": 10.5, "record 3 kilometres": 3}
    examples = [Demonstration(text, [call(log_run, km=km)]) for text, km in said.items()]
    pipeline.export(load_tools([log_run]), examples, tmp_path / "bundle", pipeline.Recipe())
    retriever = Retriever.load(tmp_path / "bundle")
    assert retriever.sure_calls("we just ran 800 metres") == [call(log_run, km=0.8)]
    assert retriever.sure_calls("I want to run 8 km") is None


def test_examples_teach_the_ranking_and_the_look_up(retriever):
    untaught, text = Retriever.load(tools=AQUARIUM), "is the salinity too high"
    assert retriever.rank(text)[0][0] == "probe" != untaught.rank(text)[0][0]
    assert retriever.descriptions.suppliers.of_parameter(AQUARIUM[3], "code", "") == ["find_tour"]


def test_a_tool_that_has_changed_or_gone_is_not_called(retriever):
    text, lamp = "put the lagoon light on", AQUARIUM[0]
    changed = replace(lamp, parameters={**lamp.parameters, "required": ["tank"]})
    assert retriever.sure_calls(text)
    assert retriever.with_tools(AQUARIUM[1:]).sure_calls(text) is None
    assert retriever.with_tools([changed, *AQUARIUM[1:]]).sure_calls(text) is None


def test_copies_of_an_example_are_held_out_together():
    parts = folds([*EXAMPLES, *(replace(demo, query=demo.query.upper()) for demo in EXAMPLES[::2])])
    keys = [{request_key(demo.query) for demo in part} for part in parts]
    assert sum(map(len, keys)) == len(EXAMPLES)
    assert all(len({demo.calls[-1].name for demo in part}) == len(AQUARIUM) for part in parts)


def test_many_plans_or_plans_without_arguments_train_a_student():
    assert not are_few(read_demonstrations(DEMOS, load_tools(TOOLS)))
    assert not are_few([replace(demo, unlabelled=frozenset({0})) for demo in EXAMPLES])


def test_a_broken_example_or_a_full_disk_leaves_the_old_bundle(bundle, tmp_path, monkeypatch):
    out = shutil.copytree(bundle, tmp_path / "bundle")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    broken = Demonstration("Light the pond", [call(set_lamp, tank="pond", on=True)], place="demos, line 4")
    with pytest.raises(DtdrError, match="demos, line 4: call 1 doesn't fit set_lamp"):
        pipeline.export(AQUARIUM, [*EXAMPLES[:3], broken], out, pipeline.Recipe())

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(DtdrError, match="No space left on device. The bundle that was there is unchanged"):
        pipeline.export(AQUARIUM, EXAMPLES[:1], out, pipeline.Recipe())
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    assert [path.name for path in tmp_path.iterdir()] == ["bundle"]


def test_eval_and_retrieve_take_a_widened_bundle(command, bundle, tmp_path):
    record = {"query": "drop tour T-5", "calls": [{"name": "cancel_tour"}]}
    (demos := tmp_path / "demos.jsonl").write_text(json.dumps(record))
    status, printed, _ = command("eval", "--bundle", bundle, "--demos", demos, "--method", "all")
    assert not status and "descriptions" in printed
    status, printed, _ = command("retrieve", "--bundle", bundle, record["query"])
    assert not status and "cancel_tour" in printed
