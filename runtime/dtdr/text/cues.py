"""English words that settle a detail of a call about events, reminders and lists. None of them chooses a tool."""

import re

_KINDS = {
    "alarm": re.compile(r"(?i)\b(?:alarms?|wake[ -]?(?:me|up)(?: up| calls?)?)\b"),
    "timer": re.compile(r"(?i)\b(?:timers?|countdown)\b"),
    "reminder": re.compile(r"(?i)\b(?:remind\w*|tasks?|to-?dos?)\b"),
}
_BARE_HOUR = re.compile(r"(?i)\b(?:my|the|from) (\d\d?)(?= \D|$)(?! ?[ap]\.?m|.{0,2}clock| of| min)")
_NEEDS_CLOCK = re.compile(
    r"(?i)\b(?:meet\w*|call|lunch|dinner|coffee|app(?:ointmen)?t|interview|sync|chat)\b"
)
_UNTICK = re.compile(r"(?i)\b(?:un-?(?:tick|check|mark)|the tick off|haven['’]?t)\b")
_TICKED = re.compile(r"(?i)\b(?:ticked|checked|done|bought|completed|crossed)\b")
_ONE_MORE = re.compile(
    r"(?i)^\W*(?:oh,? |ok,? )?(?:and|plus|what|how)\b|\b(?:also|too|as well|another|again|same for)\b"
)
_GOES_ON = re.compile(r"(?i)\W*(?:oh,? |ok,? )?(?:and|also|plus)\b")
_NEWEST = re.compile(r"(?i)\b(?:last|latest|newest|recent|just)\b")
_END = re.compile(r"(?i)\b(?:until|till?|end(?:s|ing)?|finish\w*)\b")
_IF_DONE = re.compile(r"(?i)\W*(?:\w+,? )?(?:have|did) (?:you|i|we) ")
_A_CHANGE = re.compile(
    r"(?i)\W*(?:\w+,? ){0,2}?(?<!to )(?:change|move|reschedule|shift|alter|edit) (?:my |the )?(?:alarm|timer)"
)
_WAITS = re.compile(
    r"(?i)\b(?:when(?:ever)?|next time|as soon as|once|if) (?!you\b|u\b|possible|that|so\b)\w"
)
_SOME_PLACE = re.compile(
    r"(?i)^there$|\b(?:a|another|other|different|that) (?:city|country|place|(?:time ?)?zone)\b"
)
_REPLYING = re.compile(r"(?i)\b(?:repl[yi]|answer|respon[ds]|tell|say|write)")
_WRITING = re.compile(
    r"(?i)\b(?:note|(?:check)?list|memo|writ|jot|down|sav|record|keep|remember|fil|log|stor)|:"
)


def kind_named(text: str) -> str:
    """Whether these words speak of an alarm, a timer or a reminder."""
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), "")


def without_kind(text: str, kind: str) -> str:
    return _KINDS[kind].sub("", text) if kind else text


def with_clocks(text: str) -> str:
    """Where "my 3" and "from 2" are spelt as the clocks that they are."""
    return _BARE_HOUR.sub(r"at \1,", f"the {text}")


def needs_a_clock(title: str) -> bool:
    """A birthday may last all day, and a meeting doesn't."""
    return bool(_NEEDS_CLOCK.search(title))


def means_untick(text: str) -> bool:
    return bool(_UNTICK.search(text))


def means_ticked(text: str) -> bool:
    return bool(_TICKED.search(text))


def means_one_more(text: str) -> bool:
    """Whether it asks for something as well, and not instead."""
    return bool(_ONE_MORE.search(text))


def is_a_question_word(text: str) -> bool:
    return text.lower() in ("what", "how", "where", "when", "who")


def goes_on(text: str) -> bool:
    """Whether it begins as the rest of the request before."""
    return bool(_GOES_ON.match(text))


def means_newest(text: str) -> bool:
    return bool(_NEWEST.search(text))


def means_an_end(text: str) -> bool:
    return bool(_END.search(text))


def asks_if_done(text: str) -> bool:
    return bool(_IF_DONE.match(text))


def means_a_change(text: str) -> bool:
    """Whether it speaks of changing an entry that is there."""
    return bool(_A_CHANGE.match(text))


def waits_for_something(text: str) -> bool:
    """Whether it names an occasion that no clock tells, as in "when I get home"."""
    return bool(_WAITS.search(text))


def speaks_of_replying(text: str) -> bool:
    return bool(_REPLYING.search(text))


def speaks_of_writing(text: str) -> bool:
    return bool(_WRITING.search(text))


def means_some_place(text: str) -> bool:
    """Whether it speaks of another place without naming it."""
    return bool(_SOME_PLACE.search(text))
