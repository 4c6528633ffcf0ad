"""Instances out, in any format that can hold them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tallyscope.engine.core.capabilities import HasEncoding, encoding_of
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.core.files import replacing
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.formulas.dimacs import dimacs_text
from tallyscope.engine.formats.plain.edge_writing import bare_edges_text
from tallyscope.engine.formats.reading import FORMATS
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph

_USUAL = (".cnf", ".dnf", ".edges", ".csv")
_WITH_ATTRIBUTES = (".graphml", ".gexf", ".gml", ".dot", ".json")
_WITH_FIELDS = ".coo"


@dataclass(frozen=True)
class Export:
    """One format that an instance can be written in, and what it would lose."""

    suffix: str
    title: str
    text: Callable[[], str]
    loses: str = ""


def instance_exports(instance: object) -> list[Export]:
    """The usual one comes first."""
    if isinstance(instance, Distribution):
        return [Export(".py", "a Python file", lambda: instance.source)]
    other_form = {"cnf": "dnf", "dnf": "cnf"}.get(getattr(instance, "form", ""))
    found = [
        Export(each.suffixes[0], each.title, partial(each.write[type(instance)], instance), each.loses)
        for each in FORMATS
        if type(instance) in each.write and each.name != other_form
    ]
    if isinstance(instance, Graph) and instance.fields is not None:
        others = (each for each in found if each.suffix != _WITH_FIELDS)
        return [
            *(each for each in found if each.suffix == _WITH_FIELDS),
            *(replace(each, loses=_lost_with_fields(each, instance)) for each in others),
        ]
    return sorted(found, key=lambda export: (*_USUAL, export.suffix).index(export.suffix))


def _lost_with_fields(export: Export, graph: Graph) -> str:
    if export.suffix in _WITH_ATTRIBUTES:
        return "the energy's constant" if graph.offset else ""
    return ", ".join(filter(None, ["fields", export.loses]))


def usual_suffix(instance: object) -> str:
    """The ending of the first format that can hold an instance."""
    return instance_exports(instance)[0].suffix


def model_exports(problem: Problem) -> list[Export]:
    """A CNF, if the model has a way to become one."""
    if isinstance(problem.instance, Formula) or not isinstance(problem, HasEncoding):
        return []
    return [Export(".cnf", "a CNF with the same count", lambda: dimacs_text(as_cnf(problem)))]


def write_instance(problem: Problem, path: Path, in_order: bool = False) -> Export:
    """In the format that the path's suffix names. `in_order` keeps an edge list's vertices in their order."""
    known = {export.suffix: export for export in instance_exports(problem.instance) + model_exports(problem)}
    if path.suffix.lower() not in known:
        raise unknown_name("ending for this instance", path.suffix, known)
    export = known[path.suffix.lower()]
    ordered = in_order and export.suffix == ".edges"
    text = bare_edges_text(problem.instance, in_order) if ordered else export.text()
    with replacing(path) as file:
        file.write(text.encode())
    return export


def as_cnf(problem: Problem) -> Formula:
    """A formula whose count is the problem's, pins and weights included."""
    encoding, logs = encoding_of(problem), problem.site_logs()
    if encoding is None:
        raise InputError(f"with these settings, {problem.name} has weights that a CNF cannot hold")
    names: dict[int, str] = {}
    weights: dict[int, float] = {}
    for variable, column in np.argwhere(encoding.literals).tolist():
        literal, log = int(encoding.literals[variable, column]), float(logs[variable, column])
        if literal > 0:
            names.setdefault(
                literal, problem.describe_values({variable: problem.values[column]}).replace(" = ", "=")
            )
        if log not in (0, -np.inf):
            if abs(log) > 690:
                raise InputError("a weight is too large or too small for a CNF file")
            weights[literal] = weights.get(literal, 1.0) * float(np.exp(log))
            weights.setdefault(-literal, 1.0)
    shown = None if encoding.determined else tuple(np.setdiff1d(np.abs(encoding.literals), [0]).tolist())
    return Formula("cnf", encoding.size, encoding.restricted(logs).clauses, (), names, weights, shown)
