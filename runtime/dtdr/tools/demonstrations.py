"""Demonstrations: requests with the calls that serve them."""

import difflib
import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import parse_json, read_text
from dtdr.tools.references import escape, map_strings, mentioned, sole_reference, strings_in
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import is_transcript, transcript_records

FORMAT_VERSION = 1
MAX_CALLS = 100

_PRICE = re.compile(r"\$\d+(?:[.,]\d|[kKmM]\b)")


@dataclass(frozen=True)
class Demonstration:
    """`unlabelled` holds the indexes, from 0, of the calls whose arguments the source doesn't give."""

    query: str
    calls: list[Call]
    unlabelled: frozenset[int] = frozenset()
    # Its file and line, for messages.
    place: str = field(default="", compare=False)

    @property
    def asked_for(self) -> list[Call]:
        """Its calls, less those that only look a value up for another."""
        used = {number for call in self.calls for number in mentioned(call.arguments)}
        return [call for number, call in enumerate(self.calls, 1) if number not in used]


def read_demonstrations(path: str | os.PathLike[str], tools: Iterable[Tool]) -> list[Demonstration]:
    """Read JSON lines, or one JSON document, of demonstrations or of OpenAI chat transcripts."""
    path, names = Path(path), {tool.name for tool in tools}
    demonstrations = []
    for place, entry in _entries(path):
        try:
            records = transcript_records(entry["messages"]) if is_transcript(entry) else [entry]
            parsed = [parse_demonstration(record, names) for record in records]
            demonstrations += [replace(demo, place=f"{path}, {place}") for demo in parsed]
        except DtdrError as error:
            raise DtdrError(f"{path}, {place}: {error}") from error
        except RecursionError as error:
            raise DtdrError(f"{path}, {place}: the arguments are nested too deep.") from error
    if not demonstrations:
        raise DtdrError(f"{path} holds no demonstrations.")
    return demonstrations


def labelled_line(record: dict[str, Any], source: str) -> bytes:
    """A demonstration that a model labelled, as a line of a file, without the line end."""
    entry = {**record, "labels": f"model-labelled, {source}", "format_version": FORMAT_VERSION}
    # Half a surrogate pair, which a terminal or a client may send, becomes its JSON escape.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace")


def request_key(query: str) -> str:
    """Equal for requests that differ only in letter case, spacing, and how accents and apostrophes are typed."""
    return " ".join(unicodedata.normalize("NFC", query).casefold().replace("’", "'").split())


def is_one_document(text: str) -> bool:
    """Whether a file holds a JSON list or an indented object, and not an object a line."""
    first_line = text.lstrip().partition("\n")[0].strip()
    return first_line == "{" or first_line.startswith("[")


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(path)
    # Not splitlines(), which also breaks at separators that JSON allows inside strings.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if is_one_document(text):
        document = parse_json(text, path)
        entries = document if isinstance(document, list) else [document]
        if entries and isinstance(entries[0], dict) and "role" in entries[0]:
            entries = [{"messages": entries}]
        yield from ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
    else:
        yield from ((f"line {number}", parse_json(line, path, number)) for number, line in lines)


def parse_demonstration(record: Any, names: Collection[str]) -> Demonstration:
    """`names` are the tools that it may call."""
    version = record.get("format_version") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DtdrError(
            f"this is format {version}, and this dtdr reads up to {FORMAT_VERSION}. Upgrade dtdr."
        )
    if not isinstance(record, dict) or not isinstance(record.get("calls"), list):
        raise DtdrError('expected an object with "query" and a list of "calls", or with "messages".')
    query, given = record.get("query"), record["calls"]
    if not isinstance(query, str) or not query.strip():
        raise DtdrError('"query" must be the text of a request.')
    if len(given) > MAX_CALLS:
        raise DtdrError(f"a demonstration holds at most {MAX_CALLS} calls.")
    calls = [_call(entry, number, query, names) for number, entry in enumerate(given, 1)]
    if not any(call.needs for call in calls) and all(entry.get("needs") is None for entry in given):
        calls = [_waiting_for(call, [index] if index else []) for index, call in enumerate(calls)]
    unlabelled = frozenset(index for index, entry in enumerate(given) if entry.get("arguments") is None)
    return Demonstration(query, calls, unlabelled)


def _call(entry: Any, number: int, query: str, names: Collection[str]) -> Call:
    if not isinstance(entry, dict) or not isinstance(name := entry.get("name"), str):
        raise DtdrError(f'call {number} must be an object with a "name".')
    if name not in names:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, names, 1))
        raise DtdrError(f"call {number} uses the unknown tool {name!r}.{hint}")
    arguments, needs = entry.get("arguments"), entry.get("needs")
    if not isinstance(arguments, dict | None):
        raise DtdrError(f'the "arguments" of call {number} must be an object.')
    if needs is None:
        return _with_inferred_needs(name, arguments or {}, number, query)
    if not isinstance(needs, list) or any(type(need) is not int for need in needs):
        raise DtdrError(f'the "needs" of call {number} must be a list of call numbers, such as [1].')
    if wrong := [need for need in needs if not 1 <= need < number]:
        raise DtdrError(
            f"call {number} needs call {wrong[0]}, but can only need earlier calls, counted from 1."
        )
    return Call(name, arguments or {}, sorted(set(needs)))


def _with_inferred_needs(name: str, arguments: dict[str, Any], number: int, query: str) -> Call:
    """Inside longer text, `$N` is money when the request says it too, or when it goes on like a price."""

    def references(text: str) -> list[int]:
        money = [] if sole_reference(text) else mentioned(query)
        return [n for n in mentioned(_PRICE.sub("", text)) if n < number and n not in money]

    needs = sorted({need for text in strings_in(arguments) for need in references(text)})
    return Call(name, map_strings(arguments, lambda t: t if references(t) else _as_money(t, needs)), needs)


def _waiting_for(call: Call, needs: list[int]) -> Call:
    return Call(call.name, map_strings(call.arguments, lambda text: _as_money(text, needs)), needs)


def _as_money(text: str, needs: list[int]) -> str:
    return escape(text, needs) if set(mentioned(text)) & set(needs) else text
