"""One search through one CNF, a round at a time."""

import numpy as np

from tallyscope.engine.core.arrays import Array, offsets, record, with_room
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.encoding import Encoding, to_codes
from tallyscope.engine.exact.circuit import Circuit
from tallyscope.engine.exact.components import larger_cache, one_component
from tallyscope.engine.exact.dead_variables import hidden_variables
from tallyscope.engine.exact.propagation import forget_some, start_solving
from tallyscope.engine.exact.search_kernel import DONE, FRAME, FULL, LEARNED_ENOUGH, PAUSED, Output, search

WORK_A_ROUND, _STEPS_A_ROUND = 0.008, 1_000_000
_LEARNED_AT_FIRST, _STEPS_A_CONFLICT = 2000, 20_000
_NOT_COUNTED = (
    1e12  # taken from the priority of a variable that may be branched on only when no other is left
)


class Search:
    """Sets up the kernel's arrays, and makes room when it asks."""

    def __init__(self, encoding: Encoding, priorities: Array, learns: bool, budget: Budget):
        self._budget, size, counted = budget, encoding.size, encoding.counted
        leaf_of = np.full(2 * size, -1, np.int32)
        leaves = np.flatnonzero(encoding.literals)
        leaf_of[to_codes(encoding.literals.ravel()[leaves])] = leaves
        self._out = Output(
            arc_starts=np.arange(0, 2 * size + 1, 2, dtype=np.int32),
            item_starts=offsets(leaf_of >= 0).astype(np.int32),
            items=leaf_of[leaf_of >= 0],
            held=np.zeros(1, np.int32),
            leaf_of=leaf_of,
            counted=counted,
            at=record(leaves=encoding.literals.size, nodes=size, held=0, learns=int(learns), failed=0),
        )
        rows = encoding.codes
        solver = start_solving(rows, size)
        self._is_possible = solver is not None
        if solver:
            self._clauses, self._state = solver
            hidden = hidden_variables(rows.chosen(rows.lengths > 1), ~encoding.named)
            self._parts = one_component(priorities - _NOT_COUNTED * ~counted, hidden)
            self._frames, self._cache = np.zeros(size + 2, FRAME), larger_cache()
            self._frames[0]["component"], self._frames[0]["decision"] = -1, 2 * size
            self._spare = _LEARNED_AT_FIRST

    @property
    def often_fails(self) -> bool:
        """Whether so many branches have no solution that learning, or not learning, may matter."""
        return _STEPS_A_CONFLICT * self._state.at["conflicts"] > self._state.at["steps"]

    def advance(self) -> Circuit | None:
        """One round of bounded work. Returns the circuit once it is whole."""
        if not self._is_possible:
            return self._circuit(with_root=False)
        self._budget.spend(WORK_A_ROUND)
        limit = int(self._state.at["steps"]) + _STEPS_A_ROUND
        while True:
            outcome = search(
                self._clauses, self._state, self._parts, self._frames, self._cache, self._out, limit
            )
            if outcome == PAUSED:
                return None
            if outcome == FULL:
                self._make_room()
            elif outcome == LEARNED_ENOUGH:
                self._clauses = forget_some(self._clauses, self._state, self._spare)
                self._spare += _LEARNED_AT_FIRST // 20
            else:
                return self._circuit(with_root=outcome == DONE)

    def _circuit(self, with_root: bool) -> Circuit:
        """A formula with no solution gets a root with no arcs."""
        out, size = self._out, len(self._out.counted)
        arc_starts = (
            out.arc_starts[: out.at["nodes"] + 1]
            if with_root
            else np.append(out.arc_starts[: size + 1], np.int32(2 * size))
        )
        item_starts = out.item_starts[: arc_starts[-1] + 1]
        return Circuit(arc_starts, item_starts, out.items[: item_starts[-1]], np.empty(0), size)

    def _make_room(self) -> None:
        out, cache = self._out, self._cache
        nodes, held = out.at["nodes"], out.at["held"]
        arcs = int(out.arc_starts[nodes])
        items, crowded = int(out.item_starts[arcs]) + held, cache.at["size"] == len(cache.slots)
        require_memory(1.2 * cache.table.nbytes * (3 if crowded else 1) + 8 * items + 16 * arcs)
        self._cache = larger_cache(cache) if crowded else cache
        self._out = out._replace(
            arc_starts=with_room(out.arc_starts, nodes + 2),
            item_starts=with_room(out.item_starts, arcs + 3),
            items=with_room(out.items, items),
            held=with_room(out.held, held + len(out.counted) + 2),
        )
