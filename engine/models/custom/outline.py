"""What a user's `variables` and `parameters` declare, as plain data."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter

_MOST_VARIABLES, _MOST_VALUES, _MOST_SLOTS = 100_000, 100_000, 10_000_000


@dataclass(frozen=True)
class Outline:
    """`labels` is empty for a variable that was given only a number of values."""

    variables: tuple[str, ...]
    sizes: tuple[int, ...]
    labels: tuple[tuple[str, ...], ...]
    parameters: tuple[Parameter, ...]
    lines: Mapping[str, int | None]  # where each function that is defined begins


def outline_of(variables: Any, parameters: Any, lines: Mapping[str, int | None]) -> Outline:
    """Raises InputError, with the form that is wanted."""
    if not isinstance(variables, Mapping) or not variables:
        raise InputError('variables must be a dict such as {"a": 2, "colour": ["red", "green"]}')
    if len(variables) > _MOST_VARIABLES:
        raise InputError(f"it has more than the limit of {_MOST_VARIABLES:,} variables")
    names = tuple(map(str, variables))
    if len(set(names)) < len(names):
        raise InputError("two of its variables have names that are written alike")
    sizes, labels = zip(*map(_values, names, variables.values()), strict=True)
    if len(sizes) * max(sizes) > _MOST_SLOTS:
        raise InputError(f"variables × the most values of one may be at most {_MOST_SLOTS:,}")
    if not isinstance(parameters, Mapping):
        raise InputError('parameters must be a dict such as {"q": (0.5, 0.0, 1.0)}')
    return Outline(names, sizes, labels, tuple(map(_parameter, parameters, parameters.values())), lines)


def _values(name: str, given: Any) -> tuple[int, tuple[str, ...]]:
    ordered = isinstance(given, Iterable) and not isinstance(given, Set)
    size = int(given) if isinstance(given, Integral) else len(given) if hasattr(given, "__len__") else 0
    if not (ordered or isinstance(given, Integral)) or not 1 <= size <= _MOST_VALUES:
        wanted = f"a number of values from 1 to {_MOST_VALUES:,}, or a list of their labels"
        raise InputError(f"the variable {name} must be given {wanted}")
    labels = tuple(map(str, given)) if ordered else ()
    if len(set(labels)) < len(labels):
        raise InputError(f"two values of the variable {name} have the same label")
    return size, () if all(label == str(value) for value, label in enumerate(labels)) else labels


def _parameter(name: Any, given: Any) -> Parameter:
    about = "A parameter of your distribution."
    if isinstance(given, Real) and math.isfinite(given):
        return Parameter(str(name), type(given) if type(given) in (bool, int) else float, given, about)
    numbers = given if isinstance(given, tuple | list) and len(given) == 3 else (None,)
    if not all(isinstance(each, Real) for each in numbers) or not given[1] <= given[0] <= given[2]:
        raise InputError(f"the parameter {name} must be (default, least, most), with the default in between")
    kind = int if all(isinstance(each, Integral) for each in given) else float
    default, low, high = map(kind, given)
    slider = (low, high) if 0 < high - low < math.inf else None
    return Parameter(str(name), kind, default, about, low, high, slider, symbol=str(name))
