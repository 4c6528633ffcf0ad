"""The verdict, in words. It never calls a sampler correct."""

from dataclasses import dataclass
from enum import StrEnum

from tallyscope.engine.base.arrays import log_of
from tallyscope.engine.base.counts import format_log, plural
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.judge import Judge
from tallyscope.engine.run.tally import Tally
from tallyscope.engine.run.truth import Truth
from tallyscope.engine.run.views import CELLS, MARGINALS
from tallyscope.engine.stats.distance import total_variation, total_variation_bound


class Outcome(StrEnum):
    NO_BIAS_FOUND = "no-bias-found"
    BIASED = "biased"
    DEPENDENT = "dependent"
    INVALID_SAMPLES = "invalid-samples"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    headline: str
    detail: str
    tv_upper: float | None = None  # over the cells, at 99%

    @property
    def is_fault(self) -> bool:
        return self.outcome not in (Outcome.NO_BIAS_FOUND, Outcome.UNDECIDED)


@dataclass(frozen=True)
class ChainEvidence:
    """A chain's fixed-start replicas may just be unmixed. Only replicas from exact starts can convict it."""

    steps: int
    from_exact_starts: Judge | None


def reach_verdict(
    problem: Problem, truth: Truth | None, tally: Tally, judge: Judge, chain: ChainEvidence | None = None
) -> Verdict:
    if tally.impossible:
        number, state = tally.first_impossible[0]
        detail = (
            f"{tally.impossible:,} of {tally.samples:,}. Sample {number:,}: {problem.why_impossible(state)}."
        )
        return Verdict(Outcome.INVALID_SAMPLES, "Impossible samples", detail)
    if truth and truth.count.is_zero:
        return Verdict(Outcome.UNDECIDED, "No solutions", "There is no distribution to compare with.")
    if not tally.samples:
        return Verdict(Outcome.UNDECIDED, "No samples yet", "The verdict begins with the first sample.")
    if truth is None or not judge.flags:
        return Verdict(
            Outcome.UNDECIDED, "Not compared", "Every sample is possible. Bias needs the exact reference."
        )
    bound = None
    if truth.cells:
        seen = total_variation(tally.cell_counts, truth.cells.masses, tally.samples)
        bound = total_variation_bound(seen, tally.samples)
    if chain and chain.from_exact_starts and (replicas := chain.from_exact_starts.convicted_at):
        detail = f"Replicas that start from exact samples drift away. Shown after {replicas:,}."
        return Verdict(Outcome.BIASED, "Wrong stationary distribution", detail, bound)
    if judge.convicted_at is None:
        return Verdict(Outcome.NO_BIAS_FOUND, "No bias found", _reassurance(truth, bound), bound)
    if chain:
        cause = "Replicas from exact starts show no bias." if chain.from_exact_starts else "Or it is biased."
        headline = f"Not mixed after {plural(chain.steps, 'step')}"
        return Verdict(Outcome.UNDECIDED, headline, f"{cause} Try more steps.", bound)
    detail = f"Shown after {plural(judge.convicted_at, 'sample')}. {_flags_sentence(problem, truth, judge)}"
    return Verdict(Outcome.BIASED, "Biased", detail.strip(), bound)


def _reassurance(truth: Truth, bound: float | None) -> str:
    if bound is None or truth.cells is None:
        return "Only the marginals could be compared."
    size = len(truth.cells.masses)
    over = (
        f"these {plural(size, 'cell')}" if truth.cells.states is None else f"all {plural(size, 'solution')}"
    )
    # Rounded up, so that it stays a bound.
    return (
        f"Total variation over {over} is at most {format_log(float(log_of(min(1, bound * 1.005))), 3)} (99%)"
    )


def _flags_sentence(problem: Problem, truth: Truth, judge: Judge) -> str:
    cell = problem.noun if truth.cells and truth.cells.states is not None else "cell"
    for view, noun in ((CELLS, cell), (MARGINALS, "marginal")):
        if view in judge.flags and (off := int(judge.flags[view].sum())):
            return f"{off:,} of {plural(len(judge.flags[view]), noun)} {'is' if off == 1 else 'are'} off."
    return ""
