"""The files that requests were recorded to, so that a later undo can take its request out of them."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from dtdr.assistant.storage.journal import locked
from dtdr.errors import DtdrError
from dtdr.files import read_json, write_atomically
from dtdr.tools.record_file import RecordFile

VERSION = 1

_NAME = "recorded.json"
_KEPT_FILES = 20

log = logging.getLogger(__name__)


def note_record_file(state: Path, file: Path) -> None:
    with locked(state):
        if str(file) not in (files := _noted(state)):
            noted = {"version": VERSION, "files": [*files, str(file)][-_KEPT_FILES:]}
            write_atomically(state / _NAME, json.dumps(noted).encode())


def withdraw_recorded(state: Path, request: str) -> None:
    for file in _noted(state):
        try:
            RecordFile(Path(file)).withdraw(request)
        except OSError as error:
            log.warning("The request is still recorded in %s: %s.", file, error.strerror)


def _noted(state: Path) -> list[str]:
    with suppress(DtdrError, TypeError, KeyError):
        if (noted := read_json(state / _NAME))["version"] == VERSION:
            return [str(file) for file in noted["files"]]
    return []
