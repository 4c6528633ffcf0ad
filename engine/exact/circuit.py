"""Sum-product circuits, and the four queries on them.

A node is a sum of arcs, and an arc is a weight times a product of items. An item below `leaves` is
the leaf variable × width + value; the others are `leaves` + an earlier node. A node's arcs describe
disjoint sets of states over the same variables, and an arc's items share no variable.
"""

import copy
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.counts import Count
from tallyscope.engine.base.kernels import kernel
from tallyscope.engine.base.randomness import Stream, start, uniform
from tallyscope.engine.exact.modular import from_remainders, reduced
from tallyscope.engine.exact.reference import Reference
from tallyscope.engine.problems.problem import Problem

BYTES_AN_ARC = 32
_WORK_FOR_STATISTIC = 1.0
_NODES_A_CALL = 1 << 20
_TASKS_ABREAST = 1 << 18
_MOST_LANES, _MOST_REMAINDERS = 32, 1 << 24  # primes that share a pass, and the nodes' counts that they hold
_LEAST_LOG_CHANCE = -200.0  # below it, shares that have rounded to 0 could matter


class Circuit(NamedTuple):
    """The last node is the root."""

    arc_starts: Array  # int32, by node
    item_starts: Array  # int32, by arc
    items: Array  # int32
    arc_logs: Array  # empty if every arc weighs 1
    breadth: int  # no state passes through more nodes than this at one depth


