"""The English of dates and times: the patterns that `dates` looks for, and what each word means."""

import re
from datetime import date

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta

from dtdr.text.numbers import MONTH, NUMBER_WORDS, SPELT, spelt_value

_UNITS = [word for word, value in NUMBER_WORDS.items() if 1 <= value <= 12]
_DIGIT = "|".join(_UNITS[:9])
_TEENS = "|".join(word for word, value in NUMBER_WORDS.items() if 10 <= value < 20)
_TENS = "|".join(word for word, value in NUMBER_WORDS.items() if value >= 20)
_COUNTS = {
    "a": 1, "an": 1, "half an": 0.5, "half a": 0.5, "a half": 0.5, "half": 0.5, "a quarter of an": 0.25,
    "a couple of": 2, "a couple": 2, "couple of": 2, "a few": 3, "few": 3,
}  # fmt: skip
ORDINALS = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh",
    "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth",
    "nineteenth", "twentieth",
]  # fmt: skip
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_HOLIDAYS = {
    "christmaseve": (12, 24), "christmasday": (12, 25), "boxingday": (12, 26), "newyearseve": (12, 31),
    "christmas": (12, 25), "halloween": (10, 31), "newyearsday": (1, 1), "valentines": (2, 14),
    "stpatricks": (3, 17),
}  # fmt: skip
# As the United States has them.
_MOVING_HOLIDAYS = {
    "thanksgiving": relativedelta(month=11, weekday=TH(4)),
    "memorialday": relativedelta(month=5, day=31, weekday=MO(-1)),
    "laborday": relativedelta(month=9, weekday=MO),
}

# The first hour, the usual hour and the end of each part of the day.
PARTS = {
    "morning": (0, 9, 12), "lunchtime": (11, 12, 14), "afternoon": (12, 15, 18), "evening": (17, 18, 24),
    "night": (17, 20, 24),
}  # fmt: skip
ZONES = {
    name: zone
    for zone, names in {
        "UTC": "UTC GMT Z", "Europe/London": "BST", "Europe/Paris": "CET CEST", "Asia/Tokyo": "JST",
        "America/New_York": "ET EST EDT", "America/Chicago": "CT CST CDT", "America/Denver": "MST MDT",
        "America/Los_Angeles": "PT PST PDT",
    }.items()
    for name in names.split()
}  # fmt: skip

_SPELT = rf"(?:(?:{_TENS})(?:[ -](?:{_DIGIT}))?|{_TEENS}|{_DIGIT})"
COUNT = rf"(?:\d{{1,4}}(?:\.\d+)?|(?:{_SPELT}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})(?=[ -]))"
_LENGTH = (
    rf"(?!an? second \w)(?P<count>{COUNT})(?P<early> and a half)?(?: more| extra)?[ -]?"
    r"(?P<unit>sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|(?<=\d)h|days?|weeks?|fortnight|months?|years?)"
    rf"(?P<half> and a half)?(?: (?:and )?(?P<minutes>\d\d?|{_SPELT}) ?min(?:ute)?s?)?"
    rf"(?: (?:and )?(?P<seconds>\d\d?|{_SPELT}) ?sec(?:ond)?s?)?\b"
)
_MONTH = rf"(?P<month>{MONTH})\b"
ORDINAL = rf"(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)}|thirtieth)"
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)?|{ORDINAL})\b"
_SPELT_YEAR = rf"(?:twenty |two thousand (?:and )?)(?:{_TEENS}|twenty[ -](?:{_DIGIT}))"
_YEAR = rf"(?:,? (?P<year>(?:19|20)\d\d|{_SPELT_YEAR}|(?:this|next) year)\b)?"
_TO = r"(?: ?[-–—] ?| (?:to|until|till?|through|thru) )"
_NO_CLOCK = r"(?![:.]\d| ?[ap]\.?m\b)"

