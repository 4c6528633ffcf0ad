"""Smaller encodings of the same states. A step that could go on for long stops after `effort` of work."""

from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding, to_literals
from tallyscope.engine.exact.definitions import defined_by, redundant
from tallyscope.engine.exact.equivalences import with_equivalences
from tallyscope.engine.exact.parities import LinearSystem
from tallyscope.engine.exact.resolution import LONGEST, Limits, eliminated
from tallyscope.engine.exact.vivification import vivified

_CAUTIOUS = Limits(length=4)
_GROWTHS = (4, 8, 16, 32, 32)


def simplified(encoding: Encoding, effort: float, budget: Budget) -> Encoding:
    """With fewer hidden variables, the backbone as unit clauses, and the defined variables marked.

    It makes no long clauses, since those would widen the formula's narrowest cuts.
    """
    encoding = _vivified(encoding, effort, budget)
    for _ in range(2):
        encoding = _eliminated(encoding, encoding.named, _CAUTIOUS, effort, budget)
    encoding = _solve_parities(encoding, budget)
    encoding = _with_codes(encoding, with_equivalences(encoding.codes, encoding.size, effort, budget))
    encoding = _vivified(encoding, effort, budget)
    for _ in range(2):
        encoding = _eliminated(encoding, encoding.named, _CAUTIOUS, effort, budget)
    return replace(encoding, determined=defined_by(encoding.codes, encoding.counted, effort, budget))


def shrunk(encoding: Encoding, effort: float, budget: Budget) -> Encoding:
    """With as few hidden variables as long clauses allow."""
    for _ in range(2):
        encoding = _eliminated(encoding, encoding.named, Limits(LONGEST), effort, budget)
    # The search may branch on a defined variable. The others are only in its way, and worth more clauses.
    for growth in _GROWTHS:
        encoding = _eliminated(encoding, encoding.counted, Limits(LONGEST, growth), effort, budget)
    return encoding


def _vivified(encoding: Encoding, effort: float, budget: Budget) -> Encoding:
    ranks = np.random.default_rng(encoding.clauses.size).permutation(encoding.size)
    return _with_codes(encoding, vivified(encoding.codes, ranks, effort, budget))


def _eliminated(encoding: Encoding, kept: Array, limits: Limits, effort: float, budget: Budget) -> Encoding:
    rows, gone = eliminated(encoding.codes, ~kept, kept, limits, budget)
    return _vivified(_with_codes(encoding, rows), effort / 4, budget) if gone.any() else encoding


def on_support(encoding: Encoding, optional: Array, effort: float, budget: Budget) -> Encoding:
    """Of two-valued variables, hide those of the optional that the rest define: an independent support.

    The count stays the same. A variable that is hidden so has zeros in `literals`.
    """

    def candidates(old: Encoding) -> Array:
        return np.bincount(old.literals[optional, 1], minlength=old.size + 1)[1:] > 0

    def hiding(old: Encoding, hidden: Array) -> Encoding:
        literals = old.literals * np.append(True, ~hidden)[old.literals[:, 1:]]
        return replace(old, literals=literals, determined=old.counted)

    ranks = np.where(candidates(encoding), 1, 2) * encoding.named
    pivots = LinearSystem(encoding.codes, ranks, budget).pivots
    encoding = hiding(encoding, (np.bincount(pivots, minlength=encoding.size) > 0) & (ranks == 1))
    encoding = _solve_parities(encoding, budget)
    rows, gone = eliminated(
        encoding.codes, candidates(encoding) | ~encoding.named, encoding.named, _CAUTIOUS, budget
    )
    encoding = _with_codes(hiding(encoding, gone), rows)
    return hiding(encoding, redundant(encoding.codes, encoding.named, candidates(encoding), effort, budget))


def _solve_parities(encoding: Encoding, budget: Budget) -> Encoding:
    system = LinearSystem(encoding.codes, encoding.named, budget)
    idle = system.only_here & ~encoding.named
    # Without the XORs that are dropped, an idle variable may no longer be defined.
    return _with_codes(replace(encoding, determined=encoding.counted & ~idle), system.simplified(idle))


def _with_codes(encoding: Encoding, rows: Rows) -> Encoding:
    """With these clauses, and without the hidden variables that they do not mention."""
    kept = encoding.named | (np.bincount(rows.items >> 1, minlength=encoding.size) > 0)
    numbers = np.append(0, np.cumsum(kept)).astype(np.int32)
    clauses, literals = (
        np.sign(each) * numbers[np.abs(each)] for each in (to_literals(rows.items), encoding.literals)
    )
    return Encoding(int(kept.sum()), Rows(rows.starts, clauses), literals, encoding.counted[kept])
