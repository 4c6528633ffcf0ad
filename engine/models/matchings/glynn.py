"""Glynn's formula: the permanent is the mean, over signs δ with δ₀ = 1, of Π δ_j × Π_i Σ_j δ_j a_ij.

The signs are split three ways: the first few run across vector lanes, the next few in a kernel's
outer loop, and the rest from call to call. Each row's sum is the sum of one table entry for each.

Order n costs n 2^(n−1) operations. A whole permanent is exact, and takes such a pass for every 50 bits. A
real one is refused if rounding could touch its sixth figure.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import ALLOWED_ROUNDING
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import inline, instruction, kernel

LARGEST_ORDER = 40
_LANE_BITS, _MIDDLE_BITS = 7, 12
_SLOTS = 8  # rows that are multiplied together before one reduction
_MODULUS_LIMIT = 2**50


def pass_work(order: int) -> float:
    """The nominal seconds of one sum over the signs."""
    return 2e-4 + 1.4e-10 * order * 2.0 ** (order - 1)


def gradient_work(order: int) -> float:
    """About how many seconds the permanent's gradient takes."""
    return 5 * pass_work(order)


def whole_permanent(entries: Array, log_bound: float, budget: Budget) -> int:
    """Every digit, for non-negative integers, from remainders that floats hold exactly."""
    order, groups = len(entries), _groups(entries.sum(axis=1).tolist())
    moduli: list[int] = []
    for candidate in count(_MODULUS_LIMIT - 1, -2):
        if all(math.gcd(candidate, other) == 1 for other in moduli):
            moduli.append(candidate)
        if sum(map(math.log, moduli)) > log_bound + 0.01:
            break
    budget.spend(len(moduli) * pass_work(order) * groups.size / order)
    value, product = 0, 1
    for modulus in moduli:
        total = sum(_signed_totals(entries, groups, modulus, np.zeros(1 << _LANE_BITS), budget))
        remainder = int(total) * pow(2, 1 - order, modulus)
        value += product * ((remainder - value) * pow(product, -1, modulus) % modulus)
        product *= modulus
    return value


def real_permanent(entries: Array, budget: Budget) -> float:
    """For a nearly doubly stochastic matrix, where no term exceeds 1 and so little cancels."""
    order = len(entries)
    budget.spend(pass_work(order))
    sizes = np.zeros(1 << _LANE_BITS)
    total = math.fsum(_signed_totals(entries, _groups([1] * order), 0, sizes, budget))
    # Each term is rounded about once a row. By van der Waerden's bound, a total that is much smaller
    # than exp(−order) means that the matrix was not balanced.
    error, total = 2**-53 * order * sizes.sum() / 2 ** (order - 1), total / 2 ** (order - 1)
    if not total > max(math.exp(-order - 1), error / ALLOWED_ROUNDING):
        raise OutOfReach("its weights are too uneven for floating point")
    return total


def entry_chances(entries: Array, budget: Budget) -> Array:
    """The share of the permanent that passes through each entry of a nearly doubly stochastic matrix."""
    order = len(entries)
    lane_signs, middle_signs, calls = _split(order, _MIDDLE_BITS - 2)
    lanes, middles = lane_signs.shape[1], middle_signs.shape[1]
    low = entries[:, :lanes] @ lane_signs.T
    middle = middle_signs @ entries[:, lanes : lanes + middles].T
    lane_parity, middle_parity = (
        lane_signs.prod(axis=1).astype(float),
        middle_signs.prod(axis=1).astype(float),
    )
    by_lane, by_middle, by_call = (
        np.zeros(low.shape),
        np.zeros(middle.shape),
        np.zeros((order, order - lanes - middles)),
    )
    for signs in calls:
        budget.check()
        shifted, found = low + (entries[:, lanes + middles :] @ signs)[:, None], np.empty(middle.shape)
        parity = middle_parity * signs.prod()
        _sum_minors(
            shifted,
            middle,
            lane_parity,
            parity,
            np.empty(low.shape),
            np.empty(len(lane_signs)),
            by_lane,
            found,
        )
        by_middle += found
        by_call += np.outer(found.sum(axis=0), signs)
    shares = entries * np.hstack([by_lane @ lane_signs, by_middle.T @ middle_signs, by_call])
    return shares / shares.sum(axis=1, keepdims=True)


def _groups(row_sums: list[int]) -> Array:
    """Rows in groups whose product is below every modulus. −1 pads a group, and stands for a factor of 1."""
    groups: list[list[int]] = [[]]
    for row, total in enumerate(row_sums):
        product = total * math.prod(row_sums[other] for other in groups[-1])
        if groups[-1] and (len(groups[-1]) == _SLOTS or 2 * product > _MODULUS_LIMIT):
            groups.append([])
        groups[-1].append(row)
    return np.array([group + [-1] * (_SLOTS - len(group)) for group in groups]).ravel()


def _signs(bits: int, numbers: Any) -> Array:
    return 1 - 2 * (np.asarray(numbers)[..., None] >> np.arange(bits) & 1)


