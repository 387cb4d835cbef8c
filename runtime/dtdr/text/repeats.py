"""Repetitions in English text, as iCalendar rules: "every other Friday", "on weekdays until June"."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from dtdr.text import date_words
from dtdr.text.dates import find_times
from dtdr.text.numbers import MONTH

_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_CODES = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_FREQUENCIES = {"d": "DAILY", "w": "WEEKLY", "f": "WEEKLY", "m": "MONTHLY", "y": "YEARLY", "a": "YEARLY"}
_MORE_DAYS = rf"(?:(?:,? and (?:every |on )?|, ?| & |/| ){_WEEKDAY}s?\b)*"
_FULL_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
# "Between Monday and Thursday" is a range.
_LISTED_DAYS = rf"(?<!between )(?:{_WEEKDAY}, )*{_WEEKDAY},? (?:and|&) (?:on )?{_WEEKDAY}\b"
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)?|{date_words.ORDINAL})"
# The first that fits at a place counts.
_FORMS = [
    rf"(?:the|every) (?P<place>{'|'.join(_PLACES)}) (?P<placed>{_WEEKDAY}|day) of (?:every|each|the) month",
    rf"(?:the|every) (?P<day_of_month>\d\d?(?:st|nd|rd|th)|{date_words.ORDINAL}) of (?:every|each) month",
    rf"(?<!from )(?:every )?(?P<from_day>{_WEEKDAY}) ?(?:to|through|-) ?(?P<to_day>{_WEEKDAY})(?= at |\W*$)",
    r"(?:every|each) (?P<set>weekday|work ?day|working day|weekend)",
    r"(?P<sets>weekday|weekend)(?:s|(?= alarm| reminder))",
    rf"(?P<dated>every)(?= (?:{MONTH} (?:the )?{_NTH}|{_NTH} (?:of )?{MONTH})\b)",
    r"every single day|(?:seven|7) days a week",
    rf"(?:every|each) (?:(?P<other>other|second) |(?P<count>{date_words.COUNT}) )?(?:(?P<unit>day|week|fortnight"
    rf"|month|year)s?|(?P<days>{_WEEKDAY}s?\b{_MORE_DAYS})|(?=morning|afternoon|evening|night))",
    rf"(?P<plural>{_FULL_WEEKDAY}s\b{_MORE_DAYS})",
    rf"(?P<listed>{_LISTED_DAYS})",
    r"once a (?P<once>day|week|month|year)",
    r"(?P<adverb>daily|everyday|weekly|fortnightly|biweekly|monthly|yearly|annual(?:ly)?)",
]
_REPEAT = re.compile(rf"(?:\bon )?\b(?:{'|'.join(_FORMS)})\b(?!['’]s)", re.IGNORECASE)
_ENDING = re.compile(
    rf"\b(?:for (?:the next )?(?P<count>{date_words.COUNT}) (?P<unit>day|week|month|year)s?"
    rf"|(?:for )?(?P<times>{date_words.COUNT}) (?:times|sessions|occurrences)"
    r"|(?P<until>until|till|through|ending(?: on| in)?|up to) |(?:in|during) (?=[a-z]{3,9}\W*$)"
    r"|(?=this (?:week|month)\b))",
    re.IGNORECASE,
)
_REPEATING = re.compile(r"\b(?:repeat(?:s|ing|ed|edly)?|re(?:oc)?cur(?:s|ring)?)\b", re.IGNORECASE)
_EXCEPT = re.compile(
    rf"\b(?:except|but not|apart from|other than) (?:on |for |at )?(?:the )?"
    rf"(weekends?|{_FULL_WEEKDAY}s?\b{_MORE_DAYS})",
    re.IGNORECASE,
)
_END_OF = re.compile(r"(?:the )?end of (?=[a-z]{3})(?!the|this|next)", re.IGNORECASE)


@dataclass(frozen=True)
class Repeat:
    """`pattern` is an RRULE with no end, or "" if only an end was said. `places` are where its words stand."""

    pattern: str
    places: tuple[tuple[int, int], ...]
    times: int = 0
    lasting: relativedelta | None = None
    last_day: date | None = None

    def rule(self, start: date) -> str:
        """The whole RRULE, for a series that begins on this day."""
        last = start + self.lasting - timedelta(days=1) if self.lasting else self.last_day
        ending = f";COUNT={self.times}" if self.times else f";UNTIL={last:%Y%m%d}" if last else ""
        return self.pattern + ending


def find_repeat(text: str, now: datetime, *, end_alone: bool = False) -> Repeat | None:
    """An end such as "for six weeks" counts only beside a repetition, unless `end_alone`."""
    if (spared := _EXCEPT.search(text)) and _REPEAT.search(text):
        return _without_days(text, spared, now)
    found = list(_REPEAT.finditer(text))
    # "A weekly call on Mondays" says it twice, and the days say more.
    patterns = sorted(map(_pattern, found), key=lambda pattern: ("BY" in pattern, "INTERVAL" in pattern))
    pattern, places = patterns[-1] if found else "", tuple(match.span() for match in found)
    if "INTERVAL" not in pattern and any("INTERVAL=2" in each for each in patterns):
        pattern += ";INTERVAL=2"
    for ending in _ENDING.finditer(text) if found or end_alone else ():
        if any(begin < ending.start() < end for begin, end in places):  # "Monday through Friday."
            continue
        if ending["times"]:
            return Repeat(pattern, (*places, ending.span()), times=int(date_words.number(ending["times"])))
        if ending["unit"]:
            lasting = relativedelta(**{f"{ending['unit'].lower()}s": int(date_words.number(ending["count"]))})  # type: ignore[arg-type]
            return Repeat(pattern, (*places, ending.span()), lasting=lasting)
        if last := last_day(text[ending.end() :], now):
            return Repeat(pattern, (*places, (ending.start(), ending.end() + last[1])), last_day=last[0])
    # "On Monday and Thursday" is once on each, unless it is said of a repetition.
    is_once_each = not (end_alone or words_of_repeating(text)) and all(match["listed"] for match in found)
    return Repeat(pattern, places, times=(pattern.count(",") + 1) * is_once_each) if found else None


def each_day(text: str) -> list[str]:
    """`text` once for each day of its "Monday and Thursday"."""
    listed = next((match for match in _REPEAT.finditer(text) if match["listed"]), None)
    if listed is None:
        return [text]
    begin, end = listed.span("listed")
    return [text[:begin] + day + text[end:] for day in re.findall(_WEEKDAY, listed["listed"], re.IGNORECASE)]


def with_exception(words: str, request: str, rule: str) -> str:
    """`words` with the request's "except on Fridays". Where they are only its days, `rule` says the rest."""
    spared = _EXCEPT.search(request)
    if not spared or spared[0] in words:
        return words
    rest = words.replace(spared[1], "")
    return f"{rest if _REPEAT.search(rest) else in_words(rule or 'FREQ=DAILY')} {spared[0]}"


