import numpy as np

from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.sampler import SAMPLERS, Kind


@SAMPLERS.add
class UniformClause(KarpLuby):
    name = "broken-karp-luby-uniform-clause"
    title = "Karp–Luby with uniform clauses"
    summary = (
        "Picks the clause uniformly, not by its size, so the solutions of long clauses come up too often."
    )
    kind = Kind.BROKEN
    rank = 101

    def prepare(self) -> None:
        super().prepare()
        self.cumulative = np.cumsum(self.cube_logs > -np.inf, dtype=np.float64)
        self.log_scale = self.least_acceptance = None

    def _choice_sentence(self, cube: int, name: str) -> str:
        return f"Chose {name} uniformly, wrongly: its size played no part."
