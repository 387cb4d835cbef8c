"""The choice of a request's first tool, weighed by the person's files and the conversation.

The bundle reads only the words. "And jam" is noise to it, and "swim on Sundays" may be an edit. The built-in
tools only stage their changes, so where it wavers, each likely one is tried, and counts by how it fares.
"""

from collections.abc import Sequence

from dtdr.assistant.hints import Hints
from dtdr.assistant.skills import corrections, notes
from dtdr.assistant.task import Action, Fit, Task
from dtdr.assistant.toolbox import SKILLS
from dtdr.retrieval.retriever import Learned
from dtdr.tools.tool import END

_SURE_TO_REMOVE = 0.6
_SURE, _WORTH_TRYING, _MOST_TRIED = 0.97, 0.03, 3
# What a tool's chance is multiplied by, where it finds nothing to act on, and where it works only as a follow-up.
_IF_IT_MISSES, _IF_IT_FOLLOWS_UP = 0.2, 12.0
# The bundle can't know that "trip ideas" is a note, and reading one does no harm. This only counts against no tool.
_READ, _IF_IT_READS_A_NOTE = "read_note", 70.0
# Against the retriever's half a count, these leave nothing of its own chances.
_COUNTS = 1000.0


class Situated:
    """What `Retriever.learned` takes: the `lessons`, with one request's first step weighed anew, and its end."""

    def __init__(self, lessons: Learned, task: Task, hints: Hints) -> None:
        self._lessons, self._task, self._request = lessons, task, hints.request
        ranking = hints.retriever.rank(hints.request)
        self._first = _weighed(ranking, task, hints)
        chances = (self._first or dict(ranking)).values()
        task.is_unsure = max(chances) < _SURE_TO_REMOVE * sum(chances)

    def counts(self, request: str, called: Sequence[str]) -> dict[str, float]:
        is_own = request.strip() == self._request.strip()
        if is_own and called and self._task.is_whole:
            return {END: _COUNTS}
        if is_own and not called and self._first:
            return {name: _COUNTS * chance for name, chance in self._first.items()}
        return self._lessons.counts(request, called)


def _weighed(ranking: list[tuple[str, float]], task: Task, hints: Hints) -> dict[str, float]:
    """Empty if nothing changes."""
    if ranking[0][1] >= _SURE:
        return {}
    # What has only a small chance must be a follow-up, or name a note, to make up for it.
    least = _WORTH_TRYING / 2 if task.earlier or ranking[0][0] == END else _WORTH_TRYING
    likely = [name for name, chance in ranking if name in SKILLS and chance >= least]
    weights = {name: _weight(task, Action(SKILLS[name], hints.values(name))) for name in likely[:_MOST_TRIED]}
    if (
        ranking[0][0] == END
        and _READ in weights
        and notes.is_title(task, hints.values(_READ).get("title", ""))
    ):
        weights[_READ] = _IF_IT_READS_A_NOTE
    weighed = {name: chance * weights.get(name, 1) for name, chance in ranking}
    best = max(weighed, key=weighed.__getitem__)
    # That an event is missing doesn't make a request small talk. The tool's own question is the answer to that.
    return weighed if weights.get(best, 0) >= 1 else {}


def _weight(task: Task, action: Action) -> float:
    if action.skill in (corrections.correct_last, corrections.ask_again) and not task.earlier:
        return _IF_IT_MISSES**2
    fit = task.trial(action).fit
    if fit == Fit.MISSES:
        return _IF_IT_MISSES
    is_a_follow_up = fit == Fit.WORKS and task.earlier and task.trial(action, alone=True).fit != Fit.WORKS
    return _IF_IT_FOLLOWS_UP if is_a_follow_up else 1.0
