"""Passes up and down a circuit. An array by item has the leaves first, and then the nodes."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import start, uniform
from tallyscope.engine.exact.modular import reduced


@kernel
def weigh(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    arc_logs: Array,
    nodes: tuple[int, int],
    logs: Array,
    shares: Array,
) -> None:
    """Upwards: each node's log weight, and each arc's share of its node."""
    leaves = len(logs) - len(arc_starts) + 1
    for node in range(nodes[0], nodes[1]):
        first, last = np.uint32(arc_starts[node]), np.uint32(arc_starts[node + 1])
        top = -math.inf
        for arc in range(first, last):
            total = arc_logs[arc] if len(arc_logs) else 0.0
            for item in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                total += logs[np.uint32(items[item])]
            shares[arc] = total
            top = max(top, total)
        total = 0.0
        for arc in range(first, last):
            gap = shares[arc] - top
            shares[arc] = 1.0 if gap == 0.0 else math.exp(gap) if gap > -math.inf else 0.0
            total += shares[arc]
        logs[leaves + node] = top + math.log(total) if total > 1.0 else top
        for arc in range(first, last):
            shares[arc] /= max(total, 1.0)


@kernel
def count_modulo(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    arc_logs: Array,
    nodes: tuple[int, int],
    weights: Array,
    primes: Array,
    values: Array,
) -> None:
    """`weights` are the leaves', and `values` has a column of the nodes' counts for each prime."""
    leaves, reciprocals, product = len(weights), np.empty(len(primes)), np.empty(len(primes), np.int64)
    for lane in range(len(primes)):
        reciprocals[lane] = 1.0 / primes[lane]
    for node in range(nodes[0], nodes[1]):
        for arc in range(np.uint32(arc_starts[node]), np.uint32(arc_starts[node + 1])):
            is_one = not (len(arc_logs) and arc_logs[arc] == -math.inf)
            for lane in range(len(primes)):
                product[lane] = is_one
            for item in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                child, below = np.uint32(items[item]), np.uint32(items[item] - leaves)
                if child >= leaves and is_one:
                    for lane in range(len(primes)):
                        product[lane] = values[below, lane]
                elif child >= leaves:
                    for lane in range(len(primes)):
                        product[lane] = reduced(
                            product[lane] * values[below, lane], primes[lane], reciprocals[lane]
                        )
                elif weights[child] == 1:
                    continue
                else:
                    for lane in range(len(primes)):
                        product[lane] = weights[child] % primes[lane] * product[lane] % primes[lane]
                is_one = False
            for lane in range(len(primes)):
                total = values[node, lane] + product[lane]
                values[node, lane] = total - primes[lane] * (total >= primes[lane])


@kernel
def flow_down(
    arc_starts: Array, item_starts: Array, items: Array, shares: Array, nodes: tuple[int, int], flows: Array
) -> None:
    """Downwards: the chance that a sample passes through each node and leaf."""
    leaves = len(flows) - len(arc_starts) + 1
    for node in range(nodes[1] - 1, nodes[0] - 1, -1):
        flow = flows[leaves + node]
        if flow > 0.0:
            for arc in range(np.uint32(arc_starts[node]), np.uint32(arc_starts[node + 1])):
                for item in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                    child = np.uint32(items[item])
                    flows[child] += flow * shares[arc]


@kernel
def expect(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    shares: Array,
    nodes: tuple[int, int],
    values: Array,
    tilted: Array,
) -> None:
    """Upwards: the expected product of the leaves' values below each node."""
    leaves = len(values) - len(arc_starts) + 1
    for node in range(nodes[0], nodes[1]):
        first, last = np.uint32(arc_starts[node]), np.uint32(arc_starts[node + 1])
        total = values[leaves + node]
        for arc in range(first, last):
            product = shares[arc]
            for item in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                product *= values[np.uint32(items[item])]
            total += product
            if len(tilted):
                tilted[arc] = product.real
        values[leaves + node] = total
        if len(tilted) and total.real:
            for arc in range(first, last):
                tilted[arc] /= total.real


@kernel
def draw(
    key: Array,
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    shares: Array,
    leaf_variables: Array,
    leaf_values: Array,
    abreast: int,
    queue: Array,
    values: Array,
) -> None:
    """Downwards: exact samples, each taking an arc by its share at every node that it reaches."""
    # Several samples descend abreast, so that their cache misses overlap. A task is (sample, node).
    rng, leaves = start(key), len(leaf_values)
    for first in range(0, values.shape[1], abreast):
        tasks, later = queue[0], queue[1]
        size = min(abreast, values.shape[1] - first)
        for task in range(size):
            tasks[task, 0], tasks[task, 1] = first + task, len(arc_starts) - 2
        while size:
            for task in range(size):
                node = tasks[task, 1]
                rng, chance = uniform(rng)
                chosen = arc_starts[node]
                if arc_starts[node + 1] - chosen <= 2:  # a lone or certain first arc has a share of exactly 1
                    tasks[task, 1] = chosen + (chance >= shares[np.uint32(chosen)])
                    continue
                for arc in range(np.uint32(chosen), np.uint32(arc_starts[node + 1])):
                    chosen = arc if (chance >= 0.0) & (shares[arc] > 0.0) else chosen
                    chance -= shares[arc]
                tasks[task, 1] = chosen
            found = 0
            for task in range(size):
                sample, arc = tasks[task, 0], tasks[task, 1]
                for place in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                    item = np.uint32(items[place])
                    if item < leaves:
                        values[leaf_variables[item], sample] = leaf_values[item]
                    else:
                        later[found, 0], later[found, 1] = sample, item - leaves
                        found += 1
            tasks, later, size = later, tasks, found
