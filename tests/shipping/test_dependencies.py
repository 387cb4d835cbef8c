import ast
import os
import subprocess
import sys
import tomllib
import zipfile
from functools import cache
from importlib.metadata import PathDistribution, packages_distributions, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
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


# Their owners pin them to one version, which we must leave to them.
PART_OF = {"mcp-types": "mcp", "pydantic-core": "pydantic"}
# zoneinfo reads it where the system has no time zones.
NEVER_IMPORTED = {"tzdata"}


def declared(*extras: str) -> set[str]:
    lines = [
        *PROJECT["dependencies"],
        *(line for extra in extras for line in PROJECT["optional-dependencies"][extra]),
    ]
    return {canonicalize_name(Requirement(line).name) for line in lines}


def imported(folder: str | Path) -> set[str]:
    """The top-level modules of other projects, including those that are imported inside a function."""
    modules = set()
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - {
        *sys.stdlib_module_names,
        "dtdr",
        "dtdr_export",
    }


installed = cache(packages_distributions)


def providers(module: str) -> set[str]:
    names = map(canonicalize_name, installed().get(module, [module]))
    return {PART_OF.get(name, name) for name in names}


def test_all_that_is_imported_is_declared_and_no_base_dependency_is_unused():
    runtime, features = imported("runtime"), PROJECT["optional-dependencies"].keys() - {"dev", "export"}
    assert [module for module in runtime if not providers(module) & declared(*features)] == []
    assert [module for module in imported("export") if not providers(module) & declared("export")] == []
    assert declared() - set().union(*map(providers, runtime)) == NEVER_IMPORTED


EMBEDDED = """
import sys
import dtdr

def start_timer(minutes: int) -> str:
    "Start a countdown timer."

assert dtdr.__file__.startswith(sys.argv[2])
dtdr.Agent([start_timer], model=sys.argv[1]).next_call("Start a timer for 9 minutes", tool="start_timer")
print(*sys.modules)
sys.modules["mcp"] = None
try:
    dtdr.Agent({"mcpServers": {}})
except dtdr.DtdrError as error:
    print(error, file=sys.stderr)
"""


def test_the_slim_wheel_runs_an_agent_and_declares_just_what_it_imports(small_model, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT / "slim", check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    needs = [Requirement(line) for line in PathDistribution(next(site.glob("*.dist-info"))).requires]
    assert {need.name for need in needs} - NEVER_IMPORTED == set().union(*map(providers, imported(site)))

    command, environment = [sys.executable, "-c", EMBEDDED, small_model, site], {"PYTHONPATH": str(site)}
    done = subprocess.run(command, env=os.environ | environment, cwd=tmp_path, capture_output=True, text=True)
    assert "need the mcp extra" in done.stderr
    loaded = set(done.stdout.split())
    assert "llguidance" in loaded
    assert not loaded & {"mcp", "anyio", "httpx2", "rich", "huggingface_hub", "gguf", "torch"}
