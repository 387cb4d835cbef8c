"""Arithmetic in words or symbols, units, and the clock here and elsewhere."""

import ast
import decimal
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated

from dtdr.assistant import measures, wording
from dtdr.assistant.places import Clock, clocks_of
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.clauses import locate
from dtdr.text.cues import means_some_place
from dtdr.text.date_words import HOLIDAY
from dtdr.text.dates import find_times
from dtdr.text.numbers import SCALES, SPELT, spelt_value
from dtdr.text.schedules import is_only_time, read_time

MAX_EXPRESSION_CHARACTERS = 500
_LONGEST_DATE = timedelta(days=31)
# A country's main time zone stands for it if this share of its people live there.
_MAIN_ZONE_SHARE = 0.9
_HERE = re.compile(
    r"(?i)(?:in |for )?(?:here|me|mine|home|(?:my|our|local)(?: local)?(?: time)?(?: ?zone)?)?"
)

_N = r"(\d+(?:\.\d+)?)"
_LIST = r"(\d[\d.]*(?:(?:, ?| )(?:and )?\d[\d.]*)+)"
_PHRASES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<=\d),(?=\d{3}\b)|[$€£¥]| (?:dollars?|euros?|pounds?|bucks)\b", ""),
    (r" ?per ?cent\b", "%"),
    (
        rf"(?:average|mean) of {_LIST}",
        lambda m: "({})/{}".format("+".join(n := re.findall(_N, m[1])), len(n)),
    ),
    (
        rf"(?:sum(?: of| up)?|total(?: of| up)?|add(?: up| together)?):? {_LIST}",
        lambda m: "+".join(re.findall(_N, m[1])),
    ),
    (rf"product of {_N} and {_N}", r"\1*\2"),
    (
        rf"difference between {_N} and {_N}",
        lambda m: "{}-{}".format(*sorted(m.groups(), key=float, reverse=True)),
    ),
    (rf"{_N}% (?:off|discount)\D*{_N}", r"(\2*(1-\1/100))"),
    (rf"add (?:a )?{_N}%\D*{_N}", r"(\2*(1+\1/100))"),
    (rf"{_N}\D* (?:plus|with|\+|increased by|by) (?:a )?{_N}%(?! of)", r"(\1*(1+\2/100))"),
    (rf"{_N} (?:minus|less|-) {_N}%(?! of)", r"(\1*(1-\2/100))"),
    (rf"%(?:age)? of {_N} is {_N}", r" \2/\1*100"),
    (rf"{_N}%[a-z ]* (?:of|on|for) ", r"(\1/100)*"),
    (rf"{_N} ?%(?! ?\d)", r"(\1/100)"),
    (rf"add {_N} to {_N}", r"\1+\2"),
    (rf"(?:subtract|take(?: away)?|deduct) {_N} (?:away )?from {_N}", r"\2-\1"),
    (r"multiply (.+?) (?:by|and|with) ", r"(\1)*"),
    (rf"(?:divide|split|share) \D*{_N}\D+{_N}", r"\1/\2"),
    (rf"(?:square root of|sqrt|root of|√) ?(\([^()]*\)|{_N})", r"(\1**0.5)"),
    (r"\b(?:double|twice)\b", "2*"),
    (r"\btriple\b", "3*"),
    (r"\bhalf(?: of)?\b", "1/2*"),
    (r"\bthird of\b", "1/3*"),
    (r"\bquarter of\b", "1/4*"),
    (r"\bsquared\b|²", "**2"),
    (r"\bcubed\b|³", "**3"),
    (r"\bto the power(?: of)?\b|\braised to(?: the power of)?\b|\^", "**"),
    (r"\b(?:times|multiplied by|lots of)\b|×|(?<=[\d )])x(?=[\d (])", "*"),
    (r"\b(?:divided|split|shared)\b|\bover\b|÷", "/"),
    (r"\bplus\b", "+"),
    (r"\b(?:minus|less|take away|negative)\b|−", "-"),
    (r"\bmod(?:ulo)?\b", "%"),
]
_OPERATORS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: operator.pow, ast.Mod: operator.mod, ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip


