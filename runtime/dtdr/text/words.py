"""Words: for searching, in English, and for comparing, in any script."""

import re
from functools import lru_cache

import snowballstemmer

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]{2,40}")
_FILLER = """about also am an and any are as at be been by can could do does for from given had has have he her
him his how if in into is it its let like me must my need not of or our please she should so some specific
specified that the their them then there these they this those to us use using want was we were what when where
which who will with would you your"""
_STOP_WORDS = frozenset(_FILLER.split())
# Thai and East Asian scripts don't space their words, so each character counts as one.
_ANY_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\ud7ff]|\d+|[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]+")
_ENGLISH = frozenset(
    ["the", "my", "our", "and", "off", "it", "please", "you", "with", "this", "that", "from"]
)
# Small words that English shares with some neighbour, and those of its neighbours alone.
_MAYBE_ENGLISH = frozenset(["to", "as", "for", "on", "at", "of", "is", "up", "by", "in", "a", "an"])
_NOT_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        "der die das den dem ein eine einen und auf aus im ist ich mir mein meine bitte nicht mit zu wie "
        "le la les du des de une un et est je pas sur dans pour el los las una y por para con que del "
        "il lo di che het een uit os uma em na och og er att",
    )
)
_MOST_TERSE_WORDS = 5
_ROOT_LETTERS, _SHORTEST_FORM = 5, 4
_LAYOUT = re.compile(
    r"\b(?:format\w*|code|abbreviat\w+|symbol|ISO|IANA|full name|e\.g|such as|for example)\b", re.I
)
_VERSION = re.compile(r"\d+(?:\.\d+){1,2}")
_IDENTIFIER = re.compile(r"[A-Za-z][\w-]{0,40}\d|\S{0,200}\w(?:[@/\\_]\w|\.[a-z]\w{1,3}$)")


def spaced(name: str) -> str:
    """`getUserID` and `get_user.id` as words."""
    return re.sub(r"[\W_]+", " ", _CAMEL_HUMP.sub(" ", name)).strip().lower()


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads can't share one.
    return snowballstemmer.stemmer("english").stemWord(word)


def terms(text: str) -> list[str]:
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
    return [stem(word) for word in words if word not in _STOP_WORDS]


def roots(text: str) -> set[str]:
    """Content words, in `snake_case` and `camelCase` too, cut short so that most inflections match."""
    words = set(_ANY_WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())) - _STOP_WORDS
    return {word if word.isdigit() else word.removesuffix("s")[:_ROOT_LETTERS] or word for word in words}


def holds(text: str, part: str) -> bool:
    """Whether `part` stands in `text` as whole words, in any letter case."""
    text, part = text.casefold(), part.casefold().strip()
    return bool(part) and part in text and bool(re.search(rf"(?<![a-z\d]){re.escape(part)}(?![a-z\d])", text))


def looks_english(text: str) -> bool:
    """By its small words. A terse order has none, and counts as English unless something speaks against it."""
    words = text.lower().split()
    if not _ENGLISH.isdisjoint(words):
        return True
    has_accent = any(letter.isalpha() and not letter.isascii() for letter in text)
    if has_accent or not _NOT_ENGLISH.isdisjoint(words):
        return False
    return sum(map(str.isalpha, words)) <= _MOST_TERSE_WORDS or not _MAYBE_ENGLISH.isdisjoint(words)


def names(text: str, value: str) -> bool:
    """Whether each word of a listed value is in the text, whole, shortened ("prod") or inflected ("postal")."""
    said, words = spaced(text).split(), spaced(value).split()

    def is_form(one: str, other: str) -> bool:
        short, long = sorted((one, other), key=len)
        is_telling = len(short) >= _SHORTEST_FORM and short not in _STOP_WORDS
        return short == long or (is_telling and long.startswith(short)) or stem(one) == stem(other)

    return bool(words) and all(any(is_form(word, other) for other in said) for word in words)


def is_identifier(text: str) -> bool:
    """Whether it is shaped like an id, an address or a path, and not like a name that people say."""
    return not _VERSION.fullmatch(text) and any(mark.isdigit() or mark in "@/\\_" for mark in text)


def shows_a_layout(description: str) -> bool:
    """Whether it asks for a spelling of its own, such as "City, State", a code or an abbreviation."""
    return bool(_LAYOUT.search(description))


def as_spelt(text: str, part: str) -> str:
    """The part with the capitals, or the "/", "./" or "~/", that it has wherever the text holds it."""
    pattern = rf"(?<![\w/.~])(?:(?:~|\.\.?)?/)?{re.escape(part)}(?!\w)"
    # A name that the model has capitalised is better so.
    spellings = set(re.findall(pattern, text, re.IGNORECASE if part.islower() else 0)) if part else set()
    return spellings.pop() if len(spellings) == 1 else part


def identifiers(text: str, with_numbers: bool) -> list[str]:
    """Its ids, addresses, paths and file names and, `with_numbers`, numbers long enough to be ids."""
    words = [re.sub("['’]s$", "", word.strip("\"'“”.,;:!?()")) for word in text.split()]
    return [
        word
        for word in words
        if _IDENTIFIER.match(word) or (with_numbers and word.isdigit() and len(word) > 2)
    ]


def identifier_kind(word: str) -> str:
    if "@" in word or "://" in word:
        return "address" if "@" in word else "link"
    return "path" if any(mark in word for mark in "/\\.") else "id"


# Words for something that identifies a thing: people say the thing's name, and a tool must look this up.
HANDLES = frozenset(
    terms(
        "id address number path url link email phone uuid key token handle code sku tag ref reference barcode slug"
    )
)


def names_a_handle(name: str) -> bool:
    return not HANDLES.isdisjoint(terms(name)) or spaced(name).endswith((" no", " nr"))


# What a list's columns are called, where they hold a thing's names, its kind or its state.
NAMES = frozenset(terms("name alias aliases nickname title label"))
KINDS = frozenset(terms("kind type domain category class"))
STATES = frozenset(terms("state status"))
