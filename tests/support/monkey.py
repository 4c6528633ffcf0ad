"""Seeded random use of the real window, through its menus, controls, mouse and keys.

The seed fixes the dice. What they choose also depends on how far the threads have got, unless the window
is left to settle after each action.
"""

import contextlib
import random
import sys
import threading
import time
import traceback
from dataclasses import replace
from unittest.mock import patch

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from support.dialogs import answering_at_random, saving_to
from support.window import STALL_SECONDS
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.lessons import read_lesson
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.samplers.external.process import Child
from tallyscope.gui.app.window import Window
from tallyscope.gui.editors.generate import GeneratorForm
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.pictures.layout import same_but_for_layout
from tallyscope.gui.widgets.controls import Canvas
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

Key, Button, Held = Qt.Key, Qt.MouseButton, Qt.KeyboardModifier
NUMBERS = ["0", "1", "1", "2", "2", "3", "5", "8", "0.5", "0.01", "0.99", "-1", "-3", "40", "1000"]
NUMBERS += ["1e6", "1e9", "1e18", "1e300", "-1e300", "1e-9", "1e-300", "nan"]
TEXTS = [
    "",
    "<b>",
    "=1+1",
    "変数 é",
    "x1",
    "x1 & !x2",
    "x1 | x2",
    "(",
    "a b\n",
    "1 1\n",
    "1 0; 0 1",
    "W" * 300,
]
KEYS = [Key.Key_Delete, Key.Key_Backspace, Key.Key_Return, Key.Key_Escape, Key.Key_Space, Key.Key_Tab]
KEYS += [Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_PageDown, Key.Key_Plus, Key.Key_0]
KEYS += [Key.Key_Tab, Key.Key_Tab, Key.Key_Backtab]
# Random text is never run as a command.
COMMANDS = [f'"{sys.executable}" -c "{code}"' for code in ("print('0 1')", "import time; time.sleep(99)")]
SMALL_SCREEN = 1280, 720
POPUPS = [
    lambda window: window.toolbar.open_seed(),
    lambda window: window.answers._open_options(),
    lambda window: window.features["own-samplers"].choose_command(),
    lambda window: GeneratorForm(window.session, GENERATORS["grid"], window.toolbar.instance),
]


def _lasting_fields(window):
    """Those that are there to find again, unlike a cell's or a popup's."""
    lines = [line for form in window.findChildren(ParameterForm) for line in form.findChildren(QLineEdit)]
    fields = [*window.findChildren(TypedText), *lines, window.features["writing"].title]
    return [field for field in fields if field.window() is window and not field.isReadOnly()]


def _text_of(field):
    return field.text() if isinstance(field, QLineEdit) else field.toPlainText()


def _says_the_same(shown, typed):
    """An accepted number is written afresh."""
    with contextlib.suppress(ValueError):
        return shown == typed or float(shown) == float(typed)
    return shown == typed.strip()


