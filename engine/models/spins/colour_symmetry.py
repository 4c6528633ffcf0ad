"""The reference of a model whose edges care only whether their ends agree, by colour classes."""

import itertools
import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, by_variable, log_of
from tallyscope.engine.core.budget import MEMORY_LIMIT, Budget
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.cells import MOST_CELLS, MOST_STATES, Cells, TreeCells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, start
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.circuit import BYTES_AN_ARC, CircuitReference
from tallyscope.engine.exact.dense_passes import ENTRY_WORK
from tallyscope.engine.exact.elimination_circuit import suits_a_circuit
from tallyscope.engine.exact.ordering import best_elimination
from tallyscope.engine.models.spins.colour_classes import (
    ARC_WORK,
    WIDEST,
    Neighbours,
    Sweep,
    class_circuit,
    sweeps,
)

_METHOD = "colour classes"
_MOST_EDGES = 100_000
_WORK_FOR_A_TRY = 0.05


@route("colour classes", rank=39)
def count_if_quicker(problem: Problem, budget: Budget) -> Reference | None:
    """Where elimination would be too large for a circuit, and well behind this."""
    factors = factors_of(problem)
    if factors is None or problem.width < 3 or not 0 < factors.scopes.size <= _MOST_EDGES:
        return None
    plan = best_elimination(factors.scopes, problem.sizes, WIDEST, budget)
    if plan is None or suits_a_circuit(plan):
        return None
    return count_by_classes(
        problem, budget, plan.table_size * ENTRY_WORK * (1 / 4 if problem.weighted else 4)
    )


def count_by_classes(problem: Problem, budget: Budget, most_work: float = math.inf) -> Reference | None:
    """For models in which two or more colours are interchangeable."""
    if (neighbours := _agreements(problem)) is None:
        return None
    named, alike = _named_and_alike(problem)
    if len(alike) < 2:
        return None
    budget.spend(1e-4 * len(neighbours))
    costs = ((each.likely_arcs(neighbours, len(named), len(alike)), each) for each in sweeps(neighbours))
    arcs, sweep = min(costs, default=(math.inf, None))
    if sweep is None:
        return None
    if arcs * ARC_WORK > most_work or arcs * BYTES_AN_ARC > MEMORY_LIMIT:
        most_work = min(most_work, _WORK_FOR_A_TRY)  # cliques leave far fewer arcs than were foreseen
    return ClassReference(problem, neighbours, sweep, budget, most_work)


def _named_and_alike(problem: Problem) -> tuple[Array, Array]:
    """The second is the largest set of colours that every vertex weighs the same."""
    kinds = np.unique(problem.site_logs(), axis=1, return_inverse=True)[1].ravel()
    is_alike = kinds == np.bincount(kinds).argmax()
    return np.flatnonzero(~is_alike), np.flatnonzero(is_alike)


def _agreements(problem: Problem) -> Neighbours | None:
    """None unless each table joins two variables, with one weight on its diagonal and one, not 0, off it."""
    factors, colours = factors_of(problem), problem.width
    if factors is None or (problem.sizes != colours).any() or (factors.scopes.lengths != 2).any():
        return None
    if (factors.strides.reshape(-1, 2) != (colours, 1)).any():
        return None
    tables = factors.logs[np.add.outer(np.unique(factors.offsets), np.arange(colours**2))]
    expected = np.where(np.eye(colours, dtype=bool).ravel(), tables[:, :1], tables[:, 1:2])
    if (tables != expected).any() or np.isinf(tables[:, 1]).any():
        return None
    neighbours: Neighbours = [{} for _ in problem.sizes]
    pairs = factors.logs[np.add.outer(factors.offsets, np.arange(2))].tolist()
    for (tail, head), (agree, differ) in zip(factors.scopes.lists(), pairs, strict=True):
        before = neighbours[tail].get(head, (0.0, 0.0))
        neighbours[tail][head] = neighbours[head][tail] = before[0] + agree, before[1] + differ
    return neighbours


class _Choices(Problem):
    """The leaves of a circuit of classes, as variables. A choice weighs as much as its colours together."""

    name = "choices"

    def __init__(self, problem: Problem, named: Array, alike: Array, classes: int):
        super().__init__(problem.instance)
        covered = np.concatenate([np.ones(len(named) + classes, np.int64), len(alike) - np.arange(classes)])
        self.variables, self.sizes = problem.variables, np.full(len(problem.sizes), len(covered))
        self._logs = problem.site_logs()[:, [*named, *[alike[0]] * 2 * classes]] + log_of(covered)
        self.whole_weights = None if problem.weighted else np.tile(covered, (len(self.sizes), 1))

    def unpinned_site_logs(self) -> Array:
        return self._logs

    def weigh(self, states: Array) -> Array:
        raise NotImplementedError("only the circuit weighs choices")


