"""The card above the plots while a lesson plays."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu

from tallyscope.gui.teaching.caption import Caption
from tallyscope.gui.widgets.controls import Card, button, column, menu_button, row
from tallyscope.gui.widgets.live_text import LiveText


class LessonStrip(Card):
    def __init__(self, fill_scenes: Callable[[QMenu], None]):
        super().__init__()
        self.heading, self.caption = LiveText(14, "ink", bold=True), Caption()
        self.everything = button(
            "Show all cards", role="link", help="Bring back the cards that this scene hides."
        )
        self.restore = button("Restore", role="link", help="Put the scene back as it was saved.")
        self.place = menu_button("Scenes", fill_scenes, "link")
        self.back = button("‹ Back", role="chip", help="The scene before (Page Up).")
        self.forward = button("Next ›", role="chip", help="Reveal the answer, or go on (Page Down).")
        self.leave = button("✕", role="link", help="Close the lesson, and keep this experiment open.")
        self.leave.setAccessibleName("Close the lesson")
        controls = self.everything, self.restore, self.back, self.place, self.forward, self.leave
        top = row(self.heading, *controls, spacing=10)
        top.setStretch(0, 1)
        self.fill(column(top, self.caption, spacing=3))
        self.hide()
