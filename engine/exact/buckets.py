"""A product of dense tables, sorted into one bucket for each variable that is summed out."""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import inline
from tallyscope.engine.exact.ordering import Elimination


class Buckets(NamedTuple):
    """Step t multiplies its operands, sums out variables[t], and leaves the message numbered factors + t.

    Tables are the factors and then the messages, each with the last variable of its scope changing
    fastest. The last step gathers the tables that have no variable, under an extra one of size 1.
    """

    variables: Array
    sizes: Array  # by variable
    scope_starts: Array  # by table
    scopes: Array
    operand_starts: Array  # by step
    operands: Array
    lengths: Array  # each table's number of entries
    factors: int

    @classmethod
    def of(cls, scopes: Rows, sizes: Array, plan: Elimination) -> "Buckets":
        """From the factors' scopes. A message's scope goes by turn."""
        size, turns = len(sizes), plan.turns.astype(np.int64)
        ties = plan.ties[np.argsort(turns[plan.ties[:, 1]])]
        tables = scopes.followed_by(Rows.grouping(turns[ties[:, 0]], ties[:, 1], size + 1))
        steps = np.full(tables.size, size)
        np.minimum.at(steps, tables.owners, turns[tables.items])
        operands = Rows.grouping(steps[:-1], np.arange(tables.size - 1), size + 1)
        variables, lengths = np.append(np.argsort(turns), size), table_lengths(tables, sizes).astype(np.int64)
        return cls(variables, np.append(sizes, 1), *tables, *operands, lengths, scopes.size)

    @property
    def entries(self) -> Array:
        """How many products each step takes."""
        return self.lengths[self.factors :] * self.sizes[self.variables]


def table_lengths(scopes: Rows, sizes: Array) -> Array:
    """As floats, which cannot overflow."""
    lengths = np.ones(scopes.size)
    np.multiply.at(lengths, scopes.owners, sizes[scopes.items].astype(np.float64))
    return lengths


@inline
def set_strides(buckets: Buckets, table: Any, strides: Array, stride: int) -> None:
    """Write a table's strides by variable, given that of its last. Giving 0 clears them."""
    for item in range(buckets.scope_starts[table + 1] - 1, buckets.scope_starts[table] - 1, -1):
        strides[buckets.scopes[item]] = stride
        stride *= buckets.sizes[buckets.scopes[item]]


@inline
def spread(places: Array, length: int, size: int, stride: int) -> int:
    """Repeat the first places along one more axis, which changes slowest. Returns their new number."""
    for entry in range(length * (size - 1)):
        places[length + entry] = places[entry] + stride
    return length * size
