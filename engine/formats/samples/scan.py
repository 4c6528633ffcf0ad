"""The numbers in lines of samples, read at the speed of the disk."""

import math
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.kernels import inline, kernel

FREE = -2.0  # what a `*` in a string of digits is read as
_SEPARATORS = np.isin(np.arange(256), list(b" \t\r,;:[]()\"'"))


class Numbers(NamedTuple):
    """Row i is values[starts[i]:starts[i + 1]], from the line numbered lines[i]."""

    values: Array
    starts: Array
    lines: Array


def scan(text: bytes, first_line: int, whole: int) -> Numbers:
    """The text ends with a line break. After `whole` numbers on a line, each digit is a number of its own."""
    rows = text.count(b"\n")
    values, starts, lines = np.empty(len(text)), np.zeros(rows + 1, np.int64), np.empty(rows, np.int64)
    size, stop = _scan(np.frombuffer(text, np.uint8), _SEPARATORS, whole, first_line, values, starts, lines)
    if stop < len(text):
        line = text[text.rfind(b"\n", 0, stop) + 1 : text.find(b"\n", stop)].decode(errors="replace").strip()
        raise InputError(f"{line[:60]!r} is not a sample", line=first_line + text.count(b"\n", 0, stop))
    return Numbers(values[: starts[size]], starts[: size + 1], lines[:size])


@inline
def _digits(text: Array, at: int, value: float) -> tuple[int, float]:
    while 48 <= text[np.uint64(at)] <= 57:
        value = 10.0 * value + (text[np.uint64(at)] - 48)
        at += 1
    return at, value


@inline
def _number(text: Array, start: int) -> tuple[int, float]:
    """Where the number ends, and its value, which is NaN if there is none."""
    negative = text[np.uint64(start)] == 45
    first = start + (negative | (text[np.uint64(start)] == 43))
    at, value = _digits(text, first, 0.0)
    found = at > first
    if text[np.uint64(at)] == 46:
        end, fraction = _digits(text, at + 1, 0.0)
        value += fraction / 10.0 ** (end - at - 1)
        at, found = end, found or end > at + 1
    if text[np.uint64(at)] | 32 == 101:
        sign = text[at + 1]
        at, power = _digits(text, at + 1 + (sign == 45 or sign == 43), 0.0)
        value *= 10.0 ** (-power if sign == 45 else power)
    return at, value * (1 - 2 * negative) if found else math.nan


@kernel
def _scan(
    text: Array, separators: Array, whole: int, line: int, values: Array, starts: Array, lines: Array
) -> tuple[int, int]:
    at = size = filled = 0
    while at < len(text):
        letter = text[at]
        remark = (letter == 99 or letter == 115) and text[at + 1] <= 32  # "c " and "s "
        if letter == 35 or letter == 96 or remark or (letter == 118 and text[at + 1] == 112):  # #, ` and vp
            while text[at] != 10:
                at += 1
        at += text[at] == 118  # a solver's "v"
        while text[np.uint64(at)] != 10:
            letter = text[np.uint64(at)]
            if separators[letter]:
                at += 1
                continue
            if filled - starts[size] >= whole:
                if letter != 42 and not 48 <= letter <= 57:
                    return size, at
                value = FREE if letter == 42 else letter - 48.0
                at += 1
            else:
                end, value = _number(text, at)
                letter = text[np.uint64(end)]
                if math.isnan(value) or not (separators[letter] or letter == 10):
                    return size, at
                at = end
            values[np.uint64(filled)] = value
            filled += 1
        if filled > starts[size]:
            lines[size] = line
            size += 1
            starts[size] = filled
        at, line = at + 1, line + 1
    return size, at


@kernel
def assign_literals(
    values: Array, starts: Array, before: int, after: int, places: Array, states: Array
) -> int:
    """Fill `states` from rows of literals, less so many numbers at each end. Returns a bad row, or −1.

    places[number] is that variable's column, or −1 if it is hidden.
    """
    for row in range(len(states)):
        last = starts[row + 1] - after
        if last <= starts[row]:
            return row
        last -= values[last - 1] == 0.0
        for item in range(starts[row] + before, last):
            size = abs(values[np.uint64(item)])
            if not 1.0 <= size < len(places) or size != math.floor(size):
                return row
            column, value = places[np.uint64(size)], values[np.uint64(item)] > 0.0
            if column >= 0:
                if states[row, np.uint64(column)] == 1 - value:
                    return row
                states[row, np.uint64(column)] = value
    return -1
