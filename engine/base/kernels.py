"""Decorators for compiled code.

numba's cache misses edits to a callee in another file, so each file's kernels are cached in a
folder named after its source and the sources of the kernels that it imports. A constant that
kernels share must therefore come from a file that also gives them a kernel.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("TALLYSCOPE_CACHE") or user_cache_path("tallyscope")) / "kernels"
_fingerprints: dict[str, str] = {}
_cache_setting = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    fingerprint = _fingerprint(function)
    with _cache_setting:
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE / fingerprint)
        try:
            return numba.njit(nogil=True, cache=True, error_model="numpy")(function)
        finally:
            numba.config.CACHE_DIR = before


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
