"""The lecture's ν: an easy distribution with a proven bound on μ/ν."""

from abc import ABC, abstractmethod

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.randomness import Stream


class Proposal(ABC):
    log_bound: float  # log μ(x) − log ν(x) is never above this
    trial_work: float  # nominal seconds to draw and weigh one state
    phrase: str = "from ν"  # completes "Drew x …"

    @abstractmethod
    def draw(self, stream: Stream, size: int) -> Array: ...

    @abstractmethod
    def log_density(self, states: Array) -> Array: ...


class Proposing(ABC):
    """A problem that brings its own ν, because drawing each variable from a table does not suit it."""

    @abstractmethod
    def proposal(self, bias: float) -> Proposal:
        """A bias above 0.5 leans towards higher values."""
