"""Tallyscope's Python API: `load` a problem, then `count` it or `sample` from it."""

import importlib
from typing import TYPE_CHECKING, Any

from tallyscope.engine.base.errors import InputError, NoSolutions, OutOfReach

if TYPE_CHECKING:
    from tallyscope.engine.run.counting import count
    from tallyscope.engine.run.opening import load
    from tallyscope.engine.run.sampling import sample

__all__ = ["InputError", "NoSolutions", "OutOfReach", "count", "load", "sample"]

# Imported on first use, so that `tallyscope --help` need not wait for numba.
_HOMES = {"count": "counting", "load": "opening", "sample": "sampling"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.run.{_HOMES[name]}"), name)
