"""The permanent: the sum, over permutations, of the product of the entries that they pick."""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable, log_of
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import MODELS, Statistic, sum_terms
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem


@MODELS.add
class Permanent(PairingProblem):
    """Its pairing has the rows first, then the columns, and an edge for each entry that is not zero."""

    name = "permanent"
    title = "Permanent"
    summary = "Ways to pick one entry in each row and column, each weighing the product of its entries."
    rank = 10
    instance_type = Matrix
    noun = "permutation"
    by_edge = False
    is_bipartite = True
    instance: Matrix

    def __init__(self, instance: Matrix, **settings: Any):
        super().__init__(instance, **settings)
        entries, (order, columns) = instance.entries, instance.entries.shape
        if order != columns:
            shape = f"{plural(order, 'row')} and {plural(columns, 'column')}"
            raise InputError(f"a permanent needs a square matrix, and this one has {shape}")
        self.variables = instance.names or tuple(f"r{row}" for row in range(order))
        self.sizes = np.full(order, order)
        for row, column in np.argwhere(entries < 0)[:1].tolist():
            place = f"{self.vertex_name(row)} has {entries[row, column]:g} in column {column}"
            raise InputError(f"{place}, and weights must not be negative")
        self.weighted = not np.isin(entries, (0, 1)).all()
        self.statistic = Statistic.summing("fixed points", np.eye(order, self.width))
        self._own_logs = log_of(self.site_weights())
        places = np.argwhere(entries)
        rows, picked = np.ascontiguousarray(places.T)
        self.pairing = Pairing(
            2 * order, np.add(places, (0, order)), self._own_logs[rows, picked], rows, picked
        )
        for vertex in np.flatnonzero(self.pairing.totals(np.ones(len(rows))) == 0)[:1].tolist():
            self.notes = (f"The permanent is 0: {self.vertex_name(vertex)} holds only zeros.",)

    def describe(self) -> str:
        order, entries = len(self.variables), plural(len(self.pairing.ends), "entry", "entries")
        return f"{order}×{order} matrix · {entries} above 0"

    def vertex_name(self, vertex: int) -> str:
        order = len(self.variables)
        return f"row {self.variables[vertex]}" if vertex < order else f"column {vertex - order}"

    def site_weights(self) -> Array:
        return np.pad(self.instance.entries.astype(float), ((0, 0), (0, self.width - len(self.variables))))

    def unpinned_site_logs(self) -> Array:
        return self._own_logs

    def weigh(self, states: Array) -> Array:
        logs = sum_terms(self._own_logs, states)
        _rule_out_repeats(by_variable(states), np.full(self.width, -1), logs)
        return logs

    def broken_constraint(self, state: Array) -> str:
        uses = np.bincount(state)
        if uses.max() > 1:
            rows = listing([self.variables[row] for row in np.flatnonzero(state == uses.argmax())])
            return f"the rows {rows} share column {uses.argmax()}"
        row = int(self._own_logs[np.arange(len(state)), state].argmin())
        return f"{self.vertex_name(row)} has 0 in column {state[row]}"


@kernel
def _rule_out_repeats(columns: Array, last_user: Array, logs: Array) -> None:
    for sample in range(len(logs)):
        for row in range(len(columns)):
            column = np.uint32(columns[row, sample])
            if last_user[column] == sample:
                logs[sample] = -np.inf
            last_user[column] = sample
