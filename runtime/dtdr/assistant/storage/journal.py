"""Applies a request's edits under a lock, after saving what is needed to undo them.

Every file is replaced atomically, and the undo entry is written first. A killed process
therefore leaves whole files, and whatever it did change can be undone.
"""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dtdr.errors import DtdrError
from dtdr.files import replacing

VERSION = 1
KEPT_ENTRIES = 50
LOCK_WAIT_S = 30

Edit = Callable[[bytes | None], bytes]


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DtdrError(f"Can't read {path}: {error.strerror}.") from error


@contextmanager
def locked(state: Path) -> Iterator[None]:
    try:
        state.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(state / "lock", timeout=LOCK_WAIT_S):
            yield
    except Timeout as error:
        raise DtdrError(f"Another dtdr has held {state / 'lock'} for {LOCK_WAIT_S} s. Try again.") from error
    except OSError as error:
        raise DtdrError(f"Can't write {error.filename or state}: {error.strerror}.") from error


class Journal:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._folder = state / "undo"

    def apply(self, request: str, edits: list[tuple[Path, Edit]]) -> None:
        with locked(self._state):
            edits = [(path.resolve(), edit) for path, edit in edits]
            before = {path: content_of(path) for path, _ in edits}
            after = dict(before)
            for path, edit in edits:
                after[path] = edit(after[path])
            entry = self._record(request, before, after)
            try:
                for path, content in after.items():
                    _put(path, content)
            except BaseException:
                self._revert(entry)
                raise
            for old in self._entries()[:-KEPT_ENTRIES]:
                old.unlink()

    def undo(self, *, skip: bool = False) -> str:
        """Take back the latest request, and return its text. `skip` drops the entry and changes no file."""
        with locked(self._state):
            entries = self._entries()
            if not entries:
                raise DtdrError("There is nothing to undo.")
            if skip:
                entries[-1].unlink()
                return ""
            return self._revert(entries[-1])

    def _entries(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 9 + ".zip"))

    def _record(
        self, request: str, before: dict[Path, bytes | None], after: dict[Path, bytes | None]
    ) -> Path:
        number = max((int(entry.stem) for entry in self._entries()), default=0) + 1
        entry = self._folder / f"{number:09}.zip"
        files = [[str(path), _digest(before[path]), _digest(after[path])] for path in before]
        with replacing(entry) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(
                "entry.json", json.dumps({"version": VERSION, "request": request, "files": files})
            )
            for index, content in enumerate(before.values()):
                archive.writestr(str(index), content or b"", compresslevel=1)
        return entry

    def _revert(self, entry: Path) -> str:
        advice = "Run `dtdr undo --skip` to keep things as they are and reach older changes."
        restored = {}
        try:
            with zipfile.ZipFile(entry) as archive:
                record = json.loads(archive.read("entry.json"))
                if record["version"] != VERSION:
                    raise DtdrError(f"{entry} was written by another version of dtdr. {advice}")
                for index, (name, before, after) in enumerate(record["files"]):
                    now = _digest(content_of(Path(name)))
                    if now not in (before, after):
                        raise DtdrError(f"{name} has changed since, and undoing would lose that. {advice}")
                    if now != before:
                        restored[Path(name)] = archive.read(str(index)) if before else None
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise DtdrError(f"{entry} is damaged. {advice}") from error
        for path, content in restored.items():
            _put(path, content)
        entry.unlink()
        return record["request"]


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
        return
    with replacing(path) as scratch:
        scratch.write_bytes(content)
        if path.exists():
            shutil.copymode(path, scratch)
