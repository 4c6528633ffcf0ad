"""Samples that were drawn elsewhere: a file, which may still be growing, or an array."""

import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.formats.reading import OPENERS
from tallyscope.engine.formats.samples.arrays import ArrayReader, WrongShape
from tallyscope.engine.samplers.external.guest import plain
from tallyscope.engine.samplers.external.shuffling import Shuffler
from tallyscope.engine.samplers.external.source import ONE_CHAIN, SamplerFailed, Source
from tallyscope.engine.samplers.external.text import SampleText

_ROWS_A_PIECE = 1 << 14


@SAMPLERS.add
class SamplesFile(Source):
    """Its `file` option is a path, or the samples themselves."""

    name = "samples"
    title = "A file of samples"
    summary = "A table, lists of edges, .npy, or the output of UniGen, CMSGen, QuickSampler, SPUR or KUS."
    parameters = (ONE_CHAIN,)

    def prepare(self) -> None:
        self._text: SampleText | None = None

    @property
    def output(self) -> str:
        return self._text.reading(self.renumbering.chosen) if self._text else ""

    def pieces(self, stream: Stream, follow: bool) -> Iterator[Array | None]:
        if not isinstance(self.given, str):
            yield from self._from_object(self.given, stream)
            return
        path = Path(self.given)
        try:
            if path.suffix.lower() in (".npy", ".npz"):
                yield from self._from_object(_load_array(path), stream)
            else:
                yield from self._from_text(path, stream, follow)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise SamplerFailed(f"it cannot be read: {cause}", file=self.given) from None

    def _from_text(self, path: Path, stream: Stream, follow: bool) -> Iterator[Array | None]:
        text = self._text = SampleText(self.given, self.problem, stream.generator())
        with ExitStack() as held:
            file: Any = held.enter_context(_Reopened(path) if follow and path.is_file() else path.open("rb"))
            if opener := OPENERS.get(path.suffix.lower()):
                file = held.enter_context(opener(file, "rb"))
            for piece in text.pieces(file, follow, keep_order=self.one_chain):
                self.note_order(text.shuffler)
                self.can_grow, self.caught_up, self.columns = self.ordered, piece is None, text.columns
                yield piece

    def _from_object(self, given: Any, stream: Stream) -> Iterator[Array | None]:
        reader = ArrayReader(self.problem)
        is_tally = hasattr(given, "items") and all(np.isscalar(value) for _, value in given.items())
        try:
            states, copies, self.columns = reader.read_tally(given) if is_tally else reader.read(plain(given))
        except WrongShape as error:
            size = len(self.problem.variables)
            raise InputError(f"the samples must be numbers of shape (n, {size}), not {error.cause}") from None
        shuffler = Shuffler(self.problem, stream.generator())
        spans = [slice(first, first + _ROWS_A_PIECE) for first in range(0, len(states), _ROWS_A_PIECE)]
        rows = ((states[span], None if copies is None else copies[span]) for span in spans)
        for piece in shuffler.pieces(rows, keep_order=self.one_chain):
            self.note_order(shuffler)
            yield piece


def _load_array(path: Path) -> Array:
    from zipfile import BadZipFile

    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            if len(loaded.files) == 1:
                return loaded[loaded.files[0]]
    except (ValueError, BadZipFile):
        raise InputError("it is not a numpy array of numbers or text") from None
    raise InputError(f"it holds the arrays {', '.join(loaded.files)}; save the samples alone")


class _Reopened(io.RawIOBase):
    """A file that is open only during each read, since Windows cannot replace or delete an open one."""

    def __init__(self, path: Path):
        self._path, self._inode, self._offset = path, path.stat().st_ino, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            if os.fstat(file.fileno()).st_ino == self._inode:
                file.seek(self._offset)
                self._offset += (size := file.readinto(buffer))
                return size
        return 0
