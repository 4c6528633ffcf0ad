"""From the text of a file or of a command's output to samples, whatever order it keeps them in."""

import time
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, IncrementalNewlineDecoder

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.sample_reading import Layout, Lines, read_lines, recognise
from tallyscope.engine.formats.sample_scan import FREE
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.samplers.external.source import WAIT, SamplerFailed, sample_text

_BYTES_A_PIECE = 1 << 19
_LONGEST_LINE = 1 << 26
_MOST_HELD = 200_000_000  # values of a sorted or merged file, which must be held to be shuffled
_MOST_SHUFFLED = 50_000_000
_LEAST_TO_SEEM_SORTED = 20
_QUIET_SECONDS = 2.0
_LINES_SHOWN = 5


class SampleText:
    """Sorted or merged samples are shuffled, which makes independent ones a valid sequence again."""

    def __init__(self, name: str, problem: Problem, rng: np.random.Generator):
        self._name, self._problem, self._rng = name, problem, rng
        self._layout: Layout | None = None
        self._shown: list[str] = []
        self.ordered = True

    @property
    def reading(self) -> str:
        """How the first few lines were read."""
        if self._layout is None:
            return ""
        order = ["Repeats are sorted or merged, so the samples are shuffled."] * (not self.ordered)
        return "\n".join([f"Read as {self._layout.title}.", *self._shown, *order])

    def pieces(self, file: BufferedIOBase, follow: bool, keep_order: bool = False) -> Iterator[Array | None]:
        """With `follow`, it never ends, and gives None whenever it has read all that there is."""
        with self._naming_errors():
            held: list[Lines] | None = None if keep_order else []
            for lines in self._lines(file, follow):
                if held is None:
                    yield lines and self._filled(lines.states)
                    continue
                if lines:
                    held.append(lines if lines.copies is not None else _runs(lines))
                    if lines.copies is not None or _may_be_sorted(held):
                        if sum(each.states.size for each in held) > _MOST_HELD:
                            raise InputError("it is sorted or merged, and too large to shuffle")
                        yield np.empty((0, 0))
                        continue
                if held:
                    yield from self._release(held, complete=lines is None)
                    held = [] if self._layout and self._layout.copies_at is not None else None
                if lines is None:
                    yield None
            yield from self._release(held or [], complete=True)

    def _release(self, held: list[Lines], complete: bool) -> Iterator[Array]:
        if not held:
            return
        states = np.concatenate([each.states for each in held])
        copies = np.concatenate([each.copies for each in held])
        if (total := copies.sum(dtype=np.float64)) > _MOST_SHUFFLED:
            raise InputError(f"it is sorted or merged, and holds more than {_MOST_SHUFFLED:,} samples")
        rows = np.repeat(np.arange(len(states), dtype=np.int32), copies)
        merged = self._layout and self._layout.copies_at is not None
        if merged or (complete and len(states) > 1 and total >= _LEAST_TO_SEEM_SORTED):
            self.ordered = False
            self._rng.shuffle(rows)
        size = max(1, _BYTES_A_PIECE // max(1, states.shape[1]))
        for first in range(0, len(rows), size):
            yield self._filled(states[rows[first : first + size]])

    def _filled(self, states: Array) -> Array:
        if self._layout and self._layout.may_be_partial:
            free = states == FREE
            states[free] = self._rng.integers(0, 2, np.count_nonzero(free))
        return states

    def _lines(self, file: BufferedIOBase, follow: bool) -> Iterator[Lines | None]:
        number, rest, grew = 1, b"", time.monotonic()
        decoder = IncrementalNewlineDecoder(getincrementaldecoder("utf-8-sig")(), translate=True)
        while True:
            more = file.read(_BYTES_A_PIECE)
            try:
                rest += decoder.decode(more, final=not (more or follow)).encode()
            except UnicodeDecodeError:
                raise InputError("it is not UTF-8 text; save it again as UTF-8") from None
            if more:
                grew = time.monotonic()
            elif rest and not rest.endswith(b"\n") and (not follow or self._is_finished(rest, grew)):
                rest += b"\n"
            text, tail = rest[: (cut := rest.rfind(b"\n") + 1)], rest[cut:]
            if len(rest) > _LONGEST_LINE:
                raise InputError("it does not hold one sample a line", line=number)
            self._layout = self._layout or (recognise(text, self._problem) if text else None)
            if text and self._layout:
                lines = read_lines(text, number, self._layout, self._problem)
                self._show(text, number, lines)
                number, rest = number + text.count(b"\n"), tail
                if len(lines.states):
                    yield lines
            if not more:
                if not follow:
                    return
                yield None
                time.sleep(WAIT)

    def _is_finished(self, line: bytes, grew: float) -> bool:
        """Whether a last line with no line break is whole, rather than still being written."""
        if time.monotonic() - grew < _QUIET_SECONDS or not self._layout or self._layout.may_be_partial:
            return False
        try:
            read_lines(line + b"\n", self._layout.header_lines + 1, self._layout, self._problem)
        except InputError:
            return False
        return True

    def _show(self, text: bytes, first: int, lines: Lines) -> None:
        for row in range(min(len(lines.states), _LINES_SHOWN - len(self._shown))):
            number, state = int(lines.numbers[row]), lines.states[row]
            written = text.split(b"\n", number - first + 1)[number - first].decode(errors="replace").strip()
            copies = "" if lines.copies is None else f" × {lines.copies[row]:,}"
            read = sample_text(self._problem, state)
            if self._layout and self._layout.may_be_partial:
                read = read.replace(f"{FREE:g}", "*").replace(" ", "")
            self._shown.append(f"line {number}: {written[:40]}{'…' * (len(written) > 40)}  →  {read}{copies}")

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise SamplerFailed(error.cause, line=error.line, file=self._name) from None


def _runs(lines: Lines) -> Lines:
    """With each run of equal samples as one."""
    starts = np.flatnonzero(np.append(True, (lines.states[1:] != lines.states[:-1]).any(axis=1)))
    return Lines(lines.states[starts], np.diff(starts, append=len(lines.states)), lines.numbers[:0])


def _may_be_sorted(held: list[Lines]) -> bool:
    """Whether the latest lines go on in one direction, or keep long runs of repeats together."""
    states = np.concatenate([each.states[-2:] for each in held[-2:-1]] + [held[-1].states])
    if len(states) < 2:
        return True
    gaps = (states[1:] > states[:-1]).astype(np.int8) - (states[1:] < states[:-1])
    turns = gaps[np.arange(len(gaps)), (gaps != 0).argmax(axis=1)]
    if turns.min() >= 0 or turns.max() <= 0:
        return True
    latest = held[-1]
    assert latest.copies is not None
    long_runs = latest.copies.sum() >= _LEAST_TO_SEEM_SORTED * len(latest.states)
    return bool(long_runs and len(np.unique(latest.states, axis=0)) == len(latest.states))
