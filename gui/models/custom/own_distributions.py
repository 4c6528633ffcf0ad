"""Beginning a distribution of the user's own, and running it again whenever its file is saved."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.models.custom.remote import Remote
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.opening import read_distribution
from tallyscope.engine.samplers.external.distributions import allow_instance, awaits_permission
from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.models.custom.code_panel import CodePanel
from tallyscope.gui.models.custom.files import on_disk, write_allowed
from tallyscope.gui.widgets.controls import add_choice, live_menu

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MILLISECONDS_BETWEEN_LOOKS = 250
_TRIES_TO_END, _SECONDS_A_TRY = 15, 0.01
_EXAMPLES = RESOURCES / "distributions"
_TEMPLATE = _EXAMPLES / "weather.py"


@FEATURES.add
class OwnDistributions(Feature):
    """A save may run without a question only if the file's text before it was allowed to."""

    name = "own-distributions"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        window.add_action("File", "New &distribution…", self.new_distribution)
        window.toolbar.instance_extras.append(self._offer)
        self._file, self._failed = "", False
        self._last_read: Distribution | None = None
        self._used: list[Distribution] = []
        self._timer = QTimer(window, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self._look_at_file)
        self.session.document.changed.connect(self._follow_document)
        self.session.frame_changed.connect(self._follow_frame)
        self._follow_document()

    def close(self) -> None:
        self._timer.stop()
        self.session.close()  # first, or its runs would start the process again
        for _ in range(_TRIES_TO_END if self._used else 0):  # a thread may be about to start one
            have_ended = self.session.threads.join(_SECONDS_A_TRY)
            for instance in self._used:
                Remote.release(instance)
            if have_ended:
                return

    def _offer(self, menu: QMenu) -> None:
        menu.addMenu(live_menu("Write a distribution", self._fill, menu))

    def _fill(self, menu: QMenu) -> None:
        add_choice(menu, "New distribution…", self.new_distribution, "Write a Python file for you to change.")
        menu.addSeparator()
        for path in sorted(set(_EXAMPLES.glob("*.py")) - {_TEMPLATE}):
            example = read_distribution(path)
            title, summary = path.stem.replace("-", " ").capitalize(), example.source.split('"""')[1]
            add_choice(menu, title, partial(self._open_example, example), summary)

    def _open_example(self, example: Distribution) -> None:
        allow_instance(example)
        self.window.open_path(Path(example.file))

    def new_distribution(self) -> None:
        """Write a working file, and open it."""
        source = read_distribution(_TEMPLATE).source
        if written := write_allowed(self.window, self.session, "my_distribution", source):
            self.window.open_path(Path(written.file))

    def _follow_document(self) -> None:
        instance = self.session.experiment.instance
        file = instance.file if isinstance(instance, Distribution) else ""
        if file and not any(instance is each for each in self._used):
            self._used.append(instance)
        if file != self._file:
            self._file, self._last_read = file, on_disk(file)
            if file:
                self._timer.start()
            else:
                self._timer.stop()

    def _look_at_file(self) -> None:
        if (saved := on_disk(self._file)) is None or saved == self._last_read:
            return
        if self._last_read and not awaits_permission(self._last_read):
            allow_instance(saved)
        self._last_read, document = saved, self.session.document
        replaced = document.experiment.instance
        nothing_to_lose = not document.has_unsaved_work and not document.own_path
        document.edit(instance=saved)
        Remote.release(replaced)  # it may be hanging
        if nothing_to_lose and document.path:
            document.mark_saved(document.path, document.experiment)

    def _follow_frame(self) -> None:
        frame = self.session.frame
        failed = bool(self._file) and frame.error.startswith(Path(self._file).name)
        if failed and not self._failed:
            self.window.cards[Slot.INSTANCE].select(CodePanel.name)
        self._failed = failed
