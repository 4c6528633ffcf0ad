"""A distribution that the user wrote in Python: a file's text, or functions that are already in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from tallyscope.engine.core.instance import INSTANCES, Instance, Unsaveable


@INSTANCES.add
@dataclass(frozen=True)
class Distribution(Instance):
    """`source` is what runs. `file` is where it was read, which errors name and imports look beside."""

    kind = "distribution"
    source: str
    file: str = "distribution.py"


@dataclass(frozen=True, eq=False)
class Defined(Instance):
    """The names that a distribution's file would define. They are called in this process."""

    kind = "function"
    names: Mapping[str, Any]
    checked: bool = False  # another process has run the checks

    def saved(self) -> NoReturn:
        raise Unsaveable("functions that were given to define cannot be saved; put them in a Python file")

    def __reduce__(self) -> tuple[Any, ...]:
        """For a sampler's own process, where pickle alone could not find a notebook's functions."""
        import cloudpickle

        return _unpickled, (cloudpickle.dumps(self.names),)


def _unpickled(names: bytes) -> Defined:
    import cloudpickle

    return Defined(cloudpickle.loads(names), checked=True)
