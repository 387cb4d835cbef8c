"""Whether a call that the model wrote should be made. Small models call something whatever they are told."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from dtdr.planning import replies
from dtdr.planning.choice import Choice, choose
from dtdr.planning.confidence import (
    Proposal,
    confidence,
    signals_of_any,
    signals_of_later,
    signals_of_write,
)
from dtdr.planning.consultation import Consultation
from dtdr.planning.conversation import Conversation, Result
from dtdr.planning.filled import LISTED, Filled, Value
from dtdr.planning.intent import Intent
from dtdr.planning.mending import mender_for
from dtdr.planning.picking import Pick
from dtdr.planning.questions import Hold, Question, plain_call
from dtdr.planning.rivals import Signals
from dtdr.planning.shortlist import Shortlist
from dtdr.planning.sources import Sources
from dtdr.planning.wording import Wording
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever
from dtdr.text.words import holds, is_identifier, terms
from dtdr.tools.references import as_text, mentioned
from dtdr.tools.schema import choices_of
from dtdr.tools.tool import END, Call, Tool
from dtdr.tools.transcripts import leaves

MIN_READ_CONFIDENCE = 0.5
# Under these shares of the confidence that a write needs, it isn't worth a question, or finding its values.
WORTH_ASKING, _WORTH_COMPLETING = 0.3, 0.6
# A value with no source is an inference, and not made up, if the model is this sure of it.
_SURE_OF_VALUE, _SURE_OF_RECKONING = 0.9, 0.5
# How near a tool must come to the best for some clause, to count as asked for.
_ASKED_GAP = 0.1
_MAX_NAME_WORDS = 6
_MAX_RIVALS, _MAX_LEAD = 3, 3.0


@dataclass(frozen=True)
class Verdict:
    """At most one of `hold`, `look_ups` and `missing` is set. With none, the call may be made."""

    signals: Signals
    confidence: float | None = None
    hold: Hold | None = None
    look_ups: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    looked_for: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Checker:
    consultation: Consultation
    retriever: Retriever
    offered: Shortlist
    intent: Intent | None
    ruled_out: Collection[str]

    def verdict(self, choice: Choice, filled: Filled, pick: Pick | None) -> Verdict:
        conversation, tool = self.consultation.conversation, self.retriever.tools[choice.name]
        is_write = self.intent is not None and may_write(tool)
        unknown, look_ups = self._unknown_id(filled, is_write)
        if not look_ups and filled.missing and self.consultation.opinion:
            look_ups = self._look_ups_for(tool, filled.missing)
        wanted = list(dict.fromkeys([*missing(filled, conversation), *unknown]))
        look_ups = self._untried(look_ups, tool, wanted)
        lacking = (
            [] if look_ups else list(dict.fromkeys([*missing(filled, conversation), *unknown * is_write]))
        )
        proposal = Proposal(tool, choice, filled, is_write, is_whole=not (look_ups or lacking))
        if not (signals := self._signals(proposal)):
            return Verdict({}, None, None, look_ups, lacking)
        if mender := mender_for(self.consultation, tool, pick):
            signals |= self._verified(proposal, mender.log_odds(filled, wanted))
            signals["by_words"] = mender.support(filled.call) if proposal.is_whole else 0.0
        chance = confidence(signals, is_write)
        if hold := self._hold(proposal, chance, self._guessed(proposal, pick)):
            return Verdict(signals, chance, hold)
        return Verdict(signals, chance, None, look_ups, lacking, wanted)

    def _verified(self, proposal: Proposal, call_log_odds: float) -> Signals:
        opinion, turn = self.consultation.opinion, self.consultation.conversation.current
        assert opinion
        signals = {"verified_call": call_log_odds, "verified_tool": opinion.of_tool(proposal.tool)}
        signals |= signals_of_later(proposal, turn, self.retriever.tools)
        if proposal.is_write:
            signals["own_phrase"] = self._lead_in_some_phrase(proposal)
        return {name: round(float(value), 3) for name, value in signals.items()}

    def _lead_in_some_phrase(self, proposal: Proposal) -> float:
        """Over the writes that other tools have made. "Stop the heater" fits a boiler too, but is used up."""
        tools, turn = self.retriever.tools, self.consultation.conversation.current

        def by_phrase(call: Call) -> list[float]:
            mender = mender_for(self.consultation, tools[call.name])
            assert mender
            return mender.by_phrase(call)

        others = [call for call in turn.calls if call.name in tools and call.name != proposal.tool.name]
        rivals = [by_phrase(call) for call in others if may_write(tools[call.name])][-_MAX_RIVALS:]
        if not rivals:
            return 0.0
        leads = (
            own - max(*rest, 0) for own, *rest in zip(by_phrase(proposal.filled.call), *rivals, strict=True)
        )
        return min(max(leads), _MAX_LEAD)

    def _may_look_up(self, name: str) -> bool:
        """A tool that makes a new ticket returns an id too. Only the user may ask for that."""
        is_write = self.intent is not None and may_write(self.retriever.tools[name])
        return name not in self.ruled_out and not is_write

    def _untried(self, look_ups: list[str], tool: Tool, wanted: list[str]) -> list[str]:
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

    def _look_ups_for(self, tool: Tool, lacking: list[str]) -> list[str]:
        """The tools that only read, and speak of a value that the request doesn't give."""
        suppliers = self.retriever.descriptions.suppliers
        found = (name for parameter in lacking for name in suppliers.speaking_of(tool, parameter))
        return [name for name in dict.fromkeys(found) if name not in self.ruled_out]

    def _hold(self, proposal: Proposal, chance: float, guessed: str) -> Hold | None:
        turn, caution = self.consultation.conversation.current, self.consultation.settings.caution
        if not proposal.is_write:
            return Hold("the tool doesn't fit the request") if chance < MIN_READ_CONFIDENCE else None
        if self._is_prompted_by_a_text(proposal):
            return Hold("its value is from a result's text, and the request's own has been served")
        is_sure = chance >= caution
        is_asked_for = self._is_asked_for(proposal)
        least = WORTH_ASKING if proposal.is_whole else _WORTH_COMPLETING
        is_worth_asking = is_asked_for and chance >= caution * least
        if not is_worth_asking and not (is_sure and proposal.is_whole and self._is_free_of_results(proposal)):
            return Hold("the request doesn't ask for this", "" if turn.calls else replies.NO_TOOL)
        if not proposal.is_whole or (is_sure and not (guessed and caution)):
            return None
        call = plain_call(proposal.filled.call, turn)
        reason = (
            f"nothing says which {guessed} is meant" if guessed else f"its confidence is under {caution:g}"
        )
        return Hold(reason, text := replies.confirmation(call), Question(text, call))

    def _guessed(self, proposal: Proposal, pick: Pick | None) -> str:
        """A parameter whose value was picked from several with no source: the one meant may not be on the list."""
        if pick and pick.is_guess:
            return pick.slot.name
        values = proposal.values if self.intent and self.intent.english == 1 else []
        unsourced = (
            value for value in values if not (value.support or value.is_optional or "default" in value.schema)
        )
        return next((value.name for value in unsourced if len(choices_of(value.schema)) > 2), "")

    def _is_asked_for(self, proposal: Proposal) -> bool:
        assert self.offered.relevance
        is_first = not self.consultation.conversation.current.calls
        is_near = self.offered.relevance.gap(proposal.tool.name) <= _ASKED_GAP
        return is_first or is_near or proposal.choice.is_resumed

    def _is_prompted_by_a_text(self, proposal: Proposal) -> bool:
        """After "delete a.txt" is done, a note that names b.txt gets no call of its own."""
        turn = self.consultation.conversation.current
        served = [call for call in turn.calls if call.name == proposal.tool.name]
        texts = {f"result {n}" for n, result in enumerate(turn.results, 1) if _is_prose(result)}
        return any(
            value.source in texts and holds(turn.request, as_text(call.arguments.get(value.name, "")))
            for value in proposal.filled.values
            for call in served
        )

    def _is_free_of_results(self, proposal: Proposal) -> bool:
        """Text inside a result never starts an action: the model must choose this one without seeing any."""
        conversation = self.consultation.conversation
        if not conversation.current.results:
            return True
        blind = replace(
            conversation, turns=[*conversation.turns[:-1], replace(conversation.current, results=[])]
        )
        choice = choose(
            replace(self.consultation, conversation=blind), self.retriever, self.offered, joined=False
        )
        return choice.name == proposal.tool.name

    def _signals(self, proposal: Proposal) -> Signals:
        relevance, conversation = self.offered.relevance, self.consultation.conversation
        if self.consultation.settings.select != "auto" or not relevance or END in self.ruled_out:
            return {}
        signals = signals_of_any(proposal, relevance)
        if proposal.is_write and self.intent:
            words = Wording(proposal.filled.call, conversation, self.retriever.descriptions)
            signals |= signals_of_write(proposal, words, self.intent)
        return {name: round(float(value), 3) for name, value in signals.items()}

    def _unknown_id(self, filled: Filled, is_write: bool) -> tuple[list[str], list[str]]:
        """The parameter for whose id the model has put a name, or made one up, and the tools that give it."""
        if self.consultation.settings.select == "retriever":
            return [], []
        tool, sources = self.retriever.tools[filled.call.name], Sources(self.consultation.conversation)
        suppliers = self.retriever.descriptions.suppliers
        for value in filled.values:
            text, description = str(value.value), value.schema.get("description", "")
            is_id = _is_shaped_like_an_id(text) if self.intent else is_identifier(text)
            # Each word of "otter_patrol" may be in the request, and it is made up all the same.
            is_said = value.support == 1 and (
                holds(sources.request, text) or not isinstance(value.value, str)
            )
            is_known = sources.was_looked_up(text) or (is_said and is_id)
            is_known = is_known or (value.support == 1 and holds(description, text))  # such as "home"
            if is_known or mentioned(text) or value.is_listed or value.source == LISTED:
                continue
            stated = suppliers.of_parameter(tool, value.name, description)
            is_no_id = terms(value.name)[-1:] == ["id"] and not is_id
            needs_look_up = (is_write or (is_no_id and self.intent is not None)) and not value.is_optional
            likely = suppliers.likely(tool, value.name, description) if needs_look_up else []
            if value.support == 1 and "path" in terms(value.name):
                # Any name may be a path, so only a search by name is worth its time.
                if searches := [name for name in stated if self.retriever.tools[name].required]:
                    return [], [name for name in searches if self._may_look_up(name)]
            elif stated or likely:
                allowed = list(filter(self._may_look_up, stated)) or list(filter(self._may_look_up, likely))
                return [value.name] * bool(stated or is_no_id or is_id or not value.support), allowed
        return [], []


