"""A faulty walk down the self-reduction tree, which does not weigh the branches by their counts."""

import math
from functools import lru_cache

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, block_size_for
from tallyscope.engine.samplers.broken.mistake import BrokenSampler

_BRANCHES_KEPT = 4096
Path = tuple[tuple[int, int], ...]


@SAMPLERS.add
class FairCoin(BrokenSampler):
    """A walk down the self-reduction tree that ignores the branches' counts."""

    name = "broken-fair-coin"
    title = "A fair coin at each branch"
    summary = "Tosses a fair coin wherever both values can succeed, so sparse branches come up too often."
    how = (
        "Gave each variable in turn any value that can still succeed, with no regard to how many ways it can."
    )
    rank = 102

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if problem.discrete else "it needs variables to branch on"

    def prepare(self) -> None:
        super().prepare()
        self._branch = lru_cache(_BRANCHES_KEPT)(self._find_branch)
        few = self.reference.log_support() < math.log(_BRANCHES_KEPT / 2)
        self.block_size = (
            1 << 14 if few else block_size_for(self.reference.pin_work * len(self.problem.variables))
        )

    def _find_branch(self, path: Path) -> tuple[int | None, Array]:
        """The next variable that has a choice, and its values; or None, and the finished state."""
        self.budget.check()
        table = self.reference.pin(dict(path)).marginals()
        if table is None:
            raise OutOfReach(f"the sampler {self.name} needs the exact marginals")
        for variable in np.flatnonzero(np.count_nonzero(table, axis=1) > 1)[:1].tolist():
            return variable, self.problem.values[table[variable] > 0]
        return None, self.problem.values[table.argmax(axis=1)]

    def draw(self, stream: Stream) -> Block:
        rng = stream.generator()
        states = np.empty((self.block_size, len(self.problem.variables)), self.problem.dtype)
        pending: list[tuple[Path, Array]] = [((), np.arange(self.block_size))]
        while pending:
            path, rows = pending.pop()
            variable, values = self._branch(path)
            if variable is None:
                states[rows] = values
                continue
            coins = rng.choice(values, len(rows))
            pending += [
                ((*path, (variable, value)), rows[coins == value]) for value in np.unique(coins).tolist()
            ]
        return Block(states)
