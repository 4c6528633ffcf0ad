"""Decorators for compiled code.

numba's cache misses edits to a callee in another file, so each file's kernels are cached in a
folder named after its source and the sources of the kernels that it imports. A constant that
kernels share must therefore come from a file that also gives them a kernel.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("TALLYSCOPE_CACHE") or user_cache_path("tallyscope")) / "kernels"
_fingerprints: dict[str, str] = {}
_CACHE_FAILURES = (OSError, RuntimeError, EOFError, pickle.UnpicklingError)


class _DiskCache(NullCache):
    """numba's cache, opened on first use. One that cannot be read or written only costs a compilation."""

    def __init__(self, function: Callable[..., Any]):
        self._function, self._folder = function, _CACHE / _fingerprint(function)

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


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = _DiskCache(function)
    return compiled


def inline(function: Function) -> Function:
    """A piece of kernels, not callable from Python. It cannot allocate, and counts no references."""
    _fingerprint(function)
    flags = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **flags)(function)


def _fingerprint(function: Callable[..., Any]) -> str:
    module = function.__module__
    if module not in _fingerprints:
        compiled = (getattr(value, "py_func", None) for value in function.__globals__.values())
        imported = {_fingerprints.get(callee.__module__, "") for callee in compiled if callee}
        source = Path(function.__code__.co_filename).read_bytes()
        _fingerprints[module] = hashlib.sha256(source + "".join(sorted(imported)).encode()).hexdigest()[:16]
    return _fingerprints[module]


class _CompileWatch(event.Listener):
    depth = 0

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1


_watch = _CompileWatch()
event.register("numba:compile", _watch)


def is_compiling() -> bool:
    return _watch.depth > 0
