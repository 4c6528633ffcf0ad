"""Everything that draws. It computes no statistic. `show` opens the window from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tallyscope.gui.app.showing import show

__all__ = ["show"]


def __getattr__(name: str) -> Any:
    if name != "show":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tallyscope.gui.app.showing import show  # the commands must not wait for Qt

    return show
