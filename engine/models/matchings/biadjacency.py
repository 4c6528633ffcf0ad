"""A bipartite pairing as square matrices, whose permanents multiply to its count."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.models.matchings.pairing import Pairing


@dataclass(frozen=True, eq=False)
class Biadjacency:
    """Edge edges[i] of the pairing lies at cells[i] of the flattened matrix. The cells ascend."""

    order: int
    edges: Array
    cells: Array

    @classmethod
    def of(cls, pairing: Pairing, sides: Array, edges: Array) -> "Biadjacency":
        """For edges that have a perfect matching of their own vertices."""
        ends = pairing.ends[edges]
        ends = np.where(sides[ends[:, :1]], ends[:, ::-1], ends)
        (names, rows), (_, columns) = (np.unique(end, return_inverse=True) for end in ends.T)
        cells = rows * len(names) + columns
        ranks = np.argsort(cells, kind="stable")
        return cls(len(names), edges[ranks], cells[ranks])

    def matrix(self, weights: Array) -> Array:
        """Parallel edges add up."""
        entries = np.zeros(self.order**2, weights.dtype)
        np.add.at(entries, self.cells, weights[self.edges])
        return entries.reshape(self.order, self.order)

    def edges_at(self, rows: Array, weights: Array, generator: np.random.Generator) -> Array:
        """An edge for each column, given its row in each sample. Parallel edges are drawn by weight."""
        cells = rows * self.order + np.arange(rows.shape[1])
        firsts = np.searchsorted(self.cells, cells)
        if (np.diff(self.cells) > 0).all():
            return self.edges[firsts]
        own = weights[self.edges]
        running = np.cumsum(own / np.maximum(self.matrix(weights).ravel()[self.cells], 1e-300))
        targets = np.append(0, running)[firsts] + generator.random(cells.shape)
        lasts = np.searchsorted(self.cells, cells, "right") - 1
        return self.edges[np.minimum(np.searchsorted(running, targets, "right"), lasts)]


def blocks_of(trimmed: Pairing) -> list[Biadjacency] | None:
    """One for each component, or None if the graph is not bipartite."""
    components, sides = trimmed.parts
    if sides is None:
        return None
    labels, owners = np.unique(components[trimmed.ends[:, 0]], return_inverse=True)
    groups = Rows.grouping(owners, np.arange(len(owners)), len(labels))
    return [Biadjacency.of(trimmed, sides, groups.row(index)) for index in range(groups.size)]
