"""Every test that a run's samples face."""

from dataclasses import replace

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.samplers.external.source import Source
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
            self.one_chain = target and OneChain(target, stream.child(1))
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
        tally, bias_test = (self.stationarity or self).tally, (self.stationarity or self).bias_test
        dependent = self.independence and self.independence.convicted_at
        return bool(self.tally.impossible or tally.impossible or bias_test.convicted_at or dependent)

    @property
    def distance_shown(self) -> float:
        """The lower bound on total variation, which assumes independence."""
        return 0.0 if self.independence and self.independence.convicted_at else self.tv_lower

    def shown_views(self) -> dict[str, View]:
        """With the bars that follow a fault only once it is shown, from the runs that showed it."""
        views, stationarity = self.views(), self.stationarity
        fault = views.pop(FAULT, None)
        if stationarity and stationarity.bias_test.convicted_at:
            fault = stationarity.views().get(FAULT)
            fault = fault and replace(fault, title=f"{fault.title}, one sweep from exact samples")
        elif not self.bias_test.convicted_at or (self.independence and self.independence.convicted_at):
            fault = None
        return {FAULT: fault, **views} if fault else views

    @property
    def flags(self) -> dict[str, Array]:
        """Flags assume independence, so there are none once that has failed."""
        valid = not (self.independence and self.independence.convicted_at)
        return {name: flags & valid for name, flags in self.bias_test.flags.items()}
