"""Direct sampling: samples from the exact reference itself.

They are exact. The cost is in finding the reference; from a circuit, a sample is then one walk down it.
"""

import math

from tallyscope.engine.core.counts import format_log
from tallyscope.engine.core.errors import NoSolutions, OutOfReach
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for


@SAMPLERS.add
class Exact(Sampler):
    """Independent samples of μ, at whatever the reference's draws cost."""

    name = "exact"
    title = "Direct sampling"
    summary = "Draws from the exact reference, so each state has exactly its share of Z."
    kind = Kind.EXACT
    rank = 20
    needs_reference = True
    reference: Reference

    def prepare(self) -> None:
        if self.reference.log_count == -math.inf:
            raise NoSolutions
        if not self.reference.can_draw:
            raise OutOfReach(f"{self.reference.method} gives no samples")
        self.block_size = block_size_for(self.reference.draw_work)

    def draw(self, stream: Stream) -> Block:
        return Block(self.reference.draw(stream, self.block_size))

    def explain(self, stream: Stream, index: int) -> Trial:
        state = self.draw(stream).samples[index].copy()
        log_weight, log_count = self.problem.log_weight(state)[0], self.reference.log_count
        total = format_log(log_count) if self.problem.weighted else self.reference.count
        weight = format_log(log_weight) if self.problem.weighted else "1"
        sentences = (
            f"Z, found by {self.reference.method}, gives every choice its exact chance.",
            f"Drew x = {self.problem.state_text(state)}.",
            f"Its {'chance' if self.problem.discrete else 'density'} was μ(x)/Z = {weight} / {total}.",
        )
        return Trial(state, sentences)
