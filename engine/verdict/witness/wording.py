"""The witness's guesses as findings, in the instance's terms."""

from typing import NamedTuple

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing, number, percent
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.verdict.batch_means import Moments
from tallyscope.engine.verdict.bias import trend
from tallyscope.engine.verdict.finding import Fault, Finding, capitalised, name_state, values_finding
from tallyscope.engine.verdict.witness.splits import Split
from tallyscope.engine.verdict.witness.target import ENERGY, Target

_MOST_NAMED = 8


class Share(NamedTuple):
    """An event's share of the samples, what it should be, and the latter in words."""

    seen: float
    expected: float
    due: str

    @classmethod
    def of(cls, split: Split, bar: int, seen: float, trusted: float) -> "Share":
        """The bar's exact mass is used if it is known, and otherwise its share of trusted samples."""
        expected = trusted if split.chances is None else float(split.chances[bar])
        return cls(seen, expected, split.target.due(percent(expected), split.chances is not None))

    def __str__(self) -> str:
        return f"in {percent(self.seen)} of samples; {self.due}"


def of_values(kind: Fault, problem: Problem, slots: Array, share: Share) -> Finding:
    """Some rows of (variable, value) all hold too often or too rarely."""
    return values_finding(kind, problem, dict(slots.tolist()), *share)


def of_parity(problem: Problem, slots: Array, odd: int, share: Share) -> Finding:
    """An odd, or an even, number of some rows of (variable, value) hold too often."""
    named = listing([problem.describe_values({v: x}) for v, x in slots.tolist()], _MOST_NAMED)
    title = f"An {'odd' if odd else 'even'} number of these hold: {named}"
    variables = tuple(dict.fromkeys(slots[:, 0].tolist()))
    return Finding(
        Fault.PARITY, title, str(share), seen=share.seen, expected=share.expected, involved=variables
    )


def of_state(problem: Problem, state: Array, share: Share) -> Finding:
    """One state is over-drawn."""
    title = capitalised(name_state(problem, state))
    return Finding(Fault.TOO_FREQUENT, title, str(share), state, seen=share.seen, expected=share.expected)


def moments_of(target: Target, name: str, trusted: Array) -> Moments:
    """A quantity's exact moments if they are known, or else those of its values in trusted samples."""
    if target.listed:
        return Moments.of_law(target.listed[0].quantities[name], target.listed[1])
    known = target.truth.statistic_mean if target.truth and name == target.problem.statistic.name else None
    return Moments.of_samples(trusted) if known is None else Moments(known, float(trusted.var()))


def of_mean(target: Target, name: str, seen: float, trusted: Array) -> Finding:
    """The mean of the energy or of a statistic is off. `trusted` holds its values in trusted samples."""
    problem, (mean, variance, error) = target.problem, moments_of(target, name, trusted)
    detail = f"mean {number(seen)}, {target.due(number(mean), not error)}"
    if name == ENERGY:
        title = f"Heavy {problem.noun}s come up too {'often' if seen < mean else 'rarely'}"
        if 0 < abs(seen - mean) < variance / 2:  # the mean energy falls with the power at this rate
            detail += (
                f", as if the weights were raised to the power {number(1 + (mean - seen) / variance, 3)}"
            )
        return Finding(Fault.WEIGHT, title, f"the energy has {detail}", seen=seen, expected=mean)
    if name == problem.statistic.name:
        return trend(name, seen > mean, detail, seen, mean)
    return Finding(Fault.STATISTIC, name, detail, seen=seen, expected=mean)


def of_quantity(target: Target, name: str, own: Array, trusted: Array, shifted: bool) -> Finding:
    """A quantity's mean is `shifted`, or else its histogram has the wrong shape."""
    if shifted:
        return of_mean(target, name, float(own.mean()), trusted)
    seen, expected = float(own.std()), moments_of(target, name, trusted).variance ** 0.5
    detail = f"standard deviation {number(seen, 3)}, {target.due(number(expected, 3), bool(target.listed))}"
    kind = Fault.WEIGHT if name == ENERGY else Fault.STATISTIC
    return Finding(kind, f"The histogram of {name} has the wrong shape", detail, seen=seen, expected=expected)
