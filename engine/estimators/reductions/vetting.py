"""The checks that self-reduction makes of its sampler."""

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.estimator import Context, Estimate
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.estimators.bracket import Bracket
from tallyscope.engine.samplers.opposed_starts import OpposedStarts, settled_steps

_WORK_TO_MIX = 4.0  # nominal seconds for a level
_WORK_FOR_FIRST_BOUNDS = 0.3


def obedient_samples(sampler: Sampler, stream: Stream, pinned: Array, problem: Problem) -> Array:
    """A block's samples, which must begin with the pinned values and obey the problem's own pins."""
    samples = sampler.draw(stream).samples
    if not ((samples[:, : len(pinned)] == pinned).all() and problem.obeys_pins(samples).all()):
        raise InputError(f"the sampler {sampler.name} ignored a pin, so self-reduction cannot count with it")
    return samples


class Vetting:
    """An inexact sampler's own error is no part of the interval, so other evidence must rule it out.

    The interval must agree with the bounds, and at each level a chain must forget opposed starts.
    """

    def __init__(self, context: Context, steps_given: bool):
        self._stream, self._steps_given = context.stream.child(2), steps_given
        self._bracket, self._spent = Bracket(context), _WORK_FOR_FIRST_BOUNDS
        self._steps: dict[int, int] = {}
        self.doubt: str | None = None

    def keep_up(self, work: float) -> None:
        """Give the bounds as much work as the sampler has just had."""
        self._spent += work
        self._bracket.work_until(self._spent)

    def settle(self, sampler: Sampler, level: int) -> None:
        """Give a level's chain the steps that it needs, or check those that the user chose."""
        if not isinstance(sampler, Chain) or self.doubt:
            return
        if level not in self._steps:
            stream, self._steps[level] = self._stream.child(level), sampler.steps
            try:
                if not self._steps_given:
                    self._steps[level] = settled_steps(sampler, stream, _WORK_TO_MIX)
                elif not OpposedStarts(sampler, stream).agree_after(sampler.steps // 2):
                    self.doubt = f"{sampler.name} has not mixed well within {sampler.steps:,} steps"
            except OutOfReach:
                sampler.budget.check()
                self.doubt = f"{sampler.name} does not mix in reasonable time"
        sampler.set_steps(self._steps[level])

    def vetted(self, estimate: Estimate | None) -> Estimate | None:
        """The estimate if nothing speaks against it, or else the bounds."""
        if self.doubt:
            return self._bracket.estimate(estimate.trials if estimate else 0, self.doubt)
        return estimate and self._bracket.vetted(estimate)
