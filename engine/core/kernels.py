"""Decorators for compiled code. numba is imported only when some is first called, so that a window is
painted, and bad input refused, a third of a second sooner.

numba's cache misses edits to a callee in another file, so each file's kernels are cached in a
folder named after its source and the sources of the kernels that it imports. A constant that
kernels share must therefore come from a file that also gives them a kernel.
"""

import hashlib
import os
import pickle
import shutil
import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("TALLYSCOPE_CACHE") or user_cache_path("tallyscope")) / "kernels"
_COMPILER = "tallyscope.engine.core.compiler"
_fingerprints: dict[str, str] = {}
_handing_over = threading.RLock()


class _Deferred:
    """Stands for a compiled function until it is called, or one that calls it is."""

    def __init__(self, function: Callable[..., Any], kind: str):
        self.function, self._kind = function, kind
        self._compiled: Any = None
        _fingerprint(function)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return (self._compiled or self.compiled())(*arguments)
        except (OSError, EOFError, pickle.UnpicklingError):  # a damaged cache or a full disk
            shutil.rmtree(cache_folder(self.function), ignore_errors=True)
            self._compiled = import_module(_COMPILER).kernel(self._linked(), cache=False)
            return self._compiled(*arguments)

    def compiled(self) -> Any:
        with _handing_over:
            if self._compiled is None:
                self._compiled = getattr(import_module(_COMPILER), self._kind)(self._linked())
        return self._compiled

    def _linked(self) -> Callable[..., Any]:
        """A copy of the function, whose globals name the compiled forms of the kernels that it calls."""
        function, names = self.function, dict(self.function.__globals__)
        for name in function.__code__.co_names:
            if isinstance(names.get(name), _Deferred):
                names[name] = names[name].compiled()
        return update_wrapper(FunctionType(function.__code__, names, None, function.__defaults__), function)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    return _Deferred(function, "kernel")  # type: ignore[return-value]


def inline(function: Function) -> Function:
    """A piece of kernels, not callable from Python. It cannot allocate, and counts no references."""
    return _Deferred(function, "inline")  # type: ignore[return-value]


def instruction(function: Callable[..., Any]) -> Any:
    """A piece of kernels that is written in LLVM's terms: what numba calls an intrinsic."""
    return _Deferred(function, "instruction")


def _fingerprint(function: Callable[..., Any]) -> str:
    module = function.__module__
    if module not in _fingerprints:
        callees = (each.function for each in function.__globals__.values() if isinstance(each, _Deferred))
        imported = "".join(sorted({_fingerprints[callee.__module__] for callee in callees}))
        source = Path(function.__code__.co_filename).read_bytes()
        _fingerprints[module] = hashlib.sha256(source + (module + imported).encode()).hexdigest()[:16]
    return _fingerprints[module]


def cache_folder(function: Callable[..., Any]) -> Path:
    """Where the machine code of this function's file is kept."""
    return _CACHE / _fingerprint(function)


def is_cached(module: str) -> bool:
    """Whether any kernel of this imported module has been compiled before."""
    return (_CACHE / _fingerprints[module]).exists()


def is_compiling() -> bool:
    """Whether some thread is waiting for the compiler."""
    return getattr(sys.modules.get(_COMPILER), "compilations", 0) > 0
