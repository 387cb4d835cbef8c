"""Arithmetic in words or symbols, and the clock."""

import ast
import decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from dtdr.assistant import timing, wording
from dtdr.assistant.matching import words
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.dates import find_times
from dtdr.text.numbers import SCALES, SPELT, spelt_value

MAX_EXPRESSION_CHARACTERS = 500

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


def calculate(task: Task, expression: Annotated[str, "The sum, in the user's words or symbols"]) -> str:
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


def current_time(
    task: Task, when: Annotated[str, "Another day or a city, if the user names one"] = ""
) -> str:
    """Tell the time and the date, or the date of another day."""
    clause = task.clause(when)
    phrase = next((each for each in find_times(clause, task.now) if each.has_day), None) if when else None
    if phrase and phrase.start.date() != task.now.date():
        days = (phrase.start.date() - task.now.date()).days
        shown = timing.show(phrase.start, False)
        return task.tell(
            f"That is {shown}, {wording.count(abs(days), 'day')} {'from now' if days > 0 else 'ago'}.", shown
        )
    now, place = task.now, ""
    if city := re.search(r"\btime\b.* in ([^\W\d][\w ]+?)(?: right now| now)?\W*$", clause):
        zones = [
            zone for zone in sorted(available_timezones()) if words(zone.rpartition("/")[2]) == words(city[1])
        ]
        if not zones:
            raise DtdrError(f"I don't know the time zone of {city[1]}. Here it is {timing.show(now)}.")
        now, place = now.astimezone(ZoneInfo(zones[0])), f" in {city[1]}"
    return task.tell(f"It is {timing.show(now)}{place}.", timing.show(now))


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
    begin, end = wording.locate(span, request) or (0, 0)
    piece = r"[\d+*/^%()×÷$€£ -]|[.,](?=\d)|\b(?:x|plus|minus|times|divided by|multiplied by|squared|percent of)\b"
    for run in re.finditer(rf"(?:{piece})+", request):
        if run.start() < end and begin < run.end():
            begin, end = min(begin, run.start()), max(end, run.end())
    return request[begin:end].strip() or span
