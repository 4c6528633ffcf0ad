"""A traced walk as moves: each step, each loop that is erased, and each branch that joins the tree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.moves import Move, Moves
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.trees.tree_walks import Walks

_NEVER = 1 << 40
_LEAST_SECONDS = 2.0  # for a whole tree
_COMET = 12  # steps of a covering walk that trail behind it


class Steps(NamedTuple):
    """For each step of a trace: its edge and vertices, and the moves that make, erase and keep it."""

    edges: Array
    tails: Array
    heads: Array
    made: Array
    erased: Array
    kept: Array


@dataclass(frozen=True, eq=False)
class WalkMove(Move):
    """The state is the tree so far."""

    gradual = True

    roots: Array  # the vertices from which it grows
    walker: tuple[int, int]  # the vertex that it left in this move, and the one that it is at
    edge: int | None  # that it crossed in this move
    trail: Array  # the latest edges walked and not erased, oldest first
    erased: Array  # edges of loops, and …
    erased_ago: Array  # … how many moves ago each went
    joined_ago: Array  # for each edge of the graph, if it is in the tree


def walk_moves(walks: Walks, graph: Graph, root: int, links: Array, covering: bool) -> Moves:
    """From the links that the kernel recorded for one tree."""
    steps, nodes = _steps_of(walks, graph, root, links, covering), walks.links.nodes
    roots, names = np.flatnonzero(nodes == root), graph.vertices
    joined, in_tree = np.full(len(graph.ends), _NEVER), steps.kept < _NEVER
    joined[steps.edges[in_tree]], joined[walks.links.kept] = steps.kept[in_tree], -_NEVER
    rule = (
        "One walk wanders, and keeps the edge by which it first comes to each vertex."
        if covering
        else "A walk wanders until it meets the tree. Each loop that it closes is erased."
    )

    def move_at(move: int) -> WalkMove:
        so_far = Steps(*(part[: np.searchsorted(steps.made, move, "right")] for part in steps))
        tail, head, stepped = int(so_far.tails[-1]), int(so_far.heads[-1]), so_far.made[-1] == move
        state, gone = (joined <= move).astype(np.int8), so_far.erased <= move
        trail = so_far.edges[-_COMET:] if covering else so_far.edges[~gone & (so_far.kept > move)]
        if stepped:
            news = f"From {names[tail]} to {names[head]}{', which is new' if move in joined else ''}."
        elif loop := int(np.count_nonzero(so_far.erased == move)):
            news = f"Back at {names[head]}, so a loop of {plural(loop, 'step')} is erased."
        else:
            news = f"It met the tree, which gains {plural(int(np.count_nonzero(joined == move)), 'edge')}."
        progress = f"The tree has {np.count_nonzero(state):,} of its {plural(len(names) - 1, 'edge')}."
        return WalkMove(
            state,
            (rule, progress, news),
            roots,
            (tail if stepped else head, head),
            int(so_far.edges[-1]) if stepped else None,
            trail,
            so_far.edges[gone],
            move - so_far.erased[gone],
            move - joined,
        )

    count = int(steps.kept[in_tree].max()) + 1
    return Moves(np.full(count, _LEAST_SECONDS / count), move_at)


def _steps_of(walks: Walks, graph: Graph, root: int, links: Array, covering: bool) -> Steps:
    edges, leaving, reaching = (
        part[links].astype(np.int64) for part in (walks.edges, walks.children, walks.parents)
    )
    ends = graph.ends[edges]
    tails, heads = np.where((walks.links.nodes[ends[:, 0]] == leaving)[:, None], ends, ends[:, ::-1]).T
    made, (erased, kept) = np.arange(len(links)), np.full((2, len(links)), _NEVER)
    if covering:
        nodes, firsts = np.unique(reaching, return_index=True)
        kept[firsts[nodes != root]] = firsts[nodes != root]
    else:
        _date_steps(leaving, reaching, root, walks.links.root + 1, made, erased, kept)
    return Steps(edges, tails, heads, made, erased, kept)


@kernel
def _date_steps(
    leaving: Array, reaching: Array, root: int, nodes: int, made: Array, erased: Array, kept: Array
) -> None:
    """A step is erased when the walk comes back to where it left, and kept if the tree is met first."""
    path, places, in_tree = np.empty(nodes, np.int64), np.full(nodes, -1), np.zeros(nodes, np.bool_)
    in_tree[root], length, move = True, 0, 0
    for step in range(len(leaving)):
        made[step], path[length], places[leaving[step]] = move, step, length
        length, move, met = length + 1, move + 1, in_tree[reaching[step]]
        first = 0 if met else places[reaching[step]]
        if first >= 0:
            for earlier in path[first:length]:
                (kept if met else erased)[earlier] = move
                places[leaving[earlier]], in_tree[leaving[earlier]] = -1, met
            length, move = first, move + 1
