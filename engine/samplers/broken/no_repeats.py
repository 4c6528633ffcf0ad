"""A faulty sampler that drops duplicates, so its samples are more even than independent ones."""

import math

import numpy as np

from tallyscope.engine.core.fingerprints import fingerprints
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Trial
from tallyscope.engine.samplers.broken.mistake import BrokenSampler


@SAMPLERS.add
class NoRepeats(BrokenSampler):
    """Exact samples, with the duplicates in each batch dropped."""

    name = "broken-no-repeats"
    title = "Duplicates removed"
    summary = "Drops any sample that its batch already holds, so the output is more even than chance allows."
    rank = 113

    def prepare(self) -> None:
        super().prepare()
        self.block_size = min(self.block_size, 8 * round(math.exp(min(self.reference.log_support(), 20))))

    def draw(self, stream: Stream) -> Block:
        states = self.reference.draw(stream, self.block_size)
        new = np.zeros(len(states), bool)
        new[np.unique(fingerprints(states), return_index=True)[1]] = True
        return Block(states[new], new)

    def explain(self, stream: Stream, index: int) -> Trial:
        state = self.reference.draw(stream, self.block_size)[index].copy()
        new = bool(len(self.draw(stream).samples_between(index, index + 1)))
        outcome = (
            "Kept, as it is new to this batch." if new else "Dropped, wrongly: this batch has had it before."
        )
        return Trial(state, (f"Drew x = {self.problem.state_text(state)} exactly.", outcome), new)
