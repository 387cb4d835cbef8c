"""The public retriever: one ranking of a catalogue, from demonstrations, descriptions or both."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from dtdr.errors import DtdrError
from dtdr.retrieval import demonstrated, descriptions
from dtdr.retrieval.bundle import Bundle, read_bundle
from dtdr.retrieval.calibration import DEFAULT_LARGEST_MASK, Calibration, read_curve
from dtdr.retrieval.demonstrated import Demonstrated
from dtdr.retrieval.descriptions import Descriptions
from dtdr.retrieval.features import PROBE
from dtdr.retrieval.graph import Encoder, Student, cosines, general_encoder
from dtdr.retrieval.pointer import Pointing, point
from dtdr.retrieval.widened import Widened
from dtdr.tools.catalogue import ToolSource, load_tools
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.tool import END, Call, Tool

METHODS = demonstrated.METHODS + descriptions.METHODS
MAX_REQUEST_CHARS = 8000

Ranking = list[tuple[str, float]]
History = Sequence[str | Call]

# With nothing to calibrate on, the mask holds the tools that come near the best one.
_UNCALIBRATED_SHARE_OF_BEST = 0.05
_UNCALIBRATED_LARGEST_MASK = 6
_CUT_PER_MISS = 5
_NEW_TOOL_PRIORITY = 0.25
_LEARNED_PRIOR_COUNT = 0.5

log = logging.getLogger(__name__)


class Learned(Protocol):
    def counts(self, request: str, called: Sequence[str]) -> dict[str, float]: ...


def rankable(request: str) -> str:
    """A server's clients may send more text than the retriever takes, or none."""
    return request.strip()[:MAX_REQUEST_CHARS] or "..."


def check_request(request: str) -> None:
    if not isinstance(request, str) or not request.strip():
        raise DtdrError("The request is empty.")
    if len(request) > MAX_REQUEST_CHARS:
        raise DtdrError(f"The request has {len(request):,} characters. The limit is {MAX_REQUEST_CHARS:,}.")
    try:
        request.encode()
    except UnicodeEncodeError as error:
        raise DtdrError(f"The request is not valid Unicode, at character {error.start + 1}.") from error


