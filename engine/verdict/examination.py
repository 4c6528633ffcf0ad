"""Every test that a run's samples face."""

import math
from dataclasses import replace

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.samplers.external.source import Source
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD, event_evidence
from tallyscope.engine.verdict.finding import Finding
from tallyscope.engine.verdict.independence import Independence
from tallyscope.engine.verdict.law_test import LawTest
from tallyscope.engine.verdict.one_chain import OneChain
from tallyscope.engine.verdict.replicas import StationarityTest
from tallyscope.engine.verdict.verdict import Verdict
from tallyscope.engine.verdict.views import FAULT, View
from tallyscope.engine.verdict.witness.target import Target

# The samples, and the values, through which order is followed: for a sampler in doubt, and for the others.
_FOLLOWED = {True: (1 << 22, 1 << 29), False: (1 << 17, 1 << 24)}
_BEYOND_SLOWNESS = 0.2  # a sound chain's slow drift can show as a smaller distance than this


class Examination(LawTest):
    """To the test of their law it adds those of independence, or those for a chain."""

    def __init__(self, problem: Problem, truth: ExactSummary | None):
        super().__init__(problem, truth)
        self.stationarity: StationarityTest | None = None
        self.sampler: Sampler | None = None
        self.independence: Independence | None = None
        self.one_chain: OneChain | None = None
        self.one_look: tuple[Verdict, list[Finding]] | None = None
        self.explained: dict[str, Finding] = {}  # impossible samples, by title
        # The same tests on the columns in another likely order, for as long as those find no fault.
        self.reordered: Examination | None = None
        self._begun_with: tuple[Stream, bool] | None = None

    def begin(self, sampler: Sampler, stream: Stream, doubted: bool) -> None:
        """A sampler that is doubted gets the tests that cost more."""
        problem, truth, self.sampler = self.problem, self.truth, sampler
        self._begun_with = stream, doubted
        if truth and truth.count.is_zero:
            return
        if self._is_one_chain:
            target = Target.find(sampler, truth, stream.child(0))
            self.one_chain = OneChain(target, stream.child(1)) if target else None
            return
        if not isinstance(sampler, Chain):
            samples, values = _FOLLOWED[doubted]
            most = max(1, min(samples, values // max(1, len(problem.variables))))
            self.independence = Independence(problem, truth, most, doubted)
        elif truth and truth.reference.can_draw:
            self.stationarity = StationarityTest(sampler, truth, stream, doubted)
        self.call_witness(sampler, stream.child(2), doubted)

    @property
    def _is_one_chain(self) -> bool:
        return isinstance(self.sampler, Source) and self.sampler.one_chain

    @property
    def ordered(self) -> bool:
        """Whether the samples come in the order in which they were drawn."""
        return not isinstance(self.sampler, Source) or self.sampler.ordered

    @property
    def weighted(self) -> bool:
        """Whether the samples are those kept from weighted ones."""
        columns = self.sampler.columns if isinstance(self.sampler, Source) else None
        return bool(columns and columns.weights)

    @property
    def needs_states(self) -> bool:
        """Whether any test but the tally's still looks at samples."""
        following = self.independence and self.independence.samples < self.independence.most
        return bool(following or (self.witness and self.witness.is_following) or self.one_chain)

    def add(self, samples: Array) -> Array:
        """Returns the possible ones."""
        if isinstance(self.sampler, Source) and (columns := self.sampler.columns) and columns.other_order:
            self._add_reordered(samples[:, columns.other_order])
        return self._add(samples)

    def _add_reordered(self, samples: Array) -> None:
        if not self.tally.samples and self.sampler and self._begun_with:
            self.reordered = Examination(self.problem, self.truth)
            self.reordered.begin(self.sampler, *self._begun_with)
        if self.reordered:
            self.reordered._add(samples)
            if self.reordered.has_convicted:
                self.reordered = None

    def _add(self, samples: Array) -> Array:
        states, statistic = self.count(samples)
        if len(states):
            if self.independence and not self.weighted:
                self.independence.add(states, statistic, self.ordered)
            if self.one_chain:
                self.one_chain.add(states)
        return states

    def weigh(self) -> None:
        """At a checkpoint."""
        if self._is_one_chain:
            return
        if self.reordered:
            self.reordered.weigh()
        repeats = self.independence and self.independence.repeats
        self.weigh_bias(repeats.evidence(too_many=True) if repeats else None)
        if self.independence and not self.weighted:
            self.independence.weigh(self.tally)
        if self.stationarity:
            self.stationarity.weigh()

    def conclude(self) -> None:
        """At the end of the samples, wherever that falls."""
        self.weigh()
        self.one_look = self.one_chain.judge() if self.one_chain else None
        if self.reordered and self.reordered.one_chain:
            self.reordered.one_look = self.reordered.one_chain.judge()

    @property
    def has_convicted(self) -> bool:
        """Whether any test has found a fault."""
        tally, bias_test = (self.stationarity or self).tally, (self.stationarity or self).bias_test
        return bool(self.tally.impossible or tally.impossible or bias_test.convicted_at or self.is_dependent)

    @property
    def is_dependent(self) -> bool:
        """Whether the samples have been shown not to be independent."""
        return bool(self.independence and self.independence.convicted_at)

    @property
    def distance_shown(self) -> float:
        """The lower bound on total variation. For dependent samples, it is of one given those before it."""
        if not self.is_dependent:
            return self.tv_lower
        lasting = self.witness.tv_lower if self.witness else 0.0
        return lasting if lasting >= _BEYOND_SLOWNESS else 0.0

    def shown_views(self) -> dict[str, View]:
        """With the bars that follow a fault only once it is shown, from the runs that showed it."""
        views, stationarity = self.views(), self.stationarity
        fault = views.pop(FAULT, None)
        if stationarity and stationarity.bias_test.convicted_at:
            fault = stationarity.views().get(FAULT)
            fault = fault and replace(fault, title=f"{fault.title}, one sweep from exact samples")
        elif not (self.distance_shown if self.is_dependent else self.bias_test.convicted_at):
            fault = None
        return {FAULT: fault, **views} if fault else views

    def flags(self, views: dict[str, View]) -> dict[str, Array]:
        """The events that are certainly off. That assumes independence, so none is once it has failed."""
        flags = dict(self.bias_test.flags)
        for name, view in views.items():
            if (
                view.labels
                and view.chances is not None
                and not view.source
                and (self.bias_test.convicted_at or name == FAULT)
            ):
                evidence = event_evidence(view.counts, view.chances, view.samples)
                flags[name] = evidence >= LOG_THRESHOLD + math.log(len(views) * len(evidence))
        return {name: off & (not self.is_dependent) for name, off in flags.items()}
