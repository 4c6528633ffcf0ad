"""A circuit from a CNF, by a search whose cost follows the formula's structure."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.capabilities import HasNegation, encoding_of
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact import search_kernel as machine
from tallyscope.engine.exact.branching import branching_depths
from tallyscope.engine.exact.circuit import Circuit, CircuitReference
from tallyscope.engine.exact.complement import complement
from tallyscope.engine.exact.listing import list_by_solver
from tallyscope.engine.exact.long_clauses import has_long_clause, negated, shortened
from tallyscope.engine.exact.ordering import Elimination, best_elimination

_METHOD = "a compiled circuit"
_STEPS_A_ROUND = 2_000_000
_WORK_A_ROUND = 0.015
_ROUNDS_BEFORE_SOLVER = 40
_ROUNDS_BEFORE_REPLANNING = 100
_DECISIVE = 300
_WIDEST_WORTH_FOLLOWING = 60
_LEAST_NARROWNESS = 1.7  # variables over width, below which a plan is no guide


@route("search", rank=50)
def compile_encoding(problem: Problem, budget: Budget) -> Reference | None:
    encoding = encoding_of(problem)
    if encoding is None:
        return None
    if has_long_clause(encoding):
        encoding = shortened(encoding)
    patience = _ROUNDS_BEFORE_SOLVER
    for rounds, circuit in enumerate(_rounds(encoding.restricted(problem.site_logs()), budget), 1):
        if circuit:
            return CircuitReference(problem, circuit, _METHOD, budget)
        # The search learns no clauses, so a solver is far quicker where solutions are few and hard to find.
        if rounds == patience:
            try:
                if listing := list_by_solver(problem, 5000, budget.limited(rounds * _WORK_A_ROUND)):
                    return listing
            except OutOfReach:
                patience *= 4
    return None


@route("negated search", rank=50)
def compile_negation(problem: Problem, budget: Budget) -> Reference | None:
    """A DNF's circuit is the complement of its negation's. Nothing is subtracted, so nothing cancels."""
    if not isinstance(problem, HasNegation):
        return None
    negation = problem.negation()
    if has_long_clause(negation):  # a circuit that branches on gates has no simple complement
        circuit = next(filter(None, _rounds(negated(negation), budget)))
    else:
        circuit = complement(next(filter(None, _rounds(negation, budget))), len(problem.sizes), budget)
    return CircuitReference(problem, circuit, _METHOD, budget)


def _rounds(encoding: Encoding, budget: Budget) -> Iterator[Circuit | None]:
    """None after each round, then the circuit. A long search starts again if a better plan turns up."""
    plan = _plan(encoding, budget, tries=1)
    search = Search(encoding, plan, budget)
    for turn in count():
        if turn == _ROUNDS_BEFORE_REPLANNING and plan and len(plan.turns) < 500:
            better = _plan(encoding, budget, tries=50)
            if better and better.table_size < plan.table_size / 2 and _strength(better) > _DECISIVE:
                search = Search(encoding, better, budget)
        yield search.advance()


class Search:
    """Sets up the kernel's arrays, and makes room when it asks."""

    def __init__(self, encoding: Encoding, plan: Elimination | None, budget: Budget):
        self._budget, self._size = budget, encoding.size
        size, rows = encoding.size, encoding.clauses
        codes = _codes(rows.items)
        units = np.unique(codes[rows.starts[:-1][rows.lengths == 1]])
        self._contradictory = bool((rows.lengths == 0).any()) or len(np.unique(units >> 1)) < len(units)
        leaf_of = np.full(2 * size, -1, np.int32)
        leaves = np.flatnonzero(encoding.literals)
        leaf_of[_codes(encoding.literals.ravel()[leaves])] = leaves
        uses = Rows.grouping(codes, rows.owners, 2 * size)
        keys = np.random.default_rng(0).integers(-(2**63), 2**63, (size + rows.size, 2))
        self._formula: tuple[Any, ...] = (
            *(part.astype(np.uint32) for part in (rows.starts, codes, *uses)),
            *(
                keys,
                leaf_of,
                encoding.literals.size,
                _priorities(plan, encoding),
            ),
        )
        clauses, variables = np.zeros((rows.size, 4), np.int64), np.zeros((size, 3), np.int64)
        clauses[:, machine.OPEN] = clauses[:, machine.LENGTH] = rows.lengths
        variables[:, machine.COUNTED] = encoding.counted
        truth, trail = np.zeros(2 * size, np.uint8), np.zeros(2 * size, np.uint32)
        truth[units], trail[: len(units)] = 1, units
        frames, pending = (
            np.zeros((size + 2, machine.ALIVE + 1), np.int64),
            np.zeros((size + 1, machine.PHASE), np.int64),
        )
        frames[0, machine.LAST] = size
        self._at = np.zeros(machine.WORK + 1, np.int64)
        order, found = np.arange(size, dtype=np.uint32), np.zeros(size + 1, np.uint32)
        self._state = (clauses, variables, truth, trail, order, found, frames, pending, self._at)
        self._held, self._memory = np.zeros(1, np.int32), np.zeros((1 << 12, 2), np.int64)
        self._arc_starts = np.arange(0, 2 * size + 1, 2, dtype=np.int32)
        self._item_starts, self._items = offsets(leaf_of >= 0).astype(np.int32), leaf_of[leaf_of >= 0]
        registers = [machine.TRAIL, machine.NODES, machine.ARCS, machine.ITEMS]
        self._at[registers] = len(units), size, 2 * size, len(self._items)

    def advance(self) -> Circuit | None:
        """One round of bounded work. Returns the circuit once it is whole."""
        at = self._at
        if self._contradictory:
            return Circuit(np.append(self._arc_starts, at[machine.ARCS]).astype(np.int32), *self._arcs())
        self._budget.spend(_WORK_A_ROUND)
        limit = at[machine.WORK] + _STEPS_A_ROUND
        while True:
            growing = (self._held, self._memory, self._arc_starts, self._item_starts, self._items)
            arguments: tuple[Any, ...] = (*self._formula, *self._state, *growing, limit)
            outcome = machine.search(*arguments)
            if outcome == machine.PAUSED:
                return None
            if outcome == machine.DONE:
                self._memory = self._memory[:0].copy()
                return Circuit(self._arc_starts[: at[machine.NODES] + 1], *self._arcs())
            self._make_room()

    def _arcs(self) -> tuple[Array, Array, Array, int]:
        at = self._at
        item_starts, items = self._item_starts[: at[machine.ARCS] + 1], self._items[: at[machine.ITEMS]]
        return item_starts, items, np.empty(0), self._size

    def _make_room(self) -> None:
        at, size = self._at, self._size
        crowded = 4 * at[machine.REMEMBERED] > 3 * len(self._memory)
        circuit_bytes = 4 * (at[machine.ITEMS] + at[machine.HELD]) + 8 * at[machine.ARCS]
        require_memory(self._memory.nbytes * (3 if crowded else 1) + 2 * circuit_bytes)
        if crowded:
            old, self._memory = self._memory, np.zeros((2 * len(self._memory), 2), np.int64)
            machine.rehash(old, self._memory)
        self._held = _with_room(self._held, at[machine.HELD] + 2 * size + 2)
        self._items = _with_room(self._items, at[machine.ITEMS] + at[machine.HELD])
        self._arc_starts = _with_room(self._arc_starts, at[machine.NODES] + 2)
        self._item_starts = _with_room(self._item_starts, at[machine.ARCS] + 3)


