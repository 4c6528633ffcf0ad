"""What a weight function's own arithmetic proves of it: tables that it is the sum of, or a ceiling."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.models.custom.tracing import Traced

_PROBES = 67  # a batch whose size is unlikely to be that of any other axis
_MOST_VALUES, _VALUES_A_CALL = 2e8, 1 << 20
_ROUNDING = 1e-13


class Structure(NamedTuple):
    """Either is None where it could not be shown."""

    factors: Factors | None = None
    log_ceiling: float | None = None


def structure_of(log_weight: Callable[[Array], Array], sizes: Array) -> Structure:
    """Traces one call of the function. If each term reads at most two variables, it finds the tables."""
    probes = np.random.default_rng(0).integers(sizes, size=(_PROBES, len(sizes)))
    with suppress(Exception):  # it works on real arrays, so this means only that it cannot be traced
        if isinstance(traced := log_weight(Traced(probes.copy())), Traced):  # type: ignore[arg-type]
            factors = _tables(log_weight, sizes, traced.degree) if traced.degree <= 2 else None
            agrees = factors and np.allclose(factors.log_weight(probes), log_weight(probes), 1e-11, 1e-9)
            return Structure(factors if agrees else None, traced.ceiling)
    return Structure()


def _tables(log_weight: Callable[[Array], Array], sizes: Array, degree: float) -> Factors | None:
    """By differences, among the states in which at most two variables are not 0."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    starts = np.cumsum(sizes) - sizes
    values = np.arange(len(owners)) - starts[owners]
    moved = np.flatnonzero(values)
    if float(len(moved)) ** degree * len(sizes) > _MOST_VALUES:
        return None

    def weigh(*slots: Array) -> Array:
        logs, at_once = [np.empty(0)], max(1, _VALUES_A_CALL // len(sizes))
        for first in range(0, len(slots[0]), at_once):
            chosen = np.array([each[first : first + at_once] for each in slots])
            states = np.zeros((chosen.shape[1], len(sizes)), np.int64, order="F")
            states[np.arange(len(states)), owners[chosen]] = values[chosen]
            logs.append(np.array(log_weight(states), float))
        return np.concatenate(logs)

    alone = weigh(np.arange(len(owners)))
    if not np.isfinite(alone).all():
        return None
    own = np.split(alone - alone[0] * (owners > 0), starts[1:])  # the first table keeps the constant
    tables: dict[tuple[int, ...], Array] = {(variable,): logs for variable, logs in enumerate(own)}
    if degree == 2:
        first, second = (moved[each] for each in np.nonzero(owners[moved, None] < owners[moved]))
        both = weigh(first, second)
        extra = both - alone[first] - alone[second] + alone[0]
        real = np.abs(extra) > _ROUNDING * np.abs(alone).max()
        for one, other, log in zip(first[real], second[real], extra[real], strict=True):
            scope = int(owners[one]), int(owners[other])
            tables.setdefault(scope, np.zeros(sizes[list(scope)]))[values[one], values[other]] = log
    return Factors.of_tables(list(tables), list(tables.values()))
