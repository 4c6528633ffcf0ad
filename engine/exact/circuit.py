"""Sum-product circuits, and the four queries on them.

A node is a sum of arcs, and an arc is a weight times a product of items. An item below `leaves` is
the leaf variable × width + value; the others are `leaves` + an earlier node. A node's arcs describe
disjoint sets of states over the same variables, and an arc's items share no variable.

The count, all the marginals and a pin are exact, and each takes one pass, linear in the circuit's size. A
sample visits only the nodes that it passes through.
"""

import copy
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.exact import circuit_passes as passes
from tallyscope.engine.exact.circuit_integers import EXACT_FLOATS, count_by_integers, work_by_integers
from tallyscope.engine.exact.modular import from_remainders

BYTES_AN_ARC = 32
_WORK_FOR_STATISTIC, _WORK_FOR_DIGITS = 1.0, 3.5
_MANY_PRIMES = 1100  # about 10,000 digits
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
        self.draw_work = 1e-8 * (1 + len(problem.sizes))

    def _weigh(self, leaf_logs: Array, arc_logs: Array) -> tuple[float, Array]:
        """The log count, and each arc's share of its node."""
        shares = np.empty(len(self._circuit.item_starts) - 1)
        return float(self._node_logs(leaf_logs, arc_logs, shares)[-1]), shares

    def _node_logs(self, leaf_logs: Array, arc_logs: Array, shares: Array) -> Array:
        logs = self._with_nodes(leaf_logs)
        for nodes in self._pieces():
            passes.weigh(*self._circuit[:3], arc_logs, nodes, logs, shares)
        return logs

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
        # A logarithm is rounded about once a variable on its way to the root.
        rounded = Count(self._log_count, error=2**-53 * len(self.problem.sizes) * abs(self._log_count))
        if self.problem.whole_weights is None:
            return rounded
        weights = np.where(self._leaf_logs > -np.inf, self.problem.whole_weights.ravel(), 0)
        whole = self._whole_count(weights)
        return rounded if whole is None else Count.of(whole * (self.problem.common_weight or 1))

    def _whole_count(self, weights: Array) -> int | None:
        """None if the digits are so many that they would take far longer than the logarithm."""
        # Floats count exactly up to 2^53. Larger nodes take Python's integers if they are few.
        arc_logs, rough = self._circuit.arc_logs, self._with_nodes(weights.astype(np.float64))
        alive = (arc_logs > -np.inf).astype(np.float64) if len(arc_logs) else np.ones(len(self._shares))
        for nodes in self._pieces():
            passes.expect(*self._circuit[:3], alive, nodes, rough, np.empty(0))
        if rough[-1] < EXACT_FLOATS:
            return int(rough[-1])
        primes = int(self._log_count / 21) + 1
        if primes > _MOST_LANES:
            logs = self._node_logs(self._leaf_logs, arc_logs, np.empty(len(alive)))
            by_integers = work_by_integers(*self._circuit[:2], logs)
            by_remainders = 1e-9 * primes * len(self._circuit.items)
            if primes > _MANY_PRIMES and min(by_integers, by_remainders) > _WORK_FOR_DIGITS:
                return None
            if by_integers < by_remainders:
                return count_by_integers(*self._circuit[:3], alive, weights, rough, self._budget)
        return self._count_by_remainders(weights, primes)

    def _count_by_remainders(self, weights: Array, needed: int) -> int:
        nodes = len(self._circuit.arc_starts) - 1
        lanes = max(1, min(needed, _MOST_LANES, _MOST_REMAINDERS // nodes))

        def remainders(primes: list[int]) -> list[int]:
            self._budget.check()
            values = np.zeros((nodes, lanes), np.uint32)
            for span in self._pieces(cost=1 + lanes // 4):
                passes.count_modulo(*self._circuit[:4], span, weights, np.array(primes), values)
            return values[-1].tolist()

        return from_remainders(self._log_count, remainders, lanes)

    def log_support(self) -> float:
        if not self.problem.weighted:
            return self._log_count
        flat = (np.where(logs > -np.inf, 0.0, -np.inf) for logs in (self._leaf_logs, self._circuit.arc_logs))
        return self._weigh(*flat)[0]

    def marginals(self) -> Array:
        flows = self._with_nodes(np.zeros(len(self._leaf_logs)))
        flows[-1] = 1.0
        for nodes in self._pieces(order=-1):
            passes.flow_down(*self._circuit[:3], self._shares, nodes, flows)
        table = flows[: len(self._leaf_logs)].reshape(-1, self.problem.width)
        return table / table.sum(axis=1, keepdims=True)

    def pin(self, values: Mapping[int, int]) -> "CircuitReference":
        """Scaling the shares needs no logarithms, and is enough unless the pins are most unlikely."""
        pinned = copy.copy(self)
        pinned.__dict__.pop("count", None)
        pinned.problem, pinned._shares = self.problem.pin_at(values), np.empty_like(self._shares)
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
            passes.expect(*self._circuit[:3], self._shares, nodes, values, tilted)
        return values[-1]

    def draw(self, stream: Stream, size: int) -> Array:
        problem = self.problem
        variables = len(problem.sizes)
        values = np.empty((variables, size), problem.dtype)
        leaf_variables = np.repeat(np.arange(variables, dtype=np.uint32), problem.width)
        leaf_values = np.tile(problem.values.astype(problem.dtype), variables)
        abreast = max(1, min(size, 1024, _TASKS_ABREAST // (self._circuit.breadth + 1)))
        queue = np.empty((2, abreast * (self._circuit.breadth + 1), 2), np.uint32)
        passes.draw(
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
