"""The command as a terminal meets it: Ctrl-C, a tool that hangs, and names that hold control characters."""

import json
import subprocess
import sys

import pytest

from dtdr.cli.display import printable
from dtdr.files import plain_name

HOSTILE = "\x1b[2J\x7f\x9b\u202e\u2067\r\0\udc80"

INTERRUPTED_AT = """
import runpy, signal, sys

def at_import(name):
    def hook(event, details):
        if event == "import" and details[0] == name:
            signal.raise_signal(signal.SIGINT)
    sys.addaudithook(hook)

def hidden_by_a_library(name):
    def hook(event, details):
        if event == "import" and details[0] == name:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("initialization failed") from None
    sys.addaudithook(hook)

def in_llamas_log(_):
    def profile(frame, event, _):
        if event == "call" and frame.f_code.co_name == "log" and frame.f_code.co_filename.endswith("native.py"):
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)
    sys.setprofile(profile)

globals()[sys.argv.pop(1)](sys.argv.pop(1))
runpy.run_module("dtdr", run_name="__main__")
"""


@pytest.mark.parametrize(
    "moment", ["at_import typer", "at_import dtdr.tools.tool", "hidden_by_a_library numpy", "in_llamas_log -"]
)
def test_ctrl_c_during_start_up_is_a_quiet_exit(moment, small_model):
    command = [sys.executable, "-c", INTERRUPTED_AT, *moment.split(), "run", "--model", small_model, "Hello"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")


def test_ctrl_c_does_not_wait_for_an_mcp_server_that_is_starting(tmp_path):
    silent = "import os, signal, time; os.kill(os.getppid(), signal.SIGINT); time.sleep(50)"
    servers = {"mcpServers": {"slow": {"command": sys.executable, "args": ["-c", silent]}}}
    (tmp_path / "mcp.json").write_text(json.dumps(servers))
    command = [sys.executable, "-m", "dtdr", "retrieve", "--tools", tmp_path / "mcp.json", "Hello"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=40)
    assert (done.returncode, done.stderr.strip()) == (130, "")


def test_errors_and_warnings_show_control_characters_as_text(tmp_path):
    name = HOSTILE.replace("\0", "")
    broken = {"name": "act", "parameters": {"properties": {name: {"type": "colour"}}}}
    (path := tmp_path / f"{name}.json").write_text(json.dumps([broken]))
    command = [sys.executable, "-m", "dtdr", "retrieve", "--tools", path, "Hello"]
    warning, error = (
        subprocess.run(command, capture_output=True).stderr.decode().removesuffix("\n").split("\n")
    )
    assert "act is disabled" in warning and "holds no usable tools" in error
    assert (warning + error).isprintable()


def test_a_title_acts_on_neither_the_terminal_nor_the_file_name(home, small_model):
    request = 'Make a note called "Bills\x1b[2J\x7f\x9b\u202efdp" that says pay them'
    command = [sys.executable, "-m", "dtdr", "run", "--model", small_model, "--yes", request]
    shown = subprocess.run(command, capture_output=True, check=True)
    assert [note.name for note in (home / "data" / "notes").iterdir()] == ["Bills [2J fdp.md"]
    assert b"Bills" in shown.stdout and (shown.stdout + shown.stderr).decode().replace("\n", "").isprintable()


def test_the_timeout_flag_ends_a_tool_that_hangs(tmp_path, small_model):
    (tmp_path / "tools.py").write_text('import time\n\ndef wait():\n    "Wait."\n    time.sleep(1000)\n')
    command = [sys.executable, "-m", "dtdr", "run", "--model", small_model, "--tools", tmp_path / "tools.py"]
    flags = ["--select", "retriever", "--tool-timeout", "0.1", "--yes"]
    done = subprocess.run([*command, *flags, "Wait"], capture_output=True, text=True, timeout=100)
    assert "didn't finish in 0.1 s" in done.stdout


def test_a_file_name_keeps_its_words_and_loses_what_acts():
    assert plain_name(f"../Bills{HOSTILE}fdp.exe") == "Bills [2J fdp.exe"
    assert plain_name("a/b\\c:\td\u2028e. ") == "a-b-c d e"
    for name in ["Café 2027", "نامه\u200cها", "👩\u200d💻 plans"]:
        assert plain_name(name) == printable(name) == name
