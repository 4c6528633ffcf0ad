import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.samplers.broken.mistake import KarpLubyMistake
from tallyscope.engine.samplers.sampler import SAMPLERS


@SAMPLERS.add
class NoRejection(KarpLubyMistake):
    name = "broken-karp-luby-no-rejection"
    title = "Karp–Luby without rejection"
    summary = "Keeps every draw, so an assignment that satisfies k clauses comes up k times too often."
    rank = 100

    def accept(self, bits: Array, drawn: Array) -> Array:
        return ~np.zeros(bits.shape[1], np.uint64)
