"""Searches of two sets of samples for the pair, conjunction or parity on which they differ most.

Each value of each variable is a row of bits, one for each sample. With s rows of w words, pairs cost s²w,
parities of three s³w, and exact parities of any length s³/64, by Gaussian elimination over GF(2).
"""

import math
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.bits import ones_in, pack, unpack
from tallyscope.engine.core.kernels import inline, kernel

MOST_SLOTS = 4096
_WORDS_FOR_PAIRS, _WORDS_FOR_TRIPLES = 5e8, 1e8  # that one search may read
_LONGEST_CONJUNCTION = 4
_SPARE_SAMPLES = 40  # beyond the rows, so that a parity holds by luck with chance 2⁻⁴⁰
_CHECKING_WORDS = 8


def surprise(own: Array, size: int, trusted: Array, trusted_size: int) -> Array:
    """The squared z-score of each difference between two counts' shares."""
    pooled = (own + trusted) / (size + trusted_size)
    variance = pooled * (1 - pooled) * (1 / size + 1 / trusted_size) + 1 / size**2
    return (own / size - trusted / trusted_size) ** 2 / variance


def luck(candidates: float) -> float:
    """About the largest squared z-score that chance gives among so many."""
    return 2 * math.log(candidates + 1) + 1


def _ones(bits: Array) -> Array:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


