"""A slider through a chain's steps, which can also play."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from tallyscope.gui.widgets.controls import Slider, button, row

_MILLISECONDS_A_MOMENT = 130


class Timeline(QWidget):
    """`moved` is sent whenever another moment is to be shown."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.play, self.slider = button("Play", self._toggle, "link", "Let the steps go by."), Slider(0)
        self.slider.setAccessibleName("Steps taken")
        self.setLayout(row(self.play, self.slider))
        self._clock = QTimer(self, interval=_MILLISECONDS_A_MOMENT)
        self._clock.timeout.connect(self._tick)
        self.slider.valueChanged.connect(self.moved)

    @property
    def moment(self) -> int:
        """The number of the one on show."""
        return self.slider.value()

    def reset(self, moments: int, first_shown: int) -> None:
        """Stand still at one of so many moments."""
        self._set_playing(False)
        self.slider.setMaximum(moments - 1)
        self.slider.setValue(first_shown)
        self.moved.emit()

    def _toggle(self) -> None:
        if not self._clock.isActive():
            self.slider.setValue(0)
        self._set_playing(not self._clock.isActive())

    def _set_playing(self, playing: bool) -> None:
        self.play.setText("Stop" if playing else "Play")
        if playing:
            self._clock.start()
        else:
            self._clock.stop()

    def _tick(self) -> None:
        self.slider.setValue(self.moment + 1)
        if self.moment == self.slider.maximum() or self.slider.isSliderDown():
            self._set_playing(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)
