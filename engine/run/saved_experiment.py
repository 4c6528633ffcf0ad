"""An experiment as it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import Field, JsonValue, ValidationError

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.estimator import DELTA, EPSILON
from tallyscope.engine.core.instance import INSTANCES, Instance, Unsaveable
from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.instances._saved import Saved
from tallyscope.engine.run.experiment import Choice, Experiment, checked_seed

VERSION = 2
Settings = dict[str, bool | int | float | str | None]


class SavedChoice(Saved):
    """The fields of a saved sampler or method."""

    name: str | None = None
    options: Settings = Field({})


class SavedExperiment(Saved):
    """The fields of a .tally file."""

    tallyscope: int
    title: str = ""
    caption: str = ""
    model: str
    settings: Settings = Field({})
    pins: dict[str, int | str] = Field({})
    samplers: list[SavedChoice] = Field([SavedChoice.model_construct()], min_length=1, max_length=16)
    method: SavedChoice = SavedChoice.model_construct()
    rival_methods: list[SavedChoice] = Field([])
    seed: int = 1
    epsilon: float = EPSILON.default
    delta: float = DELTA.default
    stop_at_epsilon: bool = False
    event: str = ""
    view: dict[str, JsonValue] = Field({})
    drafts: dict[str, str] = Field({})
    instance: dict[str, Any]


def document_of(experiment: Experiment) -> dict[str, Any]:
    """Plain data for JSON. What is empty is left out; what decides a result never is."""
    fields = vars(experiment) | {
        "tallyscope": VERSION,
        "settings": dict(experiment.settings),
        "pins": dict(experiment.pins),
        "view": dict(experiment.view),
        "drafts": dict(experiment.drafts),
        "samplers": [_choice_fields(choice) for choice in experiment.samplers],
        "rival_methods": [_choice_fields(choice) for choice in experiment.rival_methods],
        "method": _choice_fields(experiment.method),
        "instance": {"kind": experiment.instance.kind, **experiment.instance.saved()},
    }
    if fields["samplers"] == [{}]:
        fields["samplers"] = []
    return {name: fields[name] for name in SavedExperiment.model_fields if fields[name] not in ("", {}, [])}


def experiment_of(document: object) -> Experiment:
    """The experiment in a parsed file of this format or an earlier one."""
    version = document.get("tallyscope") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise InputError("it is not a Tallyscope experiment")
    if version > VERSION:
        raise InputError(
            f"it was saved in format {version}, by a newer Tallyscope; this one reads up to {VERSION}"
        )
    with _naming_the_field():
        saved = SavedExperiment.model_validate(document)
    fields: dict[str, Any] = dict(saved) | {
        "instance": _instance_of(saved.instance),
        "samplers": tuple(Choice(**dict(choice)) for choice in saved.samplers),
        "rival_methods": tuple(Choice(**dict(choice)) for choice in saved.rival_methods),
        "method": Choice(**dict(saved.method)),
        "seed": checked_seed(saved.seed),
        "epsilon": EPSILON.parse(saved.epsilon),
        "delta": DELTA.parse(saved.delta),
    }
    del fields["tallyscope"]
    experiment = Experiment(**fields)
    _check_names(experiment)
    return _from_format_1(experiment) if version < 2 else experiment


def _from_format_1(experiment: Experiment) -> Experiment:
    """In format 1, Ising and Potts models ignore the edges' weights."""
    if experiment.model in ("ising", "potts") and getattr(experiment.instance, "weights", None) is not None:
        return replace(experiment, settings={**experiment.settings, "weighted": False})
    return experiment


def _check_names(experiment: Experiment) -> None:
    """The window looks these up before it has a problem, and so a place to say what is wrong."""
    MODELS[experiment.model]
    for choice in experiment.samplers:
        if choice.name:
            SAMPLERS[choice.name]


def _choice_fields(choice: Choice) -> dict[str, Any]:
    if not isinstance(choice.options.get("file", ""), str):
        raise Unsaveable(
            "a sampler that was given as a function or an array cannot be saved; put it in a file"
        )
    return {
        name: value for name, value in (("name", choice.name), ("options", dict(choice.options))) if value
    }


def _instance_of(saved: dict[str, Any]) -> Instance:
    kind = INSTANCES[str(saved.pop("kind", None))]
    with _naming_the_field("instance"):
        return kind.restored(saved)


@contextmanager
def _naming_the_field(*within: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as failure:
        error = failure.errors()[0]
        raise InputError(f"{'.'.join(map(str, (*within, *error['loc'])))[:100]}: {error['msg']}") from None
