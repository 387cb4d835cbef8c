"""How English words a condition, a comparison, an extreme and a set."""

import re
from dataclasses import dataclass

from dtdr.text.numbers import SPELT, Quantity, find_percentages, find_quantities
from dtdr.text.words import roots

_CONDITION = re.compile(r"\b(?:if|unless|in case|provided|as long as|only when|otherwise)\b", re.IGNORECASE)
_TRIGGER = re.compile(r"\b(?:if|when|whenever|threshold|triggers?)\b", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|none|nothing|nobody|never|without|cannot|\w+n['’]t|isnt|arent)\b", re.I)
# The start of an id, as in "IT-4821", is none.
_PRONOUN = re.compile(
    r"\b(?:it|them|they|him|her|he|she|(?P<owner>its|his|their)|(?:those|these)(?! \w)|^that(?='s| is| has))\b(?!-\w)",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r"\b\w+(?:(?:, \w+){0,9},? or |(?:[/|]\w+){0,9}[/|])\w+|\bwhether [\w ']*")
_SOME = re.compile(r"\b(?:any|one of|some|either)\b", re.IGNORECASE)
_NAMED_PAIR = re.compile(r"\band \S+ both\b|\bboth \S+ and\b", re.IGNORECASE)
# These say nothing about which items are meant, or what is tested.
_IDLE = roots(
    "all every everything everyone each anything something whichever whatever both one ones single still yet "
    "already currently now right going gonna got get gets show shows marked listed left out turn turns really "
    "it's that's there's i've i'm we've we're they're being dr mr mrs"
)
_OPPOSITES = [
    (roots(one), roots(other))
    for one, other in (
        ("on", "off"),
        ("open opened", "closed shut"),
        ("up online running", "down offline stopped"),
        ("lock locked", "unlocked"),
        ("enabled active", "disabled inactive"),
        ("available free", "unavailable busy occupied"),
        ("paid", "unpaid"),
        ("read", "unread"),
        ("healthy passing", "unhealthy failing"),
    )
]

_SMALLER = (
    "low|cold|cool|cheap|short|small|slow|light|near|clos|few|young|new|earli|dri|quiet|dimm|weak|soon|quick"
)
_LESS = rf"under|below|beneath|(?:short|shy|south) of|less than|(?:{_SMALLER})er than|<"
_MORE = r"over|above|beyond|past|north of|exceed(?:s|ed)?|passed|topped|more than|\w+er than|>"
_BEFORE_NUMBER = re.compile(
    r"(?<!\w)(?:(?P<at_most>at most|within|<=)|(?P<at_least>at least|reached|hit|>=)"
    rf"|(?P<less>{_LESS})|(?P<more>{_MORE}))"
    r"\s*[^\w\s]?$",
    re.IGNORECASE,
)
_AFTER_NUMBER = re.compile(
    r"\S*(?: \w+)? or (?:(?P<at_most>less|fewer|lower|under|below)|(?P<at_least>more|higher|over|above))\b",
    re.I,
)
_LARGER = (
    "wett|bright|busi|high|hott|warm|long|bigg|larg|fast|heavi|farth|furth|full|loud|strong|great|dear|prici"
)
_EXTREME = re.compile(
    rf"\b(?:(?P<least>(?:{_SMALLER})(?<!new)(?<!young)est|least \w+"
    rf"|the (?:{_SMALLER})(?<!new)(?<!young)er|(?<=s )less (?!than)\w+)"
    rf"|(?:{_LARGER})est|the (?:{_LARGER})er|(?:best|top|most)[ -](?!recent)\w+)\b",
    re.IGNORECASE,
)
_EXTREME_OF_TIME = re.compile(
    r"\b(?:(?P<least>oldest|earliest|soonest|first|next)|newest|latest|most recent|last)\b"
    r"(?! (?:\w*day|week|month|year|night|name|to|class))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Comparison:
    """`rest` is the text without the comparison's own words."""

    limit: Quantity
    is_less: bool
    includes_limit: bool
    rest: str

    def holds_for(self, value: float) -> bool:
        """`value` is in the limit's unit."""
        if value == self.limit.value:
            return self.includes_limit
        return (value < self.limit.value) == self.is_less


@dataclass(frozen=True)
class Extreme:
    words: str
    is_least: bool


def states_a_condition(text: str) -> bool:
    return bool(_CONDITION.search(text))


def describes_a_trigger(description: str) -> bool:
    """Whether a tool, such as an alarm, waits for a condition itself."""
    return bool(_TRIGGER.search(description))


def comparison_in(text: str) -> Comparison | None:
    """A share, as in "under half full", is a percentage."""
    for limit in find_quantities(text) or find_percentages(text):
        before = _BEFORE_NUMBER.search(text[: limit.begin])
        if found := before or _AFTER_NUMBER.match(text, limit.end):
            begin, end = (found.start(), limit.end) if before else (limit.begin, found.end())
            relation = found.lastgroup or ""
            is_less, includes_limit = relation in ("less", "at_most"), relation.startswith("at_")
            return Comparison(limit, is_less, includes_limit, f"{text[:begin]} {text[end:]}")
    return None


def extreme_in(text: str) -> Extreme | None:
    found = _EXTREME.search(text)
    return Extreme(found[0], bool(found["least"])) if found else None


def extreme_of_time_in(text: str) -> Extreme | None:
    found = _EXTREME_OF_TIME.search(text)
    return Extreme(found[0], bool(found["least"])) if found else None


def is_negated(text: str) -> bool:
    return len(_NEGATION.findall(text)) % 2 == 1


def without_negation(text: str) -> str:
    return _NEGATION.sub("", text)


def has_alternatives(text: str) -> bool:
    """An "or" that isn't that of "5 or more"."""
    comparison = comparison_in(text)
    return "or" in (comparison.rest if comparison else text).lower().split()


def without_alternatives(text: str) -> str:
    """Less its "new, open or closed", "on/off" and "whether it is late"."""
    return _ALTERNATIVES.sub("", text)


def speaks_of_some(text: str) -> bool:
    return bool(_SOME.search(text))


def sums_up(text: str) -> bool:
    """Whether a "both" only repeats two things that the text has named."""
    return bool(_NAMED_PAIR.search(text))


def refers_back(text: str) -> bool:
    return bool(_PRONOUN.search(text))


def with_subject(text: str, subject: str) -> str:
    """With `subject` in place of the first pronoun."""
    return _PRONOUN.sub(lambda found: f"{subject}'s" if found["owner"] else subject, text, count=1)


def telling_roots(text: str) -> set[str]:
    """The words that narrow a set or state a test."""
    return roots(SPELT.sub("", without_negation(text).lower())) - _IDLE


def opposites(root: str) -> set[str]:
    """Of a word for a state, as roots."""
    return {
        other for pair in _OPPOSITES for one, others in (pair, pair[::-1]) if root in one for other in others
    }


def synonyms(root: str) -> set[str]:
    return {root}.union(*(side for pair in _OPPOSITES for side in pair if root in side))
