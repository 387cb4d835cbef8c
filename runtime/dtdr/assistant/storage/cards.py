"""The lines of a vCard, in versions 2.1 to 4.0. Each is read alone, so an odd one hides no other."""

import quopri
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import vobject

from dtdr.assistant.storage import records
from dtdr.errors import DtdrError

LABELS = {"fax": "fax", "cell": "mobile", "mobile": "mobile", "work": "work", "home": "home"}
_READ = re.compile(
    r"(?:[\w-]+\.)?(?:FN|N|NICKNAME|ORG|TITLE|ROLE|NOTE|BDAY|ADR|TEL|EMAIL|X-ABLABEL)[;:]", re.I
)
_BIRTHDAY = re.compile(r"(?:(\d{4})-?|--)(\d\d)-?(\d\d)(?:T.*)?")
# Apple's stand-in for a year that isn't known.
_NO_YEAR = 1604
_ENCODINGS = ("CHARSET", "ENCODING", "QUOTED-PRINTABLE", "8BIT", "VALUE", "LABEL", "X-APPLE-OMIT-YEAR")


@dataclass(frozen=True)
class Line:
    """`written` is the line as the file has it. `fields` are its value's parts, as between semicolons."""

    written: str
    group: str
    name: str
    parameters: list[list[str]]
    fields: list[str]

    @property
    def marks(self) -> list[str]:
        """Its types, such as "work" and "pref"."""
        found = [
            each
            for name, *values in self.parameters
            for each in (values if name.upper() == "TYPE" else [name])
        ]
        return ",".join(found).lower().split(",")

    @property
    def rank(self) -> int:
        """Lowest for the preferred one."""
        stated = _parameter(self.parameters, "PREF")
        return int(stated) if stated.isdecimal() else 1 if "pref" in self.marks else 101


def lines_of(card: str) -> Iterator[Line]:
    for written in filter(_READ.match, records.split_lines(card)):
        is_quoted = "QUOTED-PRINTABLE" in written.partition(":")[0].upper()
        text = records.unfold(re.sub(r"=\r?\n", "", written) if is_quoted else written)
        try:
            name, parameters, value, group = vobject.base.parseLine(text)
            content = value.encode(errors=records.KEEP_BYTES)
            content = quopri.decodestring(content) if is_quoted else content
            value = content.decode(_parameter(parameters, "CHARSET") or "utf-8", errors="replace")
        except (vobject.base.VObjectError, LookupError):
            continue
        fields = [
            records.unescaped(field).strip()
            for field in re.findall(r"((?:\\.|[^;\\])*)\\?(?:;|\Z)", value, re.S)
        ]
        yield Line(written, (group or "").lower(), name.upper(), parameters, fields)


def written(card: str, name: str, fields: list[str], *, like: Line | None = None, types: str = "") -> str:
    """A line for this card, with the group and the types of the one that it is `like`."""
    is_old = records.value(card, "VERSION") == "2.1"
    value = ";".join(map(records.escaped, fields))
    head = [f"{like.group}.{name}" if like and like.group else name]
    for key, *values in like.parameters if like else []:
        if key.upper() not in _ENCODINGS:
            quoted = [f'"{each}"' if re.search("[;:,]", each) else each for each in values]
            head.append(f"{key}={','.join(quoted)}" if values else key)
    head += [types if is_old else f"TYPE={types}"] if types else []
    if not is_old:
        return records.folded(f"{';'.join(head)}:{value}")
    # Version 2.1 escapes no commas, and is ASCII unless a line says otherwise.
    value = value.replace("\\,", ",").replace("\\n", " ")
    return f"{';'.join(head + ([] if value.isascii() else ['CHARSET=UTF-8']))}:{value}"


def replaced(card: str, old: Line | None, new: str) -> str:
    """With `new` in the place of `old`. Either may be missing."""
    if old is None:
        return records.with_lines(card, [new] if new else [])
    newline = "\r\n" if "\r\n" in card else "\n"
    lines = records.split_lines(card)
    place = lines.index(old.written)
    lines[place : place + 1] = [new.replace("\r\n", newline)] if new else []
    return newline.join(lines)


def birthday_shown(line: Line) -> str:
    match = _BIRTHDAY.fullmatch(line.fields[0])
    try:
        day = _day(match) if match else None
    except ValueError:
        day = None
    if day is None:
        return line.fields[0]
    has_year = str(day.year) not in (str(_NO_YEAR), _parameter(line.parameters, "X-APPLE-OMIT-YEAR"))
    return f"{day.day} {day:%B}" + (f" {day.year}" if has_year else "")


def birthday_line(card: str, birthday: date | str) -> str:
    """`birthday` is a date, or text such as "--05-17" if the year isn't known."""
    match = _BIRTHDAY.fullmatch(str(birthday)[:10])
    try:
        if not match:
            raise ValueError(birthday)
        day = _day(match)
    except ValueError as error:
        raise DtdrError(f"{birthday} is not a date.") from error
    if records.value(card, "VERSION") == "4.0":
        return f"BDAY:{'--' if day.year == _NO_YEAR else day.year}{day:%m%d}"
    return f"BDAY{f';X-APPLE-OMIT-YEAR={_NO_YEAR}' if day.year == _NO_YEAR else ''}:{day.isoformat()}"


def _day(match: re.Match[str]) -> date:
    return date(int(match[1] or 0) or _NO_YEAR, int(match[2]), int(match[3]))


def _parameter(parameters: list[list[str]], name: str) -> str:
    return next((values[0] for key, *values in parameters if key.upper() == name and values), "")