_HOUR = rf"(?:2[0-3]|[01]?\d|{'|'.join(_UNITS)})"
_HALF = r"(?: ?[ap]\.m\b\.?| ?[ap]m\b)"
_MINUTE = (
    r"(?:[:.][0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
    rf"|[ -](?:(?:twenty|thirty|forty|fifty)(?:[ -](?:{_DIGIT}))?|{_TEENS}|oh (?:{_DIGIT}))\b)"
)
_PAST = "five|ten|twenty|twenty[ -]five|5|10|2[05]"
_SPOKEN = rf"(?:half(?: past)?|(?:a )?quarter (?:past|to|after)|(?:{_PAST}) past) {_HOUR}{_HALF}?"
_SURE = (
    rf"(?:{_SPOKEN}|{_HOUR}(?:{_MINUTE}| hundred)?{_HALF}|\d{{3,4}}{_HALF}|{_HOUR} ?o['’]? ?clock{_HALF}?"
    r"|(?:2[0-3]|[01]?\d)(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|h[0-5]\d)"
    r"|(?:12 )?(?:noon|midday|midnight))"
)
_ANY = rf"(?:{_SURE}|{_HOUR}{_MINUTE}?|(?:[01]\d)[0-5]\d)"
_ZONE = rf"(?: ?(?P<zone>(?-i:{'|'.join(ZONES)})))?(?:ish)?(?!\w)"
# A bare number is an hour only where no noun follows: "at 3 with Bo", but not "at 3 Elm Street".
_THEN = (
    r"(?=\s*$|\s*[,;!?)\"”(-]|[.:](?!\d)| (?:on|in|at|to|for|with|and|or|then|that|about|so|please|pls|this"
    r"|next|the|to(?:day|night|mor+ow)|tmrw?|sharp|instead|called|titled|named|every|i|if|but|as|re|thanks"
    r"|until|till?|from|invit\w+|not|is|each|daily|weekdays|starting|actually|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b)"
)
_AFTER_DAY = r"(?:(?<=day )|(?<=morrow )|(?<=tonight )|(?<=morning )|(?<=evening )|(?<=afternoon ))"
_CLOCKS = [
    rf"(?:from )?(?P<clock>{_ANY}){_TO}(?P<until>{_SURE})",
    rf"(?:from |at )?(?P<clock>{_SURE}){_TO}(?P<until>{_ANY})(?={_THEN})",
    rf"(?:from |at |{_AFTER_DAY})(?P<clock>{_ANY}){_TO}(?P<until>{_ANY})(?={_THEN})",
    rf"between (?P<clock>{_ANY}) and (?P<until>{_ANY})(?={_THEN})",
    rf"(?:(?<=\d)T)?(?P<clock>{_SURE})",
    rf"(?:(?:at|around|by|@) ?|{_AFTER_DAY})(?P<clock>{_ANY})(?=(?:ish)?{_THEN})",
    rf"(?P<clock>{_ANY})(?= (?:in the (?:morning|afternoon|evening)|tonight|tomorrow)\b)",
]
_DATES = [
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d|(?<=/)\d\d)\b",
    r"(?:(?<=\bon )|(?<=\bby )|(?<=\bfor )|(?<=\bdue )|(?<=day ))(?P<first>\d\d?)/(?P<second>\d\d?)\b",
    rf"(?<=\bon )(?P<day>{_SPELT}) {_MONTH}{_YEAR}",
    rf"{_MONTH} (?P<day>{_SPELT})(?![ -](?:{_SPELT}|{ORDINAL}|o['’]? ?clock))\b{_NO_CLOCK}(?={_THEN})",
    rf"{_MONTH}\.? (?:the )?(?P<day>{_NTH}){_NO_CLOCK}(?:{_TO}(?P<last>{_NTH}){_NO_CLOCK})?{_YEAR}",
    rf"(?:the )?(?P<day>{_NTH})(?:{_TO}(?:the )?(?P<last>{_NTH}))?(?: of |[ -]){_MONTH}{_YEAR}",
    rf"(?:the )?(?P<day>{_NTH}) of (?P<which>this|next) month",
    rf"(?:the )?(?P<week>{'|'.join(ORDINALS[:4])}|last) week (?:of|in) {_MONTH}{_YEAR}",
    rf"(?:the |(?<=day )|(?<=\bon ))(?P<day>\d\d?(?:st|nd|rd|th)"
    rf"|(?:(?<=\bon )|(?<=on the )|(?<=for the )|(?<=day the )){ORDINAL})(?:{_THEN}|(?= {_SURE}))",
    rf"(?:the )?(?P<nth>{'|'.join(ORDINALS[:4])}|last) (?P<nth_day>{'|'.join(WEEKDAYS)}) (?:of|in) "
    rf"(?:(?P<which>this|next) month|{_MONTH}{_YEAR})",
    rf"(?:in|during|throughout) {_MONTH}(?!\.? \d\d?(?!\d)){_YEAR}",
    r"(?P<holiday>christmas (?:eve|day)|(?:(?<=\bon )|(?<=until )|(?<=till )|(?<=\bis ))"
    r"(?:christmas|halloween|easter(?: sunday)?(?! \w+day)|thanksgiving(?: day)?)"
    r"|boxing day|new year['’]?s (?:eve|day)|(?:valentine|st\.? patrick)['’]?s(?: day|(?= on\b|\W*$))"
    r"|(?:memorial|labor) day)\b" + _YEAR,
]
_OTHERS = {
    "near": r"(?:(?:the )?day (?:after|before) )?(?:today|tonight|tonite|tomm?or+ow|tmrw?|tomoz|yesterday)s?\b"
    r"|this (?:morning|afternoon|evening|lunchtime)\b|last night\b"
    r"|(?<=\bfor )the day\b(?! after| before| of)",
    "weekday": r"(?:(?P<which>next|this|last)(?: coming)? |(?:the )?(?:coming|upcoming) )?(?P<weekday>"
    r"(?:mon|tues|wednes|wedns|wens|thurs|fri|satur|sun)days?|(?:tues?|thu(?:rs?)?|fri|weds)"
    r"|(?:mon|wed|sat|sun)(?=\.?,? (?:at \d|the \d|\d|morning|afternoon|evening|night))"
    r"|(?:(?<=\bon )|(?<=next )|(?<=this )|(?<=[ap]m ))(?:mon|wed|sat|sun))\b(?P<after> after next)?",
    "period": r"(?P<close>(?:the )?end of )?(?P<rest>(?:the )?(?:rest|remainder) of )?"
    r"(?:(?:the )?(?P<which>this|next|last|past|coming"
    rf"|following) |the |my )(?:(?P<count>{COUNT}) )?(?P<unit>weekend|weeks?|months?|year|(?(count)days|(?!)))\b"
    r"(?P<ahead> ahead)?",
    "shift": rf"(?P<in>in (?:about )?)?{_LENGTH}(?(in)(?:['’]? time| from now)?"
    r"|(?: from now|(?P<ago> ago)| from(?= to| (?:mon|tues|wednes|thurs|fri|satur|sun)day)))",
    "length": rf"(?:for|lasting) (?:about )?{_LENGTH}",
    "part": r"(?:in the |first thing in the |at )?(?:morning|afternoon|evening|night|lunchtime)\b",
}


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![\w$€£/.:])|(?=T\d))(?:{pattern})", re.IGNORECASE)


