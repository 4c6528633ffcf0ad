"""A distribution's file is code too, and needs permission as a sampler's does."""

from pathlib import Path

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
    return Defined(vars(load_file(instance.file, instance.source, "user_distribution")), checked=True)
