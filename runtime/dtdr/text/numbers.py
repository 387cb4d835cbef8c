"""Numbers as people write and say them, with their signs and units."""

import re
from dataclasses import dataclass

from dtdr.text.units import Unit, unit_after, unit_of
from dtdr.text.words import roots

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_WORD = "|".join(sorted([*NUMBER_WORDS, *SCALES], key=len, reverse=True))
_DIGIT = "|".join(_SMALL.split()[:10])
_SCALE = "|".join(SCALES)
# "Twenty five" is one number, and "three twenty" is two.
_UNDER_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_DIGIT}))?|{_SMALL.replace(' ', '|')})\b"
SPELT = re.compile(
    rf"\b(?:{_UNDER_100}|(?=(?:{_SCALE})\b))"
    rf"(?:[ -]?\b(?:{_SCALE})\b(?:(?:[ -]|(?<=hundred) and ){_UNDER_100})?){{0,6}}(?<=\w)"
)
_FRACTIONS = {"half": 0.5, "three": 0.75}
_DIGITS = (
    r"(?<![\d.])(?:(?P<grouped>\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,20})?(?!\d))"
    r"|(?P<comma>(?<!\d,)\d{1,9},\d\d?(?![\d,]))"
    r"|(?P<plain>\d{0,40}\.?\d{1,40}(?:e[-+]?\d\d?\b)?))"
)
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)%°])[-−]|\b(?:minus|negative) )?(?:{_DIGITS}(?: (?P<scale>{_SCALE})\b)?"
    r"|\b(?P<fraction>half|(?:a )?quarter(?: of| full)|three[ -]quarters(?: of)?)(?: an?)?\b"
    rf"|(?P<spelt>{SPELT.pattern})(?: point(?P<decimals>(?: (?:{_DIGIT})\b){{1,6}}))?"
    r"|\b(?P<couple>a couple(?: of)?)\b(?= (?:more|degree|hour|min|day|week))|\b(?P<article>an?(?: full| whole)?)\b)"
    r"(?P<half> and a half\b)?(?P<thousands>(?<=\d)(?<!\d{4})k\b|(?<!\ba) grand\b)?",
    re.IGNORECASE,
)
_IN_A_CODE = re.compile(r"(?:[A-Za-z]|\w[-_:/.])$")
_GOES_ON_AS_CODE = re.compile(r"[-_:/.]\d|\(?[A-Za-z]| ?[ap]\.?m\b| o'clock", re.IGNORECASE)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE_OR_TIME = re.compile(
    rf"\b(?:\d\d? {MONTH}(?: \d{{4}})?|{MONTH} (?:\d\d?, )?(?:\d{{4}}|\d\d?)|(?:half|quarter) past \w+)\b",
    re.IGNORECASE,
)
_DURATION = re.compile("time|duration|delay|length", re.IGNORECASE)
_DEGREES = re.compile(r" ?(?:°|degree)", re.IGNORECASE)
_PERCENT = re.compile(r"%|per ?cent|pct", re.IGNORECASE)
_RESCALED = re.compile(r"(?<![a-z])(?:cents|pence|fraction|decimal|thousands|millions)\b", re.IGNORECASE)
_CLOCK = re.compile(r":\d| ?[ap]\.?m\b| o'clock", re.IGNORECASE)
_BEFORE_STEP = re.compile(
    r"(?:\b(?:by|up|down|another)|\b(?:in|de)crease\b(?:(?!\bto\b).){0,60}) $", re.IGNORECASE
)
_AFTER_STEP = re.compile(r"[%°]?(?: degrees?| percent)? (?:more|less|\w{3,}er)\b(?! \w)", re.IGNORECASE)
_SHARES = {"half": 0.5, "halfway": 0.5, "full": 1.0, "max": 1.0, "maximum": 1.0}
_FACTORS = {"twice": 2, "double": 2, "triple": 3, "half": 0.5, "halve": 0.5}
_FACTOR = re.compile(
    r"\b(?:twice|double|triple|halve|half(?= (?:as|(?:of )?(?:that|it|the))\b))", re.IGNORECASE
)
_LISTED = re.compile(r"\b\d{1,20}(?:, \d{1,20}){0,20},? (?:and|&) \d{1,20}\b")
_HALF_MORE = " and a half"
_LINKS = ("", "and", ",")


@dataclass(frozen=True)
class Quantity:
    """`parts` are the numbers that a careless reader may see in it: 21 and 5 in "21,5", or 18 in "-18"."""

    value: int | float
    unit: Unit | None
    parts: tuple[int | float, ...]
    begin: int
    end: int


def spelt_value(words: str) -> int:
    total = group = 0
    for word in re.findall(_WORD, words.lower()):
        if (scale := SCALES.get(word, 0)) >= 1000:
            total, group = total + (group or 1) * scale, 0
        else:
            group = (group or 1) * scale if scale else group + NUMBER_WORDS[word]
    return total + group


