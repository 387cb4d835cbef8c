"""What a speech recogniser writes, as a person would have typed it. English only.

Only the spelling changes: which time or number is meant is left to the code that reads typed text.
"""

import re
from collections.abc import Callable

from dtdr.text.numbers import NUMBER_WORDS, spelt_value


def _words(least: int, most: int, step: int = 1) -> str:
    wanted = range(least, most + 1, step)
    return "(?:" + "|".join(word for word, value in NUMBER_WORDS.items() if value in wanted) + r")\b"


_DIGIT = rf"(?:{_words(0, 9)}|oh\b)"
_TWO_DIGITS = rf"(?:{_words(20, 90, 10)}(?:[ -]{_words(1, 9)})?|{_words(10, 19)})"
_UNDER_100 = rf"(?:{_TWO_DIGITS}|{_words(0, 9)})"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a(?= hundred))(?: hundred\b(?:(?: and)? {_UNDER_100})?)?)"
_NUMBER = rf"(?:{_UNDER_1000}(?: thousand\b(?:(?: and|,(?= \w+ hundred))? {_UNDER_1000})?)?)"
_HOUR = rf"(?:{_words(1, 19)}|[01]?\d|2[0-3])"
_MINUTES = (
    rf"(?:oh?[ -]{_words(1, 9)}|{_words(20, 50, 10)}(?:[ -]{_words(1, 9)})?|{_words(10, 19)}|[0-5]\d\b)"
)
_MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_DAY = r"(?:\w+day|tomorrow|tonight)"
_PART_OF_DAY = r"(?:(?:this|in the|tomorrow) (?:morning|afternoon|evening)|tonight)\b"
_BEFORE_A_TIME = rf"(?:at|until|till|around|{_DAY},?)"
# "At 6.30 a kilo" and "at one point" are no times.
_AFTER_A_TIME = (
    rf"(?=\s*$|[,.;?!](?!\d)| (?:on|in|at|to|for|with|and|or|then|that|about|this|next|instead|{_DAY})\b)"
)
_ORDINAL_ENDING = r"[ -](?:first|second|third|\w+th)\b"
_DOT = r"(?:,? dot,? |\.)"
_ENDINGS = "com|org|net|edu|gov|io|txt|pdf|md|csv|docx?|json|py"
_ABOUT_MAIL = re.compile(r"mail|address|contact|\b(?:send|write|forward|cc|invite|tell|reply|draft)\b", re.I)
_ADDRESS = re.compile(
    rf"\b(?P<box>\w+(?:(?:{_DOT}| underscore | dash | hyphen )\w+){{0,4}})"
    rf"(?:,? (?P<at>at) | ?@ ?)(?P<host>[a-z][\w-]*(?:{_DOT}[a-z]+){{1,3}})\b",
    re.IGNORECASE,
)
_NOT_A_MAILBOX = re.compile("look(?:ing)?|is|are|was|it|me|us|you|him|her|them|up|online|one|this|that", re.I)
_SOUND_ALIKES = {"to": "2", "too": "2", "for": "4", "won": "1", "ate": "8"}
_SPOKEN_MARKS = {"dot": ".", "underscore": "_", "dash": "-", "hyphen": "-"}


def _value(number: str) -> int:
    return int(number) if number.isdigit() else spelt_value(number)


def _digits(said: str) -> str:
    """So that "five, double oh" is 500."""
    digits, times = "", 1
    for word in re.findall("[a-z]+", said.lower()):
        if word in ("double", "triple"):
            times = 2 if word == "double" else 3
        else:
            digits, times = digits + str(NUMBER_WORDS.get(word, 0)) * times, 1
    return digits


def _clock(found: re.Match[str]) -> str:
    minutes = f":{_value(found['minutes']):02}" if found["minutes"] else ""
    return f"{found['lead']}{_value(found['hour'])}{minutes}"


def _large_number(found: re.Match[str]) -> str:
    """People type "two eggs", but "150 grams"."""
    value = _value(found[0])
    return str(value) if value > 20 else found[0]


