"""Where a convicted sampler's bias lies: trends first, then states, marginals, pairs and the statistic."""

from collections.abc import Iterator, Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.counts import number, percent
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.finding import Fault, Finding, capitalised, name_cell, values_finding
from tallyscope.engine.verdict.tally import Tally
from tallyscope.engine.verdict.views import CELLS, MARGINALS, PAIRS, STATISTIC, View

_MOST = {CELLS: 10, MARGINALS: 6, PAIRS: 4, STATISTIC: 3}
_LEADING = {CELLS: 3, MARGINALS: 2, PAIRS: 1, STATISTIC: 0}
_TREND_SIGMAS = 4.5
_TREND_SHARE = 0.6  # of the misfit, which a straight line must explain


def bias_findings(
    problem: Problem, truth: ExactSummary, tally: Tally, views: Mapping[str, View], flags: Mapping[str, Array]
) -> list[Finding]:
    """The findings from the flagged events, the most telling first."""
    found = (
        {CELLS: [_cell(problem, truth, views[CELLS], k) for k in _worst(views, CELLS, flags[CELLS])]}
        if CELLS in flags
        else {}
    )
    for name, kind in ((MARGINALS, Fault.MARGINAL), (PAIRS, Fault.PAIR), (STATISTIC, Fault.STATISTIC)):
        if name not in flags or not flags[name].any():
            continue
        view, flagged = views[name], flags[name]
        if name == PAIRS:
            flagged = flagged & _beyond_marginals(truth, tally)
        found[name] = [_event(problem, kind, view, event) for event in _worst(views, name, flagged)]
    # The worst of each view come before the rest of any.
    leading = [each for name, findings in found.items() for each in findings[: _LEADING[name]]]
    rest = [each for name, findings in found.items() for each in findings[_LEADING[name] :]]
    return [*_trends(problem, truth, views), *leading, *rest]


def _shares(view: View, event: int) -> tuple[float, float]:
    assert view.chances is not None
    return float(view.counts[event] / view.samples), float(view.chances[event])


def _worst(views: Mapping[str, View], name: str, flagged: Array) -> list[int]:
    """By the size of the error, since one missing state makes all the others slightly heavy."""
    view, events = views[name], np.flatnonzero(flagged)
    assert view.chances is not None
    errors = np.abs(view.counts[events] / view.samples - view.chances[events])
    return events[np.argsort(-errors, kind="stable")[: _MOST[name]]].tolist()


def _event(problem: Problem, kind: Fault, view: View, event: int) -> Finding:
    seen, exact = _shares(view, event)
    due = f"exactly {percent(exact)}"
    if kind is not Fault.STATISTIC:
        return values_finding(
            kind, problem, dict(view.events[event].reshape(-1, 2).tolist()), seen, exact, due
        )
    title = capitalised(f"{problem.noun}s where {_measure(problem.statistic.name)} is {view.events[event]}")
    return Finding(kind, title, f"{percent(seen)} of samples; {due}", seen=seen, expected=exact)


def _measure(name: str) -> str:
    """A statistic's name as a quantity: "the size", but "the number of fixed points"."""
    counted = any(word.endswith("s") and not word.endswith("'s") for word in name.split()[:2])
    return f"the {'number of ' if counted else ''}{name}"


def _cell(problem: Problem, truth: ExactSummary, view: View, cell: int) -> Finding:
    assert truth.cells
    seen, exact = _shares(view, cell)
    state = None if truth.cells.states is None else truth.cells.states[cell]
    fixed = truth.cells.fixed[cell] if isinstance(truth.cells, TreeCells) else {}
    title = name_cell(problem, truth.cells, cell)
    if not seen:
        kind, detail = (
            Fault.NEVER_SEEN,
            f"never seen, where about {exact * view.samples:,.0f} draws were due",
        )
    elif seen < exact:
        kind, detail = Fault.TOO_RARE, f"drawn {_rounded(1 - seen / exact)} too rarely"
    elif seen < 1.95 * exact:
        kind, detail = Fault.TOO_FREQUENT, f"drawn {_rounded(seen / exact - 1)} too often"
    else:
        kind, detail = Fault.TOO_FREQUENT, f"drawn {seen / exact:,.1f} times too often"
    return Finding(kind, capitalised(title), detail, state, fixed if state is None else {}, cell, seen, exact)


def _rounded(share: float) -> str:
    return f"{share:.0%}" if 0.03 <= share < 0.99 else percent(share)


def _beyond_marginals(truth: ExactSummary, tally: Tally) -> Array:
    """The pairs whose error is mostly in how the two go together, not in each one's own frequency."""
    pairs = truth.pairs
    assert pairs
    seen = tally.pair_counts / tally.pair_samples
    error = (seen - pairs.chances)[pairs.first, pairs.second]
    apart = np.outer(seen.diagonal(), seen.diagonal()) - np.outer(*[pairs.chances.diagonal()] * 2)
    return np.abs(error - apart[pairs.first, pairs.second]) > np.abs(error) / 2


def _trends(problem: Problem, truth: ExactSummary, views: Mapping[str, View]) -> Iterator[Finding]:
    statistic, cells = views[STATISTIC], views.get(CELLS)
    listed = truth.cells.states if truth.cells else None
    if statistic.chances is not None:
        # Over single states, where there are any, the line has more to explain.
        view, scores = (
            (cells, problem.measure(listed)[1])
            if cells and listed is not None
            else (statistic, statistic.events)
        )
        if rises := _slope(view, scores):
            seen, exact = (
                float(each @ statistic.events)
                for each in (statistic.counts / statistic.samples, statistic.chances)
            )
            yield trend(
                problem.statistic.name,
                rises > 0,
                f"mean {number(seen)}, exactly {number(exact)}",
                seen,
                exact,
            )
    if (
        cells
        and listed is not None
        and problem.weighted
        and (rises := _slope(cells, problem.log_weight(listed)))
    ):
        title = f"Heavy {problem.noun}s come up too {'often' if rises > 0 else 'rarely'}"
        yield Finding(
            Fault.TREND, title, f"the sampler {'exaggerates' if rises > 0 else 'flattens'} the weights"
        )


def trend(name: str, rises: bool, detail: str, seen: float, expected: float) -> Finding:
    """The finding that frequency grows or falls with a quantity."""
    title = f"Frequency {'grows' if rises else 'falls'} with {_measure(name)}"
    return Finding(Fault.TREND, title, detail, seen=seen, expected=expected)


def _slope(view: View, scores: Array) -> int:
    """The sign of the line through seen ÷ exact against the scores, or 0 if no line fits well."""
    assert view.chances is not None
    usable = view.chances * view.samples >= 1
    chances, scores = view.chances[usable], scores[usable].astype(np.float64)
    if len(chances) < 2 or np.ptp(scores) < 1e-9:
        return 0
    gaps, scores = view.counts[usable] / view.samples - chances, scores - scores @ chances / chances.sum()
    explained = view.samples * (gaps @ scores) ** 2 / (chances @ scores**2)
    misfit = view.samples * (gaps**2 / chances).sum() - (len(chances) - 2)
    return int(np.sign(gaps @ scores)) if explained > max(_TREND_SIGMAS**2, _TREND_SHARE * misfit) else 0
