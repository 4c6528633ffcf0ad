"""Samplers from a counter: walks on the self-reduction tree.

The walk down asks for one count a variable. It is exact with an exact counter, and `descent_bound` limits
its total variation otherwise. The walk up and down tends to the exact distribution whatever the counter's
errors. Its default of about 2 (n × factor)² steps, on n variables, is not a proved bound.

Source: the first lecture of Stanford's Counting & Sampling (CS 263).
"""

import math
import threading
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.counts import LN_10, format_log, percent, plural, superscript
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import methods_for
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.estimators.reductions.counters import (
    Counter,
    estimating_counter,
    exact_counter,
    spoilt,
)
from tallyscope.engine.estimators.reductions.tree import Fork, Tree

ERROR = Parameter(
    "error", float, 0.0, "Each count is off by a factor 1 + this; 0 is exact.", 0, 1e6, (0.0, 1.0)
)
FACTOR = Parameter("factor", float, 2.0, "Each count is off by this factor.", 1, 1e3, (1.0, 10.0))
_MOST_VARIABLES = 2000
_MOST_NODES = 2_000_000
_FEW_STATES = 5000  # their tree is soon grown, and then costs no more counting
_STEPS_TRACED = 400


@dataclass(frozen=True)
class TreePath:
    """A trial's details: the forks from the root to where it ended, and the depths that it last visited."""

    forks: tuple[Fork, ...]
    levels: int
    whole_counts: bool
    depths: tuple[int, ...] = ()

    def count_text(self, log: float) -> str:
        """A count on the path, short enough to label a branch."""
        if (power := math.floor(log / LN_10 + 1e-3)) >= 6:
            return f"{math.exp(log - power * LN_10):.2f}×10{superscript(power)}"
        return f"{round(math.exp(log)):,}" if self.whole_counts else format_log(log, 3)


def descent_bound(levels: int, error: Array | float) -> Array:
    """The most total variation that counts within a factor 1 + error can cause, over so many choices."""
    return 1 - (1 - np.divide(error, 2 + error)) ** levels


def usual_steps(levels: int, factor: float) -> int:
    """The default length of a walk on the tree, for counts that are right to within a factor."""
    return levels + 2 * math.ceil((levels * factor) ** 2)


class TreeSampler(Sampler):
    """A subclass's `prepare` calls `_plant`."""

    kind = Kind.APPROXIMATE
    climbs: ClassVar[bool] = False

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if not problem.discrete:
            return "it needs variables that can be pinned"
        return (
            f"it takes at most {_MOST_VARIABLES:,} variables"
            if len(problem.sizes) > _MOST_VARIABLES
            else None
        )

    @property
    def levels(self) -> int:
        """The tree's depth: the number of variables that are not pinned."""
        return len(self.problem.variables) - len(self.problem.pins)

    def _plant(self, counter: Counter, exact: bool, steps: int, log_states: float, count_work: float) -> None:
        self._tree, self._steps = Tree(self.problem, counter, self.climbs, self.budget), steps
        self._whole_counts = exact and not self.problem.weighted
        self._growing = threading.Lock()
        counting = 0 if log_states < math.log(_FEW_STATES) else count_work * steps
        self.block_size = min(4096, block_size_for(1e-8 * (1 + steps) + counting))

    def _plant_on_reference(self, factor: float, steps: int) -> None:
        reference: Reference = self.reference  # type: ignore[assignment]
        if reference.log_count == -math.inf:
            raise NoSolutions
        log_states = min(reference.log_support(), float(np.log(self.problem.sizes).sum()))
        self._plant(
            spoilt(exact_counter(reference), factor), factor == 1, steps, log_states, reference.pin_work
        )

    def draw(self, stream: Stream) -> Block:
        with self._growing:
            if self._tree.size > _MOST_NODES:
                self._tree.clear()
            ends = self._tree.walk(stream.key()[0], np.arange(self.block_size), self._steps)
            arrived = self._tree.is_leaf(ends)
            return Block(self._tree.states(ends[arrived]), arrived if self.climbs else None)

    def explain(self, stream: Stream, index: int) -> Trial:
        tree, trace = self._tree, np.zeros(min(self._steps, _STEPS_TRACED) * self.climbs, np.int64)
        with self._growing:
            end = int(tree.walk(stream.key()[0], np.array([index]), self._steps, trace)[0])
            path = TreePath(
                tree.forks(end), self.levels, self._whole_counts, tuple(tree.depths(trace).tolist())
            )
            return self._tell(tree.partial_state(end), path)

    def _tell(self, state: Array, path: TreePath) -> Trial:
        problem, sentences = self.problem, []
        for fork in [fork for fork in path.forks if len(fork.values) > 1][:2]:
            choice = problem.describe_values({fork.variable: fork.values[fork.taken]})
            part, whole = map(
                path.count_text, (fork.log_counts[fork.taken], float(log_sum(np.array(fork.log_counts))))
            )
            chance = percent(fork.shares[fork.taken])
            sentences.append(f"Took {choice} with chance {chance}: it has {part} of the {whole} counted.")
        chance = format_log(sum(math.log(fork.shares[fork.taken]) for fork in path.forks), 3)
        sentences.append(f"The walk ended at x = {problem.state_text(state)}; its chance was {chance}.")
        return Trial(state, tuple(sentences), details=path)


