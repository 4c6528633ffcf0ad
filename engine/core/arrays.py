"""Array types shared by every layer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Rows(NamedTuple):
    """Rows of integers of any lengths: row i is items[starts[i]:starts[i + 1]]."""

    starts: Array
    items: Array

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "Rows":
        """From a list for each row."""
        listed = list(rows)
        items = np.fromiter(chain.from_iterable(listed), np.int32)
        return cls(offsets([len(row) for row in listed]), items)

    @classmethod
    def of_table(cls, table: Array) -> "Rows":
        """From a two-dimensional array, whose rows all have one length."""
        return cls(table.shape[1] * np.arange(len(table) + 1), table.ravel())

    @classmethod
    def grouping(cls, keys: Array, items: Array, size: int) -> "Rows":
        """Row k holds the items whose key is k, in their order."""
        grouped = items[np.argsort(keys, kind="stable")].astype(np.int32)
        return cls(offsets(np.bincount(keys, minlength=size)), grouped)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        """The number of items in each row."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(self.size), self.lengths)

    def row(self, index: int) -> Array:
        """One row's items, without a copy."""
        return self.items[self.starts[index] : self.starts[index + 1]]

    def lists(self) -> Iterator[list[int]]:
        """Each row as a Python list."""
        items = self.items.tolist()
        return (items[start:stop] for start, stop in pairwise(self.starts.tolist()))

    def chosen(self, flags: Array) -> "Rows":
        """The flagged rows."""
        return Rows(offsets(self.lengths[flags]), self.items[np.repeat(flags, self.lengths)])

    def taken(self, indices: Array) -> "Rows":
        """The rows at these indices, in their order."""
        lengths = self.lengths[indices]
        starts = offsets(lengths)
        return Rows(
            starts, self.items[np.repeat(self.starts[indices] - starts[:-1], lengths) + np.arange(starts[-1])]
        )

    def filtered(self, flags: Array) -> "Rows":
        """Every row, with its flagged items only."""
        return Rows(offsets(flags)[self.starts], self.items[flags])

    def followed_by(self, other: "Rows") -> "Rows":
        """These rows, and then the other's."""
        starts = np.concatenate([self.starts, other.starts[1:] + self.starts[-1]])
        return Rows(starts, np.concatenate([self.items, other.items]))


def offsets(lengths: Sequence[int] | Array) -> Array:
    """Where each of a series of stretches starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def with_room(array: Array, needed: int) -> Array:
    """The array if it is long enough, or else a copy with room to spare."""
    if needed <= len(array):
        return array
    larger = np.zeros(2 * needed + 4096, array.dtype)  # pages cost nothing until they are written
    larger[: len(array)] = array
    return larger


def record(**fields: float) -> Any:
    """Named numbers that a kernel can change: `at.name` there, and `at["name"]` in Python."""
    kinds = [(name, np.float64 if isinstance(value, float) else np.int64) for name, value in fields.items()]
    return np.array([tuple(fields.values())], kinds)[0]


def by_variable(states: Array) -> Array:
    """States as variables × samples, the layout that kernels read. Free for a sampler's own output."""
    return np.ascontiguousarray(states.T)


def log_of(weights: Array | Sequence[float] | float) -> Array:
    """The natural logarithm, with −inf for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(weights, np.float64))


def log_sum(logs: Array, axis: int = -1) -> Array:
    """The logarithm of a sum, from the logarithms of its terms."""
    return np.logaddexp.reduce(logs, axis=axis, initial=-np.inf)
