"""An instance in one line, so that people can tell two readings of a file apart."""

from tallyscope.engine.core.counts import plural
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.preferences import Preferences

_SHOWN = 4


def preview(instance: object) -> str:
    """Its size, and its first edges or entries."""
    match instance:
        case Graph(vertices=vertices, ends=ends, weights=weights):
            edges = [
                instance.edge_name(edge)[:40] + ("" if weights is None else f" ({weights[edge]:g})")
                for edge in range(min(_SHOWN, len(ends)))
            ]
            size = f"{plural(len(vertices), 'vertex', 'vertices')}, {plural(len(ends), 'edge')}"
            return _begun(size, edges, len(ends))
        case Matrix(entries=entries):
            size = f"{plural(len(entries), 'row')}, {plural(entries.shape[1], 'column')}"
            return _begun(size, [f"{entry:g}" for entry in entries[0, :_SHOWN]], entries.size)
        case Points(positions=positions):
            points = [f"({x:g}, {y:g})" for x, y in positions[:_SHOWN]]
            return _begun(plural(len(positions), "point"), points, len(positions))
        case Preferences(first=first, second=second):
            return f"{len(first):,} and {len(second):,} people"
        case Formula(size=size):
            return plural(size, "variable")
    return f"a {type(instance).__name__.lower()}"


def _begun(size: str, firsts: list[str], total: int) -> str:
    shown = [*firsts, "…"] if total > len(firsts) else firsts
    return f"{size}: {', '.join(shown)}" if shown else size
