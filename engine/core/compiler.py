"""All that speaks to numba. Each function here makes one of the kinds of code in `kernels`."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic

from tallyscope.engine.core.kernels import cache_folder

compilations = 0  # under way


class CacheLocator:
    """Tells numba's cache where a kernel's machine code goes, through NUMBA_CACHE_LOCATOR_CLASSES."""

    def __init__(self, function: Callable[..., Any]):
        self._folder, self._line = cache_folder(function), function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "CacheLocator":
        """The locator for a kernel."""
        return cls(function)

    def ensure_cache_path(self) -> None:
        """Makes the cache's folder."""
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        """The cache's folder."""
        return str(self._folder)

    def get_source_stamp(self) -> str:
        """What changes when the cached code goes stale."""
        return self._folder.name

    def get_disambiguator(self) -> str:
        """What tells apart two kernels of one name."""
        return str(self._line)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def kernel(function: Callable[..., Any], cache: bool = True) -> Any:
    """A function that releases the GIL. A cache that cannot be written only costs a compilation."""
    # The setting is the whole process's, so it is put back for the sake of other users of numba.
    before, numba.config.CACHE_LOCATOR_CLASSES = (
        numba.config.CACHE_LOCATOR_CLASSES,
        f"{__name__}.CacheLocator",
    )
    try:
        cache = cache and _is_writable(cache_folder(function))
        return numba.njit(nogil=True, cache=cache, error_model="numpy", no_cfunc_wrapper=True)(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = before


def inline(function: Callable[..., Any]) -> Any:
    """A function that is copied into its callers, and counts no references to its arrays."""
    flags = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **flags)(function)


def instruction(function: Callable[..., Any]) -> Any:
    """A function that emits LLVM code."""
    return intrinsic(function)


class _CompileWatch(event.Listener):
    def on_start(self, _: object) -> None:
        global compilations
        compilations += 1

    def on_end(self, _: object) -> None:
        global compilations
        compilations -= 1


event.register("numba:compile", _CompileWatch())
