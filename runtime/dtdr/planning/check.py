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
from dtdr.planning.filled import Filled, Value
from dtdr.planning.intent import Intent
from dtdr.planning.look_ups import LookUps
from dtdr.planning.mending import mender_for
from dtdr.planning.picking import Pick
from dtdr.planning.questions import Hold, Question, plain_call
from dtdr.planning.rivals import Signals
from dtdr.planning.shortlist import Shortlist, verified_readers
from dtdr.planning.sources import Sources
from dtdr.planning.wording import Wording
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.places import places_of
from dtdr.retrieval.retriever import Retriever
from dtdr.text.words import holds
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of
from dtdr.tools.tool import END, Tool
from dtdr.tools.transcripts import leaves

MIN_READ_CONFIDENCE = 0.5
# A first read needs less, from these log-odds of the verifier's.
_LIKED_READ, _MIN_LIKED_READ_CONFIDENCE = 1.5, 0.35
# Under these shares of the confidence that a write needs, it isn't worth a question, or finding its values.
WORTH_ASKING, _WORTH_COMPLETING = 0.3, 0.6
# A value with no source is an inference, and not made up, if the model is this sure of it.
_SURE_OF_VALUE, _SURE_OF_RECKONING = 0.9, 0.5
# How near a tool must come to the best for some clause, to count as asked for.
_ASKED_GAP = 0.1
_MAX_NAME_WORDS = 6
_LEAST_LOG_CHANCE = -4.0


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
        verdict = self._verdict(choice, filled, pick)
        if verdict.hold and pick and pick.is_set and self.intent and self.intent.each:
            for_member = self._for_a_member()._verdict(choice, filled, pick)
            return verdict if for_member.hold else for_member
        return verdict

    def _for_a_member(self) -> "Checker":
        """Code has settled the set. Left in, the "stopped" of "start whichever are stopped" reads as the action."""
        assert self.intent
        each, conversation = self.intent.each, self.consultation.conversation
        turn = replace(conversation.current, request=conversation.current.request.replace(each, "it"))
        shown = replace(conversation, turns=[*conversation.turns[:-1], turn])
        return replace(self, consultation=replace(self.consultation, conversation=shown))

    def _verdict(self, choice: Choice, filled: Filled, pick: Pick | None) -> Verdict:
        conversation, tool = self.consultation.conversation, self.retriever.tools[choice.name]
        is_write = self.intent is not None and may_write(tool)
        finder = LookUps(
            self.consultation, self.retriever, self.ruled_out, takes_care=self.intent is not None
        )
        unknown, look_ups = finder.for_unknown_id(filled, is_write)
        unsourced, mender = missing(filled, conversation), mender_for(self.consultation, tool, pick)
        wanted = list(dict.fromkeys([*unsourced, *unknown]))
        in_some_result = mender.looked_up(wanted) if mender else []
        if mender and (look_ups or in_some_result):
            look_ups = self._verified_look_ups(look_ups or finder.for_lacking(tool, in_some_result), tool)
        look_ups = finder.untried(look_ups, tool, wanted)
        lacking = [] if look_ups else list(wanted if is_write else unsourced)
        proposal = Proposal(tool, choice, filled, is_write, is_whole=not (look_ups or lacking))
        if not (signals := self._signals(proposal)):
            return Verdict({}, None, None, look_ups, lacking)
        if mender and self._is_within_the_verifier(proposal):
            signals |= self._verified(proposal, mender.log_chance(filled, wanted))
        chance = confidence(signals, is_write)
        if hold := self._hold(proposal, chance, self._guessed(proposal, pick)):
            return Verdict(signals, chance, hold)
        return Verdict(signals, chance, None, look_ups, lacking, wanted)

    def _is_within_the_verifier(self, proposal: Proposal) -> bool:
        """It can't point at an object's members, so its doubt about a read that takes some says little."""
        opinion, tool = self.consultation.opinion, proposal.tool
        is_beyond = not proposal.is_write and any(place.is_structured for place in places_of(tool))
        return opinion is not None and not (is_beyond and opinion.of_tool(tool) < 0)

    def _verified_look_ups(self, suggested: list[str], tool: Tool) -> list[str]:
        assert self.consultation.opinion
        ruled_out = {*self.ruled_out, tool.name}
        return verified_readers(
            self.offered.only(suggested), self.retriever, self.consultation.opinion, ruled_out
        ).tools

    def _verified(self, proposal: Proposal, values_log_chance: float) -> Signals:
        opinion, turn = self.consultation.opinion, self.consultation.conversation.current
        assert opinion
        signals = {
            "verified_call": opinion.of_tool(proposal.tool),
            "verified_values": max(values_log_chance, _LEAST_LOG_CHANCE),
        }
        return _rounded(signals | signals_of_later(proposal, turn, self.retriever.tools))

    def _hold(self, proposal: Proposal, chance: float, guessed: str) -> Hold | None:
        turn, caution = self.consultation.conversation.current, self.consultation.settings.caution
        if not proposal.is_write:
            opinion = self.consultation.opinion
            is_liked = opinion and not turn.calls and opinion.of_tool(proposal.tool) > _LIKED_READ
            least = _MIN_LIKED_READ_CONFIDENCE if is_liked else MIN_READ_CONFIDENCE
            return Hold("the tool doesn't fit the request") if chance < least else None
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
        return next((value.name for value in unsourced if _has_many_choices(value)), "")

    def _is_asked_for(self, proposal: Proposal) -> bool:
        assert self.offered.relevance
        is_first = not self.consultation.conversation.current.calls
        is_near = self.offered.relevance.gap(proposal.tool.name) <= _ASKED_GAP
        # The verifier reads the request and the calls, and no result that could talk it into this.
        opinion = self.consultation.opinion
        is_verified = bool(opinion and opinion.of_tool(proposal.tool) > _LIKED_READ)
        return is_first or is_near or is_verified or proposal.choice.is_resumed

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
        return _rounded(signals)


def _has_many_choices(value: Value) -> bool:
    items = value.schema.get("items")
    return len(choices_of(items if isinstance(items, dict) else value.schema)) > 2


def _rounded(signals: Signals) -> Signals:
    return {name: round(float(value), 3) for name, value in signals.items()}


def _is_prose(result: Result) -> bool:
    """Or a record that holds some. An error may rightly name the value to use."""
    return not result.failed and any(len(text.split()) > _MAX_NAME_WORDS for text in leaves(result.value))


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
