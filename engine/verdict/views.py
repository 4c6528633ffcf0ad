"""The views through which samples are compared with the truth: each is a list of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.tally import Tally

CELLS, MARGINALS, STATISTIC, PAIRS = "cells", "marginals", "statistic", "pairs"
REPEATS, WITNESS = "repeats", "witness"  # judged and flagged like views, though they have no histogram
FAULT = "fault"  # bars that the witness chose, counted on later samples
QUANTITY = "quantity: "  # followed by "energy", or a further statistic's name


@dataclass(frozen=True, eq=False)
class View:
    """How many of `samples` possible samples fell in each event, beside its exact chance where known."""

    counts: Array
    chances: Array | None
    samples: int
    # What each event is: a cell's number, a statistic's value, a row of (variable, value), or a row
    # of (variable, value, variable, value).
    events: Array
    # The witness's views name themselves, and have rows of words under each bar.
    title: str = ""
    labels: Sequence[tuple[str, ...]] = ()
    source: str = ""  # the trusted samples whose shares stand in for exact chances, if any do


class Views:
    """The events that are watched for a problem: bars, marginals, pairs and the statistic's values."""

    def __init__(self, problem: Problem, truth: ExactSummary | None):
        self._truth = truth
        self._statistic_values = np.arange(problem.statistic.low, problem.statistic.high + 1)
        self.slots = np.empty(0, np.int64)
        if problem.tabulated:
            exists = np.arange(problem.width) < problem.sizes[:, None]
            exists[problem.sizes == 2, 0] = False  # the other value says the same
            if truth and truth.marginals is not None and problem.width > 8:
                exists &= truth.marginals > 0
            self.slots = np.flatnonzero(exists)
            variables, columns = np.divmod(self.slots, problem.width)
            self.values = np.column_stack([variables, problem.values[columns]])
        if truth and (pairs := truth.pairs):
            self._pair_events = np.hstack([pairs.slots[pairs.first], pairs.slots[pairs.second]])
            self._pair_places = pairs.first * len(pairs.slots) + pairs.second
            self._pair_chances = pairs.chances.ravel()[self._pair_places]

    def of(self, tally: Tally) -> dict[str, View]:
        """Each view's counts in a tally, beside their exact chances where those are known."""
        truth, views = self._truth, {}
        if truth and truth.cells:
            masses = truth.cells.masses
            views[CELLS] = View(tally.cell_counts.copy(), masses, tally.possible, np.arange(len(masses)))
        if len(self.slots):
            chances = truth.marginals.ravel()[self.slots] if truth and truth.marginals is not None else None
            views[MARGINALS] = View(
                tally.value_counts.ravel()[self.slots], chances, tally.possible, self.values
            )
        chances = truth.statistic if truth else None
        views[STATISTIC] = View(
            tally.statistic_counts.copy(), chances, tally.possible, self._statistic_values
        )
        if truth and truth.pairs:
            counts = tally.pair_counts.ravel()[self._pair_places]
            views[PAIRS] = View(counts, self._pair_chances, tally.pair_samples, self._pair_events)
        return views
