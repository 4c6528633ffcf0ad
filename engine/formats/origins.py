"""The file that each instance was read from, so that a user's program can be given that very file."""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

_origins: WeakKeyDictionary[object, tuple[Path, tuple[int, int]]] = WeakKeyDictionary()


def record_origin(instance: object, path: Path) -> None:
    """An edit makes a new instance, which has no origin."""
    if path.is_file():
        _origins[instance] = path.absolute(), _stamp(path)


def origin_of(instance: object) -> Path | None:
    """The file, if it is as it was when it was read."""
    with suppress(KeyError, OSError):
        path, stamp = _origins[instance]
        return path if _stamp(path) == stamp else None
    return None


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
