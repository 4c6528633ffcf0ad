"""Regions to tile with dominoes."""

import numpy as np

from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.instances.generators import GENERATORS, Generator, grid
from tallyscope.engine.instances.graph import Graph


def aztec_diamond(order: int) -> Graph:
    """The squares of rows 2, 4, …, 2n, 2n, …, 2 wide. They have 2^(n(n+1)/2) tilings."""
    board = grid.make(2 * order, 2 * order)
    inside = np.abs(board.positions - (order - 0.5)).sum(axis=1) <= order
    ends = (np.cumsum(inside, dtype=np.int32) - 1)[board.ends[inside[board.ends].all(axis=1)]]
    return Graph(board.vertices[: inside.sum()], ends, None, False, board.positions[inside])


_ORDER = Parameter("order", int, 20, "Half the number of rows.", 1, 70)
GENERATORS.add(Generator("aztec-diamond", "Aztec diamond", 3, Graph, (_ORDER,), aztec_diamond))
