"""What a problem is built from: plain data that saves, loads and shrinks itself."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from typing import Any, ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.registry import Registry


class Unsaveable(InputError):
    """An experiment holds something that exists only in this process."""


class Instance:
    """A subclass is a frozen dataclass. If its fields are numbers, text and tuples, that is enough."""

    kind: ClassVar[str]  # its name in a saved experiment
    rank: ClassVar[int] = 50

    def saved(self) -> dict[str, Any]:
        """Its fields as JSON's types, without those that are at their defaults."""
        plain = {}
        for each in fields(self):  # type: ignore[arg-type]
            default = each.default if each.default_factory is MISSING else each.default_factory()
            if (value := _plain(getattr(self, each.name))) != default:
                plain[each.name] = value
        return plain

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Instance":
        """The inverse of `saved`, for any file's fields. Raises InputError or ValidationError."""
        from pydantic import TypeAdapter

        return TypeAdapter(cls).validate_python(saved)

    def smaller(self) -> Iterator[Self]:
        """Slightly smaller instances, the boldest cuts first, on which to look for a sampler's fault."""
        return iter(())

    @property
    def can_shrink(self) -> bool:
        """Whether its kind defines `smaller`."""
        return type(self).smaller is not Instance.smaller


INSTANCES: Registry[type[Instance]] = Registry("kind of instance", "tallyscope.engine.instances", key="kind")


def _plain(value: Any) -> Any:
    if isinstance(value, Rows):
        return list(value.lists())
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if isinstance(value, np.ndarray) else value


def without_parts(size: int, least: int = 1) -> Iterator[Array]:
    """What is left of so many things without each half, then each quarter, and so on down to each one."""
    cut = max(1, size // 2)
    while cut and size > least:
        for first in reversed(range(0, size, cut)):
            yield np.delete(np.arange(size), slice(first, first + cut))
        cut //= 2
