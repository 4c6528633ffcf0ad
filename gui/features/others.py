"""How one feature reaches another."""

from typing import TYPE_CHECKING, TypeVar

from tallyscope.gui.panel import Feature

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

Kind = TypeVar("Kind", bound=Feature)


def feature_of(window: "Window", kind: type[Kind]) -> Kind:
    """Only once the window has made all its features."""
    feature = window.features[kind.name]
    assert isinstance(feature, kind)
    return feature
