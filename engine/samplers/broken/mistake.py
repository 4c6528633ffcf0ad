"""What the mistakes share."""

from typing import ClassVar

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.exact.reference import Reference
from tallyscope.engine.samplers.exact import Exact
from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.sampler import Kind, Trial, state_text

_MOST_LISTED = 1 << 14


class Mistake(Exact):
    """One that starts from the exact reference."""

    kind = Kind.BROKEN
    how: ClassVar[str]  # a sentence on how a sample was made

    def explain(self, stream: Stream, index: int) -> Trial:
        state = self.draw(stream).samples[index].copy()
        return Trial(state, (self.how, f"Drew x = {state_text(self.problem, state)}."))


class KarpLubyMistake(KarpLuby):
    """Its rate of acceptance says nothing of the count."""

    kind = Kind.BROKEN

    def prepare(self) -> None:
        super().prepare()
        self.log_scale = self.least_acceptance = None


def every_state(name: str, reference: Reference, budget: Budget) -> Array:
    states = reference.states(_MOST_LISTED, budget)
    if states is None:
        raise InputError(f"the sampler {name} lists the states, so it takes at most {_MOST_LISTED:,}")
    return states
