"""How a chain approaches its target from one start: by many replicas, and exactly where that is possible."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.chain import Chain, LocalChain
from tallyscope.engine.core.counts import listing, number, percent, plural
from tallyscope.engine.core.errors import InputError, NeedsReference, OutOfReach
from tallyscope.engine.core.fingerprints import fingerprints
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.studies.study import Result, Setting, registered
from tallyscope.engine.studies.transitions import (
    MOST_FOR_MIXING_TIME,
    MOST_STATES,
    Transitions,
    distances_from,
)
from tallyscope.engine.verdict.distance import noise_floor, total_variation

_USUAL_WORK = 1.0
_WORK_FOR_MATRIX = 10.0
_FEWEST_REPLICAS, _MOST_REPLICAS = 100, 20_000
_POINTS = 40
_MOST_BINS = 60
_MOST_SHOWN = 8
SMALLEST_GAP = 1e-9  # below this, rounding decides it


def gap_text(gap: float | None) -> str:
    """A spectral gap, with no figure that rounding decided."""
    return "out of reach" if gap is None else "under 10⁻⁹" if gap < SMALLEST_GAP else number(gap, 3)


@dataclass(frozen=True, eq=False)
class Spectrum(Result):
    """What the exact transition matrix says. `gap` is for the states that can be reached."""

    reached: int
    unreached: int | None  # None if there are some, but their number is not known
    unreached_mass: float
    unreached_examples: tuple[str, ...]
    drift: float  # how far one step moves the target, in total variation; 0 if it is stationary
    gap: float | None
    mixing_time: float | None  # from the worst start, to within 1/4

    def __str__(self) -> str:
        if self.drift > 1e-9:
            drift = number(self.drift, 2)
            return f"Wrong stationary distribution: one step moves the target a distance of {drift}."
        gap = gap_text(self.gap)
        if self.unreached != 0:
            some = "Some states" if self.unreached is None else plural(self.unreached, "state")
            examples = (
                f", such as {listing(list(self.unreached_examples[:2]))}" if self.unreached_examples else ""
            )
            return (
                f"It never mixes. {some}, with {percent(self.unreached_mass)} of the mass, cannot be reached"
                f"{examples}. Spectral gap 0; over the {plural(self.reached, 'state')} reached, {gap}."
            )
        text = f"Spectral gap {gap}, over {plural(self.reached, 'state')}."
        if self.mixing_time is None:
            return text
        steps = (
            plural(int(self.mixing_time), "step") if self.mixing_time < math.inf else "over 16 million steps"
        )
        return f"{text} From the worst start, total variation falls to 1/4 in {steps}."


@dataclass(frozen=True, eq=False)
class Mixing(Result):
    """One row for each of `steps`. Bars are the truth's cells, or else `bins` of the statistic."""

    start: Array
    replicas: int
    steps: Array
    counts: Array
    bins: Array | None
    chances: Array | None
    distances: Array | None  # of the replicas, over the cells
    floor: tuple[float, float, float] | None  # that distance for as many perfect samples: low, mean, high
    exact_distances: Array | None  # over all states
    exact_cell_distances: Array | None
    spectrum: Spectrum | None
    why_no_spectrum: str

    def __str__(self) -> str:
        if self.spectrum:
            return str(self.spectrum)
        exactly = f"There is no exact curve: {self.why_no_spectrum}."
        if self.distances is None or self.floor is None:
            return exactly
        settled = self.steps[self.distances <= self.floor[2]]
        if len(settled):
            return f"{self.replicas:,} copies show no gap after {plural(int(settled[0]), 'step')}. {exactly}"
        away = number(self.distances[-1], 2)
        return f"The copies are still {away} away after {self.steps[-1]:,} steps. {exactly}"


def explore(setting: Setting, chain: Chain, start: Array) -> tuple[Transitions, Array]:
    """The matrix, and each of its states' chance under the target."""
    if not isinstance(chain, LocalChain):
        raise OutOfReach("the chain is not local")
    if setting.truth is None:
        raise NeedsReference("it needs the exact reference")
    if math.log(MOST_STATES) < setting.truth.reference.log_support() < math.inf:
        raise OutOfReach(f"it has more than {MOST_STATES:,} states")
    moves = Transitions.explore(chain, start, setting.budget.limited(_WORK_FOR_MATRIX))
    return moves, np.exp(setting.problem.log_weight(moves.states) - setting.truth.count.log)


def _spectrum(
    setting: Setting, truth: ExactSummary, moves: Transitions, chances: Array
) -> tuple[Spectrum, int | None]:
    """With the slowest start, where that is known."""
    problem, reference, budget = setting.problem, truth.reference, setting.budget
    possible = int(np.count_nonzero(problem.log_weight(moves.states) > -np.inf))
    support, missing = reference.log_support(), max(0.0, 1 - float(chances.sum()))
    unreached = round(math.exp(support)) - possible if support < math.inf else None if missing > 1e-9 else 0
    examples: tuple[str, ...] = ()
    if unreached != 0 and reference.can_draw:
        drawn = np.unique(reference.draw(setting.stream.child(0), 1000), axis=0)
        beyond = drawn[~np.isin(fingerprints(drawn), fingerprints(moves.states))]
        examples = tuple(problem.state_text(state) for state in beyond[:_MOST_SHOWN])
    drift = moves.drift(chances)
    gap, time, slowest = None, None if unreached == 0 else math.inf, None
    with suppress(OutOfReach):
        gap = moves.spectral_gap(chances, budget)
    if len(chances) <= MOST_FOR_MIXING_TIME and unreached == 0 and drift <= 1e-9:
        time, slowest = moves.worst_start(chances, budget)
    return Spectrum(len(chances), unreached, missing * (unreached != 0), examples, drift, gap, time), slowest


