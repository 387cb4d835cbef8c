"""What a request asks for, once what it rules out and takes back is set aside."""

from dataclasses import dataclass, replace

from dtdr.retrieval.actions import knows_each_word
from dtdr.retrieval.graph import Encoder
from dtdr.retrieval.moods import Mood, mood_of
from dtdr.retrieval.roles import Part, parts_of
from dtdr.text.clauses import split_clauses
from dtdr.text.conditions import refers_back
from dtdr.text.quotations import without_quotations
from dtdr.text.words import identifiers, looks_english

MAX_CHARS = 1000
_SURE_OF_MOOD = 0.7
_MIN_LEGIBILITY = 0.25
_MIN_ORDER_WORDS = 2
_MARKS = " \t\n,.;:!?-…"


@dataclass(frozen=True)
class Condition:
    """`then` is asked for if the verdict on `text` is as `wanted`, `otherwise` if not, and `before` in any case."""

    text: str
    wanted: bool
    then: str
    otherwise: str = ""
    before: str = ""


@dataclass(frozen=True)
class Intent:
    """`each` is a set to work through, and `spared` what must be left alone.

    `order_chance` is the chance that the message wants something changed. `english` is from 0 to 1.
    """

    request: str
    mood: Mood = "order"
    order_chance: float = 1.0
    english: float = 1.0
    condition: Condition | None = None
    each: str = ""
    spared: str = ""

    def is_plain(self, request: str) -> bool:
        return self.request == request and not (self.condition or self.each)


def intent_of(request: str, encoder: Encoder) -> Intent:
    """In doubt it is a plain order, and so is a text in another language."""
    own_words = without_quotations(request[:MAX_CHARS])
    english = 1.0 if looks_english(own_words) or knows_each_word(own_words) else encoder.legibility(own_words)
    if english < _MIN_LEGIBILITY:
        chances: dict[Mood, float] = {"order": 1.0, "condition": 0.0}
    else:
        chances = mood_of(request)
    mood: Mood = next((mood for mood, chance in chances.items() if chance >= _SURE_OF_MOOD), "order")
    intent = Intent(request, mood, chances["order"] + chances["condition"], english)
    if len(request) > MAX_CHARS or mood in ("question", "remark"):
        return intent
    parts = _corrected(parts_of(request))
    kept = _without_refusals(parts)
    if not _text(kept, "order", "each"):
        return replace(intent, mood="refusal") if intent.order_chance < _SURE_OF_MOOD else intent
    rewritten, condition = "".join(part.text for part in kept), _condition(kept)
    return replace(
        intent,
        request=request if rewritten == request else _with_its_id(rewritten.strip(_MARKS), request),
        condition=condition,
        # A condition that wasn't found can't be checked.
        order_chance=intent.order_chance if condition else chances["order"],
        each=_text(parts, "each"),
        spared=_text(parts, "except", "refused"),
    )


def _with_its_id(order: str, request: str) -> str:
    """In "don't refund R9B5, just resend it", what is set aside says what the order is about."""
    ids = set(identifiers(request, with_numbers=False))
    is_lost = len(ids) == 1 and not identifiers(order, with_numbers=False) and refers_back(order)
    return f"{order} ({ids.pop()})" if is_lost else order


def _corrected(parts: list[Part]) -> list[Part]:
    """What follows "no wait" takes the place of what it takes back."""
    roles = [part.role for part in parts]
    if "withdrawn" not in roles or "retraction" not in roles[roles.index("withdrawn") :]:
        return parts
    taken = roles.index("withdrawn")
    sign = roles.index("retraction", taken)
    between, later = parts[taken + 1 : sign], parts[sign + 1 :]
    if between and later and later[0].role == "order":
        mend = split_clauses(later[0].text)[0].text
        rest = replace(later[0], text=later[0].text.partition(mend)[2])
        between, later = [replace(later[0], text=f"{mend.strip(_MARKS)} "), *between], [rest, *later[1:]]
    return _corrected([*parts[:taken], *between, *later])


def _without_refusals(parts: list[Part]) -> list[Part]:
    """A small model acts on whatever it reads, so it isn't shown what must not be done."""
    is_gone = [part.role in ("refused", "except") for part in parts]
    return [
        part
        for part, gone, next_gone in zip(parts, is_gone, [*is_gone[1:], False], strict=True)
        if not gone and not (part.role == "marker" and next_gone)
    ]


def _condition(parts: list[Part]) -> Condition | None:
    tests = [place for place, part in enumerate(parts) if part.role in ("if", "unless")]
    if not tests:
        return None
    before, after = (_text(side, "order", "each") for side in (parts[: tests[0]], parts[tests[0] :]))
    text, wanted = _text(parts, "if", "unless"), parts[tests[0]].role == "if"
    if before and len(after.split()) < _MIN_ORDER_WORDS:  # A stray last word of the condition.
        text, after = f"{text} {after}".strip(), ""
    return Condition(text, wanted, after or before, _text(parts, "otherwise"), before if after else "")


def _text(parts: list[Part], *roles: str) -> str:
    return " ".join(part.text.strip() for part in parts if part.role in roles).strip(_MARKS)
