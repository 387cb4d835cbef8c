"""How English names things in an order: which words may belong to a name, and whether one or all are meant."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from dtdr.text.numbers import NUMBER_WORDS
from dtdr.text.words import stem

_MAX_WORDS = 200
_TOKEN = re.compile(
    r"[\u0e00-\u0eff\u2e80-\ud7ff]|\d+|[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]+(?:['’][a-z]+)?|[,;.!?(]"
)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ALL = _set("all every both each everything everywhere everyone everybody")
_DETERMINERS = _ALL | _set("the a an my our your his her its their this that these those some any")
_PARTICLES = _set("on off up down out")
_OF_PLACE = _set("in of inside")
_OF_AMOUNT = _set("to at by for")
_PLACES = _set("upstairs downstairs outside outdoors indoors")
_LIGHT_VERBS = _set("turn set put make get keep leave go do let have want need like")
_SWITCHING = _set("switch power flip flick pop stick")
_SMALL = (
    _DETERMINERS
    | _PARTICLES
    | _OF_PLACE
    | _OF_AMOUNT
    | _set(
        "i you we it me us them they he she him and or but then also too as well please thanks thank kindly now "
        "again just is are was were be been am can could would will should shall must may not no yes ok okay hey "
        "with from into onto about if whether so there here one ones same what which who how when where does did "
        "has had sure percent degrees house home"
    )
)
_ARTICLES = rf"(?:\b(?:{'|'.join(sorted(_DETERMINERS))}) )*"
_NAMED = re.compile(rf"{_ARTICLES}\0+(?: (?:(?:in|on|of) )?{_ARTICLES}\0+)*", re.IGNORECASE)
_TOLD = re.compile(
    r"(?:^|\bthe )\w+['’]s (?:on|off|\w+ed|\w+ing)\b|\d \w+[^e]ed\b|\b(?:ago|yesterday)\b", re.I
)
_REPORTED = re.compile(r" that (?:I|we|it|he|she|they|the)\b.*", re.IGNORECASE)
_WISH = re.compile(r"\b(?:please|needs?|wants?|like|should|must|you|too|make|mark)\b", re.IGNORECASE)
_FINITE = re.compile(
    r"\b(?:is|are|was|were|am|have|has|had)\b|\w['’](?:m|re|ve)\b|\b(?:it|that)['’]s\b", re.I
)


@dataclass(frozen=True)
class Word:
    """`run` numbers the stretch of words that name one thing, with the place that follows them."""

    form: str
    stem: str
    begin: int
    end: int
    run: int
    is_verb: bool
    is_place: bool

    @property
    def is_plural(self) -> bool:
        return self.form.endswith("s") and not self.form.endswith(("ss", "us")) and self.stem != self.form


@lru_cache(maxsize=20_000)
def name_forms(name: str) -> tuple[str, ...]:
    """The words of a listed name, as `naming_words` would have them."""
    forms = [_form(token) for token in _TOKEN.findall(name)[:_MAX_WORDS] if token[0].isalnum()]
    return tuple(form for form in forms if form not in _DETERMINERS | _OF_PLACE | {"and"}) or tuple(forms)


@lru_cache(maxsize=256)
def naming_words(text: str) -> tuple[Word, ...]:
    """The words that may be part of a name, and the verbs."""
    tokens = list(_TOKEN.finditer(text))[:_MAX_WORDS]
    forms = ["", *(_form(token[0]) for token in tokens), "", ""]
    words: list[Word] = []
    run, is_place = 0, False
    for at, token in enumerate(tokens, 1):
        before, form = forms[at - 1], forms[at]
        is_amount = form.isdigit() and (before in _OF_AMOUNT or text.startswith(("%", "°"), token.end()))
        is_verb = _is_verb(forms, at)
        if form in _SMALL | _LIGHT_VERBS or not form[0].isalnum() or is_amount:
            is_place = form in _OF_PLACE or (is_place and form in _DETERMINERS)
            run += not is_place
        elif not (is_verb and _has_particle(forms, at)):  # To "switch off" is to do nothing to a switch.
            words.append(Word(form, stem(form), *token.span(), run, is_verb, is_place or form in _PLACES))
            run += is_verb
    return tuple(words)


def listed_things(heading: str) -> list[str]:
    """The stems of what a list holds, by its heading: the plurals, or the "device" of "device list"."""
    words = naming_words(heading.rpartition(". ")[2])
    pairs = zip_longest(words, words[1:])
    return [word.stem for word, after in pairs if word.is_plural or (after and after.form == "list")]


def says_all(text: str) -> bool:
    return not _ALL.isdisjoint(map(_form, _TOKEN.findall(text)))


def has_verb(text: str) -> bool:
    forms = ["", *map(_form, _TOKEN.findall(text)), "", ""]
    return any(form in _LIGHT_VERBS or _is_verb(forms, at) for at, form in enumerate(forms[:-2]) if form)


def states_something(text: str) -> bool:
    """Whether it says how things stand, with no verb of command before that."""
    finite = _FINITE.search(text)
    return finite is not None and not has_verb(text[: finite.start()])


def is_declarative(phrase: str) -> bool:
    """Whether it tells of a state, of the past or of a plan, and asks for nothing."""
    main = _REPORTED.sub("", phrase)
    told = _TOLD.search(main)
    is_told = told is not None and not has_verb(main[: told.start()])
    opens_with_verb = main.lower().split()[:1] in (["is"], ["are"], ["have"])
    asks = _WISH.search(phrase) or opens_with_verb or has_verb(main.partition(" so ")[2])
    return (is_told or states_something(main)) and not asks


def with_pronouns(text: str, words: list[Word]) -> str:
    """With "it" in place of each stretch of these words, its article and its place."""
    for word in sorted(set(words), key=lambda word: -word.begin):
        text = f"{text[: word.begin]}\0{text[word.end :]}"
    return _NAMED.sub("it", text)


def _form(token: str) -> str:
    word = token.casefold().replace("’", "'").partition("'")[0]
    return str(NUMBER_WORDS[word]) if word in NUMBER_WORDS and word != "one" else word


def _is_verb(forms: list[str], at: int) -> bool:
    """It opens a phrase, and an object follows: "lock the", "lock up the", "switch off lights", "dim it"."""
    before, form, after, then = forms[at - 1 : at + 3]
    opens = not before[:1].isalnum() or before in _SMALL - _DETERMINERS - _OF_PLACE - _PARTICLES
    if not opens or form in _SMALL or not form.isalpha():
        return False
    if after == "on" and form not in _SWITCHING:  # "Rice on the list".
        return False
    if after in _PARTICLES:
        return then in _DETERMINERS or (then[:1].isalpha() and then not in _SMALL)
    is_before_id = (
        not before and len(after) <= 3 and then.isdigit() and after not in _SMALL and after.isalpha()
    )
    return after in _DETERMINERS or after in ("it", "them") or is_before_id


def _has_particle(forms: list[str], at: int) -> bool:
    """An "on" or "off" right after the verb, or after its object and before no other."""
    later = range(at + 2, len(forms) - 1)
    return forms[at + 1] in ("on", "off") or any(
        forms[place] in ("on", "off") and forms[place + 1] not in _DETERMINERS for place in later
    )
