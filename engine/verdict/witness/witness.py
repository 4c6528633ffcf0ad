"""Rounds of learning and betting, which give evidence of bias, a lower bound on it, and bars that show it.

Each sample is set beside fresh trusted partners, and scored by guesses made from earlier rounds alone.
A sound sampler's sample is then as likely as any partner to have any of their scores, so the wealths are
e-values. The cost is that of drawing the partners, and of one bounded search in each round.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.verdict.distance import SHARE_OF_LOWER_BOUND
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD
from tallyscope.engine.verdict.finding import Finding
from tallyscope.engine.verdict.tally import value_counts
from tallyscope.engine.verdict.views import FAULT, QUANTITY, View
from tallyscope.engine.verdict.witness.bets import TEMPERS, Bet, DistanceBound
from tallyscope.engine.verdict.witness.families import Guess, Training
from tallyscope.engine.verdict.witness.splits import ByQuantity, Histogram
from tallyscope.engine.verdict.witness.target import Samples, Target

_FIRST_ROUND, _GROWTH = 16, 1.5
_PARTNERS, _DRAWS_FOR_PARTNERS = 3, 20_000  # with fewer affordable, each sample has one
_MOST_REMEMBERED, _VALUES_REMEMBERED, _VALUES_A_BATCH = 1 << 16, 1 << 25, 1 << 20
_SAMPLES_A_BATCH = 1 << 14  # so that a watched run does not pause
_MOST_PILOT = 2000
_PROMISING = 2.0  # the log wealth at which a family's guesses are followed
# A fault in one variable also pays the families of several, so those must win by far to be its cause.
_HANDICAPS = {"pairs": 0.6, "parities": 0.4, "small conjunctions": 0.4}
_SEARCHES = {
    "single values": Training.marginals,
    "pairs": Training.pair,
    "parities": Training.parity,
    "small conjunctions": Training.conjunction,
    "one over-drawn state": Training.state,
}


class Witness:
    """It follows the first `most` samples. Without `searching`, it looks only at energy and statistics."""

    def __init__(self, target: Target, stream: Stream, searching: bool):
        self.target, self._problem, self._rng = target, target.problem, stream.generator()
        self._partners = _PARTNERS if target.most >= _DRAWS_FOR_PARTNERS and not target.tolerance else 1
        self.samples, self.most = 0, target.most // self._partners
        cells = target.truth.cells if target.truth else None
        self._is_large = not cells or cells.states is None
        quantities = self._quantities()
        self._histograms = {QUANTITY + each.name: Histogram(each) for each in quantities}
        self._histograms.pop(QUANTITY + self._problem.statistic.name)  # the tally counts that one
        self._families: dict[str, Callable[[Training], Guess | None]] = {
            **(_SEARCHES if searching and self._is_large and self._problem.tabulated else {}),
            **{each.name: partial(Training.quantity, split=each) for each in quantities},
            **({"": Training.bars} if cells else {}),
        }
        self._wealth = {name: np.zeros(len(TEMPERS)) for name in self._families}
        self._guesses: dict[str, Guess] = {}  # each family's latest
        self._bets: dict[str, Bet] = {}  # those of this round
        self._promising: list[str] = []
        self._bounds = {
            name: DistanceBound(SHARE_OF_LOWER_BOUND / len(self._families)) for name in self._families
        }
        self._shown: Histogram | None = None
        self._rival: tuple[Histogram, int] | None = None  # and the samples after which it takes over
        self._round_end, self._waiting = _FIRST_ROUND, list[Array]()
        self._memory: tuple[list[Array], list[Array]] = [], []
        self.trusted_values: Array | int = 0  # counts, kept where no exact marginals are known
        self.trusted_samples = 0

    def _quantities(self) -> list[ByQuantity]:
        target = self.target
        if target.listed:
            usual, kept = target.listed[0], target.listed[1] > 1e-6 * target.listed[1].max()
        else:
            usual = target.draw(min(_MOST_PILOT, target.most // 16))
            kept = np.ones(len(usual), bool)
        return [
            ByQuantity(target, name, x[kept], bool(target.listed)) for name, x in usual.quantities.items()
        ]

    @property
    def tried(self) -> list[str]:
        """The families, by name."""
        return [name for name in self._families if name]

    @property
    def is_following(self) -> bool:
        """Whether it still wants samples."""
        return self.samples < self.most

    def add(self, states: Array) -> None:
        """They wait for a full batch, so that results do not depend on the pieces in which they came."""
        size = min(_SAMPLES_A_BATCH, max(1, _VALUES_A_BATCH // states.shape[1]))
        while len(states) and self.is_following:
            room = min(size, min(self._round_end, self.most) - self.samples) - sum(map(len, self._waiting))
            self._waiting.append(states[:room])
            if len(states) >= room:
                self._settle()
            states = states[room:]

    def _settle(self) -> None:
        if not self._waiting:
            return
        own = Samples(self._problem, self._waiting)
        trusted, self._waiting = self.target.draw(self._partners * len(own)), []
        for name, bet in self._bets.items():
            score = self._guesses[name].score
            scores = np.vstack([score(own), score(trusted).reshape(self._partners, -1)])
            self._wealth[name] += bet.winnings(scores, self.target.tolerance)
            if name in self._promising:
                self._bounds[name].add(bet.leads(scores))
        self._count(own, trusted)
        most = min(_MOST_REMEMBERED, max(256, _VALUES_REMEMBERED // len(self._problem.variables)))
        for held, latest in zip(self._memory, (own, trusted), strict=True):
            held.append(latest.states[:most])
            while sum(map(len, held[1:])) >= most:
                del held[0]
        if self.samples == self._round_end and self.is_following:
            self._round_end = int(self.samples * _GROWTH)
            self._learn()

    def _count(self, own: Samples, trusted: Samples) -> None:
        self.samples, self.trusted_samples = self.samples + len(own), self.trusted_samples + len(trusted)
        if self._problem.tabulated and (not self.target.truth or self.target.truth.marginals is None):
            self.trusted_values = self.trusted_values + value_counts(self._problem, trusted.states)
        for histogram in filter(
            None, [*self._histograms.values(), self._shown, self._rival and self._rival[0]]
        ):
            histogram.add(own, trusted)
        if self._rival and self._rival[0].samples >= self._rival[1]:
            self._shown, self._rival = self._rival[0], None

    def _learn(self) -> None:
        own, trusted = (Samples(self._problem, held) for held in self._memory)
        suspects = [variable for guess in self._guesses.values() for variable in guess.variables]
        training, self._bets = Training(self.target, own, trusted, self._rng, suspects), {}
        for name, fit in self._families.items():
            if guess := fit(training):
                self._guesses[name], self._bets[name] = guess, Bet(guess.score(own), guess.score(trusted))
        self._promising = self._ranked(_PROMISING)
        split = next(filter(None, (self._guesses[name].split for name in self._promising)), None)
        if split and self._is_large and not self._rival:
            if not self._shown:
                self._shown = Histogram(split)
            elif (split.title, split.labels) != (self._shown.split.title, self._shown.split.labels):
                self._rival = Histogram(split), self.samples // 2

    def _ranked(self, least: float) -> list[str]:
        """The families with so much log wealth, richest first."""
        logs = {name: self._log_wealth(name) for name in self._families}
        worth = {name: log * _HANDICAPS.get(name, 1) for name, log in logs.items() if log >= least}
        return sorted(worth, key=worth.__getitem__, reverse=True)

    def _log_wealth(self, name: str) -> float:
        return float(log_sum(self._wealth[name])) - math.log(len(TEMPERS))

    def evidence(self) -> Array:
        """Each family's log e-value, with every sample so far."""
        self._settle()
        return np.array([self._log_wealth(name) for name in self._families])

    @property
    def tv_lower(self) -> float:
        """It holds for the whole run, but for a chance of SHARE_OF_LOWER_BOUND."""
        return max(0.0, max(bound.lower for bound in self._bounds.values()) - self.target.tolerance)

    def findings(self) -> list[Finding]:
        """The latest guess of each family whose wealth convicts at 1% among them all, richest first."""
        won = self._ranked(LOG_THRESHOLD + math.log(len(self._families)))
        return [finding for name in won for finding in self._guesses[name].findings()]

    def views(self) -> dict[str, View]:
        """A histogram for each quantity, and the bars that best show a fault once there are any."""
        fault = {FAULT: self._shown} if self._shown and self._shown.samples else {}
        return {name: histogram.view() for name, histogram in (self._histograms | fault).items()}
