"""A few long runs of a chain: their traces, autocorrelation and effective sample size.

These are diagnostics and no guarantee: they follow one quantity, and miss a mode that no run visits.
R-hat is over the runs' halves, and the autocorrelations, found by FFT, are summed by the initial monotone
sequence rule.
"""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.studies.study import Result, Setting, registered

_RUNS = 4
_USUAL_WORK = 1.0
_MOST_DISAGREEMENT = 1.1


@dataclass(frozen=True, eq=False)
class Trace(Result):
    """`values` is runs × sweeps, from the start on. The rest describes the values that were kept."""

    quantity: str
    values: Array
    steps_a_sweep: int
    burn_in: int
    thin: int
    kept: int
    mean: float
    exact_mean: float | None
    autocorrelation: Array  # by lag, in kept values; empty if the quantity never changed
    effective_size: float
    disagreement: float  # R-hat: the spread over all runs, as a multiple of that within one

    def __str__(self) -> str:
        if not len(self.autocorrelation):
            return f"The trace of {self.quantity} is flat, so it says nothing about mixing."
        size = f"{self.kept:,} values are worth about {self.effective_size:,.0f} independent ones"
        if self.disagreement > _MOST_DISAGREEMENT:
            return f"Not mixed: runs from different starts disagree. {size}."
        return f"{size}: one in every {self.thin * self.kept / self.effective_size:,.1f} sweeps."


def autocorrelation(values: Array) -> tuple[Array, float, float]:
    """Of runs × values: (autocorrelation by lag, effective sample size, R-hat).

    Variance is taken over all the runs' halves together (Gelman and others, Bayesian Data Analysis),
    so a run that is stuck in its own mode stays correlated, however lively it looks alone.
    """
    length = values.shape[1] // 2
    halves = np.concatenate([values[:, :length], values[:, -length:]])
    if np.ptp(halves) <= 1e-12 * np.abs(halves).max():
        return np.empty(0), math.nan, math.nan
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(axis=0) / length
    within = covariances[0]
    overall = within + halves.mean(axis=1).var(ddof=1)
    correlations = 1 - (within - covariances) / overall
    # Geyer's rule: sums of neighbouring pairs are positive and falling, until noise takes over.
    pairs = np.minimum.accumulate(correlations[: length - length % 2].reshape(-1, 2).sum(axis=1))
    time = max(2 * float(pairs[pairs > 0].sum()) - 1, 1.0)
    return correlations, halves.size / time, math.sqrt(overall / within) if within else math.inf


def _scattered_starts(setting: Setting, chain: Chain) -> Array:
    """The chain's own start, states of one value throughout, and then exact samples if there are any."""
    problem, truth, starts = setting.problem, setting.truth, [chain.start]
    for value in problem.values[:_RUNS].tolist() if problem.discrete else ():
        state = np.full_like(chain.start, value)
        state[list(problem.pins)] = list(problem.pins.values())
        if problem.log_weight(state)[0] > -np.inf and (state != chain.start).any():
            starts.append(state)
    if truth and truth.reference.can_draw:
        starts += list(truth.reference.draw(setting.stream.child(0), _RUNS))
    return np.array((starts * _RUNS)[:_RUNS])


@registered(
    "trace",
    "Trace",
    Parameter("quantity", str, "statistic", "The number to follow.", choices=("statistic", "log weight")),
    Parameter("sweeps", int, None, "The length of each run.", 20, 1e6),
    Parameter("burn_in", int, None, "Sweeps to discard; by default a tenth.", 0, 1e6, symbol="burn-in"),
    Parameter("thin", int, 1, "Keep one sweep in so many.", 1, 1e6),
)
def trace(setting: Setting, quantity: str, sweeps: int | None, burn_in: int | None, thin: int) -> Trace:
    """Four runs of a chain from scattered starts, with autocorrelation and effective sample size."""
    problem, chain = setting.problem, setting.chain()
    sweeps = sweeps or int(np.clip(_USUAL_WORK / (_RUNS * chain.sweep * chain.step_work), 20, 2000))
    burn_in = sweeps // 10 if burn_in is None else burn_in
    if len(range(burn_in, sweeps, thin)) < 8:
        raise InputError(f"that burn-in and thinning keep fewer than 8 of the {sweeps:,} sweeps")
    states, by_statistic = _scattered_starts(setting, chain), quantity == "statistic"
    values, waiting = [], []
    for sweep in range(sweeps):
        waiting.append(states)
        if len(waiting) * states.size > 1e6 or sweep == sweeps - 1:
            batch, waiting = np.concatenate(waiting), []
            values.append(problem.measure(batch)[1] if by_statistic else problem.log_weight(batch))
        states = chain.walk(states, chain.sweep, setting.stream.child(1, sweep))
    series = np.concatenate(values).reshape(sweeps, _RUNS).T.astype(np.float64)
    if not np.isfinite(series).all():
        raise InputError("the chain reached an impossible state, which has no log weight")
    kept = series[:, burn_in::thin]
    return Trace(
        problem.statistic.name if by_statistic else quantity,
        series,
        chain.sweep,
        burn_in,
        thin,
        kept.size,
        float(kept.mean()),
        setting.truth.statistic_mean if setting.truth and by_statistic else None,
        *autocorrelation(kept),
    )
