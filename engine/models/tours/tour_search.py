"""One Hamiltonian cycle, by a SAT solver that is told of each short cycle that it tries.

This is lazy subtour elimination. It finds a cycle or proves that there is none, in exponential time at
worst.
"""

from collections.abc import Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import new_solver, solve
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.instances.graph import Graph


def find_cycle(graph: Graph, pins: Mapping[int, int], budget: Budget) -> Array | None:
    """A flag for each edge, or None if no cycle obeys the pins."""
    from pysat.card import CardEnc

    size, (tails, heads) = len(graph.vertices), graph.ends.T
    literals, links = np.arange(1, len(tails) + 1), tails != heads
    outs, ins = (Rows.grouping(ends[links], literals[links], size).lists() for ends in (tails, heads))
    groups, degree = ([*outs, *ins], 1) if graph.directed else (list(map(list.__add__, outs, ins)), 2)
    if min(map(len, groups)) < degree:
        return None
    with new_solver() as solver:
        solver.append_formula([[-loop] for loop in literals[~links].tolist()])
        solver.append_formula([[edge + 1 if value else -edge - 1] for edge, value in pins.items()])
        top = len(literals)
        for group in groups:
            budget.spend(3e-5 + 5e-6 * len(group))
            exactly = CardEnc.equals(group, degree, top_id=top)
            top = max(top, exactly.nv)
            solver.append_formula(exactly.clauses)
        while solve(solver, budget):
            chosen = np.array(solver.get_model()[: len(literals)]) > 0
            cycles, owners = components(size, graph.ends[chosen])
            if cycles == 1:
                return chosen
            budget.spend(3e-4 + 1e-6 * top)
            across = owners[tails] != owners[heads]
            leaving, entering = (
                Rows.grouping(owners[ends[across]], literals[across], cycles).lists()
                for ends in (tails, heads)
            )
            for out, back in zip(leaving, entering, strict=True):
                solver.append_formula([out, back] if graph.directed else [out + back])
    return None
