"""Why a reading may not be what its sender wants. Any doubt leaves the request to the language model."""

from itertools import pairwise

from dtdr.retrieval.orders.free_text import SENTENCE_WORDS
from dtdr.retrieval.orders.mentions import Mention
from dtdr.retrieval.orders.patterns import Field, Pattern
from dtdr.retrieval.orders.readings import Reading
from dtdr.retrieval.orders.request import Request
from dtdr.retrieval.orders.words import FINISH, MARKS, START, Word, phrase
from dtdr.text.words import spaced

# What the classifier must give a tool. A verb of the tool's own says more than the classifier can.
_STRICT_CHANCE, _SURE_CHANCE, _VERB_CHANCE = 0.5, 0.25, 0.04
# A question may hold a few unknown words if the classifier is this sure: a wrong read costs little.
_QUESTION_CHANCE, _MOST_UNKNOWN = 0.7, 3


def find_doubt(pattern: Pattern, request: Request, reading: Reading, chance: float) -> str:
    """The first reason, or "" if there is none."""
    if pattern.trust == "none":
        return "its examples were misread"
    if chance < _least_chance(pattern, request, reading):
        return "the classifier is unsure"
    if reading.missing or reading.doubts:
        return "a value is missing or unclear"
    if any(_may_be_for_another(pattern, request, reading, *pair) for pair in reading.taken):
        return "some words may be another value"
    if _misuses_an_aside(pattern, request, reading):
        return "a remark in it may change the order"
    core = [word for word in request.words if word not in request.asides and word.key not in MARKS]
    frame = [word for word in core if not reading.is_in_value(word) and word not in request.courteous]
    harmless = _harmless_in_an_order if pattern.writes else _harmless_in_a_question
    if unknown := set(reading.leftovers) - harmless(pattern, request, reading, frame, chance):
        return f"{request.spelling(min(unknown, key=lambda word: word.begin))!r} is not understood"
    if not _names_the_thing(pattern, request, reading, frame):
        return "it doesn't say what it is about"
    if not pattern.writes:
        return "" if _asks(pattern, request, reading, core) else "it may not ask for this"
    if not _says_what_to_do(pattern, request, reading, frame):
        return "it doesn't say what to do"
    if request.among(request.lexicon.shifting, frame) and _target(pattern, request, reading) is False:
        return "its number may be a change"
    return "it may be a remark or a question" if _is_no_order(pattern, request, reading, core) else ""


def _least_chance(pattern: Pattern, request: Request, reading: Reading) -> float:
    if pattern.trust == "strict":
        return _STRICT_CHANCE
    return _VERB_CHANCE if pattern.writes and _telling_actions(request, reading) else _SURE_CHANCE


def _may_be_for_another(
    pattern: Pattern, request: Request, reading: Reading, field: Field, mention: Mention
) -> bool:
    """Any words look like free text. If it is optional, or one of several, the word before it must show which."""
    if field.kind != "text" or request.is_quoted(mention.begin, mention.end):
        return False
    words = request.within(mention.begin, mention.end)
    if " ".join(word.key for word in words) in field.spellings:
        return False
    if field.longest < SENTENCE_WORDS and any(
        mention.begin <= q.begin < mention.end and q.unit for q in request.quantities
    ):
        return True
    rivals = [
        f
        for f in pattern.fields
        if f is not field and f.kind in ("text", "flag") and f.schema.get("type") == "string"
    ]
    if field.is_required and not any(rival.is_required for rival in rivals):
        return False
    lead = request.before(mention.begin)
    is_shown = (
        lead in field.before
        and lead not in (*request.lexicon.verbs, "for")
        and all(lead not in f.before for f in rivals)
    )
    return not (is_shown and reading.nouns and pattern.trust == "full")


