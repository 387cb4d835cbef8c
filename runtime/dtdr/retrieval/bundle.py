"""The bundle format. This module alone reads and writes it; docs/formats.md describes it."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dtdr.errors import DtdrError
from dtdr.files import read_json
from dtdr.retrieval.calibration import Calibration
from dtdr.retrieval.orders.patterns import Lessons
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.tool import Call, Tool

FORMAT_VERSION = 2
# A trained bundle has not changed since the first version, and says so, so that any dtdr opens it.
_TRAINED_VERSION = 1
GRAPH = "retriever.onnx"
TOKENIZER = "tokenizer.json"
_MANIFEST = "manifest.json"
_TOOLS = "tools.json"
_EXAMPLES = "examples.json"
_LESSONS = "lessons.json"
_ARRAYS = ("centroids", "transition_offsets", "transition_keys", "transition_counts", "probe", "requests")
_FILES = (GRAPH, TOKENIZER, _TOOLS, _EXAMPLES, *(f"{name}.npy" for name in _ARRAYS))
_WIDENED_ARRAYS = ("centroids", "probe", "classifier")
_WIDENED_FILES = (_LESSONS, _TOOLS, _EXAMPLES, *(f"{name}.npy" for name in _WIDENED_ARRAYS))


@dataclass(frozen=True)
class Slot:
    """A question that the pointer head can answer: a tool's parameter or, with None, the call's `needs`."""

    tool: str
    parameter: str | None
    constants: list[Any] = field(default_factory=list)


@dataclass
class Manifest:
    slots: list[Slot]
    undemonstrated: list[str]
    # The general encoder is English: a student of another teacher reads descriptions itself.
    uses_general_encoder: bool
    calibration: Calibration = field(default_factory=Calibration)
    made_with: dict[str, Any] = field(default_factory=dict)
    validation: dict[str, Any] = field(default_factory=dict)
    # Made from a few examples a tool: it has lessons for reading plain orders, and no graph of its own.
    widened: bool = False


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    tools: list[Tool]
    arrays: dict[str, np.ndarray]
    # For each centroid, the demonstration nearest to it.
    examples: list[Demonstration]
    lessons: Lessons | None = None


def read_bundle(folder: Path) -> Bundle:
    if not (folder / _MANIFEST).is_file():
        raise DtdrError(f"{folder} is not a bundle: it has no {_MANIFEST}. `dtdr export` makes one.")
    record = read_json(folder / _MANIFEST)
    try:
        if record["format_version"] > FORMAT_VERSION:
            raise DtdrError(
                f"{folder} has bundle format {record['format_version']}, and this dtdr reads up to "
                f"{FORMAT_VERSION}. Upgrade dtdr, or export the bundle again."
            )
        if record["checksums"][_MANIFEST] != _fields_checksum(record):
            raise DtdrError(f"The bundle is damaged: {folder / _MANIFEST} fails its checksum.")
        widened = record.get("widened", False)
        for name in _WIDENED_FILES if widened else _FILES:
            if not (folder / name).is_file() or _checksum(folder / name) != record["checksums"][name]:
                raise DtdrError(f"The bundle is damaged: {folder / name} is missing or fails its checksum.")
        manifest = Manifest(
            slots=[Slot(**slot) for slot in record["slots"]],
            undemonstrated=record["undemonstrated"],
            uses_general_encoder=record["uses_general_encoder"],
            calibration=Calibration(**record["calibration"]),
            made_with=record["made_with"],
            validation=record["validation"],
            widened=widened,
        )
    except (KeyError, TypeError) as error:
        raise DtdrError(f"The bundle is damaged: {folder / _MANIFEST} has a bad field ({error}).") from error
    tools = [Tool(**fields) for fields in read_json(folder / _TOOLS)]
    names = _WIDENED_ARRAYS if widened else _ARRAYS
    arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
    examples = [
        Demonstration(example["query"], [Call(**call) for call in example["calls"]])
        for example in read_json(folder / _EXAMPLES)
    ]
    lessons = Lessons.parse(read_json(folder / _LESSONS)) if widened else None
    return Bundle(folder, manifest, tools, arrays, examples, lessons)


def write_bundle(bundle: Bundle) -> None:
    """The folder of a trained bundle must already hold the graph and the tokenizer."""
    kept = ("name", "description", "parameters", "writes", "returns")
    tools = [{name: getattr(tool, name) for name in kept} for tool in bundle.tools]
    examples = [{"query": demo.query, "calls": list(map(asdict, demo.calls))} for demo in bundle.examples]
    (bundle.folder / _TOOLS).write_bytes(json.dumps(tools).encode())
    (bundle.folder / _EXAMPLES).write_bytes(json.dumps(examples).encode())
    if bundle.lessons:
        (bundle.folder / _LESSONS).write_bytes(json.dumps(asdict(bundle.lessons)).encode())
    widened = bundle.manifest.widened
    for name in _WIDENED_ARRAYS if widened else _ARRAYS:
        np.save(bundle.folder / f"{name}.npy", bundle.arrays[name])
    record = {"format_version": FORMAT_VERSION if widened else _TRAINED_VERSION, **asdict(bundle.manifest)}
    checksums = {name: _checksum(bundle.folder / name) for name in (_WIDENED_FILES if widened else _FILES)}
    record["checksums"] = {**checksums, _MANIFEST: _fields_checksum(record)}
    (bundle.folder / _MANIFEST).write_bytes(json.dumps(record, indent=1).encode())


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `folder` only if the block completes."""
    folder = folder.resolve()
    if folder.exists() and not (folder.is_dir() and _holds_only_a_bundle(folder)):
        raise DtdrError(f"{folder} exists and holds more than a bundle. Name a new or empty folder.")
    try:
        with _replacing_folder(folder) as new:
            yield new
    except OSError as error:
        kept = " The bundle that was there is unchanged." if (folder / _MANIFEST).exists() else ""
        raise DtdrError(f"Can't write the bundle {folder}: {error.strerror or error}.{kept}") from error


@contextmanager
def _replacing_folder(folder: Path) -> Iterator[Path]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        # Some file systems report a full disk only now.
        for path in new.iterdir():
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(scratch)


def _holds_only_a_bundle(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir()} - {".DS_Store"}
    return not names or (_MANIFEST in names and names <= {_MANIFEST, *_FILES, *_WIDENED_FILES})


def _fields_checksum(record: dict[str, Any]) -> str:
    """Of the manifest's content, not its bytes: a checkout may change its line ends."""
    fields = {name: value for name, value in record.items() if name != "checksums"}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