def given_start(setting: Setting, chain: Chain, text: str) -> Array:
    """The state that the option `start` spells out, or else the chain's usual one."""
    if text in ("usual", "worst"):
        return chain.start
    words = text.replace(",", " ").split()
    if len(words) == 1 and len(chain.start) > 1:
        words = list(words[0].translate(str.maketrans("−-+", "001")))
    try:
        state = np.array([float(word) for word in words])
    except ValueError:
        raise InputError(f"start must be usual, worst or a state's values, not {text!r}") from None
    if len(state) != len(chain.start):
        raise InputError(
            f"start needs {len(chain.start):,} values, one for each variable, not {len(state):,}"
        )
    if fault := setting.problem.why_impossible(state):
        raise InputError(f"that start is impossible: {fault}")
    return state.astype(chain.start.dtype)


def _horizon(chain: Chain, moves: Transitions | None, spectrum: Spectrum | None) -> int:
    """Long enough to mix, if that takes only a moment to follow."""
    wanted = max(chain.steps, 100 * chain.sweep)
    if spectrum and spectrum.gap:
        wanted = math.ceil((5 + math.log(spectrum.reached) / 2) / spectrum.gap)
    step_work = max(5 * _FEWEST_REPLICAS * chain.step_work, moves.step_work if moves else 0)
    return max(10, min(wanted, int(_USUAL_WORK / step_work)))


@registered(
    "mixing",
    "Mixing",
    Parameter("start", str, "usual", "usual, worst (up to 2,048 states), or a state's values such as 0110."),
    Parameter("steps", int, None, "How far to follow the copies.", 1, 1e9),
    Parameter("replicas", int, None, "How many copies of the chain to run.", 1, 1e6, symbol="copies"),
)
def mixing(setting: Setting, start: str, steps: int | None, replicas: int | None) -> Mixing:
    """A chain's distance from its target against steps, with its spectral gap and mixing time."""
    problem, truth, chain = setting.problem, setting.truth, setting.chain()
    state, first = given_start(setting, chain, start), 0
    moves, spectrum, slowest, why_not = None, None, None, ""
    try:
        moves, chances = explore(setting, chain, state)
        spectrum, slowest = _spectrum(setting, setting.required_truth(), moves, chances)
    except OutOfReach as failure:
        why_not = str(failure)
    if start == "worst":
        if moves is None or slowest is None:
            raise InputError(
                f"the worst start needs a local chain that mixes, on up to {MOST_FOR_MIXING_TIME:,} states"
            )
        state, first = moves.states[slowest], slowest
    steps = steps or _horizon(chain, moves, spectrum)
    affordable = _USUAL_WORK / (chain.step_work * (steps + _POINTS * chain.sweep))
    replicas = replicas or int(np.clip(float(f"{affordable:.1g}"), _FEWEST_REPLICAS, _MOST_REPLICAS))
    require_memory(4 * replicas * state.nbytes)
    times = np.unique(np.rint(np.append(0, np.geomspace(1, steps, _POINTS))).astype(np.int64))

    cells, statistic = truth.cells if truth else None, problem.statistic
    width = -(-(statistic.high - statistic.low + 1) // _MOST_BINS)
    bins = None if cells else np.arange(statistic.low, statistic.high + 1, width)
    bars = len(cells.masses if cells else bins)  # type: ignore[arg-type]
    states, counts = np.tile(state, (replicas, 1)), []
    for moment, gap in enumerate(np.diff(times, prepend=0).tolist()):
        states = chain.walk(states, gap, setting.stream.child(1, moment))
        places = cells.locate(states) if cells else (problem.measure(states)[1] - statistic.low) // width
        counts.append(np.bincount(places, minlength=bars)[:bars])

    exact = exact_over_cells = None
    if moves:
        laws = moves.laws(first, times, setting.budget)
        exact = distances_from(chances, laws)
        if cells:
            places = cells.locate(moves.states)
            masses = (np.bincount(places, law, bars)[:bars] for law in laws)
            exact_over_cells = np.array([total_variation(each, cells.masses, 1) for each in masses])
    return Mixing(
        state.copy(),
        replicas,
        times,
        np.array(counts),
        bins,
        cells.masses.copy() if cells else None,
        np.array([total_variation(each, cells.masses, replicas) for each in counts]) if cells else None,
        noise_floor(cells.masses, float(replicas)) if cells else None,
        exact,
        exact_over_cells,
        spectrum,
        why_not,
    )
