"""Determinantal point processes: a set S of items has weight det(L_S)."""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import number, plural
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, Problem, Statistic, sum_terms
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.engine.models.dpp.precise_kernel import (
    TOO_SINGULAR,
    Entry,
    Factor,
    gaussian_entries,
    given_entries,
    precise_factor,
)

MAX_ITEMS = 2000
FLAT = 1e-10  # unit vectors that come this near to a common subspace count as dependent
_FARTHEST = 1e100
_ROUNDING = 5e-6  # the asymmetry or negative eigenvalue, relative to the diagonal, that is forgiven
_DOUBTFUL_PIVOT = 1e-5
_DELICATE = 1e-3  # directions that come this near to a common subspace give a volume with few right digits


@MODELS.add
class Dpp(Problem):
    """L = D·B·Bᵀ·D, where D is diagonal and the rows of B, the items' `directions`, have length 1 or 0."""

    name = "dpp"
    title = "Point process (DPP)"
    summary = "A determinantal point process: sets have weight det(L_S), so similar items repel each other."
    rank = 55
    instance_type = Matrix
    parameters = (
        Parameter("k", int, None, "The size of every set. By default, any size.", 0, MAX_ITEMS),
        Parameter("bandwidth", float, None, "For points: the distance over which they repel.", 1e-100, 1e100),
        Parameter("scale", float, 1.0, "Multiplies L. More gives larger sets.", 1e-100, 1e100, (0.1, 20.0)),
    )
    noun = "set"
    log_ceiling = 0.0  # Hadamard's inequality
    repaired = False  # whether negative eigenvalues, left by rounding the entries, were dropped

    @classmethod
    def takes(cls, instance: object) -> bool:
        return isinstance(instance, Matrix | Points)

    def __init__(self, instance: Matrix | Points, **settings: Any):
        super().__init__(instance, **settings)
        self.k: int | None = self.settings["k"]
        self.positions = instance.positions if isinstance(instance, Points) else None
        size = len(instance.positions if isinstance(instance, Points) else instance.entries)
        if not 0 < size <= MAX_ITEMS:
            raise InputError(f"a DPP takes from 1 to {MAX_ITEMS:,} items, not {size:,}")
        names = instance.names if isinstance(instance, Matrix) else None
        self.variables, self.sizes = names or tuple(map(str, range(size))), np.full(size, 2)
        self.twins = np.arange(size)  # points in one place share a number
        self.precise_entry: Entry
        self.kernel = self._similarities(instance) if isinstance(instance, Points) else instance.entries
        if self.positions is None:
            self.precise_entry = given_entries(self.kernel, self.settings["scale"])
        if self.positions is None and self.settings["bandwidth"]:
            self.notes += ("The bandwidth is ignored, since the kernel is given.",)
        elif self.positions is None:
            self.parameters = self.parameters[::2]  # type: ignore[misc,assignment]
        self._cosines = self._checked_cosines()
        self.directions = _directions(self._cosines)
        self._require_semidefinite()
        self.log_qualities = log_of(self.kernel.diagonal()) + math.log(self.settings["scale"])
        self._own_logs = np.column_stack([np.zeros(size), self.log_qualities])
        self.statistic = self._natural_statistic()
        rank = self.directions.shape[1]
        self.weighing_work = 4e-9 * rank * min(rank, size if self.k is None else self.k) ** 2
        if self._is_delicate():
            self.weighing_work = 3e-5 * (self.k or size) ** 2
        self._note_rank()

    def _similarities(self, points: Points) -> Array:
        if np.abs(points.positions).max() > _FARTHEST:
            raise InputError(f"a coordinate may be at most {_FARTHEST:g} in size")
        x, y = points.positions.T
        distances, width = np.hypot(x - x[:, None], y - y[:, None]), self.settings["bandwidth"]
        if width is None:
            width = float(f"{spacing(points.positions, self.k or round(len(x) ** (2 / 3))):.2g}")
        self.notes += (f"L is the Gaussian kernel of bandwidth {width:g}.",)
        self.twins = np.unique(points.positions, axis=0, return_inverse=True)[1].ravel()
        self.precise_entry = gaussian_entries(points.positions, width, self.settings["scale"])
        return np.exp(-0.5 * np.minimum(distances / width, 100) ** 2)

    def _checked_cosines(self) -> Array:
        entries, names = np.asarray(self.kernel, float), self.variables
        if entries.shape[0] != entries.shape[1]:
            raise InputError("a kernel must be square, and this one is {} by {}".format(*entries.shape))
        for item in np.flatnonzero(entries.diagonal() < 0).tolist():
            cause = f"its diagonal entry for item {names[item]} is {entries[item, item]:g}"
            raise InputError(f"the kernel has a negative eigenvalue: {cause}")
        lengths = np.sqrt(entries.diagonal())
        bounds = np.outer(lengths, lengths)
        for row, column in np.argwhere(abs(entries - entries.T) > _ROUNDING * bounds)[:1]:
            there, back = (
                f"L[{names[i]}, {names[j]}] is {entries[i, j]:.10g}"
                for i, j in ((row, column), (column, row))
            )
            raise InputError(f"a kernel must be symmetric, but {there} and {back}")
        for row, column in np.argwhere(abs(entries) > bounds * (1 + _ROUNDING))[:1]:
            cause = f"the items {names[row]} and {names[column]} together would have a negative weight"
            raise InputError(
                f"the kernel has a negative eigenvalue, {number(np.linalg.eigvalsh(entries)[0], 3)}: {cause}"
            )
        cosines = np.divide(entries, bounds, out=np.zeros_like(entries), where=bounds > 0)
        return np.ascontiguousarray(cosines + cosines.T) / 2

    def _require_semidefinite(self) -> None:
        rebuilt = self.directions @ self.directions.T
        if self.positions is None and abs(rebuilt - self._cosines).max() > 1e-11:
            values, vectors = np.linalg.eigh(self._cosines)
            if values[0] < -_ROUNDING * values[-1]:
                least = np.linalg.eigvalsh(self.kernel)[0]
                advice = "; if rounding caused that, save it with more digits" if values[0] > -1e-3 else ""
                cause = f"the kernel has a negative eigenvalue, {number(least, 3)}"
                raise InputError(f"{cause}, so some sets would have a negative weight{advice}")
            kept = values > max(-4 * values[0], 1e-14 * values[-1])
            self.directions = _unit_rows(
                vectors[:, kept] * np.sqrt(values[kept]) * self._cosines.diagonal()[:, None]
            )
            rebuilt = self.directions @ self.directions.T
            self.repaired = True
            self.notes += ("Eigenvalues within rounding of 0 are read as 0.",)
        self.residual = self._cosines - rebuilt
        self._cosines = rebuilt

    def _natural_statistic(self) -> Statistic:
        size = len(self.variables)
        if self.k is None:
            return Statistic.summing("size", np.tile([0, 1], (size, 1)))
        if self.positions is None:
            name, counted = "chosen from the first half", 2 * np.arange(size) < size
        else:
            name, counted = (
                "chosen from the left half",
                self.positions[:, 0] <= np.median(self.positions[:, 0]),
            )
        return Statistic.summing(name, np.outer(counted, [0, 1]))

    def _note_rank(self) -> None:
        size, rank = self.directions.shape
        if self.k is None or self.k <= rank:
            return
        if self.positions is not None and self.k <= self.twins.max() + 1:
            cause = f"at this bandwidth, rounding cannot tell more than {plural(rank, 'point')} apart"
            raise InputError(f"{cause}; lower the bandwidth, or k from {self.k}")
        why = f"there are only {size}" if self.k > size else f"the kernel has rank {rank}"
        self.notes += (f"No set of {plural(self.k, 'item')} has any weight: {why}.",)

    def describe(self) -> str:
        items = plural(len(self.variables), "item" if self.positions is None else "point")
        return items if self.k is None else f"{items} · sets of {self.k:,}"

    def value_label(self, variable: int, value: int) -> str:
        return ("out", "in")[value]

    def unpinned_site_logs(self) -> Array:
        return self._own_logs

    def _log_volumes(self, states: Array) -> Array:
        """log det(B_S·B_Sᵀ), from the directions themselves where the quick way is in doubt."""
        logs, values = np.empty(len(states)), by_variable(states)
        least, most = (
            (0, self.directions.shape[1])
            if self.k is None
            else (self.k, min(self.k, self.directions.shape[1]))
        )
        _log_minors(self._cosines, least, most, values, logs)
        doubtful = np.flatnonzero(np.isnan(logs))
        sizes = states[doubtful].sum(axis=1)
        for size in np.unique(sizes).tolist():
            alike = doubtful[sizes == size]
            for rows in np.array_split(alike, 1 + len(alike) * size * most // 2_000_000):
                items = np.nonzero(states[rows])[1].reshape(len(rows), size)
                spans = np.linalg.svd(self.directions[items], compute_uv=False)
                logs[rows] = 2 * log_of(np.where(spans > FLAT, spans, 0)).sum(axis=1)
        return logs

    def weigh(self, states: Array) -> Array:
        if not self._is_delicate():
            return self._log_volumes(states) + sum_terms(self._own_logs, states)
        logs = np.full(len(states), -np.inf)
        for row in np.flatnonzero(self.is_possible(states)):
            items = np.flatnonzero(states[row]).tolist()
            if factor := precise_factor(self.precise_entry, items, [], 0, Budget()):
                logs[row] = factor.log_pinned
        return logs

    def _is_delicate(self) -> bool:
        """Whether the likely sets of points have volumes too small for floating point."""
        if self.positions is None:
            return False
        inside = [item for item, value in self.pins.items() if value]
        if inside and np.linalg.svd(self.directions[inside], compute_uv=False)[-1] < _DELICATE**1.5:
            return True
        if self.k is None:
            return bool(self.settings["scale"] > _DELICATE**-2)
        return bool(self.k and abs(self.directions[:, self.k - 1 :]).max(initial=0) < _DELICATE)

    def plainly_has_no_sets(self) -> bool:
        """Whether too few or too many items are left for k, or two points in one place are pinned in."""
        inside = self.twins[[item for item, value in self.pins.items() if value]]
        most = len(np.unique(np.delete(self.twins, [item for item, value in self.pins.items() if not value])))
        return len(np.unique(inside)) < len(inside) or not (self.k is None or len(inside) <= self.k <= most)

    def is_possible(self, states: Array) -> Array:
        if self.positions is None and not self._every_set_has_weight:
            return self._log_volumes(states) > -np.inf
        possible = np.full(len(states), True) if self.k is None else states.sum(1, dtype=np.int16) == self.k
        for place in np.flatnonzero(np.bincount(self.twins) > 1):
            possible &= states[:, self.twins == place].sum(axis=1) < 2
        return possible

    @cached_property
    def _every_set_has_weight(self) -> bool:
        size, rank = self.directions.shape
        return size == rank and np.linalg.eigvalsh(self._cosines)[0] > 1e-12

    def broken_constraint(self, state: Array) -> str:
        items = np.flatnonzero(state)
        if self.k not in (None, len(items)):
            return f"it has {plural(len(items), 'item')}, not {self.k:,}"

        def is_dependent(last: int) -> bool:
            spans = np.linalg.svd(self.directions[items[: last + 1]], compute_uv=False)
            return bool((spans > FLAT).sum() <= last)

        first = bisect_left(range(len(items) - 1), True, key=is_dependent)
        why = (
            "is a combination of the earlier ones"
            if self.kernel[items[first], items[first]]
            else "has weight 0"
        )
        return f"det(L_S) is 0, since item {self.variables[items[first]]} {why}"

    def remainder(self) -> tuple[Array, Array, float] | None:
        """The items that the pins leave possible, their directions square to those pinned in, and the
        log weight of the latter. None if that weight is 0.
        """
        items, values = self._pinned()
        inside, directions, log = items[values == 1], self.directions, 0.0
        if len(inside):
            _, spans, axes = np.linalg.svd(directions[inside])
            if (spans > FLAT).sum() < len(inside):
                return None
            directions = directions @ axes[len(inside) :].T
            log = float(2 * np.log(spans).sum() + self.log_qualities[inside].sum())
        free = np.setdiff1d(np.flatnonzero(np.linalg.norm(directions, axis=1) > FLAT), items)
        return free, directions[free], log

    def precise_remainder(self, budget: Budget) -> tuple[Array, Factor] | None:
        """The items that the pins leave, and a precise factor of their kernel. None if no set has weight."""
        if self.plainly_has_no_sets():
            return None
        inside = [item for item, value in self.pins.items() if value]
        free = np.setdiff1d(np.flatnonzero(~np.isin(self.twins, self.twins[inside])), list(self.pins))
        wanted = None if self.k is None else self.k - len(inside)
        if factor := precise_factor(self.precise_entry, inside, free.tolist(), wanted, budget):
            return free, factor
        if self.positions is not None:  # distinct points always have some weight
            raise OutOfReach(TOO_SINGULAR)
        return None

    def find_state(self, budget: Budget) -> Array | None:
        from scipy.linalg import qr

        if remainder := self.remainder():
            state, (free, directions, _) = np.zeros(len(self.variables), self.dtype), remainder
            state[list(self.pins)] = list(self.pins.values())
            if self.k is not None and len(free):
                state[free[qr(directions.T, mode="r", pivoting=True)[1][: max(0, self.k - state.sum())]]] = 1
            if self.log_weight(state)[0] > -np.inf:
                return state
        if self.repaired or self.precise_remainder(budget) is None:
            return None
        raise OutOfReach(TOO_SINGULAR)

    def shown_matrix(self) -> ShownMatrix:
        rows, columns = np.nonzero(self.kernel)
        total = "det(I + L) adds them all up" if self.k is None else f"the sets have {plural(self.k, 'item')}"
        sentence = f"A set's weight is the determinant of its own rows and columns; {total}."
        values = self.kernel[rows, columns] * self.settings["scale"]
        return ShownMatrix("Kernel L", sentence, self.variables, rows, columns, values, principal=True)


def spacing(positions: Array, number: int) -> float:
    """About how far apart so many of the points are, when each is as far as can be from those before."""
    gaps, found = np.hypot(*(positions - positions[0]).T), 1.0
    for _ in range(max(1, number - 1)):
        found = float(gaps.max()) or found
        gaps = np.minimum(gaps, np.hypot(*(positions - positions[gaps.argmax()]).T))
    return found


def _directions(cosines: Array) -> Array:
    """A Cholesky factor with pivoting, which stops where rounding is all that is left."""
    from scipy.linalg.lapack import dpstrf

    factor, pivots, rank, _ = dpstrf(cosines, tol=2e-15 * (len(cosines) + 8), lower=1)
    return _unit_rows(np.tril(factor)[np.argsort(pivots), :rank])


def _unit_rows(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)


@kernel
def _log_minors(cosines: Array, least: int, most: int, values: Array, logs: Array) -> None:
    """By Gaussian elimination. A set whose pivots get small is left as NaN."""
    items, minor = np.empty(len(values) + 1, np.uint32), np.empty((most, most))
    for sample in range(len(logs)):
        size, log = 0, 0.0
        for item in range(len(values)):
            items[size] = item
            size += values[item, sample] & 1
        if not least <= size <= most:
            logs[sample] = -np.inf
            continue
        for row in range(size):
            for column in range(row + 1):
                minor[row, column] = cosines[items[row], items[column]]
        for last in range(size - 1, -1, -1):
            pivot = minor[last, last]
            if pivot < _DOUBTFUL_PIVOT:
                log = np.nan
                break
            log += math.log(pivot)
            for row in range(last):
                factor = minor[last, row] / pivot
                for column in range(row + 1):
                    minor[row, column] -= factor * minor[last, column]
        logs[sample] = log
