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
_BYTES_WHILE_BUILDING = 2 * BYTES_AN_ARC
_WIDEST = int(math.log2(MEMORY_LIMIT / _BYTES_WHILE_BUILDING))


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
    require_memory(plan.table_size * _BYTES_WHILE_BUILDING)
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
    arcs_a_node, items_an_arc, items, arc_logs = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)], [], []
    for variable in [*plan.order, root]:
        budget.check()
        separator = [] if variable == root else plan.separators[variable]
        axes = {other: len(domains[other]) for other in [*separator, variable] if other != root}
        logs = np.zeros(math.prod(axes.values()))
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
        next_item += nodes
        arcs_a_node.append(np.full(nodes, len(logs) // nodes, np.int32))
        items_an_arc.append(np.full(len(logs), len(columns), np.int32))
        items.append(np.array(columns, np.int32).T.ravel())
        arc_logs.append(logs)
        require_memory(8 * len(logs) * len(columns))
    arc_starts, item_starts = (
        np.concatenate(sizes).cumsum(dtype=np.int32) for sizes in (arcs_a_node, items_an_arc)
    )
    budget.check()
    return Circuit(arc_starts, item_starts, np.concatenate(items), np.concatenate(arc_logs), len(domains))


def _places(first: int, steps: dict[int, Array], axes: dict[int, int]) -> Array:
    """first + Σ steps[v][x_v] for each assignment of the axes, the last axis changing fastest."""
    places = np.array(
        [first + sum(step[0] for variable, step in steps.items() if variable not in axes)], np.int32
    )
    for variable, size in reversed(axes.items()):
        step = steps[variable].astype(np.int32) if variable in steps else np.zeros(size, np.int32)
        places = (step[:, None] + places).ravel()
    return places
