import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QStandardPaths

from support.window import STALL_SECONDS
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.gui.app.application import application
from tallyscope.gui.app.features.enlarging import LOWER_PLOTS
from tallyscope.gui.app.window import Window
from tallyscope.gui.widgets.theme import theme


@pytest.fixture(autouse=True)
def collect_on_this_thread():
    """As the product does: a collection in a worker could destroy Qt objects there."""
    gc.disable()
    yield
    gc.collect(1)
    gc.enable()


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch):
    """Opens windows, paused and with every card, on an experiment or a file.

    Fails if one leaves a thread behind.
    """
    application()
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path / "data"))
    QSettings().setValue(LOWER_PLOTS, True)
    windows = []

    def opened(source, size=(1440, 900)):
        experiment = (
            source if isinstance(source, Experiment) else open_experiment(source, guess_model=True)[0]
        )
        windows.append(Window(experiment))
        windows[-1].resize(*size)
        windows[-1].show()
        windows[-1].activateWindow()
        return windows[-1]

    yield opened
    for window in windows:
        window.may_discard = lambda: True
        window.close()
        assert window.session.threads.join(STALL_SECONDS)
        assert not window.session.threads.errors
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if theme.is_dark or theme.scale != 1:
        theme.apply(dark=False, scale=1)
