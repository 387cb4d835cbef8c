"""Which tool comes next. The model is asked only when the retriever can't say."""

from dataclasses import dataclass

import numpy as np

from dtdr.planning.consultation import Consultation, View
from dtdr.planning.prompt import option
from dtdr.retrieval.calibration import read_curve
from dtdr.retrieval.retriever import Ranking
from dtdr.tools.tool import END

# Below this calibrated chance of being right, the retriever is unsure.
_SURE = 0.5
_CLOSE_SHARE_OF_BEST = 0.6
_MAX_CLOSE_CANDIDATES = 3
_MODEL_WEIGHT = 0.3
_NAME_TOKENS = 6


@dataclass(frozen=True)
class Choice:
    name: str
    # What the model saw, if it was asked. Showing it the same again for the arguments costs nothing.
    view: View | None = None


def choose(consultation: Consultation, request: str, offered: Ranking) -> Choice:
    """`request` is the text that the retriever ranked for."""
    settings, turn = consultation.settings, consultation.conversation.current
    if settings.select == "retriever":
        return Choice(offered[0][0])
    if settings.select == "model":
        return _ask(consultation, offered, retriever_weight=0, model_weight=1)
    if turn.results and turn.results[-1].failed:
        return _ask(consultation, offered, retriever_weight=1, model_weight=1)
    best = offered[0][1]
    if read_curve(consultation.retriever.calibration.choice_accuracy, best) >= _SURE:
        return Choice(offered[0][0])
    close = [pair for pair in offered[:_MAX_CLOSE_CANDIDATES] if pair[1] >= _CLOSE_SHARE_OF_BEST * best]
    if consultation.retriever.method == "descriptions":
        first, compete = close[0][0], consultation.retriever.descriptions.compete
        close[1:] = [
            (name, p) for name, p in close[1:] if END in (first, name) or compete(request, first, name)
        ]
    return _ask(consultation, close, retriever_weight=1, model_weight=_MODEL_WEIGHT)


def _ask(
    consultation: Consultation, candidates: Ranking, retriever_weight: float, model_weight: float
) -> Choice:
    """The best product of the two opinions, or the retriever's own when there is no time to ask."""
    if len(candidates) < 2:
        return Choice(candidates[0][0])
    view = consultation.affordable(consultation.view(candidates, detail=1), _NAME_TOKENS, 2)
    if view is None:
        failed = any(result.failed for result in consultation.conversation.current.results[-1:])
        return Choice(END if failed and END in dict(candidates) else candidates[0][0])
    names, chances = zip(*view.ranking, strict=True)
    opinions = consultation.begin(view).weigh([option(name) for name in names])
    scores = model_weight * np.array(opinions) + retriever_weight * np.log(np.maximum(chances, 1e-9))
    return Choice(names[int(scores.argmax())], view)