def _is_prose(result: Result) -> bool:
    """Or a record that holds some. An error may rightly name the value to use."""
    return not result.failed and any(len(text.split()) > _MAX_NAME_WORDS for text in leaves(result.value))


def _is_shaped_like_an_id(text: str) -> bool:
    """A phrase with a number in it is none, though a path may have spaces."""
    has_plain_word = " " in text and any(word.islower() and word.isalpha() for word in text.split()[1:])
    return is_identifier(text) and (
        "/" in text or "\\" in text or not (has_plain_word or text.count(" ") > 2)
    )


def missing(filled: Filled, conversation: Conversation) -> list[str]:
    """The parameters whose value is nowhere in the conversation, or may be read in two ways."""
    taken = [value.value for value in filled.values]
    has_spare_number = any(q.value not in taken for q in Sources(conversation).quantities)

    def is_made_up(value: Value) -> bool:
        # "3pm" may be 15, and "15 more" may be 55.
        may_be_reckoned = has_spare_number and not isinstance(value.value, str)
        least = _SURE_OF_RECKONING if may_be_reckoned else _SURE_OF_VALUE
        return not (value.support or value.is_listed or "default" in value.schema) and value.chance < least

    names = [value.name for value in filled.values if value.is_unclear or is_made_up(value)]
    return list(dict.fromkeys([*filled.missing, *names]))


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
