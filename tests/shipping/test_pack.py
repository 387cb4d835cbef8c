"""The wheel and the pack, installed and run away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from dtdr.errors import DtdrError
from dtdr.shipping.pack import build_pack

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def pack(small_model, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("shipping") / "my pack"
    build_pack(folder, model="smollm2-135m", profile="raspberry-pi-4")
    return folder


def linked_copy(source: Path, target: Path) -> Path:
    return shutil.copytree(source, target, copy_function=os.link)


def without_network() -> list[str]:
    """A prefix that gives a command a network namespace of its own, where the system allows one."""
    prefix = ["unshare", "--map-root-user", "--net"]
    allowed = (
        shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    )
    return prefix if allowed else []


def test_a_pack_installs_and_serves_a_request_offline_without_torch(pack, tmp_path):
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "DTDR_HOME": str(tmp_path / "home")}

    def output(*command) -> str:
        done = subprocess.run(
            [*without_network(), *command], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    launcher = output(sys.executable, pack / "install.py", tmp_path / "Ana's app")
    outcome = json.loads(
        output(launcher, "run", "--json", "--yes", "Make a note called Bar that says it works")
    )
    assert outcome["model"] == "smollm2-135m"
    assert "it works" in (tmp_path / "home/data/notes/Bar.md").read_text().lower()
    assert "To: Ana Silva" in output(launcher, "demo")
    (packages,) = tmp_path.glob("Ana's app/venv/lib/*/site-packages")
    assert (packages / "onnxruntime").is_dir()
    assert not {"torch", "transformers", "sklearn"} & {path.name for path in packages.iterdir()}


def test_the_built_wheel_has_the_graph_and_all_that_a_pack_ships(pack, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    built, packed = (
        set(zipfile.ZipFile(next(folder.glob("dtdr-*.whl"))).namelist())
        for folder in (tmp_path, pack / "wheels")
    )
    assert (
        sum(name.startswith("dtdr/_data/models/assistant/") and name.endswith(".onnx") for name in built) == 1
    )
    assert {"dtdr_export/pipeline.py", "dtdr/_data/device_profiles/auto.toml"} <= built
    assert {name for name in packed if name.startswith("dtdr/")} <= built
    assert [name for name in built if "/_data/" in name and name.endswith((".py", ".txt"))] == []


def test_a_damaged_pack_is_named_and_nothing_is_installed(pack, tmp_path):
    copy = linked_copy(pack, tmp_path / "copy")
    (model,) = copy.glob("models/*.gguf")
    model.unlink()
    model.write_bytes(b"GGUF")
    done = subprocess.run(
        [sys.executable, copy / "install.py", tmp_path / "app"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert f"{model.name} is missing or damaged" in done.stderr
    assert not (tmp_path / "app").exists()


def test_given_wheels_are_shipped_with_the_users_tools_once_none_is_missing(pack, tmp_path):
    wheels, out = linked_copy(pack / "wheels", tmp_path / "wheels"), tmp_path / "out"
    settings = {"model": "smollm2-135m", "wheels": wheels, "tools": ROOT / "examples/shop/tools.py"}
    (numpy,) = wheels.glob("numpy-*")
    numpy.rename(tmp_path / numpy.name)
    with pytest.raises(DtdrError, match="no wheel for numpy"):
        build_pack(out, **settings)
    assert not out.exists()

    (tmp_path / numpy.name).rename(numpy)
    build_pack(out, **settings)
    assert sorted(os.listdir(out / "wheels")) == sorted(os.listdir(wheels))  # noqa: PTH208
    defaults = json.loads((out / "pack.json").read_text())["defaults"]
    assert "def track_order" in (out / defaults["DTDR_TOOLS"]).read_text()
    with pytest.raises(DtdrError, match="already exists"):
        build_pack(out, **settings)
