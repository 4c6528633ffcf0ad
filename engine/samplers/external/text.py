"""From the text of a file or of a command's output to samples, whatever order it keeps them in."""

import time
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, IncrementalNewlineDecoder

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.samples.columns import Columns
from tallyscope.engine.formats.samples.layouts import Layout, recognise
from tallyscope.engine.formats.samples.reading import Lines, read_lines
from tallyscope.engine.formats.samples.scan import FREE
from tallyscope.engine.formats.samples.values import Numbering, are_weights
from tallyscope.engine.samplers.external.renumbering import QUIET_SECONDS
from tallyscope.engine.samplers.external.shuffling import Shuffler
from tallyscope.engine.samplers.external.source import WAIT, SamplerFailed, sample_text

_BYTES_A_PIECE = 1 << 19
_LONGEST_LINE = 1 << 26
_LINES_SHOWN = 5


class SampleText:
    """Reads one text, in the layout that its first lines show."""

    def __init__(self, name: str, problem: Problem, rng: np.random.Generator):
        self._name, self._problem, self._rng = name, problem, rng
        self._layout: Layout | None = None
        self._shown: list[tuple[str, Array, str]] = []
        self.shuffler = Shuffler(problem, rng)

    @property
    def columns(self) -> Columns | None:
        """How its columns were read, if it has any."""
        return self._layout.columns if self._layout else None

    def reading(self, numbering: Numbering) -> str:
        """How the first few lines were read."""
        if self._layout is None:
            return ""
        lines = [f"Read as {self._layout.title}."]
        for written, state, copies in self._shown:
            read = sample_text(self._problem, numbering.decode(state[None])[0])
            if self._layout.may_be_partial:
                read = read.replace(f"{FREE:g}", "*").replace(" ", "")
            lines.append(f"{written}  →  {read}{copies}")
        if self.columns and self.columns.weights:
            lines.append("Each sample is kept with a chance in proportion to its weight.")
        elif not self.shuffler.ordered:
            lines.append("Repeats are sorted or merged, so the samples are shuffled.")
        return "\n".join(lines)

    def pieces(self, file: BufferedIOBase, follow: bool, keep_order: bool = False) -> Iterator[Array | None]:
        """With `follow`, it never ends, and gives None whenever it has read all that there is."""
        with self._naming_errors():
            rows = (lines and (lines.states, lines.copies) for lines in self._lines(file, follow))
            for piece in self.shuffler.pieces(rows, keep_order):
                yield piece if piece is None else self._filled(piece)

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
        if time.monotonic() - grew < QUIET_SECONDS or not self._layout or self._layout.may_be_partial:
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
            copies = "" if lines.copies is None or are_weights(lines.copies) else f" × {lines.copies[row]:,}"
            cut = f"{written[:40]}…" if len(written) > 40 else written
            self._shown.append((f"line {number}: {cut}", state.copy(), copies))

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise SamplerFailed(error.cause, line=error.line, file=self._name) from None
