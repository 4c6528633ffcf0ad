"""Whether a problem keeps its contract, tried on a few thousand states, or on all where they are few."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.candidates import (
    FEW_CANDIDATES,
    all_candidates,
    guesses,
    has_at_most,
    possible_among,
)
from tallyscope.engine.core.capabilities import HasStart, factors_of, listed_states_of, statistics_of
from tallyscope.engine.core.counts import format_log
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.local_moves import LocalMoves
from tallyscope.engine.core.problem import Problem, sum_terms
from tallyscope.engine.core.state_search import known_states

_TOLERANCE = 1e-6  # of a log weight, which allows for single precision
_WEIGHED_ALONE = 4
_WALKERS, _STEPS = 256, 12


class BrokenContract(InputError):
    """`function` is the one at fault, by its name in a user's file."""

    def __init__(self, function: str, fault: str):
        super().__init__(f"{function} {fault}")
        self.function = function


def check_problem(problem: Problem) -> None:
    """Raise BrokenContract, with a state that shows the fault, unless all that it offers agrees."""
    rng = np.random.default_rng(0)
    start = problem.known_state() if isinstance(problem, HasStart) else None
    if start is not None and not problem.is_possible(start[None])[0]:
        raise BrokenContract("start", f"returned {_text(start)}, for which log_weight is -inf")
    states = _probes(problem, rng)
    logs = checked_log_weights(problem.weigh(states), states)
    _check_repeats(problem, states, logs, rng)
    possible = states[logs > -np.inf]
    if len(possible):
        checked_statistics(statistics_of(problem, possible), possible)
    if factors := factors_of(problem):
        product = factors.log_weight(states) + sum_terms(problem.site_logs(), states)
        if (row := _first_difference(product, logs)) is not None:
            weights = f"a weight of {_weight(product[row])}, but log_weight gives it {_weight(logs[row])}"
            raise BrokenContract("factors", f"gives the state {_text(states[row])} {weights}")
    if (listed := listed_states_of(problem)) is not None:
        _check_list(problem, listed, possible, rng)


def checked_log_weights(given: Any, states: Array) -> Array:
    """A float for each state, which is never NaN or +inf."""
    logs = _one_number_each("log_weight", given, states)
    if logs.dtype == bool:
        raise BrokenContract("log_weight", "returned true or false; return np.where(possible, 0.0, -np.inf)")
    if not (sound := logs < np.inf).all():
        fault = f"returned {'NaN' if np.isnan(logs[~sound][0]) else '+inf'} for the state"
        raise BrokenContract(
            "log_weight", f"{fault} {_text(states[~sound][0])}; an impossible state gets -inf"
        )
    return logs.astype(float, copy=False)


def checked_statistics(given: Any, states: Array) -> dict[str, Array]:
    """A finite float for each state, under each name."""
    if not isinstance(given, Mapping):
        raise BrokenContract("statistics", f"must return a dict of arrays, not {type(given).__name__}")
    checked = {}
    for name, values in given.items():
        numbers = checked[str(name)] = _one_number_each("statistics", values, states, name).astype(float)
        if not (sound := np.isfinite(numbers)).all():
            fault = f"returned {numbers[~sound][0]} as the {name!r} of the state {_text(states[~sound][0])}"
            raise BrokenContract("statistics", fault)
    return checked


def _one_number_each(function: str, given: Any, states: Array, name: object = None) -> Array:
    try:
        numbers = np.asarray(given)
    except ValueError:  # ragged
        numbers = np.asarray(None)
    numeric = numbers.dtype.kind in "biuf"
    if numeric and numbers.shape == (len(states),):
        return numbers
    found = f"shape {numbers.shape}" if numeric else "None" if given is None else "something else"
    wanted = f"must return one number{'' if name is None else f' under {name!r}'} for each row of states"
    raise BrokenContract(function, f"{wanted}, but for shape {states.shape} it returned {found}")


def _probes(problem: Problem, rng: np.random.Generator) -> Array:
    """Guesses, and the states around some possible ones, since guesses alone may all be impossible."""
    if not problem.discrete:
        return np.asarray(problem.find_state(Budget())) + rng.normal(size=(_WALKERS, len(problem.variables)))
    if has_at_most(problem, FEW_CANDIDATES):
        return np.vstack(list(all_candidates(problem)))
    probes = [guesses(problem, rng)]
    known = known_states(problem, rng) if problem.is_opaque else problem.find_state(Budget())
    if known is not None and len(known):
        moves, walkers = LocalMoves(problem), rng.choice(np.atleast_2d(known), _WALKERS)
        for _ in range(_STEPS):
            proposals = moves.propose(walkers, rng)
            probes += [walkers, proposals[problem.in_range(proposals)]]
            walkers = rng.choice(possible_among(problem, np.vstack(probes[-2:])), _WALKERS)
    return np.vstack(probes)


def _check_repeats(problem: Problem, states: Array, logs: Array, rng: np.random.Generator) -> None:
    """In another order, and alone, which shows up a sum or a maximum that is taken over the batch."""
    alone = rng.permutation(np.flatnonzero(logs > -np.inf))[:_WEIGHED_ALONE, None]
    for rows in (rng.permutation(len(states))[: len(states) // 2 + 1], *alone):
        again = checked_log_weights(problem.weigh(states[rows]), states[rows])
        if (at := _first_difference(again, logs[rows])) is not None:
            fault = f"returned {logs[rows[at]]:.7g} and then {again[at]:.7g} for the state"
            rule = "it must not depend on chance, on earlier calls or on the other rows"
            raise BrokenContract("log_weight", f"{fault} {_text(states[rows[at]])}; {rule}")


def _check_list(problem: Problem, listed: Array, possible: Array, rng: np.random.Generator) -> None:
    terms = rng.integers(2**64, size=(len(problem.sizes), problem.width), dtype=np.uint64)
    prints = sum_terms(terms, listed)
    ranked = np.sort(prints)
    for repeated in ranked[1:][ranked[1:] == ranked[:-1]][:10]:
        first, second = listed[prints == repeated][:2]
        if (first == second).all():  # and not merely their fingerprints
            raise BrokenContract("states", f"lists {_text(first)} twice")
    sought = sum_terms(terms, possible)
    if len(missing := possible[ranked.searchsorted(sought) == ranked.searchsorted(sought, "right")]):
        weight = _weight(problem.weigh(missing[:1])[0])
        fault = f"leaves out {_text(missing[0])}, to which log_weight gives a weight of {weight}"
        raise BrokenContract("states", f"{fault}; list it, or make its log_weight -inf")


def _first_difference(one: Array, other: Array) -> int | None:
    return next(iter(np.flatnonzero(~np.isclose(one, other, _TOLERANCE, _TOLERANCE)).tolist()), None)


def _weight(log: float) -> str:
    return format_log(log, 7) if log > -np.inf else "0"


def _text(state: Array) -> str:
    return f"[{', '.join(f'{value:g}' for value in state[:30].tolist())}{', …' if len(state) > 30 else ''}]"
