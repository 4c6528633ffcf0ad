"""What the user's samplers share: they may be slow, fail or run out, and code needs permission."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import Block, Kind, Sampler, Trial
from tallyscope.engine.formats.samples.columns import Columns
from tallyscope.engine.samplers.external.renumbering import Renumbering
from tallyscope.engine.samplers.external.shuffling import Shuffler

WAIT = 0.03  # seconds for which a source waits before it lets its run attend to other things
ONE_CHAIN = Parameter(
    "chain", bool, False, "The samples are the successive states of one Markov chain.", symbol="one chain"
)

# Held apart from experiments, so that no saved file can grant it.
_allowed: set[tuple[str, str]] = set()


class SamplerFailed(InputError):
    """The user's sampler gave no usable samples. `traceback` covers their own code only."""

    traceback = ""

    @classmethod
    def described(cls, cause: str, line: int | None, traceback: str, file: str = "") -> "SamplerFailed":
        """From what another process said of its failure."""
        failure = cls(cause, line=line, file=file)
        failure.traceback = traceback
        return failure


class NeedsPermission(SamplerFailed):
    """The user has not allowed `code` to run."""

    def __init__(self, code: str):
        super().__init__(f"the experiment would run {code}; if you trust that, add --allow-code")
        self.code = code


def allow(sampler: str, code: str) -> None:
    """Record that the user has asked for this file or command to be run."""
    _allowed.add((sampler, code))


def require_permission(sampler: str, code: str) -> None:
    """Raise NeedsPermission unless the user has asked for this to be run."""
    if (sampler, code) not in _allowed:
        raise NeedsPermission(code)


class External(Sampler):
    """A sampler of the user's."""

    kind = Kind.APPROXIMATE
    rank = 200
    offered = False
    subject: ClassVar[str] = "file"  # the option that says what to run or read

    def __init__(
        self, problem: Problem, options: Mapping[str, Any], reference: Reference | None, budget: Budget
    ):
        self.given = options.get(self.subject, "")
        settings = {name: value for name, value in options.items() if name != self.subject}
        super().__init__(problem, settings, reference, budget)

    @classmethod
    def label(cls, options: Mapping[str, Any]) -> str:
        subject = options.get(cls.subject)
        return Path(subject).name if isinstance(subject, str) else getattr(subject, "__name__", cls.title)


def is_under_test(sampler: type[Sampler]) -> bool:
    """Whether the point of running it is to find its faults."""
    return issubclass(sampler, External) or sampler.kind is Kind.BROKEN


class Source(External):
    """Its samples come in pieces of any size, in an order that the seed fixes."""

    block_size = 1
    ordered = True  # the samples come in the order in which they were drawn
    weights_are_targets = False  # they have weights, which are in proportion to the states' own
    wanted = math.inf  # how many will be taken, where that is known
    columns: Columns | None = None  # how they were read, once some have been
    instance_title = ""  # the experiment's, which names the file that the instance first came from

    @property
    def one_chain(self) -> bool:
        """Whether the samples are the successive states of one Markov chain."""
        return bool(self.options.get(ONE_CHAIN.name))

    def note_order(self, shuffler: Shuffler) -> None:
        """Note what it has found out about the samples."""
        self.ordered &= shuffler.ordered
        self.weights_are_targets = shuffler.weights_are_targets

    @cached_property
    def renumbering(self) -> Renumbering:
        """What puts its values in the problem's numbering."""
        return Renumbering(self.problem)

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading its samples."""
        numbering = self.renumbering.chosen.title
        values = [f"The values were read as {numbering}."] if numbering else []
        return [*(self.columns.notes if self.columns else ()), *values]

    @abstractmethod
    def pieces(self, stream: Stream, follow: bool) -> Iterator[Array | None]:
        """None means "nothing yet". With `follow`, it waits for more at the end of a file."""

    def draw(self, stream: Stream) -> Block:
        raise InputError(f"{self.title.lower()} can be checked or watched, but not sampled from")

    def explain(self, stream: Stream, index: int) -> Trial:
        return Trial(self.draw(stream).samples[index], ())


def sample_text(problem: Problem, state: Array) -> str:
    """Like state_text, for a sample whose values may be anything."""
    if problem.discrete and problem.in_range(state[None])[0]:
        return problem.state_text(state.astype(problem.dtype))
    return " ".join(f"{value:g}" for value in state[:16].tolist()) + ("…" if len(state) > 16 else "")


def tell_sample(problem: Problem, state: Array, number: int) -> Trial | None:
    """None if the sample's values are such that it cannot be drawn."""
    if not problem.in_range(state[None])[0]:
        return None
    state, fault = state.astype(problem.dtype), problem.why_impossible(state)
    outcome = f"It is impossible: {fault}." if fault else "It is possible, and was tallied."
    return Trial(state, (f"Sample {number:,} is x = {sample_text(problem, state)}.", outcome))


class SampleReader:
    """Takes a source's samples a few at a time."""

    def __init__(self, source: Source, stream: Stream, follow: bool):
        self._pieces = source.renumbering.pieces(source.pieces(stream, follow), follow)
        self._name = source.given if isinstance(source.given, str) else ""
        self._held: Array = np.empty((0, 0))
        self.latest: Array | None = None
        self.ended = False

    def take(self, most: int) -> Array:
        """Up to so many samples, and none if they are not ready."""
        if not len(self._held):
            try:
                if (piece := next(self._pieces)) is not None:
                    self._held = piece
            except StopIteration:
                self.ended = True
            except SamplerFailed:
                raise
            except InputError as error:
                raise SamplerFailed(error.cause, line=error.line, file=self._name) from None
        taken, self._held = self._held[:most], self._held[most:]
        if len(taken):
            self.latest = taken[-1]
        return taken
