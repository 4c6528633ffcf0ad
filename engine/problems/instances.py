"""Instances other than formulas and graphs, as plain data."""

from dataclasses import dataclass
from itertools import pairwise

from tallyscope.engine.base.arrays import Array, Rows, offsets

MAX_MATRIX_ROWS = 3_000
MAX_POINTS = 1_000_000
MAX_PEOPLE = 5_000  # on each side
MAX_VALUES = 1_000  # of one variable of a network
MAX_SCOPE = 40  # variables in one table of a network
MAX_TABLE_ENTRIES = 20_000_000  # of a whole network


@dataclass(frozen=True, eq=False)
class Matrix:
    entries: Array  # rows × columns of finite floats
    names: tuple[str, ...] | None = None  # of the rows, distinct


@dataclass(frozen=True, eq=False)
class Points:
    positions: Array  # points × 2, with y upwards


@dataclass(frozen=True, eq=False)
class Preferences:
    """Two sides of people with distinct names. Each lists positions on the other side, best first."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    first_lists: Rows
    second_lists: Rows


@dataclass(frozen=True, eq=False)
class Network:
    """A product of non-negative tables. In each, the last variable of the scope changes fastest."""

    sizes: Array
    scopes: Rows
    tables: Array  # one after another
    names: tuple[str, ...] | None = None  # of the variables, distinct; otherwise x0, x1, …
    labels: tuple[tuple[str, ...], ...] | None = None  # of each variable's values, distinct

    def listed_tables(self) -> list[list[float]]:
        starts = offsets([int(self.sizes[scope].prod()) for scope in self.scopes.lists()])
        return [self.tables[start:stop].tolist() for start, stop in pairwise(starts)]
