"""A panel is one tab of one of the window's cards. Features add everything else."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.registry import Registry
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


class Slot(StrEnum):
    """The window's five cards."""

    INSTANCE = "instance"  # top left
    TRIAL = "trial"  # bottom left
    MAIN = "main"
    LEFT = "left"  # under the main card
    RIGHT = "right"


class Panel(QWidget):
    """Made when it is first shown, and refreshed only while it is visible.

    Instance panels get every frame. The others get only frames that have snapshots. A hidden answer is
    taken out of the frame, so only a panel that works it out for itself need set `needs_answer`.
    """

    name: ClassVar[str]
    slot: ClassVar[Slot]
    rank: ClassVar[int] = 50  # tabs go in this order
    title: ClassVar[str]
    help: ClassVar[str]  # one sentence
    optional: ClassVar[bool] = False  # kept in the card's menu until it is chosen
    needs_answer: ClassVar[bool] = False  # it is put away while the answer is hidden
    live: ClassVar[bool] = True  # it gets every frame; otherwise only as many as people can read

    invalidated = Signal()
    put_away = Signal()

    def __init__(self, session: Session):
        super().__init__()
        self.session = session
        self.busy = False  # waiting for background work
        self.controls: Collection[str] | None = None  # the only ones that a scene asks for
        self.setAccessibleName(self.title)
        self.setAccessibleDescription(self.help)
        theme.changed.connect(self.invalidate)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        """Asked several times a second, so it must be quick."""
        return True

    @classmethod
    def leads(cls, frame: Frame) -> bool:
        """Whether it is shown in place of the first tab, until the user chooses one."""
        return False

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        """The tab's title for this frame."""
        return cls.title

    def refresh(self, frame: Frame) -> None:
        """Shows this frame."""
        raise NotImplementedError

    def invalidate(self) -> None:
        """Ask for a refresh although there is no new frame."""
        self.invalidated.emit()

    def offers(self, control: str) -> bool:
        """Whether controls of this kind should show. Each refresh asks."""
        return self.controls is None or control in self.controls

    def hideEvent(self, event: QHideEvent) -> None:
        self.put_away.emit()

    def kept_settings(self, name: str) -> dict[str, Any]:
        """Those that the experiment's view has under this name. They may be any JSON."""
        kept = self.session.experiment.view.get(name)
        return kept if isinstance(kept, dict) else {}

    def keep_setting(self, name: str, key: str, value: object) -> None:
        """Stores one of a tab's settings in the experiment's view."""
        view = {**self.session.experiment.view, name: {**self.kept_settings(name), key: value}}
        self.session.document.edit(key, view=view)

    def legend(self) -> Sequence[tuple[str, str, str]]:
        """(mark, colour, text) for the card's corner. A mark is "box", "line", "dashes" or "dots"."""
        return ()

    def table(self) -> Iterable[Sequence[object]] | None:
        """The data on show, header first, for export. Past its first 5,000 rows it is read in a thread."""
        return None


class Feature:
    """Made once for each window, to which it adds its menu items and controls."""

    name: ClassVar[str]
    rank: ClassVar[int] = 50

    def __init__(self, window: "Window"):
        self.window, self.session = window, window.session

    def may_discard(self) -> bool:
        """Asked before the open experiment is replaced or the window closes."""
        return True

    def close(self) -> None:
        """Called as the window closes."""


_PACKAGES = [f"tallyscope.gui.{name}" for name in ("editors", "plots", "app.features", "teaching", "models")]
PANELS: Registry[type[Panel]] = Registry("plot", *_PACKAGES)
FEATURES: Registry[type[Feature]] = Registry("feature", *_PACKAGES)


Kind = TypeVar("Kind", bound=Feature)


def feature_of(window: "Window", kind: type[Kind]) -> Kind:
    """While the window is being made, it has only the features of lower rank."""
    feature = window.features[kind.name]
    assert isinstance(feature, kind)
    return feature
