"""Big integers from their remainders, so that kernels can count exactly in machine words."""

import math
from collections.abc import Callable, Iterator
from itertools import count

_SMALL_PRIMES_PRODUCT = math.prod((3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37))


def word_primes() -> Iterator[int]:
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


def from_remainders(log_bound: float, remainder: Callable[[int], int | None]) -> int:
    """The integer in [0, exp(log_bound)] with these remainders. None passes over an unlucky prime."""
    value, modulus = 0, 1
    for prime in word_primes():
        if math.log(modulus) > log_bound * (1 + 1e-9) + 1:
            break
        if (seen := remainder(prime)) is not None:
            value += modulus * ((int(seen) - value % prime) * pow(modulus % prime, -1, prime) % prime)
            modulus *= prime
    return value
