"""Named things that announce themselves, so that adding one touches only its own file."""

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from tallyscope.engine.base.errors import unknown_name

Entry = TypeVar("Entry")
Added = TypeVar("Added")


class Registry(Generic[Entry]):
    """Entries with a `name` and a `rank`, lowest first, found by importing the packages on first use."""

    def __init__(self, kind: str, *packages: str):
        self._kind = kind
        self._packages = packages
        self._entries: dict[str, Any] = {}
        self._searched = False

    def add(self, entry: Added) -> Added:
        self._entries[entry.name] = entry  # type: ignore[attr-defined]
        return entry

    def __getitem__(self, name: str) -> Entry:
        self._search()
        if name not in self._entries:
            raise unknown_name(self._kind, name, (entry.name for entry in self._ranked()))
        return self._entries[name]

    def __iter__(self) -> Iterator[Entry]:
        self._search()
        return iter(self._ranked())

    def _ranked(self) -> list[Any]:
        return sorted(self._entries.values(), key=lambda entry: (entry.rank, entry.name))

    def _search(self) -> None:
        if self._searched:
            return
        for package in self._packages:
            for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
                importlib.import_module(f"{package}.{module.name}")
        self._searched = True
