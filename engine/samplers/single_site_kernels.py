"""Kernels that update one random variable at a time. `move_chances` is the only statement of the rules.

A non-empty `trace` receives the variable of the last update.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import below, start, uniform, word

HEAT_BATH, METROPOLIS = range(2)


@inline
def to_chances(rule: int, current: int, logs: Array) -> None:
    """Turn the log weights of a variable's values into the chances of moving to each."""
    top = logs[current]
    for value in range(len(logs) if rule == HEAT_BATH else 0):
        top = max(top, logs[value])
    total = 0.0
    for value in range(len(logs)):
        gap = logs[value] - top
        logs[value] = 1.0 if gap >= 0.0 else math.exp(gap) if gap > -math.inf else 0.0
        total += logs[value]
    if rule == METROPOLIS or total == 0.0:
        logs[current] += len(logs) - total  # a refused proposal stays put
        total = len(logs)
    for value in range(len(logs)):
        logs[value] /= total


@kernel
def move_chances(rule: int, currents: Array, logs: Array) -> None:
    """In place, row by row."""
    for row in range(len(logs)):
        to_chances(rule, currents[row], logs[row])


def two_spin_arrays(neighbours: Rows, first_rows: Array, flip_chances: Array) -> tuple[Array, ...]:
    """The tables that update_two_spins takes."""
    owners = neighbours.owners
    places = np.arange(len(owners)) - neighbours.starts[owners]
    near = np.full((neighbours.size, 5), neighbours.size, np.uint32)
    near[:, 0], near[owners[places < 4], places[places < 4] + 1] = first_rows, neighbours.items[places < 4]
    further = Rows.grouping(owners[places >= 4], neighbours.items[places >= 4], neighbours.size)
    gates = np.floor(flip_chances * 2.0**32).astype(np.uint64)
    return near, *(part.astype(np.uint32) for part in further), flip_chances, gates


@kernel
def update_two_spins(
    key: Array,
    near: Array,
    starts: Array,
    others: Array,
    flip_chances: Array,
    gates: Array,
    steps: int,
    spins: Array,
    states: Array,
    trace: Array,
) -> None:
    """A vertex flips with flip_chances[its first row + 2 × neighbours that are 1 + its own spin].

    `near` holds each vertex's first row and first four neighbours, padded with a vertex that stays 0.
    Lattices then need no loop and no branch. Any further neighbours are in `starts` and `others`.
    """
    rng, size, vertex = start(key), np.uint64(len(near)), np.uint64(0)
    half, low_half = np.uint64(32), np.uint64(0xFFFFFFFF)
    for state in states:
        for site in range(len(near)):
            spins[site] = state[site]
        for _ in range(steps):
            # Half a word picks the vertex; the other half nearly always settles the coin.
            rng, bits = word(rng)
            vertex, coin = ((bits >> half) * size) >> half, bits & low_half
            ones = (
                spins[near[vertex, 1]]
                + spins[near[vertex, 2]]
                + spins[near[vertex, 3]]
                + spins[near[vertex, 4]]
            )
            if len(others):
                for edge in range(starts[vertex], starts[vertex + np.uint64(1)]):
                    ones += spins[others[edge]]
            row = near[vertex, 0] + ones + ones + spins[vertex]
            flip = coin < gates[row]
            if coin == gates[row]:
                rng, rest = uniform(rng)
                flip = rest < flip_chances[row] * 2.0**32 - gates[row]
            spins[vertex] ^= flip
        for site in range(len(near)):
            state[site] = spins[site]
    if len(trace):
        trace[0] = vertex


@kernel
def update_tables(
    key: Array,
    rule: int,
    by_race: bool,
    sizes: Array,
    site_logs: Array,
    use_starts: Array,
    uses: Array,
    starts: Array,
    scope: Array,
    strides: Array,
    offsets: Array,
    logs: Array,
    steps: int,
    scratch: Array,
    states: Array,
    trace: Array,
) -> None:
    """`by_race` gives each value an exponential clock, so that similar chances mostly choose alike."""
    rng, variable = start(key), 0
    for state in states:
        for _ in range(steps):
            rng, variable = below(rng, len(state))
            chances = scratch[: sizes[variable]]
            for value in range(len(chances)):
                chances[value] = site_logs[variable, value]
            for use in range(use_starts[variable], use_starts[variable + 1]):
                factor = uses[use]
                place, stride = offsets[factor], 0
                for item in range(starts[factor], starts[factor + 1]):
                    own = scope[item] == variable
                    stride = strides[item] if own else stride
                    place += 0 if own else strides[item] * state[np.uint32(scope[item])]
                for value in range(len(chances)):
                    chances[value] += logs[np.uint64(place + stride * value)]
            to_chances(rule, state[variable], chances)
            if by_race:
                for value in range(len(chances)):
                    rng, chance = uniform(rng)
                    chances[value] /= 2.0**-54 - math.log1p(-chance)
                state[variable] = chances.argmax()
                continue
            rng, chance = uniform(rng)
            chosen = state[variable]
            for value in range(len(chances)):
                chosen = value if (chance >= 0.0) & (chances[value] > 0.0) else chosen
                chance -= chances[value]
            state[variable] = chosen
    if len(trace):
        trace[0] = variable


@kernel
def update_formula(
    key: Array,
    some_must_hold: bool,
    use_starts: Array,
    uses: Array,
    flip_chances: Array,
    steps: int,
    missing: Array,
    states: Array,
    trace: Array,
) -> None:
    """flip_chances[code] applies where the flip leaves a solution. uses[code] lists that literal's cubes."""
    rng, variable = start(key), 0
    for state in states:
        missing[:] = 0
        holding = len(missing)
        for site in range(len(state)):
            for use in range(use_starts[2 * site + 1 - state[site]], use_starts[2 * site + 2 - state[site]]):
                holding -= missing[uses[use]] == 0
                missing[uses[use]] += 1
        for _ in range(steps):
            rng, variable = below(rng, len(state))
            rng, chance = uniform(rng)
            code = 2 * variable + state[variable]
            # Opposite ends of the coin flip a 0 and a 1, so that coupled copies meet and do not swap.
            if abs(state[variable] - chance) >= flip_chances[code]:
                continue
            after = holding
            for use in range(use_starts[code], use_starts[code + 1]):
                after -= missing[uses[use]] == 0
            for use in range(use_starts[code ^ 1], use_starts[(code ^ 1) + 1]):
                after += missing[uses[use]] == 1
            if (after > 0) == some_must_hold:
                holding = after
                state[variable] ^= 1
                for use in range(use_starts[code], use_starts[code + 1]):
                    missing[uses[use]] += 1
                for use in range(use_starts[code ^ 1], use_starts[(code ^ 1) + 1]):
                    missing[uses[use]] -= 1
    if len(trace):
        trace[0] = variable
