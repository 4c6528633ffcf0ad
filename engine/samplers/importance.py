"""Sequential importance sampling: build a state piece by piece from guesses, and weigh the result.

A proposal x has the weight μ(x)/q(x), or 0 at a dead end, and the weights' mean is the count.

A trial keeps one of several candidates by weight (sampling importance resampling). That is approximate,
with a bias that falls as the candidates grow in number, and costs one proposal for each.
"""

import copy
import math
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_sum
from tallyscope.engine.core.counts import format_log, percent, plural
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Block, Kind, Sampler, Trial, block_size_for

_USUAL_CANDIDATES = 64
_WORK_A_CALL = 4e-3


class WeighedBlock(Block):
    """log_weights has a row for each trial, and a column for each candidate."""

    def __init__(self, states_of: Callable[[Array], Array], choices: Array, log_weights: Array, kept: Array):
        accepted = kept > -np.inf
        super().__init__(lambda: states_of(choices[accepted]), accepted)
        self.choices, self.log_weights, self.kept_log_weights = choices, log_weights, kept


class ImportanceSampler(Sampler):
    """A subclass's `prepare` ends by calling `set_sweep`."""

    title = "Importance sampling"
    kind = Kind.APPROXIMATE
    rank = 45
    parameters = (
        Parameter("candidates", int, None, "Proposals for each sample. With 1, it is just q.", 1, 1e5),
    )
    manner: ClassVar[str]  # completes "Built a state …"
    dead_end: ClassVar[str]  # completes "It left …"

    @classmethod
    def counts_beside(cls, sampler: Sampler) -> bool:
        """Whether its weights are the natural running count while that sampler is watched."""
        return type(sampler) is cls

    @property
    @abstractmethod
    def log_ceiling(self) -> float:
        """The log of a number that the count cannot pass."""

    @abstractmethod
    def propose(self, stream: Stream, number: int) -> tuple[Array, Array]:
        """A row of choices for each proposal, −1 past a dead end; and each one's log weight."""

    @abstractmethod
    def states_of(self, choices: Array) -> Array:
        """The states that these rows of choices make. None of them is −1."""

    def set_sweep(self, neighbours: Rows, work: float) -> None:
        """Set `order`, in which to visit these vertices, given one proposal's nominal seconds."""
        from scipy.sparse import csgraph, csr_array

        # A sweep from one end leaves fewer vertices stranded than a scattered order does.
        starts, others = neighbours
        links = csr_array(
            (np.ones(len(others), bool), others.copy(), starts.astype(np.int32)), (neighbours.size,) * 2
        )
        self.order = csgraph.reverse_cuthill_mckee(links, symmetric_mode=True)[::-1].astype(np.uint32)
        self._work = work
        if self.options["candidates"] is None:
            self.options["candidates"] = int(np.clip(_WORK_A_CALL / work, 1, _USUAL_CANDIDATES))
        self.block_size = block_size_for(work * self.options["candidates"])

    def backwards(self) -> Self:
        """The sampler that sweeps from the other end, and so makes other mistakes."""
        opposed = copy.copy(self)
        opposed.order = self.order[::-1].copy()
        return opposed

    def draw(self, stream: Stream) -> WeighedBlock:
        size, candidates, generator = self.block_size, self.options["candidates"], stream.generator()
        at_once, trials = max(1, int(_WORK_A_CALL / (self._work * size))), np.arange(size)
        best, kept = np.full(size, -np.inf), np.full(size, -np.inf)
        chosen, all_logs = np.empty(0), []
        for done in range(0, candidates, at_once):
            self.budget.check()
            number = min(at_once, candidates - done)
            choices, logs = self.propose(stream.child(done), size * number)
            chosen = chosen if done else np.empty_like(choices[:size])
            all_logs.append(logs.reshape(size, number))
            # With Gumbel noise added to the log weights, the largest is a draw by weight.
            scores = logs + generator.gumbel(size=len(logs)) if candidates > 1 else logs
            winners = trials * number + scores.reshape(size, number).argmax(axis=1)
            better = scores[winners] >= best
            winners = winners[better]
            best[better], kept[better], chosen[better] = scores[winners], logs[winners], choices[winners]
        return WeighedBlock(self.states_of, chosen, np.hstack(all_logs), kept)

    def explain(self, stream: Stream, index: int) -> Trial:
        block = self.draw(stream)
        choices, logs, kept = block.choices[index], block.log_weights[index], block.kept_log_weights[index]
        state = self.states_of(choices[None, choices >= 0])[0]
        built = f"Built {plural(len(logs), self.problem.noun)} {self.manner}."
        if kept == -np.inf:
            stuck = f"{'It' if len(logs) == 1 else 'Each'} left {self.dead_end}, so it weighs 0."
            return Trial(state, (built, stuck, "Rejected."), False)
        total = float(log_sum(logs))
        if len(logs) == 1:
            return Trial(
                state,
                (built, f"Its weight μ(x)/q(x) = {format_log(kept, 3)} estimates the count.", "Kept."),
                True,
            )
        sentences = (
            built,
            f"Their mean μ(x)/q(x) = {format_log(total - math.log(len(logs)), 3)} estimates the count.",
            f"Kept this one, which has {percent(min(1.0, math.exp(kept - total)))} of the weight.",
        )
        return Trial(state, sentences, True)
