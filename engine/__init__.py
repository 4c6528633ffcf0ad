"""The Python API: `load` or `define` a problem, then `count` it, `sample` from it or `check` a sampler."""

import importlib
from typing import TYPE_CHECKING, Any

from tallyscope.engine.core.errors import InputError, NoSolutions, OutOfReach

if TYPE_CHECKING:
    from tallyscope.engine.run.counting import count
    from tallyscope.engine.run.debugging.checking import assert_no_fault, check
    from tallyscope.engine.run.opening import define, load
    from tallyscope.engine.run.sampling import sample
    from tallyscope.engine.studies.study import study

__all__ = [
    "InputError",
    "NoSolutions",
    "OutOfReach",
    "assert_no_fault",
    "check",
    "count",
    "define",
    "load",
    "sample",
    "study",
]

# Imported on first use, so that `tallyscope --help` need not wait for numba.
_HOMES = {
    "assert_no_fault": "run.debugging.checking",
    "check": "run.debugging.checking",
    "count": "run.counting",
    "define": "run.opening",
    "load": "run.opening",
    "sample": "run.sampling",
    "study": "studies.study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
