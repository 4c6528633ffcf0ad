"""A local chain's exact transition matrix, from the moves that its kernel makes.

The states are found by breadth-first search, and a step of the exact distribution is linear in the moves.
The spectral gap comes from ARPACK. The mixing time comes from repeated squaring, so it is cubic in the
states.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.fingerprints import fingerprints

MOST_STATES = 70_000
MOST_FOR_MIXING_TIME = 2_048
_MOST_DENSE = 300
_LONGEST_MIXING = 24  # as a power of two
_WORK_FOR_GAP = 20.0


def distances_from(chances: Array, laws: Array) -> Array:
    """Each law's total variation from the target, whose mass on states that are not listed counts too."""
    return np.abs(laws - chances).sum(axis=1) / 2 + max(0.0, 1 - float(chances.sum())) / 2


@dataclass(frozen=True, eq=False)
class Transitions:
    """The states that can be reached from the first, and a sparse matrix of the chances of moving."""

    states: Array
    matrix: Any

    @classmethod
    def explore(cls, chain: LocalChain, start: Array, budget: Budget) -> "Transitions":
        """`start` is one state, or several distinct ones, which keep their order."""
        from scipy.sparse import coo_array, diags_array

        layers, seen = [np.atleast_2d(start)], fingerprints(np.atleast_2d(start))
        sources, targets, chances = [np.empty(0, np.int64)], [seen[:0]], [np.empty(0)]
        while len(layer := layers[-1]):
            first, before, own = len(seen) - len(layer), np.sort(seen), seen[len(seen) - len(layer) :]
            found, marks = [layer[:0]], [own[:0]]
            for after, odds in chain.moves_from(layer):
                budget.spend(1e-4 + 1e-8 * after.size)
                rows = np.flatnonzero(odds > 0)
                reached = fingerprints(after[rows])
                rows, reached = rows[reached != own[rows]], reached[reached != own[rows]]
                sources.append(first + rows)
                targets.append(reached)
                chances.append(odds[rows])
                fresh = before[np.searchsorted(before, reached) % len(before)] != reached
                found.append(after[rows[fresh]])
                marks.append(reached[fresh])
                require_memory(len(found) * found[-1].nbytes)
            new, places = np.unique(np.concatenate(marks), return_index=True)
            layers.append(np.concatenate(found)[places])
            seen = np.concatenate([seen, new])
            if len(seen) > MOST_STATES:
                raise OutOfReach(f"it has more than {MOST_STATES:,} states")
        order = np.argsort(seen)
        columns = order[np.searchsorted(seen[order], np.concatenate(targets))]
        moves = coo_array(
            (np.concatenate(chances), (np.concatenate(sources), columns)), (len(seen),) * 2
        ).tocsr()
        return cls(
            np.concatenate(layers), (moves + diags_array(np.maximum(0, 1 - moves.sum(axis=1)))).tocsr()
        )

    @property
    def step_work(self) -> float:
        """About how many seconds one step of a distribution takes."""
        return 6e-6 + 1.5e-9 * self.matrix.nnz

    def drift(self, chances: Array) -> float:
        """How far one step moves this distribution, in total variation."""
        return float(np.abs(self.matrix.T @ chances - chances).sum() / 2)

    def laws(self, start: int, steps: Array, budget: Budget) -> Array:
        """The distribution after each of these rising numbers of steps."""
        law, forwards, laws = np.zeros(len(self.states)), self.matrix.T.tocsr(), []
        law[start] = 1.0
        for gap in np.diff(steps, prepend=0).tolist():
            for _ in range(gap):
                budget.check()
                law = forwards @ law
            laws.append(law)
        return np.array(laws)

    def spectral_gap(self, chances: Array, budget: Budget) -> float:
        """1 − the largest modulus among the other eigenvalues. `chances` is the intended distribution."""
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import LinearOperator, eigs, eigsh

        size, matrix, budget = len(self.states), self.matrix, budget.limited(_WORK_FOR_GAP)
        if size <= _MOST_DENSE:
            return max(0.0, 1 - float(np.abs(np.linalg.eigvals(matrix.toarray() - 1 / size)).max()))
        flows = diags_array(chances) @ matrix
        if reversible := abs(flows - flows.T).sum() < 1e-10:
            matrix = matrix.multiply(matrix.T).sqrt()  # symmetric, with the same eigenvalues
        top = np.sqrt(chances / chances.sum()) if reversible else np.full(size, size**-0.5)

        def deflated(vector: Array) -> Array:
            budget.spend(3 * self.step_work)
            return matrix @ vector - top * (top @ vector)

        operator = LinearOperator((size, size), deflated, dtype=np.float64)
        first = np.random.default_rng(0).standard_normal(size)
        values = (eigsh if reversible else eigs)(operator, 1, v0=first, tol=1e-10, return_eigenvectors=False)
        return max(0.0, 1 - float(np.abs(values[0])))

    def worst_start(self, chances: Array, budget: Budget) -> tuple[float, int]:
        """The fewest steps after which every start is within 1/4 of `chances`, and the slowest start.

        The steps are inf if 2^24 are too few.
        """
        kind = np.float64 if len(chances) <= _MOST_DENSE else np.float32
        distances = partial(distances_from, chances)

        def followed(laws: Array, power: Array) -> Array:
            pieces = []
            for piece in np.array_split(laws, 1 + len(laws) // 256):
                budget.check()
                pieces.append(piece @ power)
            product = np.concatenate(pieces)
            product[product < 1e-18] = 0  # subnormal numbers are slow
            return product / product.sum(axis=1, keepdims=True)

        laws, starts = np.eye(len(chances), dtype=kind), np.arange(len(chances))
        if distances(laws).max() <= 0.25:
            return 0, 0
        powers = [self.matrix.toarray().astype(kind)]
        while (far := distances(powers[-1])).max() > 0.25:
            if len(powers) > _LONGEST_MIXING:
                return math.inf, int(far.argmax())
            powers.append(followed(powers[-1], powers[-1]))
        # The longest wait that is still too short, one binary digit at a time.
        steps = 0
        for digit in reversed(range(len(powers) - 1)):
            later = followed(laws, powers[digit]) if steps else powers[digit]
            if (far := distances(later) > 0.25).any():
                laws, starts, steps = later[far], starts[far], steps + 2**digit
        return steps + 1, int(starts[distances(laws).argmax()])
