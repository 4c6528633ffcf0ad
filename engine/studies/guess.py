"""The class's guess at a count, and how near it came."""

import math
import re
from statistics import median_low

from tallyscope.engine.core.counts import LN_10, Count, format_log, percent
from tallyscope.engine.core.errors import InputError

_DECIMAL = r"\d{1,30}(?:\.\d{1,30})?"
_POWER = r"[-+]?\d{1,9}"
_GUESS = re.compile(rf"({_DECIMAL})(?:e({_POWER}))?|(?:({_DECIMAL})[x×*])?({_DECIMAL})(?:\^|\*\*)({_POWER})")


def read_guesses(text: str) -> list[float]:
    """Natural logarithms of numbers such as 26, 1,000, 3e8, 2^100 and 4×10^30."""
    words = re.split(r"[\s,;]+", re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text.lower()))
    return [_read(word) for word in words if word]


def _read(word: str) -> float:
    found = _GUESS.fullmatch(word)
    if not found:
        raise InputError(f"“{word[:20]}” is not a number such as 26, 3e8 or 2^100")
    plain, exponent, factor, base, power = found.groups()
    if not float(plain or base) or not float(factor or 1):
        return -math.inf
    if plain:
        return math.log(float(plain)) + LN_10 * int(exponent or 0)
    return math.log(float(factor or 1)) + int(power) * math.log(float(base))


def judge_guesses(logs: list[float], count: Count) -> str:
    """A sentence that sets the median guess beside the count."""
    log = median_low(logs)
    whole = -1e-9 < log < 27 and abs(math.exp(log) - round(math.exp(log))) < 1e-3
    guess = f"{round(math.exp(log)):,}" if whole else format_log(log, 3)
    opening = f"The median of {len(logs)} guesses was" if logs[1:] else "The guess was"
    return f"{opening} {guess}, and the answer is {count}{_nearness(log, count.log)}."


def _nearness(guess: float, truth: float) -> str:
    if guess == truth or abs(guess - truth) < 1e-12:
        return ": exactly right"
    if not math.isfinite(guess - truth):
        return ""
    side = "high" if guess > truth else "low"
    if abs(guess - truth) < math.log(2):
        return f": {percent(abs(math.expm1(guess - truth)))} too {side}"
    return f": too {side} by a factor of {format_log(abs(guess - truth), 2)}"
