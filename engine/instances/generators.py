"""Families of graphs and formulas, each with its declared parameters and a natural drawing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph, check_graph_size

_MOST_LITERALS = 5_000_000
_MOST_REGULAR_EDGES = 200_000
_MOST_ON_A_CIRCLE = 30
SEED = Parameter("seed", int, 1, "The same seed gives the same instance.", 0, 2**31 - 1)


@dataclass(frozen=True)
class Generator:
    """A family of instances. Calling it checks the settings and makes one."""

    name: str
    title: str
    rank: int
    gives: type
    parameters: tuple[Parameter, ...]
    make: Callable[..., Any]
    growing: int = 1  # how many of the first parameters make up its size

    def __call__(self, settings: Mapping[str, Any]) -> Any:
        """Neighbours in a drawing are about one unit apart. A large random graph has no positions."""
        return self.make(**resolve(self.parameters, settings, self.name))

    def of_size(self, size: int) -> Any:
        """The first parameter is the size. Others that grow keep their usual ratio to it."""
        usual = self.parameters[0].default
        return self(
            {each.name: round(size * each.default / usual) for each in self.parameters[: self.growing]}
        )


GENERATORS: Registry[Generator] = Registry("generator", "tallyscope.engine.instances")


def _generator(
    name: str, title: str, rank: int, gives: type, *parameters: Parameter, growing: int = 1
) -> Callable[..., Generator]:
    return lambda make: GENERATORS.add(Generator(name, title, rank, gives, parameters, make, growing))


def _how_many(name: str, default: int, low: int, high: int) -> Parameter:
    return Parameter(name, int, default, f"The number of {name}.", low, high)


def _graph(size: int, ends: Any, positions: Array | None) -> Graph:
    pairs = np.asarray(ends, np.int32).reshape(-1, 2)
    return Graph(tuple(map(str, range(1, size + 1))), pairs, None, False, positions)


def _circle(size: int) -> Array:
    angles = 2 * np.pi * np.arange(size) / size
    return np.round(np.column_stack([np.sin(angles), -np.cos(angles)]) * max(1, size / 2 / np.pi), 4) + 0.0


@_generator("path", "Path", 0, Graph, _how_many("vertices", 6, 1, 100_000))
def path(vertices: int) -> Graph:
    """Vertices in a row."""
    return grid.make(1, vertices)


@_generator("cycle", "Cycle", 1, Graph, _how_many("vertices", 6, 3, 100_000))
def cycle(vertices: int) -> Graph:
    """Vertices in a ring."""
    tails = np.arange(vertices)
    return _graph(vertices, np.column_stack([tails, np.roll(tails, -1)]), _circle(vertices))


@_generator(
    "grid", "Grid", 2, Graph, _how_many("rows", 4, 1, 1000), _how_many("columns", 4, 1, 1000), growing=2
)
def grid(rows: int, columns: int) -> Graph:
    """A square lattice, numbered row by row."""
    places = np.arange(rows * columns).reshape(rows, columns)
    across = np.column_stack([places[:, :-1].ravel(), places[:, 1:].ravel()])
    down = np.column_stack([places[:-1].ravel(), places[1:].ravel()])
    ends = np.concatenate([across, down])
    positions = np.column_stack(np.divmod(places.ravel(), columns)[::-1]).astype(np.float64)
    return _graph(places.size, ends[np.argsort(ends[:, 0], kind="stable")], positions)


@_generator(
    "torus", "Torus", 3, Graph, _how_many("rows", 4, 3, 1000), _how_many("columns", 4, 3, 1000), growing=2
)
def torus(rows: int, columns: int) -> Graph:
    """A grid whose opposite sides are joined."""
    flat, places = grid.make(rows, columns), np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    seams = [np.column_stack([places[:, -1], places[:, 0]]), np.column_stack([places[-1], places[0]])]
    return replace(flat, ends=np.concatenate([flat.ends, *seams]))


@_generator("complete", "Complete", 4, Graph, _how_many("vertices", 5, 1, 2000))
def complete(vertices: int) -> Graph:
    """A graph with every pair joined."""
    return _graph(vertices, np.column_stack(np.triu_indices(vertices, 1)), _circle(vertices))


@_generator(
    "bipartite",
    "Complete bipartite",
    5,
    Graph,
    Parameter("left", int, 3, "The number of vertices on the left.", 1, 2000),
    Parameter("right", int, 3, "The number of vertices on the right.", 1, 2000),
    growing=2,
)
def bipartite(left: int, right: int) -> Graph:
    """Two sides, with every vertex joined to all of the other side."""
    heights = np.concatenate([np.arange(side) - (side - 1) / 2 for side in (left, right)])
    across = np.repeat([0, max(2, max(left, right) / 2)], [left, right])
    ends = np.argwhere(np.ones((left, right), bool)) + np.array([0, left])
    return _graph(left + right, ends, np.column_stack([across, heights]))


@_generator("hypercube", "Hypercube", 6, Graph, _how_many("dimensions", 3, 1, 16))
def hypercube(dimensions: int) -> Graph:
    """Strings of bits, joined where they differ in one place."""
    bits = np.arange(2**dimensions)[:, None] >> np.arange(dimensions) & 1
    tails, axes = np.nonzero(bits == 0)
    # Each axis has a direction and a length of its own, so that no two corners coincide.
    angles = np.array([0, np.pi / 2, *(-np.pi / 4 - 1.35 * np.arange(dimensions))])[:dimensions]
    lengths = np.array([1, 1, *(0.55 * 0.9 ** np.arange(dimensions))])[:dimensions] * max(1, dimensions - 1)
    positions = np.round(bits @ np.column_stack([np.cos(angles) * lengths, np.sin(angles) * lengths]), 4)
    cube = _graph(len(bits), np.column_stack([tails, tails + (1 << axes)]), positions)
    return replace(cube, vertices=tuple(f"{corner:0{dimensions}b}" for corner in range(len(bits))))


@_generator(
    "tree",
    "Tree",
    6,
    Graph,
    Parameter("depth", int, 4, "The number of edges from the root to a leaf.", 0, 1000),
    Parameter("children", int, 2, "The number of children of each vertex but the leaves.", 1, 1000),
)
def tree(depth: int, children: int) -> Graph:
    """Vertices go by levels from the root, and the leaves come last. Each level is drawn as a ring."""
    widths = [children**level for level in range(depth + 1)]
    check_graph_size(sum(widths))
    turns = np.concatenate([(np.arange(width) + 0.5) / width for width in widths])
    radii = np.repeat(np.arange(depth + 1), widths) * max(1, widths[-1] / 2 / np.pi / max(1, depth))
    positions = np.column_stack([-np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)]) * radii[:, None]
    heads = np.arange(1, len(turns))
    return _graph(len(turns), np.column_stack([(heads - 1) // children, heads]), np.round(positions, 4) + 0.0)


@_generator(
    "random",
    "Random",
    7,
    Graph,
    _how_many("vertices", 10, 1, 100_000),
    Parameter("chance", float, 0.3, "The chance that a pair of vertices is an edge.", 0, 1, symbol="p"),
    SEED,
)
def random_graph(vertices: int, chance: float, seed: int) -> Graph:
    """G(n, p), in time that grows with its edges and not with its pairs."""
    rng, pairs = np.random.default_rng(seed), math.comb(vertices, 2)
    edges = int(rng.binomial(pairs, chance))
    check_graph_size(vertices, edges)
    chosen = np.sort(rng.choice(pairs, edges, replace=False))
    firsts = np.arange(vertices) * (np.arange(vertices) - 1) // 2  # of the pairs with each larger end
    heads = np.searchsorted(firsts, chosen, side="right") - 1
    return _scattered(vertices, np.column_stack([chosen - firsts[heads], heads]))


@_generator(
    "regular",
    "Random regular",
    8,
    Graph,
    _how_many("vertices", 10, 1, 100_000),
    Parameter("degree", int, 3, "The number of edges at each vertex.", 0, 20),
    SEED,
)
def random_regular(vertices: int, degree: int, seed: int) -> Graph:
    """A random graph in which every vertex has the same degree."""
    import networkx as nx

    if degree >= vertices or vertices * degree % 2:
        raise InputError(
            "the degree must be less than the number of vertices, and one of the two must be even"
        )
    if vertices * degree > 2 * _MOST_REGULAR_EDGES:
        raise InputError(f"a random regular graph may have at most {_MOST_REGULAR_EDGES:,} edges")
    # Pairing up edges' ends rarely succeeds in a dense graph, so that is drawn as a sparse one's complement.
    sparse = nx.random_regular_graph(min(degree, vertices - 1 - degree), vertices, seed)
    graph = sparse if 2 * degree < vertices else nx.complement(sparse)
    return _scattered(vertices, sorted(map(sorted, graph.edges)))


def _scattered(size: int, ends: Any) -> Graph:
    return _graph(size, ends, _circle(size) if size <= _MOST_ON_A_CIRCLE else None)


def _random_formula(form: Any, variables: int, clauses: int, width: int, seed: int) -> Formula:
    if width > variables:
        raise InputError("a clause cannot be wider than the number of variables")
    if clauses * width > _MOST_LITERALS:
        raise InputError(f"a random formula may have at most {_MOST_LITERALS:,} literals")
    rng = np.random.default_rng(seed)
    chosen = np.empty((clauses, width), np.int32)
    for column, top in enumerate(range(variables - width + 1, variables + 1)):  # Floyd's sampling
        drawn = rng.integers(1, top, clauses, endpoint=True)
        chosen[:, column] = np.where((chosen[:, :column] == drawn[:, None]).any(axis=1), top, drawn)
    literals = np.sort(chosen, axis=1) * rng.choice(np.array([-1, 1], np.int32), chosen.shape)
    return Formula(form, variables, Rows.of_table(literals))


def _formula_parameters(clauses: int) -> tuple[Parameter, ...]:
    width = Parameter("width", int, 3, "The number of literals in each clause.", 1, 200)
    return _how_many("variables", 8, 1, 1_000_000), _how_many("clauses", clauses, 1, 1_000_000), width, SEED


@_generator("cnf", "Random CNF", 20, Formula, *_formula_parameters(12), growing=2)
def random_cnf(**settings: int) -> Formula:
    """A CNF of random clauses."""
    return _random_formula("cnf", **settings)


@_generator("dnf", "Random DNF", 21, Formula, *_formula_parameters(4), growing=2)
def random_dnf(**settings: int) -> Formula:
    """A DNF of random clauses."""
    return _random_formula("dnf", **settings)
