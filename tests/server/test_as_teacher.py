"""`dtdr export --teacher`, with our own server and a real model as the teacher."""

import json

from home_tools import tool

from dtdr import Retriever
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import read_demonstrations

WEATHER = tool("get_weather", "Get the weather in a city.", city="string")


def test_a_bundle_is_made_from_no_examples_at_all(command, client, tmp_path):
    (tools := tmp_path / "tools.json").write_text(json.dumps([WEATHER]))
    words = ["--tools", tools, "--teacher", client.url, "--teacher-examples", 2, "--out", tmp_path / "sky"]
    status, _, errors = command("export", *words)
    assert status == 0, errors
    saved = tmp_path / "sky.teacher.jsonl"
    assert all("model-labelled" in line for line in saved.read_text().splitlines())
    orders = [demo for demo in read_demonstrations(saved, load_tools(tools)) if demo.calls]
    assert orders and all(demo.calls[0].arguments["city"].lower() in demo.query.lower() for demo in orders)
    assert Retriever.load(tmp_path / "sky").rank("Is it raining in Oslo?")[0][0] == "get_weather"
