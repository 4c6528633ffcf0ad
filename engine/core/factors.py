"""A weight that is a product of small tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, by_variable, offsets
from tallyscope.engine.core.kernels import kernel


@dataclass(frozen=True, eq=False)
class Factors:
    """Factor f has the log weight logs[offsets[f] + Σ stride × value] over its scope.

    `strides` runs beside `scopes.items`. No scope repeats a variable, and factors may share a table.
    """

    scopes: Rows
    strides: Array
    offsets: Array
    logs: Array

    @classmethod
    def of_tables(cls, scopes: Sequence[Sequence[int]], tables: Sequence[Array]) -> "Factors":
        """Each table holds logarithms, and has an axis for each variable of its scope."""
        strides = [math.prod(table.shape[axis + 1 :]) for table in tables for axis in range(table.ndim)]
        starts = offsets([table.size for table in tables])[:-1]
        logs = np.concatenate([[], *(table.ravel() for table in tables)])
        return cls(Rows.of(scopes), np.array(strides, np.int64), starts, logs)

    def log_weight(self, states: Array) -> Array:
        """The sum of the tables' logarithms, for each state."""
        totals = np.zeros(len(states))
        places = np.empty(len(states), np.int64)
        _add_factors(*self.scopes, self.strides, self.offsets, self.logs, by_variable(states), places, totals)
        return totals

    def entries(self, state: Array) -> Array:
        """Each factor's log weight in one state."""
        steps = np.bincount(self.scopes.owners, self.strides * state[self.scopes.items], self.scopes.size)
        return self.logs[self.offsets + steps.astype(np.int64)]


@kernel
def _add_factors(
    starts: Array,
    scope: Array,
    strides: Array,
    offsets: Array,
    logs: Array,
    values: Array,
    places: Array,
    totals: Array,
) -> None:
    for factor in range(len(offsets)):
        for sample in range(len(totals)):
            places[sample] = offsets[factor]
        for item in range(starts[factor], starts[factor + 1]):
            stride, row = np.int32(strides[item]), values[scope[item]]
            for sample in range(len(totals)):
                places[sample] += stride * row[sample]
        for sample in range(len(totals)):
            totals[sample] += logs[np.uint64(places[sample])]