@SAMPLERS.add
class FromCounter(TreeSampler):
    """Sampling from counting: one walk down the tree, with a count for each branch."""

    name = "from-counter"
    title = "From a counter"
    summary = "Fixes one variable at a time by the ratio of counts, which are exact or spoilt on purpose."
    rank = 71
    parameters = (ERROR,)
    needs_reference = True

    def prepare(self) -> None:
        self._plant_on_reference(1 + self.options["error"], self.levels)


@SAMPLERS.add
class FromEstimates(TreeSampler):
    """Sampling from approximate counting: the same walk, with each count estimated."""

    name = "from-estimates"
    title = "From an FPRAS"
    summary = "Fixes one variable at a time by the ratio of estimated counts, with no exact reference."
    rank = 72
    parameters = (
        Parameter("error", float, 0.05, "The relative error of each count.", 1e-3, 0.9, (0.01, 0.5)),
    )

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        has_fpras = any(method.is_fpras for method in methods_for(problem))
        return super().why_not(problem) if has_fpras else "it needs a problem that has an FPRAS"

    def prepare(self) -> None:
        self.some_state()
        method = next(method for method in methods_for(self.problem) if method.is_fpras)
        error = self.options["error"]
        counter = estimating_counter(self.problem, method, error / (1 + error), error / 100, self.budget)
        self._plant(counter, False, self.levels, float(np.log(self.problem.sizes).sum()), 5e-3)


@SAMPLERS.add
class TreeWalk(TreeSampler):
    """Jerrum and Sinclair, 1989. A reversible walk visits each leaf in proportion to the edge above it.

    The counter's errors therefore slow the walk, but do not change where it settles.
    """

    name = "tree-walk"
    title = "Tree walk"
    summary = "Jerrum and Sinclair's walk up and down the tree turns crude counts into near-exact samples."
    rank = 73
    parameters = (
        FACTOR,
        Parameter(
            "steps", int, None, "Steps from the root; by default about 2 × (variables × factor)².", 0, 1e12
        ),
    )
    needs_reference = True
    climbs = True

    def prepare(self) -> None:
        if self.options["steps"] is None:
            self.options["steps"] = usual_steps(self.levels, self.options["factor"])
        # Only a walk that is long enough, and of the right parity, can end at a leaf.
        steps = max(self.options["steps"], self.levels)
        self._plant_on_reference(
            self.options["factor"], steps + (steps - self.levels) % 2 if self.levels else 0
        )

    def _tell(self, state: Array, path: TreePath) -> Trial:
        arrived = len(path.forks) == self.levels
        sentences = (
            f"Each count is off by a factor of {self.options['factor']:g}, and weighs one edge of the tree.",
            f"Took {plural(self._steps, 'step')} from the root, up or down by those weights.",
            f"Accepted: it ended at the leaf x = {self.problem.state_text(state)}."
            if arrived
            else f"Rejected: it ended at depth {len(path.forks):,} of {self.levels:,}, short of a leaf.",
        )
        return Trial(state, sentences, arrived, details=path)
