"""Points as text, which is also the way to edit them without a mouse."""

import numpy as np

from tallyscope.engine.formats.plain.tables import read_points
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.points import Points
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.text_panel import PREVIEW_LINES, TextPanel


@PANELS.add
class Coordinates(TextPanel):
    """The tab that lists the points."""

    name = "coordinates"
    rank = 30
    title = "Coordinates"
    help = "One point a line, as “x, y”. Two columns of a spreadsheet may be pasted."
    instance_type = Points

    def __init__(self, session: Session):
        super().__init__(session)
        self.editor.setPlaceholderText("One point a line:\n0, 0\n1.5, 2")

    def length(self, points: Points) -> int:
        return len(points.positions)

    def write(self, points: Points) -> str:
        return "".join(f"{x!r}, {y!r}\n" for x, y in points.positions.tolist())

    def preview(self, points: Points) -> str:
        return self.write(Points(points.positions[:PREVIEW_LINES])) + "…"

    def read(self, text: str) -> Reading:
        return read_points(text) if text.strip() else Reading(Points(np.empty((0, 2))))
