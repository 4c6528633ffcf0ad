"""One step of elimination on dense tables: summing a variable out, its marginal, and drawing it.

All tables lie in one array, table k from firsts[k]. A message is made a block at a time: a run of
entries, short enough to stay in the processor's first cache, that differ only in its last axes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import start, uniform
from tallyscope.engine.exact.buckets import Buckets, set_strides, spread
from tallyscope.engine.exact.modular import reduced

# What the tables hold. Any other arithmetic is a prime, and they hold remainders.
WEIGHTS, LOGS = 0, 1
_LONGEST_BLOCK = 1024
# How an operand's entries follow a block's.
_SAME_IN_EVERY_BLOCK, _CONSTANT, _CONSECUTIVE, _SCATTERED = range(4)


class Store(NamedTuple):
    """The tables of some buckets."""

    entries: Array
    firsts: Array
    arithmetic: int


class _Step(NamedTuple):
    operands: Array
    kinds: Array
    places: Array  # operands × block, from where the block begins in each
    strides: Array  # operands × the axes that stay fixed in a block, the step's variable first
    sizes: Array  # of those axes
    shared: Array  # values × block: the product of the operands that are the same in every block


@inline
def _times(arithmetic: int, one: float, other: float) -> float:
    if arithmetic == WEIGHTS:
        return one * other
    if arithmetic == LOGS:
        return one + other
    return float(np.int64(reduced(np.int64(one) * np.int64(other), arithmetic, 1.0 / arithmetic)))


@inline
def _plus(arithmetic: int, one: float, other: float) -> float:
    if arithmetic == WEIGHTS:
        return one + other
    if arithmetic == LOGS:
        gap = -abs(one - other)
        return max(one, other) + (math.log1p(math.exp(gap)) if gap > -40.0 else 0.0)
    return one + other - (arithmetic if one + other >= arithmetic else 0.0)


@kernel
def _laid_out(buckets: Buckets, store: Store, step: int, scale: float, scratch: Array) -> _Step:
    message, variable = buckets.factors + step, buckets.variables[step]
    axes = buckets.scopes[buckets.scope_starts[message] : buckets.scope_starts[message + 1]]
    operands = buckets.operands[buckets.operand_starts[step] : buckets.operand_starts[step + 1]]
    fixed, block = len(axes), 1
    while fixed and (block == 1 or block * buckets.sizes[axes[fixed - 1]] <= _LONGEST_BLOCK):
        fixed, block = fixed - 1, block * buckets.sizes[axes[fixed - 1]]
    kinds, places = np.empty(len(operands), np.int64), np.empty((len(operands), block), np.uint32)
    strides, sizes = np.empty((len(operands), fixed + 1), np.int64), np.empty(fixed + 1, np.int64)
    shared = np.full((buckets.sizes[variable], block), scale)
    for axis in range(fixed + 1):
        sizes[axis] = buckets.sizes[axes[axis - 1] if axis else variable]
    for operand, table in enumerate(operands):
        set_strides(buckets, table, scratch, 1)
        places[operand, 0], length, consecutive, moves = 0, 1, True, False
        for axis in range(len(axes) - 1, fixed - 1, -1):
            consecutive &= scratch[axes[axis]] == length
            length = spread(places[operand], length, buckets.sizes[axes[axis]], scratch[axes[axis]])
        for axis in range(fixed + 1):
            strides[operand, axis] = scratch[axes[axis - 1] if axis else variable]
            moves |= axis > 0 and strides[operand, axis] > 0
        set_strides(buckets, table, scratch, 0)
        kind = _CONSECUTIVE if consecutive else _SCATTERED if places[operand, -1] else _CONSTANT
        kinds[operand] = kind if moves else _SAME_IN_EVERY_BLOCK
        for value in range(0 if moves else len(shared)):
            entries = store.entries[store.firsts[table] + value * strides[operand, 0] :]
            _multiply(store.arithmetic, shared[value], entries, places[operand])
    return _Step(operands, kinds, places, strides, sizes, shared)


@inline
def _multiply(arithmetic: int, row: Array, entries: Array, places: Array) -> None:
    for entry in range(len(row)):
        row[entry] = _times(arithmetic, row[entry], entries[places[entry]])


@inline
def _find_block(step: _Step, block: Any, origins: Array) -> None:
    """Where the block begins in each operand."""
    for operand in range(len(origins)):
        origins[operand] = 0
    for axis in range(len(step.sizes) - 1, 0, -1):
        block, rank = divmod(np.uint32(block), np.uint32(step.sizes[axis]))
        for operand in range(len(origins)):
            origins[operand] += rank * step.strides[operand, axis]


@inline
def _products(step: _Step, store: Store, origins: Array, value: int, row: Array) -> bool:
    """A block's products at one value of the variable. False, with `row` unset, if all are plainly 0."""
    arithmetic = store.arithmetic
    constant = 0.0 if arithmetic == LOGS else 1.0
    for operand in range(len(origins)):
        if step.kinds[operand] == _CONSTANT:
            place = store.firsts[step.operands[operand]] + origins[operand] + value * step.strides[operand, 0]
            constant = _times(arithmetic, constant, store.entries[place])
    if constant == (-np.inf if arithmetic == LOGS else 0.0):
        return False
    for entry in range(len(row)):
        row[entry] = _times(arithmetic, constant, step.shared[value, entry])
    for operand in range(len(origins)):
        place = store.firsts[step.operands[operand]] + origins[operand] + value * step.strides[operand, 0]
        entries = store.entries[place:]
        if step.kinds[operand] == _CONSECUTIVE:
            for entry in range(len(row)):
                row[entry] = _times(arithmetic, row[entry], entries[entry])
        elif step.kinds[operand] == _SCATTERED:
            _multiply(arithmetic, row, entries, step.places[operand])
    return True


