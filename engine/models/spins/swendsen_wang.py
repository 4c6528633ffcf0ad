"""The Swendsen–Wang cluster chain, for Ising and Potts models whose neighbours attract.

It leaves μ stationary, with no promise of how soon it mixes. An update finds the clusters by union-find,
in time nearly linear in the edges.
"""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.moves import Move, Moves
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Trial
from tallyscope.engine.instances.connectivity import root_of
from tallyscope.engine.models.spins.spins import SpinSystem


@dataclass(frozen=True, eq=False)
class Bonded(Move):
    """Bonds lie on the state."""

    bonds: Array  # edges of the graph
    clusters: Array | None = None  # each vertex's, once they are shown


def attractions(problem: Problem) -> Array | None:
    """Each link's J, if it weighs e^J times more when its ends agree and every J ≥ 0."""
    if not isinstance(problem, SpinSystem) or not np.isfinite(problem.log_phi).all():
        return None
    table, factors = problem.log_phi - problem.log_phi[0, -1], problem.factors()
    gains = factors.logs[factors.offsets] - factors.logs[factors.offsets + len(table) - 1]
    return gains if (gains >= 0).all() and (table == table[0, 0] * np.eye(len(table))).all() else None


@SAMPLERS.add
class SwendsenWang(Chain):
    """A cluster draws its spin by the product of its vertices' own weights, which honours fields and pins."""

    name = "swendsen-wang"
    title = "Swendsen–Wang"
    summary = "Bonds agreeing neighbours at random, then gives each bonded cluster a new spin as a whole."
    rank = 42
    updates_all = True
    problem: SpinSystem

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        fits = attractions(problem) is not None
        return None if fits else "it needs an Ising or Potts model with β × weight ≥ 0 on every edge"

    @property
    def sweep(self) -> int:
        return 1

    def prepare(self) -> None:
        problem, gains = self.problem, attractions(self.problem)
        assert gains is not None
        self._bond_chances = -np.expm1(-gains)
        self._own = np.ascontiguousarray(problem.site_logs()[:, : len(problem.log_phi)])
        self._links = problem.links.astype(np.uint32)
        self._edges = np.flatnonzero(np.not_equal(*problem.shape.ends.T))  # a loop is no link
        self._fair = bool((self._own == self._own[:, :1]).all())
        self.step_work = 1e-8 * (1 + len(self._links) + (len(self._own) if self._fair else self._own.size))
        super().prepare()

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self._recolour(states, steps, stream)

    def _recolour(self, states: Array, steps: int, stream: Stream) -> tuple[Array, Array]:
        """Returns the last update's bonds, and each vertex's cluster."""
        roots, bonds = np.empty(len(self._own), np.uint32), np.empty(len(self._links) + 1, np.uint32)
        tables = (self._links, self._bond_chances, self._own, self._fair)
        bonded = _update(stream.key(), *tables, steps, bonds, roots, np.empty_like(self._own), states)
        return bonds[:bonded], roots

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        after = state.copy()
        bonds, roots = self._recolour(after[None], 1, stream)
        sizes = np.bincount(roots, minlength=1)
        chances = self._bond_chances[state[self._links[:, 0]] == state[self._links[:, 1]]]
        extremes = dict.fromkeys(percent(pick(chances)) for pick in (np.min, np.max) if len(chances))
        sentences = (
            f"Of {plural(len(chances), 'agreeing edge')}, each bonds with chance {' to '.join(extremes)}."
            if extremes
            else "No edge's ends agree, so none bonds.",
            f"That makes {plural(int(np.count_nonzero(sizes)), 'cluster')}; "
            f"the largest has {plural(int(sizes.max()), 'spin')}.",
            f"Each draws a spin, which changes "
            f"{plural(int(np.count_nonzero(after != state)), 'vertex', 'vertices')}.",
        )
        edges = self._edges[bonds]
        moves = Moves.of(
            Bonded(state, sentences[:1], edges),
            Bonded(state, sentences[:2], edges, roots),
            Bonded(after, sentences, edges),
            least_seconds=0.45,
        )
        return Trial(after, sentences, moves=moves)


@kernel
def _update(
    key: Array,
    links: Array,
    bond_chances: Array,
    own: Array,
    fair: bool,
    steps: int,
    bonds: Array,
    roots: Array,
    logs: Array,
    states: Array,
) -> int:
    # A vertex always points to a lower one, so a pass upwards meets each root before its cluster.
    rng, spins, bonded = start(key), own.shape[1], 0
    for state in states:
        for _ in range(steps):
            bonded = 0
            for edge in range(len(links)):
                rng, chance = uniform(rng)
                bonds[bonded] = edge
                bonded += (chance < bond_chances[edge]) & (state[links[edge, 0]] == state[links[edge, 1]])
            for vertex in range(len(state)):
                roots[vertex] = vertex
            for edge in bonds[:bonded]:
                first, second = root_of(roots, links[edge, 0]), root_of(roots, links[edge, 1])
                roots[max(first, second)] = min(first, second)
            for vertex in range(len(state)):
                root = roots[vertex] = roots[roots[vertex]]
                for spin in range(0 if fair else spins):
                    logs[root, spin] = own[vertex, spin] + (0.0 if root == vertex else logs[root, spin])
            for vertex in range(len(state)):
                if fair:
                    rng, state[vertex] = below(rng, spins)
                elif roots[vertex] == vertex:
                    top, total = -math.inf, 0.0
                    for spin in range(spins):
                        top = max(top, logs[vertex, spin])
                    for spin in range(spins):  # each spin takes over with its share of the weight so far
                        weight = math.exp(logs[vertex, spin] - top)
                        total += weight
                        rng, chance = uniform(rng)
                        state[vertex] = spin if chance * total < weight else state[vertex]
                state[vertex] = state[roots[vertex]]
    return bonded
