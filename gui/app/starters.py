"""The ways to begin a new instance, which the Instance and File menus list."""

from collections.abc import Callable
from dataclasses import dataclass

from tallyscope.engine.core.registry import Registry
from tallyscope.gui.app.panel import Panel


@dataclass(frozen=True)
class Starter:
    """A first instance of some kind, and the tab in which the user takes it over."""

    name: str
    title: str  # what the user is about to do, such as "Draw a graph"
    rank: int
    help: str
    instance: Callable[[], object]
    editor: type[Panel] | None = None
    shortcut: str = ""


STARTERS: Registry[Starter] = Registry(
    "starter", *(f"tallyscope.gui.{name}" for name in ("editors", "app.features", "models"))
)
