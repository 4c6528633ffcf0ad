"""A circuit from a product of tables, by summing out one variable at a time."""

import math

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows, offsets
from tallyscope.engine.base.budget import MEMORY_LIMIT, Budget, require_memory
from tallyscope.engine.base.errors import OutOfReach
from tallyscope.engine.exact.circuit import BYTES_AN_ARC, Circuit, CircuitReference
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.exact.ordering import Elimination, best_elimination
from tallyscope.engine.exact.reference import Reference, route
from tallyscope.engine.problems.factors import Factors
from tallyscope.engine.problems.problem import Problem

_METHOD = "variable elimination"
_BYTES_WITH_A_PIN = 2 * BYTES_AN_ARC
_WIDEST = int(math.log2(MEMORY_LIMIT / _BYTES_WITH_A_PIN))


@route("small elimination", rank=40)
def eliminate_if_small(problem: Problem, budget: Budget) -> Reference | None:
    """Past this size a search, which skips impossible entries, is tried first."""
    return _eliminate(problem, budget, 1e6) if problem.encoding() else None


@route("elimination", rank=60)
def eliminate(problem: Problem, budget: Budget) -> Reference | None:
    return _eliminate(problem, budget, math.inf)


def _eliminate(problem: Problem, budget: Budget, most_entries: float) -> Reference | None:
    factors = problem.factors()
    if factors is None:
        return None
    budget.spend(1e-6 * (len(problem.sizes) + len(factors.scopes.items)))
    allowed = problem.site_logs() > -np.inf
    sizes = allowed.sum(axis=1)
    if not sizes.all():
        return no_states(problem, _METHOD)
    varies = (sizes > 1)[factors.scopes.items]
    scopes = Rows(offsets(varies)[factors.scopes.starts], factors.scopes.items[varies])
    plan = best_elimination(scopes, sizes, _WIDEST, budget)
    if plan is None:
        raise OutOfReach("its variables are too densely connected")
    if plan.table_size > most_entries:
        return None
    require_memory(plan.table_size * _BYTES_WITH_A_PIN)
    budget.spend(plan.table_size * 6e-8 + len(sizes) * 1e-4)
    domains = [np.flatnonzero(row) for row in allowed]
    return CircuitReference(
        problem, _compile(factors, scopes, domains, problem.width, plan, budget), _METHOD, budget
    )


def _compile(
    factors: Factors,
    scopes: Rows,
    domains: list[Array],
    width: int,
    plan: Elimination,
    budget: Budget,
) -> Circuit:
    """Each variable gets one node for each assignment of its separator, and one arc for each value."""
    turn, root = plan.turns.tolist(), -1
    buckets: dict[int, list[int]] = {}
    for factor, scope in enumerate(scopes.lists()):
        buckets.setdefault(min(scope, key=turn.__getitem__, default=root), []).append(factor)
    # By parent: where each child's nodes begin, and what each value of its separator adds to that.
    children: dict[int, list[tuple[int, dict[int, Array]]]] = {}
    next_item = len(domains) * width
    circuit = _blank_circuit(plan, np.array([len(domain) for domain in domains], np.int64))
    leaves, arcs = next_item, 0
    for variable in [*plan.order, root]:
        budget.check()
        separator = [] if variable == root else plan.separators[variable]
        axes = {other: len(domains[other]) for other in [*separator, variable] if other != root}
        logs = circuit.arc_logs[arcs : arcs + math.prod(axes.values())]
        for factor in buckets.get(variable, ()):
            span = slice(factors.scopes.starts[factor], factors.scopes.starts[factor + 1])
            strides = zip(factors.scopes.items[span].tolist(), factors.strides[span].tolist(), strict=True)
            logs += factors.logs[
                _places(factors.offsets[factor], {v: domains[v] * s for v, s in strides}, axes)
            ]
        columns = [_places(first, steps, axes) for first, steps in children.pop(variable, ())]
        if variable != root:
            columns.insert(0, _places(variable * width, {variable: domains[variable]}, axes))
        nodes, steps = 1, {}
        for other in reversed(separator):
            steps[other] = np.arange(axes[other]) * nodes
            nodes *= axes[other]
        children.setdefault(separator[0] if separator else root, []).append((next_item, steps))
        node, item, size = next_item - leaves, int(circuit.item_starts[arcs]), len(logs)
        circuit.arc_starts[node + 1 : node + nodes + 1] = (
            np.arange(arcs, arcs + size, size // nodes) + size // nodes
        )
        circuit.item_starts[arcs + 1 : arcs + size + 1] = item + len(columns) * np.arange(
            1, size + 1, dtype=np.int32
        )
        for place, column in enumerate(columns):
            circuit.items[item + place : item + size * len(columns) : len(columns)] = column
        next_item, arcs = next_item + nodes, arcs + size
    return circuit


def _blank_circuit(plan: Elimination, sizes: Array) -> Circuit:
    """An arc holds its variable's leaf, and a node of each variable that names this one first."""
    nodes = np.ones(len(sizes), np.int64)
    np.multiply.at(nodes, plan.ties[:, 0], sizes[plan.ties[:, 1]])
    parents = [separator[0] if separator else len(sizes) for separator in plan.separators]
    arcs = np.append(nodes * sizes, 1)
    items = int(arcs @ np.bincount(parents, minlength=len(arcs)) + arcs.sum() - 1)
    require_memory(BYTES_AN_ARC * arcs.sum() + 4 * items)
    starts = np.zeros(nodes.sum() + 2, np.int32), np.zeros(arcs.sum() + 1, np.int32)
    return Circuit(*starts, np.empty(items, np.int32), np.zeros(arcs.sum()), len(sizes))


def _places(first: int, steps: dict[int, Array], axes: dict[int, int]) -> Array:
    """first + Σ steps[v][x_v] for each assignment of the axes, the last axis changing fastest."""
    places = np.array(
        [first + sum(step[0] for variable, step in steps.items() if variable not in axes)], np.int32
    )
    for variable, size in reversed(axes.items()):
        step = steps[variable].astype(np.int32) if variable in steps else np.zeros(size, np.int32)
        places = (step[:, None] + places).ravel()
    return places
