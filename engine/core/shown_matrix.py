"""The matrix whose determinant counts a problem, for showing beside its picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array

_MOST_ROWS = 30  # whose determinant is shown


@dataclass(frozen=True, eq=False)
class ShownMatrix:
    """values[i] stands at (rows[i], columns[i]), and repeated places add up."""

    title: str
    sentence: str  # how the count comes from it
    labels: tuple[str, ...]  # of the rows
    rows: Array
    columns: Array
    values: Array
    variables: Array | None = None  # the two-valued variable behind each value, or −1
    column_labels: tuple[str, ...] | None = None  # where they are not the rows'
    struck: int | None = None  # a row and column that the determinant leaves out
    principal: bool = False  # a state's weight is the determinant of its own rows and columns

    @cached_property
    def determinant(self) -> float | None:
        """Without the struck row and column. None if it is zero, or not the one that counts."""
        size = len(self.labels)
        if self.principal or size > _MOST_ROWS or len(self.column_labels or self.labels) != size:
            return None
        entries, kept = np.zeros((size, size)), np.arange(size) != self.struck
        np.add.at(entries, (self.rows, self.columns), self.values)
        entries = entries[np.ix_(kept, kept)]
        regular = entries.size and np.linalg.matrix_rank(entries) == len(entries)
        return float(np.linalg.det(entries)) if regular else None