class Retriever:
    @classmethod
    def load(
        cls,
        bundle: str | os.PathLike[str] | None = None,
        *,
        tools: ToolSource | None = None,
        method: str | None = None,
        recall: float | None = None,
        largest_mask: int | None = None,
        alpha: float | None = None,
    ) -> "Retriever":
        """`tools` replaces the bundle's catalogue. `alpha` cuts the mask at a fixed probability, not by `recall`."""
        if bundle is None and tools is None:
            raise DtdrError("A retriever needs a bundle, tools, or both.")
        opened = None if bundle is None else read_bundle(Path(bundle).expanduser())
        has_graph = opened and not opened.manifest.widened
        trained = Demonstrated(Student.load(opened), opened.arrays) if opened and has_graph else None
        catalogue = opened.tools if opened and tools is None else load_tools(tools or [])
        return cls(catalogue, opened, trained, method, recall, largest_mask, alpha)

    def __init__(
        self,
        tools: Sequence[Tool],
        bundle: Bundle | None = None,
        trained: Demonstrated | None = None,
        method: str | None = None,
        recall: float | None = None,
        largest_mask: int | None = None,
        alpha: float | None = None,
    ) -> None:
        check_options(method, recall, largest_mask, alpha)
        if method in demonstrated.METHODS and bundle is None:
            raise DtdrError(f"The method {method!r} needs a bundle, which `dtdr export` makes.")
        if method in demonstrated.METHODS and trained is None:
            raise DtdrError(f"The method {method!r} needs a bundle from more than a few examples a tool.")
        self.tools = {tool.name: tool for tool in tools}
        self.names = [*self.tools, END]
        self.bundle, self._trained = bundle, trained
        self.learned: Learned | None = None
        self._options = method, recall, largest_mask, alpha
        self._alpha = alpha

        calibration = Calibration("descriptions", largest_mask=_UNCALIBRATED_LARGEST_MASK)
        if bundle and (trained or bundle.manifest.calibration.largest_mask != DEFAULT_LARGEST_MASK):
            calibration = bundle.manifest.calibration
        if method:
            calibration = replace(calibration, method=method, blend=0.0, partners={})
        self.calibration = calibration
        self.method = calibration.method
        self._largest = largest_mask or calibration.largest_mask
        cuts = calibration.cuts.get(method or "best")
        recall = recall or calibration.recall
        # A flawless validation set says nothing about the steps on which the retriever wavers.
        self._cut = cuts and min(read_curve(cuts, recall), _CUT_PER_MISS * (1 - recall))

        rows = dict(trained.student.layout.rows) if trained else {}
        for name in bundle.manifest.undemonstrated if bundle and trained else []:
            del rows[name]
        # Where each name stands in the bundle's scores; -1 for a tool that it knows nothing about.
        self._rows = np.array(
            [*(rows.get(name, -1) for name in self.tools), len(bundle.tools) if bundle else 0]
        )
        self._new = self._rows < 0
        examples = bundle.examples if bundle and self.is_widened else []
        self.descriptions = Descriptions(tools, self._description_encoder(), examples)
        self._widened = Widened(bundle, self.tools, self.descriptions) if bundle and self.is_widened else None

    def _description_encoder(self) -> Encoder:
        if self.bundle is None or self._trained is None:
            return general_encoder()
        needed = self._new.any() or self.calibration.blend > 0 or self.method in descriptions.METHODS
        if needed and self.bundle.manifest.uses_general_encoder:
            try:
                return general_encoder()
            except DtdrError as error:
                log.warning("%s The bundle's own encoder reads descriptions instead, less well.", error)
        return self._trained.student

    def with_tools(self, tools: Sequence[Tool]) -> "Retriever":
        """The same retriever over another catalogue, sharing its graphs."""
        return Retriever(tools, self.bundle, self._trained, *self._options)

    @cached_property
    def untaught(self) -> "Retriever | None":
        """The same tools with no bundle, if the general encoder can be had."""
        try:
            return Retriever(list(self.tools.values()), None, None)
        except DtdrError as error:
            log.warning("%s Requests aren't read for refusals and conditions without it.", error)
            return None

    def warm_up(self) -> None:
        """Do the one-off work now, not in the first request's first step."""
        self.probabilities(PROBE)
        self.sure_calls(PROBE)

    def with_method(self, method: str | None) -> "Retriever":
        return Retriever(list(self.tools.values()), self.bundle, self._trained, method, *self._options[1:])

    def rank(self, request: str, called: History = ()) -> Ranking:
        """Every tool and END, best first. Whole calls in `called` rank a little better than names."""
        return self.ranking(self.probabilities(request, called))

    def shortlist(self, request: str, called: History = ()) -> Ranking:
        return self.mask(request, self.probabilities(request, called))

    def mask(self, request: str, probabilities: np.ndarray) -> Ranking:
        ranking = self.ranking(probabilities, self._largest)
        cut = _UNCALIBRATED_SHARE_OF_BEST * ranking[0][1]
        if self._alpha is not None:
            cut = self._alpha
        elif self._cut is not None:
            cut = self._cut + (min(cut, self._cut) - self._cut) * self.novelty(request)
        return ranking[:1] + [(name, chance) for name, chance in ranking[1:] if chance > cut]

    def probabilities(self, request: str, called: History = ()) -> np.ndarray:
        """In the order of `names`."""
        check_request(request)
        if isinstance(called, str):
            raise DtdrError("`called` must be a list of tool names, not one string.")
        if not self.tools:
            return np.ones(1)
        done = [Call(call) if isinstance(call, str) else call for call in called]
        names = [call.name for call in done]
        if self.method in descriptions.METHODS:
            chances = self.descriptions.probabilities(self.method, request, names)
        else:
            chances = self._from_demonstrations(request, done)
        if self.learned and (counts := self.learned.counts(request, names)):
            chances = _LEARNED_PRIOR_COUNT * chances + [counts.get(name, 0) for name in self.names]
        return chances / chances.sum()

    def novelty(self, request: str) -> float:
        """0 for a request like the demonstrations, rising toward 1 for one unlike them all."""
        if self._trained is None or self.method != "sequence":
            return 0.0
        return read_curve(self.calibration.novelty, self._trained.familiarity(request))

    def embed(self, request: str) -> np.ndarray:
        return (self._trained.student if self._trained else self.descriptions.encoder).embed(request)

    def examples(self, request: str, count: int) -> list[Demonstration]:
        """The bundle's sample demonstrations that are most like the request."""
        if self.bundle is None:
            return []
        closeness = cosines(self.embed(request), self.bundle.arrays["centroids"])
        return [self.bundle.examples[row] for row in np.argsort(-closeness)[:count]]

    @property
    def is_widened(self) -> bool:
        """Whether its bundle came from a few examples a tool. It then ranks by descriptions, helped by those."""
        return self.bundle is not None and self.bundle.manifest.widened

    def sure_calls(self, request: str, now: datetime | None = None) -> list[Call] | None:
        """The whole plan, if a widened bundle accounts for every word of the request. Dates count from `now`."""
        return self._widened.sure_calls(request, now or datetime.now()) if self._widened else None

    def chances_by_examples(self, request: str, now: datetime) -> dict[str, float]:
        """For the tools of a widened bundle that have examples."""
        return self._widened.chances(request, now) if self._widened else {}

    def guess(self, request: str, name: str, now: datetime) -> Call | None:
        """How a widened bundle reads the request as a call to this tool. Values may be wrong or missing."""
        return self._widened.guess(request, name, now) if self._widened else None

    @property
    def is_taught(self) -> bool:
        """Whether the ranking comes from demonstrations."""
        return self.method not in descriptions.METHODS

    @property
    def has_own_mask(self) -> bool:
        """Whether demonstrations or the user's options say how wide the mask is."""
        method, *widths = self._options
        return self.is_taught or method not in (None, "descriptions") or widths != [None] * len(widths)

    def was_taught(self, name: str) -> bool:
        """Whether demonstrations of this tool inform the ranking."""
        trained = self._trained if self.is_taught else None
        return trained is not None and name in trained.student.layout.slots_of

    def point(self, request: str, done: Sequence[Call], name: str) -> Pointing | None:
        """The pointer head's view of a call to `name`, if demonstrations taught it that tool."""
        if self._trained is None or not self.was_taught(name):
            return None
        return point(
            self._trained.student, request, done, self.tools[name], self.calibration.pointer_accuracy
        )

    def _from_demonstrations(self, request: str, done: Sequence[Call]) -> np.ndarray:
        assert self._trained
        known = [call for call in done if call.name in self._trained.student.layout.rows]
        partners = self.calibration.partners
        shares = {self.method: 1 - sum(partners.values()), **partners}
        opinions = [
            share * self._trained.probabilities(name, request, known) for name, share in shares.items()
        ]
        chances = np.where(self._new, 0, np.sum(opinions, axis=0)[self._rows])
        chances /= chances.sum()
        blend = 1 - (1 - self.calibration.blend) * (1 - self.novelty(request))
        if blend == 0 and not self._new.any():
            return chances
        described = self.descriptions.probabilities("descriptions", request, [call.name for call in done])
        if self._new.any():
            chances = self._with_new_tools(request, chances, described, has_called_one=len(known) < len(done))
        return (1 - blend) * chances + blend * described

    def _with_new_tools(
        self, request: str, chances: np.ndarray, described: np.ndarray, has_called_one: bool
    ) -> np.ndarray:
        """A new tool that an unserved clause asks for takes END's share, and some of the known tools'.

        It takes all of theirs when the request asks for new tools alone, since the head can only guess then.
        """
        match = self.descriptions.match(request)
        asked_of_new = float(match.asks @ match.meant[:, self._new[:-1]].sum(axis=1) / match.asks.sum())
        if has_called_one:  # The head didn't see that call, and would serve its clause again.
            chances = (1 - asked_of_new**2) * chances + asked_of_new**2 * described
        new, rivals = described * self._new, described * ~self._new
        claim = new.max() ** 2 / (new.max() ** 2 + max(rivals[-1], 0.5 * rivals.max()) ** 2)
        yielded = np.full(len(chances), claim * max(_NEW_TOOL_PRIORITY, asked_of_new**2))
        yielded[-1] = claim
        return chances * (1 - yielded) + (chances @ yielded) * new / new.sum()

    def ranking(self, probabilities: np.ndarray, count: int | None = None) -> Ranking:
        best = np.argsort(-probabilities, kind="stable")[:count]
        return list(
            zip([self.names[row] for row in best.tolist()], probabilities[best].tolist(), strict=True)
        )


def check_options(
    method: str | None = None,
    recall: float | None = None,
    largest_mask: int | None = None,
    alpha: float | None = None,
) -> None:
    if method is not None and method not in METHODS:
        raise DtdrError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")
    if recall is not None and not 0 < recall <= 1:
        raise DtdrError(f"The recall must be above 0 and at most 1, not {recall}.")
    if alpha is not None and not 0 <= alpha <= 1:
        raise DtdrError(f"Alpha must be from 0 to 1, not {alpha}.")
    if largest_mask is not None and largest_mask < 1:
        raise DtdrError(f"The largest mask must hold at least one tool, not {largest_mask}.")
