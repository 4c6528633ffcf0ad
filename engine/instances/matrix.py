"""A matrix, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.instance import INSTANCES, Instance, without_parts

MAX_MATRIX_ROWS = 3_000
MAX_SCOPE = 40  # variables in one table of a network


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Matrix(Instance):
    """Real entries, and perhaps a name for each row."""

    kind = "matrix"

    entries: Array  # rows × columns of finite floats
    names: tuple[str, ...] | None = None  # of the rows, distinct

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Matrix":
        from tallyscope.engine.instances._saved import SavedMatrix

        return SavedMatrix.model_validate(saved).instance()

    def smaller(self) -> Iterator["Matrix"]:
        square = self.entries.shape[0] == self.entries.shape[1]
        for kept in without_parts(len(self.entries)):
            entries = self.entries[np.ix_(kept, kept)] if square else self.entries[kept]
            yield replace(self, entries=entries, names=self.names and tuple(self.names[row] for row in kept))
