"""From a file or a Python object to an experiment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.randomness import fresh_seed
from tallyscope.engine.formats.reading import read_instance
from tallyscope.engine.problems.graph import Graph
from tallyscope.engine.problems.problem import MODELS, Problem, models_for
from tallyscope.engine.run.experiment import Experiment


def open_experiment(
    source: Any,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    guess_model: bool = False,
) -> tuple[Experiment, tuple[str, ...]]:
    """The experiment, and notes on how its source was read. Only the window guesses among several models."""
    title = ""
    notes: tuple[str, ...] = ()
    if isinstance(source, str | Path):
        reading = read_instance(Path(source), MODELS[model].instance_type if model else None)
        instance, notes, title = reading.instance, reading.notes, Path(source).name
    else:
        instance = _from_object(source)
    fitting = [each.name for each in models_for(instance)]
    if not fitting:
        raise InputError(f"no model takes a {type(instance).__name__}")
    if model is None and len(fitting) > 1 and not guess_model:
        raise InputError(f"choose a model (--model): {', '.join(fitting)}", file=title)
    return Experiment(
        instance, model or fitting[0], dict(settings or {}), seed=fresh_seed(), title=title
    ), notes


def load(source: Any, model: str | None = None, **settings: Any) -> Problem:
    """The problem in a file, a networkx graph or a matrix. Keywords are the model's parameters."""
    return open_experiment(source, model, settings)[0].problem()


def _from_object(source: Any) -> Any:
    if hasattr(source, "is_directed"):
        return Graph.of(source.edges(), source.nodes, directed=source.is_directed())
    return source
