"""A faulty Karp–Luby that never rejects, so a solution counts once for each clause that it satisfies."""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.models.formulas.broken.mistake import BrokenKarpLuby


@SAMPLERS.add
class NoRejection(BrokenKarpLuby):
    """Karp–Luby that never corrects for the clauses' overlap."""

    name = "broken-karp-luby-no-rejection"
    title = "Karp–Luby without rejection"
    summary = "Keeps every draw, so an assignment that satisfies k clauses comes up k times too often."
    rank = 100

    def accept(self, bits: Array, drawn: Array) -> Array:
        return ~np.zeros(bits.shape[1], np.uint64)
