"""A Markov or Bayesian network, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.instance import INSTANCES, Instance

MAX_VALUES = 1_000  # of one variable of a network
MAX_TABLE_ENTRIES = 20_000_000  # of a whole network


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Network(Instance):
    """A product of non-negative tables. In each, the last variable of the scope changes fastest."""

    kind = "network"

    sizes: Array
    scopes: Rows
    tables: Array  # one after another
    names: tuple[str, ...] | None = None  # of the variables, distinct; otherwise x0, x1, …
    labels: tuple[tuple[str, ...], ...] | None = None  # of each variable's values, distinct

    def listed_tables(self) -> list[list[float]]:
        """Each factor's table as a flat list."""
        starts = offsets([int(self.sizes[scope].prod()) for scope in self.scopes.lists()])
        return [self.tables[start:stop].tolist() for start, stop in pairwise(starts)]

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Network":
        from tallyscope.engine.instances._saved import SavedNetwork

        return SavedNetwork.model_validate(saved).instance()

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"tables": self.listed_tables()}
