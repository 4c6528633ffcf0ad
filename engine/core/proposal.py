"""The lecture's ν: an easy distribution with a proven bound on μ/ν."""

from abc import ABC, abstractmethod

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.randomness import Stream


class Proposal(ABC):
    """A distribution ν to draw from, with `log_bound` at least log μ(x)/ν(x) for every x."""

    log_bound: float  # log μ(x) − log ν(x) is never above this
    trial_work: float  # nominal seconds to draw and weigh one state
    phrase: str = "from ν"  # completes "Drew x …"

    @abstractmethod
    def draw(self, stream: Stream, size: int) -> Array:
        """Independent states from ν."""

    @abstractmethod
    def log_density(self, states: Array) -> Array:
        """log ν of each state."""
