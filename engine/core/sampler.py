"""What a sampler is: numbered blocks of trials, each of which it can explain."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.bits import kept_states, unpack
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, NeedsReference, NoSolutions
from tallyscope.engine.core.moves import Moves
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.registry import Registry

_WORK_A_BLOCK = 2e-3


class Kind(Enum):
    """What a sampler promises about its output."""

    EXACT = "exact and independent"
    APPROXIMATE = "approximate"
    CHAIN = "Markov chain"
    BROKEN = "deliberately faulty"


class Block:
    """Consecutive trials. The samples are built only if somebody asks, since counting needs none."""

    def __init__(self, samples: Array | Callable[[], Array], accepted: Array | None = None):
        """`accepted` has a flag for each trial, and `samples` a row for each accepted one."""
        self._samples = samples
        self.accepted = accepted
        self.packed: tuple[Array, Array] | None = None

    @classmethod
    def of_bits(cls, bits: Array, keep: Array, trials: int) -> "Block":
        """From packed trials, and the packed flags of those accepted."""
        block = cls(lambda: kept_states(bits, keep), unpack(keep, trials))
        block.packed = bits, keep
        return block

    @property
    def samples(self) -> Array:
        """The accepted states, in order. They are built when first asked for."""
        if callable(self._samples):
            self._samples = self._samples()
        return self._samples

    def accepted_before(self, trial: int) -> int:
        """How many of the trials before this one were accepted."""
        return trial if self.accepted is None else int(np.count_nonzero(self.accepted[:trial]))

    def samples_between(self, first: int, last: int) -> Array:
        """The states accepted from trial `first` up to, but not including, `last`."""
        return self.samples[self.accepted_before(first) : self.accepted_before(last)]


@dataclass(frozen=True, eq=False)
class Trial:
    """One trial, or one update of a chain, told in sentences. The last one gives the outcome."""

    state: Array
    sentences: tuple[str, ...]
    accepted: bool | None = None  # None where nothing can be rejected
    clauses: Mapping[int, str] = field(default_factory=dict)  # the part that a clause played
    variables: tuple[int, ...] = ()  # those to point at
    details: object = None  # for a drawing of this sampler's own
    moves: Moves | None = None  # how it came to its state

    def __post_init__(self) -> None:
        # A state that is cut short can end a sentence.
        object.__setattr__(self, "sentences", tuple(each.replace("….", "…") for each in self.sentences))


class Sampler(ABC):
    """A way to draw states. A block's trials depend only on its stream, so threads change nothing."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    kind: ClassVar[Kind]
    rank: ClassVar[int]  # of those that fit, the lowest is the default
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    needs_reference: ClassVar[bool] = False
    couples_all_starts: ClassVar[bool] = False  # a draw ends only once chains from every start have met
    offered: ClassVar[bool] = True  # if not, it is chosen by naming a file or command

    block_size: int  # from the problem and options alone, so that a seed always gives the same trials
    log_scale: float | None = None  # where count = P[accept] × exp(log_scale)
    least_acceptance: float | None = None  # a proven lower bound on P[accept]
    tolerance: float | None = None  # a proven bound on total variation, if it is not exact
    caught_up = False  # it has no more samples for now
    can_grow = False  # samples that are added to its file can be taken as they come

    def __init__(
        self, problem: Problem, options: Mapping[str, Any], reference: Reference | None, budget: Budget
    ):
        if reason := self.why_not(problem):
            raise InputError(f"the sampler {self.name} does not fit this problem: {reason}")
        if self.needs_reference and reference is None:
            raise NeedsReference(f"the sampler {self.name} needs the exact reference")
        self.problem, self.reference, self.budget = problem, reference, budget
        self.options = resolve(self.parameters, options, self.name)
        self.prepare()

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        """What this sampler needs and the problem lacks, or None if it fits."""
        return None

    @classmethod
    def caution(cls, problem: Problem, reference: Reference | None) -> str | None:
        """Why it may never reach some states. A sampler with a caution is the last choice of default."""
        return None

    @classmethod
    def is_worthwhile(cls, problem: Problem) -> bool:
        """If not, any other sampler is the better default on this problem."""
        return True

    @classmethod
    def label(cls, options: Mapping[str, Any]) -> str:
        """What a run of it with these options is called."""
        return cls.title

    @property
    def output(self) -> str:
        """What it printed, or how its first lines were read."""
        return ""

    def close(self) -> None:  # noqa: B027
        """End any child process."""

    @abstractmethod
    def prepare(self) -> None:
        """Set `block_size` and build tables. Raise NoSolutions rather than ever hang."""

    @abstractmethod
    def draw(self, stream: Stream) -> Block:
        """One block. Several threads may call this at once."""

    @abstractmethod
    def explain(self, stream: Stream, index: int) -> Trial:
        """Rerun the block with a trace, and tell one of its trials."""

    def pinned(self, values: Mapping[int, int]) -> Self:
        """The same sampler on the conditioned problem."""
        reference = self.reference.pin(values) if self.needs_reference and self.reference else None
        return type(self)(self.problem.pin_at(values), self.options, reference, self.budget)

    def some_state(self) -> Array:
        """Any possible state, such as a chain could start from."""
        state = self.problem.find_state(self.budget)
        if state is None:
            raise NoSolutions
        return state


SAMPLERS: Registry[type[Sampler]] = Registry(
    "sampler", "tallyscope.engine.samplers", "tallyscope.engine.estimators.reductions"
)


def samplers_for(problem: Problem) -> list[type[Sampler]]:
    """The samplers that fit a problem, in order of rank."""
    return [sampler for sampler in SAMPLERS if sampler.offered and sampler.why_not(problem) is None]


def default_samplers(
    problem: Problem, has_reference: bool, kinds: tuple[Kind, ...] = ()
) -> Iterator[type[Sampler]]:
    """The best sampler, of the given kinds if there are any, and then those to try if it cannot start.

    One with a caution is among them only where it is all that can be had, or the other choice is futile.
    """
    cautioned, futile, found = [], [], False
    for sampler in samplers_for(problem):
        wanted = sampler.kind in kinds if kinds else sampler.kind is not Kind.BROKEN
        if wanted and (has_reference or not sampler.needs_reference):
            if not sampler.is_worthwhile(problem):
                futile.append(sampler)
            elif sampler.caution(problem, None):
                cautioned.append(sampler)
            else:
                found = True
                yield sampler
    if cautioned and (futile or problem.is_opaque):
        yield cautioned[0]
    elif futile and not found:
        yield futile[0]
    elif not found:
        raise NeedsReference("no suitable sampler can run without the exact reference")


def default_sampler(problem: Problem, has_reference: bool, kinds: tuple[Kind, ...] = ()) -> type[Sampler]:
    """The first of `default_samplers`."""
    return next(default_samplers(problem, has_reference, kinds))


def block_size_for(trial_work: float, least: int = 1) -> int:
    """A power of two that takes a few milliseconds, given one trial's nominal seconds."""
    return int(np.clip(2 ** np.floor(np.log2(_WORK_A_BLOCK / trial_work)), least, 1 << 16))
