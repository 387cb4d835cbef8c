"""A tool's pattern: the words that its examples and its description use, and the other ways to say them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dtdr.retrieval.moods import recording_chance
from dtdr.retrieval.orders.patterns import Field, Pattern
from dtdr.retrieval.orders.words import FINISH, Phrase, Word, find_phrases, phrase, read_words
from dtdr.text.words import spaced
from dtdr.tools.tool import Tool
from dtdr_export.widening import wording
from dtdr_export.widening.cues import find_cues
from dtdr_export.widening.templates import Template

_SETTING = frozenset(phrase("set change adjust update configure switch turn toggle").split())
_PARTICLES = ("in", "out", "on", "off", "up", "down", "back")
_FIRST_SENTENCE = re.compile(r".{0,300}?(?=[.!?]\s|\n\n|$)", re.DOTALL)


def build_pattern(
    tool: Tool, fields: list[Field], templates: Sequence[Template], tools: Sequence[Tool]
) -> Pattern:
    """`templates` are those of every tool."""
    own = [template for template in templates if template.call.name == tool.name]
    nouns = set(phrase(f"{spaced(tool.name)} {purpose(tool)}").split()) - set(
        phrase(spaced(tool.name)).split()[:1]
    )
    fields = [_with_neighbours(replace(field, cues=find_cues(field, own, nouns)), own) for field in fields]
    frames, lexicon = [template.frame for template in own], wording.lexicon()
    described = [read_words(text) for text in (spaced(tool.name), purpose(tool))]

    actions = {action for words in [*frames, *described] for action in _actions(words, tool.writes)}
    sets = tool.writes and not _SETTING.isdisjoint(word.key for words in described for word in words[:1])
    actions |= _synonyms(actions, "actions") - _rival_verbs(tool, tools)
    if (name := phrase(spaced(tool.name))).partition(" ")[2] in _PARTICLES:
        actions.add(name)
    # "Put" says nothing of a tool that sets a value, but something where it stands for "add".
    actions -= set(lexicon.doing if sets else () if tool.writes else lexicon.asking)
    words = {word.key for template in own for word in _own_words(template, tool)}
    words |= _described_words(tool, fields) | _nouns_of_values(fields, templates)
    phrases = {
        found for words in [*frames, *described] for found, _ in find_phrases(words, _heads("synonyms"))
    }
    words |= _synonyms(words | phrases, "synonyms")

    # A word that implies a value is understood only as that value.
    cued = {key for field in fields for cue in field.cues for key in _telling(cue.words)}
    cued |= {name for field in fields if field.kind == "choice" for name in field.spellings} - _keys(frames)
    barred = cued | _opposites(actions | words) - _keys(frames)
    actions, words = ({p for p in group if barred.isdisjoint(p.split())} for group in (actions, words))
    records = tool.writes and recording_chance(tool.name, tool.description) > 0.5
    fields = [
        replace(f, before=sorted({*f.before, "to"})) if sets and f.kind == "number" else f for f in fields
    ]
    return Pattern(
        tool=tool.name,
        writes=tool.writes,
        fields=fields,
        actions=sorted(actions),
        words=sorted(words - wording.common_words()),
        barred=sorted(barred),
        sets=sets,
        records=records,
    )


def with_hallmarks(pattern: Pattern, patterns: Sequence[Pattern], templates: Sequence[Template]) -> Pattern:
    """If every example says "minibar", then "lock room 12" is about something else."""
    names, lexicon = (
        {field.name for field in pattern.fields if field.names_a_thing or field.kind == "choice"},
        wording.lexicon(),
    )
    siblings = [p for p in patterns if p is not pattern and p.writes and names & {f.name for f in p.fields}]
    shared = {key for sibling in siblings for known in sibling.words for key in known.split()}
    shared |= {
        *lexicon.vague,
        *lexicon.doing,
        *lexicon.shifting,
        *_PARTICLES,
        *wording.common_words(),
        *pattern.barred,
    }
    own = {key for known in (*pattern.words, *pattern.actions) for key in known.split()} - shared
    frames = [template.frame for template in templates if template.call.name == pattern.tool]
    is_always_said = all(any(word.key in own for word in frame) for frame in frames)
    return (
        replace(pattern, hallmarks=sorted(own)) if pattern.writes and siblings and is_always_said else pattern
    )


def _own_words(template: Template, tool: Tool) -> set[Word]:
    """Not those that any order may hold, nor those of an aside."""
    request, lexicon = template.request, wording.lexicon()
    common = (
        request.among([*lexicon.glue, *lexicon.subjects, *lexicon.stating, *lexicon.pronouns])
        | request.courteous
    )
    aside = request.asides if tool.writes else set()
    return {word for word in template.frame if not word.key.isdigit()} - common - aside


def purpose(tool: Tool) -> str:
    """Later sentences often speak of other tools, or of what this one doesn't do."""
    match = _FIRST_SENTENCE.match(tool.description.strip())
    return match[0] if match else ""


