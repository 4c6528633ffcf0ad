"""A faulty Karp–Luby that chooses its clauses uniformly, not by their numbers of solutions."""

import numpy as np

from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.models.formulas.broken.mistake import BrokenKarpLuby


@SAMPLERS.add
class UniformClause(BrokenKarpLuby):
    """Karp–Luby that ignores the clauses' sizes."""

    name = "broken-karp-luby-uniform-clause"
    title = "Karp–Luby with uniform clauses"
    summary = (
        "Picks the clause uniformly, not by its size, so the solutions of long clauses come up too often."
    )
    rank = 101

    def prepare(self) -> None:
        super().prepare()
        self.cumulative = np.cumsum(self.cube_logs > -np.inf, dtype=np.float64)

    def _choice_sentence(self, cube: int, name: str) -> str:
        return f"Chose {name} uniformly, wrongly: its size played no part."
