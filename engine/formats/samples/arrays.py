"""Samples that come as Python objects: arrays, named columns, and lists of dictionaries or of edges."""

import reprlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.cells import is_number
from tallyscope.engine.formats.samples.columns import Columns, named_columns, unnamed_columns
from tallyscope.engine.formats.samples.edges import EdgeLists
from tallyscope.engine.formats.samples.values import compact, table_values, whole_counts
from tallyscope.engine.instances.edge_problem import EdgeSet
from tallyscope.engine.instances.formula import Formula


class Batch(NamedTuple):
    """Samples, how often each was drawn if they are merged, and how their columns were read."""

    states: Array
    copies: Array | None = None
    columns: Columns | None = None


class WrongShape(InputError):
    """The object is no batch of samples. The cause describes it."""


class ArrayReader:
    """Reads batches of one problem's samples."""

    def __init__(self, problem: Problem):
        self._problem = problem
        self._unnamed: dict[int, Columns] = {}

    def read(self, given: Any) -> Batch:
        """`given` has a row for each sample, or maps each column's name to its cells."""
        problem = self._problem
        if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
            names = dict.fromkeys(name for row in given for name in row)
            given = {name: [row.get(name) for row in given] for name in names}
        if isinstance(given, Mapping):
            return self._named(given)
        try:
            array = np.array(given)
        except ValueError:
            array = np.array(None)
        if isinstance(problem, EdgeSet) and _lists_edges(given):
            rows = [self._edges.state(" ".join(f"{edge[0]} {edge[1]}" for edge in row)) for row in given]
            return Batch(compact(np.array(rows), problem))
        if array.ndim != 2 or array.dtype.kind not in "biufUO":
            raise WrongShape(f"shape {array.shape}" if array.ndim else reprlib.repr(given))
        size = array.shape[1]
        if size not in self._unnamed:
            self._unnamed[size] = unnamed_columns(problem, size)
        columns = self._unnamed[size]
        if size != columns.size:
            raise WrongShape(f"shape {array.shape}")
        array = array if size == len(columns.places) else array[:, columns.places]
        if array.dtype.kind in "UO":
            array = self._states(list(array.T))
        elif isinstance(problem.instance, Formula) and all(
            (np.abs(rows) == problem.instance.shown_numbers).all() for rows in (array[:1], array)
        ):
            array = array > 0  # signed literals
        return Batch(compact(array, problem), None, columns)

    def read_tally(self, given: Any) -> Batch:
        """From how often each state was drawn, as in a Counter or pandas' value_counts."""
        rows = [list(state) if np.iterable(state) else [state] for state, _ in given.items()]
        names = getattr(getattr(given, "index", None), "names", [None])
        named = len(names) > 1 and None not in names
        batch = self.read([dict(zip(names, row, strict=True)) for row in rows] if named else rows)
        return batch._replace(copies=whole_counts(np.array([count for _, count in given.items()], float)))

    @cached_property
    def _edges(self) -> EdgeLists:
        assert isinstance(self._problem, EdgeSet)
        return EdgeLists(self._problem)

    def _named(self, given: Mapping[Any, Any]) -> Batch:
        problem, header = self._problem, [str(name).strip() for name in given]
        table = [np.asarray(cells) for cells in given.values()]
        if len({cells.shape for cells in table}) != 1 or table[0].ndim != 1:
            raise WrongShape(reprlib.repr(given))
        columns = named_columns(
            header, problem, lambda at: not any(is_number(str(x)) for x in table[at][:100])
        )
        if columns is None or columns.size != len(header):
            missing = [name for name in problem.variables if name not in header]
            raise InputError(f"the columns {listing(header)} do not name {listing(missing)}")
        states = self._states([table[at] for at in columns.places])
        if columns.count_at is not None and table[columns.count_at].dtype.kind not in "iuf":
            raise InputError(f"the column {header[columns.count_at]!r} must hold numbers")
        copies = None if columns.count_at is None else columns.copies(table[columns.count_at])
        return Batch(states, copies, columns)

    def _states(self, table: list[Array]) -> Array:
        if all(cells.dtype.kind in "iuf" for cells in table):
            return compact(np.array(table).T, self._problem)
        return table_values([list(map(str, cells.tolist())) for cells in table], self._problem)


def _lists_edges(rows: Any) -> bool:
    def is_pair(item: object) -> bool:
        return isinstance(item, tuple | list | np.ndarray) and len(item) == 2

    is_batch = isinstance(rows, list) or (isinstance(rows, np.ndarray) and rows.ndim > 0)
    return bool(is_batch and len(rows)) and all(np.iterable(row) and all(map(is_pair, row)) for row in rows)
