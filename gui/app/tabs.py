"""A card whose tabs are the panels that apply to the current frame."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QFontMetrics, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QStackedWidget, QWidget

from tallyscope.engine.verdict.finding import capitalised
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import (
    CENTRE,
    Card,
    add_choice,
    button,
    column,
    label,
    menu_button,
    menu_text,
    row,
    set_role,
)
from tallyscope.gui.widgets.legend import Legend
from tallyscope.gui.widgets.theme import theme

_TAB_GAP = 16
_MORE_WIDTH = 52


class _Tab(NamedTuple):
    name: str
    title: str
    help: str
    optional: bool


class _TabStrip(QWidget):
    """Tabs that do not fit go into a menu, so they never widen the window."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._tabs: list[_Tab] = []
        self._current = ""
        self.buttons: dict[str, QPushButton] = {}
        self._more = menu_button("More", self._fill_more, "tab")
        self._more.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self._arrange)

    def display(self, tabs: list[_Tab], current: str) -> None:
        if (tabs, current) != (self._tabs, self._current):
            self._tabs, self._current = tabs, current
            for name, title, help, _ in tabs:
                if name not in self.buttons:
                    self.buttons[name] = button(title, partial(self._choose, name), "tab", help)
                    self.buttons[name].setParent(self)
                    self.buttons[name].setCheckable(True)
                self.buttons[name].setText(menu_text(title))
            self._arrange()

    def _choose(self, name: str) -> None:
        self.chosen.emit(name)
        self._arrange()

    def _widths(self) -> dict[str, int]:
        metrics = QFontMetrics(theme.font(14, bold=True))
        shown = (tab for tab in self._tabs if not tab.optional or tab.name == self._current)
        return {tab.name: metrics.horizontalAdvance(tab.title) + 3 for tab in shown}

    def sizeHint(self) -> QSize:
        widths = self._widths()
        more = theme.px(_MORE_WIDTH) if len(widths) < len(self._tabs) else -_TAB_GAP
        return QSize(sum(widths.values()) + _TAB_GAP * len(widths) + more, theme.px(27))

    def minimumSizeHint(self) -> QSize:
        return QSize(60, theme.px(27))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self.updateGeometry()
        widths, more = self._widths(), theme.px(_MORE_WIDTH)
        crowded = self.sizeHint().width() > self.width() and len(widths) > 1
        while (
            crowded
            and len(widths) > 1
            and sum(widths.values()) + _TAB_GAP * len(widths) + more > self.width()
        ):
            del widths[next(name for name in reversed(widths) if name != self._current)]
        left = 0
        for name, width in widths.items():
            self.buttons[name].setGeometry(left, 0, width, self.height())
            left += width + _TAB_GAP
        for name, tab in self.buttons.items():
            tab.setVisible(name in widths)
            tab.setChecked(name == self._current)
        self._more.setGeometry(min(left, self.width() - more), 0, more, self.height())
        self._more.setVisible(len(widths) < len(self._tabs))

    def _fill_more(self, menu: QMenu) -> None:
        for name, title, help, _ in self._tabs:
            add_choice(menu, title, partial(self._choose, name), help, name == self._current)


