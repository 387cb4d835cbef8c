"""Which words imply a value that no words spell: "off" for false, or "close" for 0."""

from collections.abc import Sequence
from typing import Any

from dtdr.retrieval.orders.patterns import Cue, Field
from dtdr.retrieval.orders.words import Phrase, phrase
from dtdr.text.words import spaced
from dtdr_export.widening import wording
from dtdr_export.widening.templates import Template


def find_cues(field: Field, templates: Sequence[Template], nouns: set[str]) -> list[Cue]:
    """`nouns` are the tool's own words, which any order for it may hold."""
    implying = [template for template in templates if field.name in template.implied]
    cues = _from_opposites(field, implying)
    for template in implying:
        value, keys = template.implied[field.name], _keys(template)
        present = [cue for cue in cues if keys.issuperset(cue.words.split())]
        if any(cue.value == value for cue in present):
            continue
        # A number that nothing accounts for means that the value was worked out, in a way that we can't follow.
        if field.kind in ("text", "id", "moment", "hour") or _has_spare_number(template):
            continue
        # In "lift the freeze", the new words overrule a cue for the opposite.
        overruled = [cue.words for cue in present if cue.words not in wording.lexicon().glue]
        telling = _telling_words(field, template, templates, nouns | {cue.words for cue in cues})
        cues += [Cue(" ".join([words, *overruled]).strip(), value) for words in telling]
    return cues


def _from_opposites(field: Field, templates: Sequence[Template]) -> list[Cue]:
    """Both sides of each pair of opposites that the examples of a boolean use, if they use it consistently."""
    flags = [(_keys(t), value) for t in templates if isinstance(value := t.implied[field.name], bool)]
    found, name = [], set(phrase(spaced(field.path[-1])).split()[-1:])
    for pair in wording.opposites():
        one, other = set(map(phrase, pair.one)), set(map(phrase, pair.other))
        shown = [bool(keys & one) == value for keys, value in flags if bool(keys & one) != bool(keys & other)]
        # A pair of small words, such as in and out, must explain every example to be believed.
        is_glue = not one.isdisjoint(wording.lexicon().glue) and len(one) == 1
        if field.schema.get("type") == "boolean" and field.is_required and name & one:
            shown = [True] * (len(flags) + 1)
        if len(set(shown)) == 1 and not (is_glue and len(shown) < len(flags)):
            cues = [Cue(w, shown[0]) for w in sorted(one)] + [Cue(w, not shown[0]) for w in sorted(other)]
            found.append((len(shown), cues))
    # In "child lock on", the lock is only what is switched. So the pair that explains the most comes first.
    chosen: list[Cue] = []
    for _, cues in sorted(found, key=lambda entry: -entry[0]):
        left = [keys for keys, _ in flags if not any(cue.words in keys for cue in chosen)]
        chosen += cues if any(cue.words in keys for cue in cues for keys in left) or not chosen else []
    return chosen


def _telling_words(
    field: Field, template: Template, templates: Sequence[Template], taken: set[str]
) -> list[Phrase]:
    """The words of this example that no example with another value has, and the other ways to say them."""
    value: Any = template.implied[field.name]
    others = {key for t in templates if t.implied.get(field.name, ...) != value for key in _keys(t)}
    others |= {phrase(word) for key in others for word in _synonyms(key)}
    lexicon = wording.lexicon()
    common = {key for entry in wording.common_words() for key in entry.split()} | set(lexicon.pronouns)
    name = set(phrase(spaced(field.path[-1])).split())
    telling = _keys(template) - others - common - (taken - name)
    if not others and len(templates) > 1 and not isinstance(value, bool):
        return [""]  # Every example implies it, whatever its words.
    telling = telling & name or telling
    if len(telling) == 1:
        return sorted(telling | ({phrase(word) for word in _synonyms(min(telling))} - others - common - {""}))
    return [" ".join(sorted(telling))] if telling else []


def _synonyms(key: str) -> list[str]:
    return wording.thesaurus("actions").get(key, []) + wording.thesaurus("synonyms").get(key, [])


def _keys(template: Template) -> set[str]:
    return {word.key for word in template.frame}


def _has_spare_number(template: Template) -> bool:
    starts = {word.begin for word in template.frame}
    return any(q.begin in starts or q.begin + 1 in starts for q in template.request.quantities)
