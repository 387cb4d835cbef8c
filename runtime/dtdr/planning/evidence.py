"""What the conversation says: the test of whether a value was given or made up."""

import re
from collections.abc import Iterable
from typing import Any

from dtdr.llm.copying import MAX_SOURCE_CHARS
from dtdr.planning.conversation import Conversation
from dtdr.tools.references import as_text
from dtdr.tools.transcripts import leaves

RECALLED_TURNS = 4

_WORD = re.compile(
    r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+(?![^\W\d_A-Z])|[A-Z]+(?![a-z])|\d+|[\u0e00-\u0eff\u2e80-\ud7ff]|[^\W\d_]+"
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?")
_NAME = re.compile(r"(?<=[^.!?\s] )[A-Z]\w+|(?<!\w)['\"“‘][^'\"”’]+['\"”’]|\S+[@_/.]\w\S*")
_PROPER = r"(?:[A-Z]\.)*+ ?[A-Z][\w'-]*+(?: [A-Z][\w'-]*+)*+(?![@/(]|\.\w|, [A-Z]| (?:of|the|de|van) [A-Z])"
QUOTE = r"\"([^\"]+)\"|“([^”]+)”|(?<!\w)'(\S.*?)'(?!\w)"
_MESSAGE = re.compile(
    r"(?:\b(?:saying|that says|to say|(?:body|text|message|content)(?=:| [\"'“]))\b"
    r"|\b(?i:text|tell|message|email)(?: [A-Z]\w+){1,2}(?: that\b|:|(?= [\"'“]))):?\s+(?:that )?"
    rf"(?:{QUOTE}|(.+?)(?=,? (?:and )?then |, and |\. (?:Then|Also|After)\b|\.?\s*$))",
    re.DOTALL,
)
_NEGATIONS = frozenset("no not non t never without except exclude excluding disable skip".split())  # noqa: SIM905
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{"single": 1, "couple": 2, "twice": 2, "dozen": 12, "hundred": 100, "thousand": 1000},
}
_FILLERS = frozenset(
    """a an the and or of to in on at for from by with as is are be it its this that these those i me my we our
    you your can could would will please do does has have all any some if not no what which how""".split()  # noqa: SIM905
)


def stems(text: str) -> set[str]:
    """Content words, in `snake_case` and `camelCase` too, cut short so that most inflections match."""
    words = (word.lower() for word in _WORD.findall(text))
    return {w if w.isdigit() else w.removesuffix("s")[:5] or w for w in words if w not in _FILLERS}


def numbers(text: str) -> set[float]:
    found = {float(number.replace(",", "")) for number in _NUMBER.findall(text)}
    return found | {float(number) for number in spelt_numbers(text)}


def spelt_numbers(text: str) -> list[int]:
    found: list[int] = []
    previous = 0
    for word in re.findall(r"\w+", text.lower()):
        number = _NUMBER_WORDS.get(word)
        if number is not None and previous >= 20 and number < 10:
            found[-1] += number
        elif number is not None and previous and number >= 100:
            found[-1] *= number
        elif number is not None:
            found.append(number)
        previous = number or 0
    return found


