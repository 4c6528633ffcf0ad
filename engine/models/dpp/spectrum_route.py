"""A DPP's spectrum in floating point where its error is small, and from a precise factor elsewhere."""

import math
from collections.abc import Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import ALLOWED_ROUNDING, Count
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.dpp.dpp import Dpp
from tallyscope.engine.models.dpp.spectrum import (
    Spectrum,
    floating_reference,
    jacobi_eigenpairs,
    spectrum_work,
)

_ENTRY_ROUNDING = 1e-15
_WIDEST_DISAGREEMENT = 5e-3  # past it, a matrix's count turns on how its entries were rounded


@route("spectrum", rank=10)
def by_eigenvalues(problem: Problem, budget: Budget) -> Reference | None:
    """Refuses a kernel whose count it cannot give to six figures."""
    if not isinstance(problem, Dpp):
        return None
    budget.spend(spectrum_work(problem))
    floating = floating_reference(problem)
    if isinstance(floating, Spectrum):
        shift, error = _rounding(floating)
        if problem.repaired and abs(shift) + error < _WIDEST_DISAGREEMENT:
            floating.count = Count(floating.log_count, error=abs(shift) + error)
            return floating
        if error < ALLOWED_ROUNDING and not problem.repaired:
            floating.count = Count(floating.log_count + shift)
            return floating
    elif problem.repaired or problem.plainly_has_no_sets():
        return floating
    if not problem.repaired:
        precise = _precise_reference(problem, budget)
        near = math.isclose(precise.log_count, floating.log_count, abs_tol=_WIDEST_DISAGREEMENT)
        if near and isinstance(floating, Spectrum):  # its pins are far quicker
            floating.count = precise.count
            return floating
        if near or problem.positions is not None:
            return precise
    raise InputError("the count turns on the last digits of the kernel's entries; lower the scale or k")


def _rounding(spectrum: Spectrum) -> tuple[float, float]:
    """What the residual of the directions adds to the log count, to first order, and the error left.

    The log count is concave in the cosines, and its slope is the mean inverse of a set's own cosines.
    """
    problem = spectrum.problem
    inside = np.array([item for item, value in problem.pins.items() if value], int)
    others = np.setdiff1d(np.arange(len(problem.variables)), list(problem.pins))
    vectors = np.zeros((len(others), len(spectrum.log_values)))
    vectors[np.searchsorted(others, spectrum.free)] = spectrum.vectors
    with np.errstate(all="ignore"):  # an overflow is an error too large
        slopes, null_slope = (np.exp(logs) for logs in spectrum.log_slopes())
        slope = (vectors * slopes) @ vectors.T
        if len(slopes) < len(others):
            slope += null_slope * ((1 + _ENTRY_ROUNDING) * np.eye(len(others)) - vectors @ vectors.T)
        lengths = np.exp(problem.log_qualities[others] / 2)
        slope *= np.outer(lengths, lengths)
        if len(inside):  # through the Schur complement
            inverse = np.linalg.pinv(problem.directions[inside], 0)
            across = problem.directions[others] @ inverse
            mixed = -slope @ across
            slope = np.block([[slope, mixed], [mixed.T, inverse.T @ inverse - across.T @ mixed]])
        items = np.append(others, inside)
        terms = slope * problem.residual[np.ix_(items, items)]
        return float(terms.sum()), float(abs(terms).sum() ** 2 + _ENTRY_ROUNDING * np.linalg.norm(slope))


class PreciseSpectrum(Spectrum):
    """Each pin factorises the kernel again."""

    def __init__(self, problem: Dpp, free: Array, features: Array, log_unit: float, log_pinned: float):
        logs, vectors = jacobi_eigenpairs(features) if features.size else (np.empty(0), features)
        super().__init__(problem, free, vectors, log_pinned, (logs + log_unit, vectors))
        self.pin_work += features.size * (3e-5 + 1e-7 * len(logs))

    def pin(self, values: Mapping[int, int]) -> Reference:
        """The reference of problem.pin_at(values)."""
        return _precise_reference(self.problem.pin_at(values), Budget())


def _precise_reference(problem: Dpp, budget: Budget) -> Reference:
    if (remainder := problem.precise_remainder(budget)) is None:
        return no_states(problem, Spectrum.method)
    return PreciseSpectrum(problem, remainder[0], *remainder[1])
