"""Dates and times as arguments. Code works them out from the user's words: models get them wrong."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from dtdr.planning.conversation import Conversation
from dtdr.tools.references import strings_in
from dtdr.tools.schema import alternatives, types_of
from dtdr.tools.tool import Tool

if TYPE_CHECKING:
    from dtdr.dates import TimePhrase

DEFAULT_DURATION = timedelta(hours=1)

_FORMATS = {"date": "%Y-%m-%d", "date-time": "%Y-%m-%dT%H:%M:%S%z", "time": "%H:%M:%S%z"}
_DAY, _CLOCK = r"(?:yyyy|mm|dd)([-/.])(?:mm|dd)\1(?:yyyy|dd)", r"hh:mm(?::ss)?(?: ?am/pm)?"
_LAYOUT = re.compile(rf"{_DAY}(?:[ T]{_CLOCK})?|{_CLOCK}", re.IGNORECASE)
_RANGE = re.compile(rf"\W*(?:to)?\W*{_DAY}", re.IGNORECASE)
_FIELDS = {"hh:mm": "%H:%M", "yyyy": "%Y", "mm": "%m", "dd": "%d", "ss": "%S", "am/pm": "%p", "t": "T"}
_TIMELY = re.compile(r"(?<![a-z])(?:date|time|day|due|when|deadline|start|end)|[a-z](?:Date|Time)")
_ENDING = re.compile(r"(?<![a-z])(?:end|until|to(?![a-z])|return|check.?out|drop.?off|finish)", re.IGNORECASE)
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:19|20)\d\d(?=[-/]|\b(?<=[ /.]\d{4}))")
_STATED_TODAY = re.compile(
    r"(?:today|current (?:date|time))\D{0,30}(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)", re.I
)


def states_date_layout(text: str) -> bool:
    return bool(_LAYOUT.search(text))


def date_layout(tool: Tool, name: str) -> str | None:
    """The parameter's strftime layout, if its schema or the descriptions state one."""
    schema = tool.properties[name]
    if "string" not in types_of(schema, tool.parameters) or "enum" in schema:
        return None
    for shape in alternatives(schema, tool.parameters):
        if shape.get("format") in _FORMATS:
            return _FORMATS[shape["format"]]
    stated = _LAYOUT.search(schema.get("description", ""))
    if not stated and _TIMELY.search(name):
        stated = _LAYOUT.search(tool.description, max(tool.description.find(name), 0))
    if not stated or _RANGE.match(stated.string, stated.end()):
        return None
    layout = re.sub("|".join(_FIELDS), lambda field: _FIELDS[field[0]], stated[0].lower())
    return layout.replace("%H", "%I") if "%p" in layout else layout


def date_value(tool: Tool, name: str, conversation: Conversation, arguments: dict[str, Any]) -> str | None:
    """The time that the request gives for this parameter. `arguments` are the call's others so far."""
    if not (layout := date_layout(tool, name)):
        return None
    request = conversation.current.request
    phrases = [
        phrase
        for phrase in _phrases(request, _now(conversation))
        if (phrase.has_day and "%d" in layout) or (phrase.has_clock and "%M" in layout)
    ]

    shown = partial(_shown, layout=layout)
    own = set(strings_in(arguments))
    used = own.union(*(strings_in(call.arguments) for call in conversation.current.calls))
    fresh = [phrase for phrase in phrases if shown(phrase.start) not in used]
    begun = next((phrase for phrase in phrases if shown(phrase.start) in own), None)
    if begun and _ENDING.search(name):
        later = next((p for p in fresh if p.begin > begun.begin and p.start > begun.start), None)
        if begun.until or (later and not (begun.has_clock and "%M" in layout and later.has_day)):
            # A range of days ends at the midnight after its last.
            last = begun.until and begun.until - timedelta(days="%M" not in layout and not begun.has_clock)
            return shown(last or later.start)  # type: ignore[union-attr]
        return shown(begun.start + DEFAULT_DURATION) if name in tool.required and "%M" in layout else None
    if name in tool.required and not begun:
        fresh = fresh or phrases
    return shown(min(fresh, key=lambda phrase: _distance(phrase, request, own)).start) if fresh else None


def time_words(conversation: Conversation) -> list[str]:
    request = conversation.current.request
    return [request[phrase.begin : phrase.end] for phrase in _phrases(request, _now(conversation))]


def clock_note(tools: Iterable[Tool], conversation: Conversation) -> str:
    """The date, for the prompt's last line, if a tool takes one that code can't find in the request."""
    now = _now(conversation)
    layouts = [layout for tool in tools for name in tool.required if (layout := date_layout(tool, name))]
    if not layouts or _phrases(conversation.current.request, now):
        return ""
    return f'Today is {now:%A}, written "{_shown(now.replace(hour=9, minute=0), layouts[0])}".'


def _shown(moment: datetime, layout: str) -> str:
    text = moment.astimezone().strftime(layout) if "%z" in layout else moment.strftime(layout)
    return f"{text[:-2]}:{text[-2:]}" if "%z" in layout else text


def _now(conversation: Conversation) -> datetime:
    """The developer's own clock wins over ours."""
    stated = _STATED_TODAY.search(conversation.system)
    try:
        return datetime.fromisoformat(stated[1] if stated else "")
    except ValueError:
        return datetime.now().replace(second=0, microsecond=0)


@lru_cache(4)
def _phrases(request: str, now: datetime) -> list["TimePhrase"]:
    from dtdr.dates import find_times

    phrases = find_times(request, now)
    # In "out on April 15, back on April 22 2023", the year is said once for both.
    years = {int(year) for p in phrases for year in _YEAR.findall(request, p.begin, p.end)}
    if len(years) != 1 or min(years) == now.year:
        return phrases
    then = {phrase.begin: phrase for phrase in find_times(request, datetime(min(years), 1, 1))}
    return [then.get(p.begin, p) if _MONTH.search(request, p.begin, p.end) else p for p in phrases]


def _distance(phrase: "TimePhrase", request: str, values: set[str]) -> int:
    """From the call's other values: in a request for several things, each has its time nearby."""
    spans = [(at, at + len(value)) for value in values if len(value) > 2 and (at := request.find(value)) >= 0]
    return min((max(phrase.begin - end, 2 * (begin - phrase.end), 0) for begin, end in spans), default=0)
