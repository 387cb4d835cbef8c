"""The worked example, which the retriever's and the planner's tests share."""

import logging
import subprocess
import sys
from pathlib import Path

import pytest

from dtdr.cli.main import main

FOLDER = Path(__file__).parents[1] / "examples" / "shop"
TOOLS = FOLDER / "tools.py"
DEMOS = FOLDER / "demos.jsonl"
HELD_OUT = FOLDER / "held-out.jsonl"


@pytest.fixture(scope="session")
def shop_export(session_home, tmp_path_factory):
    """The export of docs/export.md, run once: its folder, and what it printed."""
    folder = tmp_path_factory.mktemp("shop") / "bundle"
    command = [sys.executable, "-m", "dtdr", "export", "--tools", TOOLS, "--demos", DEMOS, "--out", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture(scope="session")
def shop_bundle(shop_export):
    return shop_export[0]


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `dtdr ...` in this process, and gives its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dtdr", *map(str, arguments)])
        monkeypatch.setattr(logging.getLogger("dtdr"), "handlers", [])
        monkeypatch.setattr(logging.getLogger("dtdr"), "propagate", True)
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
