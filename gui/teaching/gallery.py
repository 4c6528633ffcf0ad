"""The examples as a wall of thumbnails, each drawn by its model's own picture."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import default_sampler
from tallyscope.engine.run.examples import Example, examples
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.features.opening import Opening
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.pictures.picture import Picture, Shown, picture_for
from tallyscope.gui.widgets.controls import add_choice, column, draw_text, tip
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.sheet import Sheet
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_THUMBNAIL = QSize(172, 112)
_SHRINKING = 1.6  # pictures are laid out for a larger space than a thumbnail
_WORK_FOR_A_SAMPLE = 0.5


def pictured(example: Example, budget: Budget) -> tuple[Picture, Shown]:
    """With an exact sample where that is quick, and otherwise one from the default sampler."""
    experiment = read_experiment(example.path)
    problem = experiment.problem()
    picture = picture_for(problem)
    with suppress(OutOfReach):
        reference = find_reference(problem, budget.limited(_WORK_FOR_A_SAMPLE))
        if reference.can_draw and not reference.count.is_zero and reference.draw_work < _WORK_FOR_A_SAMPLE:
            return picture, Shown(reference.draw(Stream(experiment.seed), 1)[0])
    with suppress(OutOfReach, InputError):
        sampler = default_sampler(problem, False)(problem, {}, None, budget)
        if len(samples := sampler.draw(Stream(experiment.seed)).samples):
            return picture, Shown(samples[0])
    return picture, Shown()


@FEATURES.add
class Gallery(Feature):
    """Offers the wall of examples, and opens the one that is chosen."""

    name = "gallery"
    rank = 65

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.sheet: Sheet | None = None
        self.examples: list[Example] = []
        self.pictures: list[tuple[Picture, Shown]] = []
        self._task: Task | None = None
        window.add_action("View", "&Gallery of examples", self.open, "Ctrl+G")
        feature_of(window, Opening).example_extras.append(self._offer)

    def _offer(self, menu: QMenu) -> None:
        add_choice(menu, "Gallery…", self.open, "Every example, with a picture.")
        menu.addSeparator()

    def open(self) -> None:
        """Shows the wall, and draws its thumbnails in the background."""
        if self.sheet is None:
            self.sheet = self._build()
        self.sheet.open()
        self.wall.setFocus()
        self._restyle()
        if self._task is None or self._task.over:
            self._draw_next()

    def _build(self) -> Sheet:
        self.examples, self.wall, self.summary = examples(), QListWidget(), LiveText(13, lines=2)
        wall = self.wall
        wall.setAccessibleName("Examples")
        wall.setViewMode(QListWidget.ViewMode.IconMode)
        wall.setResizeMode(QListWidget.ResizeMode.Adjust)
        wall.setMovement(QListWidget.Movement.Static)
        wall.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        wall.setWordWrap(True)
        wall.setMouseTracking(True)
        for example in self.examples:
            QListWidgetItem(example.title, wall).setToolTip(tip(example.summary))
        wall.itemEntered.connect(wall.setCurrentItem)
        wall.currentRowChanged.connect(lambda place: self.summary.set_text(self.examples[place].summary))
        wall.itemClicked.connect(self._choose)
        wall.itemActivated.connect(self._choose)
        return Sheet(self.window, "Examples", column(wall, self.summary))

    def _restyle(self) -> None:
        self.wall.setIconSize(_THUMBNAIL * theme.scale)
        self.wall.setGridSize((_THUMBNAIL + QSize(22, 50)) * theme.scale)
        for place in range(len(self.examples)):
            self._paint(place)

    def _draw_next(self) -> None:
        if self.sheet and self.sheet.isVisible() and len(self.pictures) < len(self.examples):
            self._task = self.session.background(
                partial(pictured, self.examples[len(self.pictures)]), self._drawn
            )

    def _drawn(self, found: tuple[Picture, Shown]) -> None:
        self.pictures.append(found)
        self._paint(len(self.pictures) - 1)
        self._draw_next()

    def _paint(self, place: int) -> None:
        size, ratio = _THUMBNAIL * theme.scale, self.wall.devicePixelRatioF()
        pixmap = QPixmap(size * ratio * _SHRINKING)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(theme.colour("card"))
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            room = QRectF(8, 8, size.width() * _SHRINKING - 16, size.height() * _SHRINKING - 16)
            if place < len(self.pictures):
                picture, shown = self.pictures[place]
                picture.paint(painter, room, shown)
            else:
                draw_text(painter, room, "Drawing…", size=12 * _SHRINKING)
        icon = QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            icon.addPixmap(pixmap.scaled(size * ratio, mode=Qt.TransformationMode.SmoothTransformation), mode)
        self.wall.item(place).setIcon(icon)

    def _choose(self, item: QListWidgetItem) -> None:
        if self.sheet and self.sheet.isVisible():
            self.sheet.hide()
            self.window.open_path(self.examples[self.wall.row(item)].path)
