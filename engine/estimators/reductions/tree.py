"""The self-reduction tree, grown only where walks go."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.estimators.reductions.counters import Counter
from tallyscope.engine.samplers.replay import uniform_at, word_at

_NODE = np.dtype(
    [(name, np.int32) for name in ("parent", "column", "first_child", "children")]
    + [(name, np.float64) for name in ("log_count", "share", "up")]
)
_UNGROWN = -1
_STEPS_A_CALL = 2_000_000
_NO_TRACE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Fork:
    """A node on a walk's path: its variable's possible values, the counter's answers, and the one taken."""

    variable: int
    values: tuple[int, ...]
    log_counts: tuple[float, ...]
    shares: tuple[float, ...]
    taken: int  # a position in `values`


class Tree:
    """A node at depth d fixes the first d free variables. The edge above it weighs the counter's answer.

    A walk that `climbs` takes any edge by its weight; there a leaf weighs μ(x) itself, which needs no
    counter. Any other walk only descends.
    """

    def __init__(self, problem: Problem, counter: Counter, climbs: bool, budget: Budget):
        self._problem, self._counter, self._climbs, self._budget = problem, counter, climbs, budget
        self.variables = [each for each in range(len(problem.variables)) if each not in problem.pins]
        self._pinned = np.full(len(problem.variables), UNKNOWN, problem.dtype)
        self._pinned[list(problem.pins)] = list(problem.pins.values())
        self.clear()

    def clear(self) -> None:
        """Forgets every node but the root."""
        self._nodes, self.size = np.zeros(64, _NODE), 1
        self._nodes[0] = (0, 0, 0, _UNGROWN if self.variables else 0, -np.inf, 1.0, 0.0)

    def walk(self, seed: int, walkers: Array, steps: int, trace: Array = _NO_TRACE) -> Array:
        """The node at which each walker ends. `trace` receives a lone walker's last nodes."""
        places, done = np.zeros((2, len(walkers)), np.int64)
        while (done < steps).any():
            self._budget.check()
            _walk(seed, self._nodes, steps, walkers, places, done, trace)
            waiting = places[done < steps]
            for node in np.unique(waiting[self._nodes["children"][waiting] == _UNGROWN]).tolist():
                self._grow(node)
        return places

    def exact_law(self, steps: int, most_nodes: int) -> tuple[Array, Array]:
        """Grow the whole tree. Returns its states, and each one's chance given that a walk ends at a leaf."""
        from scipy.sparse import coo_array

        for node in range(most_nodes):
            if node < self.size and self._nodes["children"][node] == _UNGROWN:
                self._grow(node)
        if self.size > most_nodes:
            raise OutOfReach(f"the tree has more than {most_nodes:,} nodes")
        nodes, below = self._nodes[: self.size], np.arange(1, self.size)
        above = nodes["parent"][below]
        chances = np.append(nodes["share"][below] * (1 - nodes["up"][above]), nodes["up"][below])
        forwards = coo_array(
            (chances, (np.append(below, above), np.append(above, below))), (self.size,) * 2
        ).tocsr()
        law = np.eye(1, self.size)[0]
        for _ in range(steps):
            self._budget.check()
            law = forwards @ law
        leaves = np.flatnonzero(nodes["children"] == 0)
        return self.states(leaves), law[leaves] / law[leaves].sum()

    def is_leaf(self, nodes: Array) -> Array:
        """Whether each node fixes every variable."""
        return self._nodes["children"][nodes] == 0

    def depths(self, nodes: Array) -> Array:
        """How many variables each node fixes."""
        depths = np.zeros(len(nodes), np.int64)
        while nodes.any():
            depths += nodes > 0
            nodes = self._nodes["parent"][nodes]
        return depths

    def states(self, leaves: Array) -> Array:
        """The state that each leaf stands for."""
        states = np.tile(self._pinned, (len(leaves), 1))
        for variable in reversed(self.variables):
            states[:, variable] = self._problem.values[self._nodes["column"][leaves]]
            leaves = self._nodes["parent"][leaves]
        return states

    def partial_state(self, node: int) -> Array:
        """The values that the node fixes, and UNKNOWN for the other free variables."""
        state, pins = self._pinned.copy(), self._pins(node)
        state[list(pins)] = list(pins.values())
        return state

    def forks(self, node: int) -> tuple[Fork, ...]:
        """The choices on the way from the root to a node."""
        forks = []
        for variable, child in zip(self.variables, self._path(node), strict=False):
            parent = self._nodes[self._nodes["parent"][child]]
            first = int(parent["first_child"])
            family = self._nodes[first : first + parent["children"]]
            columns = (self._problem.values[family["column"]], family["log_count"], family["share"])
            values, logs, shares = (tuple(column.tolist()) for column in columns)
            forks.append(Fork(variable, values, logs, shares, child - first))
        return tuple(forks)

    def _path(self, node: int) -> list[int]:
        path, parents = [], self._nodes["parent"]
        while node:
            path.append(node)
            node = int(parents[node])
        return path[::-1]

    def _pins(self, node: int) -> dict[int, int]:
        values = self._problem.values[self._nodes["column"][self._path(node)]]
        return dict(zip(self.variables, values.tolist(), strict=False))

    def _grow(self, node: int) -> None:
        self._budget.check()
        pins = self._pins(node)
        variable, last = self.variables[len(pins)], len(pins) + 1 == len(self.variables)
        logs = self._counter(pins, variable)
        columns = np.flatnonzero(logs > -np.inf)
        logs = logs[columns]
        if last and self._climbs:
            leaves = np.tile(self.partial_state(node), (len(columns), 1))
            leaves[:, variable] = self._problem.values[columns]
            logs = self._problem.log_weight(leaves)
        if self.size + len(columns) > len(self._nodes):
            self._nodes = np.concatenate([self._nodes, np.zeros(self.size + len(columns), _NODE)])
        total, family = log_sum(logs), self._nodes[self.size : self.size + len(columns)]
        family["parent"], family["column"], family["log_count"] = node, columns, logs
        family["share"], family["children"] = np.exp(logs - total), 0 if last else _UNGROWN
        family["up"] = last
        grown = self._nodes[node]
        grown["first_child"], grown["children"] = self.size, len(columns)
        grown["up"] = np.exp(grown["log_count"] - np.logaddexp(grown["log_count"], total)) * self._climbs
        self.size += len(columns)


@kernel
def _walk(
    seed: int, nodes: Array, steps: int, walkers: Array, places: Array, done: Array, trace: Array
) -> None:
    """A walker waits at a node that has not been grown. Its randomness does not depend on the waits."""
    allowance = _STEPS_A_CALL
    for row in range(len(walkers)):
        own_seed, place, step = word_at(seed, walkers[row]), places[row], done[row]
        while step < steps and nodes[place].children != _UNGROWN and allowance:
            node = nodes[place]
            chance = uniform_at(own_seed, step) - node.up
            place = node.parent
            for child in range(node.first_child, node.first_child + node.children):
                place = child if chance >= 0.0 else place
                chance -= nodes[child].share * (1.0 - node.up)
            if steps - step <= len(trace):
                trace[step - steps] = place
            step, allowance = step + 1, allowance - 1
        places[row], done[row] = place, step