def _with_room(array: Array, needed: int) -> Array:
    if needed <= len(array):
        return array
    larger = np.zeros(2 * needed + 4096, array.dtype)  # pages cost nothing until they are written
    larger[: len(array)] = array
    return larger


def _codes(literals: Array) -> Array:
    return 2 * (np.abs(literals) - 1) + (literals > 0)


def _plan(encoding: Encoding, budget: Budget, tries: int) -> Elimination | None:
    budget.spend(2e-7 * len(encoding.clauses.items))
    used = _used(encoding)
    scopes = Rows(encoding.clauses.starts, (np.cumsum(used) - 1)[np.abs(encoding.clauses.items) - 1])
    widest = min(_WIDEST_WORTH_FOLLOWING, math.ceil(used.sum() / _LEAST_NARROWNESS))
    return best_elimination(scopes, np.full(used.sum(), 2), widest, budget, tries) if used.any() else None


def _used(encoding: Encoding) -> Array:
    """Which variables are in some clause. A plan is of those alone."""
    return np.bincount(np.abs(encoding.clauses.items) - 1, minlength=encoding.size) > 0


def _strength(plan: Elimination) -> float:
    """How much the plan outweighs the count of clauses that a variable is in: more, the narrower it is."""
    return 1000 * max(0.0, min(len(plan.turns) / max(plan.width, 1), 1000) - _LEAST_NARROWNESS) ** 3


def _priorities(plan: Elimination | None, encoding: Encoding) -> Array:
    priorities = np.zeros(encoding.size, np.int64)
    if plan:
        depths = branching_depths(plan)
        priorities[_used(encoding)] = -_strength(plan) * depths / max(depths.max(), 1)
    return priorities
