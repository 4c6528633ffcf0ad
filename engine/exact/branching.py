"""The order in which a search should branch, given a way to eliminate its variables."""

from tallyscope.engine.exact.ordering import Elimination
from tallyscope.engine.problems.connectivity import levels_from


def branching_depths(elimination: Elimination) -> list[int]:
    """Low for the variables that cut the problem in the middle, so that it falls apart."""
    size = len(elimination.order)
    tree: list[set[int]] = [set() for _ in range(size)]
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
        piece = [bag for level in levels_from(tree, member) for bag in level]
        centre = _centroid(tree, piece)
        if len(piece) > long_piece:  # halving again keeps a long thin problem from quadratic work
            place(centre, depth)
            for other in tree[centre]:
                tree[other].remove(centre)
                pieces.append((other, depth + 1))
            continue
        for distance, level in enumerate(levels_from(tree, centre), depth):
            for bag in level:
                place(bag, distance)
    return depths


def _centroid(tree: list[set[int]], piece: list[int]) -> int:
    below: dict[int, int] = {}
    for bag in reversed(piece):
        below[bag] = 1 + sum(below.get(other, 0) for other in tree[bag])
        if 2 * below[bag] >= len(piece):
            break
    return bag