def calculate(task: Task, expression: Annotated[str, "The sum, in the user's words or symbols"] = "") -> str:
    """Work out arithmetic and percentages."""
    for text in (_widened(expression, task.request), expression, task.clause(expression)):
        if (value := evaluate(text)) is not None:
            shown = f"{value.normalize():f}" if abs(value.adjusted()) < 30 else f"{value:.10E}"
            shown = (
                f"{Decimal(shown):.6f}".rstrip("0")
                if re.search(r"\.\d{7,}$", shown) and abs(value) > 0.001
                else shown
            )
            return task.tell(f"{text.strip(' ?.=')} = {shown}", shown)
    raise DtdrError(f'I couldn\'t read "{expression}" as arithmetic.')


def convert_units(
    task: Task,
    quantity: Annotated[str, "The amount and its unit, in the user's words"] = "",
    to: Annotated[str, "The unit that is wanted"] = "",
) -> str:
    """Convert a length, weight, volume, temperature, speed or other amount to another unit."""
    quantity = quantity or task.ask("What amount should I convert?")
    to = to or task.ask("Into which unit?")
    given, converted = measures.convert(quantity, to)
    return task.tell(f"{given} = {converted}", converted)


def current_time(
    task: Task,
    when: Annotated[str, "Another day, if the user names one"] = "",
    place: Annotated[str, "A city, country or time zone, if the user names one"] = "",
) -> str:
    """Tell the time and the date, here or in another place, or the date of another day."""
    # "This year" may be only a part of "New Year's Eve this year".
    times = [task.request[each.begin : each.end] for each in find_times(task.request, task.now)]
    when = next((whole for whole in times if when and when in whole), when)
    if not when and not place:
        when = next((each for each in times if HOLIDAY.search(each)), "")
    elif len(own := find_times(when, task.now)) > 1:  # "Is 23 April a Saturday?"
        when = when[own[0].begin : own[0].end]
    if when and not is_only_time(when, task.now) and when.lower() not in ("now", "right now", "it"):
        raise DtdrError(f'I don\'t know the date of "{when}". Today is {wording.moment(task.now, False)}.')
    phrase = read_time(when, task.now)
    if phrase and phrase.until and phrase.until - phrase.start > _LONGEST_DATE:
        raise DtdrError(f"I can't tell which day you mean. Today is {wording.moment(task.now, False)}.")
    if phrase and phrase.has_day and phrase.start.date() != task.now.date():
        days = (phrase.start.date() - task.now.date()).days
        shown = wording.moment(phrase.start, False)
        distance = f"{wording.count(abs(days), 'day')} {'from now' if days > 0 else 'ago'}"
        return task.tell(f"That is {shown}, {distance}. Today is {wording.moment(task.now, False)}.", shown)
    if means_some_place(place or task.request):
        place = task.ask("Which place do you mean?")
    shown = _times(task.now, _clocks(task, place))
    return task.tell(f"It is {shown}", shown.removesuffix("."))


def convert_time(
    task: Task,
    time: Annotated[str, "The time, in the user's words"] = "",
    from_place: Annotated[str, "Where it is that time, if not here"] = "",
    to_place: Annotated[str, "Where the time is wanted, if not here"] = "",
) -> str:
    """Say what a time in one place or time zone is in another."""
    if not time and (said := find_times(from_place, task.now)):  # "Here at nine pm."
        time, from_place = (
            from_place[said[0].begin : said[0].end],
            from_place[: said[0].begin].removesuffix("at "),
        )
    from_place = "" if from_place == to_place else from_place  # Only one place was named.
    if (task.is_only_call and not (from_place or to_place)) or means_some_place(to_place):
        to_place = task.ask("For which place or time zone?")
    origin, *others = _clocks(task, from_place)
    if others and origin.share < _MAIN_ZONE_SHARE:
        places = wording.joined([clock.place for clock in (origin, *others)], "or")
        raise DtdrError(f"There is more than one time there. Name a city: {places}.")
    there = task.now.astimezone(origin.zone)
    phrase = read_time(time, there)
    start = phrase.start if phrase and phrase.has_clock else None
    if start is None and time.strip().lower() not in ("", "now", "right now"):
        raise DtdrError(f'I couldn\'t read "{time}" as a time of day.')
    asks_the_gap, start = start is None, start or there
    clocks = _clocks(task, to_place, start)
    shown = _times(start, clocks, "here")
    gap = _gap(start, origin, clocks[0]) if asks_the_gap and len(clocks) == 1 else ""
    return task.tell(f"{_time(start, origin, 'here')} is {shown}{gap}", shown.removesuffix("."))


