"""Whether new arguments for a failed call still ask for what the old ones did.

Told "No room 'garage'. Rooms: hall, porch", a small model will switch the hall. So a write may only be
written another way. A read may also take the one fuller name, or the limit, that the error gives.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dtdr.text.date_layouts import find_moments, stated_layout
from dtdr.text.dates import find_times
from dtdr.text.numbers import find_quantities
from dtdr.text.words import holds, roots, spaced
from dtdr.tools.references import as_text

_MAX_VALUE_CHARS = 200
# A sign, a decimal point and the marks of a path or an address all mean something.
_SPACING = re.compile(r"(?<=[^\W_])[ _-]+(?=[^\W_])(?!(?<=\d[ _-])\d)")


@dataclass(frozen=True)
class Correction:
    arguments: dict[str, Any]
    error: str
    request: str
    is_write: bool
    now: datetime

    @property
    def is_about_arguments(self) -> bool:
        said = [*map(spaced, self.arguments), *filter(_is_short_text, self.arguments.values())]
        return any(holds(self.error, words) for words in said)

    def as_named(self) -> dict[str, Any]:
        """With each text as the error has it, such as "living_room" for "Living room", or a date in its layout."""
        texts = {name: old for name, old in self.arguments.items() if _is_short_text(old)}
        named = {name: self._laid_out(old) or self._named(old) for name, old in texts.items()}
        return self.taken_from({name: new for name, new in named.items() if new})

    def taken_from(self, proposed: dict[str, Any]) -> dict[str, Any]:
        """The old arguments, with those of the proposed values that are allowed."""
        return self.arguments | {name: new for name, new in proposed.items() if self._allows(name, new)}

    def leads_to(self, arguments: dict[str, Any]) -> bool:
        return arguments == self.taken_from(arguments)

    def _allows(self, name: str, new: Any) -> bool:
        if name not in self.arguments:
            return holds(self.error, spaced(name)) and holds(self.request, as_text(new))
        old = self.arguments[name]
        if _is_short_text(old) and _is_short_text(new):
            return self._is_same(old, new) or (not self.is_write and new == self._named(old))
        is_number = all(type(value) in (int, float) for value in (old, new))
        return is_number and not self.is_write and self._is_limit(name, old, new)

    def _is_same(self, old: str, new: str) -> bool:
        """In other capitals, spacing or layout, or with more of the user's own words."""
        is_said = holds(spaced(self.request), spaced(new)) and holds(spaced(new), spaced(old))
        is_longer = len(spaced(new).split()) > len(spaced(old).split())
        return _plain(old) == _plain(new) or (is_said and is_longer) or self._is_same_time(old, new)

    def _is_same_time(self, old: str, new: str) -> bool:
        if new == self._laid_out(old):
            return True
        before, after = find_times(old, self.now), find_times(new, self.now)
        if len(before) != 1 or len(after) != 1 or before[0].unclear:
            return False
        rests = [text[: time.begin] + text[time.end :] for text, time in ((old, before[0]), (new, after[0]))]
        return before[0].start == after[0].start and roots(rests[0]) == roots(rests[1])

    def _laid_out(self, old: str) -> str | None:
        layout = stated_layout("", self.error, "")
        moments = find_moments(old, layout, self.now) if layout else []
        is_whole = len(moments) == 1 and moments[0].words == old and not moments[0].is_unclear
        return moments[0].value if is_whole else None

    def _named(self, old: str) -> str | None:
        """The error's one other spelling of it, or else its one completion: a path, an id or a full name."""
        words = f"(?i:{'[ _-]?'.join(map(re.escape, _SPACING.split(old)))})"
        whole = rf"(?<![\w/.~-])(?:[\w/.~-]*[/._-])?{words}(?:[/._-]\w+| [A-Z]\w*)*(?!\w)"
        found = set(re.findall(whole, self.error))
        # A sentence may begin with the value.
        found -= {old} if old in found else {old.capitalize()}
        others = {new for new in found if _plain(new) == _plain(old)} or found
        return others.pop() if len(others) == 1 else None

    def _is_limit(self, name: str, old: float, new: float) -> bool:
        """Another id or year would be another question."""
        is_count = not roots(name).isdisjoint(roots("limit count max size top results"))
        return is_count and new < old and any(found.value == new for found in find_quantities(self.error))


def _is_short_text(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= len(value) <= _MAX_VALUE_CHARS


def _plain(text: str) -> str:
    return _SPACING.sub("", unicodedata.normalize("NFKC", text).casefold())
