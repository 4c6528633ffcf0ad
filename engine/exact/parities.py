"""XORs recovered from their clauses, and what Gaussian elimination makes of them.

The elimination is over GF(2), on rows of bits, and takes a number of row operations quadratic in the
XORs.
"""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget

_LONGEST, _MOST_XORS = 6, 5000


class Parities(NamedTuple):
    """Each row's variables sum to its entry of `odd`, modulo 2."""

    variables: Rows
    odd: Array
    of_clause: Array  # the XOR that each clause is part of, or −1


def recovered(rows: Rows) -> Parities:
    """The XORs whose clauses of codes are all there."""
    variables, odd, of_clause = Rows.of([]), np.empty(0, bool), np.full(rows.size, -1)
    for length in range(2, _LONGEST + 1):
        clauses = np.flatnonzero(rows.lengths == length)
        codes = np.sort(rows.taken(clauses).items.reshape(-1, length), axis=1)
        # A clause forbids the one assignment in which its negative literals' variables are true.
        keys = np.column_stack([(codes & 1).sum(axis=1) + length + 1 & 1, codes >> 1])
        order = np.lexsort(keys.T)
        clauses, codes, keys = clauses[order], codes[order], keys[order]
        is_first = np.diff(keys, axis=0, prepend=-1).any(axis=1)
        groups = np.cumsum(is_first) - 1
        patterns = np.unique(groups << length | (codes & 1) @ (1 << np.arange(length)))
        whole = np.bincount(patterns >> length) == 1 << (length - 1)
        of_clause[clauses] = np.where(whole, len(odd) + np.cumsum(whole) - 1, -1)[groups]
        found = keys[is_first][whole].astype(np.int32)
        variables, odd = variables.followed_by(Rows.of_table(found[:, 1:])), np.append(odd, found[:, 0] > 0)
    return Parities(variables, odd, of_clause)


def echelon(equations: list[int], unknowns: int, budget: Budget) -> tuple[dict[int, int], list[int]]:
    """Reduced row echelon form over the low `unknowns` bits: the rows by pivot bit, and those with none."""
    rows: dict[int, int] = {}
    pivots, spent, mask = 0, [], (1 << unknowns) - 1
    for equation in equations:
        steps = 1
        while common := equation & pivots:
            equation ^= rows[(common & -common).bit_length() - 1]
            steps += 1
        budget.spend(steps * (2e-7 + 1e-10 * unknowns))
        if equation & mask:
            rows[(equation & -equation).bit_length() - 1] = equation
            pivots |= equation & -equation
        else:
            spent.append(equation)
    for pivot in sorted(rows, reverse=True):
        later = set_bits(rows[pivot] & pivots)[1:]
        budget.spend((1 + len(later)) * (2e-7 + 1e-10 * unknowns))
        for other in later:
            rows[pivot] ^= rows[other]
    return rows, spent


def set_bits(number: int) -> list[int]:
    """The places of its ones, from the lowest."""
    digits = np.frombuffer(number.to_bytes(number.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(digits, bitorder="little")).tolist()


class LinearSystem:
    """A formula's XORs, solved for the variables of lowest rank, and first for those in no other clause."""

    def __init__(self, rows: Rows, ranks: Array, budget: Budget):
        budget.spend(1e-7 * len(rows.items))
        parities = recovered(rows)
        if len(parities.odd) > _MOST_XORS:
            parities = Parities(Rows.of([]), parities.odd[:0], np.full(rows.size, -1))
        self._rows, self._of_clause = rows, parities.of_clause
        elsewhere = np.bincount(rows.chosen(self._of_clause < 0).items >> 1, minlength=len(ranks)) > 0
        self.only_here = ~elsewhere
        variables = np.unique(parities.variables.items)
        self._variables = variables[np.lexsort((elsewhere[variables], ranks[variables]))]
        places, size = np.zeros(len(ranks), np.int64), len(variables)
        places[self._variables] = np.arange(size)
        # An equation's bits are its variables, its right side, and the XORs that it is the sum of.
        equations = [
            sum(1 << place for place in row) | (odd | 2 << index) << size
            for index, (row, odd) in enumerate(
                zip(
                    Rows(parities.variables.starts, places[parities.variables.items]).lists(),
                    parities.odd.tolist(),
                    strict=True,
                )
            )
        ]
        self._solved, self._spent = echelon(equations, size, budget)

    @property
    def pivots(self) -> Array:
        """The variables that are solved for. Each is a function of others of no lower rank."""
        return self._variables[list(self._solved)]

    def simplified(self, idle: Array) -> Rows:
        """With the units and equivalences that follow, and without the XORs that `idle` variables absorb.

        Those must be hidden, of the lowest rank, and in no other clause.
        """
        size, variables, needed = len(self._variables), self._variables.tolist(), 0
        if any(equation >> size & 1 for equation in self._spent):
            return Rows.of([[]])
        clauses, mask = [], (1 << size) - 1
        alike: dict[int, int] = {}  # by a sum of unknowns, the code of a literal that equals it
        for pivot, equation in self._solved.items():
            if idle[variables[pivot]]:
                continue
            needed |= equation >> size + 1
            rest, code = equation & mask ^ 1 << pivot, 2 * variables[pivot] + 1 ^ equation >> size & 1
            if not rest:
                clauses.append([code ^ 1])
                continue
            single = 2 * variables[rest.bit_length() - 1] + 1 if rest.bit_count() == 1 else code
            if (other := alike.setdefault(rest, single)) != code:
                clauses += [[code, other ^ 1], [code ^ 1, other]]
        # One with no idle variable may be redundant, but it helps propagation.
        has_idle = np.bincount(self._rows.owners, idle[self._rows.items >> 1], self._rows.size) > 0
        kept = ~has_idle | np.isin(self._of_clause, set_bits(needed))
        return self._rows.chosen(kept).followed_by(Rows.of(clauses))
