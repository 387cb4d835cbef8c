"""The check before a write that a bundle chose by itself, where it was also taught what wants no call."""

from dtdr.planning import replies
from dtdr.planning.check import WORTH_ASKING
from dtdr.planning.conversation import Turn
from dtdr.planning.questions import Hold, Question, plain_call
from dtdr.planning.trace import Step
from dtdr.retrieval.moods import mood_of
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.tools.tool import Call

# A bundle is surer of new wording than it should be, since its validation data is like its training data.
_CHANCE_POWER = 2
# What is left of the confidence where the request is surely a "don't".
_IF_REFUSED = 0.3
_UNWANTED, _CERTAIN = 0.7, 0.98


def doubt(call: Call, turn: Turn, retriever: Retriever, caution: float, step: Step) -> Hold | None:
    """Why `call` shouldn't be made at once, if there is a reason. Its signals go in `step`."""
    if not retriever.tools[call.name].writes:
        return None
    request = rankable(turn.request)
    moods = mood_of(request) if retriever.untaught else {}
    if not retriever.was_taught(call.name):  # The bundle knows neither what asks for it, nor what doesn't.
        is_unwanted = moods.get("refusal", 0) + moods.get("question", 0) > _UNWANTED
        return Hold("the request is no order") if is_unwanted else None
    chances = dict(zip(retriever.names, retriever.probabilities(request, turn.calls).tolist(), strict=True))
    write_chance = sum(chances[name] for name, tool in retriever.tools.items() if tool.writes)
    # A call with no values, such as an undo, may be just what a "don't" asks for.
    # So may one with several that the bundle is certain of: "tomorrow, not today".
    is_certain = len(call.arguments) > 1 and chances[call.name] >= _CERTAIN
    refusal_chance = moods.get("refusal", 0.0) if call.arguments and not is_certain else 0.0
    signals = {"chance": chances[call.name], "write_chance": write_chance, "refusal_chance": refusal_chance}
    step.proposed, step.signals = call, {name: round(value, 3) for name, value in signals.items()}
    # Whether to write at all counts for more than which of two like tools does it.
    share = chances[call.name] / max(write_chance, 1e-9)
    step.confidence = write_chance**_CHANCE_POWER * share**0.5 * (1 - (1 - _IF_REFUSED) * refusal_chance)
    if step.confidence >= caution:
        return None
    if step.confidence < caution * WORTH_ASKING:
        return Hold("the request doesn't ask for this")
    text = replies.confirmation(plain_call(call, turn))
    return Hold(f"its confidence is under {caution:g}", text, Question(text, call))
