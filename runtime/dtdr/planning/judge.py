"""Reading a result for the user's words: does a condition hold, and which items are meant?

A small language model answers such questions at chance. So code compares numbers and equal words, and the verifier
reads other wording. Where the result doesn't say, the verdict is None, and the user is asked.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtdr.planning.items import LABEL, MAX_ITEMS, Item, is_collection, items_of
from dtdr.planning.opinion import Findings
from dtdr.retrieval.graph import Encoder
from dtdr.text import conditions
from dtdr.text.clauses import phrases
from dtdr.text.conditions import Comparison
from dtdr.text.date_layouts import FORMATS, find_moments, stated_now
from dtdr.text.numbers import Quantity, speaks_of_percent
from dtdr.text.words import is_identifier, roots, stem, terms
from dtdr.tools.references import as_text
from dtdr.tools.tool import Call, Tool

# By how much one field or item must be closer in meaning than the next, to be the one that is meant.
_CLEAR_LEAD = 0.06
_MAX_EMBEDDED = 24
# How many items the verifier may read, one by one or together.
_MAX_READ, _MAX_READ_AT_ONCE = 16, 4
# Its chance that an item is meant, or may be, and the lead over another that singles it out.
_MEANT, _MAY_BE_MEANT, _CLEARLY_MEANT = 0.6, 0.25, 0.35
_SURE_OF_FINDING = 0.75
_MAX_DESCRIPTION_CHARS = 300
_NOTHING: tuple[Any, ...] = (None, False, 0, "", [])


@dataclass(frozen=True)
class Judge:
    """`background` are the roots that only say what was looked up: those of the tools and of the look-up."""

    encoder: Encoder
    background: set[str]
    findings: Findings | None = None

    def holds(self, condition: str, result: Any, subject: set[str]) -> bool | None:
        """Whether some item fits the condition. `subject` are the roots of what the order is about."""
        if len(parts := phrases(condition)) > 1:
            each = [self.holds(part, result, subject) for part in parts]
            return False if False in each else None if None in each else True
        if isinstance(result, dict) and is_collection(result):  # "The total" of {"total": 9, "lines": [...]}.
            plain = {name: value for name, value in result.items() if not isinstance(value, list | dict)}
            result = plain if any(roots(str(name)) & roots(condition) for name in plain) else result
        items = items_of(result)
        if len(items) > MAX_ITEMS or conditions.has_alternatives(condition):
            return None
        known = set().union(*(item.words for item in items))
        about = subject if is_collection(result) and _leaves_subject_out(condition, known) else set()
        # The other items show which of the words are states.
        verdicts = self._verdicts(condition, items, may_be_bare=is_collection(result), is_lenient=True)
        if about & known:
            meant = _with_most(about, items)
            items, verdicts = meant, [one for one, item in zip(verdicts, items, strict=True) if item in meant]
        if (found := self._found(condition, items, is_collection(result), verdicts)) is not None:
            return found
        if is_collection(result) and self._names_what_is_absent(condition, about, known, items):
            verdicts = []
        verdict = True if True in verdicts else None if None in verdicts else False
        return None if verdict is None else verdict != conditions.is_negated(condition)

    def each(self, phrase: str, items: list[Item], request: str = "") -> list[bool | None]:
        """For each item, whether it is in the set. The verifier reads the whole `request`, where words don't tell."""
        verdicts = self._verdicts(phrase, items, may_be_bare=True)
        verdicts = [None if one is None else one != conditions.is_negated(phrase) for one in verdicts]
        if (None in verdicts or True not in verdicts) and self._may_be_read(phrase, items):
            read = [_verdict_of(chance, 1 - chance) for chance in self._chances(request or phrase, items)]
            # Where words rule every item out, the verifier is believed only if it tells the items apart.
            return read if None in verdicts or set(read) == {True, False} else verdicts
        return verdicts

    def named(self, text: str, items: list[Item]) -> list[Item]:
        named = _with_most(roots(text), items)
        return named if any(item.words & roots(text) for item in named) else []

    def meant(self, request: str, items: list[Item]) -> list[Item]:
        """Those that the request singles out, if it does."""
        if len(items) == 1:
            return items
        named = self._by_words(request, items)
        if (in_time := conditions.extreme_of_time_in(request)) and all(item.time for item in named):
            return sorted(named, key=lambda item: item.time, reverse=not in_time.is_least)[:1]
        if extreme := conditions.extreme_in(request):
            fields = self._fields(extreme.words, named)
            if len(fields) == 1 and (having := [item for item in named if fields[0] in item.numbers]):
                return [
                    (min if extreme.is_least else max)(having, key=lambda item: item.numbers[fields[0]].value)
                ]
        if len(named) > 1 and self.findings and len(named) <= _MAX_READ:
            chances = self._chances(request, named)
            likely = [
                item
                for item, chance in zip(named, chances, strict=True)
                if chance > max(chances) - _CLEARLY_MEANT
            ]
            if max(chances) >= _MEANT:
                return likely
            if len(named) == len(items) and max(chances) < _MAY_BE_MEANT:
                return []
        if len(named) < len(items):
            return named
        closest = self._closest(request, [str(item) for item in items])
        return [items[closest[0]]] if len(closest) == 1 else []

    def _by_words(self, request: str, items: list[Item]) -> list[Item]:
        """All of them, if the request has no word for some alone. "9pm" is also "21:00"."""
        times = find_moments(request, FORMATS["time"], stated_now(""))
        words = roots(" ".join([request, *(time.value[:2] for time in times)])) - self._nouns_for(items)
        named = _with_most(words, items)
        if len(named) < len(items):
            return named
        return _with_most({same for word in words for same in conditions.synonyms(word)}, items)

    def _chances(self, request: str, items: list[Item]) -> list[float]:
        assert self.findings
        return [self.findings.of_meant(request, item) for item in items]

    def _found(
        self, condition: str, items: list[Item], is_list: bool, by_words: list[bool | None]
    ) -> bool | None:
        """The verifier's verdict. In a list, equal words are a surer guide where they settle it."""
        if not (self.findings and self._may_be_read(condition, items)) or (is_list and None not in by_words):
            return None
        if len(items) <= _MAX_READ_AT_ONCE:
            return _verdict_of(*self.findings.of_condition(condition, items))
        stated = conditions.without_negation(condition)
        read = [_verdict_of(*self.findings.of_condition(stated, [item])) for item in items]
        return None if set(read) == {None} else any(read) != conditions.is_negated(condition)

    def _nouns_for(self, items: list[Item]) -> set[str]:
        """The "charger" of a list of them doesn't mean one that is charging."""
        fields = items[0].fields if items else {}
        return self.background & roots(" ".join(name for name in fields if isinstance(fields[name], str)))

    def _may_be_read(self, text: str, items: list[Item]) -> bool:
        """Code compares numbers better than the verifier does."""
        return bool(self.findings) and 0 < len(items) <= _MAX_READ and not conditions.comparison_in(text)

    def _verdicts(
        self, text: str, items: list[Item], may_be_bare: bool, is_lenient: bool = False
    ) -> list[bool | None]:
        """Negation aside. If it `may_be_bare`, a text that tests nothing fits every item."""
        comparison = conditions.comparison_in(text)
        words = conditions.telling_roots(comparison.rest if comparison else text)
        # In "failing its health check", only one of the two is a state.
        words -= {word for word in words & self.background if conditions.opposites(word) & words}
        words -= self._nouns_for(items)
        readings = [{word: _says(item, word, bool(comparison)) for word in words} for item in items]
        spoken = {word for word in words if any(reading[word] is not None for reading in readings)}
        verdicts: list[bool | None] = [all(reading[word] for word in spoken) for reading in readings]
        if comparison:
            return [
                one and self._compare(text, comparison, item)
                for one, item in zip(verdicts, items, strict=True)
            ]
        names = roots(" ".join(name for item in items for name in item.fields))
        unexplained = words - spoken - names - self.background
        if is_lenient and _is_bare(items):
            unexplained -= {"on"}  # To be on a list of names is to be in it.
        # "There's a copy on the shelf" is settled by a field `on_shelf`, whatever a copy is.
        has_state = any(conditions.opposites(word) or word in names for word in spoken)
        is_unsettled = len(unexplained) > (is_lenient and has_state) or not (spoken or may_be_bare)
        return [None] * len(items) if is_unsettled else verdicts

    def _compare(self, text: str, comparison: Comparison, item: Item) -> bool | None:
        def fits(name: str) -> bool:
            value, unit, wanted = item.numbers[name].value, item.numbers[name].unit, comparison.limit.unit
            if unit and wanted and unit.dimension == wanted.dimension:
                value = unit.convert(value, wanted)
            return comparison.holds_for(value)

        verdicts = set(map(fits, self._fields(text, [item], comparison.limit)))
        if len(verdicts) == 1:
            return verdicts.pop()
        return True if verdicts and conditions.speaks_of_some(text) else None

    def _fields(self, text: str, items: list[Item], limit: Quantity | None = None) -> list[str]:
        """The numeric fields that the text may be about."""
        names = list(dict.fromkeys(name for item in items for name in item.numbers))
        shared = [len(roots(name) & roots(text)) for name in names]
        names = [name for name, count in zip(names, shared, strict=True) if count == max(shared)]
        if len(names) > 1:  # In {"bed": 2, "moisture": 23}, the first only numbers the item.
            names = [name for name in names if name != items[0].number_field]
        if speaks_of_percent(text):
            names = list(filter(speaks_of_percent, names)) or names
        if limit:
            names = [name for name in names if _is_comparable(items[0].numbers[name], limit)] or names
        if len(names) < 2 or conditions.speaks_of_some(text):
            return names
        return [names[place] for place in self._closest(conditions.without_negation(text), names)]

    def _closest(self, text: str, options: list[str]) -> list[int]:
        if len(options) > _MAX_EMBEDDED or not options:
            return list(range(len(options)))
        closeness = np.array([self.encoder.embed(option) for option in options]) @ self.encoder.embed(text)
        return np.flatnonzero(closeness > closeness.max() - _CLEAR_LEAD).tolist()

    def _names_what_is_absent(
        self, condition: str, about: set[str], known: set[str], items: list[Item]
    ) -> bool:
        """A name can't be in the list under other words, as a state can."""
        is_bare = _is_bare(items)
        _, *later = words = condition.split()
        names = [word for word in words if is_identifier(word) or (word in later and word.istitle())]
        named = conditions.telling_roots(condition if is_bare else " ".join(names)) - self.background
        named |= about if is_bare else set()
        return bool(named) and not named & known and not conditions.comparison_in(condition)


