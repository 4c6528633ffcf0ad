"""A stand-in for a batch of states, which follows how a weight function combines the variables.

Probes cannot show that a function treats no rare state specially, but its arithmetic can. The stand-in
refuses to become a plain array or a truth value, so nothing that depends on the states gets out of sight.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tallyscope.engine.core.arrays import Array

_REARRANGING = {
    *("__getitem__", "copy", "reshape", "ravel", "squeeze", "transpose", "swapaxes", "roll", "flip"),
    *("concatenate", "stack", "hstack", "column_stack"),
}
_ADDING = {"add", "subtract", "negative", "positive"}
_SUMMING = {"sum", "mean", "cumsum", "count_nonzero"}
_CONTRACTING = {"matmul", "dot", "inner", "einsum", "tensordot"}


class Traced(NDArrayOperatorsMixin):
    """Each entry reads at most `reach` variables, and is a sum of terms that each read at most `degree`."""

    def __init__(self, values: Array, degree: float = 1, reach: float = 1, allowed: Any = None):
        self.entries, self.degree, self.reach = values, min(degree, reach), reach
        self.allowed = allowed  # a number or a Traced, if each entry is either that or −inf
        self.spilt: list[float] = []  # degrees of what went into plain arrays; one list for the whole trace
        self.shape, self.ndim, self.dtype = values.shape, values.ndim, values.dtype

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError("a traced array cannot be read")

    def __bool__(self) -> bool:
        raise TypeError("a traced array cannot be read")

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, key: Any) -> "Traced":
        name = "__getitem__" if next(_traced_in(key), None) is None else "lookup"
        return _apply(name, np.ndarray.__getitem__, self, key)

    def __getattr__(self, name: str) -> Any:
        if name == "T":
            return self.transpose()
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(_apply, name, getattr(np.ndarray, name), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> "Traced":
        (out,) = keywords.pop("out", (None,))
        plain = method == "__call__" and not keywords
        name, elementwise = ufunc.__name__ if plain else method, plain and not ufunc.signature
        result = _apply(name, getattr(ufunc, method), *inputs, elementwise=elementwise, **keywords)
        # `total += term` rebinds its name to the result, but the array may have other names too.
        if isinstance(out, Traced):
            vars(out).update(vars(result))
            return out
        if out is not None and out.dtype != bool:
            self.spilt.append(result.degree)
        return result

    def __array_function__(self, function: Any, _: Any, inputs: Any, keywords: Any) -> "Traced":
        return _apply(function.__name__, function, *inputs, **keywords)


def _apply(
    name: str, function: Callable[..., Any], *inputs: Any, elementwise: bool = False, **keywords: Any
) -> Traced:
    result = function(*_plain(inputs), **{key: _plain(each) for key, each in keywords.items()})
    if not isinstance(result, np.ndarray | np.generic) or "out" in keywords:
        raise TypeError(f"{name} cannot be followed")
    traced = _result(name, inputs, list(keywords.values()), np.asarray(result), elementwise)
    traced.spilt = next(_traced_in([inputs, *keywords.values()])).spilt
    return traced


def _result(
    name: str, inputs: tuple[Any, ...], options: list[Any], values: Array, elementwise: bool
) -> Traced:
    traced = list(_traced_in(inputs))
    degrees, reaches = [each.degree for each in traced], [each.reach for each in traced]
    if next(_traced_in(options), None) is not None:
        return Traced(values, math.inf, math.inf)
    if name in _REARRANGING:
        return Traced(values, max(degrees), max(reaches))
    reach = sum(reaches) if elementwise or name in ("where", "astype") else math.inf
    # Truth values add up by “or”, which is not linear.
    degree = math.inf if values.dtype == bool else _degree(name, inputs, degrees, values)
    finite = [each for each in inputs[1:] if not (np.isscalar(each) and each == -np.inf)]
    constrains = name == "where" and len(inputs) == 3 and len(finite) == 1
    return Traced(values, degree, reach, finite[0] if constrains else None)


def _degree(name: str, inputs: tuple[Any, ...], degrees: list[float], result: Array) -> float:
    first, last = inputs[0], inputs[-1]
    if name == "count_nonzero":
        return float(first.reach)
    if name in _ADDING | _SUMMING or (name == "astype" and result.dtype.kind == "f"):
        return max(degrees)
    if name in {"multiply", *_CONTRACTING} or (name == "divide" and not isinstance(last, Traced)):
        return sum(degrees)
    squared = name == "square" or (name == "power" and np.isscalar(last) and last == 2)
    return 2 * degrees[0] if squared else math.inf


def _traced_in(given: Any) -> Iterator[Traced]:
    if isinstance(given, Traced):
        yield given
    elif isinstance(given, tuple | list):
        for each in given:
            yield from _traced_in(each)


def _plain(given: Any) -> Any:
    if isinstance(given, Traced):
        return given.entries
    return type(given)(map(_plain, given)) if isinstance(given, tuple | list) else given
