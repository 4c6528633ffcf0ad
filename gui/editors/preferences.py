"""Preference lists as text."""

from tallyscope.engine.formats.plain.preferences import preferences_text, read_preferences
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.preferences import Preferences
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.generate import generate_button
from tallyscope.gui.editors.text_panel import PREVIEW_LINES, TextPanel
from tallyscope.gui.widgets.controls import row
from tallyscope.gui.widgets.live_text import LiveText

_PREVIEW_CHOICES = 8


@PANELS.add
class PreferencesEditor(TextPanel):
    """The tab in which preference lists are typed."""

    name = "preferences"
    rank = 10
    title = "Preferences"
    help = "One line a person, best choice first, as in “a: x z y”. Lists may be incomplete."
    instance_type = Preferences

    def __init__(self, session: Session):
        super().__init__(session)
        self.editor.setLineWrapMode(self.editor.LineWrapMode.NoWrap)
        self.editor.setPlaceholderText("a: x y\nb: y x\n\nx: b a\ny: a b")
        hint = LiveText()
        hint.set_text("One line a person, best choice first")
        tools = row(hint, generate_button(session, "link"))
        tools.setStretch(0, 1)
        self.box.addLayout(tools)

    def length(self, preferences: Preferences) -> int:
        return len(preferences.first_lists.items) + len(preferences.second_lists.items)

    def write(self, preferences: Preferences) -> str:
        return preferences_text(preferences)

    def preview(self, preferences: Preferences) -> str:
        lines = []
        for person, name in enumerate(preferences.first[:PREVIEW_LINES]):
            best = preferences.first_lists.row(person)[:_PREVIEW_CHOICES]
            lines.append(f"{name}: {' '.join(preferences.second[other] for other in best)} …\n")
        return "".join(lines) + "…"

    def read(self, text: str) -> Reading:
        return read_preferences(text)
