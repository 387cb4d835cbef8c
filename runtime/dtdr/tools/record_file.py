"""A file of demonstrations that grows by whole lines, while other processes and its owner change it too."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import parse_json, read_text
from dtdr.tools.demonstrations import is_one_document, labelled_line, request_key
from dtdr.tools.transcripts import is_transcript, transcript_records

_SOURCE = "recorded in use"
_PRIVATE = 0o600


class RecordFile:
    """Holds each request once. The line that is there wins, since the user may have corrected it."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self._requests: set[str] = set()
        self._read_at: tuple[int, int, int] | None = None

    def prepare(self) -> None:
        """Create the file, or check that lines may be added to the one that is there."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise DtdrError(f"Can't record to {self.path}: it is not a plain file.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _locked(self.path, "ab+") as file:
                self._catch_up(file)
        except OSError as error:
            raise DtdrError(f"Can't record to {self.path}: {error.strerror}.") from error

    def add(self, record: dict[str, Any], model: str) -> None:
        with _locked(self.path, "ab+") as file:
            self._catch_up(file)
            if request_key(record["query"]) not in self._requests:
                _append(file, labelled_line(record, f"{_SOURCE} with {model}"))
                self._requests.add(request_key(record["query"]))
                self._read_at = _version(file)

    def withdraw(self, request: str) -> None:
        """Take a recorded request out again. Lines from any other source stay."""
        with suppress(FileNotFoundError), _locked(self.path, "rb+") as file:
            lines, start = file.readall().splitlines(keepends=True), 0
            for number, line in enumerate(lines, 1):
                if _records(line, request) and number == len(lines):
                    file.truncate(start)
                elif _records(line, request):
                    # Blanked where it stands, so that a crash can't cost the lines after it.
                    file.seek(start)
                    file.write(b" " * len(line.rstrip(b"\r\n")))
                start += len(line)
        self._read_at = None

    def _catch_up(self, file: FileIO) -> None:
        if (version := _version(file)) != self._read_at:
            self._requests, self._read_at = set(map(request_key, _requests_in(self.path))), version


@contextmanager
def _locked(path: Path, mode: str) -> Iterator[FileIO]:
    """Opened anew for each use, because an editor saves by replacing the file."""
    with FileIO(path, mode, opener=lambda name, flags: os.open(name, flags, _PRIVATE)) as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def _version(file: FileIO) -> tuple[int, int, int]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns


def _append(file: FileIO, line: bytes) -> None:
    """With the file's own line ends. On a full disk, the part that was written is taken back."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 4096, 0))
    tail = file.readall()
    line_end = b"\r\n" if b"\r\n" in tail else b"\n"
    is_mid_line = bool(tail) and not tail.endswith((b"\n", b"\r"))
    unwritten = (line_end if is_mid_line else b"") + line + line_end
    try:
        while unwritten:
            unwritten = unwritten[file.write(unwritten) :]
    except BaseException:
        file.truncate(size)
        raise


def _requests_in(path: Path) -> Iterator[str]:
    text = read_text(path)
    if is_one_document(text):
        raise DtdrError(f"Can't record to {path}: it holds one JSON document, and not an object a line.")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        entry = parse_json(line, path, number)
        if is_transcript(entry):
            with suppress(DtdrError):
                yield from (record["query"] for record in transcript_records(entry["messages"]))
        elif isinstance(entry, dict) and isinstance(entry.get("query"), str):
            yield entry["query"]
        else:
            raise DtdrError(f"Can't record to {path}: line {number} is not a demonstration.")


def _records(line: bytes, request: str) -> bool:
    try:
        entry = json.loads(line)
        return _SOURCE in request_key(entry["labels"]) and request_key(entry["query"]) == request_key(request)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
