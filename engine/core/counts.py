"""Counts of any size, and how they are written."""

import math
from dataclasses import dataclass

LN_10 = math.log(10)
ALLOWED_ROUNDING = 2e-7  # a relative error that leaves the six figures of an exact count right
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Count:
    """A natural logarithm, beside the integer itself where every digit of it is known."""

    log: float
    integer: int | None = None
    error: float = 0.0  # the most that rounding can have moved the logarithm, where that may show

    @classmethod
    def of(cls, integer: int) -> "Count":
        """A whole count, with every digit kept."""
        return cls(math.log(integer) if integer else -math.inf, integer)

    @property
    def is_zero(self) -> bool:
        """Whether there is nothing to count."""
        return self.log == -math.inf

    @property
    def digits(self) -> str | None:
        """Every digit of a whole count, even past Python's limit on printing integers."""
        if self.integer is None or self.integer < 10**4000:
            return None if self.integer is None else str(self.integer)
        from flint import fmpz  # str() refuses more than 4,300 digits, and Decimal takes quadratic time

        return str(fmpz(self.integer))

    def __str__(self) -> str:
        if self.integer is not None and self.integer < 10**18:
            return f"{self.integer:,}"
        error = max(self.error, 2**-50 * abs(self.log), ALLOWED_ROUNDING) if self.log > -math.inf else 1.0
        figures = max(1, math.floor(-math.log10(2 * error)))
        return format_log(self.log, figures, plain_below=figures - 1)  # padding zeros would pass for digits


def to_log10(log: float) -> float | None:
    """For JSON, which has no infinity."""
    return log / LN_10 if math.isfinite(log) else None


def superscript(power: int) -> str:
    """An exponent in raised digits."""
    return str(power).translate(_SUPERSCRIPT)


def format_log(log: float, figures: int = 4, plain_below: int = 12) -> str:
    """The number with this natural logarithm, to so many significant figures.

    From 10^plain_below up, it is written with a power of ten.
    """
    if not math.isfinite(log):
        return "0" if log < 0 else "∞"
    power = math.floor(log / LN_10 + 1e-12)
    mantissa = round(10 ** (log / LN_10 - power), figures - 1)
    if mantissa >= 10:
        mantissa, power = mantissa / 10, power + 1
    if -4 <= power < plain_below:
        return f"{mantissa * 10.0**power:,.{max(0, figures - 1 - power)}f}"
    return f"{mantissa:.{figures - 1}f}×10{superscript(power)}"


def number(value: float, figures: int = 4) -> str:
    """Any real number for a reader, to at most so many significant figures: 1,200, −0.25 or 3×10⁻⁷."""
    if math.isnan(value):
        return "–"
    digits, times, power = format_log(math.log(abs(value)) if value else -math.inf, figures).partition("×")
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return f"{'−' if value < 0 else ''}{digits}{times}{power}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    """A number with its noun, as in "1 edge" and "1,200 edges"."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def percent(share: float) -> str:
    """Three significant figures, and never a rounded 0% or 100%."""
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{number(100 * share, 3)}%" if share == 0 or share >= 1e-6 else format_log(math.log(share), 2)


def listing(words: list[str], most: int = 5) -> str:
    """The words as "a, b and c", cut short if there are many."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
