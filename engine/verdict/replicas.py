"""A chain's other replicas, which test its stationary distribution.

Each makes one sweep from an exact sample, so bias among them cannot come from slow mixing. They face the
usual test for bias, with a false-alarm budget of 1% of their own.
"""

from dataclasses import replace

from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.samplers.external.source import External
from tallyscope.engine.verdict.balance import broken_balance
from tallyscope.engine.verdict.finding import Fault, Finding
from tallyscope.engine.verdict.law_test import LawTest
from tallyscope.engine.verdict.movement import Movement


class _FromExactStarts(Sampler):
    """One sweep from an exact sample. If μ is stationary, the result is an exact sample too."""

    name = title = summary = "exact starts"
    kind = Kind.APPROXIMATE
    rank = 0

    def __init__(self, chain: Chain, truth: ExactSummary, movement: Movement | None):
        self._chain, self._draw, self._movement = chain, truth.reference.draw, movement
        self.block_size = block_size_for(truth.reference.draw_work + chain.step_work * chain.sweep)
        super().__init__(chain.problem, {}, truth.reference, chain.budget)

    def prepare(self) -> None:
        pass

    def draw(self, stream: Stream) -> Block:
        starts = self._draw(stream.child(0), self.block_size)
        ends = self._chain.walk(starts, self._chain.sweep, stream.child(1))
        if self._movement:
            self._movement.add(starts, ends)
        return Block(ends)

    def explain(self, stream: Stream, index: int) -> Trial:
        return Trial(self.draw(stream).samples[index], ("A copy made one sweep from an exact sample.",))


class StationarityTest(LawTest):
    """Replicas from exact starts: one for each from the fixed start, or equal work for a user's slow code."""

    def __init__(self, chain: Chain, truth: ExactSummary, stream: Stream, doubted: bool):
        super().__init__(chain.problem, truth)
        self._chain, self._truth, self._stream = chain, truth, stream
        self.call_witness(chain, stream.child(3), doubted)
        self.replicas_a_trial = (
            min(max(1, chain.steps // chain.sweep), 100) if isinstance(chain, External) else 1
        )
        may_be_trapped = isinstance(chain, External) or chain.caution(chain.problem, truth.reference)
        self.movement = Movement(chain.problem, truth) if may_be_trapped and chain.problem.discrete else None
        self._blocks = TrialBlocks(_FromExactStarts(chain, truth, self.movement), stream.child(0))
        self._balance: list[Finding] | None = None

    def advance_to(self, trials: int, most: float) -> None:
        """Moves more exact samples through the chain, to keep pace with the run."""
        for block, start, stop in self._blocks.spans(
            self.tally.samples, int(min(trials * self.replicas_a_trial, most))
        ):
            self.count(block.samples_between(start, stop))

    def weigh(self) -> None:
        """Tests the moved samples against μ. If they fail, it looks for a broken balance."""
        self.weigh_bias()
        if self.bias_test.convicted_at and self._balance is None:
            self._balance = list(
                filter(None, [broken_balance(self._chain, self._truth, self._stream.child(1))])
            )

    def findings(self) -> list[Finding]:
        """How the chain moves exact samples away from μ."""
        drift = self.bias_findings(self.views())
        detail = f"exact samples are no longer exact after {plural(self._chain.sweep, 'step')}"
        return [
            Finding(Fault.STATIONARITY, "μ is not stationary", detail),
            *(self._balance or ()),
            *(replace(each, detail=f"{each.detail}, one sweep from exact") for each in drift),
        ]
