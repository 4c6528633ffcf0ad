"""The histogram's bars: a partition of the states, fixed before sampling."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.kernels import kernel

MOST_STATES = 256
MOST_CELLS = 64


class Cells(ABC):
    """Disjoint sets of states that cover them all, each with its exact probability."""

    masses: Array
    states: Array | None = None  # the state of each cell, where cells are single states

    @abstractmethod
    def locate(self, states: Array) -> Array:
        """Each state's cell, or len(masses) if it is in none."""


@dataclass(eq=False)
class _Branch:
    fixed: dict[int, int]  # variable to column
    mass: float
    variable: int = -1
    children: dict[int, "_Branch"] = field(default_factory=dict)

    def split(self, variable: int, masses: Mapping[int, float]) -> list["_Branch"]:
        self.variable = variable
        self.children = {x: _Branch({**self.fixed, variable: x}, mass) for x, mass in masses.items()}
        return list(self.children.values())


class TreeCells(Cells):
    """The leaves of a decision tree. fixed[cell] maps the variables on its path to their values."""

    def __init__(self, root: _Branch, values: Array):
        branches, stack = [], [root]
        while stack:
            branches.append(stack.pop())
            stack += reversed(branches[-1].children.values())
        leaves = [branch for branch in branches if not branch.children]
        forks = [branch for branch in branches if branch.children]
        self.masses = np.array([leaf.mass for leaf in leaves])
        self.masses /= self.masses.sum()
        self.fixed = tuple({v: int(values[x]) for v, x in leaf.fixed.items()} for leaf in leaves)
        # Places are numbered: the cells, "no cell", then the forks.
        places = {branch: place for place, branch in enumerate([*leaves, None, *forks])}
        self._root = places[root]
        self._asks = np.zeros(len(places), np.uint32)
        self._next = np.full((len(places), len(values)), len(leaves), np.uint32)
        self._next[: len(leaves)] = np.arange(len(leaves))[:, None]
        for fork in forks:
            self._asks[places[fork]] = fork.variable
            for column, child in fork.children.items():
                self._next[places[fork], column] = places[child]
        self._usual_depth = (
            round(float(self.masses @ [len(fixed) for fixed in self.fixed]) + 0.5) if forks else 0
        )

    @classmethod
    def of_states(cls, states: Array, masses: Array, values: Array) -> "TreeCells":
        """One cell a state, in dictionary order."""
        columns = states % len(values)
        order = np.lexsort(columns.T[::-1]) if columns.shape[1] else np.arange(len(states))
        states, columns, masses = states[order], columns[order], masses[order]
        root = _Branch({}, 1.0)
        pending = [(root, np.arange(len(states)))]
        while pending:
            branch, rows = pending.pop()
            if len(rows) > 1:
                variable = int((columns[rows[0]] != columns[rows[-1]]).argmax())
                groups = {
                    int(x): rows[columns[rows, variable] == x] for x in np.unique(columns[rows, variable])
                }
                children = branch.split(variable, {x: masses[group].sum() for x, group in groups.items()})
                pending += zip(children, groups.values(), strict=True)
        cells = cls(root, values)
        cells.states = states
        return cells

    @classmethod
    def by_splitting(
        cls, marginals_given: Callable[[dict[int, int]], Array], values: Array, splits: int, idle: Array
    ) -> "TreeCells":
        """Split the heaviest cell on its most evenly divided variable, at most `splits` times.

        Variables that are `idle` say nothing of the problem, and come last. Those that other cells use are
        slightly preferred, which keeps the cells' pictures short.
        """
        handicap = 0.05 + 0.25 * idle
        root = _Branch({}, 1.0)
        heaviest, size = [(-1.0, 0, root)], 1
        for turn in range(splits):
            if not heaviest or size >= MOST_CELLS:
                break
            branch = heapq.heappop(heaviest)[2]
            table = marginals_given({v: int(values[x]) for v, x in branch.fixed.items()})
            undecided = np.count_nonzero(table, axis=1) > 1
            variable = int(np.where(undecided, table.max(axis=1).round(9) + handicap, np.inf).argmin())
            handicap[variable] = 0.25 * idle[variable]
            columns = np.flatnonzero(table[variable])
            if len(columns) < 2 or (turn and size + len(columns) - 1 > MOST_CELLS):
                continue
            children = branch.split(variable, {int(x): branch.mass * table[variable, x] for x in columns})
            for number, child in enumerate(children):
                heapq.heappush(heaviest, (-round(child.mass, 12), 2 * size * len(values) + number, child))
            size += len(children) - 1
        return cls(root, values)

    def locate(self, states: Array) -> Array:
        places = np.full(len(states), self._root, np.uint32)
        _descend(self._asks, self._next, len(self.masses), self._usual_depth, by_variable(states), places)
        return places


@kernel
def _descend(asks: Array, onward: Array, cells: int, usual_depth: int, values: Array, places: Array) -> None:
    # Level by level there is nothing to mispredict; the few deeper samples finish one by one.
    for _ in range(usual_depth):
        for sample in range(len(places)):
            place = places[sample]
            places[sample] = onward[place, values[asks[place], sample]]
    for sample in range(len(places)):
        place = places[sample]
        while place > cells:
            place = onward[place, values[asks[place], sample]]
        places[sample] = place
