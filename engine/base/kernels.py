"""Decorators for compiled code. numba is imported only when some is first called, so that a window is
painted, and bad input refused, a third of a second sooner.

numba's cache misses edits to a callee in another file, so each file's kernels are cached in a
folder named after its source and the sources of the kernels that it imports. A constant that
kernels share must therefore come from a file that also gives them a kernel.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("TALLYSCOPE_CACHE") or user_cache_path("tallyscope")) / "kernels"
_COMPILER = "tallyscope.engine.base.compiler"
_fingerprints: dict[str, str] = {}
_handing_over = threading.RLock()


class _Deferred:
    """Stands for a compiled function until it is called, or one that calls it is."""

    def __init__(self, function: Callable[..., Any], kind: str):
        self.function, self.folder = function, _CACHE / _fingerprint(function)
        self._kind, self._compiled = kind, None

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.compiled())(*arguments)

    def compiled(self) -> Any:
        with _handing_over:
            if self._compiled is None:
                from tallyscope.engine.base import compiler

                names = self.function.__globals__
                for name in self.function.__code__.co_names:
                    if isinstance(names.get(name), _Deferred):
                        names[name] = names[name].compiled()
                self._compiled = getattr(compiler, self._kind)(self.function, self.folder)
        return self._compiled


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
        values = function.__globals__.values()
        callees = (
            each.function if isinstance(each, _Deferred) else getattr(each, "py_func", None)
            for each in values
        )
        imported = {_fingerprints.get(callee.__module__, "") for callee in callees if callee}
        source = Path(function.__code__.co_filename).read_bytes()
        _fingerprints[module] = hashlib.sha256(source + "".join(sorted(imported)).encode()).hexdigest()[:16]
    return _fingerprints[module]


def is_cached(module: str) -> bool:
    """Whether any kernel of this imported module has been compiled before."""
    return (_CACHE / _fingerprints[module]).exists()


def is_compiling() -> bool:
    return getattr(sys.modules.get(_COMPILER), "compilations", 0) > 0
