"""What the mistakes share."""

from typing import ClassVar

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import Kind, Trial
from tallyscope.engine.samplers.exact import Exact

_MOST_LISTED = 1 << 14


class BrokenSampler(Exact):
    """One that starts from the exact reference."""

    kind = Kind.BROKEN
    how: ClassVar[str]  # a sentence on how a sample was made

    def explain(self, stream: Stream, index: int) -> Trial:
        state = self.draw(stream).samples[index].copy()
        return Trial(state, (self.how, f"Drew x = {self.problem.state_text(state)}."))


def every_state(name: str, reference: Reference, budget: Budget) -> Array:
    """All possible states, for the sampler of this name. Too many are refused."""
    states = reference.states(_MOST_LISTED, budget)
    if states is None:
        raise InputError(f"the sampler {name} lists the states, so it takes at most {_MOST_LISTED:,}")
    return states
