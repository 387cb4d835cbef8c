"""Where free text, such as a name or a message, may begin and end. Any words could be one, so most are doubtful."""

from collections.abc import Iterator
from dataclasses import replace

from dtdr.retrieval.orders.mentions import LIST_SEPARATOR, Mention
from dtdr.retrieval.orders.patterns import Field
from dtdr.retrieval.orders.request import Request, Span
from dtdr.retrieval.orders.words import FINISH, MARKS, START, phrase

SENTENCE_WORDS = 4  # A field whose examples were this long takes whole sentences.
_MAX_WORDS = 24
_SPARE_WORDS = 1


def find_texts(field: Field, request: Request, known: set[str]) -> list[Mention]:
    """`known` are the keys of the words that may stand around a value."""
    found = [
        Mention(begin, end, request.text[begin:end], is_marked=True) for begin, end in request.quotations
    ]
    for begin, end in _spans(field, request):
        parts = _items(request.text, begin, end) if field.is_list else [(begin, end)]
        values = [request.text[first:last] for first, last in parts]
        is_marked = all(_stands_out(field, request, part) for part in parts)
        is_plain = all(_is_plain(field, request, part, known) for part in parts)
        is_clear = is_plain and (is_marked or _has_known_edges(field, request, begin, end))
        found.append(Mention(begin, end, values if field.is_list else values[0], is_marked, not is_clear))
    return [replace(m, value=[m.value]) if field.is_list and isinstance(m.value, str) else m for m in found]


def _spans(field: Field, request: Request) -> Iterator[Span]:
    chunks, articles = request.chunks, request.lexicon.articles
    for first, (begin, end) in enumerate(chunks):
        # "The leaking tap" is filed as "leaking tap", unless the examples kept such words.
        if request.text[begin:end] in articles and not _keeps_articles(field, request):
            continue
        for span in chunks[first : first + _MAX_WORDS]:
            if request.is_quoted(*span):
                break
            yield begin, span[1]


def _keeps_articles(field: Field, request: Request) -> bool:
    return any(seen.partition(" ")[0] in request.lexicon.articles for seen in field.spellings)


def _items(text: str, begin: int, end: int) -> list[Span]:
    gaps = [match.span() for match in LIST_SEPARATOR.finditer(text, begin, end)]
    return list(zip([begin, *(gap[1] for gap in gaps)], [*(gap[0] for gap in gaps), end], strict=True))


def _stands_out(field: Field, request: Request, span: Span) -> bool:
    """A value that an example had, or a whole name among words without capitals."""
    text = request.text[span[0] : span[1]]
    if field.longest < SENTENCE_WORDS and field.spellings.get(phrase(text)) == text:
        return True
    if not field.is_name or not all(word[0].isupper() for word in text.split()):
        return False
    earlier, later = request.text[: span[0]], request.text[span[1] :]
    # A sentence's first word has a capital whatever it is.
    follows_name = (
        len(earlier.split()) > 1 and earlier.split()[-1].istitle() and earlier.rstrip()[-1].isalpha()
    )
    return bool(earlier.strip()) and not follows_name and not later.lstrip()[:1].isupper()


def _is_plain(field: Field, request: Request, span: Span, known: set[str]) -> bool:
    """Whether it is like the examples' values, with nothing in it that may be meant as part of the order."""
    text, words, lexicon = request.text[span[0] : span[1]], request.within(*span), request.lexicon
    if phrase(text) in field.spellings:
        return True
    keys = {word.key for word in words}
    if keys <= known | MARKS or keys & set(",;!?") or ". " in text:
        return False
    if not request.unfit_for_text.isdisjoint(words):
        return False
    if field.longest >= SENTENCE_WORDS:
        return words[-1] not in request.courteous
    # In "the hardware label" and "spare keys", a word of the tool's may or may not belong to the value.
    edges = [words[-1], *(word for word in words[:1] if word.key in lexicon.asking)]
    if any(word.key in known and not request.spelling(word).istitle() for word in edges):
        return False
    is_name = field.is_name and text.istitle()
    has_glue = bool(keys & {*lexicon.glue, *lexicon.articles, "'s"}) and " " in text
    spare = _SPARE_WORDS * (field.longest > 1 or is_name)
    return len(text.split()) <= field.longest + spare and not has_glue


def _has_known_edges(field: Field, request: Request, begin: int, end: int) -> bool:
    before, after = request.before(begin), request.after(end)
    # At the very start, an unknown verb would pass for part of the value.
    if before not in field.before or before == START:
        return False
    lexicon = request.lexicon
    if field.longest < SENTENCE_WORDS:
        is_polite = not request.courteous.isdisjoint(request.within(end, len(request.text))[:1])
        return is_polite or after in (
            *field.after,
            FINISH,
            *MARKS,
            *lexicon.glue,
            *lexicon.wary,
            *lexicon.joining,
        )
    previous = request.within(0, begin)[-1].key
    cuts_an_article = previous in request.lexicon.articles and _keeps_articles(field, request)
    return not cuts_an_article and after in (*field.after, FINISH)
