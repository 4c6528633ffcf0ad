"""A faulty rejection sampler whose C is too large, so its chance of acceptance is clipped at 1."""

import numpy as np

from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Kind
from tallyscope.engine.samplers.rejection import Rejection


@SAMPLERS.add
class Clipped(Rejection):
    """Rejection sampling with a constant that is too large to be a bound."""

    name = "broken-clipped-acceptance"
    title = "Rejection with a clipped chance"
    summary = "Fits C to typical draws and clips Cμ(x)/ν(x) at 1, so the heaviest states come up too rarely."
    kind = Kind.BROKEN
    rank = 103

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if not (problem.weighted and factors_of(problem)):
            return "it needs weights that link the variables"
        return super().why_not(problem)

    def prepare(self) -> None:
        super().prepare()
        logs = self.log_chances(self.nu.draw(Stream(0), self.block_size))
        if np.isfinite(logs).any():
            self.log_scale += float(np.quantile(logs[np.isfinite(logs)], 0.75))
