"""Near-uniform samples of a CNF, by random XORs and a SAT solver.

A trial lists a random cell, picks one of T slots, and accepts if a solution is in it. A cell of more
than T solutions is rejected, and that alone keeps a solution's chance from being the same as another's.
Cantelli's inequality bounds how often it happens, and T is chosen to make that the tolerance.
A trial costs a solver's call for each solution in its cell, and one more.
"""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial
from tallyscope.engine.exact.xor_solver import HAS_XOR_SOLVER
from tallyscope.engine.models.formulas.sat import Sat
from tallyscope.engine.models.formulas.xor_cells import XorCells

_HALVINGS_SHOWN = 4


class CellBlock(Block):
    """One trial, and the size of its cell."""

    def __init__(self, samples: Array, size: int):
        super().__init__(samples, np.array([len(samples) > 0]))
        self.size = size


@dataclass(frozen=True, eq=False)
class Halving:
    """The last few XORs of one trial, at work on the solutions that the earlier ones left."""

    earlier: int  # XORs, counting a coin for each variable that is in no clause
    shown: int  # XORs
    states: Array
    passed: Array  # of those shown, by state
    chosen: int | None  # the state that was accepted


@SAMPLERS.add
class Hashing(Sampler):
    """Each solution's chance is between 1 − tolerance and 1 / (1 − tolerance) times the uniform one."""

    name = "hashing"
    title = "Hashing"
    summary = "Halves the solutions with random XORs until a SAT solver can list them, and picks one."
    kind = Kind.APPROXIMATE
    rank = 58
    tolerance: float = 0.02
    parameters = (
        Parameter(
            "tolerance", float, tolerance, "The most total variation from uniform.", 1e-4, 0.5, (0.001, 0.5)
        ),
    )
    block_size = 1
    problem: Sat

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if not isinstance(problem, Sat) or problem.weights:
            return "it needs a CNF without weights"
        return None if HAS_XOR_SOLVER else "it needs pycryptosat, which is built for Python 3.13 and earlier"

    @classmethod
    def is_worthwhile(cls, problem: Problem) -> bool:
        return isinstance(problem, Sat) and not problem.trial_costs()

    def prepare(self) -> None:
        self.tolerance = self.options["tolerance"]
        self.cells = XorCells(self.problem, self.budget)
        mean = self.cells.most_mean
        self.slots = math.ceil(
            mean + math.sqrt(mean * (1 / self.tolerance - 1)) if self.cells.level else mean
        )

    def _slot(self, stream: Stream, size: int) -> int | None:
        """Which of a cell's solutions is accepted, if any is."""
        slot = int(stream.child(0).generator().integers(self.slots))
        return slot if slot < size <= self.slots else None

    def draw(self, stream: Stream) -> CellBlock:
        solutions = self.cells.cell(stream, self.cells.level).solutions
        slot = self._slot(stream, len(solutions))
        chosen = solutions[:0] if slot is None else solutions[_in_order(solutions)[slot], None]
        return CellBlock(self.cells.states(chosen, stream.child(1)), len(solutions))

    def explain(self, stream: Stream, index: int) -> Trial:
        level, shown = self.cells.level, min(self.cells.level, _HALVINGS_SHOWN)
        solutions, passed = self.cells.cell(stream, level, shown)
        order, xors = _in_order(solutions), level + self.cells.loose
        states, left = (
            self.cells.states(solutions[order], stream.child(1)),
            np.flatnonzero(passed[order] == shown),
        )
        slot = self._slot(stream, len(left))
        chosen = None if slot is None else int(left[slot])
        halving = Halving(xors - shown, shown, states, passed[order], chosen)
        found, slots = plural(len(left), "solution"), plural(self.slots, "slot")
        listed = f"{plural(xors, 'random XOR')} left {found}, for {slots}."
        if chosen is not None:
            picked = f"A random slot held x = {self.problem.state_text(states[chosen])}."
            return Trial(states[chosen], (listed, picked, "Accepted."), True, details=halving)
        reason = "They do not fit." if len(left) > self.slots else "A random slot was empty."
        state = states[passed[order].argmax()] if len(states) else self.some_state()
        return Trial(state, (listed, reason, "Rejected."), False, details=halving)


def _in_order(solutions: Array) -> Array:
    """So that a trial does not depend on the order in which the solver found them."""
    return np.array(sorted(range(len(solutions)), key=lambda row: solutions[row].tobytes()), np.int64)
