"""From a file or a Python object to an experiment."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import MODELS, Problem, models_for
from tallyscope.engine.core.randomness import fresh_seed
from tallyscope.engine.formats.formulas.typed import in_form
from tallyscope.engine.formats.networks.evidence import (
    EVIDENCE_SUFFIX,
    network_beside,
    notes_on_evidence,
    read_evidence,
)
from tallyscope.engine.formats.objects import instance_of
from tallyscope.engine.formats.origins import record_origin
from tallyscope.engine.formats.reading import Ambiguous, Reading, naming, read_instance, read_text, suffix_of
from tallyscope.engine.instances.distribution import Defined, Distribution
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.network import Network
from tallyscope.engine.run.debugging.choices import names_code
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import HANDOUT_SUFFIX, read_handout, scene_paths
from tallyscope.engine.run.saving import SUFFIX, read_experiment
from tallyscope.engine.samplers.external.distributions import allow_instance

Opened = tuple[Experiment, tuple[str, ...]]
_BYTES_READ_TWICE = 1_000_000


def open_experiment(
    source: Any,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    guess_model: bool = False,
    format: str | None = None,
) -> Opened:
    """The experiment, and notes on how its source was read. Only the window guesses among several models."""
    wanted = MODELS[model].instance_type if model else None
    if not isinstance(source, str | Path):
        form: Any = getattr(MODELS[model], "form", "cnf") if model else "cnf"
        return _begun(instance_of(source, wanted, format, form), model, settings or {}, guess_model), ()
    path = Path(source)
    with naming(path):
        if path.is_dir():
            path = scene_paths(path)[0]
        if suffix_of(path) == SUFFIX:
            return _overridden(read_experiment(path), model, settings or {})
        if suffix_of(path) == HANDOUT_SUFFIX:
            return _overridden(read_handout(path)[1][0], model, settings or {})
        if suffix_of(path) == EVIDENCE_SUFFIX:
            return _with_evidence(path, model, settings)
        reading = (
            Reading(read_distribution(path)) if names_code(path) else read_instance(path, wanted, format)
        )
        record_origin(reading.instance, path)
        return replace(
            _begun(reading.instance, model or reading.model, settings or {}, guess_model),
            title=path.name.encode(errors="replace").decode(),
        ), reading.notes + notes_on_evidence(path)


def load(
    source: Any,
    model: str | None = None,
    *,
    format: str | None = None,
    allow_code: bool = False,
    **settings: Any,
) -> Problem:
    """The problem in a file, a networkx graph, a matrix, a DataFrame, or a list of clauses or edges.

    `format` chooses a reading, where several fit. A Python file is run, but the copy of one in a saved
    experiment only with `allow_code`. Other keywords are the model's parameters.
    """
    experiment, _ = open_experiment(source, model, settings, format=format)
    allow_if_asked(experiment, source, allow_code)
    return experiment.problem()


def define(
    variables: Mapping[Any, Any],
    log_weight: Callable[..., Any],
    *,
    parameters: Mapping[str, Any] | None = None,
    statistics: Callable[..., Any] | None = None,
    states: Callable[..., Any] | None = None,
    start: Callable[..., Any] | None = None,
    factors: Callable[..., Any] | None = None,
    **settings: Any,
) -> Problem:
    """A distribution of your own, from the names that its file would define. They run in this process.

    Other keywords are values for its parameters.
    """
    optional = {"statistics": statistics, "states": states, "start": start, "factors": factors}
    for name, given in optional.items():
        if given is not None and not callable(given):
            raise InputError(f"{name} must be a function, not {type(given).__name__}")
    names = {"variables": variables, "log_weight": log_weight, "parameters": parameters, **optional}
    return _begun(Defined(names), None, settings, guess_model=False).problem()


def read_distribution(path: Path) -> Distribution:
    """Its text, which is not run."""
    return Distribution(read_text(path), str(path.absolute()))


def holds_a_distribution(path: Path) -> bool:
    """Whether a Python file has a `log_weight` of its own, where a sampler would call the problem's."""
    with suppress(InputError):
        return bool(re.search(r"(?m)^(def +log_weight\b|(log_weight|variables) *[=:])", read_text(path)))
    return False


def allow_if_asked(experiment: Experiment, source: Any, allow_code: bool) -> None:
    """Outside the window, to name a Python file is to ask for it to be run."""
    if allow_code or (isinstance(source, str | Path) and names_code(source)):
        allow_instance(experiment.instance)


def readings_of(path: Path) -> tuple[Reading, ...]:
    """Every way in which a file can be read. None for an experiment, or a file too long to read twice."""
    if (
        not path.is_file()
        or names_code(path)
        or suffix_of(path) in (SUFFIX, EVIDENCE_SUFFIX)
        or path.stat().st_size > _BYTES_READ_TWICE
    ):
        return ()
    try:
        reading = read_instance(path)
    except Ambiguous as error:
        return error.readings
    return (reading, *reading.others)


def _begun(instance: Any, model: str | None, settings: Mapping[str, Any], guess_model: bool) -> Experiment:
    instance = _suited(instance, model)
    fitting = [each.name for each in models_for(instance)]
    if not fitting:
        raise InputError(f"no model takes a {type(instance).__name__}")
    if model is None and len(fitting) > 1 and not guess_model:
        raise InputError(f"choose a model (--model, or model= in Python): {', '.join(fitting)}")
    return Experiment(instance, model or fitting[0], dict(settings), seed=fresh_seed())


def _suited(instance: Any, model: str | None) -> Any:
    form = getattr(MODELS[model], "form", None) if model else None
    return in_form(instance, form) if form and isinstance(instance, Formula) else instance


def _with_evidence(path: Path, model: str | None, settings: Mapping[str, Any] | None) -> Opened:
    text, network = read_text(path), network_beside(path)
    experiment, notes = open_experiment(network, model, settings)
    notes = tuple(note for note in notes if note not in notes_on_evidence(network))
    if not isinstance(experiment.instance, Network):
        raise InputError(f"{network.name} is not a UAI network")
    values, more = read_evidence(text, experiment.instance)
    names = experiment.problem().variables
    pinned = replace(experiment, pins={names[variable]: value for variable, value in values.items()})
    return pinned, (*notes, f"The evidence pins {plural(len(values), 'variable')} of {network.name}.", *more)


def _overridden(saved: Experiment, model: str | None, settings: Mapping[str, Any]) -> Opened:
    if MODELS[model or saved.model].name == saved.model:
        return replace(saved, settings={**saved.settings, **settings}), ()
    assert model is not None
    shared = {parameter.name for parameter in MODELS[model].parameters}
    kept = {name: value for name, value in saved.settings.items() if name in shared}
    blank = Experiment(saved.instance, model)
    own = {
        name: getattr(blank, name)
        for name in ("pins", "samplers", "method", "rival_methods", "event", "caption")
    }
    note = f"It was saved for {saved.model}, so its pins, samplers, method and event were left out."
    return replace(
        saved, instance=_suited(saved.instance, model), model=model, settings=kept | dict(settings), **own
    ), (note,)