PIECES = [
    *(("date", _compile(pattern)) for pattern in _DATES),
    *(("clock", _compile(rf"(?=(?:.{{0,6}}(?P<named>midnight))?){pattern}{_ZONE}")) for pattern in _CLOCKS),
    *((kind, _compile(pattern)) for kind, pattern in _OTHERS.items()),
]
_EVENING_OCCASIONS = "dinner|supper|drinks|party|concert|movie"
OCCASION = re.compile(rf"\b(?:{_EVENING_OCCASIONS}|breakfast)\b", re.IGNORECASE)
NEVER_ALONE = {"part", "length"}
HOLIDAY = _compile(_DATES[-1])
DURATION = _compile(_LENGTH)
JOINER = re.compile(
    r"(?:['’]s)?[\s,.]{0,3}(?:(?:at|on|of|from|around|about|by|starting|@)\s{1,2}){0,2}", re.I
)


def is_range(text: str, begin: int, end: int, following: int) -> bool:
    """Whether the phrase at `begin:end` runs on to the one at `following`."""
    link = text[end:following].strip().lower()
    before = text[max(0, begin - 8) : begin + 5].lower()
    if link in ("to", "and"):
        return ("from " if link == "to" else "between ") in before
    return link in ("-", "–", "—", "until", "till", "til", "through", "thru")


def number(word: str) -> float:
    return _COUNTS.get(word.lower()) or (spelt_value(word) if SPELT.match(word.lower()) else float(word))


