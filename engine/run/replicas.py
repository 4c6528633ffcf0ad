"""A chain's other replicas: those that test its stationary distribution, and the one on screen."""

from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.run.judge import Judge
from tallyscope.engine.run.tally import Tally
from tallyscope.engine.run.truth import Truth
from tallyscope.engine.samplers.chain import Chain
from tallyscope.engine.samplers.feed import Feed
from tallyscope.engine.samplers.sampler import Block, Kind, Sampler, Trial, block_size_for


class _FromExactStarts(Sampler):
    """One sweep from an exact sample. If μ is stationary, the result is an exact sample too."""

    name = title = summary = "exact starts"
    kind = Kind.APPROXIMATE
    rank = 0

    def __init__(self, chain: Chain, truth: Truth):
        self._chain, self._draw = chain, truth.reference.draw
        self.block_size = block_size_for(truth.reference.draw_work + chain.step_work * chain.sweep)
        super().__init__(chain.problem, {}, truth.reference, chain.budget)

    def prepare(self) -> None:
        pass

    def draw(self, stream: Stream) -> Block:
        return Block(
            self._chain.walk(self._draw(stream.child(0), self.block_size), self._chain.sweep, stream.child(1))
        )

    def explain(self, stream: Stream, index: int) -> Trial:
        return Trial(self.draw(stream).samples[index], ("A replica made one sweep from an exact sample.",))


class StationarityTest:
    """One replica from an exact start for each replica from the fixed start."""

    def __init__(self, chain: Chain, truth: Truth, stream: Stream):
        self.tally, self.judge = Tally(chain.problem, truth.cells), Judge()
        self._feed = Feed(_FromExactStarts(chain, truth), stream)

    def advance_to(self, trials: int) -> None:
        for block, start, stop in self._feed.spans(self.tally.samples, trials):
            self.tally.add(block.samples_between(start, stop))


class FollowedReplica:
    """It keeps running for the user to watch, and is never tallied."""

    def __init__(self, chain: Chain, stream: Stream):
        self._chain, self._stream = chain, stream
        self._state, self._turns = chain.start, 0

    def move_on(self, sweeps: float) -> Trial:
        """Make about so many sweeps, but at least one update, and tell the last."""
        chain, stream = self._chain, self._stream.child(self._turns)
        unseen = int(sweeps * chain.sweep)
        move = chain.explain_move(chain.walk(self._state[None], unseen, stream.child(0))[0], stream.child(1))
        self._state, self._turns = move.state, self._turns + 1
        return move
