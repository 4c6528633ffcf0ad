"""Points in the plane, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.instance import INSTANCES, Instance, without_parts

MAX_POINTS = 1_000_000


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Points(Instance):
    """An x and a y for each point."""

    kind = "points"

    positions: Array  # points × 2, with y upwards

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Points":
        from tallyscope.engine.instances._saved import SavedPoints

        return SavedPoints.model_validate(saved).instance()

    def smaller(self) -> Iterator["Points"]:
        return (replace(self, positions=self.positions[kept]) for kept in without_parts(len(self.positions)))
