"""A distribution's file is code too, and needs permission as a sampler's does."""

import random
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.instances.distribution import Defined, Distribution
from tallyscope.engine.samplers.external.guest import load_file
from tallyscope.engine.samplers.external.source import NeedsPermission

# By its whole text, since an experiment can give any text the name of a file that was allowed.
_allowed: set[Distribution] = set()


def allow_instance(instance: object) -> None:
    """Let it run whatever code it holds. Only for what the user has asked for."""
    if isinstance(instance, Distribution):
        _allowed.add(instance)


def awaits_permission(instance: object) -> bool:
    """Whether it holds code that the user has not asked to run."""
    return isinstance(instance, Distribution) and instance not in _allowed


def require_allowed(distribution: Distribution) -> None:
    """Raise NeedsPermission unless the user has asked for it to be run."""
    if awaits_permission(distribution):
        raise NeedsPermission(f"its copy of {Path(distribution.file).name}")


def loaded_here(instance: object) -> object:
    """For a child process, which can run a distribution's code itself."""
    if not isinstance(instance, Distribution):
        return instance
    return Defined(names_in(instance), checked=True)


def names_in(distribution: Distribution) -> dict[str, Any]:
    """Run it in this process. The global generators are seeded, so that its random data repeats."""
    random.seed(0)
    np.random.seed(0)
    return vars(load_file(distribution.file, distribution.source, "user_distribution"))
