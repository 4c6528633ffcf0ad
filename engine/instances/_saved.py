"""Each kind of instance as it is saved. Every index is checked here, because kernels trust them.

pydantic is slow to import, so this module is imported only to read a saved experiment.
"""

import math
from collections.abc import Callable, Iterable, Sized
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, WrapValidator

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.formula import MAX_VARIABLES, Formula, parse_multiplier
from tallyscope.engine.instances.graph import MAX_EDGES, MAX_VERTICES, Graph
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS, Matrix
from tallyscope.engine.instances.network import MAX_VALUES, Network
from tallyscope.engine.instances.points import MAX_POINTS, Points
from tallyscope.engine.instances.preferences import MAX_PEOPLE, Preferences

Item = TypeVar("Item")
Many = Annotated[list[Item], Field(fail_fast=True)]  # or each of a million bad items would be described
Index = Annotated[int, Field(strict=True, gt=-(2**31), lt=2**31)]
Name = Annotated[str, Field(min_length=1)]
Weight = Annotated[float, Field(ge=0)]


def _uncopied(given: list[int], check: Callable[[list[int]], object]) -> list[int]:
    check(given)
    return given


Indices = Annotated[Many[Index], WrapValidator(_uncopied)]  # for lists that come in millions


class Saved(BaseModel):
    """A saved record, which allows no unknown field and no infinite number."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class SavedFormula(Saved):
    """The fields of a saved formula."""

    form: Literal["cnf", "dnf"]
    size: int = Field(ge=0, le=MAX_VARIABLES)
    clauses: Many[Indices]
    xors: Many[Indices] = Field([])
    names: dict[int, Name] = Field({})
    weights: dict[int, Weight] = Field({})
    shown: Many[Index] | None = None
    gates: bool = False
    text: str | None = None
    multiplier: str = "1"

    def instance(self) -> Formula:
        """The formula, once its literals and names are checked."""
        clauses, xors = Rows.of(self.clauses), tuple(map(tuple, self.xors))
        _within(np.abs(clauses.items), 1, self.size, "a clause's variable")
        _within((abs(literal) for xor in xors for literal in xor), 1, self.size, "an XOR's variable")
        _within(map(abs, self.weights), 1, self.size, "a weighted variable")
        _within(self.names, 1, self.size, "a named variable")
        _within(self.shown or (), 1, self.size, "a shown variable")
        _require(
            all(-literal in self.weights for literal in self.weights), "a literal's negation has no weight"
        )
        shown = None if self.shown is None else tuple(dict.fromkeys(self.shown))
        rest = self.gates, self.text, parse_multiplier(self.multiplier)
        formula = Formula(self.form, self.size, clauses, xors, self.names, self.weights, shown, *rest)
        if self.names:
            _distinct([formula.name(number) for number in shown or range(1, self.size + 1)], "variables")
        return formula


class SavedGraph(Saved):
    """The fields of a saved graph."""

    vertices: Many[Name] = Field(max_length=MAX_VERTICES)
    ends: Many[tuple[Index, Index]] = Field(max_length=MAX_EDGES)
    weights: Many[float] | None = None
    directed: bool | None = None
    positions: Many[tuple[float, float]] | None = None
    fields: Many[float] | None = None
    offset: float = 0.0

    def instance(self) -> Graph:
        """The graph, once its ends, names and lengths are checked."""
        ends = np.array(self.ends, np.int32).reshape(-1, 2)
        _within(ends.ravel(), 0, len(self.vertices) - 1, "an edge's end")
        _one_each(self.weights, ends, "weight for each edge")
        _one_each(self.positions, self.vertices, "position for each vertex")
        _one_each(self.fields, self.vertices, "field for each vertex")
        weights = None if self.weights is None else np.array(self.weights, np.float64)
        positions = None if self.positions is None else np.array(self.positions, np.float64).reshape(-1, 2)
        fields = None if self.fields is None else np.array(self.fields, np.float64)
        vertices = _distinct(self.vertices, "vertices")
        return Graph(vertices, ends, weights, self.directed, positions, fields, self.offset)


class SavedMatrix(Saved):
    """The fields of a saved matrix."""

    entries: Many[Many[float]] = Field(min_length=1, max_length=MAX_MATRIX_ROWS)
    names: Many[Name] | None = None

    def instance(self) -> Matrix:
        """The matrix, once its shape and names are checked."""
        _require(len(set(map(len, self.entries))) == 1, "the matrix's rows differ in length")
        _one_each(self.names, self.entries, "name for each row")
        names = None if self.names is None else _distinct(self.names, "rows")
        return Matrix(np.array(self.entries, np.float64), names)


class SavedPoints(Saved):
    """The fields of saved points."""

    positions: Many[tuple[float, float]] = Field(max_length=MAX_POINTS)

    def instance(self) -> Points:
        """The points."""
        return Points(np.array(self.positions, np.float64).reshape(-1, 2))


class SavedPreferences(Saved):
    """The fields of saved preference lists."""

    first: Many[Name] = Field(max_length=MAX_PEOPLE)
    second: Many[Name] = Field(max_length=MAX_PEOPLE)
    first_lists: Many[Many[Index]]
    second_lists: Many[Many[Index]]

    def instance(self) -> Preferences:
        """The preferences, once their names and choices are checked."""
        _distinct(self.first + self.second, "people")
        _one_each(self.first_lists, self.first, "list for each person")
        _one_each(self.second_lists, self.second, "list for each person")
        first_lists = _subsets(self.first_lists, len(self.second), "a choice")
        second_lists = _subsets(self.second_lists, len(self.first), "a choice")
        return Preferences(tuple(self.first), tuple(self.second), first_lists, second_lists)


class SavedNetwork(Saved):
    """The fields of a saved network."""

    sizes: Many[Index] = Field(max_length=MAX_VERTICES)
    scopes: Many[Indices]
    tables: Many[Many[Weight]]
    names: Many[Name] | None = None
    labels: Many[Many[Name]] | None = None

    def instance(self) -> Network:
        """The network, once its scopes, tables and labels are checked."""
        _within(self.sizes, 1, MAX_VALUES, "a variable's size")
        scopes = _subsets(self.scopes, len(self.sizes), "a scope's variable")
        lengths = [math.prod(self.sizes[variable] for variable in scope) for scope in self.scopes]
        _require(
            lengths == list(map(len, self.tables)), "each scope needs a table with an entry for each state"
        )
        tables = np.array([entry for table in self.tables for entry in table], np.float64)
        _one_each(self.names, self.sizes, "name for each variable")
        names = None if self.names is None else _distinct(self.names, "variables")
        labels = None if self.labels is None else tuple(_distinct(each, "values") for each in self.labels)
        _require(
            labels is None or list(map(len, labels)) == self.sizes, "there must be one label for each value"
        )
        return Network(np.array(self.sizes, np.int64), scopes, tables, names, labels)


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise InputError(cause)


def _within(numbers: Array | Iterable[int], low: int, high: int, what: str) -> None:
    array = numbers if isinstance(numbers, np.ndarray) else np.array(list(numbers), object)
    for stray in array[(array < low) | (array > high)][:1]:
        raise InputError(f"{what} must be from {low} to {high}, not {stray}")


def _one_each(given: Sized | None, owners: Sized, what: str) -> None:
    _require(given is None or len(given) == len(owners), f"there must be one {what}")


def _distinct(names: list[str], what: str) -> tuple[str, ...]:
    _require(len(set(names)) == len(names), f"two {what} have the same name")
    return tuple(names)


def _subsets(lists: list[list[int]], size: int, what: str) -> Rows:
    rows = Rows.of(lists)
    _within(rows.items, 0, size - 1, what)
    _require(all(len(set(each)) == len(each) for each in lists), f"{what} is listed twice")
    return rows
