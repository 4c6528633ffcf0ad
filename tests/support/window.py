"""Driving the real window."""

import time

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tallyscope.gui.app.panel import PANELS

STALL_SECONDS = 120  # seconds, because a kernel may have to be compiled


def wait_until(condition):
    deadline = time.monotonic() + STALL_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        QApplication.processEvents()
        time.sleep(0.004)


def settle(window, trials=0):
    """Pause, make the run reach so many trials, bring the window up to date, and return its frame."""
    session = window.session
    session.set_running(False)

    def started():
        frame = session.frame
        return session.is_current and (
            frame.error or (frame.snapshots and not frame.solving and frame.snapshot.truth is frame.truth)
        )

    wait_until(started)
    if session.frame.snapshots and trials > session.frame.snapshot.trials:
        session.step(trials - session.frame.snapshot.trials)
        wait_until(
            lambda: (
                session.frame.error
                or all(each.halted or each.trials >= trials for each in session.frame.snapshots)
            )
        )
    window.refresh_now()
    QApplication.processEvents()
    return session.frame


def click(widget, position=None):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center())


def choose(menu, text):
    """Trigger the item of a menu, or of one of its submenus, that has this text."""
    menu.aboutToShow.emit()
    for action in menu.actions():
        if action.menu():
            if choose_if_there(action.menu(), text):
                return
        elif action.text().replace("&", "") == text and action.isEnabled():
            action.trigger()
            return
    raise LookupError(text)


def choose_if_there(menu, text):
    try:
        choose(menu, text)
    except LookupError:
        return False
    return True


def show_panel(window, name):
    card = window.cards[PANELS[name].slot]
    card.select(name)
    QApplication.processEvents()
    assert card.panel.name == name
    wait_until(lambda: not card.panel.busy)
    card.update_now()
    return card.panel
