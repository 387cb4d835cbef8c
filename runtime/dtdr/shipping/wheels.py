"""Gathering the wheels that a device needs.

For this platform they are put back together from the installed packages. That needs no network, and
ships the very llama.cpp build and versions that were tried here.
"""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from email import message_from_string
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from wheel.wheelfile import WheelFile

from dtdr.errors import DtdrError
from dtdr.paths import shipped

_WRITTEN_BY_INSTALLER = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}
# What the shipped models were made from. pyproject.toml leaves out the same.
_TRAINING_SUFFIXES = {".py", ".txt", ".jsonl"}


def from_installed(folder: Path, wanted: str = "dtdr") -> None:
    for distribution in _closure(wanted, _installed, marker_applies=True):
        _write_wheel(distribution, folder)


def from_given(given: Path, folder: Path, wanted: str = "dtdr") -> None:
    """Copy the wheels in `given`, add dtdr's own, and check that no requirement is left out."""
    offered: dict[str, list[metadata.Distribution]] = {"dtdr": [_installed(Requirement("dtdr"))]}
    for wheel in sorted(given.glob("*.whl")):
        try:
            name = parse_wheel_filename(wheel.name)[0]
            info = next(entry for entry in zipfile.Path(wheel).iterdir() if entry.name.endswith(".dist-info"))
        except (InvalidWheelFilename, zipfile.BadZipFile, StopIteration) as error:
            raise DtdrError(f"{wheel} is not a wheel.") from error
        if name != "dtdr":
            offered.setdefault(name, []).append(metadata.PathDistribution(info))  # type: ignore[arg-type]
            shutil.copyfile(wheel, folder / wheel.name)
    missing = []

    def find(requirement: Requirement) -> metadata.Distribution | None:
        for distribution in offered.get(canonicalize_name(requirement.name), []):
            if requirement.specifier.contains(distribution.version, prereleases=True):
                return distribution
        missing.append(str(requirement))
        return None

    # Which conditional requirements apply is for the other platform's pip to say.
    ours, *_ = _closure(wanted, find, marker_applies=False)
    if missing:
        raise DtdrError(f"{given} has no wheel for {', '.join(sorted(missing))}.")
    _write_wheel(ours, folder)


def _installed(requirement: Requirement) -> metadata.Distribution:
    try:
        return metadata.distribution(requirement.name)
    except metadata.PackageNotFoundError as error:
        raise DtdrError(f"{requirement.name} is not installed here. Install it, or give --wheels.") from error


def _closure(
    wanted: str, find: Callable[[Requirement], metadata.Distribution | None], marker_applies: bool
) -> list[metadata.Distribution]:
    """What is `wanted`, such as "dtdr[voice]", and then all that it requires."""
    found, seen, waiting = {}, set(), [Requirement(wanted)]
    while waiting:
        requirement = waiting.pop()
        if str(requirement) in seen:
            continue
        seen.add(str(requirement))
        if (distribution := find(requirement)) is None:
            continue
        found[canonicalize_name(requirement.name)] = distribution
        extras = ("", *requirement.extras) if marker_applies or requirement.name == "dtdr" else ()
        for needed in map(Requirement, distribution.requires or []):
            if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
                waiting.append(needed)
    return list(found.values())


def _files(distribution: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    """Each file's name in the wheel, and its place here. pip makes the commands again."""
    ours = distribution.name == "dtdr"
    for file in distribution.files or []:
        in_info = file.parts[0].endswith(".dist-info")
        if file.parts[0] == ".." or (file.name in _WRITTEN_BY_INSTALLER if in_info else ours):
            continue
        yield file.as_posix(), Path(file.locate())
    if ours:  # Its record doesn't list the code when it is installed from a checkout.
        data = {f"dtdr/_data/{name}": shipped(name) for name in ("models", "device_profiles")}
        for prefix, folder in {"dtdr": Path(__file__).parents[1], **data}.items():
            for path in folder.rglob("*"):
                if prefix == "dtdr" or path.suffix not in _TRAINING_SUFFIXES:
                    yield f"{prefix}/{path.relative_to(folder).as_posix()}", path


def _write_wheel(distribution: metadata.Distribution, folder: Path) -> None:
    tags = message_from_string(distribution.read_text("WHEEL") or "").get_all("Tag")
    files = {name: path for name, path in _files(distribution) if path.is_file() and path.suffix != ".pyc"}
    info = next(
        (
            PurePosixPath(name).parent
            for name in files
            if name.endswith(".dist-info/WHEEL") and name.count("/") == 1
        ),
        None,
    )
    if not tags or info is None:
        raise DtdrError(f"{distribution.name} was not installed from a wheel. Give --wheels.")
    parts = zip(*(tag.split("-") for tag in tags), strict=True)
    tag = "-".join(".".join(sorted(set(part))) for part in parts)
    with WheelFile(folder / f"{info.stem}-{tag}.whl", "w") as wheel:
        for inside, path in sorted(files.items()):
            wheel.write(str(path), inside)