class TabCard(Card):
    """`header` and `footer` take further controls. The user's choice of tab outlasts edits."""

    panel_changed = Signal()

    def __init__(self, session: Session, slot: Slot):
        super().__init__()
        self.session, self.slot = session, slot
        self.wanted = ""
        self.controls: Collection[str] | None = None
        self.panel: Panel | None = None
        self._kinds = [kind for kind in PANELS if kind.slot is slot]
        self._panels: dict[str, Panel] = {}
        self._surveyed: tuple[object, ...] = ()  # the subject for which the tabs were chosen
        self._has_appeared = False
        self.strip, self._legend, self._stack = _TabStrip(), Legend(), QStackedWidget()
        self._message = label(role="note", wrap=True)
        self._message.setAlignment(CENTRE)
        self._stack.addWidget(self._message)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumHeight(48)
        self.header, self.footer = row(self.strip, self._legend, spacing=4), column(spacing=4)
        self.header.setStretch(1, 1)
        box = column(self.header, self._legend.overflow, self._stack, self.footer, spacing=4)
        box.setStretch(2, 1)
        self.fill(box)
        self.strip.chosen.connect(self.select)
        self._stack.currentChanged.connect(self.panel_changed)
        session.document.changed.connect(self.invalidate)
        session.figures_changed.connect(self.invalidate)
        session.frame_changed.connect(self._follow_frame)
        session.pointed.connect(self._pointed)

    def available(self) -> list[type[Panel]]:
        """The panels that apply now, with the optional ones last."""
        frame = self.session.frame
        if not frame.snapshots and self.slot is not Slot.INSTANCE:
            return []
        allowed = (kind for kind in self._kinds if not (frame.hidden and kind.needs_answer))
        return sorted((kind for kind in allowed if kind.applies(frame)), key=lambda kind: kind.optional)

    def select(self, name: str) -> None:
        """Shows the tab of this name, now or whenever it applies."""
        self.wanted = name
        self.update_now()

    def show_controls(self, controls: Collection[str] | None) -> None:
        """Only these, as a scene asks, or with None all of them."""
        self.controls = controls
        self.invalidate()

    def invalidate(self) -> None:
        """Ask for the tabs and the panel to be brought up to date."""
        self._surveyed = ()
        self._guard_editors()
        self._request_refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.invalidate()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._has_appeared:  # building the first plot must not hold up the first paint
            self._has_appeared = True
            self._request_refresh()

    def _guard_editors(self) -> None:
        """For a moment after another kind of instance is opened, the tabs are still the last one's."""
        opened, framed = self.session.experiment.instance, self.session.frame.experiment.instance
        self._stack.setEnabled(type(opened) is type(framed))

    def _pointed(self) -> None:
        if self.slot in (Slot.INSTANCE, Slot.TRIAL):
            self._request_refresh()

    def _follow_frame(self) -> None:
        if self.panel and self.panel.live:
            self._request_refresh()

    def _request_refresh(self) -> None:
        self.session.soon(self._refresh_if_seen)

    def _refresh_if_seen(self) -> None:
        if self._has_appeared and self.isVisible():
            self._refresh()

    def update_now(self) -> None:
        """Bring the tabs and the panel up to the newest frame, even out of sight."""
        self._surveyed = ()
        self._refresh()

    def _refresh(self) -> None:
        frame = self.session.frame
        if frame.subject != self._surveyed:
            self._surveyed = frame.subject
            self._choose_panel(frame)
        if self.panel:
            self.panel.controls = self.controls
            self.panel.refresh(frame)
        self._legend.display(self.panel.legend() if self.panel else ())

    def _choose_panel(self, frame: Frame) -> None:
        self._guard_editors()
        kinds = self.available()
        # A tab that is kept in the menu does not stand in for those that hiding has put away.
        usual = next((each for each in kinds if not (each.optional and frame.hidden)), None)
        usual = next((each for each in kinds if each.leads(frame)), usual)
        kind = next((each for each in kinds if each.name == self.wanted), usual)
        if kind and kind.name not in self._panels:
            self._panels[kind.name] = kind(self.session)
            self._panels[kind.name].invalidated.connect(self._request_refresh)
            self._stack.addWidget(self._panels[kind.name])
        self.panel = self._panels[kind.name] if kind else None
        self._stack.setCurrentWidget(self.panel or self._message)
        if kind and self.controls is not None and "tabs" not in self.controls:
            kinds = [kind]
        self.strip.display(
            [_Tab(each.name, each.title_for(frame), each.help, each.optional) for each in kinds],
            kind.name if kind else "",
        )
        if not kind:
            hidden = frame.hidden and frame.snapshots and not frame.error
            waiting = waiting_text(frame) if self.slot is Slot.MAIN else ""
            self._message.setText("Hidden until you reveal the answer." if hidden else waiting)
            set_role(self._message, "error" if frame.error else "note")


def waiting_text(frame: Frame) -> str:
    """Why there is nothing to plot."""
    if frame.error:
        return f"{capitalised(frame.error)}."
    if frame.snapshots:
        return f"{frame.snapshot.halted or 'There is nothing to plot'}."
    if frame.compiling:
        return "Compiling the kernels for this computer. That happens only once…"
    return "Computing the exact reference…" if frame.problem and frame.solving else "Starting…"
