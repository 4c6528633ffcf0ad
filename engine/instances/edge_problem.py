"""What the models whose states are sets of edges share."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.instances.graph import Graph, edge_names
from tallyscope.engine.instances.graph_problem import GraphProblem

DIRECTED = Parameter("directed", bool, None, "Whether edges are arcs. By default, as the file says.")
WEIGHTED = Parameter("weighted", bool, False, "Whether a state's weight is the product of its edges'.")
_TYPED = str.maketrans({"–": "-", "→": "->"})


class EdgeProblem(GraphProblem):
    """A variable for each edge in order, loops included. Parallel ones are a–b, a–b#2 and so on."""

    weighted = False

    def read_edges(self, directed: bool | None) -> None:
        """Set `shape`, `notes` and `variables`. None takes directions as the instance has them."""
        self.shape, self.notes = self.instance.read_as(
            bool(self.instance.directed if directed is None else directed)
        )
        self.variables = edge_names(self.shape)
        as_given = replace(DIRECTED, default=bool(self.instance.directed))
        self.parameters = tuple(as_given if each is DIRECTED else each for each in self.parameters)  # type: ignore[misc]

    def index_of(self, variable: Hashable) -> int:
        """An edge may also be named by the pair of its ends, as networkx does."""
        if isinstance(variable, tuple):
            variable = ("→" if self.shape.directed else "–").join(map(str, variable))
        if isinstance(variable, str) and variable in self._spellings:
            return self._spellings[variable]
        return super().index_of(variable)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """Names as a keyboard has them, a-b or a->b, and undirected ones from either end."""
        turned = (
            () if self.shape.directed else edge_names(Graph(self.shape.vertices, self.shape.ends[:, ::-1]))
        )
        named = [*reversed(list(enumerate(turned))), *enumerate(self.variables)]
        return {name.translate(_TYPED): edge for edge, name in named} | {name: edge for edge, name in named}


class EdgeSet(EdgeProblem):
    """Each edge is out or in, and a loop is always out. `edge_weights` are all 1 unless they count."""

    def read_edges(self, directed: bool | None, weighted: bool = False) -> None:
        super().read_edges(directed)
        self.sizes = np.full(len(self.variables), 2)
        self.edge_weights: Array = np.ones(len(self.variables))
        given = self.shape.weights
        if given is not None and weighted:
            for edge in np.flatnonzero(~(np.isfinite(given) & (given >= 0))).tolist():
                cause = f"the edge {self.variables[edge]} has weight {given[edge]:g}"
                raise InputError(f"{cause}, and weights must be finite and not negative")
            self.edge_weights = given.astype(float)
            self.weighted = not np.isin(given, (0, 1)).all()
        elif weighted:
            self.notes += ("The graph has no weights, so each edge has weight 1.",)
        elif given is not None and (given != 1).any() and WEIGHTED in self.parameters:
            self.notes += ("Edge weights are ignored; set weighted to count them.",)
        if (loops := self.shape.ends[:, 0] == self.shape.ends[:, 1]).any():
            self.edge_weights[loops] = 0
            self.notes += ("Loops are ignored.",)

    def value_label(self, variable: int, value: int) -> str:
        return ("out", "in")[value]
