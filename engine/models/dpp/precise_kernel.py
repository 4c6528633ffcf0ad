"""A DPP's kernel, factorised in decimals with as many digits as it needs.

A Cholesky factor with pivoting is a well-conditioned matrix times a diagonal one. Rounded to floats,
it therefore still holds the smallest eigenvalues to full relative accuracy. It costs items × rank².
"""

import math
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach

Entry = Callable[[int, int], Decimal]
_DIGITS = (72, 216, 648)
_NEGLIGIBLE = Decimal("1e-13")  # the share of the count that may be left out
_WIDEST_LOG_RANGE = 600.0  # of a factor's columns, within that of floats
TOO_SINGULAR = "the kernel is too nearly singular; lower the bandwidth, the scale or k"


class Factor(NamedTuple):
    """What the pinned items leave of L is exp(log_unit) × features · featuresᵀ."""

    features: Array
    log_unit: float
    log_pinned: float


def gaussian_entries(positions: Array, bandwidth: float, scale: float) -> Entry:
    """L from the points themselves, since its entries as floats have already lost too much."""
    x, y = ([*map(Decimal, axis)] for axis in positions.T.tolist())
    width, factor = Decimal(bandwidth), Decimal(scale)
    return lambda i, j: factor * (((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2) / (-2 * width * width)).exp()


def given_entries(kernel: Array, scale: float) -> Entry:
    """L from a matrix, made symmetric."""
    return lambda i, j: Decimal(scale) * (Decimal(float(kernel[i, j])) + Decimal(float(kernel[j, i]))) / 2


def precise_factor(
    entry: Entry, inside: Sequence[int], free: Sequence[int], wanted: int | None, budget: Budget
) -> Factor | None:
    """For sets of the items inside and `wanted` free ones, or any number. None if no digits show a weight."""
    found = None
    for digits in _DIGITS:
        with localcontext(Context(prec=digits)):
            found, settled = _factorise(entry, [*inside, *free], len(inside), wanted, digits, budget)
        if settled:
            break
    return found


def _factorise(
    entry: Entry, items: list[int], pinned: int, wanted: int | None, digits: int, budget: Budget
) -> tuple[Factor | None, bool]:
    """The factor, and whether more digits would change nothing."""
    left = np.array([entry(item, item) for item in items], object)
    noise, least_pinned = left * Decimal(10) ** -(digits // 2), left * Decimal(10) ** -(digits // 3)
    columns, roots, open_ = np.empty((len(items), 0), object), list[Decimal](), np.full(len(items), True)
    negligible = _NEGLIGIBLE / max(1, len(items)) if wanted is None else Decimal(0)
    while open_.any() and not (len(roots) == pinned and wanted == 0):
        pinning = len(roots) < pinned
        sizes = np.where(open_ & (left > (least_pinned if pinning else noise)), left, 0)
        pivot = int(sizes[: pinned if pinning else None].argmax())
        if sizes[pivot] <= (0 if pinning else negligible):
            break
        rows = np.flatnonzero(open_)
        budget.spend(len(rows) * (2e-7 * len(roots) + 3e-5) * (digits / _DIGITS[0]) ** 2)
        roots.append(left[pivot].sqrt())
        column = np.full(len(items), Decimal(0))
        column[rows] = [entry(items[row], items[pivot]) for row in rows]
        column[rows] = (column[rows] - columns[rows] @ columns[pivot]) / roots[-1]
        columns, left, open_[pivot] = np.column_stack([columns, column]), left - column * column, False
        if wanted and len(roots) == pinned + wanted:
            negligible = _NEGLIGIBLE * roots[-1] ** 2 / len(items) ** 3
    if len(roots) < pinned + (wanted or 0):
        return None, False
    own = roots[pinned:] or [Decimal(1)]
    if (own[0] / own[-1]).ln() > _WIDEST_LOG_RANGE:
        raise OutOfReach(TOO_SINGULAR)
    unit = (own[0] * own[-1]).sqrt()
    features = (columns[pinned:, pinned:] / unit).astype(float)
    log_pinned = 2 * float(math.prod(roots[:pinned], start=Decimal(1)).ln())
    settled = wanted == 0 or bool((noise[open_] <= negligible).all())
    return Factor(features, 2 * float(unit.ln()), log_pinned), settled
