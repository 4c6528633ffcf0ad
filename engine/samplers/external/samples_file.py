"""Samples that were drawn elsewhere: a file, which may still be growing, or an array."""

import lzma
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.parameters import Parameter
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.formats.reading import OPENERS
from tallyscope.engine.formats.sample_reading import compact
from tallyscope.engine.samplers.external.source import SamplerFailed, Source
from tallyscope.engine.samplers.external.text import SampleText
from tallyscope.engine.samplers.sampler import SAMPLERS


@SAMPLERS.add
class SamplesFile(Source):
    name = "samples"
    title = "A file of samples"
    summary = "A table, strings of digits, or the output of UniGen, CMSGen, QuickSampler, SPUR or KUS."
    parameters = (
        Parameter(
            "chain",
            bool,
            False,
            "The lines are the successive states of one Markov chain.",
            symbol="one chain",
        ),
    )

    def prepare(self) -> None:
        self.one_chain = self.options["chain"]
        self._text: SampleText | None = None

    @property
    def output(self) -> str:
        return self._text.reading if self._text else ""

    def pieces(self, stream: Stream, follow: bool) -> Iterator[Array | None]:
        if isinstance(self.given, np.ndarray):
            yield self._array()
            return
        name = str(self.given)
        text = self._text = SampleText(name, self.problem, stream.generator())
        try:
            with OPENERS.get(Path(name).suffix.lower(), open)(name, "rb") as file:
                for piece in text.pieces(file, follow, keep_order=self.one_chain):
                    self.ordered, self.caught_up = text.ordered, piece is None
                    self.can_grow = text.ordered
                    yield piece
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise SamplerFailed(f"it cannot be read: {cause}", file=name) from None

    def _array(self) -> Array:
        states, size = self.given, len(self.problem.variables)
        if states.ndim != 2 or states.shape[1] != size or states.dtype.kind not in "biuf":
            raise InputError(f"the samples must be numbers of shape (n, {size}), not {states.shape}")
        return compact(states, self.problem)
