"""Many requests from one example: other values, other wording, and wording that must make no call."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dtdr.retrieval.orders.patterns import Pattern, nested
from dtdr.retrieval.orders.words import Word, find_phrases, phrase, read_words
from dtdr.tools.tool import Call
from dtdr_export.widening import wording
from dtdr_export.widening.templates import Template
from dtdr_export.widening.values import other_text, other_value
from dtdr_export.widening.vocabulary import opening_verb

_NEW_VALUE_RATE = 0.85
_SYNONYM_RATE = 0.3
_DROP_RATE = 0.2
_KINDS_OF_NO_CALL = ("refused", "asked about", "asked about", "past", "conditional", "near miss", "near miss")

Edits = dict[tuple[int, int], str]  # new text for ranges of characters


@dataclass(frozen=True)
class Variant:
    """It asks for `tool`, or for no single tool if that is None. `calls` is None where a look-up must come first."""

    text: str
    tool: str | None
    calls: list[Call] | None


class Varier:
    def __init__(self, template: Template, pattern: Pattern, rng: random.Random) -> None:
        self._template, self._pattern, self._rng = template, pattern, rng
        self._fields = {field.name: field for field in pattern.fields}
        verb = opening_verb(template.request.words)
        self._verb = verb if verb in template.frame else None

    def order(self) -> Variant:
        bare = self._bare(reword=True)
        is_question = read_words(bare.text)[0].key in wording.lexicon().asking
        kind = (
            "order"
            if self._verb
            else "question"
            if is_question and not self._pattern.writes
            else "any request"
        )
        kind = self._rng.choice((kind, kind, "any request"))
        text = self._framed(kind, bare.text)
        return Variant(
            text.capitalize()[0] + text[1:] if self._verb and self._chance(0.3) else text,
            bare.tool,
            bare.calls,
        )

    def no_call(self) -> Variant:
        kind = self._rng.choice(_KINDS_OF_NO_CALL if self._pattern.writes else ("refused", "near miss"))
        if kind == "near miss":
            return Variant(self._near_miss(), None, [])
        if not self._verb:  # "Don't" can't stand before a remark or a question.
            return Variant(self._rng.choice(self._values_alone()), None, [])
        return Variant(self._framed(kind, self._bare(reword=False).text), None, [])

    def joined(self, other: "Varier") -> Variant:
        first, second = self._bare(reword=True), other._bare(reword=True)
        calls = first.calls + second.calls if first.calls and second.calls else None
        return Variant(self._framed("joined", first.text, second.text), None, calls)

    def _bare(self, reword: bool, edits: Edits | None = None) -> Variant:
        """With new values, and without the courtesy around it."""
        template, edits = self._template, dict(edits or {})
        values = {self._fields[name].name: value for name, value in template.implied.items()}
        for slot in template.slots:
            place, value = (slot.mention.begin, slot.mention.end), slot.mention.value
            said = template.request.text[slice(*place)]
            is_shared = sum(other.mention.begin == place[0] for other in template.slots) > 1
            if slot.is_looked_up:
                said = other_text(said, self._rng)
            elif not is_shared and self._chance(_NEW_VALUE_RATE):
                said, value = other_value(slot.field, said, value, self._rng)
            edits[place], values[slot.field.name] = said, value
        if reword:
            self._swap_cues(edits, values)
            self._reword(edits)
        for _, words in find_phrases(
            template.frame, [*wording.lexicon().courtesy, *wording.lexicon().wanting]
        ):
            if self._verb and (words[-1].end <= self._verb.begin or words[-1] == template.frame[-1]):
                _edit(edits, words, "")
        call = Call(
            template.call.name, nested([(self._fields[n].path, value) for n, value in values.items()])
        )
        text = _edited(template.request.text, edits)
        if self._verb and text[1:2].islower():
            text = text[0].lower() + text[1:]
        return Variant(text or template.request.text, call.name, None if template.needs_a_look_up else [call])

    def _swap_cues(self, edits: Edits, values: dict[str, object]) -> None:
        """ "Off" for "on", or "disable" for "enable", with the value following."""
        for name in self._template.implied:
            meanings = {cue.words: cue.value for cue in self._fields[name].cues}
            for _, words in find_phrases(self._template.frame, meanings)[:1]:
                pairs = [(*pair.one, *pair.other) for pair in wording.opposites()]
                related = [word for pair in pairs if words[0].key in map(phrase, pair) for word in pair]
                # A verb can't take the place of "on" or "off", nor they of a verb.
                fitting = [
                    w for w in related if phrase(w) in meanings and _is_small(w) == _is_small(words[0].key)
                ]
                if fitting and _edit(edits, words, new := self._rng.choice(fitting)):
                    values[name] = meanings[phrase(new)]

    def _reword(self, edits: Edits) -> None:
        frame, known = self._template.frame, {*self._pattern.actions, *self._pattern.words}
        known |= {*wording.lexicon().glue, *wording.lexicon().doing}
        for name, rate in (("actions", 2 * _SYNONYM_RATE), ("synonyms", _SYNONYM_RATE)):
            thesaurus = wording.thesaurus(name)
            for head, words in sorted(find_phrases(frame, thesaurus), key=lambda found: -len(found[1])):
                others = [other for other in thesaurus[head] if phrase(other) in known]
                if others and (name == "synonyms" or words[0] == self._verb) and self._chance(rate):
                    _edit(edits, words, self._rng.choice(others))
        for word in frame:
            is_spare = word.key in wording.lexicon().articles or (
                word == self._verb and word.key in wording.lexicon().doing
            )
            if is_spare and self._chance(_DROP_RATE):
                _edit(edits, [word], "")

    def _near_miss(self) -> str:
        """Another verb, the opposite, or the values with nothing said about them."""
        options = self._values_alone() if self._pattern.writes else []
        if self._verb:
            verbs = [
                verb
                for verb in wording.listed("values", "verbs")
                if phrase(verb) not in self._pattern.actions
            ]
            options += [self._with(self._verb, self._rng.choice(verbs)) for _ in range(2)]
        cued = {cue.words for field in self._pattern.fields for cue in field.cues}
        for pair in wording.opposites() if self._pattern.writes else ():
            for near, far in ((pair.one, pair.other), (pair.other, pair.one)):
                for word in self._template.frame:
                    is_telling = word == self._verb or near is pair.other
                    if is_telling and word.key in map(phrase, near) and word.key not in cued:
                        options += [self._with(word, far[0])] * 2
        return self._rng.choice(options or self._values_alone())

    def _with(self, word: Word, other: str) -> str:
        return self._bare(reword=False, edits={(word.begin, word.end): other}).text

    def _values_alone(self) -> list[str]:
        text = self._template.request.text
        said = [text[slot.mention.begin : slot.mention.end] for slot in self._template.slots]
        return said or [self._rng.choice(wording.listed("values", "sentences"))]

    def _framed(self, kind: str, order: str, other: str = "it is ready") -> str:
        verb, _, rest = order.partition(" ")
        frames = wording.section("frames", kind)
        # Only a known verb can be put in the past, or after its object.
        if not (
            rest and phrase(verb) in {*wording.verbs(), *self._pattern.actions, *wording.lexicon().doing}
        ):
            frames = [frame for frame in frames if "{rest}" not in frame]
        parts = {"order": order, "verb": verb, "did": wording.past(verb), "rest": rest, "other": other}
        return self._rng.choice(frames).format(**parts)

    def _chance(self, rate: float) -> bool:
        return self._rng.random() < rate


def _is_small(word: str) -> bool:
    return word in ("on", "off", "in", "out", "up", "down")


def _edit(edits: Edits, words: Sequence[Word], text: str) -> bool:
    begin, end = words[0].begin, words[-1].end
    is_free = not any(first < end and begin < last for first, last in edits)
    if is_free:
        edits[begin, end] = text
    return is_free


def _edited(text: str, edits: Edits) -> str:
    for (begin, end), new in sorted(edits.items(), reverse=True):
        # A sign such as % stands right after its number, and a word in its place must not.
        space = " " * (new[:1].isalpha() and text[:begin][-1:].isalnum())
        text = text[:begin] + space + new + text[end:]
    return re.sub(r"\s+", " ", text).strip(" ,.?!")
