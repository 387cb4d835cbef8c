"""Which words of an order say something, and which only frame it: "put ... in my diary, please".

Words that say something, and that no value holds, would be lost. Either they belong to a value beside them,
or somebody must be asked. An order's own verb can be any word, so what stands before the values is mostly spared.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from dtdr.text.date_words import ORDINALS, PARTS, WEEKDAYS
from dtdr.text.numbers import MONTH, NUMBER_WORDS

Place = tuple[int, int]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words("a an the my our your his her their its this that these those some another")
_LINKS = _words("with for of at about on in from to near by regarding via over")
_SMALL = (_DETERMINERS | _LINKS) | _words(
    """me us him them it one ones myself there here something thing things stuff anything everything all both each
    any and or as before after between under free into onto up down out off away back around round along aside ahead
    than like well re towards which who what is are was were be been being am do does did done have has had having
    got get gets go goes going gonna will would can could should shall may might must need needs needed want wants
    wanted wanna gotta let lets not no yes just also too only really actually again now then later soon instead
    anyway maybe say sharp sharply exactly approximately roughly ish quick quickly brief new next upcoming coming
    first last latest future own same more extra very right sure good great fine nice ok okay possible works long
    whole entire completely day time date s oclock o'clock"""
)
_ORDER = _words(
    """please pls plz kindly thanks thank thx cheers hey hi hello oh um sorry help able mind love add adding added
    put putting set setting create creating created make making made schedule scheduled scheduling booked remind
    reminded reminding reminder reminders remember forget notify notified notification alert ping nudge mark marked
    note notes save saved enter insert include pencil jot pop stick slot block reserve arrange start starting starts
    begin beginning keep write type send sent give tell ask asking call called named titled labelled labeled name
    title label text says saying reads words content contents calendar calender cal diary agenda planner books place
    info event events entry item items list checklist lists task tasks todo to-do alarm alarms clock wake timer ring
    due turn contact contacts email e-mail mail message draft reply subject body attach attached attaching
    attachment cc copy invite inviting invited invitees location venue lasting lasts duration all-day file line
    number phone mobile cell tel address cancel cancelled delete deleted remove removed erase clear rid drop scrap
    take taken anymore longer"""
)
# What follows one of these gives a reason or a comment, and is no part of the order.
_OPENS_AN_ASIDE = re.compile(
    r"so|because|cause|since|but|otherwise|if|when|(?:i|we|you|s?he|they)(?:'\w+)?|im|(?:it|that|there)'s|(?:do|ca|wo)n'?t"
)
_NUMBER = re.compile("|".join([*sorted(set(NUMBER_WORDS) - {"one"}), r"\d[\d:./]*"]))
_SAYS_WHEN = re.compile(
    "|".join([_NUMBER.pattern, *ORDINALS[2:], *(f"{day.lower()}s?" for day in WEEKDAYS), *PARTS])
    + rf"|(?!may){MONTH}|\d[\d:.]*(?:[ap]m|st|nd|rd|th)|to(?:day|night|morrow)(?:'?s)?|noon|midnight"
    r"|every\w*(?<!thing)(?<!one)|(?:dai|night|week|month|year|hour)ly|week(?:end|day)s?|weeks?|months?|repeat\w*"
    r"|recurr\w+|christmas|easter|advance|until|except"
)
_FRAMES = re.compile(
    r"(?i)\b(?:my|the|our) \w+ (?:calend[ae]r|diary|schedule)\b|\b(?:on|to|in) (?:my|the) list of [\w ]+"
    r"|\b(?:on|to|in) (?:my|the) (?:\w+ ){0,2}(?:to.?do|task|reminders?) list\b"
    r"|\bthanks? (?:you )?in advance|\blet(?:ting)? [\w ]{1,30}? know\b"
)
_A_CALL = re.compile(r"(?i)(?<=\ba )call\b")
_POLITE = _words("please pls plz kindly thanks hey hi hello oh um sorry help")
_BEFORE_COMPANY = re.compile(r"(?i) with (?:(?:the|my|our) )?$")
_TO_DO = re.compile(r"(?i)\bremind\w*\b.*?\bto ")
_TOKEN = re.compile(r"\w+(?:['’.:/@+-]\w+)*|[,;:.!?()]|(?<= )[-–—](?= )")