def words_of_repeating(text: str) -> list[tuple[int, int]]:
    """Where it says that something repeats, without saying how often."""
    return [found.span() for found in _REPEATING.finditer(text)]


def last_day(text: str, now: datetime) -> tuple[date, int] | None:
    """The last day of the date or the month that `text` begins with, and how many characters name it."""
    skipped = match.end() if (match := _END_OF.match(text)) else 0
    for lead in ("", "in ", "on "):
        phrase = next(iter(find_times(lead + text[skipped:], now)), None)
        if phrase and phrase.has_day and phrase.begin <= len(lead):
            day = (phrase.until - timedelta(seconds=1) if phrase.until else phrase.start).date()
            return day, skipped + phrase.end - len(lead)
    return None


def without_end(rule: str) -> str:
    return re.sub(r";(?:COUNT|UNTIL)=\w+", "", rule)


def in_words(rule: str) -> str:
    """Such as "every 2 weeks on Monday, until 30 June 2027"."""
    parts = dict(part.partition("=")[::2] for part in rule.upper().split(";"))
    unit = {"DAILY": "day"}.get(parts.get("FREQ", ""), parts.get("FREQ", "").lower().removesuffix("ly"))
    interval = parts.get("INTERVAL", "1")
    text = f"every {unit}" if interval == "1" else f"every {interval} {unit}s"
    days = re.findall(r"([-+]?\d*)(MO|TU|WE|TH|FR|SA|SU)", parts.get("BYDAY", ""))
    ordinals = {str(number): f"the {word} " for word, number in _PLACES.items()}
    named = ", ".join(
        ordinals.get(place, "") + date_words.WEEKDAYS[_CODES.index(code)] for place, code in days
    )
    named = "weekday" if [code for _, code in days] == _CODES[:5] else " and ".join(named.rsplit(", ", 1))
    if text == "every week" and len(days) > 1 and parts.get("COUNT") == str(len(days)):
        return f"once each on {named}"
    if named:
        text = f"every {named}" if text == "every week" else f"{text} on {named}"
    if "COUNT" in parts:
        text += f", {parts['COUNT']} times"
    if re.match(r"\d{8}", parts.get("UNTIL", "")):
        last = date.fromisoformat(parts["UNTIL"][:8])
        text += f", until {last.day} {last:%B %Y}"
    return text


