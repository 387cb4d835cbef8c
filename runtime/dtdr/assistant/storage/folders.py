"""Where each kind of data lives, and which files in there may be touched."""

import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from dtdr.errors import DtdrError
from dtdr.files import read_text

SETTINGS_VERSION = 1


@dataclass(frozen=True)
class Folders:
    """`state` holds the assistant's own records: undo history, what it learned, chat history."""

    contacts: Path
    calendar: Path
    notes: Path
    outbox: Path
    files: Path
    state: Path

    @classmethod
    def under(cls, home: Path) -> "Folders":
        """`home/data/...`, except where `home/assistant.toml` points elsewhere."""
        home = home.absolute()
        kinds = [field.name for field in fields(cls) if field.name != "state"]
        folders = cls(**{kind: home / "data" / kind for kind in kinds}, state=home / "assistant")
        return replace(folders, **_configured(home / "assistant.toml", kinds))


def _configured(path: Path, kinds: list[str]) -> dict[str, Path]:
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DtdrError(f"{path} is not valid TOML: {error}. Put Windows paths in single quotes.") from error
    if str(settings.pop("version", SETTINGS_VERSION)) != str(SETTINGS_VERSION):
        raise DtdrError(f"{path} is for another version of dtdr, which reads version {SETTINGS_VERSION}.")
    chosen = settings.pop("folders", {})
    if settings or not isinstance(chosen, dict):
        raise DtdrError(f"{path} may only hold `version` and a [folders] table.")
    found = {}
    for kind, value in chosen.items():
        if kind not in kinds or not isinstance(value, str) or not value.strip():
            raise DtdrError(f"{path}: `{kind}` must be one of {', '.join(kinds)}, set to a path in quotes.")
        found[kind] = path.parent / Path(value).expanduser()
        if not found[kind].is_dir():
            raise DtdrError(f"{path}: the {kind} folder {found[kind]} doesn't exist.")
    return found


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def walk(folder: Path) -> Iterator[str]:
    """The files under `folder`, less hidden ones and links that lead out. Paths would cost twice the time."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(".")]
        except FileNotFoundError:
            continue
        except OSError as error:
            raise DtdrError(f"Can't open the folder {error.filename}: {error.strerror}.") from error
        for entry in entries:
            if entry.is_symlink():
                if os.path.isfile(entry) and is_inside(Path(entry), folder):  # noqa: PTH113
                    yield entry.path
            elif entry.is_file():
                yield entry.path
            elif entry.is_dir() and os.access(entry, os.R_OK):
                waiting.append(entry.path)
