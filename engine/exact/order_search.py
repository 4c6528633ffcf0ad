"""A search for a cheap elimination order, for about as long as the elimination itself would take.

An order is turned into a binary tree whose leaves are the tables, and whose nodes multiply their two
children and sum out what nothing else mentions. Simulated annealing rotates the tree, and a variable's
turn is then that of the node where it is summed out. The result depends on the scopes and sizes alone.
"""

from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.bits import ones_in
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import Stream, start, word
from tallyscope.engine.exact.buckets import Buckets
from tallyscope.engine.exact.ordering import Elimination, best_elimination, elimination_by_rank

_WIDEST = 64
_WORK_A_SCOPE = 2e-6  # nominal seconds of the first attempt; each later one is twice as long
_HOTTEST, _COLDEST = 0.5, 0.02  # in bits of cost
_MOST_IDLE = 4  # attempts in a row that gain little
_MOST_LEAVES, _MOST_ENTRIES = 16_000, 2.0**62
_LEAST_WORK, _MOST_WORK = 0.01, 4.0  # nominal seconds
_HOPELESS = 300.0  # nominal seconds of elimination, past which two idle attempts end the search


def searched_elimination(scopes: Rows, sizes: Array, entry_work: float, budget: Budget) -> Elimination | None:
    """The cheapest order found, given the nominal seconds that one entry costs. None if all are too wide."""
    best = best_elimination(scopes, sizes, _WIDEST, budget)
    if best is None or best.table_size * entry_work < _LEAST_WORK:
        return best
    effort, idle = _WORK_A_SCOPE * max(scopes.size, len(sizes)), 0
    for seed in count():
        before, best = best, annealed(scopes, sizes, best, effort, seed, budget)
        idle = 0 if best.table_size < 0.9 * before.table_size else idle + 1
        effort, work = 2 * effort, best.table_size * entry_work  # about as much has now been spent
        patience = min(work, _MOST_WORK) / (16 if idle > _MOST_IDLE else 2)
        if effort > patience or (idle > 1 and work > _HOPELESS):
            break
    return best


def annealed(
    scopes: Rows, sizes: Array, plan: Elimination, work: float, seed: int, budget: Budget
) -> Elimination:
    """A cheaper order if one turns up in about so many nominal seconds, or else the same plan."""
    tree = _Tree.of(scopes, sizes, plan) if plan.table_size < _MOST_ENTRIES else None
    if tree is None:
        return plan
    budget.spend(work + 5e-6 * (len(sizes) + scopes.size))
    tree.anneal(work, Stream(seed), budget)
    found = elimination_by_rank(scopes, sizes, tree.ranks(), max(_WIDEST, plan.width), budget)
    return found if found and found.table_size < plan.table_size else plan


