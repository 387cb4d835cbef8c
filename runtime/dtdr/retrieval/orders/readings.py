"""Reads a request as a call to one tool: which words give which value, and which words are left over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from dtdr.retrieval.orders.free_text import find_texts
from dtdr.retrieval.orders.mentions import Mention, find_mentions
from dtdr.retrieval.orders.patterns import Cue, Field, Pattern, nested
from dtdr.retrieval.orders.request import Request
from dtdr.retrieval.orders.words import MARKS, Word

_BEAM = 48
_MAX_TEXTS = 12
# Neighbouring words must favour one way of sharing out the values by this much.
_CLEAR_LEAD = 2

Taken = tuple[tuple[Field, Mention], ...]


@dataclass(frozen=True)
class Reading:
    arguments: dict[str, Any]
    taken: Taken
    # The words outside its values: those that say what to do, those that name the thing, and those unknown.
    actions: set[Word]
    nouns: set[Word]
    leftovers: list[Word]
    missing: list[Field]
    doubts: int
    support: int

    @property
    def flaws(self) -> float:
        """A leftover word is worse than a doubt about where text ends."""
        return len(self.leftovers) + 1.5 * len(self.missing) + 0.9 * self.doubts

    def is_in_value(self, word: Word) -> bool:
        return _holds(self.taken, word)


def read(pattern: Pattern, request: Request) -> Reading:
    """The reading with the fewest flaws. It is doubtful if another is nearly as good."""
    plain = _plain_words(pattern, request)
    strange = [word for word in request.words if word not in plain]
    options: list[Taken] = [()]
    costs: dict[int, float] = {}
    for field, mentions in _candidates(pattern, request, plain):
        costs |= {id(mention): _rough_cost(field, mention, request, strange) for mention in mentions}
        options += [
            (*taken, (field, mention))
            for taken in options
            for mention in mentions
            if not any(mention.clashes(other) for _, other in taken)
        ]
        if len(options) > _BEAM:
            options = sorted(options, key=lambda taken: sum(costs[id(mention)] for _, mention in taken))[
                :_BEAM
            ]
    readings = [_reading(pattern, request, plain, taken) for taken in options]
    best, *others = sorted(
        readings, key=lambda r: (r.flaws, -len(r.taken), -r.support, _text_length(r.taken))
    )
    has_rival = any(
        other.flaws == best.flaws and best.support - other.support < _CLEAR_LEAD and _differ(best, other)
        for other in others
        if len(other.taken) == len(best.taken)
    )
    return replace(best, doubts=best.doubts + has_rival)


def _plain_words(pattern: Pattern, request: Request) -> set[Word]:
    """Those that any order, or an order for this tool, may hold."""
    lexicon = request.lexicon
    common = [*lexicon.articles, *lexicon.glue, *lexicon.pronouns, "'s"]
    common += lexicon.doing if pattern.writes else lexicon.asking
    common += [*lexicon.subjects, *lexicon.stating] if pattern.records else ["is", "are"]
    # Beside a number it may mean a change, but in "lock up" it means nothing.
    common += ["up"] * all(field.kind != "number" for field in pattern.fields)
    plain = request.among(phrase for phrase in common if phrase not in pattern.barred)
    # Before an article, "on" switches nothing: "kill the light on the porch".
    plain |= {
        w for w, then in pairwise(request.words) if w.key == "on" and then.key in lexicon.articles
    } - set(request.words[:2])
    return plain | request.courteous | {word for word in request.words if word.key in MARKS}


def _candidates(pattern: Pattern, request: Request, plain: set[Word]) -> list[tuple[Field, list[Mention]]]:
    found = [(field, find_mentions(field, request)) for field in pattern.fields if field.kind != "text"]
    known = {word.key for word in plain} | _matched([*pattern.actions, *pattern.words], request.words)
    others = [mention for _, mentions in found for mention in mentions]
    for field in (field for field in pattern.fields if field.kind == "text"):
        # Another field's value may be meant as such: "a ticket for the door, urgent".
        texts = [
            replace(text, is_doubtful=True) if not text.is_marked and any(map(text.clashes, others)) else text
            for text in find_texts(field, request, known)
        ]
        strange = [word for word in request.words if word.key not in known]
        texts.sort(key=lambda m: (m.is_doubtful, -_count(strange, m), m.end - m.begin))
        clear = sum(not text.is_doubtful for text in texts)
        found.append((field, texts[: min(clear, _MAX_TEXTS) + _MAX_TEXTS]))
    return found


def _reading(pattern: Pattern, request: Request, plain: set[Word], taken: Taken) -> Reading:
    rest = [word for word in request.words if not _holds(taken, word)]
    core = [word for word in rest if word not in request.asides]
    values = [(field.path, mention.value) for field, mention in taken]
    stated = {field.name for field, _ in taken}
    action_keys, missing, doubts = _matched(pattern.actions, core), [], 0
    for field in (field for field in pattern.fields if field.name not in stated):
        if cues := _cues(field, core, request):
            values.append((field.path, cues[0].value))
            action_keys |= {key for cue in cues for key in cue.words.split()}
            doubts += any(cue.value != cues[0].value for cue in cues)
        elif field.is_required:
            missing.append(field)
    noun_keys = _matched(pattern.words, rest) - action_keys
    actions = {word for word in core if word.key in action_keys}
    nouns = {word for word in rest if word.key in noun_keys and word not in plain}
    # An aside may hold any words, but a number or an id in it may be the one that is meant.
    unknown = [word for word in rest if word not in request.asides or word.key.isdigit()]
    leftovers = [word for word in unknown if word not in plain and word not in actions and word not in nouns]
    supports = [_support(field, mention, request) for field, mention in taken]
    doubts += sum(_is_doubtful(*pair, support, taken) for pair, support in zip(taken, supports, strict=True))
    return Reading(nested(values), taken, actions, nouns, leftovers, missing, doubts, sum(supports))


def _holds(taken: Taken, word: Word) -> bool:
    return any(mention.begin <= word.begin < mention.end for _, mention in taken)


def _cues(field: Field, words: Sequence[Word], request: Request) -> list[Cue]:
    """Those that are there and not overruled: by a longer one, or as "on" is in "lights off on the porch"."""
    keys = {word.key for word in words}
    found = [cue for cue in field.cues if keys.issuperset(cue.words.split())]
    found = [cue for cue in found if cue.words not in request.lexicon.glue] or found
    return [c for c in found if not any(set(c.words.split()) < set(other.words.split()) for other in found)]


def _matched(phrases: Sequence[str], words: Sequence[Word]) -> set[str]:
    """The keys of the phrases whose words are all there, as in "write it down"."""
    keys = {word.key for word in words}
    return {key for phrase in phrases if keys.issuperset(parts := phrase.split()) for key in parts}


def _support(field: Field, mention: Mention, request: Request) -> int:
    """How far its look and its neighbours show that it is this field's."""
    is_led_in = request.before(mention.begin) in field.before
    return 2 * is_led_in + 2 * mention.is_marked + (request.after(mention.end) in field.after)


def _is_doubtful(field: Field, mention: Mention, support: int, taken: Taken) -> bool:
    used = {part for _, other in taken if other.begin == mention.begin for part in other.takes}
    # Where an example looked the value up, the user's words may be a name for it.
    may_be_a_name = field.kind == "text" and bool(field.supplier)
    is_stray = not support and not field.is_required and field.kind == "number"
    return mention.is_doubtful or not mention.has <= used or may_be_a_name or is_stray


def _differ(one: Reading, other: Reading) -> bool:
    """Whether they give some field unrelated words. One text inside another is a matter of edges."""
    places = {field.name: mention for field, mention in one.taken}
    return any(
        field.name not in places or not mention.clashes(places[field.name]) for field, mention in other.taken
    )


def _count(words: Sequence[Word], mention: Mention) -> int:
    return sum(mention.begin <= word.begin < mention.end for word in words)


def _text_length(taken: Taken) -> int:
    return sum(mention.end - mention.begin for field, mention in taken if field.kind == "text")


def _rough_cost(field: Field, mention: Mention, request: Request, strange: list[Word]) -> float:
    return 3 * mention.is_doubtful - 3 - _support(field, mention, request) - 0.1 * _count(strange, mention)
