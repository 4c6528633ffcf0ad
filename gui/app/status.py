"""The line along the bottom."""

from PySide6.QtWidgets import QStatusBar

from tallyscope.engine.core.counts import number, percent, plural
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import label
from tallyscope.gui.widgets.live_text import LiveText


class StatusLine(QStatusBar):
    """Shows the run's trials, samples and rate."""

    def __init__(self, session: Session):
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.progress = LiveText()
        self.setContentsMargins(10, 1, 10, 2)
        self.addWidget(self.progress, 1)
        self.addPermanentWidget(label("Space run · → step · R reset", "note"))
        session.figures_changed.connect(self.refresh)
        session.pace_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """Shows the newest frame's figures."""
        self.progress.set_text(" · ".join(_progress(self._session.frame, self._session.pace.running)))


def _progress(frame: Frame, running: bool) -> list[str]:
    parts = ["Compiling kernels, for the first time only…"] if frame.compiling else []
    if not frame.snapshots:
        return parts or ["Stopped" if frame.error else "Starting…"]
    snapshot = frame.snapshot
    going = running and not snapshot.halted and not frame.error
    parts += [
        frame.error or snapshot.halted or ("Running" if running else "Paused"),
        plural(snapshot.trials, "trial"),
    ]
    if snapshot.now.acceptance >= 0:
        least = snapshot.least_acceptance
        parts += [plural(snapshot.samples, "sample"), f"accepted {percent(snapshot.now.acceptance)}"]
        parts[-1] += f" (at least 1/m = {percent(least)})" if least else ""
    if snapshot.impossible:
        parts.append(f"{snapshot.impossible:,} impossible")
    if going and frame.rate >= 10:
        parts.append(f"{number(frame.rate, 2)} trials a second")
    return parts