def find_quantities(text: str) -> list[Quantity]:
    """In order. "1 hour 30 minutes" is one quantity."""
    found: list[Quantity] = []
    for match in _NUMBER.finditer(text):
        unit, end = unit_after(text, match.end())
        if (match["article"] or match["fraction"]) and (unit is None or end - match.end() < len(" day")):
            continue
        value, parts = _read(match)
        if unit and text.startswith(_HALF_MORE, end):
            value, end = value + 0.5, end + len(_HALF_MORE)
        last = found[-1] if found else None
        is_linked = last and text[last.end : match.start()].strip() in _LINKS
        if is_linked and last and last.unit and unit and last.unit.holds_some(unit, value):
            value += last.unit.convert(last.value, unit)
            found[-1] = Quantity(plain(value), unit, (*last.parts, *parts), last.begin, end)
        else:
            found.append(Quantity(plain(-value if match["sign"] else value), unit, parts, match.start(), end))
    return found


def find_percentages(text: str) -> list[Quantity]:
    """The fractions that have no unit."""
    shares = (match for match in _NUMBER.finditer(text) if match["fraction"])
    return [Quantity(plain(100 * _read(match)[0]), None, (), *match.span()) for match in shares]


def speaks_of_percent(text: str) -> bool:
    """A sentence, or the name of a field."""
    return bool(_PERCENT.search(text))


def amounts_in(text: str) -> list[Quantity]:
    """The quantities that are no part of an id, a date or a time of day."""
    times = [match.span() for match in _DATE_OR_TIME.finditer(text)]
    return [
        quantity
        for quantity in find_quantities(text)
        if not any(begin <= quantity.begin < end for begin, end in times)
        and not _IN_A_CODE.search(text[max(quantity.begin - 2, 0) : quantity.begin])
        and not _GOES_ON_AS_CODE.match(text, quantity.end)
        and text[quantity.begin : quantity.end].lower() != "one"
    ]


def measures_other(text: str, name: str, description: str) -> bool:
    """Whether each amount in the text is of something that the parameter isn't, as minutes for a percentage."""
    unit, amounts = unit_of(name, description[:500]), amounts_in(text)
    is_percentage = speaks_of_percent(f"{name} {description[:500]}")

    def is_other(amount: Quantity) -> bool:
        if unit and amount.unit:
            return unit.dimension != amount.unit.dimension
        if amount.unit and amount.unit.dimension == "time":
            return not _DURATION.search(name)
        return is_percentage and bool(amount.unit or _DEGREES.match(text, amount.end))

    return bool(amounts) and all(map(is_other, amounts))


def is_in_own_terms(text: str, quantity: Quantity, unit: Unit | None, about: str) -> bool:
    """Whether a parameter with this unit, and this said `about` it, surely wants the number as code reads it."""
    if _RESCALED.search(about) or _CLOCK.match(text, quantity.end):
        return False
    if _PERCENT.match(text[quantity.end :].lstrip()):
        return speaks_of_percent(about) or "100" in about
    if quantity.unit and not unit:
        unit_word = text[quantity.begin : quantity.end].split()[-1].lstrip("0123456789.-")
        return bool(roots(unit_word) & roots(about)) or quantity.unit.dimension == "temperature"
    return not (unit and quantity.unit and unit.dimension != quantity.unit.dimension)


def steps_in(text: str) -> list[float]:
    """The amounts that something is to change by: "by 2", "2 degrees warmer", "up 10%"."""
    return [
        amount.value
        for amount in amounts_in(text)
        if _BEFORE_STEP.search(text[: amount.begin]) or _AFTER_STEP.match(text, amount.end)
    ]


def listed_numbers(text: str) -> list[str]:
    """Each stretch such as "3, 4 and 9"."""
    return _LISTED.findall(text)


def factors_in(text: str) -> list[float]:
    """What an amount is to be multiplied by: "twice as long", "half that"."""
    return [_FACTORS[word.lower()] for word in _FACTOR.findall(text)]


def shares_in(text: str) -> list[float]:
    """ "Halfway" is 0.5, and "to the max" is 1."""
    return [_SHARES[word] for word in re.findall(r"[a-z]+", text.lower()) if word in _SHARES]


def plain(number: float) -> int | float:
    """Without the noise of binary fractions, and as an integer if it is one."""
    if isinstance(number, int):
        return number
    rounded = float(f"{number:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _read(match: re.Match[str]) -> tuple[int | float, tuple[int | float, ...]]:
    parts: tuple[int | float, ...] = ()
    if match["comma"]:
        whole, fraction = match["comma"].split(",")
        value, parts = float(f"{whole}.{fraction}"), (int(whole), int(fraction), int(whole + fraction))
    elif digits := (match["grouped"] or match["plain"] or "").replace(",", ""):
        value = int(digits) if digits.isdigit() else float(digits)
    elif match["spelt"]:
        value = spelt_value(match["spelt"])
        decimals = [NUMBER_WORDS[word] for word in (match["decimals"] or "").lower().split()]
        value += sum(digit / 10**place for place, digit in enumerate(decimals, 1))
    elif match["article"] or match["couple"]:
        value = 1 if match["article"] else 2
    else:
        value = _FRACTIONS.get(re.split("[ -]", match["fraction"].lower())[0], 0.25)
    scaled = value * SCALES.get((match["scale"] or "").lower(), 1) + (0.5 if match["half"] else 0)
    return scaled * (1000 if match["thousands"] else 1), (*parts, plain(value))


def digit_runs(text: str) -> set[float]:
    """Wherever they stand, in a date or an id too: 3, 10 and 7 in "03-10, B7"."""
    return {int(run) for run in re.findall(r"[0-9]{1,18}", text)}
