"""Spin systems: μ(x) = Π φ(x_u, x_v) over the edges, times a weight for each vertex's own spin."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_of
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.capabilities import MAY_BE_REDUCIBLE
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.instances.graph import Graph, distinct_pairs
from tallyscope.engine.instances.graph_problem import FUGACITY
from tallyscope.engine.models.spins.tables import TableProblem

_STRONGEST = 1e12
BETA = Parameter(
    "beta",
    float,
    0.3,
    "Inverse temperature: how strongly neighbours agree.",
    -1e3,
    1e3,
    (-1.0, 1.5),
    symbol="β",
)
WEIGHTED = Parameter(
    "weighted",
    bool,
    True,
    "Use the vertices' fields, and the edges' weights as couplings. Negative ones are dashed.",
)
COLOURS = Parameter("q", int, 3, "The number of colours.", 1, 127, symbol="Colours q")
COLOUR_NAMES = "blue", "green", "magenta", "olive", "lilac", "lime", "purple"  # as the window paints them


class SpinSystem(TableProblem):
    """A subclass gives the symmetric table log φ and the spins' own log weights."""

    field_spin: ClassVar[int] = 0  # the spin that a positive field favours

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        self.shape, self.notes = instance.read_as(directed=False)
        self.variables = instance.vertices
        self.log_phi, spin_logs = self._interaction()
        self.sizes, self.width = np.full(len(self.variables), len(spin_logs)), max(2, len(spin_logs))
        self.statistic = self._natural_statistic()
        self._own_logs = np.zeros((len(self.variables), self.width))
        self._own_logs[:, : len(spin_logs)] = spin_logs
        if instance.weights is None and instance.fields is None and not instance.offset:
            self.parameters = tuple(each for each in self.parameters if each is not WEIGHTED)  # type: ignore[misc]
        elif self.settings.get("weighted"):
            self._take_weights()
        self._put_on_edges(self.log_phi, self.couplings)
        tables = self.log_phi, spin_logs, self._own_logs, self._factors.logs
        self.weighted = not all(np.isin(logs, (0, -np.inf)).all() for logs in tables)

    def _take_weights(self) -> None:
        """A field acts as a coupling to one more vertex, whose spin is fixed."""
        graph, spins = self.shape, len(self.log_phi)
        given = (part for part in (graph.weights, graph.fields, graph.offset) if part is not None)
        if any(np.abs(part).max(initial=0) > _STRONGEST for part in given):
            raise InputError(f"a coupling or field may be at most {_STRONGEST:g} in size")
        self.couplings = graph.weights
        if graph.weights is not None:
            self.notes += ("The edges' weights are couplings. Turn off “weighted” to ignore them.",)
        if graph.fields is not None:
            self._own_logs[:, :spins] += np.outer(graph.fields, self.log_phi[self.field_spin])
        self._own_logs[:1] += self.settings["beta"] * graph.offset

    def describe(self) -> str:
        has_fields = self.settings.get("weighted") and self.shape.fields is not None
        return super().describe() + (" · fields" if has_fields else "")

    @abstractmethod
    def _interaction(self) -> tuple[Array, Array]: ...

    def _natural_statistic(self) -> Statistic:
        return self._counting("vertices of value 0", 0)

    def _counting(self, name: str, spin: int) -> Statistic:
        return Statistic.summing(name, np.tile(self.values == spin, (len(self.variables), 1)))

    def _constraints(self) -> Encoding:
        links = distinct_pairs(self.links)[0]
        clashes = np.argwhere(self.log_phi == -np.inf)
        require_memory(100 * (len(links) * len(clashes) + len(self.variables) * self.width**2))
        pairs = (links[:, None, :] * self.width + clashes).reshape(-1, 2)
        return Encoding.of_values(self.sizes, self.width, Rows.of_table(pairs))

    def _guessed_state(self, site_logs: Array) -> Array:
        """Each vertex takes the lowest spin that fits so far, which may leave a clash."""
        allowed, fits = site_logs > -np.inf, self.log_phi > -np.inf
        state = allowed.argmax(axis=1)
        if fits[state[self.links[:, 0]], state[self.links[:, 1]]].all():
            return state
        neighbours, spins = self.shape.neighbours(), len(fits)
        for vertex in np.argsort(allowed.sum(axis=1), kind="stable").tolist():
            state[vertex] = allowed[vertex].argmax()
            allowed[neighbours.row(vertex), :spins] &= fits[state[vertex]]
        return state

    def broken_constraint(self, state: Array) -> str:
        """The edges are searched, not the tables, so that a loop is named too."""
        tails, heads = self.shape.ends.T
        for edge in np.flatnonzero(self.log_phi[state[tails], state[heads]] == -np.inf).tolist():
            ends = {int(vertex): int(state[vertex]) for vertex in self.shape.ends[edge]}
            return f"the edge {self.shape.edge_name(edge)} forbids {self.describe_values(ends)}"
        return super().broken_constraint(state)

    def single_site_caution(self) -> str | None:
        # A spin that fits beside every other one links all states.
        harmless = np.isfinite(self.log_phi).all(axis=1) & np.isfinite(
            self._own_logs[:, : len(self.log_phi)]
        ).all(axis=0)
        return None if harmless.any() else MAY_BE_REDUCIBLE

    def two_spins(self) -> tuple[Rows, Array] | None:
        alike = len(self.log_phi) == 2 and self.couplings is None
        return (self.shape.neighbours(), self.log_phi) if alike else None


