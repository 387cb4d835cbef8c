"""What export learns from a few examples: for each tool, how its values look and which words ask for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dtdr.retrieval.orders.words import Phrase

# A "moment" is a date or a time as text, and an "hour" a time as a number. A "flag" is only ever implied.
Kind = Literal["choice", "number", "moment", "hour", "id", "text", "flag"]
# "none": it misread one of its own examples. "strict": held-out examples showed it wrong, or there were too few.
Trust = Literal["none", "strict", "full"]


@dataclass
class Cue:
    """Words that imply a value, in any order: "off" for false. With no words, the value is a default."""

    words: Phrase
    value: Any


@dataclass
class Field:
    """One value of a call. `path` leads to it through nested objects."""

    path: list[str]
    kind: Kind
    schema: dict[str, Any]
    is_required: bool = False
    is_list: bool = False
    # The words seen next to its values.
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    cues: list[Cue] = field(default_factory=list)
    # choice: the ways to say each. text: the values that the examples had.
    spellings: dict[Phrase, Any] = field(default_factory=dict)
    # number: its unit as [dimension, size, zero], and what a said number is multiplied by, as for cents.
    unit: list[Any] | None = None
    factor: float = 1
    # number: it names a thing, as a room's does, and is no amount.
    is_label: bool = False
    # moment: for strftime, and whether it takes the end of a span such as "3 to 7 May".
    layout: str = ""
    takes_end: bool = False
    # id: a regular expression.
    shape: str = ""
    # text: the most words that an example had, and whether they were names with capitals.
    longest: int = 0
    is_name: bool = False
    # The tool that looked it up in an example, and that tool's parameter for the user's words.
    supplier: str = ""
    supplier_path: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def names_a_thing(self) -> bool:
        return self.kind == "id" or self.is_label


@dataclass
class Pattern:
    """`actions` say what to do, and `words` may stand around them. `barred` ones ask for the opposite."""

    tool: str
    writes: bool
    fields: list[Field]
    actions: list[Phrase] = field(default_factory=list)
    words: list[Phrase] = field(default_factory=list)
    barred: list[Phrase] = field(default_factory=list)
    # Words that set it apart from tools with the same values. If there are any, an order must hold one.
    hallmarks: list[Phrase] = field(default_factory=list)
    # It gives something a new value, so "volume 20" needs no verb.
    sets: bool = False
    # It writes a fact down, so "I ran 5 km" is an order.
    records: bool = False
    trust: Trust = "full"


@dataclass
class Lexicon:
    """Words that mean the same for any tool. Export's wording/words.txt explains each list."""

    articles: list[Phrase]
    glue: list[Phrase]
    courtesy: list[Phrase]
    wanting: list[Phrase]
    doing: list[Phrase]
    vague: list[Phrase]
    recording: list[Phrase]
    shifting: list[Phrase]
    asking: list[Phrase]
    subjects: list[Phrase]
    stating: list[Phrase]
    negating: list[Phrase]
    wary: list[Phrase]
    pointing: list[Phrase]
    pronouns: list[Phrase]
    joining: list[Phrase]
    ordinals: list[Phrase]
    # The first word of every known way to say what to do.
    verbs: list[Phrase]


@dataclass
class Lessons:
    """`grams` name the classifier's rows."""

    lexicon: Lexicon
    patterns: list[Pattern]
    grams: list[str]

    @classmethod
    def parse(cls, record: dict[str, Any]) -> "Lessons":
        def parse_field(entry: dict[str, Any]) -> Field:
            return replace(Field(**entry), cues=[Cue(**cue) for cue in entry["cues"]])

        patterns = [
            Pattern(**entry | {"fields": [parse_field(part) for part in entry["fields"]]})
            for entry in record["patterns"]
        ]
        return cls(Lexicon(**record["lexicon"]), patterns, record["grams"])


def nested(values: Iterable[tuple[Sequence[str], Any]]) -> dict[str, Any]:
    """A call's arguments, from the paths and values of its fields."""
    arguments: dict[str, Any] = {}
    for (*parents, name), value in values:
        inner = arguments
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[name] = value
    return arguments
