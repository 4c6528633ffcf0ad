"""Run the window flat out and print its memory: xvfb-run -a python tests/stress/soak.py [MINUTES]"""

import os
import sys
import tempfile
from pathlib import Path

os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp()

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tallyscope.gui.app.application import application
from tallyscope.gui.app.launch import main
from tallyscope.gui.app.window import Window

minutes = iter(range(1, int(sys.argv[1]) if sys.argv[1:] else 30))


def report():
    window = next(widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Window))
    snapshot = window.session.frame.snapshot
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    print(
        f"{snapshot.trials:,} trials, {resident / 1e6:.0f} MB",
        snapshot.verdict.headline,
        snapshot.estimate and snapshot.estimate.interval_text,
        sep=" · ",
        flush=True,
    )
    if next(minutes, None) is None:
        window.close()


application()
timer = QTimer(interval=60_000, timeout=report)
timer.start()
sys.exit(main(["--run"]))
