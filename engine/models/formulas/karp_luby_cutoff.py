"""An FPAUS for DNF: Karp–Luby, given up after a fixed number of rounds.

On m clauses, t rounds all fail with chance at most (1 − 1/m)^t, which bounds the total variation. An
attempt costs at most t of Karp–Luby's trials, and the samples that do come are exact.

Source: the first lecture of Stanford's Counting & Sampling (CS 263).
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import format_log, plural
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial
from tallyscope.engine.models.formulas.karp_luby import KarpLuby


def log_failure_bound(least_acceptance: float, rounds: Array | int) -> Array:
    """ln (1 − 1/m)^t."""
    return np.multiply(rounds, math.log1p(-least_acceptance) if least_acceptance < 1 else -math.inf)


@SAMPLERS.add
class KarpLubyCutoff(Sampler):
    """A trial is up to t rounds. One that runs out is a failure, never a sample."""

    name = "karp-luby-cutoff"
    title = "Karp–Luby, cut off"
    summary = "Gives Karp–Luby t rounds and then fails, which costs at most (1 − 1/m)^t in total variation."
    kind = Kind.APPROXIMATE
    rank = 70
    parameters = (
        Parameter("rounds", int, None, "Rounds before it gives up; by default 3m, for under 5%.", 1, 1e12),
    )

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return KarpLuby.why_not(problem)

    def prepare(self) -> None:
        self._inner = KarpLuby(self.problem, {}, None, self.budget)
        clauses = len(self._inner.cube_logs)
        self._rounds = self.options["rounds"] = self.options["rounds"] or 3 * clauses
        self._log_bound = float(log_failure_bound(1 / clauses, self._rounds))
        self.block_size = self._inner.block_size // 4

    def _trials(self, stream: Stream) -> Iterator[tuple[Block, Array]]:
        """Karp–Luby's blocks, each with the rounds at which trials end in it."""
        wanted, since = self.block_size, 0
        for number in count():
            self.budget.check()
            block = self._inner.draw(stream.child(number))
            assert block.accepted is not None
            places = np.arange(len(block.accepted))
            latest = np.maximum.accumulate(np.where(block.accepted, places, -1 - since))
            ends = np.flatnonzero((places - latest) % self._rounds == 0)[:wanted]
            yield block, ends
            wanted, since = wanted - len(ends), int(places[-1] - latest[-1])
            if not wanted:
                return

    def draw(self, stream: Stream) -> Block:
        flags, samples = [], []
        for block, ends in self._trials(stream):
            flags.append(block.accepted[ends])  # type: ignore[index]
            samples.append(block.samples[: np.count_nonzero(flags[-1])])
        return Block(np.concatenate(samples), np.concatenate(flags))

    def explain(self, stream: Stream, index: int) -> Trial:
        size = self._inner.block_size
        ends = np.concatenate([[-1], *(k * size + ends for k, (_, ends) in enumerate(self._trials(stream)))])
        number, place = divmod(int(ends[index + 1]), size)
        last = self._inner.explain(stream.child(number), place)
        used = f"Round {ends[index + 1] - ends[index]:,} of {self._rounds:,}. {last.sentences[0]}"
        failed = (
            f"Failed: {plural(self._rounds, 'round')} brought no sample. "
            f"That has chance at most (1 − 1/m)^t = {format_log(self._log_bound, 2)}."
        )
        return replace(
            last, sentences=(used, last.sentences[1], last.sentences[2] if last.accepted else failed)
        )
