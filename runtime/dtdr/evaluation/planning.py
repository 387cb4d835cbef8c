"""The quality of whole calls and plans, with the language model."""

from collections import Counter
from collections.abc import Iterable, Sequence

from dtdr.evaluation.arguments import grounded_arguments, grounded_in_plan, same_plan, same_value
from dtdr.evaluation.estimates import Tally
from dtdr.evaluation.ranking import Report, is_valid_order
from dtdr.planning.agent import Agent
from dtdr.planning.conversation import Conversation, Turn
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.plans import acceptable
from dtdr.tools.tool import END, Call

PARTS = ("selection", "arguments", "plans")


def evaluate_planning(agent: Agent, demos: Iterable[Demonstration], parts: Sequence[str] = PARTS) -> Report:
    tally = Tally()
    for plan, demo in enumerate(demos):
        if "selection" in parts:
            _score_selection(tally, plan, agent, demo)
        if "arguments" in parts:
            _score_arguments(tally, plan, agent, demo)
        if "plans" in parts:
            score_plan(tally, plan, agent.plan(demo.query).calls, demo)
    return Report(tally.estimates())


def _score_selection(tally: Tally, plan: int, agent: Agent, demo: Demonstration) -> None:
    for made in range(len(demo.calls) + 1):
        conversation = Conversation([Turn.planned(demo.query, demo.calls[:made])])
        name, step = agent.planner.select(conversation, agent.retriever)
        tally.add(plan, "selection_accuracy", name in acceptable(demo.calls, range(made)))
        if step.prompt_tokens:
            tally.add(plan, "prompt_tokens", step.prompt_tokens)
            tally.add(plan, "changing_tokens", step.prompt_tokens - step.cached_tokens)


def _score_arguments(tally: Tally, plan: int, agent: Agent, demo: Demonstration) -> None:
    for made, wanted in enumerate(demo.calls):
        if grounded := grounded_arguments(demo.query, wanted):
            conversation = Conversation([Turn.planned(demo.query, demo.calls[:made])])
            call = agent.planner.step(conversation, agent.retriever, tool=wanted.name, insist=True).call
            given = (call or Call(END)).arguments
            right = sum(same_value(given.get(name), value) for name, value in grounded.items())
            tally.add(plan, "grounded_arguments", right, len(grounded))


def score_plan(tally: Tally, plan: int, calls: Sequence[Call], demo: Demonstration) -> None:
    names, used = [call.name for call in calls], Counter(call.name for call in demo.calls)
    grounded = [list(grounded_arguments(demo.query, call)) for call in demo.calls]
    tally.add(plan, "success", same_plan(calls, demo.calls, None))
    tally.add(plan, "success_on_grounded", same_plan(calls, demo.calls, grounded))
    tally.add(plan, "whole_plan", is_valid_order(names, demo.calls))
    tally.add(plan, "calls_per_reference_call", len(calls), len(demo.calls))
    tally.add(plan, "calls_to_reference_tools", sum(name in used for name in names), len(calls))
    tally.add(plan, "grounded_in_plans", *grounded_in_plan(demo.query, calls, demo.calls))