# "Six-thirty" is a time, and "10-11" a range.
_CLOCK = rf"(?P<hour>{_HOUR})(?:(?:[ .]|-(?!\d))(?P<minutes>{_MINUTES}))?"
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # Nobody says quotation marks, and the reader would take the recogniser's guesses for exact.
    ('["“”]', ""),
    # Words that sound alike, where only one of them can stand.
    (r"^right(?= (?:to|down|back|an?)\b)", "Write"),
    (
        rf"\b(?<!move )(?<!moved )(on )(to|too|for|won|ate)(?= (?-i:(?=[A-Z])){_MONTH}\b)",
        lambda found: found[1] + _SOUND_ALIKES[found[2].lower()],
    ),
    (r"\b(every|any|some) (one|thing|body)\b(?! of\b)", r"\1\2"),
    (r"(?<!day )\b(?<!night )(?<!morning )to day\b", "today"),
    # The spellings of the old books that it learnt from.
    (r"\b(to)(?:[ -](morrow)|-(day|night))\b", lambda found: found[1] + (found[2] or found[3]).lower()),
    (r"\b(e(?=[ -]mail)|wi(?=-fi\b))[ -](\w+)", lambda found: found[1] + found[2].lower()),
    (
        rf"(\d|\b{_UNDER_100})[ ,-]{{0,2}}([ap])[. ]{{0,2}}m\b(?:\.+(?! (?-i:[A-Z]))|\.(?= (?:{_DAY}|{_MONTH})))?",
        lambda found: f"{found[1]} {found[2].lower()}m",
    ),
    # Letters, as in "P. D. F."
    (r"(?-i:\b[A-Z](?:\. ?[A-Z]\b)+\.?)", lambda found: re.sub("[. ]", "", found[0])),
    # In "March 5 10 am", the 5 is the day.
    (rf"(?<![\w:.])(?P<lead>(?:{_MONTH} (?:\d\d?|{_UNDER_100}) )?){_CLOCK}(?= [ap]m\b| o'clock)", _clock),
    (rf"\b(?P<lead>{_BEFORE_A_TIME} ){_CLOCK}{_AFTER_A_TIME}", _clock),
    (rf"\b(?P<lead>(?:for|to|from|by) )(?=\w+[ .-]{_MINUTES}){_CLOCK}(?= {_PART_OF_DAY})", _clock),
    # Whisper leaves out the colon: "Friday at 230".
    (rf"\b({_BEFORE_A_TIME} )([1-9]|1[0-2])(15|30|45){_AFTER_A_TIME}", r"\1\2:\3"),
    (rf"\b(alarm for )([1-9]|1[0-2])([0-5]\d){_AFTER_A_TIME}", r"\1\2:\3"),
    (rf"\b(on \d\d?),(?= {_MONTH}\b)", r"\1"),
    (rf"(?<![\w:.,])([1-9]|1[0-2])([0-5]\d)(?= ?[ap]m\b| {_PART_OF_DAY})", r"\1:\2"),
    (r"(\d)(?::00)? ([ap]m)\b", r"\1\2"),
    (
        rf"\b((?:room|gate|flat|platform) )((?>{_UNDER_100}))(?! hundred)",
        lambda found: f"{found[1]}{_value(found[2])}",
    ),
    (
        rf"\b({_NUMBER}) point ({_DIGIT}(?: {_DIGIT}){{0,5}})",
        lambda found: f"{_value(found[1])}.{_digits(found[2])}",
    ),
    # Phone numbers, then years, and the day of a month.
    (
        rf"\b(?:(?:double |triple )?{_DIGIT}(?:,? |-)){{3,20}}(?:double |triple )?{_DIGIT}",
        lambda found: _digits(found[0]),
    ),
    (r"(?<!\d )\bplus (?=\d{6}|\d{1,3}[ .,]+\d{3})", "+"),
    (rf"\btwenty ({_words(20, 50, 10)}(?:[ -]{_words(1, 9)})?)", lambda found: str(2000 + _value(found[1]))),
    (
        rf"\b((?-i:(?=[A-Z])){_MONTH} )((?>{_UNDER_100}))(?!{_ORDINAL_ENDING})",
        lambda found: f"{found[1]}{_value(found[2])}",
    ),
    (rf"\b{_UNDER_100}(?= (?-i:(?=[A-Z])){_MONTH}\b)", lambda found: str(_value(found[0]))),
    (rf"\b({_NUMBER}|\d+) per ?cent\b", lambda found: f"{_value(found[1])}%"),
    (rf"\b(?>{_NUMBER})(?!{_ORDINAL_ENDING}| hundred| thousand| [mb]illion)", _large_number),
    (rf"(?<=\w),? dot,? ({_ENDINGS})\b", lambda found: f".{found[1].lower()}"),
    # A question mark tells something, and stays.
    (r"[\s.,!;:]+$", ""),
]
_COMPILED = [(re.compile(pattern, re.IGNORECASE), replacement) for pattern, replacement in _RULES]


def as_typed(heard: str) -> str:
    text = " ".join(heard.replace("’", "'").split())
    text = _ADDRESS.sub(_address, text)
    for pattern, replacement in _COMPILED:
        text = pattern.sub(replacement, text)
    return text


def with_dots(text: str) -> str:
    """People also type an address as they say it: "ana@example dot org", "ana at example dot org"."""
    text = re.sub(r"@[\w-]+(?: dot [\w-]+)+", lambda found: found[0].replace(" dot ", "."), text)
    if not re.search(rf" dot (?:{_ENDINGS})\b", text):
        return text
    return _ADDRESS.sub(lambda found: _address(found) if " dot " in found["host"] else found[0], text)


def _address(found: re.Match[str]) -> str:
    """There is none in "look at example.com"."""
    # An address that is said alone is the answer to a question.
    is_expected = _ABOUT_MAIL.search(found.string) or found[0] == found.string.rstrip(".")
    if found["at"] and (_NOT_A_MAILBOX.fullmatch(found["box"]) or not is_expected):
        return found[0]
    spoken = f"{found['box']}@{found['host']}".lower().replace(",", "")
    return "".join(_SPOKEN_MARKS.get(word, word) for word in spoken.split())
