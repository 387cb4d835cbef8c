"""A chosen tool's arguments: from a trained pointer head where it can, and otherwise from the model."""

import time
from dataclasses import dataclass, replace
from typing import Any

from dtdr.llm.formats.base import to_json
from dtdr.planning.aims import Aim
from dtdr.planning.choice import Choice
from dtdr.planning.consultation import Consultation
from dtdr.planning.filled import LISTED, Filled
from dtdr.planning.mending import mender_for
from dtdr.planning.picking import Pick
from dtdr.planning.pointed import Pointer
from dtdr.planning.prompt import View
from dtdr.planning.remainder import Remainder
from dtdr.planning.revising import Reviser
from dtdr.planning.trace import Step
from dtdr.planning.wording import Wording
from dtdr.planning.written import Writer
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.text.date_layouts import stated_now
from dtdr.text.words import is_identifier, roots
from dtdr.tools.references import escape
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool

_TOKENS_PER_ARGUMENT = 8


@dataclass(frozen=True)
class Filler:
    """If it must `insist`, no value is left missing. If it `revises`, a write's values get a second look.

    The verifier gives that look wherever it can read the request.
    """

    consultation: Consultation
    retriever: Retriever
    step: Step
    max_tokens: int | None
    insist: bool
    revises: bool
    is_branch: bool = False
    """The results so far have only settled a condition."""

    def fill(
        self, choice: Choice, is_taught: bool = False, pick: Pick | None = None, aim: Aim | None = None
    ) -> Filled:
        aim = aim or self.aim(choice)
        unaided = self._unaided(choice, pick)
        filled = unaided or (is_taught and self._pointed(choice)) or self._written(choice, pick, aim)
        self.step.chosen_by, self.step.sources = "model" if choice.view else "retriever", filled.sources
        if choice.is_unasked and (unaided or not self.retriever.tools[choice.name].properties):
            self.step.chosen_by = "verifier"
        return filled

    def aim(self, choice: Choice) -> Aim | None:
        """At the listed records that are meant. The model chooses where records of several kinds fit."""
        aimer = self.consultation.aimer
        tool = self.retriever.tools[choice.name]
        aims = [Remainder(aimer).narrowed(aim, tool) for aim in aimer.aims(tool)] if aimer else []
        options = {to_json(aim.arguments): aim for aim in aims if aim.arguments}
        if len(options) < 2:
            return next(iter([*options.values(), *aims]), None)
        completion = self.consultation.begin_call(choice.view or View([choice.name]), choice.name)
        return list(options.values())[completion.choose(list(options), [0.0] * len(options))]

    def _unaided(self, choice: Choice, pick: Pick | None) -> Filled | None:
        """With no language model, where the verifier is sure of the tool and of each value."""
        conversation = self.consultation.conversation
        if not choice.is_unasked or conversation.current.failed:
            return None
        if not (mender := mender_for(self.consultation, self.retriever.tools[choice.name], pick)):
            return None
        request, now = rankable(conversation.current.request), stated_now(conversation.background)
        return mender.unaided(
            None if conversation.current.calls else self.retriever.guess(request, choice.name, now)
        )

    def _pointed(self, choice: Choice) -> Filled | None:
        consultation, tool = self.consultation, self.retriever.tools[choice.name]
        turn, select = consultation.conversation.current, consultation.settings.select
        # The pointer can't see an error, so it would only repeat the call that failed.
        is_retry = len(turn.calls) in turn.failed and turn.calls[-1].name == tool.name
        tokens = _TOKENS_PER_ARGUMENT * (len(tool.required) + 1)
        wants_model = select == "model" or (select == "auto" and is_retry)
        if wants_model and consultation.affordable(choice.view or View([tool.name]), tokens, tokens):
            return None
        started = time.perf_counter()
        pointing = self.retriever.point(rankable(turn.request), turn.calls, tool.name)
        self.step.retrieve_ms += (time.perf_counter() - started) * 1000
        if not pointing or (tool.properties and not pointing.guesses):
            return None
        filled = Pointer(consultation, tool, choice.view, self.max_tokens).fill(pointing)
        # An earlier turn may hold what is missing. And a schema may tie together values that each fit.
        may_ask = filled.missing and not self.insist and len(consultation.conversation.turns) == 1
        return filled if may_ask or not problems(tool, filled.call.arguments, filled.call.needs) else None

    def _written(self, choice: Choice, pick: Pick | None, aim: Aim | None) -> Filled:
        consultation, tool = self.consultation, self.retriever.tools[choice.name]
        if not tool.properties and not problems(tool, {}) and not tool.parameters.get("additionalProperties"):
            return Filled(Call(tool.name))
        picked: dict[str, list[Any]] = {}
        if pick and pick.values:
            picked[pick.slot.name] = pick.values[:1] if pick.is_set else pick.values
        resumed, view = consultation.resumed, choice.view or View([tool.name])
        kept = resumed.call.arguments if resumed and resumed.call.name == tool.name else {}
        given = {name: value for name, value in kept.items() if name not in picked}
        filled = Writer(consultation, tool, view, self.max_tokens, picked, aim).whole_call(given)
        if self.is_branch and not (picked or given or aim):
            filled = self._without_copied_list(filled, tool, view)
        mender = mender_for(consultation, tool, pick)
        if self.revises and may_write(tool) and not mender:
            words = Wording(filled.call, consultation.conversation, self.retriever.descriptions)
            reviser = Reviser(tool, words)
            better = reviser.better_values([value for value in filled.values if value.source != LISTED])
            lost = {} if aim else reviser.lost_values()
            if lost or better.keys() - picked.keys() - given.keys():
                aim = aim or Aim(settings=lost)
                filled = Writer(consultation, tool, view, self.max_tokens, better | picked, aim).whole_call(
                    given
                )
        if pick and pick.is_set:
            filled.call = replace(filled.call, arguments=pick.put_in(filled.call.arguments))
        return mender.mended(filled) if mender else filled

    def _without_copied_list(self, filled: Filled, tool: Tool, view: View) -> Filled:
        """Having read a list, the model adds its entries to that list. Then it writes again, without seeing them."""
        lists = [name for name, value in filled.call.arguments.items() if isinstance(value, list)]
        copies = [
            value for value in filled.values if value.source.startswith("result") and value.name in lists
        ]
        if all(is_identifier(str(value.value)) for value in copies):
            return filled
        return Writer(self.consultation.at_start(), tool, View(view.tools), self.max_tokens).whole_call({})


def searching_for(name: str, look_up: Filled, tool: Tool) -> Filled:
    """With the thing's name, where the model would search for other words of the request."""
    texts = [value for value in look_up.values if isinstance(value.value, str) and not value.is_listed]
    if not name or len(texts) != 1 or len(tool.required) != 1 or roots(texts[0].value) & roots(name):
        return look_up
    value = replace(texts[0], value=name, support=1.0, chance=1.0, source="request")
    call = replace(look_up.call, arguments=look_up.call.arguments | {value.name: escape(name, [])})
    values = [value if other is texts[0] else other for other in look_up.values]
    return look_up if problems(tool, call.arguments) else Filled(call, [], values)
