"""The ways in which a job ends without an answer."""

from collections.abc import Iterable
from difflib import get_close_matches

OUT_OF_MEMORY = "the computer's memory ran out"


class InputError(ValueError):
    """The user's input cannot be used. The message names the file, line and cause."""

    def __init__(self, cause: str, *, line: int | None = None, column: int | None = None, file: str = ""):
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.column = column
        self.file = file

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, (self.line and f"line {self.line}") or ""]))
        return f"{place}: {self.cause}" if place else self.cause


class UnknownName(InputError):
    """No model, sampler or variable has this name."""


class NoSolutions(InputError):
    """There is nothing to sample."""

    def __init__(self) -> None:
        super().__init__("the problem has no solutions, so there is nothing to sample")


class OutOfReach(Exception):
    """The answer needs more time or memory than is allowed. `partial` is whatever was reached."""

    def __init__(self, reason: str, partial: object = None):
        super().__init__(reason)
        self.partial = partial


class TooLong(OutOfReach):
    """The job ran out of its allowance of work, so a larger one might do."""


class NeedsReference(OutOfReach):
    """A sampler or method cannot start without the exact reference."""


class Cancelled(Exception):
    """Nobody wants the answer any more."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> UnknownName:
    """The error for a name that is none of the known ones, which it lists."""
    names = list(known)
    if len(names) > 60:
        names = [*dict.fromkeys(get_close_matches(str(name), names[:5000]) + names[:8]), "…"]
    return UnknownName(f"unknown {kind} {name!r}; known: {', '.join(names) or 'none'}")