def opening_verb(words: Sequence[Word]) -> Word | None:
    """The first word after any "could you please", unless it is one that no order starts with."""
    lexicon = wording.lexicon()
    lead_ins = {*lexicon.courtesy, *lexicon.wanting, "to"} - set(lexicon.doing)
    polite = {word for _, found in find_phrases(words, lead_ins) for word in found}
    first = next((word for word in words if word not in polite and word.key.isalpha()), None)
    is_verb = first and (first.key in wording.verbs() or first.key in lexicon.doing)
    return (
        first if is_verb or (first and first.key not in {*wording.common_words(), *lexicon.asking}) else None
    )


def _actions(words: Sequence[Word], writes: bool) -> set[Phrase]:
    """The opening verb. With a word such as "off", the two are one verb."""
    if not (verb := opening_verb(words)):
        return set()
    keys = {word.key for word in words}
    pairs = {head for head in _heads("actions") if " " in head and head.startswith(f"{verb.key} ")}
    # A word that no list knows is a verb only where nothing but courtesy stands before it.
    is_known = verb.key in wording.verbs() or verb.key in wording.lexicon().doing
    is_verb = is_known or (writes and len(words) > 1 and words[-1] != verb and _takes_an_object(verb, words))
    return {pair for pair in pairs if keys.issuperset(pair.split())} or ({verb.key} if is_verb else set())


def _takes_an_object(verb: Word, words: Sequence[Word]) -> bool:
    return words[words.index(verb) + 1].key in wording.lexicon().articles


def _described_words(tool: Tool, fields: list[Field]) -> set[str]:
    texts = [spaced(tool.name), purpose(tool), *(spaced(field.name) for field in fields)]
    texts += [] if tool.writes else [tool.description[:500]]
    keys = {key for text in texts for key in phrase(text).split() if key.isalpha()}
    lexicon = wording.lexicon()
    # For a tool that writes, "by" or "from" may turn a value into a change: only an example can teach them.
    small = (
        {key for key in keys if len(key) < 3 or key in (*lexicon.asking, "from")} if tool.writes else set()
    )
    return (
        keys
        - small
        - {
            *lexicon.wary,
            *lexicon.negating,
            *lexicon.pointing,
            *lexicon.subjects,
            *lexicon.stating,
            *lexicon.joining,
        }
    )


def _nouns_of_values(fields: list[Field], templates: Sequence[Template]) -> set[str]:
    """What other tools' examples call the same value: the "ticket" of "ticket IT-42"."""
    kinds = {(f.kind, f.shape or str(f.schema.get("enum"))) for f in fields if f.shape or "enum" in f.schema}
    users: dict[str, set[str]] = defaultdict(set)
    for template in templates:
        for slot in template.slots:
            if (slot.field.kind, slot.field.shape or str(slot.field.schema.get("enum"))) in kinds:
                request, mention = template.request, slot.mention
                key = (
                    request.after(mention.end)
                    if slot.field.kind == "choice"
                    else request.before(mention.begin)
                )
                users[key].add(template.call.name)
    # A word of one tool alone may name a part of the thing, as "nozzle" does after a printer's name.
    found = {key for key, tools in users.items() if len(key) > 3 and key.isalpha() and len(tools) > 1}
    return found - wording.verbs() - {*wording.lexicon().asking, *wording.lexicon().wary, "from"}


def _with_neighbours(field: Field, templates: Sequence[Template]) -> Field:
    places = [
        (t.request, slot.mention) for t in templates for slot in t.slots if slot.field.name == field.name
    ]
    before = {request.before(mention.begin) for request, mention in places}
    after = {request.after(mention.end) for request, mention in places} - {FINISH}
    for name in ("actions", "synonyms"):
        others = [other for key in before for other in wording.thesaurus(name).get(key, [])]
        before |= {read_words(other)[-1].key for other in others}
    after |= {synonym.split()[0] for synonym in _synonyms(after, "synonyms")}
    return replace(field, before=sorted(before), after=sorted(after))


def _rival_verbs(tool: Tool, tools: Sequence[Tool]) -> set[Phrase]:
    """Where there are both `cancel_order` and `drop_order`, the two verbs differ."""
    own = set(phrase(spaced(tool.name)).split())
    names = [set(phrase(spaced(other.name)).split()) for other in tools]
    return {key for name in names if name & own for key in name - own}


def _synonyms(phrases: Iterable[Phrase], name: str) -> set[Phrase]:
    return {phrase(other) for known in phrases for other in wording.thesaurus(name).get(known, [])} - {""}


def _opposites(phrases: set[Phrase]) -> set[Phrase]:
    """Small words that would turn this tool's order around: "on", where its own word is "off"."""
    keys = {key for known in phrases for key in known.split()}
    sides = [(pair.other, pair.one) for pair in wording.opposites()]
    return {phrase(far[0]) for near, far in sides if phrase(near[0]) in keys and phrase(far[0]) not in keys}


def _telling(cue: Phrase) -> list[str]:
    return [key for key in cue.split() if " " not in cue or key not in wording.common_words()]


def _heads(name: str) -> list[Phrase]:
    return list(wording.thesaurus(name))


def _keys(frames: Sequence[Sequence[Word]]) -> set[str]:
    return {word.key for frame in frames for word in frame}
