"""Every test has a home folder of its own. The fetched models are shared, and outlive the run."""

import math
import os
import runpy
import signal
from pathlib import Path

import platformdirs
import pytest

from dtdr.llm.models import model_path
from dtdr.llm.registry import Shape
from dtdr.planning import choice

pytest_plugins = ["shop"]


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # Each xdist worker keeps to its own cores, since llama.cpp's threads wait for each other by spinning.
    worker = getattr(config, "workerinput", None)
    if worker and hasattr(os, "sched_setaffinity"):
        cores, count = sorted(os.sched_getaffinity(0)), worker["workercount"]
        os.sched_setaffinity(0, cores[int(worker["workerid"].removeprefix("gw")) :: count] or cores)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a model, so one worker runs them. So it does all that need the shop's export."""
    with_export = {item.path for item in items if "shop_export" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("shop" if item.path in with_export else item.path.stem))


def _make_home(folders, models: Path) -> str:
    """Models that outlive one test would read their tools again in each home, so saved states are shared."""
    folder, states = folders.mktemp("home"), folders.getbasetemp() / "states"
    states.mkdir(exist_ok=True)
    (folder / "cache").mkdir()
    (folder / "cache" / "states").symlink_to(states, target_is_directory=True)
    (folder / "models").symlink_to(models, target_is_directory=True)
    return str(folder)


@pytest.fixture(scope="session")
def model_cache() -> Path:
    """`models/` in the caller's DTDR_HOME if that is set, or else in the user's cache folder."""
    cache = Path(os.environ.get("DTDR_HOME") or platformdirs.user_cache_path("dtdr") / "tests") / "models"
    cache.mkdir(parents=True, exist_ok=True)
    return cache.resolve()


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory, model_cache):
    """Keeps fixtures that are wider than one test out of the user's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DTDR_HOME", _make_home(tmp_path_factory, model_cache))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, model_cache, monkeypatch) -> Path:
    monkeypatch.setenv("DTDR_HOME", folder := _make_home(tmp_path_factory, model_cache))
    return Path(folder)


@pytest.fixture
def states(home) -> Path:
    """A folder of saved states that no other test has used."""
    (home / "cache" / "states").unlink()
    return home / "cache" / "states"


@pytest.fixture(scope="session")
def small_model(session_home) -> Path:
    return model_path("smollm2-135m").resolve()


@pytest.fixture(scope="session")
def real_model(session_home) -> Path:
    return model_path("granite-4.0-350m").resolve()


@pytest.fixture(scope="session")
def shapes() -> dict:
    """The names in bench/shapes.py."""
    return runpy.run_path(str(Path(__file__).parents[1] / "bench" / "shapes.py"))


@pytest.fixture(scope="session")
def tiny_qwen(shapes, tmp_path_factory) -> Path:
    """Two layers of random weights, with Qwen3's real vocabulary and chat template."""
    path = tmp_path_factory.mktemp("qwen") / "tiny-qwen3.gguf"
    shape = Shape(layers=2, hidden=64, ffn=128, heads=4, kv_heads=2, head_size=32, vocab=151936, context=8192)
    shapes["write_model"](path, shape, "q8_0")
    return path


@pytest.fixture
def always_the_model(monkeypatch):
    """For tests of what the model reads: plain orders reach it too."""
    monkeypatch.setattr(choice, "_SURELY_WANTED", math.inf)
