"""Cuts vCard and iCalendar files into records, without parsing them.

A parser needs seconds for 10,000 records, so look-ups sift the text and parse only what is left.
Edits replace single lines, which keeps every other byte of the file.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dtdr.assistant.storage.workspace import Workspace
from dtdr.errors import DtdrError

_FOLD = re.compile(r"\r?\n[ \t]")


class Record(NamedTuple):
    path: str
    text: str


@cache
def _marks(kind: str) -> re.Pattern[str]:
    return re.compile(rf"\n(?:(BEGIN)|END):{kind}[ \t]*(?=[\r\n]|\Z)", re.IGNORECASE)


def cut(text: str, kind: str) -> list[str]:
    """Each BEGIN:kind to its END:kind. Raises ValueError if they don't pair up."""
    marks = list(_marks(kind).finditer("\n" + text))
    begins, ends = marks[::2], marks[1::2]
    if len(begins) != len(ends) or not all(mark[1] for mark in begins) or any(mark[1] for mark in ends):
        raise ValueError(f"a BEGIN:{kind} or END:{kind} line is missing")
    return [text[begin.start() : end.end() - 1] for begin, end in zip(begins, ends, strict=True)]


def scan(workspace: Workspace, folder: Path, suffix: str, kind: str) -> Iterator[Record]:
    outer = "VCARD" if kind == "VCARD" else "VCALENDAR"
    for path, text in workspace.texts(folder, (suffix,)):
        try:
            records = cut(text, kind)
            if "\n" not in text.strip():
                raise ValueError("its lines end in neither LF nor CRLF" if text.strip() else "it is empty")
            if not text[-200:].rstrip().upper().endswith(f"END:{outer}"):
                raise ValueError(f"it doesn't finish with END:{outer}")
        except ValueError as error:
            workspace.skip(path, str(error))
            continue
        for record in records:
            yield Record(path, record)


def trimmed(text: str) -> str:
    """Without spaces at the ends of lines, which the parser rejects after a date. A folded line keeps them."""
    return re.sub(r"(?<![ \t])[ \t]+(?=\r?\n[^ \t]|\Z)", "", text)


def unfold(text: str) -> str:
    return _FOLD.sub("", text)


@cache
def _lines(names: str) -> re.Pattern[str]:
    return re.compile(rf'\n(?:{names})(?:;(?:"[^"\n]*"|[^":\n])*)?:([^\r\n]*)', re.IGNORECASE)


def values(text: str, names: str) -> list[str]:
    """The raw values of the properties that `names`, such as "FN|N", matches in unfolded text."""
    return _lines(names).findall(text)


def value(text: str, name: str) -> str:
    match = _lines(name).search(text)
    return match[1].strip() if match else ""


def with_lines(text: str, lines: list[str], without: tuple[str, ...] = ()) -> str:
    """The record less its own `without` properties, plus `lines`. An alarm inside it keeps its own."""
    newline = "\r\n" if "\r\n" in text else "\n"
    first, *body, last = re.split(r"\r?\n(?![ \t])", text)
    kept: list[str] = []
    depth, place = 0, None
    for line in body:
        name = re.split("[;:]", line, maxsplit=1)[0].upper()
        if name == "BEGIN" and place is None:
            place = len(kept)
        depth += (name == "BEGIN") - (name == "END")
        if depth or name not in without:
            kept.append(line)
    place = len(kept) if place is None else place
    added = [line.replace("\r\n", newline) for line in lines]
    return newline.join([first, *kept[:place], *added, *kept[place:], last])


def swap(workspace: Workspace, record: Record, replacements: list[str]) -> None:
    """Put other records, or none, in the place of this one."""

    def rewrite(text: str) -> str:
        before, found, after = text.partition(record.text)
        if not found:
            raise DtdrError(f"That entry of {record.path} was changed in the meantime. Ask again.")
        newline = "\r\n" if after.startswith("\r") else "\n"
        return before + newline.join(replacements) + (after if replacements else after.removeprefix(newline))

    workspace.change(record.path, rewrite)