def _misuses_an_aside(pattern: Pattern, request: Request, reading: Reading) -> bool:
    """An aside may name the thing, but in "it's 15 degrees, turn the heating on" it gives no setting."""
    is_negated = not request.asides.isdisjoint(request.among(request.lexicon.negating))
    speaks_of_it = not request.asides.isdisjoint(request.among([*pattern.actions, *pattern.barred]))
    if request.asides and (pattern.trust == "strict" or (is_negated and speaks_of_it)):
        return True
    for field, mention in reading.taken:
        is_inside = not request.asides.isdisjoint(request.within(mention.begin, mention.end))
        if is_inside and (
            is_negated or not (field.names_a_thing or field.kind == "choice" or pattern.records)
        ):
            return True
        # What looks like an aside may be the rest of a message.
        is_open = field.kind == "text" and not request.is_quoted(mention.begin, mention.end)
        if is_open and any(word.begin >= mention.end for word in request.asides):
            return True
    return False


def _harmless_in_an_order(
    pattern: Pattern, request: Request, reading: Reading, frame: list[Word], chance: float
) -> set[Word]:
    """Words of direction before a new value, and a closing purpose: "raise it to 12 for the sale"."""
    lexicon, found = request.lexicon, set[Word]()
    if _target(pattern, request, reading):
        found |= request.among(set(lexicon.shifting) - {"by", "more", "extra", "anoth", "add"}, frame)
    last = [word for word in request.words if word.key not in MARKS and word not in request.courteous][-3:]
    is_purpose = (
        len(last) == 3 and last[0].key == "for" and last[1].key == "the" and _is_common(request, last[2])
    )
    has_no_gap = len(reading.taken) == len(pattern.fields)
    return found | (
        {last[2]} if is_purpose and has_no_gap and reading.nouns and pattern.trust == "full" else set()
    )


def _harmless_in_a_question(
    pattern: Pattern, request: Request, reading: Reading, frame: list[Word], chance: float
) -> set[Word]:
    """A few common words, unless they may give a value, or stand beside text that they may belong to."""
    is_complete = len([field for field, _ in reading.taken if field.kind != "text"]) == len(pattern.fields)
    if not is_complete or chance < _QUESTION_CHANCE or len(reading.leftovers) > _MOST_UNKNOWN:
        return set()
    return {word for word in reading.leftovers if _is_common(request, word) and pattern.trust == "full"}


def _is_common(request: Request, word: Word) -> bool:
    lexicon = request.lexicon
    return request.spelling(word).islower() and word.key not in (
        *lexicon.wary,
        *lexicon.negating,
        *lexicon.joining,
    )


def _target(pattern: Pattern, request: Request, reading: Reading) -> bool | None:
    """Whether the number that replaces a value is said as a target. None if there is no such number."""
    numbers = [
        m
        for field, m in reading.taken
        if field.kind == "number" and "to" in field.before and not field.is_label
    ]
    return any(request.before(m.begin) in ("to", "at") for m in numbers) if numbers else None


def _names_the_thing(pattern: Pattern, request: Request, reading: Reading, frame: list[Word]) -> bool:
    """A follow-up doesn't: "turn it off", or "make it 30"."""
    lexicon = request.lexicon
    has_unit = any(field.unit and mention.is_marked for field, mention in reading.taken)
    if (
        pattern.hallmarks
        and not has_unit
        and all(word.key not in pattern.hallmarks for word in request.words)
    ):
        return False
    if reading.nouns or any(field.names_a_thing for field, _ in reading.taken):
        return True
    named = [mention.begin for field, mention in reading.taken if field.kind == "choice"]
    if pronouns := request.among(lexicon.pronouns, frame):
        return any(begin < word.begin for begin in named for word in pronouns)
    # A bare "cancel" may be for any tool.
    name = phrase(spaced(pattern.tool)).split()
    verbs = _telling_actions(request, reading)
    is_bare = not reading.arguments and (pattern.fields or not any(verb.key in name for verb in verbs))
    return bool(named or (verbs and not is_bare))


def _telling_actions(request: Request, reading: Reading) -> set[Word]:
    lexicon = request.lexicon
    vague = {*lexicon.doing, *lexicon.vague, *lexicon.glue, "off", "out", "up", "down"}
    return {word for word in reading.actions if word.key not in vague}


