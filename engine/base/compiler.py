"""All that speaks to numba. Each function here makes one of the kinds of code in `kernels`."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

_CACHE_FAILURES = (OSError, RuntimeError, EOFError, pickle.UnpicklingError)
compilations = 0  # under way


class _DiskCache(NullCache):
    """numba's cache, opened on first use. One that cannot be read or written only costs a compilation."""

    def __init__(self, function: Callable[..., Any], folder: Path):
        self._function, self._folder = function, folder

    @cached_property
    def _files(self) -> Any:
        # The folder is a global setting. numba's compiler lock is held here, so no other thread sees it.
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
        try:
            return FunctionCache(self._function)
        finally:
            numba.config.CACHE_DIR = before

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own method first imports its whole compiler, a third of a second that loading can skip.
        rtsys.initialize(context)
        with suppress(*_CACHE_FAILURES):
            return self._files._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(*_CACHE_FAILURES):
            self._files.save_overload(signature, compiled)


def kernel(function: Callable[..., Any], folder: Path) -> Any:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = _DiskCache(function, folder)
    return compiled


def inline(function: Callable[..., Any], _: Path) -> Any:
    flags = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **flags)(function)


def instruction(function: Callable[..., Any], _: Path) -> Any:
    return intrinsic(function)


class _CompileWatch(event.Listener):
    def on_start(self, _: object) -> None:
        global compilations
        compilations += 1

    def on_end(self, _: object) -> None:
        global compilations
        compilations -= 1


event.register("numba:compile", _CompileWatch())
