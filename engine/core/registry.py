"""Named things that announce themselves, so that adding one touches only its own file."""

import importlib
import pkgutil
import threading
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from tallyscope.engine.core.errors import unknown_name

Entry = TypeVar("Entry")
Added = TypeVar("Added")

FAMILIES = "tallyscope.engine.models"
_imported: set[str] = set()
_importing = threading.RLock()  # two threads that import the same modules could each get half of one


class Registry(Generic[Entry]):
    """Entries with a `name` and a `rank`, lowest first.

    They are found on first use, by importing every module under the given packages and the families,
    except those whose names begin with an underscore.
    """

    def __init__(self, kind: str, *packages: str, key: str = "name"):
        self._kind, self._key = kind, key
        self._packages = (*packages, FAMILIES)
        self._entries: dict[str, Any] = {}

    def add(self, entry: Added) -> Added:
        """Register the entry under its name, which must be new. Usable as a class decorator."""
        name = getattr(entry, self._key)
        if name in self._entries:
            raise ValueError(f"there is already a {self._kind} named {name!r}")
        self._entries[name] = entry
        return entry

    def __contains__(self, name: str) -> bool:
        self._search()
        return name in self._entries

    def __getitem__(self, name: str) -> Entry:
        if name not in self:
            raise unknown_name(self._kind, name, self._ranked())
        return self._entries[name]

    def __iter__(self) -> Iterator[Entry]:
        self._search()
        return (self._entries[name] for name in self._ranked())

    def _ranked(self) -> list[str]:
        return sorted(self._entries, key=lambda name: (self._entries[name].rank, name))

    def _search(self) -> None:
        for package in self._packages:
            if package not in _imported:
                with _importing:
                    for module in pkgutil.walk_packages(
                        importlib.import_module(package).__path__, f"{package}."
                    ):
                        if "._" not in module.name:
                            importlib.import_module(module.name)
                    _imported.add(package)
