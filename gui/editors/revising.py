"""Putting an edited instance in place of the open one, and keeping whatever still makes sense."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tallyscope.engine.base.errors import InputError, OutOfReach
from tallyscope.engine.problems.problem import MODELS, Problem, build, models_for
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.samplers.sampler import SAMPLERS
from tallyscope.gui.session import Session


def revise(
    session: Session,
    instance: object,
    gesture: str = "",
    *,
    relabelled: bool = False,
    removed: Collection[str] = (),
    **changes: Any,
) -> None:
    """Pins follow their variables' names, or their places if the edit only `relabelled` them."""
    old = session.experiment
    if not MODELS[old.model].takes(instance):
        model = models_for(instance)[0].name
        changes |= {"model": model, "settings": {}, "method": Choice(), "rival_methods": ()}
        if any(choice.name for choice in old.samplers) and (problem := _problem(Experiment(instance, model))):
            fitting = tuple(choice for choice in old.samplers if _suits(choice, problem))
            changes["samplers"] = fitting or (Choice(),)
    if old.pins and "pins" not in changes:
        changes["pins"] = _surviving_pins(
            old, replace(old, instance=instance, **changes), relabelled, removed
        )
    session.document.edit(gesture, instance=instance, **changes)


def _problem(experiment: Experiment) -> Problem | None:
    try:
        return build(experiment.instance, experiment.model, experiment.settings)
    except (InputError, OutOfReach):
        return None


def _suits(choice: Choice, problem: Problem) -> bool:
    return choice.name is None or SAMPLERS[choice.name].why_not(problem) is None


def _surviving_pins(
    old: Experiment, new: Experiment, relabelled: bool, removed: Collection[str]
) -> dict[str, Any]:
    pins = {name: value for name, value in old.pins.items() if name not in removed}
    before, after = _problem(old), _problem(new)
    if after is None:  # half-way through a drawing, the model may not fit
        return pins
    in_place = relabelled and before is not None and len(before.variables) == len(after.variables)
    kept = {}
    for name, value in pins.items():
        with suppress(InputError):
            if before is None:
                after.pin({name: value})
                kept[name] = value
                continue
            ((place, held),) = before.pin({name: value}).pins.items()
            successor = place if in_place else after.index_of(name)
            # A value may itself be a place, such as the next arc, so it too goes by its name.
            ((_, held),) = after.pin(
                {successor: held if in_place else before.value_label(place, held)}
            ).pins.items()
            kept[after.variables[successor]] = held
    return kept
