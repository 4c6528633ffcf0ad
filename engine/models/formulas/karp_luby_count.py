"""Counts of a DNF from how often the Karp–Luby samplers accept.

Each is an FPRAS: on m clauses, O(m ln(1/δ) / ε²) trials give a guaranteed interval within a factor 1 ± ε.
The samplers' modules give a trial's cost.
"""

from tallyscope.engine.core.estimator import METHODS
from tallyscope.engine.estimators.acceptance import AcceptanceEstimator, lecture_budget
from tallyscope.engine.models.formulas.karp_luby import KarpLuby
from tallyscope.engine.models.formulas.karp_luby_madras import KarpLubyMadras


@METHODS.add
class KarpLubyCount(AcceptanceEstimator):
    """An FPRAS for #DNF: at least one trial in m is accepted, for m clauses."""

    name = "karp-luby"
    title = "Karp–Luby"
    summary = "Karp–Luby's rate of acceptance, times the sum of the clauses' sizes."
    rank = 10
    is_fpras = True
    sampler_type = KarpLuby

    def landmarks(self) -> dict[str, float]:
        epsilon = self.context.epsilon
        return {f"3m/ε², ε = {epsilon:g}": lecture_budget(self._blocks.sampler, epsilon)}


@METHODS.add
class KarpLubyMadrasCount(KarpLubyCount):
    """The same FPRAS, on a sampler that tests one random clause at a time."""

    name = "karp-luby-madras"
    title = "Karp–Luby–Madras"
    summary = "Karp–Luby with clauses tested at random, whose time does not grow with their overlap."
    rank = 11
    sampler_type = KarpLubyMadras  # type: ignore[assignment]
