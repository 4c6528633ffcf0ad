import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.sampler import SAMPLERS, Kind


@SAMPLERS.add
class NoRejection(KarpLuby):
    name = "broken-karp-luby-no-rejection"
    title = "Karp–Luby without rejection"
    summary = "Keeps every draw, so an assignment that satisfies k clauses comes up k times too often."
    kind = Kind.BROKEN
    rank = 100

    def prepare(self) -> None:
        super().prepare()
        self.log_scale = self.least_acceptance = None

    def accept(self, bits: Array, drawn: Array) -> Array:
        return ~np.zeros(bits.shape[1], np.uint64)
