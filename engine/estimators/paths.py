"""Paths of distributions, from one whose count is known to the problem itself, for annealing."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of, log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.core.sampler import samplers_for
from tallyscope.engine.instances.graph_problem import FUGACITY
from tallyscope.engine.samplers.single_site import Glauber


class Path(ABC):
    """For s from 0 to 1, log μ_s(x) is features(x) · couplings(s) plus terms that are free of s."""

    name: ClassVar[str]  # what s is a share of
    rank: ClassVar[int] = 50  # of the paths that fit, the lowest is taken
    chain: Chain  # on the problem itself
    log_first: float  # ln Z at s = 0
    first_step = 1.0  # the furthest that the ladder may go from 0, where samples cannot tell
    in_one_batch = False  # a call costs so much that the rungs move by `walk_together`
    doubt = ""  # why it may count only some of the states

    def __init__(self, problem: Problem, budget: Budget):
        self.problem, self.budget = problem, budget

    @classmethod
    @abstractmethod
    def fits(cls, problem: Problem) -> bool:
        """Whether a problem has a path of this kind."""

    @abstractmethod
    def chain_at(self, share: float) -> Chain | None:
        """None where the start is the only state."""

    @abstractmethod
    def features(self, states: Array) -> Array:
        """The quantities of each state whose weight changes along the path."""

    @abstractmethod
    def couplings(self, share: float) -> Array:
        """Each feature's coefficient in the log weight, a share of the way along."""

    def walk_together(self, couplings: Array, states: Array, steps: int, stream: Stream) -> Array:
        """Where each state is after so many updates, each under its own row of couplings."""
        raise NotImplementedError

    def heavy_states(self, stream: Stream, number: int) -> Array | None:
        """Starts in the heaviest modes, where the path has its own way to find them."""
        return None


PATHS: Registry[type[Path]] = Registry("annealing path", "tallyscope.engine.estimators")


@PATHS.add
class Cooling(Path):
    """Every table is raised to the power s, and a forbidden entry weighs 1 − s."""

    name = "interaction strength"
    chain: Glauber

    def __init__(self, problem: Problem, budget: Budget):
        super().__init__(problem, budget)
        self.chain = Glauber(problem, {}, None, budget)
        self.log_first = float(log_sum(problem.site_logs()).sum())
        factors = factors_of(problem)
        assert factors is not None
        forbidden = factors.logs == -np.inf
        self._factors, self._entries = factors, np.stack([np.where(forbidden, 0, factors.logs), forbidden])
        self._used = self._entries.any(axis=1)

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return factors_of(problem) is not None

    def chain_at(self, share: float) -> Chain:
        def soften(logs: Array) -> Array:
            return np.where(logs > -np.inf, share * np.nan_to_num(logs), log_of(1 - share))

        return self.chain.with_tables(soften)

    def features(self, states: Array) -> Array:
        totals = np.zeros((len(states), 2))
        for column in np.flatnonzero(self._used):
            totals[:, column] = replace(self._factors, logs=self._entries[column]).log_weight(states)
        return totals

    def couplings(self, share: float) -> Array:
        return np.array([share, log_of(1 - share)])


@PATHS.add
class Dilution(Path):
    """The fugacity is multiplied by s, so at 0 only the pinned members remain."""

    name = "fugacity"
    rank = 40

    def __init__(self, problem: Problem, budget: Budget):
        super().__init__(problem, budget)
        chain = next(each for each in samplers_for(problem) if issubclass(each, Chain))
        self.chain = chain(problem, {}, None, budget)
        self.log_first = float(problem.log_weight(self.chain.start)[0])
        self._pinned_in = sum(problem.pins.values())
        self.first_step = math.exp(-max(0.0, float(log_sum(problem.site_logs()[:, 1]))))

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return FUGACITY in problem.parameters

    def chain_at(self, share: float) -> Chain | None:
        problem = self.problem
        if not share:
            return None
        settings = {**problem.settings, "fugacity": share * problem.settings["fugacity"]}
        thinned = type(problem)(problem.instance, **settings).pin_at(problem.pins)
        return type(self.chain)(thinned, {}, None, self.budget)

    def features(self, states: Array) -> Array:
        return states.sum(axis=1, keepdims=True, dtype=np.int32) - float(self._pinned_in)

    def couplings(self, share: float) -> Array:
        return log_of([share])