class Indicators:
    """Where each of `slots`, a row of (variable, value), holds in the latest samples of each kind."""

    def __init__(self, slots: Array, own: Array, trusted: Array):
        most = max(len(slots) + _SPARE_SAMPLES, int(64 * _WORDS_FOR_PAIRS / len(slots) ** 2))
        own, trusted = own[-most:], trusted[-most:]
        self.slots, self._sizes, values = slots, (len(own), len(trusted)), slots[:, 1:].astype(own.dtype)
        self._own, self._trusted = (pack(each.T[slots[:, 0]] == values) for each in (own, trusted))

    def _surprise(self, own: Array, trusted: Array) -> Array:
        return surprise(own, self._sizes[0], trusted, self._sizes[1])

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """Each row and the later one whose covariance with it differs most, worst first; their surprise."""
        scores, partners = np.zeros(len(self.slots)), np.arange(len(self.slots))
        shares = np.array([_ones(self._own) / self._sizes[0], _ones(self._trusted) / self._sizes[1]])
        _best_partners(
            self._own, self._trusted, *self._sizes, shares, self.slots[:, 0].copy(), scores, partners
        )
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        return np.column_stack([order, partners[order]]), scores[order]

    def conjunction(self, two_valued: Array) -> Array | None:
        """Three or four slots, grown greedily. A variable that is `two_valued` may have its other value."""
        singles = np.argsort(-self._surprise(_ones(self._own), _ones(self._trusted)))[:2]
        seeds = {*singles.tolist(), *self.pairs[0][:1].ravel().tolist()}
        deniable = two_valued[self.slots[:, 0]]
        grown = [
            self._grow(row, side, deniable) for row in sorted(seeds) for side in range(1 + deniable[row])
        ]
        score, slots = max(grown, key=lambda each: each[0])
        return np.array(sorted(slots)) if score > 0 and len(slots) > 2 else None

    def _grow(self, row: int, denied: int, deniable: Array) -> tuple[float, list[tuple[int, int]]]:
        masks = [pack(np.ones(size, bool)) for size in self._sizes]
        allowed, slots = np.array([np.ones_like(deniable), deniable]), []
        best: tuple[float, list[tuple[int, int]]] = -math.inf, []
        while True:
            variable, value = self.slots[row].tolist()
            slots.append((variable, 1 - value if denied else value))
            allowed[:, self.slots[:, 0] == variable] = False
            counts = []
            for mask, bits in zip(masks, (self._own, self._trusted), strict=True):
                mask &= ~bits[row] if denied else bits[row]
                within = _ones(bits & mask)
                counts.append(np.array([within, _ones(mask) - within]))
            worth = float(self._surprise(*map(_ones, masks))) - len(slots) * luck(len(self.slots))
            best = max(best, (worth, slots.copy()))
            if len(slots) == _LONGEST_CONJUNCTION or not allowed.any():
                return best
            denied, row = divmod(
                int(np.where(allowed, self._surprise(*counts), -1).argmax()), len(self.slots)
            )

    def exact_parity(self) -> Array | None:
        """Slots whose parity is constant in the sampler's latest samples, but far from it in trusted ones."""
        rows, needed = len(self.slots) + 1, len(self.slots) + _SPARE_SAMPLES
        if self._sizes[0] < needed:
            return None
        own, trusted = (
            np.vstack([pack(np.ones(size, bool)), bits])[:, -words:]
            for size, bits, words in zip(
                self._sizes, (self._own, self._trusted), (needed // 64 + 2, _CHECKING_WORDS), strict=True
            )
        )
        table = np.hstack([own, trusted, pack(np.eye(rows, dtype=bool))])
        _eliminate(table, own.shape[1])
        broken, members = np.hsplit(
            table[~table[:, : own.shape[1]].any(axis=1), own.shape[1] :], [trusted.shape[1]]
        )
        shares = _ones(broken) / _ones(trusted[0])
        if shares.max(initial=0) < 0.05:
            return None
        shortest = np.where(shares > 0.7 * shares.max(), _ones(members), rows + 1).argmin()
        return self.slots[np.flatnonzero(unpack(members[shortest].copy(), rows)[1:])]

    def leaning_parity(self) -> Array | None:
        """Three slots whose parity differs most, if there are few enough slots to try every three."""
        triples = math.comb(len(self.slots), 3)
        words = int(_WORDS_FOR_TRIPLES / 2 / max(1, triples))
        if not triples or words < 8:
            return None
        best, (n, m) = np.zeros(3, np.int64), (min(size, 64 * words) for size in self._sizes)
        score = _best_triple(self._own[:, :words].copy(), self._trusted[:, :words].copy(), n, m, best)
        return self.slots[best] if score > luck(triples) else None


@inline
def _both(bits: Array, first: int, second: int) -> float:
    total = 0
    for word in range(bits.shape[1]):
        total += ones_in(bits[first, word] & bits[second, word])
    return float(total)


@kernel
def _best_partners(
    own: Array,
    trusted: Array,
    n: int,
    m: int,
    shares: Array,
    variables: Array,
    scores: Array,
    partners: Array,
) -> None:
    pooled = (n * shares[0] + m * shares[1]) / (n + m)
    for first in range(len(own)):
        for second in range(first + 1, len(own)):
            if variables[first] == variables[second]:
                continue
            mine, theirs = _both(own, first, second), _both(trusted, first, second)
            gap = mine / n - shares[0, first] * shares[0, second]
            gap -= theirs / m - shares[1, first] * shares[1, second]
            # The variance of (x − p)(y − q), where x and y are both 1 with chance r.
            p, q, r = pooled[first], pooled[second], (mine + theirs) / (n + m)
            spread = r * (1 - 2 * p) * (1 - 2 * q) + p * q * (p + q - 3 * p * q) - (r - p * q) ** 2
            score = gap * gap / (spread * (1 / n + 1 / m) + 2 / (n * n))
            if score > scores[first]:
                scores[first], partners[first] = score, second


@inline
def _odd(bits: Array, first: int, second: int, third: int) -> float:
    total = 0
    for word in range(bits.shape[1]):
        total += ones_in(bits[first, word] ^ bits[second, word] ^ bits[third, word])
    return float(total)


@kernel
def _best_triple(own: Array, trusted: Array, n: int, m: int, best: Array) -> float:
    widest = 0.0
    for first in range(len(own)):
        for second in range(first):
            for third in range(second):
                gap = abs(_odd(own, first, second, third) / n - _odd(trusted, first, second, third) / m)
                if gap > widest:
                    widest, best[0], best[1], best[2] = gap, third, second, first
    return 4 * widest * widest / (1 / n + 1 / m)


@kernel
def _eliminate(table: Array, words: int) -> None:
    # A row that is a sum of earlier ones, over its first `words`, ends as zero there.
    for row in range(len(table)):
        for word in range(words):
            if table[row, word]:
                lowest = table[row, word] & (~table[row, word] + np.uint64(1))
                for later in range(row + 1, len(table)):
                    if table[later, word] & lowest:
                        for place in range(word, table.shape[1]):
                            table[later, place] ^= table[row, place]
                break
