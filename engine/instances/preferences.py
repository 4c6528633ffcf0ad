"""Two sides' preference lists, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.instance import INSTANCES, Instance, without_parts

MAX_PEOPLE = 5_000  # on each side


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Preferences(Instance):
    """Two sides of people with distinct names. Each lists positions on the other side, best first."""

    kind = "preferences"

    first: tuple[str, ...]
    second: tuple[str, ...]
    first_lists: Rows
    second_lists: Rows

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Preferences":
        from tallyscope.engine.instances._saved import SavedPreferences

        return SavedPreferences.model_validate(saved).instance()

    def smaller(self) -> Iterator["Preferences"]:
        def among(lists: Rows, owners: Array, others: Array) -> Rows:
            places = {int(person): place for place, person in enumerate(others)}
            return Rows.of(
                [places[each] for each in lists.row(owner).tolist() if each in places] for owner in owners
            )

        everyone = np.arange(len(self.first)), np.arange(len(self.second))
        together = (
            (kept, kept) for kept in without_parts(len(self.first)) if len(self.first) == len(self.second)
        )
        for first, second in (
            *together,
            *((kept, everyone[1]) for kept in without_parts(len(self.first))),
            *((everyone[0], kept) for kept in without_parts(len(self.second))),
        ):
            yield Preferences(
                tuple(self.first[person] for person in first),
                tuple(self.second[person] for person in second),
                among(self.first_lists, first, second),
                among(self.second_lists, second, first),
            )
