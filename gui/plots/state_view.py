"""The problem's picture, live. Clicking a variable conditions on it."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from tallyscope.engine.core.counts import percent
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import Canvas, add_choice, column, tip

_MOST_VALUES_IN_A_MENU = 60


class StateView(Canvas):
    """Paints whichever state the session shows."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self._drawn: tuple[object, ...] = ()
        self.setAccessibleName("The current state")

    def refresh(self) -> None:
        """Repaints if that state has changed."""
        picture, shown = self._session.stage.picture, self._session.shown
        if (subject := (picture, *shown.subject)) != self._drawn:
            self._drawn, self._kept = subject, shown  # kept alive, so that its id stays its own
            self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if picture := self._session.stage.picture:
            picture.paint(painter, rect, self._session.shown)

    def _variable_at(self, point: QPoint) -> int | None:
        picture = self._session.frame.picture
        return (
            picture.variable_at(QRectF(self.rect()), point.toPointF())
            if picture and picture.problem.discrete
            else None
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (variable := self._variable_at(event.position().toPoint())) is None:
            return
        if event.button() == Qt.MouseButton.LeftButton:
            self._session.toggle_pin(variable)
        else:
            pin_menu(self._session, variable, self).popup(event.globalPosition().toPoint())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (variable := self._variable_at(event.pos())) is not None:
            QToolTip.showText(event.globalPos(), tip(variable_help(self._session, variable)), self)
            return True
        return super().event(event)


def variable_help(session: Session, variable: int) -> str:
    """A variable's tooltip: its name, its exact marginals and what a click does."""
    problem, truth = session.frame.problem, session.frame.truth
    assert problem
    lines = [problem.variables[variable]]
    if truth and truth.marginals is not None:
        likeliest = sorted(truth.marginals[variable].argsort()[::-1][: min(4, problem.sizes[variable])])
        for column_ in likeliest:
            value = problem.value_label(variable, int(problem.values[column_]))
            lines.append(f"{value}: exactly {percent(truth.marginals[variable, column_])}")
    action = (
        "release it" if variable in problem.pins else "condition on it, or right-click to choose its value"
    )
    return "\n".join([*lines, f"Click to {action}."])


def pin_menu(session: Session, variable: int, parent: QWidget) -> QMenu:
    """A menu of the values that a variable can be pinned to."""
    problem, menu = session.frame.problem, QMenu(parent)
    assert problem
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    name = problem.variables[variable]
    for value in problem.values[: min(problem.sizes[variable], _MOST_VALUES_IN_A_MENU)].tolist():
        text, chosen = (
            f"Condition on {problem.describe_values({variable: value})}",
            problem.pins.get(variable) == value,
        )
        add_choice(menu, text, partial(session.set_pin, name, value), checked=chosen)
    if variable in problem.pins:
        add_choice(menu, "Release", lambda: session.set_pin(name, None))
    return menu


@PANELS.add
class StatePanel(Panel):
    """For instances whose editor does not itself draw the state."""

    name = "state"
    slot = Slot.INSTANCE
    rank = 20
    title = "State"
    help = "The latest sample. Click a variable to condition on it."

    def __init__(self, session: Session):
        super().__init__(session)
        self.view = StateView(session)
        self.setLayout(column(self.view))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.picture is not None and frame.picture.has_own_tab

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return frame.picture.title if frame.picture else cls.title

    def refresh(self, frame: Frame) -> None:
        self.view.refresh()
