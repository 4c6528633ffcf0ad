"""What the models on graphs share."""

from functools import cached_property
from typing import Any, ClassVar

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.instances.graph import Graph


class GraphProblem(Problem):
    """A model on a graph. `shape` is the instance as the model reads it."""

    instance_type = Graph
    attributes_help = "problem.graph is a networkx graph, and problem.edges lists its edges in order."
    instance: Graph
    shape: Graph
    couplings: Array | None = None  # each edge's signed strength, where those count and are not all 1
    reads_fields: ClassVar[bool] = False

    @cached_property
    def graph(self) -> Any:
        """The graph as the model reads it, for networkx."""
        return self.shape.to_networkx()

    @cached_property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The names of each edge's two ends."""
        names = self.shape.vertices
        return tuple((names[tail], names[head]) for tail, head in self.shape.ends.tolist())

    def describe(self) -> str:
        edges = plural(len(self.shape.ends), "arc" if self.shape.directed else "edge")
        return f"{plural(len(self.shape.vertices), 'vertex', 'vertices')} · {edges}"


FUGACITY = Parameter(
    "fugacity", float, 1.0, "Each member multiplies the weight by this.", 0, 1e100, (0.0, 5.0), symbol="λ"
)
