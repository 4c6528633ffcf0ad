"""The event on which two distributions differ most. That difference is their total variation distance."""

from dataclasses import dataclass

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.verdict.views import View


@dataclass(frozen=True, eq=False)
class WorstEvent:
    """The event's cells, with its share of the samples and its exact probability."""

    members: Array  # a flag for each cell
    sampled: float
    exact: float

    @property
    def gap(self) -> float:
        """The total variation distance over the cells."""
        return self.sampled - self.exact


def worst_event(cells: View) -> WorstEvent:
    """The cells that were sampled too often, together with any samples that fell in no cell."""
    assert cells.chances is not None
    members = cells.counts > cells.chances * cells.samples
    inside = cells.samples - int(cells.counts[~members].sum())
    return WorstEvent(members, inside / max(1, cells.samples), float(cells.chances[members].sum()))
