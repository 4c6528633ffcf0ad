"""One replica of a chain, to watch and to play with. It is never tallied."""

from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import Kind, Trial, default_sampler

_MOST_VALUES_WEIGHED = 4_000_000  # in trying variables singly


class Replica:
    """Its state is always a possible one. Each method that changes it tells what it did."""

    def __init__(self, chain: Chain, stream: Stream):
        self.chain, self.state = chain, chain.start
        self._streams = map(stream.child, count())

    def next_stream(self) -> Stream:
        """Randomness that nothing else of this replica's will use."""
        return next(self._streams)

    def adopt(self, chain: Chain) -> Trial:
        """Go on under another chain, from the same state if that is possible."""
        self.chain, problem = chain, chain.problem
        if len(self.state) == len(chain.start) and self._is_possible(
            kept := self._with_pins(self.state, problem)
        ):
            return self.start_at(kept, "It goes on from where it was.")
        return self.start_at(chain.start, "Its state is no longer possible, so it starts again.")

    def hurry_on(self, updates: int) -> Trial:
        """Make so many updates, and tell nothing."""
        self.state = self.chain.walk(self.state[None], updates, self.next_stream())[0]
        return Trial(self.state, ())

    def move_on(self, updates: int) -> Trial:
        """Make so many updates, and tell the last."""
        trial = self.chain.explain_move(self.hurry_on(updates - 1).state, self.next_stream())
        self.state = trial.state
        return trial

    def start_at(self, state: Array, sentence: str) -> Trial:
        """Go to this state, which must be possible."""
        self.state = state
        return Trial(state, (sentence,))

    def start_ordered(self) -> Trial:
        """Go to where every tallied replica starts, which for spins that attract is all alike."""
        return self.start_at(self.chain.start, "It starts where the tallied copies do.")

    def start_at_random(self) -> Trial:
        """Give each variable a uniform value, as far as the constraints allow."""
        problem, generator = self.chain.problem, self.next_stream().generator()
        values = problem.values[generator.integers(problem.sizes)]
        variables = generator.permutation(len(values))
        whole = self._set(variables, values[variables])
        limit = "" if whole else ", where the constraints allow"
        return Trial(self.state, (f"It starts from random values{limit}.",))

    def paint(self, variables: Array, value: int) -> Trial:
        """Give these variables a value, as far as pins and constraints allow."""
        variables = variables[value < self.chain.problem.sizes[variables]]
        whole = self._set(variables, np.full(len(variables), value))
        return Trial(self.state, (f"Painted{'' if whole else ', where the constraints allow'}.",))

    def _set(self, variables: Array, values: Array) -> bool:
        """All at once if that is possible, and otherwise some singly. Says whether it was all."""
        state = self.state.copy()
        state[variables] = values
        state = self._with_pins(state, self.chain.problem)
        if self._is_possible(state):
            self.state = state
            return True
        differing = np.flatnonzero(self.state[variables] != values)
        most = 1 + _MOST_VALUES_WEIGHED // len(state)
        for place in differing[:most] if len(variables) > 1 else ():
            self._set(variables[[place]], values[[place]])
        return False

    def _is_possible(self, state: Array) -> bool:
        return bool(self.chain.problem.log_weight(state)[0] > -np.inf)

    @staticmethod
    def _with_pins(state: Array, problem: Problem) -> Array:
        state = state.astype(problem.dtype)
        state[list(problem.pins)] = list(problem.pins.values())
        return state


def exact_sample(problem: Problem, reference: Reference | None, stream: Stream, budget: Budget) -> Array:
    """One state from the best exact sampler. Only the budget stops one that keeps rejecting."""
    reference = reference if reference and reference.can_draw else None
    kind = default_sampler(problem, reference is not None, (Kind.EXACT,))
    sampler = kind(problem, {}, reference, budget)
    streams = map(stream.child, count())
    while not len(samples := sampler.draw(next(streams)).samples):
        budget.check()
    return np.array(samples[0])