@kernel
def sum_out(
    buckets: Buckets, store: Store, turn: int, scale: float, span: tuple[int, int], scratch: Array
) -> tuple[float, float]:
    """Make the message's blocks that begin in this span. Returns the least positive entry and the largest.

    `scale` multiplies every entry, and `scratch` has a 0 for each variable.
    """
    step, arithmetic = _laid_out(buckets, store, turn, scale, scratch), store.arithmetic
    length = step.shared.shape[1]
    row, origins = np.empty(length), np.empty(len(step.operands), np.int64)
    message = store.entries[store.firsts[buckets.factors + turn] :]
    least, most = ~np.uint64(0), np.uint64(0)
    for block in range(-(-span[0] // length), -(-span[1] // length)):
        _find_block(step, block, origins)
        sums = message[block * length : (block + 1) * length]
        for entry in range(length):
            sums[entry] = -np.inf if arithmetic == LOGS else 0.0
        for value in range(step.sizes[0]):
            if _products(step, store, origins, value, row):
                for entry in range(length):
                    sums[entry] = _plus(arithmetic, sums[entry], row[entry])
        for entry in range(length):  # as integers, which vectorise, and where 0 − 1 is the largest
            bits = np.float64(sums[entry]).view(np.uint64)
            least, most = min(least, bits - np.uint64(1)), max(most, bits)
    return np.uint64(least + np.uint64(1)).view(np.float64), np.uint64(most).view(np.float64)


@kernel
def pass_down(
    buckets: Buckets,
    store: Store,
    turn: int,
    scale: float,
    span: tuple[int, int],
    scratch: Array,
    chances: Store,
    marginal: Array,
) -> None:
    """From the chances of the message's entries, add to its operands' and to the variable's marginal."""
    step = _laid_out(buckets, store, turn, scale, scratch)
    length, masses = step.shared.shape[1], np.zeros(step.shared.shape)
    row, origins = np.empty(length), np.empty(len(step.operands), np.int64)
    for block in range(-(-span[0] // length), -(-span[1] // length)):
        _find_block(step, block, origins)
        sums = store.entries[store.firsts[buckets.factors + turn] + block * length :]
        above = chances.entries[chances.firsts[buckets.factors + turn] + block * length :]
        for value in range(step.sizes[0]):
            if not _products(step, store, origins, value, row):
                continue
            for entry in range(length):
                share = (
                    math.exp(row[entry] - sums[entry])
                    if store.arithmetic == LOGS
                    else row[entry] / sums[entry]
                )
                row[entry] = above[entry] * share if above[entry] > 0.0 else 0.0
                masses[value, entry] += row[entry]
            total = row.sum()
            marginal[value] += total
            for operand, table in enumerate(step.operands):
                first = chances.firsts[table] + origins[operand] + value * step.strides[operand, 0]
                if table >= buckets.factors and step.kinds[operand] == _CONSTANT:
                    chances.entries[first] += total
                elif table >= buckets.factors and step.kinds[operand] != _SAME_IN_EVERY_BLOCK:
                    _scatter(row, chances.entries[first:], step.places[operand])
    for operand, table in enumerate(step.operands):
        if table >= buckets.factors and step.kinds[operand] == _SAME_IN_EVERY_BLOCK:
            for value in range(len(masses)):
                first = chances.firsts[table] + value * step.strides[operand, 0]
                _scatter(masses[value], chances.entries[first:], step.places[operand])


@inline
def _scatter(row: Array, entries: Array, places: Array) -> None:
    for entry in range(len(row)):
        entries[places[entry]] += row[entry]


@kernel
def draw_ranks(
    key: Array, buckets: Buckets, store: Store, ranks: Array, places: Array, weights: Array
) -> None:
    """Each variable's place among its allowed values, last turn first. Samples go abreast, in columns."""
    rng, samples = start(key), len(places)
    for turn in range(len(ranks) - 1, -1, -1):
        variable = buckets.variables[turn]
        size = buckets.sizes[variable]
        if size == 1:
            continue
        weights[:size] = 0.0 if store.arithmetic == LOGS else 1.0
        for table in buckets.operands[buckets.operand_starts[turn] : buckets.operand_starts[turn + 1]]:
            places[:], stride, own_stride = 0, 1, 0
            for item in range(buckets.scope_starts[table + 1] - 1, buckets.scope_starts[table] - 1, -1):
                other = buckets.scopes[item]
                own_stride = stride if other == variable else own_stride
                for sample in range(samples):  # the variable's own ranks are still 0
                    places[sample] += stride * ranks[other, sample]
                stride *= buckets.sizes[other]
            for value in range(size):
                _multiply(
                    store.arithmetic,
                    weights[value],
                    store.entries[store.firsts[table] + value * own_stride :],
                    places,
                )
        for sample in range(samples):
            top, total = -np.inf, 0.0
            for value in range(size if store.arithmetic == LOGS else 0):
                top = max(top, weights[value, sample])
            for value in range(size):
                total += (
                    math.exp(weights[value, sample] - top)
                    if store.arithmetic == LOGS
                    else weights[value, sample]
                )
                weights[value, sample] = total
            rng, chance = uniform(rng)
            rank = 0
            for value in range(size - 1):
                rank += (chance * total >= weights[value, sample]) & (weights[value, sample] < total)
            ranks[variable, sample] = rank
