"""Which tools to call first, for a value that a call lacks or that the model has made up."""

from collections.abc import Collection
from dataclasses import dataclass

from dtdr.planning.consultation import Consultation
from dtdr.planning.filled import LISTED, Filled
from dtdr.planning.sources import Sources
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever
from dtdr.text.words import holds, is_identifier, terms
from dtdr.tools.references import mentioned
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves


@dataclass(frozen=True)
class LookUps:
    consultation: Consultation
    retriever: Retriever
    ruled_out: Collection[str]
    takes_care: bool

    def for_unknown_id(self, filled: Filled, is_write: bool) -> tuple[list[str], list[str]]:
        """The parameter for whose id the model has put a name, or made one up, and the tools that give it."""
        if self.consultation.settings.select == "retriever":
            return [], []
        tool, opinion = self.retriever.tools[filled.call.name], self.consultation.opinion
        sources = Sources(opinion.conversation if opinion else self.consultation.conversation)
        suppliers = self.retriever.descriptions.suppliers
        taken = [value.value for value in filled.values]
        for value in filled.values:
            text, description = str(value.value), value.schema.get("description", "")
            is_id = _is_shaped_like_an_id(text) if self.takes_care else is_identifier(text)
            # Each word of "otter_patrol" may be in the request, and it is made up all the same.
            is_said = value.support == 1 and sources.says_whole(value.value)
            if not isinstance(value.value, str) and 0 < sources.times_said(value.value) < taken.count(
                value.value
            ):
                is_said = False  # The one number is the amount, and no id too.
            is_known = sources.was_looked_up(text) or (is_said and is_id)
            is_known = is_known or (value.support == 1 and holds(description, text))  # such as "home"
            if is_known or mentioned(text) or value.is_listed or value.source == LISTED:
                continue
            stated = suppliers.of_parameter(tool, value.name, description)
            is_no_id = terms(value.name)[-1:] == ["id"] and not is_id
            needs_look_up = (is_write or (is_no_id and self.takes_care)) and not value.is_optional
            likely = suppliers.likely(tool, value.name, description) if needs_look_up else []
            if value.support == 1 and "path" in terms(value.name):
                # Any name may be a path, so only a search by name is worth its time.
                if searches := [name for name in stated if self.retriever.tools[name].required]:
                    return [], [name for name in searches if self._may_look_up(name)]
            elif stated or likely:
                allowed = list(filter(self._may_look_up, stated)) or list(filter(self._may_look_up, likely))
                return [value.name] * bool(stated or is_no_id or is_id or not value.support), allowed
        return [], []

    def untried(self, look_ups: list[str], tool: Tool, wanted: list[str]) -> list[str]:
        """A value gets one look-up. One that was made for another of the call's values doesn't count."""
        called, resumed = (
            {call.name for call in self.consultation.conversation.current.calls},
            self.consultation.resumed,
        )
        if (
            resumed
            and resumed.call.name == tool.name
            and resumed.wanted
            and set(resumed.wanted).isdisjoint(wanted)
        ):
            return [name for name in look_ups if name not in called]
        return look_ups if called.isdisjoint(look_ups) else []

    def for_lacking(self, tool: Tool, lacking: list[str]) -> list[str]:
        """The tools that only read, and speak of a value that the request doesn't give."""
        suppliers = self.retriever.descriptions.suppliers
        found = (name for parameter in lacking for name in suppliers.speaking_of(tool, parameter))
        return [name for name in dict.fromkeys(found) if name not in self.ruled_out]

    def _may_look_up(self, name: str) -> bool:
        """A tool that makes a new ticket returns an id too. Only the user may ask for that."""
        is_write = self.takes_care and may_write(self.retriever.tools[name])
        return name not in self.ruled_out and not is_write


def kept_for_later(filled: Filled) -> Call:
    """The user's own numbers, which the model would replace by others from the look-up's result."""
    said = [
        value.name
        for value in filled.values
        if value.source == "request" and not isinstance(value.value, str) and value.name not in filled.missing
    ]
    arguments = filled.call.arguments.items()
    return Call(
        filled.call.name, {name: v for name, v in arguments if name in said and not isinstance(v, list)}
    )


def name_in_place_of(ids: list[str], filled: Filled, request: str) -> str:
    """The request's words that the model wrote for one of these parameters, and for no other."""
    arguments = filled.call.arguments
    others = list(leaves([value for name, value in arguments.items() if name not in ids]))
    written = (arguments.get(name) for name in ids)
    return next(
        (one for one in written if isinstance(one, str) and holds(request, one) and one not in others), ""
    )


def _is_shaped_like_an_id(text: str) -> bool:
    """A phrase with a number in it is none, though a path may have spaces."""
    has_plain_word = " " in text and any(word.islower() and word.isalpha() for word in text.split()[1:])
    return is_identifier(text) and (
        "/" in text or "\\" in text or not (has_plain_word or text.count(" ") > 2)
    )
