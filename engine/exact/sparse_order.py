"""An order in which to eliminate a sparse matrix so that it stays sparse.

It is SuperLU's minimum degree heuristic, with no promise of the least fill-in. Listing the fill-in takes
time in proportion to its size.
"""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import MEMORY_LIMIT, Budget, require_memory
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.instances.connectivity import distances_from
from tallyscope.engine.instances.graph import distinct_pairs

_BYTES_AN_ENTRY = 80
_MOST_LEFT_UNORDERED = 40
_WIDEST = 12_000


@dataclass(frozen=True, eq=False)
class SparseOrder:
    """Index i goes at turn turns[i]. Row t of `later` holds the turns still tied to turn t, ascending.

    Row t of `earlier` holds the places in `later` at which t appears.
    """

    turns: Array
    later: Rows
    earlier: Rows

    @classmethod
    def of(cls, turns: Array, rows: Array, columns: Array) -> "SparseOrder":
        """What eliminating in this order fills in, taking the pattern as symmetric."""
        size, ends = len(turns), (turns[rows], turns[columns])
        below = Rows.grouping(np.maximum(*ends), np.minimum(*ends), size)
        lengths, starts, nothing = (
            np.zeros(size, np.int64),
            np.zeros(size + 1, np.int64),
            np.empty(0, np.int32),
        )
        most = MEMORY_LIMIT // _BYTES_AN_ENTRY
        require_memory(_BYTES_AN_ENTRY * _fill_in(*below, most, lengths, starts, nothing, nothing))
        later = Rows(offsets(lengths), np.empty(starts[-1], np.int32))
        earlier = Rows(starts, np.empty_like(later.items))
        _fill_in(*below, most, later.starts[:-1].copy(), starts, later.items, earlier.items)
        return cls(turns, later, earlier)

    @property
    def operations(self) -> float:
        """The multiplications that one elimination takes."""
        return float(np.square(self.later.lengths + 1.0).sum())


def least_degree_turns(size: int, rows: Array, columns: Array, budget: Budget) -> Array:
    """Each index's turn, if one with the fewest neighbours always goes next."""
    if size <= _MOST_LEFT_UNORDERED:
        return np.arange(size, dtype=np.int32)
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import spilu

    budget.spend(1e-6 * size + 1e-7 * len(rows))
    # Hubs go last, since updating their degrees would take quadratic time.
    hubs = np.bincount(np.append(rows, columns), minlength=size) > 20 * np.sqrt(size)
    kept, every = ~(hubs[rows] | hubs[columns]), np.arange(size)
    if size > _WIDEST and _expands(size, np.column_stack([rows[kept], columns[kept]])):
        raise OutOfReach("its vertices are too densely connected")
    budget.check()
    places = tuple(np.append(ends[kept], every).astype(np.int32) for ends in (rows, columns))
    matrix = csc_array((np.append(np.full(kept.sum(), 1e-9), np.ones(size)), places), (size, size))
    # SuperLU gives its order only with a factorisation, so it is asked for one that drops every entry.
    options = {"permc_spec": "MMD_AT_PLUS_A", "relax": 1, "panel_size": 1, "options": {"SymmetricMode": True}}
    turns = spilu(matrix, drop_tol=1, fill_factor=1, **options).perm_c
    return np.argsort(np.argsort(turns + size * hubs)).astype(np.int32)


def _expands(size: int, ends: Array) -> bool:
    """Whether it has many cycles and spreads fast. Ordering that is slow, uninterruptible and vain."""
    pairs = distinct_pairs(ends[ends[:, 0] != ends[:, 1]])[0]
    if len(pairs) - size <= _WIDEST:
        return False
    neighbours = Rows.grouping(pairs.ravel(), pairs[:, ::-1].ravel(), size)
    distances = distances_from(neighbours, int(neighbours.lengths.argmax()))
    return bool(np.bincount(distances[distances >= 0]).max() > _WIDEST)


@kernel
def _fill_in(
    below_starts: Array, below: Array, most: int, cursors: Array, starts: Array, later: Array, earlier: Array
) -> int:
    """Climb the elimination tree from each turn's neighbours. Empty outputs only count, up to `most`."""
    parents, marks, found = np.full(len(cursors), -1), np.full(len(cursors), -1), 0
    for turn in range(len(cursors)):
        marks[turn] = turn
        for place in range(below_starts[turn], below_starts[turn + 1]):
            other = np.int64(below[place])
            while marks[other] != turn:
                marks[other] = turn
                if len(later):
                    later[cursors[other]], earlier[found] = turn, cursors[other]
                cursors[other] += 1
                found += 1
                if parents[other] < 0:
                    parents[other] = turn
                other = parents[other]
        starts[turn + 1] = found
        if found > most:
            break
    return found