@MODELS.add
class Ising(SpinSystem):
    """Two spins, with a coupling on each edge and a field on each vertex."""

    name = "ising"
    title = "Ising model"
    summary = "A spin of − or + on each vertex, with weight exp(β Σ w_uv s_u s_v + h Σ s_v)."
    rank = 20
    reads_fields = True
    field_spin = 1
    parameters = (
        BETA,
        Parameter("field", float, 0.0, "The pull towards +.", -1e3, 1e3, (-1.0, 1.0), symbol="h"),
        WEIGHTED,
    )

    def _interaction(self) -> tuple[Array, Array]:
        signs = np.array([-1.0, 1.0])
        return self.settings["beta"] * np.outer(signs, signs), self.settings["field"] * signs

    def _natural_statistic(self) -> Statistic:
        return self._counting("spins up", 1)

    def value_label(self, variable: int, value: int) -> str:
        return "−+"[value]


class Coloured(SpinSystem):
    """Its spins are colours. Two are drawn as faint and bold, and many have no names; those go by number."""

    def value_label(self, variable: int, value: int) -> str:
        return COLOUR_NAMES[value] if 2 < self.width <= len(COLOUR_NAMES) else str(value)

    def _natural_statistic(self) -> Statistic:
        first = self.value_label(0, 0)
        return self._counting(f"{first} vertices" if first in COLOUR_NAMES else "vertices of colour 0", 0)


@MODELS.add
class Potts(Coloured):
    """q spins, with a weight for each edge whose ends agree."""

    name = "potts"
    title = "Potts model"
    summary = "One of q colours on each vertex, with weight exp(β Σ w_uv) over agreeing edges."
    rank = 21
    reads_fields = True
    parameters = (BETA, COLOURS, WEIGHTED)

    def _interaction(self) -> tuple[Array, Array]:
        return self.settings["beta"] * np.eye(self.settings["q"]), np.zeros(self.settings["q"])


@MODELS.add
class Colorings(Coloured):
    """Proper colourings, all of one weight."""

    name = "colorings"
    title = "Colourings"
    summary = "Ways to give each vertex one of q colours so that neighbours differ."
    rank = 22
    parameters = (COLOURS,)
    noun = "colouring"

    def _interaction(self) -> tuple[Array, Array]:
        return log_of(1 - np.eye(self.settings["q"])), np.zeros(self.settings["q"])

    def single_site_caution(self) -> str | None:
        if self.settings["q"] >= (enough := self._enough_colours):
            return None
        return f"with fewer than {enough} colours, changing one vertex at a time may not reach every state"

    def may_hide_modes(self) -> bool | None:
        return False if self.settings["q"] >= self._enough_colours else None

    @property
    def _enough_colours(self) -> int:
        """With so many, every vertex always has another colour to move to."""
        return int(self.shape.neighbours().lengths.max(initial=0)) + 2


@MODELS.add
class IndependentSets(SpinSystem):
    """The hard-core model at fugacity λ."""

    name = "independent-sets"
    title = "Independent sets"
    summary = "Sets of vertices with no edge inside, each with weight λ^size: the hard-core model."
    rank = 23
    parameters = (FUGACITY,)
    noun = "set"

    def _interaction(self) -> tuple[Array, Array]:
        return log_of(np.array([[1, 1], [1, 0]])), log_of([1, self.settings["fugacity"]])

    def _natural_statistic(self) -> Statistic:
        return self._counting("size", 1)

    def value_label(self, variable: int, value: int) -> str:
        return ("out", "in")[value]