class Monkey:
    """`faults` maps each distinct fault to its details and the actions that led to it."""

    def __init__(self, seed, folder, files, patience=3.0):
        self.dice, self.folder, self.files, self.patience = random.Random(seed), folder, files, patience
        self.faults, self.trail, self.comparisons, self.reopenings = {}, [], 0, 0
        self.window = None
        self._children = []

    def play(self, actions, settling=False):
        deeds = {
            self.use_menu: 26,
            self.press_button: 16,
            self.switch_tab: 12,
            self.switch_choice: 8,
            self.fill_in: 14,
            self.use_mouse: 22,
            self.press_key: 8,
            self.undo: 4,
            self.open_file: 5,
            self.run: 4,
            self.check: 6,
            self.close_in_mid_run: 0.4,
            self.type_quit_and_reopen: 3,
            self.type_in_a_popup_and_reopen: 1,
        }
        with self._watching():
            for seed in [self.dice.random() for _ in range(actions)]:
                self.dice.seed(seed)  # so that one difference in timing does not change every later throw
                with self._noting_faults():
                    if self.window is None or not self.window.isVisible():
                        self._reopen()
                    self.dice.choices(list(deeds), list(deeds.values()))[0]()
                    self._wait(self.dice.choice([0, 0, 0.02, 0.05]))
                    if settling and self.window and self.window.isVisible():
                        self._settle()
                    self._check_size()
            with self._noting_faults():
                self._close()
        return self.faults

    # Actions

    def use_menu(self):
        self._choose_from(self.dice.choice(list(self.window.menus.values())))

    def switch_tab(self):
        self._choose_from(self._submenu("View", "Show"))

    def switch_choice(self):
        places = [
            ("Edit", "What to count"),
            ("Run", "Sampler"),
            ("Run", "Sampler"),
            ("Run", "Counting method"),
        ]
        self._choose_from(self._submenu(*self.dice.choice(places)))

    def press_button(self):
        if button := self._any(QAbstractButton):
            self._did("press", button.text())
            if menu := getattr(button, "menu", lambda: None)():
                self._choose_from(menu)
            else:
                button.click()

    def fill_in(self):
        control = self._any(QLineEdit, QPlainTextEdit, QSlider, QComboBox)
        if isinstance(control, QSlider):
            ends = control.minimum(), control.maximum()
            control.setValue(self.dice.choice([*ends, self.dice.randint(*ends)]))
            self._did("slide", control.accessibleName(), control.value())
        elif isinstance(control, QComboBox):
            self._did("step through", control.accessibleName())
            QTest.keyClick(control, self.dice.choice([Key.Key_Up, Key.Key_Down]))
        elif control and not control.isReadOnly():
            self._type(control, enter=self.dice.random() < 0.7)

    def use_mouse(self):
        if not (widget := self._any(Canvas, QAbstractItemView)):
            return
        widget = widget.viewport() if isinstance(widget, QAbstractItemView) else widget
        start, end = (
            QPoint(self.dice.randint(0, widget.width()), self.dice.randint(0, widget.height())) for _ in "ab"
        )
        held = self.dice.choice([Held.NoModifier] * 4 + [Held.ShiftModifier, Held.ControlModifier])
        way = self.dice.choice(["point", "click", "click", "double", "drag", "drag", "wheel", "context"])
        self._did(way, type(widget).__name__, start.toTuple(), end.toTuple(), held.name)
        on_screen = widget.mapToGlobal(start)
        QTest.mouseMove(widget, start)
        if way in ("click", "double"):
            (QTest.mouseClick if way == "click" else QTest.mouseDClick)(
                widget, Button.LeftButton, held, start
            )
        if way == "double":
            QTest.mouseRelease(widget, Button.LeftButton, held, start)
        elif way == "drag":
            QTest.mousePress(widget, Button.LeftButton, held, start)
            QTest.mouseMove(widget, end)
            if self.dice.random() < 0.2:
                self.undo()
                self._wait(0.05)
                QTest.mouseMove(widget, (start + end) / 2)
            QTest.mouseRelease(widget, Button.LeftButton, held, end)
        elif way == "wheel":
            turn = QPoint(0, self.dice.choice([-2400, -120, 120, 2400]))
            places = QPointF(start), QPointF(on_screen), QPoint(), turn
            wheel = QWheelEvent(*places, Button.NoButton, held, Qt.ScrollPhase.NoScrollPhase, False)
            QApplication.sendEvent(widget, wheel)
        elif way == "context":
            QTest.mouseClick(widget, Button.RightButton, held, start)
            if not QApplication.activePopupWidget():
                QApplication.sendEvent(widget, QContextMenuEvent(QContextMenuEvent.Mouse, start, on_screen))

    def press_key(self):
        if widget := self.window.focusWidget():
            key = self.dice.choice(KEYS)
            self._did("key", key.name, type(widget).__name__)
            if widget.isVisible() and widget.accessibleName() != "Command":
                # Enter on a button opens its menu, which waits for a choice.
                QTimer.singleShot(30, self.window, self._leave_menu)
                QTest.keyClick(widget, key)

    def _leave_menu(self):
        if isinstance(popup := QApplication.activePopupWidget(), QMenu):
            popup.close()

    def undo(self):
        wanted = self.dice.choice(["&Undo", "&Undo", "&Redo"])
        self._did(wanted)
        next(action for action in self.window.menus["Edit"].actions() if action.text() == wanted).trigger()

    def open_file(self):
        path = self.dice.choice(self.files + sorted(self.folder.iterdir()))
        self._did("drop", path.name)
        self.window.open_path(path)
        self._wait(0.1)

    def run(self):
        self._did("run")
        self.window.toolbar.speed.setValue(self.dice.choice([30, 60, 100]))
        self.window.session.set_running(True)
        self._wait(0.15)

    def close_in_mid_run(self):
        self.run()
        self._close()

    def type_quit_and_reopen(self):
        """Quit in mid-word and agree to save. The field and every draft then open as they were left."""
        while popup := QApplication.activePopupWidget():
            popup.close()
        window, document = self.window, self.window.session.document
        fields = [each for each in _lasting_fields(window) if each.isVisible() and each.isEnabled()]
        if not fields:
            return
        before = _text_of(field := self.dice.choice(fields))
        self._type(field, enter=False)
        name, typed, hidden = field.accessibleName(), _text_of(field), window.session.hide_answer
        if typed == before or not typed.strip():
            return
        self._did("quit and save")
        editor = window.features["composing"].editor
        in_editor = editor and editor.isAncestorOf(field)
        with saving_to(self.folder / "kept.tally"):
            assert window.close(), "it would not quit"
        assert document.own_path and not document.modified, "it quit without saving"
        self._reopen(document.own_path)
        if in_editor:
            self._edit_the_lesson_of(document.own_path)
        session, deadline = self.window.session, time.monotonic() + self.patience
        assert (session.experiment.drafts, session.hide_answer) == (document.experiment.drafts, hidden)
        while not any(
            each.accessibleName() == name and _says_the_same(_text_of(each), typed)
            for each in _lasting_fields(self.window)
        ):
            if time.monotonic() > deadline:
                assert not session.frame.snapshots, f"{name} lost {typed[:40]!r}"  # or it is still starting
                return
            self._wait(0.03)
        self.reopenings += 1

    def type_in_a_popup_and_reopen(self):
        """The same for a form that drops down, and goes before the window does."""
        while popup := QApplication.activePopupWidget():
            popup.close()
        drop_down, window = self.dice.choice(POPUPS), self.window
        drop_down(window)
        popup, document = QApplication.activePopupWidget(), window.session.document
        field, typed = popup.findChild(QLineEdit), f"1.2.{len(self.trail)}"
        self._did("type", field.accessibleName(), typed, "and quit")
        field.selectAll()
        field.insert(typed)
        popup.close()
        with saving_to(self.folder / "kept.tally"):
            assert window.close(), "it would not quit"
        self._reopen(document.own_path)
        drop_down(self.window)
        popup = QApplication.activePopupWidget()
        shown = (field := popup.findChild(QLineEdit)).text()
        field.selectAll()
        field.del_()  # or it could be run as a command
        popup.close()
        assert shown == typed, f"it shows {shown!r}, and had {document.experiment.drafts}"

    def _edit_the_lesson_of(self, scene):
        player, lesson = self.window.features["lessons"], read_lesson(scene.parent)
        player.play(lesson, lesson.paths.index(scene))
        self.window.features["composing"].edit()

    # Checks

    def check(self):
        """Once the window is paused and has settled, all that it shows is of the open experiment."""
        self._did("check")
        if not self._settle():
            return
        session, frame = self.window.session, self.window.session.frame
        session.tick()
        shown, wanted = frame.experiment, session.experiment
        assert shown.instance is wanted.instance or same_but_for_layout(shown.instance, wanted.instance)
        looks = {name: getattr(shown, name) for name in ("instance", "title", "caption", "view", "drafts")}
        assert shown == replace(wanted, **looks)
        assert frame.problem or frame.error or frame.out_of_reach, "no problem, and no reason"
        assert all(snapshot.problem is frame.problem for snapshot in frame.snapshots)
        if not self.window.isFullScreen() and self.window.width() >= SMALL_SCREEN[0]:
            assert not self.window.desk.horizontalScrollBar().maximum(), "the cards are wider than the window"
        before = self._on_show()
        for card in self._cards():
            card.invalidate()
        self.window.refresh_now()
        for part, now in self._on_show().items():
            assert now == before[part], f"{part} was stale"
        self.comparisons += 1

    def _settle(self):
        """Pause, and say whether all work has ended in time."""
        session = self.window.session
        session.set_running(False)
        deadline, frame = time.monotonic() + self.patience, None
        while not (frame is session.frame and self._is_idle()):
            if time.monotonic() > deadline:
                return False
            frame = session.frame
            self._wait(0.06)
        return True

    def _is_idle(self):
        session = self.window.session
        is_started = session.is_current and (session.frame.error or session.has_settled)
        return is_started and not any(card.panel and card.panel.busy for card in self._cards())

    def _cards(self):
        return [card for card in self.window.cards.values() if card.isVisible()]

    def _on_show(self):
        found = {"the answers": [text.text() for text in self.window.answers.findChildren(LiveText)]}
        for card in self._cards():
            table = card.panel and card.panel.table()
            rows = [row for row, _ in zip(table or (), range(300), strict=False)]
            found[f"the {card.slot} card"] = card.panel and card.panel.name, repr(rows)
        return found

    def _check_size(self):
        if self.window and not self.window.isFullScreen():
            least = self.window.minimumSizeHint()
            assert least.width() <= SMALL_SCREEN[0], f"too wide for a small screen: {least}"
            assert least.height() <= SMALL_SCREEN[1], f"too tall for a small screen: {least}"

    def _reopen(self, path=None):
        self._close()
        path = path or self.dice.choice(self.files)
        self._did("start on", path.name)
        self._threads = set(threading.enumerate())
        self.window = Window(open_experiment(path, guess_model=True)[0])
        self.window.session.document.open(self.window.session.experiment, path)
        self.window.resize(*SMALL_SCREEN)
        self.window.show()
        self.window.activateWindow()

    def _close(self):
        window, self.window = self.window, None
        if window is None:
            return
        self._did("close")
        while popup := QApplication.activePopupWidget():
            popup.close()
        window.may_discard = lambda: True
        window.close()
        deadline = time.monotonic() + STALL_SECONDS
        for thread in set(threading.enumerate()) - self._threads:
            if thread.name.startswith("tallyscope-blocks"):  # an idle pool that the whole process shares
                continue
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive():
                stack = "".join(traceback.format_stack(sys._current_frames()[thread.ident]))
                raise AssertionError(f"a thread outlived the window:\n{stack}")
        for error in window.session.threads.errors:
            self._note(error)
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if theme.is_dark or theme.scale != 1:
            theme.apply(dark=False, scale=1)
        children, self._children = self._children, []
        for child in children:  # its pipes close a moment before it has ended
            child.wait(STALL_SECONDS)

    # Means

    def _any(self, *kinds):
        """A control that a user could reach now. An open menu is used first, and a popup is soon left."""
        popup = QApplication.activePopupWidget()
        if isinstance(popup, QMenu):
            self._choose_from(popup)
        if popup and (isinstance(popup, QMenu) or self.dice.random() < 0.3):
            popup.close()
        within = QApplication.activePopupWidget() or self.window
        found = [
            widget
            for widget in within.findChildren(QWidget)
            if isinstance(widget, kinds)
            and type(widget).__name__ not in ("LiveText", "Legend", "Glyph", "_Overflow")
            if widget.isVisible() and widget.isEnabled()
        ]
        found.sort(key=lambda each: each.mapToGlobal(QPoint()).toTuple())  # not by when each was made
        return self.dice.choice(found) if found else None

    def _submenu(self, menu, title):
        actions = self.window.menus[menu].actions()
        return next(action.menu() for action in actions if action.text().replace("&", "") == title)

    def _choose_from(self, menu):
        menu.aboutToShow.emit()
        actions = [each for each in menu.actions() if each.isEnabled() and each.isVisible() and each.text()]
        if actions:
            action = self.dice.choice(actions)
            self._did("choose", action.text())
            if action.menu():
                self._choose_from(action.menu())
            elif action is not self.window.features["menu-entry"].action:  # it changes the real desktop
                action.trigger()

    def _type(self, field, enter=True):
        is_line = isinstance(field, QLineEdit)
        texts = NUMBERS if self.dice.random() < (0.8 if is_line else 0.3) else TEXTS
        text = self.dice.choice(COMMANDS if field.accessibleName() == "Command" else texts)
        self._did("type", field.accessibleName(), text[:30])
        field.setFocus()
        if is_line:
            field.selectAll()
            field.insert(text)
            if enter:
                QTest.keyClick(field, Key.Key_Return)
            return
        cursor, length = field.textCursor(), field.document().characterCount() - 1
        start = self.dice.randint(0, length)
        cursor.setPosition(start)
        cursor.setPosition(
            min(length, start + self.dice.choice([0, 1, 8, 10_000])), cursor.MoveMode.KeepAnchor
        )
        cursor.insertText(text)

    def _wait(self, seconds):
        deadline = time.monotonic() + seconds
        QApplication.processEvents()
        while time.monotonic() < deadline:
            time.sleep(0.005)
            QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _did(self, *words):
        self.trail.append(" ".join(map(str, words)))

    def _note(self, error):
        place = (traceback.extract_tb(error.__traceback__) or traceback.extract_stack())[-1]
        key = f"{type(error).__name__} in {place.name}, line {place.lineno}"
        if key not in self.faults:
            about = self.window and replace(self.window.session.experiment, instance=None, caption="")
            details = "".join(traceback.format_exception(error, limit=-7))
            self.faults[key] = f"{details}after {self.trail[-14:]}\nin {about}"

    @contextlib.contextmanager
    def _noting_faults(self):
        try:
            yield
        except Exception as error:
            self._note(error)

    @contextlib.contextmanager
    def _watching(self):
        start = Child.__init__

        def recorded(child, *arguments, **keywords):
            start(child, *arguments, **keywords)
            self._children.append(child.process)

        with (
            answering_at_random(self.dice, self.folder, self.files),
            patch.object(Child, "__init__", recorded),
            patch.object(sys, "excepthook", lambda _, error, __: self._note(error)),
            patch.object(threading, "excepthook", lambda told: self._note(told.exc_value)),
        ):
            yield
