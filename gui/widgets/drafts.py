"""Typing that has not been accepted, because it has an error or is not finished.

Every keystroke goes into the experiment's `drafts`, and every field shows its draft if it has one. So saving,
autosaving, undoing and the question before quitting need know nothing of fields.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tallyscope.gui.app.document import Document


class Drafts:
    """Those of one editor or form. `place` begins with the part of the experiment that they would change.

    That is "view" for any that would change no result.
    """

    def __init__(self, document: "Document", place: str):
        self.document, self._place = document, place

    def texts(self) -> Mapping[str, str]:
        """By part, such as a parameter's name or a cell."""
        drafts, start = self.document.experiment.drafts, f"{self._place}/"
        return {key.removeprefix(start): text for key, text in drafts.items() if key.startswith(start)}

    def keep(self, part: str, text: str | None) -> None:
        """None abandons the draft."""
        self.document.keep_draft(f"{self._place}/{part}", text)

    def accepting(self, part: str) -> AbstractContextManager[None]:
        """The edit made inside takes the draft's place. If an error is raised, the draft stays."""
        return self.document.accepting(f"{self._place}/{part}")