def background_of(tool: Tool, look_up: Call) -> set[str]:
    """What holds for every item that the look-up gives. Its "paid or unpaid" holds only for some."""
    description = conditions.without_alternatives(tool.description[:_MAX_DESCRIPTION_CHARS])
    defaults = " ".join(str(schema.get("default", "")) for schema in tool.properties.values())
    return roots(f"{tool.name} {description} {as_text(look_up.arguments)} {defaults}")


def _verdict_of(yes: float, no: float) -> bool | None:
    return yes > no if max(yes, no) >= _SURE_OF_FINDING else None


def _is_bare(items: list[Item]) -> bool:
    return all(item.fields.keys() == {LABEL} for item in items)


def _leaves_subject_out(condition: str, known: set[str]) -> bool:
    """As "it is late" does, and "there's less than a week left". `known` are the words of the items."""
    comparison = conditions.comparison_in(condition)
    names_no_item = comparison and not conditions.telling_roots(comparison.rest) & known
    return conditions.refers_back(condition) or bool(
        names_no_item and not conditions.speaks_of_some(condition)
    )


def _is_comparable(amount: Quantity, limit: Quantity) -> bool:
    """People leave out degrees and kilos, but say "days"."""
    dimension = amount.unit and amount.unit.dimension
    return dimension == limit.unit.dimension if limit.unit else dimension != "time"


def _says(item: Item, word: str, is_comparing: bool) -> bool | None:
    """Whether the item is what the word says, by a flag of that name or by its texts."""
    same, opposite = conditions.synonyms(word), conditions.opposites(word)
    for name, value in item.fields.items():
        is_flag = isinstance(value, bool) or (not is_comparing and not isinstance(value, str))
        is_same = bool(roots(name) & same) or stem(word) in terms(name)
        if is_flag and (is_same or roots(name) & opposite):
            return (value not in _NOTHING) == is_same
    if item.words & (same | opposite):
        return bool(item.words & same)
    state = item.fields.get("state")
    return state == (word == "on") if isinstance(state, bool) and word in ("on", "off") else None


def _with_most(words: set[str], items: list[Item]) -> list[Item]:
    """The items that share most with the words, and any other that a word of its own names."""
    uses = Counter(word for item in items for word in item.words & words)
    shared = [{word for word in item.words & words if uses[word] < len(items)} for item in items]
    return [item for item, own in zip(items, shared, strict=True) if not any(own < other for other in shared)]
