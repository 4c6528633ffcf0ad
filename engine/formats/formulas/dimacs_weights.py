"""Literals' weights in DIMACS. The dialects differ in what they give a literal that is not listed."""

import re
from fractions import Fraction

from tallyscope.engine.core.errors import InputError

WEIGHT = re.compile(r"[-+]?(\d++/\d++|(\d++(\.\d*+)?|\.\d++)(e[-+]?\d{1,3})?)")
_LEAST, _MOST = Fraction(1, 10**300), 10**300


class Weights:
    """The weights as a file lists them. Fractions keep 1 − w exact."""

    def __init__(self) -> None:
        self.listed: dict[int, Fraction] = {}
        self._as_cachet = True  # so far, every line is “w VARIABLE WEIGHT”, with no closing 0

    def add_line(self, literal: int, words: list[str], may_be_cachet: bool) -> None:
        """From the words after the literal."""
        closed = len(words) == 2 and words[1] == "0"
        if not literal or len(words) != 1 + closed:
            raise InputError("a weight line needs a literal and one number, such as 0.25 or 1/4")
        as_cachet = may_be_cachet and literal > 0 and not closed
        self._as_cachet &= as_cachet
        if as_cachet and re.fullmatch(r"-1(\.0*)?", words[0]):  # its mark for an unweighted variable
            self._add(literal, "1")
            self._add(-literal, "1")
        else:
            self._add(literal, words[0])

    def add_list(self, words: list[str]) -> None:
        """miniC2D's and PySDD's one line, for the literals 1, −1, 2, −2, …"""
        self._as_cachet = False
        if len(words) % 2 and words[-1] != "0":
            raise InputError("“c weights” needs two weights for each variable")
        for variable in range(1, len(words) // 2 + 1):
            self._add(variable, words[2 * variable - 2])
            self._add(-variable, words[2 * variable - 1])

    def _add(self, literal: int, word: str) -> None:
        if len(word) > 500 or not WEIGHT.fullmatch(word):
            raise InputError("a weight line needs a literal and one number, such as 0.25 or 1/4")
        if re.search(r"/0+$", word) or ((weight := Fraction(word)) and not _LEAST <= weight <= _MOST):
            raise InputError(f"a weight must be 0, or from 1e-300 to 1e300, not {word}")
        if self.listed.setdefault(literal, weight) != weight:
            raise InputError(f"literal {literal} already has another weight")

    def completed(self, dialect: str, size: int) -> tuple[dict[int, float], list[str]]:
        """Weights for both signs, and notes on those supplied. The dialect is the header's second word."""
        weights, notes = {literal: float(weight) for literal, weight in self.listed.items()}, []
        lacking = [-literal for literal in weights if -literal not in weights]
        if lacking and dialect.startswith("w"):
            weights |= dict.fromkeys(lacking, 1.0)
            notes.append(f"Under “p {dialect}”, a literal with no weight line weighs 1.")
        elif lacking:
            for literal in lacking:
                if self.listed[-literal] > 1:
                    raise InputError(
                        f"literal {-literal} weighs more than 1, so literal {literal} needs a weight too"
                    )
                weights[literal] = float(1 - self.listed[-literal])
            notes.append("Where one literal has weight w, its negation has 1 − w.")
        if dialect == "cnf" and self._as_cachet and 0 < len(weights) < 2 * size:
            weights = {sign * number: 0.5 for number in range(1, size + 1) for sign in (1, -1)} | weights
            notes.append("As in Cachet, a variable with no weight line weighs ½ for each sign.")
        return ({} if dialect != "dnf" and set(weights.values()) == {1} else weights), notes
