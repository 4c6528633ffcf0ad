"""Bets that a sample can be told from its trusted partners. docs/statistics.md says why each is fair."""

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum

TEMPERS = np.array([1, 0.5, 0.2, 0.05])
_LARGEST_SCORE = 20.0
_STAKES = 0.95 * 0.5 ** np.arange(9)
_DISTANCES = np.append(np.geomspace(1e-4, 0.1, 150, endpoint=False), np.arange(0.1, 1, 0.0025))


class Bet:
    """A score, fixed before the samples that it is tried on, and the event that it is above a cut."""

    def __init__(self, own: Array, trusted: Array):
        """From the scores of earlier samples. The cut is the one that parted those most surely."""
        own, trusted = np.sort(own), np.sort(trusted)
        self._range = np.clip(
            [min(own[0], trusted[0]), max(own[-1], trusted[-1])], -_LARGEST_SCORE, _LARGEST_SCORE
        )
        cuts = np.unique(trusted[:: len(trusted) // 256 + 1])
        theirs, mine = (np.searchsorted(each, cuts, "right") / len(each) for each in (trusted, own))
        noise = np.sqrt((mine * (1 - mine) + theirs * (1 - theirs)) / len(own))
        self._cut = cuts[(theirs - mine - 4 * noise).argmax()]

    def winnings(self, scores: Array, tolerance: float) -> Array:
        """The log of the factor on each temper's wealth. Row 0 of `scores` is the sampler's."""
        tempered = TEMPERS[:, None, None] * np.clip(scores, *self._range)
        fair = (tempered[:, 0] - np.log(np.exp(tempered).mean(axis=1))).sum(axis=1)
        # A sampler with a tolerance gives one partner, whose error can move the factor's mean by this much.
        return fair - scores.shape[1] * np.log1p(2 * tolerance * np.tanh(TEMPERS * np.ptp(self._range) / 4))

    def leads(self, scores: Array) -> Array:
        """For each sample: whether it is in the event, less the share of its partners that are."""
        inside = scores > self._cut
        return inside[0] - inside[1:].mean(axis=0)


class DistanceBound:
    """A lower bound on total variation, which no event's mean lead can exceed.

    Against each distance on a grid, it bets that the leads are larger.
    """

    def __init__(self, alpha: float):
        self._limit = np.log(len(_STAKES) / alpha)
        self._wealth = np.zeros((len(_DISTANCES), len(_STAKES)))
        self.lower = 0.0  # the largest distance that is now refuted, along with all below it

    def add(self, leads: Array) -> None:
        """Leads are from −1 to 1, and their events were chosen before their samples were seen."""
        values, counts = np.unique(leads, return_counts=True)
        excess = (values - _DISTANCES[:, None]) / (1 + _DISTANCES[:, None])
        self._wealth += np.log1p(_STAKES[:, None] * excess[:, None]) @ counts
        refuted = np.logical_and.accumulate(log_sum(self._wealth) >= self._limit)
        self.lower = float(_DISTANCES[refuted].max(initial=0))
