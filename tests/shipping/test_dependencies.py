import os
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
NUMBERED_BY_YEAR = {"packaging", "regex", "tzdata"}
NEEDED = [need for need in map(Requirement, PROJECT["dependencies"]) if need.name not in NUMBERED_BY_YEAR]


@pytest.mark.parametrize("need", NEEDED, ids=lambda need: need.name)
def test_a_device_gets_no_later_major_version_than_the_tests_run_on(need):
    tested = Version(version(need.name))
    assert tested in need.specifier
    assert Version(f"{tested.major + 1}.0.1") not in need.specifier


@pytest.mark.parametrize("module", ["dtdr.retrieval.graph", "dtdr_export"])
def test_onnx_runtime_keeps_no_telemetry(module, tmp_path):
    """With telemetry on, it stores a device id and its queue of events in the user's cache folder."""
    bare = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", f"import {module}, onnxruntime"], env=bare, check=True)
    assert list(tmp_path.iterdir()) == []
