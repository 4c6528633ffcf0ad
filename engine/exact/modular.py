"""Big integers from their remainders, so that kernels can count exactly in machine words.

By the Chinese remainder theorem the result is exact, given a true upper bound. It takes one remainder for
every 31 bits, and joining them is quadratic in their number.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from tallyscope.engine.core.kernels import inline

_SMALL_PRIMES_PRODUCT = math.prod((3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37))


def _word_primes() -> Iterator[int]:
    """Primes below 2^31, largest first. A product of two remainders fits a signed word."""
    for candidate in count(2**31 - 1, -2):
        if math.gcd(candidate, _SMALL_PRIMES_PRODUCT) == 1 and _is_prime(candidate):
            yield candidate


def _is_prime(odd: int) -> bool:
    # Miller–Rabin with these bases is exact below 2^32.
    twos = ((odd - 1) & (1 - odd)).bit_length() - 1
    for base in (2, 7, 61):
        power = pow(base, (odd - 1) >> twos, odd)
        if power != 1 and all(pow(power, 1 << turn, odd) != odd - 1 for turn in range(twos)):
            return False
    return True


def from_remainders(
    log_bound: float, remainders: Callable[[list[int]], Iterable[int | None]], lanes: int
) -> int:
    """The integer in [0, exp(log_bound)], asking for so many remainders at a time. None skips a prime."""
    value, modulus, primes = 0, 1, _word_primes()
    while math.log(modulus) <= log_bound * (1 + 1e-9) + 1:
        some = list(islice(primes, lanes))
        for prime, seen in zip(some, remainders(some), strict=True):
            if seen is not None:
                value += modulus * ((seen - value % prime) * pow(modulus % prime, -1, prime) % prime)
                modulus *= prime
    return value


@inline
def reduced(value: Any, prime: Any, reciprocal: float) -> Any:
    """value % prime, for a value below 2^63, several times quicker than by division."""
    value, prime = np.int64(value), np.int64(prime)
    rest = value - np.int64(value * reciprocal) * prime
    return np.uint64(rest + prime * (rest < 0) - prime * (rest >= prime))