class _Tree:
    """Leaves come first and the root last. A node's legs are the variables of its result, as bits.

    The variables of one word have one size, so that counting bits is enough to weigh them.
    """

    def __init__(self, leaves: Rows, children: Array, sizes: Array, turns: Array):
        self._children, self._turns = children, turns
        variables = np.unique(leaves.items)
        variables = variables[np.argsort(sizes[variables], kind="stable")]
        kinds, numbers = np.unique(sizes[variables], return_counts=True)
        words = -(-numbers // 64)
        self._bits_a_leg = np.repeat(np.log2(kinds), words)
        self._places = np.full(len(sizes), -1)
        gaps = 64 * offsets(words) - offsets(numbers)
        self._places[variables] = np.arange(len(variables)) + np.repeat(gaps[:-1], numbers)
        self._legs = np.zeros((len(children), words.sum()), np.uint64)
        places = self._places[leaves.items]
        np.bitwise_or.at(
            self._legs, (leaves.owners, places >> 6), np.uint64(1) << (places & 63).astype(np.uint64)
        )
        self._leaves = leaves.size
        _find_legs(children, self._leaves, self._legs)

    @classmethod
    def of(cls, scopes: Rows, sizes: Array, plan: Elimination) -> "_Tree | None":
        """Branches that never tie more than two variables are kept as they are. None if the rest is large."""
        buckets = Buckets.of(scopes, sizes, plan)
        tables = list(Rows(buckets.scope_starts, buckets.scopes).lists())
        leaves: list[list[int]] = []
        pairs: list[tuple[int, int]] = []
        made: dict[int, int] = {}  # by message; pair k is the node ~k
        for step, operands in enumerate(Rows(buckets.operand_starts, buckets.operands).lists(), scopes.size):
            if len(tables[step]) <= 2 and made.keys().isdisjoint(operands):
                continue
            fresh = [tables[each] for each in operands if each not in made and len(tables[each]) > 1]
            node, *others = (
                *range(len(leaves), len(leaves) + len(fresh)),
                *(made.pop(each) for each in operands if each in made),
            )
            leaves += fresh
            for other in others:
                pairs.append((node, other))
                node = ~(len(pairs) - 1)
            made[step] = node
            if len(leaves) > _MOST_LEAVES:
                return None
        if len(pairs) < 2:
            return None
        children = np.array([(0, 0)] * len(leaves) + pairs, np.int64)
        return cls(
            Rows.of(leaves), np.where(children < 0, len(leaves) + ~children, children), sizes, plan.turns
        )

    def anneal(self, work: float, stream: Stream, budget: Budget) -> None:
        sweep_work = self._leaves * (3e-8 + 3e-9 * self._legs.shape[1])
        sweeps = 1 + int(work / sweep_work)
        temperatures = np.geomspace(_HOTTEST, _COLDEST, sweeps)
        for first, last in budget.spans(sweeps, sweep_work):
            tree = self._children, self._leaves, self._legs, self._bits_a_leg
            _rotate(stream.child(first).key(), *tree, temperatures[first:last])

    def ranks(self) -> Array:
        """Each variable's turn. Those that are on no leg go first, as they did before."""
        children, preorder, pending = self._children.tolist(), [], [len(self._children) - 1]
        while pending:
            preorder.append(node := pending.pop())
            pending += children[node] if node >= self._leaves else ()
        nodes = np.array([node for node in reversed(preorder) if node >= self._leaves])
        summed = np.bitwise_or.reduce(self._legs[self._children[nodes]], axis=1) & ~self._legs[nodes]
        moments, places = np.nonzero(np.unpackbits(summed.view(np.uint8), axis=1, bitorder="little"))
        when = np.full(64 * summed.shape[1] + 1, -1)
        when[places] = moments
        return np.argsort(np.lexsort((self._turns, when[self._places])))


@kernel
def _find_legs(children: Array, leaves: int, legs: Array) -> None:
    """From the leaves' variables: a leg is a variable both below a node and elsewhere."""
    for column in range(legs.shape[1]):
        for node in range(leaves, len(legs)):
            legs[node, column] = legs[children[node, 0], column] | legs[children[node, 1], column]
        legs[len(legs) - 1, column] = 0
        for node in range(len(legs) - 1, leaves - 1, -1):
            left, right = legs[children[node, 0], column], legs[children[node, 1], column]
            legs[children[node, 0], column] = left & (right | legs[node, column])
            legs[children[node, 1], column] = right & (left | legs[node, column])


@kernel
def _rotate(
    key: Array, children: Array, leaves: int, legs: Array, bits_a_leg: Array, temperatures: Array
) -> None:
    """One sweep at each temperature. A move turns ((stays, rises), sinks) into ((stays, sinks), rises)."""
    rng = start(key)
    for temperature in temperatures:
        for node in range(leaves, len(legs)):
            rng, bits = word(rng)
            side, inner_side = np.int64(bits & np.uint64(1)), np.int64(bits >> np.uint64(1) & np.uint64(1))
            side ^= children[node, side] < leaves
            middle, sinks = children[node, side], children[node, 1 - side]
            if middle < leaves:
                continue
            rises, stays = children[middle, inner_side], children[middle, 1 - inner_side]
            old_low = old_high = new_low = new_high = 0.0
            for column in range(legs.shape[1]):
                up, down, still = legs[rises, column], legs[sinks, column], legs[stays, column]
                joined = (still | down) & (up | legs[node, column])
                old_low += bits_a_leg[column] * ones_in(still | up)
                old_high += bits_a_leg[column] * ones_in(legs[middle, column] | down)
                new_low += bits_a_leg[column] * ones_in(still | down)
                new_high += bits_a_leg[column] * ones_in(joined | up)
            chance = (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53
            old, new = np.exp2(old_low) + np.exp2(old_high), np.exp2(new_low) + np.exp2(new_high)
            if new <= old or new * chance**temperature < old:
                children[middle, inner_side], children[node, 1 - side] = sinks, rises
                for column in range(legs.shape[1]):
                    below = legs[stays, column] | legs[sinks, column]
                    legs[middle, column] = below & (legs[rises, column] | legs[node, column])
