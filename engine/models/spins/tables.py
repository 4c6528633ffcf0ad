"""What the models whose weight is a product of small tables share."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import sum_terms
from tallyscope.engine.instances.graph_problem import GraphProblem

_MOST_ENTRIES = 50_000_000


class TableProblem(GraphProblem):
    """A subclass's constructor also sets `_factors`, and `_own_logs` for each variable's own table."""

    noun = "configuration"
    _factors: Factors
    _own_logs: Array

    @abstractmethod
    def _constraints(self) -> Encoding:
        """A clause against each zero of each table."""

    def _guessed_state(self, site_logs: Array) -> Array:
        return site_logs.argmax(axis=1)

    @cached_property
    def _encoding(self) -> Encoding:
        return self._constraints()

    def factors(self) -> Factors:
        return self._factors

    def encoding(self) -> Encoding | None:
        return self._encoding if np.isin(self._factors.logs, (0, -np.inf)).all() else None

    def unpinned_site_logs(self) -> Array:
        return self._own_logs

    def weigh(self, states: Array) -> Array:
        return self._factors.log_weight(states) + sum_terms(self._own_logs, states)

    @cached_property
    def _has_no_zero(self) -> bool:
        return bool(np.isfinite(self._factors.logs).all() and np.isfinite(self._own_logs).all())

    def is_possible(self, states: Array) -> Array:
        return np.ones(len(states), bool) if self._has_no_zero else super().is_possible(states)

    def find_state(self, budget: Budget) -> Array | None:
        table = self.site_logs()
        state = self._guessed_state(table).astype(self.dtype)
        if self.log_weight(state)[0] > -np.inf:
            return state
        return next((each.astype(self.dtype) for each in self._encoding.solutions(table, budget)), None)

    def broken_constraint(self, state: Array) -> str:
        for factor in np.flatnonzero(self._factors.entries(state) == -np.inf).tolist():
            scope = self._factors.scopes.row(factor).tolist()
            values = self.describe_values({variable: int(state[variable]) for variable in scope})
            return f"a table gives weight 0 to {values or 'every state'}"
        variable = int(self._own_logs[np.arange(len(state)), state].argmin())
        return f"{self.describe_values({variable: state[variable]})} has weight 0"

    def _put_on_edges(self, log_phi: Array, couplings: Array | None = None) -> None:
        """Give each edge of `shape` this table, times its coupling. A loop's goes into its vertex's own."""
        tails, heads = self.shape.ends.T
        loops = tails == heads
        if couplings is None:
            tables, table_of = log_phi[None], np.zeros(len(loops), np.int64)
        else:
            distinct, table_of = np.unique(couplings, return_inverse=True)
            if len(distinct) * log_phi.size > _MOST_ENTRIES:
                raise InputError(f"distinct weights × q² may be at most {_MOST_ENTRIES:,}")
            tables = distinct[:, None, None] * log_phi
        np.add.at(self._own_logs[:, : len(log_phi)], tails[loops], tables.diagonal(0, 1, 2)[table_of[loops]])
        self.links, table_of = self.shape.ends[~loops], table_of[~loops]
        strides = np.tile([len(log_phi), 1], len(self.links))
        self._factors = Factors(Rows.of_table(self.links), strides, table_of * log_phi.size, tables.ravel())
        self.log_ceiling = float(np.nan_to_num(tables.max(axis=(1, 2)), neginf=0.0)[table_of].sum())


def largest_log(logs: Array) -> float:
    """0 if every weight is zero, so that sums of these stay finite."""
    return float(logs.max()) if np.isfinite(logs).any() else 0.0