class _Kind(Enum):
    TAKEN = auto()
    MARK = auto()
    ASIDE = auto()
    ORDER = auto()
    SMALL = auto()
    TELLING = auto()


class _Token(NamedTuple):
    word: str
    begin: int
    end: int
    kind: _Kind


def says_something(text: str) -> bool:
    return bool(telling_words(text))


def telling_words(text: str) -> list[str]:
    return [token.word for token in _tokens(text, ()) if token.kind == _Kind.TELLING]


def says_when(text: str) -> bool:
    """Whether any of its words speaks of a time, a day or a repetition."""
    return any(_SAYS_WHEN.fullmatch(token.word) for token in _tokens(text, ()))


def widened(request: str, subject: Place, taken: Iterable[Place]) -> Place:
    """The whole phrase that `subject` is a part of, such as "lunch with the boss" for "the boss"."""
    tokens = _tokens(request, taken)
    before = [token for token in tokens if token.end <= subject[0]]
    return _start(before, subject[0]), _end(tokens, subject[1], _is_timeless)


def phrase_end(request: str, end: int, taken: Iterable[Place]) -> int:
    """Where the phrase ends that has come as far as `end`. Its days and times are text."""
    return _end(_tokens(request, taken), end, _is_plain)


def left_out(request: str, taken: Iterable[Place]) -> list[Place]:
    """The stretches that say something outside the `taken` places, each with the link that leads to it."""
    found, has_begun = [], False
    for phrase in _phrases(_tokens(request, taken)):
        first = next((token.begin for token in phrase if token.kind == _Kind.TAKEN), None)
        # ", at the harbour" adds to the order, and so does ". Repeat it weekly".
        if first is None and ((has_begun and phrase[0].word in _LINKS) or _is_only_when(phrase)):
            first = phrase[0].begin
        has_begun |= first is not None
        for run in _runs(phrase) if first is not None else ():
            telling = [token for token in run if token.kind == _Kind.TELLING]
            link = next(token for token in run if token.word in _LINKS or token == telling[0])
            if run[0].begin >= (first or 0):
                found.append((link.begin, telling[-1].end))
            elif timed := [token for token in telling if _SAYS_WHEN.fullmatch(token.word)]:
                found.append((timed[0].begin, telling[-1].end))
    return found


def only_topic(request: str, taken: Iterable[Place]) -> str:
    """What an order is about, where no value says so, and just one phrase is left that could."""
    found = list(_nouns(request, places := list(taken)))
    if len(found) != 1 or says_when(request[found[0][1] : found[0][2]]):
        return ""
    previous, begin, end = found[0]
    # What is to be done may begin with any word: "remind to call the bank".
    task = _TO_DO.search(request, 0, begin)
    if task and not any(task.end() <= first < begin for first, _ in places):
        return request[task.end() : end]
    return "" if previous.kind == _Kind.ORDER else request[begin:end]


def head_of(request: str, start: int, taken: Iterable[Place]) -> str:
    """The "meeting with" that a subject at `start` goes on from, in "add a meeting at 3 with Bo"."""
    link = _BEFORE_COMPANY.search(request[:start])
    heads = [request[begin:end] for _, begin, end in _nouns(request[: link.start()], taken)] if link else []
    return f"{heads[-1]} {link[0].strip()}" if link and heads and not says_when(heads[-1]) else ""


def is_in_a_frame(words: str, request: str) -> bool:
    """Whether they only say which list or calendar is meant."""
    return any(words in frame[0] for frame in _FRAMES.finditer(request))


def begins_with_a_link(text: str) -> bool:
    return text.partition(" ")[0].lower() in _LINKS


