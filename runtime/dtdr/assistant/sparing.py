"""What a request leaves out of a set: the dentist, in "cancel everything tomorrow except the dentist"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from dtdr.errors import DtdrError
from dtdr.retrieval.roles import parts_of
from dtdr.text.clauses import locate
from dtdr.text.mentions import listed_items

Item = TypeVar("Item")

# "But" has other uses, so there the reader must agree.
_MARKER = re.compile(
    r"(?i)\b(?:except(?: for)?|excluding|(?:apart|aside) from|other than|(?P<weak>but|(?<=, )not)) "
    r"(?:(?:not|keep|leave|don['’]t \w+) )?"
)
_MARKS = " ,.;!?"


@dataclass(frozen=True)
class Spared:
    """A request in four parts."""

    before: str
    marker: str
    names: str
    rest: str

    def cut_from(self, words: str) -> str:
        """`words` of the request, less as much of the exception as they hold."""
        begin = words.find(self.marker)
        return words if begin < 0 else words[:begin] + words[begin + len(self.marker + self.names) :]

    def holds(self, span: str) -> bool:
        """Whether the bundle has pointed at what is spared, and not at what to act on."""
        begin, _ = locate(span, self.before + self.marker + self.names + self.rest) or (-1, -1)
        return 0 <= begin - len(self.before + self.marker) < len(self.names)

    def others(self, items: list[Item], named: Callable[[str], list[Item]]) -> tuple[list[Item], bool]:
        """The `items` that aren't spared, and whether the request says no more. `named` gives those that words name."""
        if not (kept := _each_named(self.names, named)):
            raise DtdrError(f'I couldn\'t tell which you mean by "{self.names}", so nothing was changed.')
        # After "and" comes one more of them, or the next order.
        rest = self.rest.strip(_MARKS)
        more = _each_named(rest.removeprefix("and "), named) if rest.startswith("and ") else []
        if not (others := [each for each in items if each not in kept + more]):
            raise DtdrError(f'There is nothing apart from "{self.names}", so nothing was changed.')
        return others, bool(more) or not rest


def spared_in(request: str) -> Spared | None:
    for marker in _MARKER.finditer(request):
        part = next((each for each in parts_of(request) if each.end > marker.end()), None)
        if part and (part.role in ("except", "refused") or not marker["weak"]):
            names = request[marker.end() : part.end].rstrip(_MARKS)
            return Spared(request[: marker.start()], marker[0], names, request[marker.end() + len(names) :])
    return None


def _each_named(words: str, named: Callable[[str], list[Item]]) -> list[Item]:
    """Empty unless each part of `words` names something."""
    parts = list(map(named, listed_items(words)))
    return [item for part in parts for item in part] if all(parts) else named(words)
