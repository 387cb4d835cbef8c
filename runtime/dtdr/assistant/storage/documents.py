"""Notes and other files, found by name and read as text."""

import io
import logging
import os
from pathlib import Path

from dtdr.assistant.matching import best_matches, fold
from dtdr.assistant.storage.workspace import Workspace
from dtdr.errors import DtdrError

NOTE_SUFFIXES = (".md", ".txt", ".markdown")
MAX_PDF_PAGES = 300


def title_of(path: str) -> str:
    return path.rpartition(os.sep)[2].rsplit(".", 1)[0]


def find_notes(workspace: Workspace, phrase: str) -> list[str]:
    return _named(phrase, workspace.paths(workspace.folders.notes, NOTE_SUFFIXES), workspace.folders.notes)


def find_files(workspace: Workspace, phrase: str) -> list[str]:
    return _named(phrase, workspace.paths(workspace.folders.files), workspace.folders.files)


def _named(phrase: str, paths: list[str], folder: Path) -> list[str]:
    def inner(path: str) -> str:
        return path[len(str(folder)) :].replace(os.sep, "/")

    wanted = fold(phrase).replace("\\", "/").removeprefix("./")
    if phrase in paths:
        return [phrase]
    if wanted.startswith(("/", "~")) or "../" in wanted:
        raise DtdrError(f"{phrase} is outside the folders that I may open.")
    exact = [path for path in paths if fold(inner(path)).endswith(f"/{wanted}")] if "." in wanted else []
    return exact or best_matches(phrase, paths, title_of, inner, sift=inner)


def text_of(workspace: Workspace, path: str) -> str:
    if not path.lower().endswith(".pdf"):
        text = workspace.read(path)
        if "\0" in text:
            raise DtdrError(f"{path} is neither text nor a PDF.")
        return text.replace("\r\n", "\n").strip()
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    content = io.BytesIO(workspace.read_bytes(path))
    try:
        pages = pypdf.PdfReader(content).pages
        if len(pages) > MAX_PDF_PAGES:
            raise DtdrError(f"{path} is longer than the limit of {MAX_PDF_PAGES} pages.")
        text = "\n\n".join(page.extract_text() for page in pages).strip()
    except DtdrError:
        raise
    except Exception as error:  # pypdf raises built-in errors of many kinds on broken files
        raise DtdrError(f"{path} is damaged or has a password: {error}.") from error
    if not text:
        raise DtdrError(f"{path} holds no text. It may be a scan.")
    return text
