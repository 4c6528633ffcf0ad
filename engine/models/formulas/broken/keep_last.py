"""A faulty Karp–Luby that repeats its last sample at each rejection, so its samples are dependent."""

from dataclasses import replace

import numpy as np

from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Trial
from tallyscope.engine.models.formulas.broken.mistake import BrokenKarpLuby


@SAMPLERS.add
class KeepLast(BrokenKarpLuby):
    """Karp–Luby that gives its last sample again in place of a rejection."""

    name = "broken-karp-luby-keep-last"
    title = "Karp–Luby that repeats on rejection"
    summary = "Repeats the last sample when it rejects, as Metropolis would, so samples are not independent."
    rank = 104

    def draw(self, stream: Stream) -> Block:
        sound = super().draw(stream)
        assert sound.accepted is not None
        latest = np.cumsum(sound.accepted) - 1
        return Block(sound.samples[latest[latest >= 0]], latest >= 0)

    def explain(self, stream: Stream, index: int) -> Trial:
        trial, again = super().explain(stream, index), self.draw(stream).samples_between(index, index + 1)
        if trial.accepted or not len(again):
            return trial
        told = f"Output the last sample again, wrongly: {self.problem.state_text(again[0])}."
        return replace(
            trial, state=again[0].copy(), sentences=(*trial.sentences, told), accepted=True, clauses={}
        )
