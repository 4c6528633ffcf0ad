"""The main window: it lays out the cards, and gives features their places."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QMoveEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QWidget

from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.formats.reading import Ambiguous
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.opening import Opened, open_experiment
from tallyscope.gui.app.answers import Answers
from tallyscope.gui.app.messages import Banner, Notice
from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.sidebar import Sidebar
from tallyscope.gui.app.status import StatusLine
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.app.toolbar import Toolbar
from tallyscope.gui.widgets.controls import column, row, scrolling
from tallyscope.gui.widgets.theme import theme

_GAP = 10
_SIDE_OF_A_SCENE = 0.36  # of the width
_LEAST_HEIGHT = 400
_MILLISECONDS_UNNOTICED = 300


class Window(QMainWindow):
    """One session, with its cards, menus and features."""

    rearranged = Signal()  # it has been resized or moved, or cards have come or gone
    file_opened = Signal(object)  # the Path
    saved = Signal(object, object)  # the Path, and the experiment as it was written there
    leaving = Signal()  # the open experiment may be about to be replaced
    file_is_ambiguous = Signal(object, object, object)  # the Path, its readings, and how it was to be opened

    def __init__(self, experiment: Experiment):
        super().__init__()
        self.session = session = Session(experiment)
        self.toolbar, self.banner, self.status = Toolbar(session), Banner(), StatusLine(session)
        self.sidebar, self.answers = Sidebar(session), Answers(session)
        self.cards = {Slot.INSTANCE: self.sidebar.instance, Slot.TRIAL: self.sidebar.trial}
        self.cards |= {slot: TabCard(session, slot) for slot in (Slot.MAIN, Slot.LEFT, Slot.RIGHT)}
        self.menus = {
            title: self.menuBar().addMenu(f"&{title}") for title in ("File", "Edit", "Run", "View", "Help")
        }
        # Each is asked in turn whether it wants to open a path itself.
        self.openers: list[Callable[[Path], bool]] = []
        self.view_extras: list[Callable[[], dict[str, Any]]] = []  # features' parts of `view_state`
        self._opening: Task | None = None
        self._lay_out()
        self.setAcceptDrops(True)
        session.told.connect(self._show_message)
        session.document.opened.connect(self._apply_view)
        session.document.changed.connect(self._show_title)
        theme.changed.connect(self.fit_sidebar)
        self.features: dict[str, Feature] = {}
        for feature in FEATURES:
            self.features[feature.name] = feature(self)
        self._show_title()
        self._apply_view()

    def _lay_out(self) -> None:
        pair = row(self.cards[Slot.LEFT], self.cards[Slot.RIGHT], spacing=_GAP)
        pair.setStretch(0, 1)
        pair.setStretch(1, 1)
        self.lower_cards = QWidget()
        self.lower_cards.setLayout(pair)
        plots = self.plots = column(self.answers, self.cards[Slot.MAIN], self.lower_cards, spacing=_GAP)
        plots.setStretch(1, 57)
        plots.setStretch(2, 43)
        body = row(self.sidebar, plots, spacing=_GAP)
        self.strips = column(self.banner, spacing=_GAP)  # full-width cards above the rest
        inner = column(self.strips, body, spacing=_GAP)
        inner.setStretch(1, 1)
        inner.setContentsMargins(_GAP, _GAP, _GAP, _GAP)
        self.desk = scrolling(inner)
        self.desk.setMinimumHeight(_LEAST_HEIGHT)
        self.notice = Notice(self.desk)
        ground = QWidget()
        ground.setLayout(column(self.toolbar, self.desk, spacing=0))
        self.setCentralWidget(ground)
        self.setStatusBar(self.status)
        self.resize(1440, 900)

    def add_action(
        self,
        menu: str | QMenu,
        text: str,
        triggered: Callable[[], object],
        *shortcuts: str | QKeySequence.StandardKey,
    ) -> QAction:
        """A menu item, whose shortcuts work even while the menu bar is hidden."""
        action = (self.menus[menu] if isinstance(menu, str) else menu).addAction(text)
        keys = (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
            for key in shortcuts
        )
        action.setShortcuts(list(dict.fromkeys(key for group in keys for key in group)))
        action.triggered.connect(lambda: triggered())
        self.addAction(action)
        return action

    def may_discard(self) -> bool:
        """Whether the open work may be replaced. A feature may ask the user first."""
        self.leaving.emit()
        return all(feature.may_discard() for feature in self.features.values())

    def open_path(self, path: Path, **how: Any) -> None:
        """Read it in the background, as `open_experiment` does. What is open stays unless that succeeds."""
        if any(opener(path) for opener in self.openers):
            return
        stamp = stamp_of(path)

        def read(_: object) -> Opened | Ambiguous:
            try:
                return open_experiment(path, guess_model=True, **how)
            except Ambiguous as error:
                return error

        def show(opened: Opened | Ambiguous) -> None:
            self.notice.hide()
            if isinstance(opened, Ambiguous):
                self.file_is_ambiguous.emit(path, opened.readings, how)
                return
            document, unchanged = self.session.document, stamp_of(path) == stamp
            if not self.may_discard():
                return
            if unchanged and stamp_of(path) != stamp and not document.has_unsaved_work:
                self.open_path(path, **how)  # the answer was to save over this very file
                return
            document.stamps[path] = stamp
            document.open(opened[0], path, opened[1])
            self.session.set_running("trials" not in opened[0].view)  # which are made by steps
            self.file_opened.emit(path)

        if self._opening:
            self._opening.cancel()
        self._opening = self.session.background(read, show)
        self.tell_if_slow(self._opening, f"Opening {path.name}…")

    def tell_if_slow(self, task: Task, text: str) -> None:
        """Shows a message if the task is still going after a moment."""
        QTimer.singleShot(
            _MILLISECONDS_UNNOTICED, self, lambda: None if task.over else self.notice.announce(text)
        )

    def view_state(self) -> dict[str, Any]:
        """What a saved experiment keeps, as its `view`, of how the window looks."""
        kept = {slot: card for slot, card in self.cards.items() if card.wanted or not card.isHidden()}
        tabs = {slot.value: card.panel.name for slot, card in kept.items() if card.panel}
        if self.session.hide_answer:  # the tabs that it has put away
            tabs |= {slot.value: card.wanted for slot, card in self.cards.items() if card.wanted}
        view = {**self.session.experiment.view, "tabs": tabs}
        for extra in self.view_extras:
            view |= extra()
        return {key: value for key, value in view.items() if value is not None}

    def _apply_view(self) -> None:
        tabs = self.session.experiment.view.get("tabs")
        for slot, card in self.cards.items():
            card.wanted = str(tabs.get(slot.value, "")) if isinstance(tabs, dict) else ""
            card.invalidate()
        self.banner.hide()
        self.notice.hide()

    def _show_message(self, text: str, is_error: bool) -> None:
        self.banner.announce(text if is_error else "")
        self.notice.announce("" if is_error else text)

    def refresh_now(self) -> None:
        """Bring every visible part up to the newest frame, as before taking a picture."""
        for card in self.cards.values():
            card.update_now()
        self.answers.refresh()
        self.status.refresh()

    def _show_title(self) -> None:
        document = self.session.document
        mark = " •" if document.has_unsaved_work else ""
        self.setWindowTitle(f"{document.experiment.title or 'Untitled'}{mark} – Tallyscope")

    def note_rearranging(self) -> None:
        """Have `rearranged` emitted before the next paint."""
        self.session.soon(self._announce_rearranging)

    def _announce_rearranging(self) -> None:
        self.rearranged.emit()

    def moveEvent(self, event: QMoveEvent) -> None:
        self.note_rearranging()

    def fit_sidebar(self) -> None:
        """Sets the sidebar's width to suit the cards on show."""
        self.note_rearranging()
        if self.cards[Slot.MAIN].isHidden() and self.lower_cards.isHidden():
            self.sidebar.setMinimumWidth(0)
            self.sidebar.setMaximumWidth(self.width())
        else:
            width = self.width() - sum(
                each.width() for each in self.findChildren(QDockWidget) if each.isVisible()
            )
            usual = min(max(theme.px(320), round(0.255 * width)), round(0.33 * width))
            in_scene = self.cards[Slot.MAIN].controls is not None
            self.sidebar.setFixedWidth(round(_SIDE_OF_A_SCENE * width) if in_scene else usual)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_sidebar()
        self.notice.place()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_path(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.may_discard():
            event.ignore()
            return
        for feature in self.features.values():
            feature.close()
        self.session.close()
