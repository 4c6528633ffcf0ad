"""A circuit from a CNF, by turns of searching and of simplifying, each turn longer than the last.

An easy formula is done before anything is spent on simplifying it, and a hard one spends a fixed share.
Eliminating every hidden variable that can go helps some formulas a hundredfold and hurts others as
much, and so does learning clauses. Where either matters, the formula is searched both ways.
"""

import math

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.exact.branching import Branching
from tallyscope.engine.exact.circuit import Circuit
from tallyscope.engine.exact.search_state import WORK_A_ROUND, Search
from tallyscope.engine.exact.simplification import shrunk, simplified

_LEAST_TURN, _TURN_A_LITERAL, _GROWTH = 0.1, 1e-6, 3
_SHARE_TO_PLAN, _SHARE_OF_OTHERS = 0.3, 0.3
_NARROW = 200  # table entries a variable, below which searching is sure to be quick
_MUCH_LESS, _FEW_HIDDEN = 0.85, 200


class _Attempt:
    """One search of one encoding. It starts again if a far better plan turns up."""

    def __init__(self, encoding: Encoding, learns: bool, budget: Budget, branching: Branching | None = None):
        self.encoding, self.learns, self._budget = encoding, learns, budget
        self.branching = branching or Branching(encoding, budget)
        self.search: Search | None = None
        self._cost = math.inf

    @property
    def rank(self) -> tuple[bool, float, bool]:
        """Low if it is promising. A narrow plan does not make up for many conflicts with no learning."""
        repeats_conflicts = not self.learns and self.search is not None and bool(self.search.often_fails)
        return repeats_conflicts, self.branching.cost, not self.learns

    def advance(self, work: float) -> Circuit | None:
        if not self.search or self.branching.cost < self._cost / 3:
            self.search = Search(self.encoding, self.branching.priorities(), self.learns, self._budget)
            self._cost = self.branching.cost
        while not (circuit := self.search.advance()) and (work := work - WORK_A_ROUND) > 0:
            pass
        return circuit


class Compilation:
    """`encoding` is the simplest that has been found without long clauses."""

    def __init__(self, encoding: Encoding, budget: Budget):
        self.encoding, self._budget = encoding, budget
        self._attempts: list[_Attempt] = []
        self._turns, self._first_turn = 0, _LEAST_TURN + _TURN_A_LITERAL * len(encoding.clauses.items)

    @property
    def next_turn(self) -> float:
        """The nominal seconds of searching in the next turn."""
        return self._first_turn * _GROWTH ** max(0, self._turns - 1)

    @property
    def table_size(self) -> float:
        """The entries that eliminating its variables would take, by the best plan so far."""
        return self._attempts[0].branching.table_size

    def take_turn(self) -> Circuit | None:
        """Returns the circuit once it is whole."""
        work = self.next_turn
        self._turns += 1
        if self._turns == 1:
            undefined = np.count_nonzero(~self.encoding.counted)
            if undefined > _FEW_HIDDEN:  # hardly any projection is easy until it is simplified
                return None
            self._attempts = [first := _Attempt(self.encoding, False, self._budget)]
            if undefined:
                return first.advance(WORK_A_ROUND)
            return first.advance(math.inf if self.table_size < _NARROW * self.encoding.size else work)
        self._simplify(work if self._turns == 2 else work / 4)
        first = self._attempts[0]
        if first.search and first.search.often_fails and len({each.learns for each in self._attempts}) == 1:
            self._attempts.append(_Attempt(first.encoding, not first.learns, self._budget, first.branching))
        for attempt in self._attempts:
            attempt.branching.improve(_SHARE_TO_PLAN * work / len(self._attempts))
        ranked = sorted(self._attempts, key=lambda each: each.rank)
        for attempt in ranked:
            if circuit := attempt.advance(
                work if attempt.encoding is ranked[0].encoding else _SHARE_OF_OTHERS * work
            ):
                return circuit
        return None

    def finish(self) -> Circuit:
        """Take turns until the circuit is whole."""
        while not (circuit := self.take_turn()):
            pass
        return circuit

    def _simplify(self, effort: float) -> None:
        self.encoding = simplified(self.encoding, effort, self._budget)
        if not self._attempts or _is_much_simpler(self.encoding, self._attempts[0].encoding):
            self._attempts = [_Attempt(self.encoding, True, self._budget)]
        elif self._turns > 2:
            return
        smaller = shrunk(self.encoding, effort, self._budget)
        if smaller.size < self.encoding.size:
            self._attempts.append(_Attempt(smaller, True, self._budget))


def _is_much_simpler(new: Encoding, old: Encoding) -> bool:
    fewer_undefined = (~new.counted).sum() < _MUCH_LESS * (~old.counted).sum()
    return fewer_undefined or len(new.clauses.items) < _MUCH_LESS * len(old.clauses.items)