def _asks(pattern: Pattern, request: Request, reading: Reading, core: list[Word]) -> bool:
    """It must open as a question does, unless it only names the thing: "close the ticket" is no search."""
    opening = next((word for word in core if word not in request.courteous), core[0])
    opens_well = opening in reading.actions or opening in request.among(request.lexicon.asking)
    if opening.key in request.lexicon.subjects or (opening.key in request.lexicon.verbs and not opens_well):
        return False
    return opens_well if reading.leftovers or not reading.nouns else True


def _says_what_to_do(pattern: Pattern, request: Request, reading: Reading, frame: list[Word]) -> bool:
    # In "turn on the lights" and "lights on", that word is the order, and a tool that dims them doesn't know it.
    for word in (word for word in frame if word.key == "on" and word not in reading.actions):
        if request.before(word.begin) in ("turn", "switch") or request.after(word.end) == FINISH:
            return False
    if _telling_actions(request, reading):
        return True
    # "Clean room 12" doesn't say that it is clean.
    for field, mention in reading.taken:
        is_verb = request.among(request.lexicon.verbs, request.within(mention.begin, mention.end))
        opens = request.before(mention.begin) == START and START not in field.before
        if field.kind == "choice" and is_verb and opens:
            return False
    stated = [
        (field, mention)
        for field, mention in reading.taken
        if pattern.records or request.asides.isdisjoint(request.within(mention.begin, mention.end))
    ]
    # "Add Priya to IT-42" has the shape of adding a label.
    has_text = any(f.kind == "text" and not request.is_quoted(m.begin, m.end) for f, m in reading.taken)
    if has_text and not reading.nouns:
        return False
    if reading.actions:
        is_cued = len(reading.arguments) > len(reading.taken)
        return bool(stated or is_cued or (reading.nouns and not pattern.sets) or not reading.taken)
    has_number = any(field.kind == "number" and not field.is_label for field, _ in stated)
    if reading.nouns:
        return len(stated) > 1 or (bool(stated) and pattern.sets) or (has_number and pattern.records)
    return len(stated) > 1 and bool(request.among([*request.lexicon.doing, *request.lexicon.wanting]))


def _is_no_order(pattern: Pattern, request: Request, reading: Reading, core: list[Word]) -> bool:
    """ "The door is locked", "door locked" and "lock it?" have only the words of an order."""
    lexicon = request.lexicon
    frame = [word for word in core if not reading.is_in_value(word) and word not in request.courteous]
    is_polite = bool(request.among(phrase for phrase in lexicon.courtesy + lexicon.wanting if " " in phrase))
    opening = next((word for word in core if word not in request.courteous), core[0])
    if opening.key in ("is", "are", "was", "were", "has", "have", "do") or (
        request.text.rstrip().endswith("?") and not is_polite
    ):
        return True
    if pattern.records:
        return _is_a_plan(pattern, request, core)
    if request.among(lexicon.wanting, core):
        return False
    for word, following in zip(core, [*core[1:], None], strict=True):
        is_possessive = word.key == "'s" and following in reading.nouns
        if word in frame and word.key in ("is", "are", "'s") and not is_possessive:
            return True
    verbs = sorted(reading.actions, key=lambda word: word.begin)[:1]
    is_inflected = any(
        _is_inflected(request.spelling(word), word.key) for word in verbs if not _is_noun(word, core, request)
    )
    return is_inflected and not request.among([*lexicon.doing, "mind"], core)


def _is_a_plan(pattern: Pattern, request: Request, core: list[Word]) -> bool:
    """ "I want to log 5 km" is an order, but "I want to run 5 km" hasn't happened yet."""
    lexicon, name = request.lexicon, phrase(spaced(pattern.tool)).split()
    deeds = {*lexicon.verbs, *name[1:]} - {*name[:1], *lexicon.recording}
    pairs = pairwise(word.key for word in core)
    return any(key == "'ll" or (key == "to" and then in deeds) for key, then in pairs)


def _is_noun(word: Word, words: list[Word], request: Request) -> bool:
    return words[max(words.index(word) - 1, 0)].key in request.lexicon.articles


def _is_inflected(spelling: str, key: str) -> bool:
    spelling = spelling.casefold()
    return spelling != key and spelling.endswith(("ed", "ing"))
