"""Sequential importance sampling of Hamiltonian cycles, with pruning.

Each vertex in turn picks its edges, with odds that favour neighbours which have few other choices.
After each pick, whatever is forced follows: a full vertex drops its other edges, a vertex with none to
spare takes them all, and an edge that would close a short cycle goes. That removes no tour, and each
tour has one sequence of picks, so the weights' mean is the count. A proposal takes time linear in the edges.

A port is a vertex, which needs two edges; or, with arcs, a vertex's way out or way in, which needs one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.models.tours.hamiltonian import Hamiltonian
from tallyscope.engine.samplers.importance import ImportanceSampler

_BALANCING_ROUNDS, _WIDEST_PULL = 40, 1e3


class _Ports(NamedTuple):
    """The graph, without its loops and the edges that are pinned out."""

    ends: Array
    starts: Array  # of each port's slots
    edges: Array  # by slot
    others: Array  # by slot: the port at the other end
    pulls: Array  # scales under which each port's edges sum to what it needs
    masses: Array  # each port's neighbours' pulls, summed
    twins: Array  # the other port of its vertex, or itself
    pinned: Array  # edges


class _Partial(NamedTuple):
    """Paths that are growing into a cycle."""

    free: Array  # by edge: it is undecided
    needs: Array
    choices: Array  # free edges at each port
    masses: Array  # over those edges
    far_ends: Array  # of the path that ends at each port
    pending: Array  # a stack of ports to look at again
    sizes: Array  # of that stack, and of the tour


@SAMPLERS.add
class TourImportance(ImportanceSampler):
    """Approximate samples of tours, by resampling among weighted guesses."""

    name = "importance-tours"
    summary = "Builds several tours by guesswork, and keeps one with odds 1/q(x). More leave less bias."
    manner = "a vertex at a time, guessing its edges and following what they force"
    dead_end = "a vertex with too few edges"
    problem: Hamiltonian

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Hamiltonian) else "it needs Hamiltonian cycles or paths"

    def prepare(self) -> None:
        graph, pins = self.problem.as_cycle_problem, self.problem.pins
        usable = graph.ends[:, 0] != graph.ends[:, 1]
        usable[[edge for edge, value in pins.items() if not value]] = False
        self._size, self._kept = len(graph.vertices), np.flatnonzero(usable)
        self._need, size = (1, 2 * self._size) if graph.directed else (2, self._size)
        ends = graph.ends[usable] + np.array([0, size - self._size])
        starts, halves = slots = Rows.grouping(ends.ravel(), np.arange(ends.size), size)
        pinned = [edge for edge, value in pins.items() if value]
        if self.problem.obstacle or slots.lengths.min() < self._need or not usable[pinned].all():
            raise NoSolutions
        others, owners, pulls = ends.ravel()[halves ^ 1], slots.owners, np.ones(size)
        for _ in range(_BALANCING_ROUNDS):
            self.budget.check()
            pulls = np.sqrt(pulls * self._need / np.bincount(owners, pulls[others]))
            pulls = pulls.clip(1 / _WIDEST_PULL, _WIDEST_PULL)
        indices = (part.astype(np.int64) for part in (ends, starts, halves // 2, others))
        twins, masses = (np.arange(size) + self._size) % size, np.bincount(owners, pulls[others])
        self._ports = _Ports(*indices, pulls, masses, twins, np.searchsorted(self._kept, pinned))  # type: ignore[call-arg]
        # The vertex that closes a path is near all the others, which would hide the graph's shape.
        near = np.maximum(owners % self._size, others % self._size) < len(self.problem.shape.vertices)
        self.set_sweep(Rows.grouping(owners[near], others[near], size), 4e-8 * size + 1.5e-8 * len(others))

    @property
    def log_ceiling(self) -> float:
        """A walk along the tour has so many ways to leave each vertex."""
        degrees = np.diff(self._ports.starts)[: self._size]
        return float(np.log(degrees + 1 - self._need).sum())

    def propose(self, stream: Stream, number: int) -> tuple[Array, Array]:
        ports, size = self._ports, len(self._ports.pulls)
        tours, logs = np.full((number, self._size), -1, np.int32), np.empty(number)
        needs, choices, far_ends = np.empty((3, size), np.int64)
        pending, sizes = np.empty(size + len(ports.edges), np.int64), np.zeros(2, np.int64)
        partial = _Partial(
            np.empty(len(ports.ends), bool), needs, choices, np.empty(size), far_ends, pending, sizes
        )
        odds = np.empty(np.diff(ports.starts).max())
        _propose(stream.key(), ports, self._need, self.order, partial, odds, tours, logs)
        return tours, logs

    def states_of(self, choices: Array) -> Array:
        states = np.zeros((len(choices), len(self.problem.as_cycle_problem.ends)), self.problem.dtype)
        np.put_along_axis(states, self._kept[choices], 1, axis=1)
        return states[:, : len(self.problem.variables)]


@inline
def _decide(ports: Any, partial: Any, edge: int) -> None:
    partial.free[edge] = False
    for side in range(2):
        port = ports.ends[edge, side]
        partial.choices[port] -= 1
        partial.masses[port] -= ports.pulls[ports.ends[edge, 1 - side]]
        partial.pending[partial.sizes[0]] = port
        partial.sizes[0] += 1


@inline
def _take(ports: Any, partial: Any, edge: int, tour: Array) -> bool:
    """Add an edge to the tour. False if it overfills a port or closes a short cycle."""
    tail, head, taken = ports.ends[edge, 0], ports.ends[edge, 1], partial.sizes[1] + 1
    first, last = partial.far_ends[tail], partial.far_ends[head]
    if min(partial.needs[tail], partial.needs[head]) == 0 or (first == head and taken < len(tour)):
        return False
    _decide(ports, partial, edge)
    partial.needs[tail] -= 1
    partial.needs[head] -= 1
    tour[taken - 1], partial.sizes[1] = edge, taken
    partial.far_ends[first], partial.far_ends[last] = last, first
    if taken < len(tour) - 1:
        if ports.starts[first + 1] - ports.starts[first] > ports.starts[last + 1] - ports.starts[last]:
            first, last = last, first
        for slot in range(ports.starts[first], ports.starts[first + 1]):
            if ports.others[slot] == last and partial.free[ports.edges[slot]]:
                _decide(ports, partial, ports.edges[slot])
    return True


@inline
def _prune(ports: Any, partial: Any, tour: Array) -> bool:
    """Make every forced decision. False at a dead end."""
    while partial.sizes[0]:
        partial.sizes[0] -= 1
        port = partial.pending[partial.sizes[0]]
        need, choices = partial.needs[port], partial.choices[port]
        if choices < need:
            return False
        if choices and (need == 0 or need == choices):
            for slot in range(ports.starts[port], ports.starts[port + 1]):
                edge = ports.edges[slot]
                if partial.free[edge] and need == 0:
                    _decide(ports, partial, edge)
                elif partial.free[edge] and not _take(ports, partial, edge, tour):
                    return False
    return True


@inline
def _weigh_slots(ports: Any, partial: Any, port: Any, odds: Array) -> float:
    """Set each slot's odds of holding the port's first edge, and return their sum."""
    first, later, total = ports.starts[port], 0.0, 0.0
    for slot in range(ports.starts[port + 1] - 1, first - 1, -1):
        wish, other = 0.0, ports.others[slot]
        if partial.free[ports.edges[slot]]:
            # The odds that the other port wants this edge, if its others were independent and alike.
            need, rest = partial.needs[other], partial.choices[other] - 1
            mass = max(partial.masses[other] - ports.pulls[port], 1 / _WIDEST_PULL)
            wish = need * rest / (rest - need + 1) / mass
        odds[slot - first] = wish * later if partial.needs[port] == 2 else wish
        later += wish
        total += odds[slot - first]
    return total


@kernel
def _propose(
    key: Array, ports: Any, need: int, order: Array, partial: Any, odds: Array, tours: Array, logs: Array
) -> None:
    rng = start(key)
    for proposal in range(len(logs)):
        tour, log_weight, alive = tours[proposal], 0.0, True
        for edge in range(len(partial.free)):
            partial.free[edge] = True
        for port in range(len(order)):
            partial.needs[port], partial.choices[port] = need, ports.starts[port + 1] - ports.starts[port]
            partial.masses[port], partial.far_ends[port] = ports.masses[port], ports.twins[port]
            partial.pending[port] = port
        partial.sizes[0], partial.sizes[1] = len(order), 0
        for edge in ports.pinned:
            alive = alive and partial.free[edge] and _take(ports, partial, edge, tour)
        alive = alive and _prune(ports, partial, tour)
        for port in order:
            while alive and partial.needs[port]:
                total, first = _weigh_slots(ports, partial, np.int64(port), odds), ports.starts[port]
                rng, chance = uniform(rng)
                left, picked = chance * total, 0
                for place in range(ports.starts[port + 1] - first):
                    picked = place if left >= 0.0 and odds[place] > 0.0 else picked
                    left -= odds[place]
                log_weight += math.log(total / odds[picked])
                for slot in range(first, first + picked):
                    if partial.free[ports.edges[slot]]:
                        _decide(ports, partial, ports.edges[slot])
                alive = _take(ports, partial, ports.edges[first + picked], tour) and _prune(
                    ports, partial, tour
                )
        logs[proposal] = log_weight if alive else -math.inf
