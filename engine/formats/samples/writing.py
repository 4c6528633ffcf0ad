"""Samples out: CSV for any problem, and DIMACS literals for formulas."""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.cells import as_cell
from tallyscope.engine.instances.formula import Formula


def csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows as UTF-8 CSV, with text guarded so that a spreadsheet cannot run it."""
    text = io.StringIO()
    guarded = ([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(guarded)
    return text.getvalue().encode()


def sample_lines(problem: Problem, blocks: Iterable[Array], as_csv: bool) -> Iterator[bytes]:
    """Without `as_csv`, a formula's samples are literals; other problems have only CSV."""
    if isinstance(problem.instance, Formula) and not as_csv:
        for block in blocks:
            literals = np.zeros((len(block), len(problem.instance.shown_numbers) + 1), np.int32)
            literals[:, :-1] = np.where(
                block,
                problem.instance.shown_numbers.astype(np.int32),
                -problem.instance.shown_numbers.astype(np.int32),
            )
            yield _integer_lines(literals, " ")
        return
    yield csv_rows([problem.variables])
    for block in blocks:
        yield _integer_lines(block, ",") if problem.discrete else csv_rows(block.tolist())


def _integer_lines(rows: Array, separator: str) -> bytes:
    text = np.empty(12 * rows.size + len(rows), np.uint8)
    return text[_write_backwards(np.ascontiguousarray(rows, np.int32), ord(separator), text) :].tobytes()


@kernel
def _write_backwards(rows: Array, separator: int, text: Array) -> int:
    place = len(text)
    for row in range(len(rows) - 1, -1, -1):
        place -= 1
        text[place] = 10
        for column in range(rows.shape[1] - 1, -1, -1):
            rest = np.uint32(abs(rows[row, column]))
            while True:
                place -= 1
                text[place] = 48 + rest % np.uint32(10)
                rest //= np.uint32(10)
                if not rest:
                    break
            text[place - 1] = 45
            place -= rows[row, column] < 0
            if column:
                place -= 1
                text[place] = separator
    return place
