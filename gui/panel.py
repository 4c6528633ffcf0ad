"""A panel is one tab of one of the window's cards. Features add everything else."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtWidgets import QWidget

from tallyscope.engine.base.registry import Registry
from tallyscope.gui.frame import Frame
from tallyscope.gui.session import Session
from tallyscope.gui.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.window import Window


class Slot(StrEnum):
    INSTANCE = "instance"  # top left
    TRIAL = "trial"  # bottom left
    MAIN = "main"
    LEFT = "left"  # under the main card
    RIGHT = "right"


class Panel(QWidget):
    """Made when it is first shown, and refreshed only while it is visible.

    Instance panels get every frame. The others get only frames that have snapshots, and are put away while
    the answer is hidden unless their own class, not merely a parent, says that they are `discreet`.
    """

    name: ClassVar[str]
    slot: ClassVar[Slot]
    rank: ClassVar[int] = 50  # tabs go in this order
    title: ClassVar[str]
    help: ClassVar[str]  # one sentence
    optional: ClassVar[bool] = False  # kept in the card's menu until it is chosen
    discreet: ClassVar[bool] = False  # it leaves out everything exact while `session.hide_answer` is set
    interval: ClassVar[float] = 0.1  # least seconds between refreshes while the run is going

    def __init__(self, session: Session):
        super().__init__()
        self.session = session
        self.stale = True
        self.busy = False  # waiting for background work
        self.setAccessibleName(self.title)
        self.setAccessibleDescription(self.help)
        theme.changed.connect(self.invalidate)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        """Asked several times a second, so it must be quick."""
        return True

    @classmethod
    def keeps_the_answer_hidden(cls) -> bool:
        return cls.slot is Slot.INSTANCE or vars(cls).get("discreet") is True

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return cls.title

    def refresh(self, frame: Frame) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        """Ask for a refresh although there is no new frame."""
        self.stale = True

    def kept_settings(self, name: str) -> dict[str, Any]:
        """Those that the experiment's view has under this name. They may be any JSON."""
        kept = self.session.experiment.view.get(name)
        return kept if isinstance(kept, dict) else {}

    def keep_setting(self, name: str, key: str, value: object) -> None:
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
        pass


_PACKAGES = [f"tallyscope.gui.{name}" for name in ("editors", "views", "plots", "features", "lessons")]
PANELS: Registry[type[Panel]] = Registry("plot", *_PACKAGES)
FEATURES: Registry[type[Feature]] = Registry("feature", *_PACKAGES)