def _without_days(text: str, spared: re.Match[str], now: datetime) -> Repeat:
    """For "every day except Sunday". Beside a rule that isn't one of weekdays, the exception stays unread."""
    rest = _EXCEPT.sub(lambda words: " " * len(words[0]), text)
    repeat = find_repeat(rest, now) or Repeat("FREQ=DAILY", ())
    weekly = re.fullmatch(r"FREQ=(?:DAILY|WEEKLY;BYDAY=([A-Z,]+))", repeat.pattern)
    names = spared[1].lower()
    gone = _CODES[5:] if "weekend" in names else [_code(day) for day in re.findall(_WEEKDAY, names)]
    days = [day for day in _CODES if weekly and day in (weekly[1] or _CODES) and day not in gone]
    if not days:
        return repeat
    return replace(
        repeat, pattern=f"FREQ=WEEKLY;BYDAY={','.join(days)}", places=(*repeat.places, spared.span())
    )


def _pattern(match: re.Match[str]) -> str:
    said = {name: text.lower() for name, text in match.groupdict().items() if text}
    if "place" in said:
        place = _PLACES[said["place"]]
        by = f"BYMONTHDAY={place}" if said["placed"] == "day" else f"BYDAY={place}{_code(said['placed'])}"
        return f"FREQ=MONTHLY;{by}"
    if "dated" in said:
        return "FREQ=YEARLY"
    if "day_of_month" in said:
        return f"FREQ=MONTHLY;BYMONTHDAY={date_words.day_number(said['day_of_month'])}"
    names = said.get("days") or said.get("plural") or said.get("listed", "")
    days = [_code(day) for day in re.findall(_WEEKDAY, names)]
    if "from_day" in said:
        first, last = (date_words.weekday_number(said[edge]) for edge in ("from_day", "to_day"))
        days = [_CODES[(first + step) % 7] for step in range((last - first) % 7 + 1)]
    if named_set := said.get("set") or said.get("sets"):
        days = _CODES[5:] if named_set == "weekend" else _CODES[:5]
    unit = "week" if days else said.get("unit") or said.get("once") or said.get("adverb") or "day"
    is_every_second = "other" in said or unit.startswith(("fort", "bi"))
    interval = 2 if is_every_second else max(int(date_words.number(said.get("count", "1"))), 1)
    frequency = _FREQUENCIES[unit.removeprefix("every").removeprefix("bi")[0]]
    return (
        f"FREQ={frequency}"
        + (f";INTERVAL={interval}" if interval > 1 else "")
        + (f";BYDAY={','.join(dict.fromkeys(days))}" if days else "")
    )


def _code(weekday: str) -> str:
    return _CODES[date_words.weekday_number(weekday)]
