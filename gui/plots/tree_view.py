"""The latest trial's path through the self-reduction tree."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter, QPolygonF

from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.estimators.reductions.from_counter import TreePath, TreeSampler
from tallyscope.engine.estimators.reductions.tree import Fork
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import CENTRE, LEFT, RIGHT, Canvas, column, draw_text
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.theme import theme

_LEVEL_WIDTH = 88
_ROW_HEIGHT = 42


class TreeDrawing(Canvas):
    """The root is on the left. Each level shows the children of the path's node, with their counts."""

    def __init__(self) -> None:
        super().__init__()
        self.subject: tuple[Problem, TreePath] | None = None
        self._zoom = 1.0  # of the nodes and their labels, where there is room
        self.setAccessibleName("The walk")

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.subject is None:
            draw_text(painter, rect, "Step or run to follow a walk.", size=13)
            return
        problem, path = self.subject
        if path.depths:
            strip = 0.3 * rect.height()
            self._paint_depths(painter, rect.adjusted(0, rect.height() - strip, 0, 0), path)
            rect = rect.adjusted(0, 0, 0, -strip - 4)
        margin, header = theme.px(44), theme.px(20)
        room = max(1, int((rect.width() - 2 * margin) / theme.px(_LEVEL_WIDTH)))
        step = min(theme.px(200), (rect.width() - 2 * margin) / max(1, min(room, path.levels)))
        body = rect.adjusted(0, header + theme.px(4), 0, -theme.px(4))
        rows = max(2, int(body.height() / theme.px(_ROW_HEIGHT)))
        forks = [(fork, _nearest(fork, rows)) for fork in path.forks[:room]]
        pitch = min(theme.px(130), body.height() / max([2, *(len(shown) for _, shown in forks)]))
        self._zoom = max(1.0, min(1.35, step / theme.px(110), pitch / theme.px(70)))
        here = QPointF(rect.left() + margin / 2, body.center().y())
        draw_text(painter, QRectF(rect.left(), rect.top(), margin, header), "root")
        nodes = []  # drawn last, over the edges
        for depth, (fork, shown) in enumerate(forks):
            x = rect.left() + margin / 2 + (depth + 1) * step
            name = problem.variables[fork.variable]
            draw_text(painter, QRectF(x - step / 2, rect.top(), step, header), name, colour="ink", bold=True)
            ys = body.center().y() + pitch * (np.arange(len(shown)) - (len(shown) - 1) / 2)
            children = {child: QPointF(x, y) for child, y in zip(shown, ys.tolist(), strict=True)}
            for child, centre in children.items():
                painter.setPen(
                    theme.pen("current", 2.6) if child == fork.taken else theme.pen("muted", dashed=True)
                )
                painter.drawLine(here, centre)
                nodes.append((centre, fork, child))
            here = children[fork.taken]
        for node in nodes:
            self._paint_child(painter, *node)
        if len(path.forks) > room:
            more = QRectF(here.x() + theme.px(14), here.y() - 10, rect.right() - here.x() - theme.px(14), 20)
            draw_text(painter, more, f"+{len(path.forks) - room:,} more", LEFT, size=11)
        painter.setPen(theme.pen("current", 8))
        painter.drawPoint(QPointF(rect.left() + margin / 2, body.center().y()))

    def _paint_child(self, painter: QPainter, centre: QPointF, fork: Fork, child: int) -> None:
        assert self.subject
        (problem, path), taken, radius = self.subject, child == fork.taken, theme.px(11 * self._zoom)
        if not taken and (fork is not path.forks[-1] or len(path.forks) < path.levels):
            painter.setPen(theme.colour("card", 0))
            painter.setBrush(theme.colour("muted", 0.16))  # the subtree that the walk passed by
            painter.drawPolygon(
                QPolygonF([centre, *(centre + QPointF(2.6, side) * radius for side in (-0.8, 0.8))])
            )
        painter.setPen(theme.pen("current" if taken else "muted"))
        painter.setBrush(theme.colour("current" if taken else "card"))
        painter.drawEllipse(centre, radius, radius)
        value = problem.value_label(fork.variable, fork.values[child])
        box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        draw_text(
            painter,
            box,
            value,
            CENTRE,
            "card" if taken else "muted",
            (12 if len(value) < 3 else 10) * self._zoom,
            taken,
        )
        text = path.count_text(fork.log_counts[child])
        if len(text) < 7:
            share = percent(fork.shares[child])
            text = f"{text} ({share})" if text else share
        size, line = 11 * self._zoom, theme.px(15 * self._zoom)
        # The first of two children is labelled above, clear of the edges.
        top = box.top() - line - 1 if (child, len(fork.values)) == (0, 2) else box.bottom() + 1
        width = QFontMetrics(theme.font(size)).horizontalAdvance(text) + 4
        label = QRectF(centre.x() - width / 2, top, width, line)
        painter.fillRect(label, theme.colour("card", 0.85))
        draw_text(painter, label, text, CENTRE, "ink" if taken else "muted", size)

    def _paint_depths(self, painter: QPainter, rect: QRectF, path: TreePath) -> None:
        area = rect.adjusted(theme.px(44), theme.px(7), -2, -theme.px(7))
        for y, text in ((area.top(), "root"), (area.bottom(), "leaves")):
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.colour("faint"))
            draw_text(painter, QRectF(0, y - 8, area.left() - 6, 16), text, RIGHT, size=11)
        ys = area.top() + area.height() * np.array(path.depths) / path.levels
        points = np.column_stack([np.linspace(area.left(), area.right(), len(ys)), ys])
        painter.setPen(theme.pen("accent", 1.2))
        draw_segments(painter, np.hstack([points[:-1], points[1:]]))


def _nearest(fork: Fork, most: int) -> range:
    """The children to draw: the one taken, and as many of its neighbours as fit."""
    first = max(0, min(fork.taken - most // 2, len(fork.values) - most))
    return range(first, min(len(fork.values), first + most))


@PANELS.add
class TreeView(Panel):
    """The tab with the tree's branches and their counts."""

    name = "tree"
    slot = Slot.MAIN
    rank = 40
    needs_answer = True
    live = False
    title = "Tree"
    help = "The latest walk through the self-reduction tree, which fixes one variable at each level."

    def __init__(self, session: Session):
        super().__init__(session)
        self.drawing, self.caption = TreeDrawing(), plot_caption()
        self.setLayout(column(self.drawing, self.caption, spacing=2))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return issubclass(frame.snapshot.sampler, TreeSampler)

    def refresh(self, frame: Frame) -> None:
        trial = self.session.stage.trial
        path = trial.details if trial and isinstance(trial.details, TreePath) else None
        self.drawing.subject = (frame.snapshot.problem, path) if path else None
        self.drawing.update()
        text = "at each value: its count, and its share of its parent's"
        if path and path.depths:
            text = f"where the walk ended · below: its last {plural(len(path.depths), 'step')}"
        self.caption.set_text(text)
