"""Recording the view, or one card, as a GIF."""

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QWidget

from tallyscope.gui.app.features.exporting import Exporting
from tallyscope.gui.app.features.saving import Answer, ask
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.widgets.controls import add_choice, button, live_menu
from tallyscope.gui.widgets.film import FRAMES_A_SECOND, MOST_SECONDS, Film

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_SHARE_OF_TIME = 0.2  # that taking pictures may cost the window
_KINDS = {".gif": "GIF animation"}


@FEATURES.add
class Recording(Feature):
    """A recording cannot be made again, so it is kept until it is written or the user gives it up."""

    name = "recording"
    rank = 44

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._exporting = feature_of(window, Exporting)
        self._writing: list[Task] = []
        self._taking: tuple[Film, QWidget, Path, float] | None = None  # and when it began
        self._timer = QTimer(window)
        self._timer.timeout.connect(self._take)
        self.stop_button = button("", self.stop, "link", "End the recording, and save it.")
        window.status.addPermanentWidget(self.stop_button)
        self.stop_button.hide()
        self.menu = live_menu("Record a &GIF", self._fill, window)
        window.menus["File"].addMenu(self.menu)
        for card in window.cards.values():
            card.addAction("Record a GIF…").triggered.connect(partial(self._choose_file, card))

    def _fill(self, menu: QMenu) -> None:
        if self._taking:
            add_choice(menu, "Stop and save", self.stop)
            return
        add_choice(menu, "The whole view…", partial(self._choose_file, self.window.desk))
        for card in self.window.cards.values():
            if card.panel and card.isVisible():
                title = card.panel.title_for(self.session.frame)
                add_choice(menu, f"{title}…", partial(self._choose_file, card))

    def _choose_file(self, source: QWidget, *_: object) -> None:
        if path := self._exporting.ask("run", _KINDS):
            self.start(source, path)

    def start(self, source: QWidget, path: Path) -> None:
        """Record whatever happens in this part of the window, until it is stopped."""
        self.stop()
        self.window.notice.hide()
        self._taking = Film(), source, path, time.monotonic()
        self.stop_button.show()
        self._take()

    def _take(self) -> None:
        assert self._taking
        (film, source, _, began), now = self._taking, time.monotonic()
        image = QImage(source.size(), QImage.Format.Format_RGB32)
        self.window.render(image, QPoint(), source.rect().translated(source.mapTo(self.window, QPoint())))
        film.add(image, now - began)
        self.stop_button.setText(f"■ Stop recording ({MOST_SECONDS - (now - began):.0f} s left)")
        self._timer.start(round(1000 * max(1 / FRAMES_A_SECOND, (time.monotonic() - now) / _SHARE_OF_TIME)))
        if now - began >= MOST_SECONDS:
            self.stop()

    def stop(self) -> None:
        """Ends the recording, and writes its file."""
        if self._taking:
            (film, _, path, _), self._taking = self._taking, None
            film.end()
            self._timer.stop()
            self.stop_button.hide()
            self._write(film, path)

    def _write(self, film: Film, path: Path) -> None:
        failed = partial(self._write_elsewhere, film)
        task = self._exporting.write(path, lambda budget: [film.gif(budget)], failed=failed)
        self._writing = [*(each for each in self._writing if not each.over), task]

    def _write_elsewhere(self, film: Film, reason: str) -> None:
        self.window.notice.hide()
        text = f"The recording was not saved: {reason}\n\nSave it somewhere else?"
        while (
            ask(self.window, "Unsaved recording", text, Answer.Save | Answer.Discard, cancel=False)
            == Answer.Save
        ):
            if path := self._exporting.ask("run", _KINDS):
                self._write(film, path)
                return

    def close(self) -> None:
        self.stop()
        while self._writing:  # one that fails adds another
            self._writing.pop().finish()
