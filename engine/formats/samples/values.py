"""The ways in which people write a variable's values: from 0, from 1, as spins, or by label."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.cells import from_cell, is_number
from tallyscope.engine.instances.formula import Formula

_BINARY_WORDS = {"false": 0, "true": 1, "no": 0, "yes": 1, "down": 0, "up": 1}
_LABELS_LOOKED_AT = 20_000


class Numbering(NamedTuple):
    """One way of writing values as numbers."""

    title: str  # completes "The values were read as …"; empty for the problem's own
    decode: Callable[[Array], Array]


OWN_NUMBERING = Numbering("", lambda states: states)


def numberings(problem: Problem) -> Iterator[Numbering]:
    """Those that people use for this problem, the likeliest first."""
    yield OWN_NUMBERING
    if not problem.discrete or not problem.variables:
        return
    if (problem.sizes == 2).all() and problem.values.min() == 0:
        yield Numbering("spins, with −1 for 0", lambda states: np.where(np.abs(states) == 1, states > 0, -1))
    if isinstance(problem.instance, Formula) or problem.value_label(0, 0) in ("out", "−"):
        return
    first = range(min(len(problem.variables), 1 + _LABELS_LOOKED_AT // problem.width))
    labels = (pair for variable in first for pair in _labels(problem, variable).items())
    if any(label.isdecimal() and int(label) != value for label, value in labels):
        yield Numbering("labels", lambda states: _from_numeric_labels(states, problem))
    yield Numbering("numbered from 1", lambda states: states - 1)


def _labels(problem: Problem, variable: int) -> dict[str, int]:
    values = problem.values[: problem.sizes[variable]].tolist() if problem.discrete else []
    return {problem.value_label(variable, value).replace("−", "-"): value for value in values}


def _from_numeric_labels(states: Array, problem: Problem) -> Array:
    decoded = states.astype(np.float64)
    for variable, column in enumerate(states.T):
        numeric = {int(label): x for label, x in _labels(problem, variable).items() if label.isdecimal()}
        if numeric:
            decoded[column >= 0, variable] = problem.width
        for label, value in numeric.items():
            decoded[column == label, variable] = value
    return decoded


def table_values(table: Sequence[Sequence[str]], problem: Problem, lines: Array | None = None) -> Array:
    """States from each variable's cells. If any is a word, numbers are labels too, where they can be."""
    texts = [
        {cell: from_cell(cell.strip()).strip("'\"").replace("−", "-") for cell in set(cells)}
        for cells in table
    ]
    by_label = not all(is_number(text) for column in texts for text in column.values())
    states = np.empty((len(table[0]), len(table)), order="F")
    for variable, (cells, column) in enumerate(zip(table, texts, strict=True)):
        known = {text: float(text.replace(",", ".")) for text in column.values() if is_number(text)}
        if by_label:
            labels = _labels(problem, variable)
            known |= _BINARY_WORDS if len(labels) == 2 else {}
            known |= {label.casefold(): value for label, value in labels.items()} | labels
        values = {cell: known.get(text, known.get(text.casefold(), np.nan)) for cell, text in column.items()}
        states[:, variable] = np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))
        for row in np.flatnonzero(np.isnan(states[:, variable]))[:1]:
            cause = f"{cells[row][:30]!r} is not a value of {problem.variables[variable]}"
            raise InputError(cause, line=None if lines is None else int(lines[row]))
    return compact(states, problem)


def whole_counts(counts: Array, lines: Array | None = None) -> Array:
    """How often each row was drawn, as integers."""
    for row in np.flatnonzero(~((counts >= 0) & (counts <= 1e15) & (counts == np.floor(counts))))[:1]:
        line = None if lines is None else int(lines[row])
        raise InputError(f"a sample cannot be drawn {counts[row]:g} times", line=line)
    return counts.astype(np.int64)


def are_weights(copies: Array) -> bool:
    """Whether the numbers that come with some samples are log weights. Counts are integers."""
    return copies.dtype.kind == "f"


def compact(states: Array, problem: Problem) -> Array:
    """In the problem's own type, unless that would hide a value that no variable has."""
    with np.errstate(invalid="ignore"):
        small = states.astype(problem.dtype, copy=False)
    return small if small is states or not problem.discrete or (small == states).all() else states
