"""The card above the plots while a lesson plays."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QMenu

from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.teaching.caption import Caption
from tallyscope.gui.widgets.controls import Card, Slider, button, column, menu_button, row
from tallyscope.gui.widgets.glyphs import Glyph
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


class LessonStrip(Card):
    """It stands in for the toolbar, with only those of its controls that the scene asks for."""

    def __init__(self, window: "Window", fill_scenes: Callable[[QMenu], None]):
        super().__init__()
        session, toolbar = self._session, self._toolbar = window.session, window.toolbar
        self.heading, self.caption = LiveText(14, "muted", bold=True), Caption()
        self.run = button("", toolbar.run.click, "chip", toolbar.run.accessibleDescription())
        self.step = button("Step", toolbar.step.click, "chip", toolbar.step.accessibleDescription())
        self.reset = button("Reset", toolbar.reset.click, "chip", toolbar.reset.accessibleDescription())
        self.speed = Slider(FLAT_OUT)
        self.speed.setAccessibleName("Speed")
        self.speed.valueChanged.connect(session.set_speed)
        self.sampler = menu_button("Sampler", toolbar.fill_samplers, "chip")
        self.restore = button("Restore", role="link", help="Put the scene back as it was saved.")
        self.everything = button("Show all", role="link", help="Bring back every card and control.")
        self.extras = row(spacing=10)  # features add links
        self.place = menu_button("Scenes", fill_scenes, "link")
        self.back = button("‹ Back", role="chip", help="The scene before (Page Up).")
        self.forward = button("Next ›", role="chip", help="Reveal the answer, or go on (Page Down).")
        self.leave = button("", role="link", help="Close the lesson, and keep this experiment open.")
        Glyph(self.leave, "close")
        self.leave.setAccessibleName("Close the lesson")
        running = row(self.sampler, self.run, self.step, self.reset, self.speed, spacing=4)
        moving = row(self.back, self.place, self.forward, self.leave, spacing=6)
        top = row(self.heading, running, self.restore, self.everything, self.extras, moving, spacing=10)
        top.setStretch(0, 1)
        self.fill(column(top, self.caption, spacing=3))
        self.hide()
        session.pace_changed.connect(self._show_pace)
        theme.changed.connect(self._show_pace)
        self._show_pace()

    def offer(self, controls: Collection[str]) -> None:
        """Shows only these of its controls."""
        for control in (self.run, self.step, self.reset):
            control.setVisible("run" in controls)
        self.speed.setVisible("speed" in controls)
        self.sampler.setVisible("sampler" in controls)

    def _show_pace(self) -> None:
        self.run.setText(self._toolbar.run.text())
        self.run.setMinimumWidth(theme.px(72))
        self.speed.setFixedWidth(theme.px(100))
        self.speed.setToolTip(self._toolbar.rate.text())
        with QSignalBlocker(self.speed):
            self.speed.setValue(self._session.speed)
