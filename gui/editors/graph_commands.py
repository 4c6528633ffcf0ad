"""What can be done to the graph and its selected parts, from menus, keys or the mouse."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.instances.graph import Graph, edge_names
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors import graph_edits as edits
from tallyscope.gui.editors.graph_view import GraphView
from tallyscope.gui.editors.inline_field import InlineField
from tallyscope.gui.editors.revising import revise
from tallyscope.gui.pictures.layout import automatic_layout, same_but_for_layout
from tallyscope.gui.widgets.controls import add_choice
from tallyscope.gui.widgets.drafts import Drafts


def _names_of(graph: Graph, edges: list[int]) -> list[str]:
    names = edge_names(graph) if edges else ()
    return [names[edge] for edge in edges]


class GraphCommands(GraphView):
    """A view of the graph with a selection. Each command is one edit of the document."""

    changed = Signal()  # in what the mouse and the keys would do

    def __init__(self, session: Session):
        super().__init__(session)
        self.vertices: set[int] = set()  # the selection
        self.edges: set[int] = set()
        self.field = InlineField(self, Drafts(session.document, "instance/drawing"))
        self._tidying: Task | None = None
        self.field.changed.connect(self.changed)

    @property
    def tidying(self) -> bool:
        """Whether a new layout is being worked out."""
        return self._tidying is not None and not self._tidying.over

    def refresh(self) -> None:
        super().refresh()
        if self.drawing:
            vertices, edges = range(len(self.graph.vertices)), range(len(self.graph.ends))
            of_vertices = {"name": (self.rename, vertices), "field": (self.set_field, vertices)}
            self.field.follow({**of_vertices, "weight": (self.reweigh, edges)})

    def restyle(self) -> None:
        super().restyle()
        self.changed.emit()

    def forget_places(self) -> None:
        self.select(set(), set())
        self.field.dismiss()

    def select(self, vertices: set[int], edges: set[int]) -> None:
        """Replaces the selection."""
        self.vertices, self.edges = vertices, edges
        self._react()

    def _react(self) -> None:
        self.update()
        self.changed.emit()

    def select_all(self) -> None:
        """Selects every vertex."""
        self.select(set(range(len(self.graph.vertices))), set())

    def commit(self, graph: Graph, **how: Any) -> None:
        """Puts an edited graph in the document, and keeps the view still."""
        self.hold()
        revise(self.session, graph, size=len(self.graph.vertices) + len(self.graph.ends), **how)
        self.refresh()

    def move_vertices(self, positions: Array) -> None:
        """Changes the drawing alone, so the run goes on."""
        self.hold()
        self.session.document.edit(instance=replace(self.session.experiment.instance, positions=positions))
        self.refresh()

    def tidy(self) -> None:
        """Lays the graph out afresh, in the background."""
        instance = self.session.experiment.instance

        def arrange(positions: Array) -> None:
            if same_but_for_layout(instance, self.session.experiment.instance):
                self.move_vertices(positions)
                self.fit()
            self.changed.emit()

        if self.drawing and instance.vertices and not self.tidying:
            self._tidying = self.session.background(lambda _: automatic_layout(instance), arrange)
            self.changed.emit()

    def delete_selection(self) -> None:
        """Removes the selected vertices and edges."""
        if self.vertices or self.edges:
            # A parallel edge takes over a deleted one's name, but must not take over its pin.
            graph, edges = self.graph, sorted(self.edges)
            self.commit(edits.without(graph, self.vertices, edges), removed=partial(_names_of, graph, edges))

    def toggle_directed(self) -> None:
        """Makes the edges arcs, or the arcs edges."""
        settings = {
            name: value for name, value in self.session.experiment.settings.items() if name != "directed"
        }
        self.commit(replace(self.graph, directed=not self.graph.directed), relabelled=True, settings=settings)

    def rename(self, vertex: int) -> None:
        """Asks for a vertex's name."""
        place = QPointF(*self.placement.points[vertex])
        self._ask(
            place,
            "Name",
            vertex,
            self.graph.vertices[vertex],
            lambda text: edits.renamed(self.graph, vertex, text),
        )

    def set_field(self, vertex: int) -> None:
        """Asks for a vertex's field."""
        place, text = QPointF(*self.placement.points[vertex]), edits.field_text(self.graph, vertex)
        self._ask(place, "Field", vertex, text, lambda answer: edits.with_field(self.graph, vertex, answer))

    def reweigh(self, edge: int) -> None:
        """Asks for an edge's weight."""
        assert self.drawing
        place = self.drawing.edge_path(self.placement, edge).pointAtPercent(0.5)
        self._ask(
            place,
            "Weight",
            edge,
            edits.weight_text(self.graph, edge),
            lambda text: edits.reweighted(self.graph, edge, text),
        )

    def _ask(self, place: QPointF, what: str, number: int, text: str, edited: Callable[[str], Graph]) -> None:
        self.field.ask(place, what, number, text, lambda answer: self.commit(edited(answer), relabelled=True))

    def retype_selection(self) -> None:
        """Asks for the name or weight of the one part that is selected."""
        if len(self.vertices) + len(self.edges) == 1:
            self.rename(*self.vertices) if self.vertices else self.reweigh(*self.edges)

    def _join(self, tail: int, head: int) -> None:
        self.commit(edits.with_edge(self.graph, tail, head))

    def fill_menu(self, menu: QMenu) -> None:
        """What applies to the selection, and then to the whole graph."""
        if self.drawing is None:
            return
        if len(self.vertices) == 1 and not self.edges:
            (vertex,) = self.vertices
            add_choice(menu, "Rename…\tF2", self.retype_selection)
            if getattr(MODELS[self.session.experiment.model], "reads_fields", False):
                add_choice(menu, "Set the field…", partial(self.set_field, vertex))
            add_choice(menu, "Add a loop", partial(self._join, vertex, vertex))
        if len(self.vertices) == 2 and not self.edges:
            add_choice(menu, "Join by an edge", partial(self._join, *sorted(self.vertices)))
        if len(self.edges) == 1 and not self.vertices:
            (edge,) = self.edges
            add_choice(menu, "Set the weight…\tF2", self.retype_selection)
            add_choice(menu, "Add a parallel edge", partial(self._join, *self.graph.ends[edge].tolist()))
            if self.graph.directed:
                add_choice(
                    menu, "Reverse", lambda: self.commit(edits.turned(self.graph, edge), relabelled=True)
                )
        if self.vertices or self.edges:
            add_choice(menu, "Delete\tDel", self.delete_selection)
        menu.addSeparator()
        add_choice(menu, "Directed", self.toggle_directed, "Edges are arcs.", bool(self.graph.directed))
        add_choice(menu, "Select all", self.select_all, "Shift and a click or a drag select some.")
        add_choice(menu, "Tidy", self.tidy)
        add_choice(menu, "Zoom in\t+", partial(self.magnify, 1.4))
        add_choice(menu, "Zoom out\t−", partial(self.magnify, 1 / 1.4))
        add_choice(menu, "Fit\t0", self.fit)
