"""One step: shortlist, choose a tool, fill its arguments, check the call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dtdr.planning import check, replies
from dtdr.planning.agenda import Task, unsettled
from dtdr.planning.aims import Aim
from dtdr.planning.choice import Choice, choose
from dtdr.planning.consultation import Consultation, Deferred
from dtdr.planning.filled import Filled
from dtdr.planning.filling import Filler, searching_for
from dtdr.planning.look_ups import kept_for_later, name_in_place_of
from dtdr.planning.picking import Pick, Picker
from dtdr.planning.prompt import View
from dtdr.planning.questions import Hold, Question
from dtdr.planning.shortlist import Shortlist, readers, shortlist, verified_readers, with_verified
from dtdr.planning.trace import Step
from dtdr.retrieval.descriptions import CLEAR_FIT
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.tools.tool import END, Call, Tool

_MAX_RECOUNTS = 2
_BETTER_BY = 0.1
# From these log-odds of the verifier's, an unsure call is asked about, and no other tool is tried.
_LIKED = 2.0


@dataclass
class Decision:
    """A call with `missing` parameters must not run. `cut_off` says why a chosen tool got no valid call.

    A `joined` call shares the model's message with the one before. `hold` says why there is no call.
    """

    call: Call | None
    step: Step
    missing: list[str] = field(default_factory=list)
    cut_off: str = ""
    joined: bool = False
    hold: Hold | None = None


class Decider:
    """With a `task`, it takes the care that untaught tools need before a write."""

    def __init__(
        self,
        consultation: Consultation,
        retriever: Retriever,
        step: Step,
        ruled_out: set[str],
        max_tokens: int | None = None,
        insist: bool = False,
        task: Task | None = None,
    ) -> None:
        self.step = step
        self._consultation, self._retriever, self._ruled_out = consultation, retriever, ruled_out
        self._task, is_branch = task, bool(task and task.decided)
        self._filler = Filler(
            consultation, retriever, step, max_tokens, insist, bool(task), is_branch=is_branch
        )
        self._conversation, self._turn = consultation.conversation, consultation.conversation.current
        self._select = consultation.settings.select
        self._intent = task.intent if task else None
        self._hold: Hold | None = None
        self._dropped: set[str] = set()

    def next_call(self, waits: bool) -> Decision:
        if self._task and self._task.hold:
            return self.held(self._task.hold)
        if self._task and self._task.call and self._task.call.name not in self._ruled_out:
            return self.by_code(self._task.call, self._task.chosen_by)
        if self._task and self._task.to_check:
            return self._check_condition(self._task.to_check)
        if decision := self._next_listed():
            return decision
        if call := self._next_of_set():
            return self.by_code(call, "set")
        for choice, offered in self.choices(waits):
            self.step.rivals = choice.rivals
            if choice.name != END and (decision := self._checked(choice, offered)):
                return decision
        return self.held(self._hold or self._unanswerable() or Hold(""))

    def call_to(self, name: str) -> Decision:
        filled = self._filler.fill(Choice(name), self._shortlist().relevance is None)
        self.step.offered, self.step.chosen_by = [name], "client"
        return Decision(filled.call, self.step, check.missing(filled, self._conversation))

    def by_code(self, call: Call, chosen_by: str) -> Decision:
        self.step.offered, self.step.chosen_by = [call.name], chosen_by
        self.step.sources = dict.fromkeys(call.arguments, chosen_by)
        return Decision(call, self.step, joined=self._turn.is_open and not call.needs)

    def held(self, hold: Hold) -> Decision:
        self.step.offered, self.step.held_back = self.step.offered or [END], hold.reason
        return Decision(None, self.step, hold=hold if hold.reason else None)

    def choices(self, waits: bool) -> Iterator[tuple[Choice, Shortlist]]:
        """The model may add to its open message. If it doesn't, it sees the results, and may start another."""
        turn, offered = self._turn, self._shortlist()
        self.step.offered = [name for name, _ in offered.ranking]
        is_the_models = self._select == "model" or (self._select == "auto" and offered.relevance is not None)
        has_failed = len(turn.calls) in turn.failed
        resumed = self._consultation.resumed
        if resumed and self._select == "auto" and not has_failed and resumed.call.name in offered.tools:
            if not (waits and turn.pending):
                view = self._consultation.view(offered)
                is_unasked = self._consultation.opinion is not None
                yield (
                    Choice(resumed.call.name, view, resumed.log_odds, resumed.log_chance, True, is_unasked),
                    offered,
                )
            return
        if is_the_models and turn.is_open and not has_failed:
            yield choose(self._consultation, self._retriever, offered.with_end(), joined=True), offered
        if not (is_the_models and waits and turn.pending):
            yield choose(self._consultation, self._retriever, offered, joined=False), offered

    def _unanswerable(self) -> Hold | None:
        """Asked how something stands that the tools can only change, a small model would make it up."""
        conversation = self._conversation
        has_context = len(conversation.turns) > 1 or conversation.system or self._turn.calls
        if has_context or not (self._intent and self._intent.mood == "question"):
            return None
        relevance = self._retriever.descriptions.relevance([rankable(self._turn.request)])
        (name,) = relevance.nearest(1)
        if relevance.fit(name) < CLEAR_FIT or not may_write(self._retriever.tools[name]):
            return None
        return Hold(f"it is a question, and {name} would change something", replies.CANNOT_LOOK)

    def _check_condition(self, condition: str) -> Decision:
        with self._retrieving():
            offered = readers(condition, self._turn.request, self._retriever, self._ruled_out)
            offered = self._verified_readers(offered)
        if offered.ranking:
            filled = self._look_up(offered, joined=False)
            if not check.missing(filled, self._conversation):
                return Decision(filled.call, self.step)
        return self.held(unsettled(condition, None))

    def _next_of_set(self) -> Call | None:
        """The last call again, for the set's next member."""
        turn = self._turn
        may_be_set = self._intent and (self._intent.each or (self._consultation.opinion and turn.results))
        if not (may_be_set and turn.calls) or len(turn.calls) in turn.failed:
            return None
        last = turn.calls[-1]
        pick = self._pick(last.name) if last.name in self._retriever.tools.keys() - self._ruled_out else None
        if not (pick and pick.is_set):
            return None
        if not pick.values:
            self._ruled_out.add(last.name)
            return None
        return Call(last.name, pick.put_in(last.arguments))

    def _next_listed(self) -> Decision | None:
        """After a change to a listed record: the same for the next one that the order names, or the order's end."""
        turn, aimer = self._turn, self._consultation.aimer
        if not (self._task and aimer and turn.calls) or len(turn.calls) in turn.failed:
            return None
        last = turn.calls[-1]
        if last.name in aimer.brief.bindings.keys() - self._ruled_out and (again := aimer.again(last)):
            call, aim = again
            return self.held(_unclear(aim, call)) if aim.doubt else self.by_code(call, "set")
        return self.held(Hold("")) if aimer.is_served_by(last) else None

    def _checker(self, offered: Shortlist) -> check.Checker:
        return check.Checker(self._consultation, self._retriever, offered, self._intent, self._ruled_out)

    def _note(self, filled: Filled, verdict: check.Verdict) -> None:
        self.step.proposed, self.step.signals = filled.call, verdict.signals
        self.step.confidence = verdict.confidence

    def _checked(self, choice: Choice, offered: Shortlist) -> Decision | None:
        """The call to the chosen tool, the look-up that it needs first, or None if it shouldn't be made."""
        tool, turn = self._retriever.tools[choice.name], self._turn
        joined = bool(choice.view and choice.view.joined)
        last = self._retriever.tools.get(turn.calls[-1].name) if joined and self._intent else None
        if last and may_write(tool) and not may_write(last):
            return None  # A write waits for the results of the reads before it.
        if self._has_served_all(tool):
            return None  # The model would go on down the list.
        pick = None if joined else self._pick(tool.name)
        if pick and pick.is_set and not pick.values:
            return self._without_members(pick, choice)
        aim = self._filler.aim(choice)
        if self._task and aim and aim.doubt and not aim.arguments:
            self._hold = _unclear(aim, Call(tool.name))
            return None
        filled = self._filler.fill(choice, offered.relevance is None, pick, aim)
        if turn.repeats(filled.call) and len(turn.calls) not in turn.failed:
            return self._instead_of_repeating(choice, filled)
        verdict = self._checker(offered).verdict(choice, filled, pick)
        self._note(filled, verdict)
        if (
            self._task
            and aim
            and aim.doubt
            and not verdict.missing
            and (not verdict.hold or verdict.hold.question)
        ):
            return self.held(_unclear(aim, filled.call))
        if verdict.hold:
            self._hold = verdict.hold
            return self._second_choice(choice, offered, verdict)
        if verdict.look_ups:
            name = name_in_place_of(verdict.looked_for, filled, turn.request)
            later = Deferred(
                kept_for_later(filled),
                choice.call_log_odds,
                choice.log_chance,
                tuple(verdict.looked_for),
                name,
            )
            filled = self._look_up(offered.only(verdict.look_ups), joined, later)
            return Decision(filled.call, self.step, check.missing(filled, self._conversation), joined=joined)
        if joined and verdict.missing:
            return None  # The value may be in the results that the model hasn't seen yet.
        return Decision(filled.call, self.step, verdict.missing, joined=joined)

    def _second_choice(self, choice: Choice, offered: Shortlist, verdict: check.Verdict) -> Decision | None:
        """Once, where the model's first choice was dropped and another tool fits the request better."""
        if opinion := self._consultation.opinion:
            called = {choice.name, *(call.name for call in self._turn.calls)}
            others = [self._retriever.tools[name] for name in offered.tools if name not in called]
            is_in_doubt = verdict.signals.get("verified_call", 0) < _LIKED or not (
                verdict.hold and verdict.hold.question
            )
            has_better = is_in_doubt and any(opinion.of_tool(tool) > 0 for tool in others)
        else:
            has_better = verdict.signals["gap"] > _BETTER_BY or bool(verdict.signals.get("other_unit"))
            has_better &= not (self._turn.calls or (verdict.hold and verdict.hold.question))
        if not has_better or self._dropped:
            return None
        self._dropped = {choice.name}
        return self.next_call(waits=False)

    def _without_members(self, pick: Pick, choice: Choice) -> Decision | None:
        """The set is empty, or has yet to be looked up, or the result doesn't say what is in it."""
        assert self._intent
        phrase, turn, name = self._intent.each, self._turn, choice.name
        if pick.values is not None:
            return self.held(Hold(f"no item fits {phrase!r}", replies.nothing_fits(phrase)))
        listers = readers(phrase, turn.request, self._retriever, self._ruled_out)
        suppliers = self._retriever.descriptions.suppliers.of_tool(
            self._retriever.tools[name], or_likely=True
        )
        reading = [supplier for supplier in suppliers if not may_write(self._retriever.tools[supplier])]
        if allowed := [supplier for supplier in reading if supplier not in self._ruled_out]:
            listers = listers.only(allowed)
        listers = self._verified_readers(listers)
        if listers.ranking and not set(listers.tools) & {call.name for call in turn.calls}:
            filled = self._look_up(
                listers, joined=False, for_call=Deferred(Call(name), choice.call_log_odds, choice.log_chance)
            )
            return Decision(filled.call, self.step, check.missing(filled, self._conversation))
        self.step.held_back = f"no result says which items {phrase!r} means"
        return Decision(Call(name), self.step, [pick.slot.name])

    def _instead_of_repeating(self, choice: Choice, filled: Filled) -> Decision | None:
        """The model has nothing left to do. A retriever has only miscounted, and the rest may still be right."""
        if choice.view is not None:
            return None
        self._ruled_out.add(choice.name)
        if len(self._ruled_out) > _MAX_RECOUNTS or len(self._ruled_out) >= len(self._retriever.names):
            return Decision(filled.call, self.step)
        return self.next_call(waits=False)

    def _look_up(self, offered: Shortlist, joined: bool, for_call: Deferred | None = None) -> Filled:
        """The model may only call one of these. The step after it goes on with `for_call`."""
        self.step.offered = offered.tools
        consultation = self._consultation.looking_up()
        choice = choose(consultation, self._retriever, offered, joined)
        if for_call:
            consultation.defer(for_call, choice.name)
        filler, self.step.rivals = replace(self._filler, consultation=consultation), choice.rivals
        filled = filler.fill(replace(choice, view=choice.view or View(offered.tools, joined)))
        if consultation.opinion:
            return filled
        self.step.chosen_by = "model" if choice.view else "retriever"
        return (
            searching_for(for_call.name, filled, self._retriever.tools[choice.name]) if for_call else filled
        )

    def _verified_readers(self, suggested: Shortlist) -> Shortlist:
        opinion = self._consultation.opinion
        return (
            verified_readers(suggested, self._retriever, opinion, self._ruled_out) if opinion else suggested
        )

    def _has_served_all(self, tool: Tool) -> bool:
        if not (self._intent and may_write(tool)) or self._intent.each or self._turn.failed:
            return False
        return self._picker(tool.name).has_served_all(tool)

    def _pick(self, name: str) -> Pick | None:
        aimer = self._consultation.aimer
        if self._intent is None or (aimer and name in aimer.brief.bindings):
            return None
        with self._retrieving():
            return self._picker(name).pick(self._retriever.tools[name])

    def _picker(self, name: str) -> Picker:
        assert self._intent
        resumed, opinion = self._consultation.resumed, self._consultation.opinion
        looked_for = resumed.wanted if resumed and resumed.call.name == name else ()
        return Picker(
            self._conversation,
            self._retriever,
            self._intent,
            looked_for,
            opinion,
        )

    def _shortlist(self) -> Shortlist:
        settings, aimer = self._consultation.settings, self._consultation.aimer
        with self._retrieving():
            ruled_out = self._ruled_out | self._dropped
            offered = shortlist(self._conversation, self._retriever, settings, ruled_out, self._intent, aimer)
            opinion = self._consultation.opinion
            if opinion and self._intent:
                return with_verified(offered, self._retriever, opinion, ruled_out, self._intent.mood)
            return offered

    @contextmanager
    def _retrieving(self) -> Iterator[None]:
        """Less the verifier's time, which the planner adds for the whole step."""
        opinion = self._consultation.opinion

        def clock_ms() -> float:
            return time.perf_counter() * 1000 - (opinion.verifier.spent_ms if opinion else 0.0)

        started_ms = clock_ms()
        yield
        self.step.retrieve_ms += clock_ms() - started_ms


def _unclear(aim: Aim, call: Call) -> Hold:
    if aim.asks_which:
        return Hold("several listed records fit", aim.doubt, Question(aim.doubt, call, asks_which=True))
    if aim.arguments:
        return Hold("the nearest listed record only partly fits", aim.doubt, Question(aim.doubt, call))
    return Hold("no listed record fits", aim.doubt)
