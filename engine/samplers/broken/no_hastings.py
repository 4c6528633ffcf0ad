"""A faulty Metropolis chain that leaves out the Hastings correction for the number of legal moves."""

from collections.abc import Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.fingerprints import fingerprints
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, start, uniform
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Kind, Trial
from tallyscope.engine.samplers.broken.mistake import every_state
from tallyscope.engine.samplers.single_site import Metropolis

_LAZINESS = 0.5


@SAMPLERS.add
class NoHastings(LocalChain):
    """Metropolis with an asymmetric proposal, and no correction for it."""

    name = "broken-metropolis-no-hastings"
    title = "Metropolis without Hastings"
    summary = "Proposes only legal moves but ignores how many there are, so it favours states with many."
    kind = Kind.BROKEN
    rank = 120
    needs_reference = True
    reference: Reference
    step_work = 1e-8

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return Metropolis.why_not(problem)

    def prepare(self) -> None:
        super().prepare()
        states = every_state(self.name, self.reference, self.budget)
        prints = fingerprints(states)
        self._states, self._prints = states[np.argsort(prints)], np.sort(prints)
        self._logs = self.problem.log_weight(self._states)
        tails, heads = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for variable, size in enumerate(self.problem.sizes.tolist()):
            for shift in range(1, size):
                self.budget.check()
                moved = self._states.copy()
                moved[:, variable] = (moved[:, variable].astype(np.int64) + shift) % size
                legal = np.flatnonzero(self.problem.log_weight(moved) > -np.inf)
                tails.append(legal)
                heads.append(self._places(moved[legal]))
        self._moves = Rows.grouping(np.concatenate(tails), np.concatenate(heads), len(states))

    def _places(self, states: Array) -> Array:
        return np.searchsorted(self._prints, fingerprints(states.astype(self._states.dtype)))

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        places = self._places(states)
        _walk(stream.key(), *self._moves, self._logs, steps, places)
        states[:] = self._states[places]

    def moves_from(self, states: Array) -> Iterator[tuple[Array, Array]]:
        places = self._places(states)
        choices = self._moves.lengths[places]
        for choice in range(choices.max(initial=0)):
            legal = choice < choices
            targets = np.where(
                legal, self._moves.items[np.where(legal, self._moves.starts[places] + choice, 0)], places
            )
            accepted = np.exp(np.minimum(0, self._logs[targets] - self._logs[places]))
            yield self._states[targets], legal * (1 - _LAZINESS) * accepted / np.maximum(choices, 1)

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        after = self.walk(state[None], 1, stream)[0]
        here, there = self._moves.lengths[self._places(np.array([state, after]))].tolist()
        changed = {int(variable): after[variable] for variable in np.flatnonzero(after != state)}
        outcome = "It stayed put."
        if changed:
            outcome = (
                f"Set {self.problem.describe_values(changed)}, ignoring that the way back is one of {there}."
            )
        return Trial(
            after, (f"This state has {plural(here, 'legal move')}.", outcome), variables=tuple(changed)
        )


@kernel
def _walk(key: Array, starts: Array, targets: Array, logs: Array, steps: int, places: Array) -> None:
    rng = start(key)
    for replica in range(len(places)):
        here = places[replica]
        for _ in range(steps if starts[here + 1] > starts[here] else 0):
            rng, coin = uniform(rng)
            if coin < 1.0 - _LAZINESS:
                rng, choice = below(rng, starts[here + 1] - starts[here])
                there = np.int64(targets[starts[here] + choice])
                if logs[there] >= logs[here] or coin < (1.0 - _LAZINESS) * np.exp(logs[there] - logs[here]):
                    here = there
        places[replica] = here
