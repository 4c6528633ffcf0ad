"""Changes to scenes that are no longer on show."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import save_experiment
from tallyscope.gui.app.document import is_users_experiment
from tallyscope.gui.app.features.recovery import Recovery
from tallyscope.gui.app.features.saving import Answer, ask
from tallyscope.gui.app.panel import feature_of

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


class LeftScenes:
    """They wait for the user's return. Those that are work are autosaved, and asked about before they go."""

    def __init__(self, window: "Window"):
        self.edits: dict[Path, Experiment] = {}
        self._work: set[Path] = set()
        self._window, self._recovery = window, feature_of(window, Recovery)

    def keep(self, path: Path) -> None:
        """Keep the open experiment's changes as this scene's."""
        document = self._window.session.document
        if document.modified:
            self.edits[path] = document.experiment
        if document.has_unsaved_work:
            self._work.add(path)
            self._recovery.set_aside(path, replace(document.experiment, view=self._window.view_state()))

    def take(self, path: Path) -> Experiment | None:
        """Gives back a scene's changes, if it has any, and forgets them."""
        if path in self._work:
            self._work.remove(path)
            self._recovery.set_aside(path, None)
        return self.edits.pop(path, None)

    def may_discard(self) -> bool:
        """Asks about any unsaved changes. Says whether none are left."""
        if not self._work:
            return True
        paths, stamps = sorted(self._work), self._window.session.document.stamps
        titles = listing([f"“{(self.edits[path].title or path.stem)[:60]}”" for path in paths])
        if all(is_users_experiment(path) and stamp_of(path) == stamps.get(path) for path in paths):
            text = f"Save the changes to {titles}?"
            answer = ask(self._window, "Unsaved scenes", text, Answer.Save | Answer.Discard)
        else:
            text = f"Discard the changes to {titles}? To keep them, go back to each and choose Save as."
            answer = ask(self._window, "Unsaved scenes", text, Answer.Discard, Answer.Cancel)
        if answer not in (Answer.Save, Answer.Discard):
            return False
        try:
            for path in paths:
                if answer == Answer.Save:
                    save_experiment(self.edits[path], path)
                    self._window.session.document.note_read(path)
                    self._window.saved.emit(path, self.edits[path])
                self.take(path)
        except InputError as error:
            self._window.session.complain(f"Not saved. {error}")
        return not self._work
