"""The file that each instance was read from, so that a user's program can be given that very file."""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from tallyscope.engine.core.files import stamp_of

_origins: WeakKeyDictionary[object, tuple[Path, object]] = WeakKeyDictionary()


def record_origin(instance: object, path: Path) -> None:
    """An edit makes a new instance, which has no origin."""
    if path.is_file():
        _origins[instance] = path.absolute(), stamp_of(path)


def origin_of(instance: object) -> Path | None:
    """The file, if it is as it was when it was read."""
    with suppress(KeyError):
        path, stamp = _origins[instance]
        return path if stamp_of(path) == stamp else None
    return None
