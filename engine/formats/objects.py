"""Instances from Python objects: networkx graphs and matrices."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import number
from tallyscope.engine.problems.graph import Graph, weights_unless_all_one
from tallyscope.engine.problems.instances import MAX_MATRIX_ROWS, Matrix, Points


def instance_of(source: Any, wanted: type | None = None) -> Any:
    if is_dataclass(source):
        return source
    if hasattr(source, "is_directed"):
        return from_networkx(source)
    if not hasattr(source, "shape") and not isinstance(source, list | tuple):
        raise InputError(f"expected a path, a networkx graph or a matrix, not a {type(source).__name__}")
    entries = _entries(source)
    square = entries.shape[0] == entries.shape[1]
    if wanted is Graph and square:
        return Graph.of_adjacency(entries)
    if entries.shape[1] == 2 and (wanted is Points or len(entries) > 2):
        return Points(entries)
    return Matrix(entries)


def from_networkx(graph: Any) -> Graph:
    if len(set(map(str, graph))) < len(graph):
        raise InputError("two vertices have the same name when written as text")
    edges = list(graph.edges(data="weight", default=1))
    weights = weights_unless_all_one([number(weight) for *_, weight in edges])
    return Graph.of((edge[:2] for edge in edges), graph, weights=weights, directed=graph.is_directed())


def _entries(source: Any) -> np.ndarray[Any, Any]:
    if min(getattr(source, "shape", ()), default=0) > MAX_MATRIX_ROWS:
        raise InputError(f"a matrix may have at most {MAX_MATRIX_ROWS:,} rows and columns")
    try:
        entries = np.asarray(source.toarray() if hasattr(source, "toarray") else source)
        entries = entries.astype(np.float64, casting="unsafe" if entries.dtype == object else "same_kind")
    except (TypeError, ValueError, OverflowError):
        raise InputError("a matrix must be rows of real numbers, all of one length") from None
    if entries.ndim != 2 or not entries.size or not np.isfinite(entries).all():
        raise InputError("a matrix must have rows and columns of finite numbers")
    return entries
