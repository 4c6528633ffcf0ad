"""A product of tables, cut down to what can still vary once pins and zeros have had their effect.

A value goes if some table gives weight 0 to every entry that has it, until none is left to go. This
is generalised arc consistency. A table then loses each variable that it no longer depends on.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.buckets import table_lengths


class Tables(NamedTuple):
    """`logs` holds one table after another, over the allowed values, its last variable changing fastest."""

    allowed: Array  # variables × width
    scopes: Rows
    logs: Array

    @property
    def sizes(self) -> Array:
        """How many values each variable has left."""
        return np.count_nonzero(self.allowed, axis=1)


def pruned(factors: Factors, site_logs: Array, budget: Budget) -> Tables | None:
    """The same weight on every state, apart from `site_logs`. None if it is plain that none is possible."""
    allowed, scopes = site_logs > -np.inf, factors.scopes
    if not allowed.any(axis=1).all():
        return None
    lengths = table_lengths(scopes, allowed.sum(axis=1))
    require_memory(16 * lengths.sum())
    budget.spend(2e-8 * lengths.sum() + 2e-7 * len(scopes.items))
    layout = _Layout(*(part.astype(np.int64) for part in (*scopes, factors.strides, factors.offsets)))
    matters, places = np.ones(len(scopes.items), bool), np.empty(int(lengths.max(initial=0)), np.int64)
    if np.isinf(factors.logs).any():
        uses = Rows.grouping(scopes.items, scopes.owners, len(allowed))
        queue, waiting = np.arange(scopes.size), np.ones(scopes.size, bool)
        if not _drop_values(layout, factors.logs, allowed, matters, places, *uses, queue, waiting):
            return None
    logs = np.empty(int(lengths.sum()))
    length = _drop_variables(layout, factors.logs, allowed, matters, places, logs)
    kept = Rows(offsets(matters)[scopes.starts], scopes.items[matters].astype(np.int32))
    return Tables(allowed, kept, logs[:length])


class _Layout(NamedTuple):
    starts: Array
    scopes: Array
    strides: Array
    offsets: Array


@inline
def _list_places(layout: _Layout, factor: Any, allowed: Array, matters: Array, places: Array) -> int:
    """Where a factor's allowed entries are. A variable that does not matter takes its first value alone."""
    places[0], length = layout.offsets[factor], 1
    for item in range(layout.starts[factor + 1] - 1, layout.starts[factor] - 1, -1):
        done, previous = 0, 0
        for value in range(allowed.shape[1]):
            if allowed[layout.scopes[item], value] and (matters[item] or not done):
                source, shift = max(0, done - length), (value - previous) * layout.strides[item]
                for entry in range(length):
                    places[done + entry] = places[source + entry] + shift
                done, previous = done + length, value
        length = done
    return length


@inline
def _number_allowed(allowed: Array, variable: Any) -> int:
    number = 0
    for value in range(allowed.shape[1]):
        number += allowed[variable, value]
    return number


@inline
def _has_weight(logs: Array, places: Array, first: int, run: int, period: int, length: int) -> bool:
    """Whether any entry is positive in the runs that begin at `first`, and at each period after it."""
    for start in range(first, length, period):
        for entry in range(start, start + run):
            if logs[places[entry]] > -np.inf:
                return True
    return False


@inline
def _varies(logs: Array, places: Array, run: int, period: int, length: int) -> bool:
    """Whether, within some period, a run of entries differs from the next."""
    for start in range(0, length, period):
        for entry in range(start, start + period - run):
            if logs[places[entry]] != logs[places[entry + run]]:
                return True
    return False


@kernel
def _drop_values(
    layout: _Layout,
    logs: Array,
    allowed: Array,
    matters: Array,
    places: Array,
    use_starts: Array,
    uses: Array,
    queue: Array,
    waiting: Array,
) -> bool:
    """False if some table is left with no weight. `queue` is a ring of the factors that are `waiting`."""
    head, tail = 0, len(queue)
    while head < tail:
        factor = queue[head % len(queue)]
        period = length = _list_places(layout, factor, allowed, matters, places)
        if not _has_weight(logs, places, 0, length, length, length):
            return False
        for item in range(layout.starts[factor], layout.starts[factor + 1]):
            variable, first = layout.scopes[item], 0
            run, dropped = period // _number_allowed(allowed, variable), False
            for value in range(allowed.shape[1]):
                if allowed[variable, value]:
                    if not _has_weight(logs, places, first, run, period, length):
                        allowed[variable, value], dropped = False, True
                    first += run
            for use in range(use_starts[variable], use_starts[variable + 1] if dropped else 0):
                if not waiting[uses[use]]:
                    queue[tail % len(queue)], waiting[uses[use]], tail = uses[use], True, tail + 1
            period = run
        waiting[factor], head = False, head + 1
    return True


@kernel
def _drop_variables(
    layout: _Layout, logs: Array, allowed: Array, matters: Array, places: Array, kept: Array
) -> int:
    """Returns how many entries are kept."""
    done = 0
    for factor in range(len(layout.offsets)):
        period = length = _list_places(layout, factor, allowed, matters, places)
        for item in range(layout.starts[factor], layout.starts[factor + 1]):
            run = period // _number_allowed(allowed, layout.scopes[item])
            matters[item], period = _varies(logs, places, run, period, length), run
        for entry in range(_list_places(layout, factor, allowed, matters, places)):
            kept[done], done = logs[places[entry]], done + 1
    return done
