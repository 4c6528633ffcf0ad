"""The successive states of one Markov chain, judged by their averages rather than as independent samples."""

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.batch_means import Series
from tallyscope.engine.verdict.finding import Fault, Finding
from tallyscope.engine.verdict.verdict import Outcome, Verdict

_WORK_FOR_MOMENTS = 2.0
_MOST_DRAWS, _PIECES = 1 << 19, 32


class OneChain:
    """Its two statistics are the problem's own, and the log weight or else a fixed mix of the variables."""

    def __init__(self, truth: ExactSummary, stream: Stream):
        """The reference must be able to draw."""
        self._problem = problem = truth.reference.problem
        self._mix = stream.child(0).generator().standard_normal(len(problem.variables)).astype(np.float32)
        names = problem.statistic.name, "log weight" if problem.weighted else "a fixed mix of the variables"
        if truth.cells and truth.cells.states is not None:
            values, chances, error = self._measure(truth.cells.states), truth.cells.masses, 0.0
        else:
            size = int(np.clip(_WORK_FOR_MOMENTS / truth.reference.draw_work, 1000, _MOST_DRAWS)) // _PIECES
            values = np.hstack(
                [self._measure(truth.reference.draw(stream.child(1, k), size)) for k in range(_PIECES)]
            )
            error = 1 / values.shape[1]
            chances = np.full(values.shape[1], error)
        means = values @ chances
        variances = (values - means[:, None]) ** 2 @ chances
        self._series = {
            row: (names[row], Series(means[row], variances[row], error * variances[row]))
            for row in range(2)
            if variances[row] > 1e-12 * (1 + means[row] ** 2)
        }

    def _measure(self, states: Array) -> Array:
        problem = self._problem
        second = problem.log_weight(states) if problem.weighted else self._mix @ by_variable(states)
        return np.array([problem.measure(states)[1], second], np.float64)

    def add(self, states: Array) -> None:
        values = self._measure(states)
        for row, (_, series) in self._series.items():
            series.add(values[row])

    def judge(self) -> tuple[Verdict, list[Finding]]:
        averages = {name: series.average() for name, series in self._series.values()}
        if not averages:
            return Verdict(
                Outcome.UNDECIDED, "Not compared", "Neither statistic varies among the states."
            ), []
        if unmixed := [name for name, average in averages.items() if not average.mixed]:
            detail = "it changes too slowly for this many states to pin down its average"
            findings = [Finding(Fault.SLOW_MIXING, f"Slow mixing in {name}", detail) for name in unmixed]
            return Verdict(Outcome.UNDECIDED, "Too short or not mixed", "Run the chain for longer."), findings
        findings = [
            Finding(
                Fault.STATISTIC,
                f"The average of {name}",
                f"{each.mean:.5g}; exactly {each.exact:.5g}",
                seen=each.mean,
                expected=each.exact,
            )
            for name, each in averages.items()
            if each.off
        ]
        worth = min(each.effective_samples for each in averages.values())
        detail = f"By batch means, which are approximate. It is worth about {worth:,.0f} independent samples."
        if findings:
            return Verdict(Outcome.BIASED, "Biased or not mixed", detail), findings
        return Verdict(Outcome.NO_BIAS_FOUND, "No bias found", detail), []