def _gap(moment: datetime, origin: Clock, other: Clock) -> str:
    here, there = (moment.astimezone(each.zone).replace(tzinfo=None) for each in (origin, other))
    if there == here:
        return ""
    return f" That is {wording.length(abs(there - here))} {'ahead' if there > here else 'behind'}."


def _clocks(task: Task, place: str, when: datetime | None = None) -> list[Clock]:
    assert task.now.tzinfo
    return (
        [Clock("", task.now.tzinfo)] if _HERE.fullmatch(place.strip()) else clocks_of(place, when or task.now)
    )


def _time(moment: datetime, clock: Clock, here: str) -> str:
    return f"{wording.moment(moment.astimezone(clock.zone))} {f'in {clock.place}' if clock.place else here}".rstrip()


def _times(moment: datetime, clocks: list[Clock], here: str = "") -> str:
    first, *others = (_time(moment, clock, here) for clock in clocks)
    return (
        f"{first}. That name covers several time zones:\n{wording.bullets(others)}" if others else f"{first}."
    )


def evaluate(text: str) -> Decimal | None:
    """None if `text` isn't arithmetic."""
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        raise DtdrError(f"That sum is longer than the limit of {MAX_EXPRESSION_CHARACTERS} characters.")
    text = re.sub(
        rf"{_N} ?(k|thousand|million|billion)\b",
        lambda m: f"{Decimal(m[1]) * SCALES.get(m[2], 1000)}",
        text.lower(),
    )
    text = SPELT.sub(lambda words: str(spelt_value(words[0])), text)
    for pattern, replacement in _PHRASES:
        text = re.sub(pattern, replacement, text)
    if re.search(r"[a-z_]\(|\d!|\b(?:sin|cos|tan|log|ln|factorial|root)\b", text):
        return None
    symbols = " ".join(re.findall(r"\d*\.?\d+(?:e-?\d+)?|\*\*|[+*/%()]|(?<![a-z])-|-(?![a-z])", text))
    try:
        tree = ast.parse(re.sub(r"(?<![\d.])0+(?=\d)", "", symbols), mode="eval").body
        with decimal.localcontext(prec=40, Emax=9999, Emin=-9999):
            return _value(tree) if isinstance(tree, ast.BinOp) else None
    except (SyntaxError, KeyError, RecursionError, MemoryError):
        return None
    except ZeroDivisionError as error:
        raise DtdrError("That divides by zero, so it is undefined.") from error
    except decimal.DecimalException as error:
        raise DtdrError("That is too large to work out, or has no real value.") from error


def _value(node: ast.expr) -> Decimal:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[type(node.op)](_value(node.operand))
    if isinstance(node, ast.Constant):
        return Decimal(str(node.value))
    raise KeyError(type(node))


def _widened(span: str, request: str) -> str:
    """`span` with any numbers and operators that stand next to it in the request."""
    begin, end = locate(span, request) or (0, 0)
    piece = r"[\d+*/^%()×÷$€£ -]|[.,](?=\d)|\b(?:x|plus|minus|times|divided by|multiplied by|squared|percent of)\b"
    for run in re.finditer(rf"(?:{piece})+", request):
        if run.start() < end and begin < run.end():
            begin, end = min(begin, run.start()), max(end, run.end())
    return request[begin:end].strip() or span
