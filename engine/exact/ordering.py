"""Elimination orders: how a problem's variables can be summed out while few are tied together."""

import heapq
import random
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tallyscope.engine.base.budget import Budget

Neighbours = list[set[int]]


@dataclass(frozen=True)
class Elimination:
    """separators[v] holds v's neighbours at the moment that it goes, earliest to go first."""

    order: list[int]
    separators: list[list[int]]
    table_size: float  # entries over all steps

    @property
    def width(self) -> int:
        return max(map(len, self.separators), default=0)


def best_elimination(
    scopes: Iterable[Sequence[int]], sizes: Sequence[int], widest: int, budget: Budget, tries: int = 1
) -> Elimination | None:
    """The cheapest of a few orders, or None if each ties more than `widest` variables together."""
    graph: Neighbours = [set() for _ in sizes]
    for scope in scopes:
        if len(scope) > widest + 1:
            return None
        budget.spend(2e-6 * len(scope))
        for variable in scope:
            graph[variable].update(scope)
    for variable, others in enumerate(graph):
        others.discard(variable)
    if sum(map(len, graph)) > 2 * widest * len(graph):
        return None
    best = None
    ties, rng = list(range(len(graph))), random.Random(0)
    for attempt in range(tries + 1):
        left = [set(others) for others in graph]
        choices = _least_fill(left, widest, ties) if attempt else _sweeping(left)
        found = _eliminate(left, choices, sizes, widest, budget)
        if attempt:
            rng.shuffle(ties)
        if found and (best is None or found.table_size < best.table_size):
            best = found
        if best and best.width <= 2:
            break
    return best


def _eliminate(
    graph: Neighbours, choices: Iterator[int], sizes: Sequence[int], widest: int, budget: Budget
) -> Elimination | None:
    order, total = [], 0.0
    for variable in choices:
        others = graph[variable]
        if len(others) > widest:
            return None
        budget.spend(1e-5 + 1e-6 * len(others) ** 2)
        entries = float(sizes[variable])
        for other in others:
            entries *= sizes[other]
            graph[other] |= others
            graph[other] -= {other, variable}
        total += entries
        order.append(variable)
    turn = {variable: index for index, variable in enumerate(order)}
    return Elimination(order, [sorted(others, key=turn.__getitem__) for others in graph], total)


def _least_fill(graph: Neighbours, widest: int, ties: list[int]) -> Iterator[int]:
    """Next is whichever adds the fewest edges. The caller updates the graph between choices."""

    def score(variable: int) -> tuple[int, int, int]:
        others = graph[variable]
        if len(others) > widest:
            return (widest + 1) * len(others) ** 2, ties[variable], variable
        fill = sum(len(others) - 1 - len(others & graph[other]) for other in others)
        return fill * (widest + 1) + len(others), ties[variable], variable

    scores = {variable: score(variable) for variable in range(len(graph))}
    heap = sorted(scores.values())
    while heap:
        entry = heapq.heappop(heap)
        if scores.get(entry[2]) == entry:
            del scores[entry[2]]
            yield entry[2]
            for other in graph[entry[2]]:
                scores[other] = score(other)
                heapq.heappush(heap, scores[other])


def _sweeping(graph: Neighbours) -> Iterator[int]:
    """Breadth first from a far corner, which is best for lattices."""
    order: dict[int, None] = {}
    for variable in range(len(graph)):
        if variable not in order:
            corner = _breadth_first(graph, variable)[-1]
            order.update(dict.fromkeys(reversed(_breadth_first(graph, corner))))
    return iter(order)


def _breadth_first(graph: Neighbours, first: int) -> list[int]:
    seen, queue = {first: None}, deque([first])
    while queue:
        for other in sorted(graph[queue.popleft()]):
            if other not in seen:
                seen[other] = None
                queue.append(other)
    return list(seen)


def branching_depths(elimination: Elimination) -> list[int]:
    """For a search: low for the variables that cut the problem in the middle, so that it falls apart."""
    size = len(elimination.order)
    tree: Neighbours = [set() for _ in range(size)]
    for variable, separator in enumerate(elimination.separators):
        if separator:
            tree[variable].add(separator[0])
            tree[separator[0]].add(variable)
    depths = [size] * size
    long_piece = 50 * (elimination.width + 1)

    def place(bag: int, depth: int) -> None:
        for variable in (bag, *elimination.separators[bag]):
            depths[variable] = min(depths[variable], depth)

    pieces = [(variable, 0) for variable in range(size) if not elimination.separators[variable]]
    while pieces:
        member, depth = pieces.pop()
        piece = _breadth_first(tree, member)
        centre = _centroid(tree, piece)
        if len(piece) > long_piece:  # halving again keeps a long thin problem from quadratic work
            place(centre, depth)
            for other in tree[centre]:
                tree[other].remove(centre)
                pieces.append((other, depth + 1))
            continue
        reached: dict[int, int] = {}
        for bag in _breadth_first(tree, centre):
            reached[bag] = next((reached[other] + 1 for other in tree[bag] if other in reached), depth)
            place(bag, reached[bag])
    return depths


def _centroid(tree: Neighbours, piece: list[int]) -> int:
    below: dict[int, int] = {}
    for bag in reversed(piece):
        below[bag] = 1 + sum(below.get(other, 0) for other in tree[bag])
        if 2 * below[bag] >= len(piece):
            break
    return bag
