"""What a weight function's arithmetic proves: that it is a sum of tables, or a constraint on one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.models.custom.tracing import Traced

_PROBES = 67  # a batch whose size is unlikely to be that of any other axis
_MOST_VALUES, _VALUES_A_CALL = 2e8, 1 << 20
_ROUNDING, _LARGEST = 1e-14, 1e6  # differences of larger logarithms would lose the sixth figure


class Structure(NamedTuple):
    """Either is None where it could not be shown."""

    factors: Factors | None = None
    site_logs: Array | None = None  # where each possible state's log weight is a sum of these


def structure_of(log_weight: Callable[[Any], Any], sizes: Array) -> Structure:
    """Traces one call of the function, and then finds any tables by weighing states."""

    def unconstrained(states: Array) -> Array:
        allowed = log_weight(Traced(states)).allowed
        return np.broadcast_to(allowed.entries if isinstance(allowed, Traced) else allowed, len(states))

    probes = np.random.default_rng(0).integers(sizes, size=(_PROBES, len(sizes)))
    try:
        traced = log_weight(Traced(probes.copy()))
    except Exception:  # it works on real arrays, so this means only that it cannot be traced
        return Structure()
    if not (isinstance(traced, Traced) and np.allclose(traced.entries, log_weight(probes.copy()))):
        return Structure()
    if (degree := max([traced.degree, *traced.spilt])) <= 2:
        return Structure(_factors(log_weight, sizes, degree, probes))
    allowed = traced.allowed
    separable = (
        max([allowed.degree, *traced.spilt]) <= 1 if isinstance(allowed, Traced) else np.isscalar(allowed)
    )
    if not (own := separable and _factors(unconstrained, sizes, 1, probes)):
        return Structure()
    table = np.full((len(sizes), max(2, sizes.max())), -np.inf)
    table[np.arange(table.shape[1]) < sizes[:, None]] = own.logs
    return Structure(site_logs=table)


def _factors(
    log_weight: Callable[[Array], Array], sizes: Array, degree: float, probes: Array
) -> Factors | None:
    """By differences, among the states in which at most two variables are not 0.

    None if those are too many, or if rounding spoils the tables on the probes.
    """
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
    if not (np.abs(alone) < _LARGEST).all():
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
    factors = Factors.of_tables(list(tables), list(tables.values()))
    return (
        factors if np.allclose(factors.log_weight(probes), log_weight(probes.copy()), 1e-11, 1e-9) else None
    )
