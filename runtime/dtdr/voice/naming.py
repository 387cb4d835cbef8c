"""Putting the user's names and titles in place of words that were misheard.

Sounding alike only makes a candidate. The recogniser must also find the name nearly as likely, given the sound
itself and the words around it, as what it wrote. So "put the bin out" gets no Ben.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

from dtdr.text.words import terms
from dtdr.voice.expectations import Expectations
from dtdr.voice.sounds import Lookalike, SoundIndex, plain_letters

# The doubt that a name may overcome, in nats: in place of a spelling that is no word, and of real words.
_FOR_NO_WORD, _PERSON_FOR_WORDS, _TITLE_FOR_WORDS = 7.0, 2.5, 1.5
# Several words seldom sound like a whole name by chance.
_FOR_EACH_FURTHER_WORD = 5.0
# Each try is one pass of the decoder. A text with less doubt than this would have won the search already.
_MOST_TRIES, _LEAST_DOUBT = 8, 2.0
_MOST_WEIGHED = 60
_CAPITALISED_BEFORE, _CAPITALISED_AFTER = re.compile(r"\w [A-Z][a-z]+ $"), re.compile(r" ([A-Z][a-z]+)")
_DAY = re.compile(r"\w+day")


class Namer:
    """`is_listed` says whether a dictionary has a word, in lower case."""

    def __init__(self, index: SoundIndex, expected: Expectations, is_listed: Callable[[str], bool]) -> None:
        self._index, self._expected, self._is_listed = index, expected, is_listed

    def with_names(self, text: str, doubt: Callable[[str], float]) -> str:
        """`doubt` gives how much less likely the recogniser finds another text, in nats."""
        lookalikes = self._index.lookalikes(text)
        right_already = [each for each in lookalikes if _is_spelt_so(text, each)]
        harmless = (each for each in lookalikes if not any(_spoils(each, right) for right in right_already))
        weighed = (form for each in islice(harmless, _MOST_WEIGHED) for form in self._forms(text, each))
        allowances = {each: self._allowance(text, each) for each in weighed}
        tried = [each for each in allowances if allowances[each] > _LEAST_DOUBT][:_MOST_TRIES]
        margins = {each: allowances[each] - doubt(plain_letters(_replaced(text, [each]))) for each in tried}
        chosen: list[Lookalike] = []
        for each in sorted(tried, key=lambda each: -margins[each]):
            if margins[each] > 0 and not any(map(each.overlaps, chosen)):
                chosen.append(each)
        return _replaced(text, chosen)

    def may_hide_a_person(self, text: str) -> bool:
        """As "prayer" may be Priya, however surely it was heard."""
        same_sounds = (each for each in self._index.lookalikes(text) if each.is_person and each.likeness == 1)
        return not all(_is_spelt_so(text, each) for each in same_sounds)

    def _forms(self, text: str, lookalike: Lookalike) -> list[Lookalike]:
        """Also as an owner, where the wording wants one: "on her phone number" is "Ana's phone number"."""
        is_before_a_word = text[lookalike.end :].startswith(" ")
        if not (lookalike.is_person and is_before_a_word) or lookalike.name.endswith("'s"):
            return [lookalike]
        owner = replace(lookalike, name=f"{lookalike.name}'s")
        plain, owning = (self._expected.bonus(_replaced(text, [each])) for each in (lookalike, owner))
        return [lookalike, owner] if owning > plain else [lookalike]

    def _allowance(self, text: str, lookalike: Lookalike) -> float:
        heard = re.findall(r"(?<!')\b[a-z]+", plain_letters(text[lookalike.begin : lookalike.end]).lower())
        # "The plants" and "snooze the plants" were heard well, though a reminder says "Water the plants".
        if not lookalike.is_person and len(set(heard) & set(lookalike.name.lower().split())) > len(heard) / 2:
            return 0.0
        if not all(map(self._is_word, heard)):
            allowance = _FOR_NO_WORD * lookalike.likeness
        elif not lookalike.is_person:
            allowance = _TITLE_FOR_WORDS
        elif _is_part_of_a_name(text, lookalike) or _only_drops_words(heard, lookalike):
            return 0.0
        else:
            allowance = _PERSON_FOR_WORDS
        allowance += _FOR_EACH_FURTHER_WORD * lookalike.name.count(" ") * lookalike.likeness**2
        return allowance + self._expected.bonus(_replaced(text, [lookalike])) - self._expected.bonus(text)

    def _is_word(self, word: str) -> bool:
        return any(map(self._is_listed, [word, *terms(word)]))


def _is_spelt_so(text: str, lookalike: Lookalike) -> bool:
    heard = text[lookalike.begin : lookalike.end].replace(",", "")
    return plain_letters(heard).lower() == plain_letters(lookalike.name).lower()


def _only_drops_words(heard: list[str], lookalike: Lookalike) -> bool:
    return set(plain_letters(lookalike.name).lower().removesuffix("'s").split()) < set(heard)


def _spoils(lookalike: Lookalike, right: Lookalike) -> bool:
    """Whether it would undo a name that was heard. "Sam Lee" for "Sam Leigh" only completes "Sam"."""
    own, longer = set(right.name.split()), set(lookalike.name.removesuffix("'s").split())
    return lookalike.overlaps(right) and not own < longer


def _is_part_of_a_name(text: str, lookalike: Lookalike) -> bool:
    """Anna Smith is somebody else, though there is an Ana."""
    after = _CAPITALISED_AFTER.match(text, lookalike.end)
    has_neighbour = (after and not _DAY.fullmatch(after[1])) or _CAPITALISED_BEFORE.search(
        text, 0, lookalike.begin
    )
    return bool(has_neighbour) and text[lookalike.begin].isupper() and not lookalike.name.endswith("'s")


def _replaced(text: str, lookalikes: Iterable[Lookalike]) -> str:
    for each in sorted(lookalikes, key=lambda each: -each.begin):
        name = each.name if each.begin else each.name[0].upper() + each.name[1:]
        # The recogniser joins a word that it doesn't know to its neighbour: "Email-owner".
        text = re.sub("-$", " ", text[: each.begin]) + name + re.sub("^-", " ", text[each.end :])
    return text
