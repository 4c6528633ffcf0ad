"""What the faulty versions of Karp–Luby share."""

from tallyscope.engine.core.sampler import Kind
from tallyscope.engine.models.formulas.karp_luby import KarpLuby


class BrokenKarpLuby(KarpLuby):
    """Its rate of acceptance says nothing of the count."""

    kind = Kind.BROKEN

    def prepare(self) -> None:
        super().prepare()
        self.log_scale = self.least_acceptance = None
