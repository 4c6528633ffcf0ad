"""Huber and Law's rejection sampler, for permanents and the perfect matchings of bipartite graphs.

The samples are exact. A trial costs at most the order squared, and is accepted with chance permanent /
bound. That is high on dense matrices, and exponentially small on sparse ones.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import format_log, plural
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS
from tallyscope.engine.models.matchings.biadjacency import Biadjacency
from tallyscope.engine.models.matchings.huber_law_bound import BoundedMatrix
from tallyscope.engine.models.matchings.pairing import PairingProblem, why_not_perfect


@SAMPLERS.add
class HuberLaw(Sampler):
    """Exact samples. A trial is accepted with chance permanent ÷ upper bound."""

    name = "huber-law"
    title = "Huber–Law"
    summary = "Pairs off one column at a time under an upper bound on the permanent. Quick on dense matrices."
    kind = Kind.EXACT
    rank = 46
    problem: PairingProblem
    log_scale: float

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if reason := why_not_perfect(problem):
            return reason
        assert isinstance(problem, PairingProblem)
        if problem.pairing.size > 2 * MAX_MATRIX_ROWS:
            return f"it takes at most {MAX_MATRIX_ROWS:,} vertices a side"
        return None if problem.is_bipartite else "it needs a bipartite graph, and this one has an odd cycle"

    def prepare(self) -> None:
        self._pairing = pairing = self.problem.trimmed_pairing(self.budget)
        self._weights, log_scale = pairing.balanced(self.budget)
        sides = pairing.parts[1]
        assert sides is not None
        self._table = Biadjacency.of(pairing, sides, np.arange(len(pairing.ends)))
        self._bounded = BoundedMatrix(self._table.matrix(self._weights))
        self.log_scale, self.trial_work = log_scale + self._bounded.log_bound, self._bounded.trial_work
        self.block_size = block_size_for(self.trial_work)

    def _states(self, rows: Array, stream: Stream) -> Array:
        edges = self._table.edges_at(rows, self._weights, stream.child(0).generator())
        return self.problem.states_of(self._pairing, edges)

    def draw(self, stream: Stream) -> Block:
        rows, placed = self._bounded.attempt(stream, self.block_size)
        accepted = placed == self._table.order
        return Block(lambda: self._states(rows[accepted], stream), accepted)

    def explain(self, stream: Stream, index: int) -> Trial:
        rows, placed = (part[index] for part in self._bounded.attempt(stream, self.block_size))
        order = self._table.order
        opening = (
            f"The count is at most {format_log(self.log_scale, 3)}, by Huber and Law's bound.",
            "Each pair is picked with its share of the bound, and the share that is left over rejects.",
        )
        if placed == order:
            state = self.draw(stream).samples_between(index, index + 1)[0].copy()
            return Trial(state, (*opening, f"All {order:,} were placed. Accepted."), True)
        state = self._states(rows[None, :placed], stream)[0]
        ending = f"That happened after {plural(int(placed), 'pair')} of {order:,}. Rejected."
        return Trial(state, (*opening, ending), False)