class ClassReference(Reference):
    """Interchangeable colours share their chances evenly, and a sample gives each new class one at random."""

    method = _METHOD

    def __init__(
        self,
        problem: Problem,
        neighbours: Neighbours,
        sweep: Sweep,
        budget: Budget,
        most_work: float = math.inf,
    ):
        self.problem, self._neighbours, self._sweep = problem, neighbours, sweep
        self._named, self._alike = named, alike = _named_and_alike(problem)
        self._classes = min(len(alike), 1 + max(map(len, sweep.frontiers)))
        choices = _Choices(problem, named, alike, self._classes)
        circuit = class_circuit(
            sweep, neighbours, choices.site_logs() > -np.inf, len(named), budget.limited(2 * most_work)
        )
        self._choices = CircuitReference(choices, circuit, _METHOD, budget)
        self._frontiers = Rows.of(sweep.frontiers)
        # Pins can come to name every colour.
        growth = sweep.likely_arcs(neighbours, problem.width, 0) / sweep.likely_arcs(
            neighbours, len(named), len(alike)
        )
        arcs = growth * len(circuit.arc_logs)
        self.pin_work, self.pin_bytes = 5e-4 * len(neighbours) + ARC_WORK * arcs, BYTES_AN_ARC * arcs
        self.draw_work = 3e-8 * len(neighbours) + 2e-9 * len(self._frontiers.items)

    @property
    def count(self) -> Count:
        return self._choices.count

    @property
    def log_count(self) -> float:
        return self._choices.log_count

    def marginals(self) -> Array:
        chances, table = self._choices.marginals(), np.zeros((len(self.problem.sizes), self.problem.width))
        table[:, self._named] = chances[:, : len(self._named)]
        table[:, self._alike] = chances[:, len(self._named) :].sum(axis=1, keepdims=True) / len(self._alike)
        return table

    def pin(self, values: Mapping[int, int]) -> Reference:
        """Afresh, since a pin breaks the symmetry."""
        return ClassReference(self.problem.pin_at(values), self._neighbours, self._sweep, Budget())

    def states(self, limit: int, budget: Budget) -> Array | None:
        """They are equally likely wherever their number is known, so sampling soon finds them all."""
        if self.log_support() > math.log(limit + 0.5):
            return None
        number, found = (
            round(math.exp(self.log_count)),
            np.empty((0, len(self._neighbours)), self.problem.dtype),
        )
        seeds = itertools.count()
        while len(found) < number:
            budget.spend(8 * number * self.draw_work)
            found = np.unique(np.vstack([found, self.draw(Stream(next(seeds)), 8 * number)]), axis=0)
        return found

    def _meanings(self, turn: int, colours: Mapping[int, int]) -> dict[int, list[int]]:
        """The colours that each choice covers, given those of the vertices before."""
        named, alike = self._named.tolist(), self._alike.tolist()
        used = [c for c in dict.fromkeys(colours[v] for v in self._sweep.frontiers[turn]) if c in alike]
        fresh = [colour for colour in alike if colour not in used]
        meanings = {choice: [colour] for choice, colour in enumerate(named + used)}
        return meanings | {len(named) + self._classes + len(used): fresh} if fresh else meanings

    def cells(self, budget: Budget) -> Cells | None:
        """Where pins are dear, by the colours of the first few vertices, which the same circuit can weigh."""
        if self.pins_are_cheap or self.log_support() < math.log(MOST_STATES + 0.5):
            return super().cells(budget)
        order, problem = self._sweep.order, self.problem

        @cache
        def next_chances(choices: tuple[int, ...]) -> Array:
            budget.check()
            return self._choices.pin(dict(zip(order, choices, strict=False))).marginals()[order[len(choices)]]

        def marginals_given(fixed: dict[int, int]) -> Array:
            colours, choices, table = dict(fixed), tuple[int, ...](), np.zeros((len(order), problem.width))
            for turn, vertex in enumerate(order):
                meanings, chances = self._meanings(turn, colours), next_chances(choices)
                for choice, covered in meanings.items():
                    table[vertex, covered] = chances[choice] / len(covered)
                if vertex not in fixed and np.count_nonzero(table[vertex]) > 1:
                    break
                colour = colours.setdefault(vertex, int(table[vertex].argmax()))
                choices += (next(choice for choice, covered in meanings.items() if colour in covered),)
                table[vertex] = 0.0
            return table

        return TreeCells.by_splitting(
            marginals_given, problem.values, MOST_CELLS // 2, self._idle_variables()
        )

    def draw(self, stream: Stream, size: int) -> Array:
        values = by_variable(self._choices.draw(stream.child(0), size)).astype(np.int32)
        colours, order = np.concatenate([self._named, self._alike]), np.array(self._sweep.order)
        scratch = np.empty(len(colours) + 1, np.int64), np.zeros(len(colours), np.int64)
        _colour(
            stream.child(1).key(), order, *self._frontiers, len(self._named), self._classes, *scratch, values
        )
        return colours.astype(self.problem.dtype)[values].T


@kernel
def _colour(
    key: Array,
    order: Array,
    starts: Array,
    frontiers: Array,
    named: int,
    classes: int,
    used: Array,
    stamps: Array,
    values: Array,
) -> None:
    """Turn choices into colours, the named ones numbered first."""
    rng, stamp = start(key), 0
    for turn, vertex in enumerate(order):
        for sample in range(values.shape[1]):
            choice, found, stamp = values[vertex, sample], 0, stamp + 1
            for slot in range(starts[turn], starts[turn + 1]):
                colour = values[frontiers[slot], sample]
                used[found] = colour
                found += (colour >= named) & (stamps[colour] != stamp)
                stamps[colour] = stamp
            if choice >= named + classes:
                while True:
                    rng, pick = below(rng, len(stamps) - named)
                    if stamps[named + pick] != stamp:
                        break
                values[vertex, sample] = named + pick
            elif choice >= named:
                values[vertex, sample] = used[choice - named]
