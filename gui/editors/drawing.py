"""The tabs of a graph: the drawing, and the list of edges that stays in step with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.plain.edge_list import read_edge_list
from tallyscope.engine.formats.plain.edge_writing import edge_list_text
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.graph import Graph
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.editor import Editor
from tallyscope.gui.editors.generate import generate_button
from tallyscope.gui.editors.graph_canvas import GraphCanvas
from tallyscope.gui.editors.graph_edits import EMPTY, in_order_of
from tallyscope.gui.editors.text_panel import PREVIEW_LINES, TextPanel
from tallyscope.gui.pictures.graph_picture import EdgePicture, GraphPicture
from tallyscope.gui.pictures.layout import positions_following
from tallyscope.gui.pictures.picture import Picture
from tallyscope.gui.widgets.controls import CENTRE, button, column, row
from tallyscope.gui.widgets.legend import Entry
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_MOST_IN_A_KEY = 12


@PANELS.add
class Drawing(Editor):
    """The tab in which a graph is drawn."""

    name = "drawing"
    rank = 10
    instance_type = Graph
    title = "Drawing"
    help = "The graph with the latest sample on it. Draw on it, or click a vertex or edge to condition on it."

    def __init__(self, session: Session):
        super().__init__(session)
        document = session.document
        self.canvas, self.hint = GraphCanvas(session), LiveText(11, align=CENTRE)
        self._key: Sequence[Entry] = ()
        self.generate = generate_button(session, "chip")
        self.tidy = button("Tidy", self.canvas.tidy, "chip", "Lay the graph out afresh.")
        self.undo, self.redo = button("Undo", document.undo, "chip"), button("Redo", document.redo, "chip")
        buttons = row(self.generate, self.tidy, None, self.undo, self.redo, spacing=4)
        self.setLayout(column(self.canvas, self.hint, buttons, spacing=3))
        self.canvas.changed.connect(self._show_hint)

    def refresh(self, frame: Frame) -> None:
        self.canvas.fill(not self.offers("editing"))
        self.canvas.refresh()
        for tool in (self.hint, self.generate, self.tidy, self.undo, self.redo):
            tool.setVisible(self.offers("editing"))
        self.undo.setEnabled(self.session.document.can_undo)
        self.redo.setEnabled(self.session.document.can_redo)
        self._show_hint()

    def legend(self) -> Sequence[Entry]:
        """The last key stays while an edit is being solved, or the drawing would jump under the pointer."""
        if (frame := self.session.frame).picture or frame.error:
            self._key = _colour_key(frame.picture)
        return self._key

    def fill_menu(self, menu: QMenu) -> None:
        self.canvas.fill_menu(menu)

    def _show_hint(self) -> None:
        self.busy = self.canvas.drawing is None or self.canvas.tidying
        self.hint.set_text(*self.canvas.hint())


@PANELS.add
class EdgeList(TextPanel):
    """The tab in which a graph is typed."""

    name = "edge-list"
    rank = 30
    title = "Edge list"
    help = "One edge a line, as “a b”, “a -> b” or “a b 2.5” with a weight. A name by itself is a vertex."
    instance_type = Graph

    def __init__(self, session: Session):
        super().__init__(session)
        self.editor.setPlaceholderText("One edge a line:\na b\nb c 2.5\n\nor with directions:\na -> b")

    def length(self, graph: Graph) -> int:
        return len(graph.vertices) + len(graph.ends)

    def write(self, graph: Graph) -> str:
        """Only lone vertices are listed, since `read` keeps the order of the others."""
        names, joined = graph.vertices, set(graph.ends.ravel().tolist())
        lone = Graph.of([], (name for vertex, name in enumerate(names) if vertex not in joined))
        parts = (edge_list_text(part, links=True) for part in (_edges_alone(graph), lone) if part.vertices)
        lines = (line for part in parts for line in part.splitlines(keepends=True) if line[0] != "#")
        return ("# directed\n" if graph.directed and not joined else "") + "".join(lines)

    def preview(self, graph: Graph) -> str:
        return self.write(_edges_alone(graph.keeping(np.arange(min(len(graph.ends), PREVIEW_LINES))))) + "…"

    def read(self, text: str) -> Reading:
        before = self.instance
        if all(line.lstrip()[:1] in ("", "#") for line in text.split("\n")):
            return Reading(EMPTY)
        added = not text.startswith("%")
        try:
            reading = read_edge_list(
                ("# edges\n" if added else "") + text
            )  # under which no line is taken for a title
        except InputError as error:
            raise InputError(error.cause, line=error.line and error.line - added) from None
        graph = in_order_of(reading.instance, before)
        return replace(reading, instance=replace(graph, positions=positions_following(graph, before)))


def _colour_key(picture: Picture | None) -> list[Entry]:
    """The vertices' colours with their names, where a colour means the same on each."""
    if not isinstance(picture, GraphPicture) or isinstance(picture, EdgePicture):
        return []
    problem = picture.problem
    if problem.named_values or problem.width > _MOST_IN_A_KEY:
        return []
    return [
        ("box", theme.value_colour(value, problem.width).name(), problem.value_label(0, value))
        for value in range(problem.sizes.max(initial=0))
    ]


def _edges_alone(graph: Graph) -> Graph:
    pairs = ((graph.vertices[tail], graph.vertices[head]) for tail, head in graph.ends.tolist())
    return Graph.of(pairs, weights=graph.weights, directed=graph.directed)
