"""Putting an edited instance in place of the open one, and keeping whatever still makes sense."""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.problem import MODELS, Problem, build, models_for
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.session import Session

_LARGEST_CHECKED_AT_ONCE = 5000


class _UncheckedPins(dict[str, Any]):
    """The earlier pins, standing in until a thread has found which of them survive an edit."""

    def __init__(self, earlier: Mapping[str, Any], check: Callable[[], dict[str, Any]]):
        super().__init__(earlier)
        self._check, self._turn = cache(check), threading.Lock()

    def checked(self, _: object = None) -> dict[str, Any]:
        with self._turn:
            return self._check()


def revise(
    session: Session,
    instance: object,
    gesture: str = "",
    *,
    size: int = 0,
    relabelled: bool = False,
    removed: Callable[[], Collection[str]] = tuple,
    **changes: Any,
) -> None:
    """Pins follow their variables' names, or their places if the edit only `relabelled` them.

    That means building the problem, which is left to a thread if the instance's `size` is large.
    """
    old, document = session.experiment, session.document
    if not MODELS[old.model].takes(instance):
        model = models_for(instance)[0].name
        changes |= {"model": model, "settings": {}, "method": Choice(), "rival_methods": ()}
        changes["samplers"] = _surviving_samplers(old, Experiment(instance, model)) or (Choice(),)
    if old.pins and "pins" not in changes:
        new = replace(old, instance=instance, **changes)
        pins = _UncheckedPins(old.pins, lambda: _surviving_pins(old, new, relabelled, removed()))
        if size <= _LARGEST_CHECKED_AT_ONCE:
            changes["pins"] = pins.checked()
        else:
            changes["pins"] = pins
            session.background(pins.checked, partial(document.correct_pins, pins))
    document.edit(gesture, instance=instance, **changes)


def _surviving_samplers(old: Experiment, new: Experiment) -> tuple[Choice, ...]:
    """On another kind of instance, which may be huge, only the user's own are kept."""
    alike = type(old.instance) is type(new.instance)
    problem = _problem(new) if alike and any(choice.name for choice in old.samplers) else None

    def survives(choice: Choice) -> bool:
        if choice.name is None or not SAMPLERS[choice.name].offered:
            return True
        return problem is not None and SAMPLERS[choice.name].why_not(problem) is None

    return tuple(filter(survives, old.samplers))


def _problem(experiment: Experiment) -> Problem | None:
    try:
        return build(experiment.instance, experiment.model, experiment.settings)
    except (InputError, OutOfReach):
        return None


def _surviving_pins(
    old: Experiment, new: Experiment, relabelled: bool, removed: Collection[str]
) -> dict[str, Any]:
    earlier = old.pins.checked() if isinstance(old.pins, _UncheckedPins) else old.pins
    pins = {name: value for name, value in earlier.items() if name not in removed}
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
            ((_, held),) = after.pin_at(
                {successor: held if in_place else before.value_label(place, held)}
            ).pins.items()
            kept[after.variables[successor]] = held
    return kept
