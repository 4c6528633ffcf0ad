"""The views through which samples are compared with the truth: each is a list of events."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.tally import Tally
from tallyscope.engine.run.truth import Truth

CELLS, MARGINALS, STATISTIC = "cells", "marginals", "statistic"


@dataclass(frozen=True, eq=False)
class View:
    """How many of `samples` fell in each event, beside the events' exact chances where known."""

    counts: Array
    chances: Array | None
    samples: int
    # What each event is: a cell's number, a statistic's value, or a row of (variable, value).
    events: Array


class Views:
    def __init__(self, problem: Problem, truth: Truth | None):
        self._truth = truth
        self._statistic_values = np.arange(problem.statistic.low, problem.statistic.high + 1)
        self._slots = np.empty(0, np.int64)
        if problem.discrete:
            exists = np.arange(problem.width) < problem.sizes[:, None]
            exists[problem.sizes == 2, 0] = False  # the other value says the same
            if truth and truth.marginals is not None and problem.width > 8:
                exists &= truth.marginals > 0
            self._slots = np.flatnonzero(exists)
            variables, columns = np.divmod(self._slots, problem.width)
            self._values = np.column_stack([variables, problem.values[columns]])

    def of(self, tally: Tally) -> dict[str, View]:
        truth, views = self._truth, {}
        if truth and truth.cells:
            masses = truth.cells.masses
            views[CELLS] = View(tally.cell_counts.copy(), masses, tally.samples, np.arange(len(masses)))
        if len(self._slots):
            chances = truth.marginals.ravel()[self._slots] if truth and truth.marginals is not None else None
            views[MARGINALS] = View(
                tally.value_counts.ravel()[self._slots], chances, tally.samples, self._values
            )
        chances = truth.statistic if truth else None
        views[STATISTIC] = View(tally.statistic_counts.copy(), chances, tally.samples, self._statistic_values)
        return views
