"""Markov networks: a product of tables, from a file or from one typed table φ on a graph's edges."""

import re
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_of, offsets
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.capabilities import MAY_BE_REDUCIBLE
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.network import MAX_VALUES, Network
from tallyscope.engine.models.spins.tables import TableProblem, largest_log

_MOST_SLOTS = 50_000_000
_ENTRY = Parameter("each weight", float, 1.0, "", 0, 1e300)


@MODELS.add
class MarkovNetwork(TableProblem):
    """A weight that is a product of tables, each on a few variables."""

    name = "markov-network"
    title = "Markov network"
    summary = "A product of tables: those of a UAI or BIF file, or a typed table φ on each edge of a graph."
    rank = 24
    parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "phi",
            str,
            "2 1; 1 2",
            "An edge's weight, with a row for each value of its first end. A semicolon ends a row.",
            symbol="φ",
        ),
        Parameter("psi", str, "", "A vertex's own weight for each value. If empty, all are 1.", symbol="ψ"),
    )

    def __init__(self, instance: Any, **settings: Any):
        source: Graph | Network = instance
        if isinstance(source, Network):
            self.parameters = ()  # type: ignore[misc]
        super().__init__(instance, **settings)
        self._labels = source.labels if isinstance(source, Network) else None
        self.named_values = bool(self._labels)
        if isinstance(source, Network):
            self.variables = source.names or tuple(f"x{number}" for number in range(len(source.sizes)))
            self.sizes = source.sizes
            self._take_tables(source)
        else:
            self.shape, self.notes = source.read_as(directed=False)
            self.variables = source.vertices
            self._take_phi()
        self.weighted = not np.isin(np.append(self._factors.logs, self._own_logs), (0, -np.inf)).all()
        counted = "variables not at their first value" if self._labels else "variables not 0"
        self.statistic = Statistic.summing(counted, np.tile(self.values > 0, (len(self.sizes), 1)))

    @classmethod
    def takes(cls, instance: object) -> bool:
        return isinstance(instance, Graph | Network)

    def value_label(self, variable: int, value: int) -> str:
        labels = self._labels[variable] if self._labels else ()
        return labels[value] if 0 <= value < len(labels) else str(value)

    @cached_property
    def second_label(self) -> str:
        alike = not self._labels or len({labels[1:] for labels in self._labels}) == 1
        return self.value_label(0, 1) if alike else "at the second value"

    def parse_value(self, variable: int, given: Any) -> int:
        """Where values have labels, text and truth values mean only those: “1” is not the second value."""
        if not self._labels or not isinstance(given, str | bool):
            return super().parse_value(variable, given)
        labels, text = self._labels[variable], str(given).strip()
        alike = [label for label in labels if label.casefold() == text.casefold()]
        if text not in labels and len(alike) != 1:
            raise unknown_name(f"value of {self.variables[variable]}", text, labels)
        return labels.index(text if text in labels else alike[0])

    def _blank_logs(self) -> Array:
        if len(self.sizes) * self.width > _MOST_SLOTS:
            raise InputError(f"variables × the most values of one may be at most {_MOST_SLOTS:,}")
        return np.zeros((len(self.sizes), self.width))

    def _take_tables(self, network: Network) -> None:
        """Tables of one variable become its own weights, which samplers draw from directly."""
        self._own_logs, self.log_ceiling = self._blank_logs(), 0.0
        logs, sizes, start = log_of(network.tables), self.sizes.tolist(), 0
        scopes, strides, tables = [], [], []
        for scope in network.scopes.lists():
            steps = [1]
            for variable in reversed(scope):
                steps.append(steps[-1] * sizes[variable])
            table, start = logs[start : start + steps[-1]], start + steps[-1]
            if len(scope) == 1:
                self._own_logs[scope[0], : len(table)] += table
            else:
                scopes.append(scope)
                strides += steps[-2::-1]
                tables.append(table)
                self.log_ceiling += largest_log(table)
        starts = offsets([len(table) for table in tables])[:-1]
        self._factors = Factors(
            Rows.of(scopes), np.array(strides, np.int64), starts, np.concatenate([[], *tables])
        )

    def _take_phi(self) -> None:
        log_phi = log_of(typed_table(self.settings["phi"]))
        spins = len(log_phi)
        if not 0 < spins <= MAX_VALUES or log_phi.shape != (spins, spins):
            raise InputError("φ must be a square table, such as “2 1; 1 2”")
        log_psi = log_of(typed_table(self.settings["psi"])).ravel()
        if len(log_psi) not in (0, spins):
            raise InputError(f"ψ needs {plural(spins, 'weight')}, one for each row of φ")
        if not np.array_equal(log_phi, log_phi.T):
            self.notes = ("φ is not symmetric, so the order of each edge's ends matters.",)
            self.shape = self.instance
        self.sizes, self.width = np.full(len(self.variables), spins), max(2, spins)
        self._own_logs = self._blank_logs()
        self._own_logs[:, : len(log_psi)] = log_psi
        self._put_on_edges(log_phi)

    @cached_property
    def shape(self) -> Graph:  # type: ignore[override]
        """Of a file's network: variables are neighbours if a table holds both."""
        pairs = {pair for scope in self._factors.scopes.lists() for pair in combinations(sorted(scope), 2)}
        return Graph(self.variables, np.array(sorted(pairs), np.int32).reshape(-1, 2), directed=False)

    def describe(self) -> str:
        source: Graph | Network = self.instance
        if isinstance(source, Network):
            return f"{plural(len(self.sizes), 'variable')} · {plural(source.scopes.size, 'table')}"
        return super().describe()

    def _constraints(self) -> Encoding:
        factors, forbidden = self._factors, []
        require_memory(50 * len(self.sizes) * self.width**2)
        for start, scope in zip(factors.offsets.tolist(), factors.scopes.lists(), strict=True):
            shape = self.sizes[scope]
            zeros = np.argwhere(factors.logs[start : start + shape.prod()].reshape(shape) == -np.inf)
            forbidden += (zeros + np.array(scope, np.int64) * self.width).tolist()
            require_memory(300 * len(forbidden))
        return Encoding.of_values(self.sizes, self.width, Rows.of(forbidden))

    def single_site_caution(self) -> str | None:
        return None if np.isfinite(self._factors.logs).all() else MAY_BE_REDUCIBLE


def typed_table(text: str) -> Array:
    """Rows end at a semicolon, a line's end or a bracket, so [[2, 1], [1, 2]] will do."""
    rows = [re.findall(r"[^\s,&[(]+", row) for row in re.split(r"[;\n\])]|\\\\", text)]
    table = [[_ENTRY.parse(entry) for entry in row] for row in rows if row]
    if len(set(map(len, table))) > 1:
        raise InputError("the table's rows differ in length")
    return np.array(table, np.float64)
