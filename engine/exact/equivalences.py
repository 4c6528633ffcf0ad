"""The backbone and equivalent literals: variables that agree in every solution seen are put to a solver.

Only what the solver proves is used, so the formula stays equivalent. The calls are short, and end when
the allowance of work is spent.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import to_codes
from tallyscope.engine.exact.oracle import Oracle
from tallyscope.engine.exact.vivification import CONTRADICTION

_CONFLICTS_FOR_FIRST, _CONFLICTS_A_SECOND = 1000, 1000


def with_equivalences(rows: Rows, size: int, most_work: float, budget: Budget) -> Rows:
    """Equivalent clauses of codes, with the units and equivalences that a solver soon proves."""
    oracle, rng = Oracle(rows, size, budget), np.random.default_rng(0)
    # A formula that is hard to satisfy at all is better left to the solver than to a search.
    while (possible := oracle.allows([], _CONFLICTS_FOR_FIRST)) is None and oracle.work < 3 * most_work:
        pass
    if not possible:
        return rows if possible is None else CONTRADICTION
    most_work, conflicts = oracle.work + most_work, int(np.clip(_CONFLICTS_A_SECOND * most_work, 100, 3000))
    first, numbers = oracle.model(), np.arange(1, size + 1)
    literals = np.where(first, numbers, -numbers).tolist()
    # A signature is a hash of the solutions in which a variable differs from the first, so 0 is the
    # backbone's. Each variable is compared with the earliest that has its signature.
    signatures, images = np.zeros(size, np.int64), np.arange(2 * size, dtype=np.int32)
    leaders: dict[int, int] = {}
    units = []
    for variable in np.unique(rows.items >> 1).tolist():
        while oracle.work < most_work:
            signature = int(signatures[variable])
            ours, theirs = literals[variable], literals[leaders.setdefault(signature, variable)]
            if signature and ours == theirs:
                break
            proved = oracle.proves([[ours, -theirs], [-ours, theirs]] if signature else [[ours]], conflicts)
            if proved and signature:
                images[to_codes(np.array([ours, -ours]))] = to_codes(np.array([theirs, -theirs]))
            elif proved:
                units.append(ours)
            if proved is not False:
                break
            signatures += (oracle.model() != first) * rng.integers(1, 2**62)
            leaders.pop(0, None)
            earlier = list(leaders.values())
            leaders = dict(zip(signatures[earlier].tolist(), earlier, strict=True))
            oracle.prefer((numbers * rng.choice([-1, 1], size)).tolist())
    return _substituted(rows.followed_by(Rows.of_table(to_codes(np.array(units, int))[:, None])), images)


def _substituted(rows: Rows, images: Array) -> Rows:
    """With each code replaced by its image, and two clauses that tie it to that."""
    moved = np.flatnonzero(images != np.arange(len(images))).astype(np.int32)
    keys = np.unique(rows.owners * len(images) + images[rows.items])
    owners, codes = np.divmod(keys, len(images))
    always_true = np.bincount(owners[1:], np.diff(keys >> 1) == 0, rows.size) > 0
    tidy = Rows.grouping(owners, codes, rows.size).chosen(~always_true)
    return tidy.followed_by(Rows.of_table(np.column_stack([moved ^ 1, images[moved]])))