def _split(order: int, most_middle_bits: int) -> tuple[Array, Array, Iterator[Array]]:
    """Every choice of the lanes' signs, of the middle ones and of the rest. The first sign is always 1."""
    lanes = min(order - 1, _LANE_BITS)
    middles = min(order - 1 - lanes, most_middle_bits, order // 2)
    rest = order - 1 - lanes - middles
    calls = (_signs(rest, number) for number in range(1 << rest))
    return _signs(lanes + 1, 2 * np.arange(1 << lanes)), _signs(middles, np.arange(1 << middles)), calls


def _signed_totals(
    entries: Array, groups: Array, modulus: int, sizes: Array, budget: Budget
) -> Iterator[Any]:
    """Numbers that add up to Glynn's sum: integers right modulo the modulus, or floats if that is 0.

    The sizes of the terms are added to `sizes`.
    """
    lane_signs, middle_signs, calls = _split(len(entries), _MIDDLE_BITS)
    lanes, middles = lane_signs.shape[1], middle_signs.shape[1]
    rows = np.where(groups[:, None] < 0, 0, entries[groups])

    def reduced(sums: Array) -> Array:
        large = modulus and np.abs(sums).max() > modulus // 2
        return np.array((sums + modulus // 2) % modulus - modulus // 2 if large else sums, float, order="C")

    low = rows[:, :lanes] @ lane_signs.T + (groups < 0)[:, None]
    middle = reduced(middle_signs @ rows[:, lanes : lanes + middles].T)
    lane_parity, middle_parity = lane_signs.prod(axis=1), middle_signs.prod(axis=1).astype(float)
    for signs in calls:
        budget.check()
        shifted, totals = (
            reduced(low + (rows[:, lanes + middles :] @ signs)[:, None]),
            np.zeros(len(lane_signs)),
        )
        _sum_products(shifted, middle, middle_parity, float(modulus), np.empty(len(totals)), totals, sizes)
        yield (totals.astype(entries.dtype) @ lane_parity * signs.prod()).item()


@instruction
def _fused(_: Any, first: Any, second: Any, third: Any) -> Any:
    """first × second + third, rounded once."""
    from numba import float64

    return float64(float64, float64, float64), lambda context, builder, signature, given: builder.fma(*given)


@inline
def _times(first: float, second: float, modulus: float, reciprocal: float) -> float:
    """The product's remainder, exactly, between −modulus and modulus. With a modulus of 0, the product."""
    rounded = first * second
    return _fused(-np.rint(rounded * reciprocal), modulus, rounded) + _fused(first, second, -rounded)


@kernel
def _sum_products(
    low: Array, middle: Array, parity: Array, modulus: float, products: Array, totals: Array, sizes: Array
) -> None:
    reciprocal = 1.0 / modulus if modulus else 0.0
    for step in range(len(middle)):
        for lane in range(len(totals)):
            products[lane] = parity[step]
        for row in range(0, len(low), _SLOTS):
            a, b, c, d = (
                middle[step, row],
                middle[step, row + 1],
                middle[step, row + 2],
                middle[step, row + 3],
            )
            e, f, g, h = (
                middle[step, row + 4],
                middle[step, row + 5],
                middle[step, row + 6],
                middle[step, row + 7],
            )
            for lane in range(len(totals)):
                left = (
                    (low[row, lane] + a)
                    * (low[row + 1, lane] + b)
                    * ((low[row + 2, lane] + c) * (low[row + 3, lane] + d))
                )
                right = (
                    (low[row + 4, lane] + e)
                    * (low[row + 5, lane] + f)
                    * ((low[row + 6, lane] + g) * (low[row + 7, lane] + h))
                )
                products[lane] = _times(products[lane], left * right, modulus, reciprocal)
        for lane in range(len(totals)):
            total = totals[lane] + products[lane]
            sizes[lane] += abs(products[lane])
            totals[lane] = _fused(-np.rint(total * reciprocal), modulus, total)


@kernel
def _sum_minors(
    low: Array,
    middle: Array,
    lane_parity: Array,
    middle_parity: Array,
    others: Array,
    running: Array,
    by_lane: Array,
    by_middle: Array,
) -> None:
    """Each term with one row's sum left out, added up for each lane and for each middle step."""
    ones = np.ones(len(running))
    for step in range(len(middle)):
        for lane in range(len(running)):
            running[lane] = lane_parity[lane] * middle_parity[step]
        for row in range(len(low)):
            shift = middle[step, row]
            for lane in range(len(running)):
                others[row, lane] = running[lane]
                running[lane] *= low[row, lane] + shift
        for lane in range(len(running)):
            running[lane] = 1.0
        for row in range(len(low) - 1, -1, -1):
            shift = middle[step, row]
            for lane in range(len(running)):
                term = others[row, lane] * running[lane]
                others[row, lane] = term
                by_lane[row, lane] += term
                running[lane] *= low[row, lane] + shift
        np.dot(others, ones, by_middle[step])