def unit_seconds(unit: str) -> int:
    days = {"da": 1, "we": 7, "fo": 14, "mo": 30, "ye": 365}.get(unit.lower()[:2])
    return days * 86400 if days else {"h": 3600, "m": 60, "s": 1}[unit.lower()[0]]


def near_days(phrase: str) -> int:
    phrase = phrase.lower()
    days = -1 if "yester" in phrase or "last" in phrase else 1 if re.search(r"\bto?m", phrase) else 0
    return days + ("day after" in phrase) - ("day before" in phrase)


def weekday_number(word: str) -> int:
    return ["mo", "tu", "we", "th", "fr", "sa", "su"].index(word.lower()[:2])


def month_number(word: str) -> int:
    return int(word) if word.isdigit() else _MONTHS.index(word.lower()[:3]) + 1


def day_number(word: str) -> int:
    if word[0].isdigit():
        return int(re.sub(r"\D", "", word))
    if SPELT.fullmatch(word.lower()):
        return spelt_value(word)
    *tens, last = re.split("[ -]", word.lower())
    return 30 if last == "thirtieth" else ORDINALS.index(last) + 1 + sum(int(number(ten)) for ten in tens)


def calendar_numbers(text: str) -> set[int]:
    """The months and days that the text names in words: 6 and 9 in "the ninth of June"."""
    months = re.findall(rf"\b{_MONTH}", text, re.IGNORECASE)
    days = re.findall(rf"\b{ORDINAL}\b", text, re.IGNORECASE)
    return {*map(month_number, months), *map(day_number, days)}


def year_number(words: str, this_year: int) -> int:
    words = words.lower()
    if words.endswith("year"):
        return this_year + words.startswith("next")
    year = (
        int(words)
        if words.isdigit()
        else spelt_value(re.sub(r"^(?:twenty |two thousand (?:and )?)", "", words))
    )
    return year + 2000 if year < 100 else year


def holiday(name: str, year: int = 2000) -> tuple[int, int]:
    """Its month and day."""
    key = re.sub(
        r"(?:(?<=giving)|(?<=ine['’]s)|(?<=ines)|(?<=ick['’]s)|(?<=icks)) day| sunday|\W", "", name.lower()
    )
    if key in _HOLIDAYS:
        return _HOLIDAYS[key]
    day = easter(year) if key == "easter" else date(year, 1, 1) + _MOVING_HOLIDAYS[key]
    return day.month, day.day


def part_of_day(phrase: str) -> str:
    return next((part for part in PARTS if part in phrase.lower().replace("nite", "night")), "")


def hinted_part(text: str) -> str:
    """Dinner at 8 is in the evening, and breakfast at 7 in the morning."""
    if re.search(rf"\b(?:{_EVENING_OCCASIONS}|tonight|evening)\b", text, re.IGNORECASE):
        return "evening"
    return "morning" if re.search(r"\b(?:breakfast|wake|morning)\b", text, re.IGNORECASE) else ""


def read_clock(phrase: str) -> tuple[int, int, int | None]:
    """The hour, the minutes after it (negative for "quarter to"), and 0 for am, 12 for pm or None."""
    phrase = phrase.lower()
    if re.search("noon|midday|midnight", phrase):
        return 12, 0, 0 if "midnight" in phrase else 12
    offset = 0
    if spoken := re.match(r"(half(?: past)?|(?:a )?quarter (?:past|to|after)|(.+?) past) ", phrase):
        offset = int(number(spoken[2])) if spoken[2] else 30 if "half" in spoken[1] else 15
        offset, phrase = -offset if spoken[1].endswith(" to") else offset, phrase[spoken.end() :]
    phrase = re.sub(r"^(\d\d?)(\d\d)(?!\d)", r"\1:\2", phrase)
    found = re.findall(rf"\d+|{_SPELT}", phrase)
    hour, minute = int(number(found[0])), int(number(found[1])) if found[1:] else offset
    if hour > 23 or minute > 59:
        raise ValueError("no such time")
    if hour <= 12 and (half := re.search(r"([ap])\.?m", phrase)):
        return hour, minute, 0 if half[1] == "a" else 12
    is_24_hour = hour > 12 or phrase.startswith("0") or phrase.count(":") > 1
    return hour, minute, hour // 12 * 12 if is_24_hour else None
