"""The fast half of reading DIMACS: lines of numbers in one pass, leaving the few others to Python."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import kernel

_TOO_BIG = 2**31 - 1
_LINES_AT_ONCE = 10_000


class Scan(NamedTuple):
    """A file's numbers in order, and where its other lines lie."""

    numbers: Array  # of every line that holds only whole numbers
    line_ends: Array  # how many numbers there are up to the end of each line
    data: bytes
    spans: Array  # of each other line: its number from 0, and its start and stop in the data

    def others(self) -> Iterator[tuple[int, str]]:
        """The other lines that are not blank, with their numbers from 1."""
        for first in range(0, len(self.spans), _LINES_AT_ONCE):
            for line, start, stop in self.spans[first : first + _LINES_AT_ONCE].tolist():
                if text := self.data[start:stop].decode().strip():
                    yield line + 1, text

    def line_of(self, number: int) -> int:
        """The line that holds the number at this place."""
        return int(np.searchsorted(self.line_ends, number, side="right")) + 1


def scan(text: str) -> Scan:
    """Splits DIMACS text into its numbers and its other lines."""
    data = (text + "\n").encode()
    lines = data.count(b"\n")
    numbers, ends = np.empty(len(data) // 2 + 1, np.int32), np.empty(lines, np.int64)
    spans = np.empty((lines, 3), np.int64)
    found = _scan(np.frombuffer(data, np.uint8), numbers, ends, spans)
    return Scan(numbers[: ends[-1]], ends, data, spans[:found])


@kernel
def _scan(data: Array, numbers: Array, ends: Array, spans: Array) -> int:
    line = line_start = size = kept = others = value = digits = sign = 0
    numeric = True
    for place in range(len(data)):
        byte = data[place]
        if 48 <= byte <= 57:
            value, digits = min(10 * value + byte - 48, _TOO_BIG), 1
        elif byte == 32 or 9 <= byte <= 13 or byte == 44 or byte == 59:  # white space, comma, semicolon
            numeric &= digits == 1 or sign == 0
            numbers[size] = -value if sign < 0 else value
            size += digits
            value = digits = sign = 0
            if byte == 10:
                if not numeric:
                    size = kept
                    spans[others, 0], spans[others, 1], spans[others, 2] = line, line_start, place
                    others += 1
                ends[line] = kept = size
                line, line_start, numeric = line + 1, place + 1, True
        else:
            numeric &= (byte == 45 or byte == 43) and digits == 0 and sign == 0
            sign = -1 if byte == 45 else 1
    return others
