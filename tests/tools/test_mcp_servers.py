import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from dtdr import Call, DtdrError
from dtdr.planning.execution import Runner
from dtdr.planning.recovery import Final
from dtdr.planning.trace import Step
from dtdr.tools.catalogue import close_tools, load_tools

SERVER = str(Path(__file__).with_name("kitchen_server.py"))


@pytest.fixture
def connect(tmp_path):
    opened = []

    def load(servers, *beside):
        path = tmp_path / "mcp.json"
        path.write_text(json.dumps({"mcpServers": servers}, indent=2), encoding="utf-8-sig", newline="\r\n")
        opened.extend(load_tools([*beside, path]))
        return {tool.name: tool for tool in opened}

    yield load
    close_tools(opened)


def stdio(label, folder, **settings):
    return {"command": sys.executable, "args": [SERVER, label, str(folder / "brews")], **settings}


def test_clashing_names_get_their_server_in_front_and_reach_it(connect, tmp_path):
    before = set(psutil.Process().children())
    tools = connect({"notes": stdio("notes", tmp_path), "my music": stdio("songs", tmp_path)})
    assert list(tools) == ["notes_search", "notes_brew_tea", "my_music_search", "my_music_brew_tea"]
    assert tools["my_music_search"].function(q="Blue Train") == "songs: Blue Train"
    assert [tool.writes for tool in tools.values()] == [False, True, False, True]
    close_tools(tools.values())
    assert set(psutil.Process().children()) == before


def test_a_dead_or_silent_server_fails_the_call_once_and_serves_the_next(connect, tmp_path):
    def search(q: str):
        """Ours keeps its name."""

    tools = connect({"kitchen": stdio("tea", tmp_path, timeout=2)}, search)
    assert list(tools) == ["search", "kitchen_search", "brew_tea"]
    for manner, message, may_have_acted in [
        ("spill", "brew_tea", False),
        ("exit", "kitchen failed", True),
        ("silent", "no answer in 2 s", True),
    ]:
        result = Runner().run(tools["brew_tea"], Call("brew_tea", {"manner": manner}), [], Step())
        assert result.failed and message in result.value
        assert isinstance(result, Final) == may_have_acted
    assert tools["brew_tea"].function(manner="gently") == "brewed"
    assert (tmp_path / "brews").read_text().split() == ["spill", "exit", "silent", "gently"]


def test_http_works_and_a_server_that_fails_to_start_is_left_out(connect, tmp_path, caplog, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("KITCHEN_PORT", str(port))
    with subprocess.Popen([sys.executable, SERVER, "web", tmp_path / "brews", str(port)]) as process:
        try:
            while process.poll() is None and not psutil.Process(process.pid).net_connections("tcp"):
                time.sleep(0.1)
            tools = connect(
                {
                    "web": {"url": "http://127.0.0.1:${KITCHEN_PORT}/mcp"},
                    "broken": {"command": sys.executable, "args": ["-c", "exit('no kettle')"]},
                    "off": {"command": "absent", "disabled": True},
                }
            )
            assert tools["search"].function(q="tea") == "web: tea"
            close_tools(tools.values())
        finally:
            process.terminate()
    assert "broken didn't start" in caplog.text and "no kettle" in caplog.text


@pytest.mark.parametrize(
    ("servers", "message"),
    [
        ([], "must map each server"),
        ({"a": {}}, 'server a needs a "command"'),
        ({"a": {"command": "x", "args": "y"}}, "server a: args"),
        ({"a": {"command": "x", "env": {"K": "${DTDR_UNSET}"}}}, "DTDR_UNSET is not set"),
        ({"a": {"command": "dtdr-no-such-program"}}, "a didn't start: .*dtdr-no-such-program"),
    ],
)
def test_bad_settings_are_named(connect, servers, message):
    with pytest.raises(DtdrError, match=message):
        connect(servers)