class CircuitReference(Reference):
    """The circuit's leaves weigh the problem's site_logs."""

    def __init__(self, problem: Problem, circuit: Circuit, method: str, budget: Budget):
        self.problem, self.method = problem, method
        self._circuit, self._budget = circuit, budget
        self._leaf_logs = problem.site_logs().ravel()
        self._log_count, self._shares = self._weigh(self._leaf_logs, circuit.arc_logs)
        self._log_chance = 0.0  # of the pins that have been added since the shares were weighed
        self.pin_work = 1e-4 + 1e-8 * (len(circuit.items) + len(self._leaf_logs))
        self.pin_bytes = self._shares.nbytes + self._leaf_logs.nbytes
        self.draw_work = 1e-8 * (1 + len(problem.variables))

    def _weigh(self, leaf_logs: Array, arc_logs: Array) -> tuple[float, Array]:
        """The log count, and each arc's share of its node."""
        logs, shares = self._with_nodes(leaf_logs), np.empty(len(self._circuit.item_starts) - 1)
        for nodes in self._pieces():
            _weigh(*self._circuit[:3], arc_logs, nodes, logs, shares)
        return float(logs[-1]), shares

    def _pieces(self, order: int = 1, cost: int = 1) -> Iterator[tuple[int, int]]:
        """Spans of nodes, between which a pass over a large circuit can be cancelled."""
        size, step = len(self._circuit.arc_starts) - 1, _NODES_A_CALL // cost
        for turn, first in enumerate(range(0, size, step)[::order]):
            if turn:
                self._budget.check()
            yield first, min(size, first + step)

    def _with_nodes(self, leaves: Array) -> Array:
        return np.concatenate([leaves, np.zeros(len(self._circuit.arc_starts) - 1, leaves.dtype)])

    @property
    def log_count(self) -> float:
        return self._log_count

    @cached_property
    def count(self) -> Count:
        if self._log_count == -math.inf:
            return Count.of(0)
        if self.problem.whole_weights is None:
            return Count(self._log_count)
        weights = np.where(self._leaf_logs > -np.inf, self.problem.whole_weights.ravel(), 0)
        nodes, needed = len(self._circuit.arc_starts) - 1, int(self._log_count / 21) + 1
        lanes = max(1, min(needed, _MOST_LANES, _MOST_REMAINDERS // nodes))

        def remainders(primes: list[int]) -> list[int]:
            self._budget.check()
            values = np.zeros((nodes, lanes), np.uint32)
            for span in self._pieces(cost=1 + lanes // 4):
                _count_modulo(*self._circuit[:4], span, weights, np.array(primes), values)
            return values[-1].tolist()

        return Count.of(from_remainders(self._log_count, remainders, lanes))

    def log_support(self) -> float:
        if not self.problem.weighted:
            return self._log_count
        flat = (np.where(logs > -np.inf, 0.0, -np.inf) for logs in (self._leaf_logs, self._circuit.arc_logs))
        return self._weigh(*flat)[0]

    def marginals(self) -> Array:
        flows = self._with_nodes(np.zeros(len(self._leaf_logs)))
        flows[-1] = 1.0
        for nodes in self._pieces(order=-1):
            _flow_down(*self._circuit[:3], self._shares, nodes, flows)
        table = flows[: len(self._leaf_logs)].reshape(-1, self.problem.width)
        return table / table.sum(axis=1, keepdims=True)

    def pin(self, values: Mapping[int, int]) -> "CircuitReference":
        """Scaling the shares needs no logarithms, and is enough unless the pins are most unlikely."""
        pinned = copy.copy(self)
        pinned.__dict__.pop("count", None)
        pinned.problem, pinned._shares = self.problem.pin(values), np.empty_like(self._shares)
        pinned._leaf_logs = pinned.problem.site_logs().ravel()
        chance = self._expect((pinned._leaf_logs > -np.inf).astype(np.float64), pinned._shares)
        if not chance > math.exp(_LEAST_LOG_CHANCE - self._log_chance):
            return CircuitReference(pinned.problem, self._circuit, self.method, self._budget)
        pinned._log_count += math.log(chance)
        pinned._log_chance += math.log(chance)
        return pinned

    def _expect(self, leaves: Array, tilted: Array) -> Any:
        """The mean product of a state's leaves. If `tilted` has room, it gets the shares of that."""
        values = self._with_nodes(leaves)
        for nodes in self._pieces():
            _expect(*self._circuit[:3], self._shares, nodes, values, tilted)
        return values[-1]

    def draw(self, stream: Stream, size: int) -> Array:
        problem = self.problem
        variables = len(problem.variables)
        values = np.empty((variables, size), problem.dtype)
        leaf_variables = np.repeat(np.arange(variables, dtype=np.uint32), problem.width)
        leaf_values = np.tile(problem.values.astype(problem.dtype), variables)
        abreast = max(1, min(size, 1024, _TASKS_ABREAST // (self._circuit.breadth + 1)))
        queue = np.empty((2, abreast * (self._circuit.breadth + 1), 2), np.uint32)
        _draw(
            stream.key(),
            *self._circuit[:3],
            self._shares,
            leaf_variables,
            leaf_values,
            abreast,
            queue,
            values,
        )
        return values.T

    def statistic_distribution(self, budget: Budget) -> Array | None:
        """By inverting its characteristic function. Chances too small to survive rounding are given as 0."""
        statistic = self.problem.statistic
        span = statistic.high - statistic.low + 1
        if statistic.terms is None or span * self.pin_work / 4 > _WORK_FOR_STATISTIC:
            return None
        terms = (statistic.terms - statistic.terms.min(axis=1, keepdims=True)).ravel()
        waves = []
        for frequency in range(span // 2 + 1):
            budget.check()
            waves.append(self._expect(np.exp(-2j * np.pi * (frequency * terms % span) / span), np.empty(0)))
        chances = np.fft.irfft(waves, span)
        return np.where(chances > 1e-10, chances, 0.0)


@kernel
def _weigh(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    arc_logs: Array,
    nodes: tuple[int, int],
    logs: Array,
    shares: Array,
) -> None:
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
def _count_modulo(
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
def _flow_down(
    arc_starts: Array, item_starts: Array, items: Array, shares: Array, nodes: tuple[int, int], flows: Array
) -> None:
    leaves = len(flows) - len(arc_starts) + 1
    for node in range(nodes[1] - 1, nodes[0] - 1, -1):
        flow = flows[leaves + node]
        if flow > 0.0:
            for arc in range(np.uint32(arc_starts[node]), np.uint32(arc_starts[node + 1])):
                for item in range(np.uint32(item_starts[arc]), np.uint32(item_starts[arc + 1])):
                    child = np.uint32(items[item])
                    flows[child] += flow * shares[arc]


@kernel
def _expect(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    shares: Array,
    nodes: tuple[int, int],
    values: Array,
    tilted: Array,
) -> None:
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
def _draw(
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