class Evidence:
    def __init__(self, conversation: Conversation) -> None:
        current = conversation.current
        self.request = current.request
        texts = [current.request, " ".join(map(str, spelt_numbers(current.request)))]
        for turn in reversed(conversation.turns[-RECALLED_TURNS:]):
            texts += [_flat(result.value) for result in reversed(turn.results) if not result.failed]
            if turn is not current:
                texts += [turn.request, turn.reply, *(_flat(call.arguments) for call in turn.calls)]
        self.sources = [text[:MAX_SOURCE_CHARS] for text in [*texts, conversation.system] if text]
        """The texts that values may be copied from, the request first."""
        said = "\n".join([current.request, *self.sources[1:]])
        self._lower, self._stems, self._numbers = said.lower(), stems(said), numbers(said)
        self._asked = stems(current.request)

    def support(self, value: Any) -> float:
        """The share of the value that the conversation holds."""
        shares = []
        for leaf in leaves(value):
            if _NUMBER.fullmatch(leaf.removeprefix("-")):
                shares.append(float(self._has_number(abs(float(leaf.replace(",", ""))))))
            elif re.fullmatch("[A-Z]{3,5}", leaf) and re.search(rf"(?<=[a-z,] ){leaf[0]}[a-z]", self.request):
                shares.append(1.0)  # A code for a name: AAPL for Apple, SFO for San Francisco.
            elif words := stems(leaf):
                shares.append(len(words & self._stems) / len(words))
            else:
                shares.append(float(bool(leaf.strip()) and leaf.lower() in self._lower))
        return sum(shares) / len(shares) if shares else 0.0

    def asks_about(self, name: str, besides: str = "") -> float:
        """The share of a name's words that the request uses, those of `besides` aside."""
        words = stems(name) - stems(besides)
        return len(words & self._asked) / len(words) if words else 0.0

    def affirms(self, name: str, besides: str) -> bool | None:
        """Whether the request turns on or off the switch with this name. None if it doesn't name it."""
        wanted = stems(name) - stems("include use enable")
        if not wanted - stems(besides) or not wanted <= self._asked:
            return None
        words = re.findall(r"[^\W_]+", self.request.lower())
        places = [at for at, word in enumerate(words) if stems(word) & wanted]
        if not places:
            return None
        before, after = words[max(places[0] - 4, 0) : places[0]], words[places[-1] + 1 : places[-1] + 4]
        negated = {*before} & (_NEGATIONS | {"off"}) or {*after} & {"false", "off", "no", "not", "disabled"}
        return not (negated and not stems(" ".join(negated)) & wanted)

    def message(self, taken: Iterable[Any]) -> str | None:
        """The first words that the request marks as something to say, of those not yet taken."""
        used = set(leaves(list(taken)))
        found = (match[match.lastindex or 0] for match in _MESSAGE.finditer(self.request[:MAX_SOURCE_CHARS]))
        return next((text for text in found if text not in used), None)

    def number_of(self, name: str) -> float | None:
        """The one number that stands beside a parameter's one-word name: "3 minutes", "speed 2"."""
        word, number = (
            re.escape(name.removesuffix("s")),
            r"(?<![\w.,:/-])(\d{1,9}(?:\.\d+)?)(?![\w:/%]|[.,]\d)",
        )
        found = re.findall(
            rf"{number}[ -]{word}s?\b|\b{word}s? (?:of |to |is |= )?{number}$",
            self.request.rstrip(".?!"),
            re.I,
        )
        return float("".join(found[0])) if len(found) == 1 and len(self.spare_numbers([])) == 1 else None

    def name_after(self, parameter: str) -> str | None:
        """The one proper name that follows a parameter's own words, as in "directed by Ava Reed"."""
        words = r"\s+".join(map(re.escape, parameter.split("_")))
        found = re.findall(
            rf"\b(?i:{words}):? (?:called |named )?({_PROPER})", self.request[:MAX_SOURCE_CHARS]
        )
        return found[0] if len(found) == 1 and stems(parameter) else None

    def as_spelt(self, text: str) -> str:
        """A name that the model wrote in lower case, with the capitals that the request gave it."""
        found = re.search(rf"(?<=[^.!?\s] ){re.escape(text)}\b", self.request, re.IGNORECASE)
        return found[0] if found and text.islower() and text not in self.request else text

    def says(self, text: str) -> bool:
        return text.lower() in self._lower

    def names(self, text: str) -> bool:
        return text.lower() in self.request.lower()

    def count(self, value: Any) -> int:
        return min((self._lower.count(leaf.lower()) for leaf in leaves(value)), default=1)

    def unsaid_words(self, text: str) -> set[str]:
        return stems(text) - self._stems

    def unused_text(self, taken: Iterable[Any]) -> str:
        text = self.request
        for leaf in leaves(list(taken)):
            text = text.replace(leaf, "\n", 1) if len(leaf) > 2 else text
        return text

    def spare_names(self, taken: Iterable[Any]) -> set[str]:
        """Of the words that are capitalised, quoted, or shaped like an address."""
        return self.spare_words(taken) & stems(" ".join(_NAME.findall(self.request[:MAX_SOURCE_CHARS])))

    def spare_numbers(self, taken: Iterable[Any]) -> set[float]:
        return numbers(self.request) - numbers(_flat(list(taken)))

    def spare_words(self, taken: Iterable[Any]) -> set[str]:
        return self._asked - stems(_flat(list(taken)))

    def _has_number(self, number: float) -> bool:
        """Percentages and thousands are often rescaled: 5% is 0.05, and 2 million is 2000000."""
        return any(round(number * scale, 9) in self._numbers for scale in (1, 100, 1e-3, 1e-6)) and (
            number in self._numbers or number < 1 or number >= 1000
        )


def _flat(value: Any) -> str:
    return "\n".join(leaves(value)) if isinstance(value, list | dict) else as_text(value)
