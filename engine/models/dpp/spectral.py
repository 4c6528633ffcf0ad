"""The spectral sampler of a DPP. It is exact; `projection` has its method and cost."""

from tallyscope.engine.core.counts import format_log, listing, plural
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Trial
from tallyscope.engine.models.dpp.dpp import Dpp
from tallyscope.engine.models.dpp.spectrum import Spectrum
from tallyscope.engine.samplers.exact import Exact


@SAMPLERS.add
class Spectral(Exact):
    """Exact samples: a random projection from the mixture, and then its items one by one."""

    name = "spectral"
    title = "Spectral"
    summary = "Takes some of the kernel's eigenvectors, then as many items, each unlike those before it."
    rank = 10
    reference: Spectrum

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Dpp) else "it needs a DPP's kernel"

    def draw(self, stream: Stream) -> Block:
        return Block(self.reference.projections.draw(stream, self.block_size, self.budget)[0].T)

    def explain(self, stream: Stream, index: int) -> Trial:
        problem, spectrum = self.problem, self.reference
        values, items = spectrum.projections.draw(stream, self.block_size, self.budget, index)
        state, names = values[:, index].copy(), listing([problem.variables[item] for item in items], 6)
        odds = (
            "each with chance λ/(1 + λ)"
            if spectrum.wanted is None
            else "with odds of their eigenvalues' product"
        )
        weight, total = format_log(problem.log_weight(state)[0]), format_log(spectrum.log_count)
        sentences = (
            f"Took {len(items):,} of {plural(len(spectrum.log_values), 'eigenvector')}, {odds}.",
            f"Chose {names}, each by how unlike the earlier ones it is."
            if items
            else "So no item was chosen.",
            f"The set's chance was det(L_S)/Z = {weight} / {total}.",
        )
        return Trial(state, sentences, variables=tuple(items))
