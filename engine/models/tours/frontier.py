"""Hamiltonian cycles as a circuit, by deciding one edge after another.

The edges taken so far form paths. What can follow depends only on the frontier, the vertices with
edges both decided and undecided, so choices that leave it the same share a node (Knuth's Simpath).

It is exact, and takes time linear in the edges and exponential in the frontier's width.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.circuit import Circuit, CircuitReference
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.tours.edge_order import narrow_order
from tallyscope.engine.models.tours.frontier_kernels import WIDEST, decide_edge, plan_steps, write_nodes
from tallyscope.engine.models.tours.hamiltonian import Hamiltonian

_METHOD = "a frontier search"
_STATES_A_CALL = 1 << 16
_WORK_A_STATE = 8e-8
_BYTES_A_NODE = 72  # its children, then its arcs, their shares and a query's values


@route("frontier", rank=35)
def search_frontier(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference for the tours of a narrow graph."""
    if not isinstance(problem, Hamiltonian):
        return None
    circuit = None if problem.obstacle else _compile(problem, budget)
    if circuit is None:
        return no_states(problem, "inspection" if problem.obstacle else _METHOD)
    return CircuitReference(problem, circuit, _METHOD, budget)


def _compile(problem: Hamiltonian, budget: Budget) -> Circuit | None:
    graph, variables = problem.as_cycle_problem, len(problem.variables)
    ends, size = graph.ends.astype(np.int64), len(graph.vertices)
    order = narrow_order(ends, problem.shape.neighbours(), budget)
    allowed = np.ones((len(ends), 2), bool)
    allowed[:variables] = problem.site_logs() > -np.inf
    allowed[ends[:, 0] == ends[:, 1], 1] = False
    steps, scratch = np.empty((len(ends), 7), np.int64), np.zeros((3, size + 1), np.int64)
    width = plan_steps(ends[order], allowed[order], bool(graph.directed), scratch, steps)
    if width > WIDEST:
        raise OutOfReach(
            f"every order of the edges that was tried leaves over {WIDEST} vertices half decided"
        )
    levels = _explore(steps, -(-width // 8), bool(graph.directed), budget)
    return (
        _assemble(levels, np.where(order < variables, 2 * order, -1), 2 * variables, budget)
        if levels
        else None
    )


def _explore(steps: Array, words: int, directed: bool, budget: Budget) -> list[Array]:
    """For each edge, states × 2: the next state without it and with it, or −1. Empty if no cycle exists."""
    states, levels, nodes = np.zeros((1, words), np.uint64), [], 0
    for step in steps:
        size = len(states)
        nodes += size
        require_memory(_BYTES_A_NODE * nodes + (32 * words + 24) * size)
        later, children = np.empty((2 * size + 1, words), np.uint64), np.empty((size, 2), np.int32)
        table, found = np.zeros(4 << size.bit_length(), np.uint32), 0
        for first in range(0, size, _STATES_A_CALL):
            some = slice(first, first + _STATES_A_CALL)
            budget.spend(5e-6 + _WORK_A_STATE * min(size - first, _STATES_A_CALL))
            found = decide_edge(step, directed, states[some], table, later, found, children[some])
        if not found:
            return []
        states = later[:found]
        levels.append(children)
    return levels


def _assemble(levels: list[Array], first_leaves: Array, leaves: int, budget: Budget) -> Circuit:
    """From the last edge back, keeping only the states that lead to a cycle."""
    most = 1 + sum(map(len, levels))
    arc_starts, item_starts = np.zeros(most + 1, np.int32), np.zeros(2 * most + 1, np.int32)
    items = np.empty(4 * most, np.int32)
    arc_starts[1] = 1  # node 0 is the end: one arc, with no items
    nodes, below = 1, np.array([leaves], np.int32)
    for leaf in first_leaves[::-1].tolist():
        budget.check()
        children = levels.pop()
        names = np.empty(len(children), np.int32)
        nodes = write_nodes(children, below, leaf, leaves, nodes, arc_starts, item_starts, items, names)
        below = names
    arcs = arc_starts[nodes]
    return Circuit(
        arc_starts[: nodes + 1], item_starts[: arcs + 1], items[: item_starts[arcs]], np.empty(0), 1
    )
