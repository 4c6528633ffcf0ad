"""Whether one series of independent samples has the target's law: by fixed views, and by the witness."""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.capabilities import HasStatistics
from tallyscope.engine.core.intervals import chance_interval, drift_bound
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.bias import bias_findings
from tallyscope.engine.verdict.bias_test import BiasTest
from tallyscope.engine.verdict.distance import SHARE_OF_LOWER_BOUND, total_variation, total_variation_lower
from tallyscope.engine.verdict.finding import Fault, Finding, without_restatements
from tallyscope.engine.verdict.tally import Tally
from tallyscope.engine.verdict.views import MARGINALS, REPEATS, WITNESS, View, Views
from tallyscope.engine.verdict.witness.target import Target
from tallyscope.engine.verdict.witness.witness import Witness


class LawTest:
    """`tv_lower` is a 99% lower bound on the samples' total variation from the target, or 0."""

    def __init__(self, problem: Problem, truth: ExactSummary | None):
        self.problem, self.truth = problem, truth
        self.tally, self.bias_test, self._views = Tally(problem, truth), BiasTest(), Views(problem, truth)
        self.witness: Witness | None = None
        self.tv_lower = 0.0

    def call_witness(self, sampler: Sampler, stream: Stream, doubted: bool) -> None:
        """A sampler that is not in doubt gets one only for the histograms of further statistics."""
        wanted = doubted or (self.truth and isinstance(self.problem, HasStatistics))
        if wanted and (target := Target.find(sampler, self.truth, stream.child(0))):
            self.witness = Witness(target, stream.child(1), searching=doubted)

    def count(self, samples: Array) -> tuple[Array, Array]:
        """Returns the possible ones, and the statistic of each."""
        states, statistic = self.tally.add(samples)
        if self.witness:
            self.witness.add(states)
        return states, statistic

    def weigh_bias(self, repeats: float | None = None) -> None:
        """At a checkpoint. `repeats` is the log e-value for too many of those."""
        tally, bounds = self.tally, [self.tv_lower]
        others = {} if repeats is None else {REPEATS: np.array([repeats])}
        if self.witness:
            others[WITNESS] = self.witness.evidence()
            bounds.append(self.witness.tv_lower)
        self.bias_test.weigh(self._views.of(tally), others)
        if tally.impossible:
            bounds.append(
                chance_interval(float(tally.impossible), float(tally.samples), SHARE_OF_LOWER_BOUND)[0]
            )
        if tally.impossible or self.bias_test.convicted_at:
            if self.truth and (cells := self.truth.cells):
                seen = total_variation(tally.cell_counts, cells.masses, tally.samples)
                bounds.append(total_variation_lower(seen, tally.samples, len(cells.masses)))
            self.tv_lower = max(bounds)

    def views(self) -> dict[str, View]:
        """The fixed ones and the witness's. Trusted samples stand in for marginals that are not known."""
        views, witness = self._views.of(self.tally), self.witness
        if witness and isinstance(witness.trusted_values, np.ndarray) and MARGINALS in views:
            shares = witness.trusted_values.ravel()[self._views.slots] / witness.trusted_samples
            views[MARGINALS] = replace(views[MARGINALS], chances=shares, source=witness.target.source)
        return views | (witness.views() if witness else {})

    def largest_error(self, view: View) -> float:
        """A 99% upper bound on how far any one of the view's chances is off."""
        assert view.chances is not None
        alpha = 0.01 / len(view.counts) / (2 if view.source else 1)
        most = np.abs(view.counts / view.samples - view.chances).max() + drift_bound(view.samples, alpha) / 2
        if view.source and self.witness:
            most += drift_bound(self.witness.trusted_samples, alpha) / 2 + self.witness.target.tolerance
        return float(most)

    def bias_findings(self, views: dict[str, View]) -> list[Finding]:
        """Those of the fixed views, and those of the witness that say something more."""
        flags = self.bias_test.flags
        fixed = bias_findings(self.problem, self.truth, self.tally, views, flags) if self.truth else []
        learned = self.witness.findings() if self.witness else []
        is_small = self.truth and self.truth.cells and self.truth.cells.states is not None
        # One fault moves many figures. The likeliest cause is what the witness has won most on.
        leading = [] if is_small else learned[:1] + [each for each in learned if not each.variables]
        if self.problem.is_opaque:  # its author has said which numbers matter
            leading = [each for each in learned if each.kind in (Fault.TREND, Fault.STATISTIC)] + leading
        latest = {each.title: each for each in fixed}
        rest = fixed + learned if is_small else sorted(fixed + learned, key=_breadth)
        return without_restatements([latest.get(each.title, each) for each in leading] + rest)


def _breadth(finding: Finding) -> tuple[bool, float]:
    """Groups of states come last, since nearly any fault moves them."""
    return finding.cell is not None, len(finding.variables) or math.inf
