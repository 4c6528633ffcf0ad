"""Long clauses as chains of OR gates, which a search can cut in the middle.

Branching through a clause of n literals takes n² steps, and through its chain n log n.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.instances.connectivity import sweep_order

_TOO_LONG, _SHORT, _INPUTS = 1000, 40, 6


def has_long_clause(encoding: Encoding) -> bool:
    """Whether some clause is too long to branch through."""
    return bool(encoding.clauses.lengths.max(initial=0) > _TOO_LONG)


def shortened(encoding: Encoding) -> Encoding:
    """The same states, by short clauses only if any was too long."""
    return _cut(encoding) if has_long_clause(encoding) else encoding


def negated(encoding: Encoding) -> Encoding:
    """The other states of an encoding that has no hidden variables, by short clauses only."""
    gated, outputs = _gated(encoding, np.ones(encoding.clauses.size, bool))
    return _cut(gated.with_clauses(Rows.of_table(-outputs[None, :])))


def _cut(encoding: Encoding) -> Encoding:
    gated, outputs = _gated(encoding, encoding.clauses.lengths > _SHORT)
    return gated.with_clauses(Rows.of_table(outputs[:, None]))


def _gated(encoding: Encoding, chosen: Array) -> tuple[Encoding, Array]:
    """The encoding with gates in place of the chosen clauses, and the gate that says that each holds."""
    size, counted = encoding.size, encoding.counted
    rows = encoding.clauses.chosen(chosen)
    owners, variables = rows.owners, np.abs(rows.items) - 1
    # Neighbours share a gate, so that the chain adds little width. Hidden variables go last.
    ranks = _ranks(encoding.clauses.chosen(encoding.clauses.lengths <= _SHORT), size) + size * ~counted
    literals = rows.items[np.argsort(2 * size * owners + ranks[variables])]
    firsts = offsets(np.maximum(1, -(-rows.lengths // _INPUTS)))
    gates = np.arange(firsts[-1])
    later = np.setdiff1d(gates, firsts, assume_unique=True)
    fed = np.append(firsts[owners] + (np.arange(len(owners)) - rows.starts[owners]) // _INPUTS, later)
    inputs = np.append(literals, size + later)
    some_input = Rows.grouping(np.append(fed, gates), np.append(inputs, -(size + 1 + gates)), len(gates))
    any_input = Rows.of_table(np.column_stack([size + 1 + fed, -inputs]).astype(np.int32))
    hidden = np.bincount(fed[: len(literals)], ~counted[np.abs(literals) - 1], len(gates))
    clauses = encoding.clauses.chosen(~chosen).followed_by(some_input).followed_by(any_input)
    gated = Encoding(size + len(gates), clauses, encoding.literals, np.append(counted, hidden == 0))
    return gated, (size + firsts[1:]).astype(np.int32)


def _ranks(clauses: Rows, size: int) -> Array:
    """Each variable's place in a sweep through the clauses."""
    ends = np.abs(clauses.items) - 1, size + clauses.owners
    order = sweep_order(Rows.grouping(np.concatenate(ends), np.concatenate(ends[::-1]), size + clauses.size))
    return np.argsort(order[order < size])