def _tokens(text: str, taken: Iterable[Place]) -> list[_Token]:
    known = [(place, _Kind.TAKEN) for place in taken]
    known += [(noun.span(), _Kind.TELLING) for noun in _A_CALL.finditer(text)]
    known += [(frame.span(), _Kind.ORDER) for frame in _FRAMES.finditer(text)]
    tokens = []
    for found in _TOKEN.finditer(text):
        word = found[0].lower().replace("’", "'")
        kinds = (kind for (begin, end), kind in known if begin < found.end() and found.start() < end)
        tokens.append(_Token(word, *found.span(), next(kinds, _kind(word))))
    return tokens


def _kind(word: str) -> _Kind:
    if not word[0].isalnum():
        return _Kind.MARK
    if _OPENS_AN_ASIDE.fullmatch(word):
        return _Kind.ASIDE
    return (
        _Kind.ORDER if word in _ORDER else _Kind.SMALL if word.removesuffix("'s") in _SMALL else _Kind.TELLING
    )


def _is_plain(token: _Token) -> bool:
    return token.kind in (_Kind.SMALL, _Kind.TELLING)


def _is_timeless(token: _Token) -> bool:
    """A day that wasn't read as one is worth a question. A number may be a room's."""
    return _is_plain(token) and bool(_NUMBER.fullmatch(token.word) or not _SAYS_WHEN.fullmatch(token.word))


def _is_only_when(phrase: list[_Token]) -> bool:
    telling = [token.word for token in phrase if token.kind == _Kind.TELLING and token.word not in PARTS]
    return phrase[0].kind != _Kind.ASIDE and bool(telling) and all(map(_SAYS_WHEN.fullmatch, telling))


def _nouns(request: str, taken: Iterable[Place]) -> Iterator[tuple[_Token, int, int]]:
    """The stretches that say something and aren't the order's own verb, each after the word before it."""
    for phrase in _phrases(_tokens(request, taken)):
        for run in _runs(phrase):
            telling = [token for token in run if token.kind == _Kind.TELLING]
            previous = phrase[max(phrase.index(telling[0]) - 1, 0)]
            if _brings_in_a_noun(previous) or previous.word == "to":
                yield previous, telling[0].begin, telling[-1].end


def _brings_in_a_noun(token: _Token) -> bool:
    """After "to", "please" or "you" comes a verb."""
    is_framing = token.kind in (_Kind.ORDER, _Kind.TAKEN) and token.word not in _POLITE
    return is_framing or token.word in (_DETERMINERS | _LINKS) - {"to"}


def _start(before: list[_Token], start: int) -> int:
    """Goes back over words that describe the subject, and over "X with" or "X for", but never to a verb."""
    for at in reversed(range(len(before))):
        token, previous = before[at], before[at - 1] if at else None
        if token.kind == _Kind.TELLING:
            if (previous and _brings_in_a_noun(previous)) or token.word.endswith("'s"):
                start = token.begin
        elif token.kind != _Kind.SMALL or not (
            token.word in ("with", "for", "of", "at", "about")
            or (token.word in _DETERMINERS - {"a", "an"} and previous and previous.word in _LINKS)
        ):
            break
    return start


def _end(tokens: list[_Token], end: int, goes_on: Callable[[_Token], bool]) -> int:
    following = takewhile(goes_on, (token for token in tokens if token.begin >= end))
    return max((token.end for token in following if token.kind == _Kind.TELLING), default=end)


def _phrases(tokens: list[_Token]) -> Iterator[list[_Token]]:
    phrase: list[_Token] = []
    for token in tokens:
        if token.kind in (_Kind.MARK, _Kind.ASIDE) and phrase:
            yield phrase
            phrase = []
        if token.kind != _Kind.MARK:
            phrase.append(token)
    if phrase:
        yield phrase


def _runs(phrase: list[_Token]) -> Iterator[list[_Token]]:
    """Neighbouring plain words, where one of them says something."""
    run: list[_Token] = []
    for token in [*phrase, _Token("", 0, 0, _Kind.MARK)]:
        if _is_plain(token):
            run.append(token)
            continue
        if any(each.kind == _Kind.TELLING for each in run):
            yield run
        run = []
