"""A faulty Glauber dynamics that halves the change in energy, so its stationary distribution is wrong."""

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import SAMPLERS, Kind
from tallyscope.engine.models.spins.spins import SpinSystem
from tallyscope.engine.samplers.single_site import Glauber


@SAMPLERS.add
class LostFactor(Glauber):
    """Glauber dynamics at half the inverse temperature that was asked for."""

    name = "broken-glauber-lost-factor"
    title = "Glauber with a lost factor of 2"
    summary = "Forgets that a flip changes the energy by twice the local field, so it runs twice as hot."
    kind = Kind.BROKEN
    rank = 121
    rule_sentence = "With the gap in energy wrongly halved, its chances are"

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        fits = isinstance(problem, SpinSystem) and len(problem.log_phi) == 2 and problem.weighted
        return None if fits else "it needs two spins with weights, as in the Ising model"

    def chances(self, currents: Array, logs: Array) -> Array:
        return super().chances(currents, logs / 2)
