"""One thing that is wrong with a sampler, in the problem's own terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.capabilities import clause_roles
from tallyscope.engine.core.cells import Cells, TreeCells
from tallyscope.engine.core.counts import listing, percent
from tallyscope.engine.core.problem import Problem

_MOST_MEMBERS = 8
_MOST_MENDS = 2000


class Fault(StrEnum):
    """The kinds of finding, by their names in JSON."""

    IMPOSSIBLE = "impossible"
    TOO_FREQUENT = "too-frequent"
    TOO_RARE = "too-rare"
    NEVER_SEEN = "never-seen"
    MARGINAL = "marginal"
    PAIR = "pair"
    CONJUNCTION = "conjunction"
    PARITY = "parity"
    WEIGHT = "weight"
    STATISTIC = "statistic"
    TREND = "trend"
    SHAPE = "shape"
    DEPENDENCE = "dependence"
    REPLAY = "replay"
    TOO_EVEN = "too-even"
    NEVER_REPEATS = "never-repeats"
    REPEATS_TOO_SOON = "repeats-too-soon"
    SLOW_MIXING = "slow-mixing"
    STUCK = "stuck"
    UNREACHABLE = "unreachable"
    STATIONARITY = "stationarity"
    DETAILED_BALANCE = "detailed-balance"


_JOINT = (Fault.PAIR, Fault.CONJUNCTION, Fault.PARITY)


@dataclass(frozen=True, eq=False)
class Finding:
    """Its place on the instance is a whole `state`, some `values`, or both."""

    kind: Fault
    title: str
    detail: str
    state: Array | None = None
    values: Mapping[int, int] = field(default_factory=dict)
    cell: int | None = None  # its bar in the histogram
    seen: float | None = None
    expected: float | None = None
    other_state: Array | None = None
    clauses: Mapping[int, str] = field(default_factory=dict)
    involved: tuple[int, ...] = ()  # variables that it concerns, whatever their values

    @property
    def variables(self) -> tuple[int, ...]:
        """All that it names."""
        return (*self.values, *self.involved)

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}{'' if self.detail.endswith('…') else '.'}"

    def as_json(self, problem: Problem) -> dict[str, Any]:
        """The finding as `check --json` prints it."""
        states = {"state": self.state, "other_state": self.other_state}
        known = {
            "kind": self.kind.value,
            "text": str(self),
            **{key: _plain(state) for key, state in states.items() if state is not None},
            "values": {problem.variables[v]: int(x) for v, x in self.values.items()} or None,
            "variables": [problem.variables[v] for v in self.variables] or None,
            "seen": self.seen,
            "expected": self.expected,
        }
        return {key: value for key, value in known.items() if value is not None}


def without_restatements(findings: list[Finding]) -> list[Finding]:
    """An error in some variables shows in every pair, conjunction or parity that includes them."""
    kept: list[Finding] = []
    for finding in findings:
        named = [each.variables for each in kept if each.variables and each.cell is None]
        implied = finding.kind in _JOINT and any(map(set(finding.variables).issuperset, named))
        if not implied and all(each.title != finding.title for each in kept):
            kept.append(finding)
    return kept


def _plain(state: Array) -> list[Any]:
    return [value if np.isfinite(value) else None for value in state.tolist()]


def impossible_finding(problem: Problem, title: str, state: Array) -> Finding:
    """It marks the clause that is broken, or else the variables of which any one could mend it."""
    finding = Finding(Fault.IMPOSSIBLE, title, str(problem.why_impossible(state)), state)
    if not problem.discrete or not problem.in_range(state[None])[0]:
        return finding
    state = state.astype(problem.dtype)
    if clauses := clause_roles(problem, state):
        return replace(finding, clauses=clauses)
    if len(state) * problem.width > _MOST_MENDS or not problem.cheap_weights:
        return finding
    variables, columns = np.divmod(np.arange(len(state) * problem.width), problem.width)
    mends = np.tile(state, (len(variables), 1))
    mends[np.arange(len(mends)), variables] = problem.values[columns]
    culprits = np.unique(variables[problem.log_weight(mends) > -np.inf]).tolist()
    return replace(finding, values={variable: int(state[variable]) for variable in culprits})


def values_finding(
    kind: Fault, problem: Problem, values: Mapping[int, int], seen: float, expected: float, due: str
) -> Finding:
    """Some values come up too often or too rarely. `due` says what their share should be."""
    title, detail = name_values(problem, values), f"in {percent(seen)} of samples; {due}"
    if _is_set(problem):
        title, detail = capitalised(f"{problem.noun}s with {title}"), detail.removeprefix("in ")
    return Finding(kind, title, detail, values=values, seen=seen, expected=expected)


def _is_set(problem: Problem) -> bool:
    """Whether its variables say that something is out or in."""
    has_values = problem.discrete and len(problem.sizes) and not problem.named_values
    return bool(has_values and problem.value_label(0, 1) == "in")


def name_state(problem: Problem, state: Array, telling: Mapping[int, int] | None = None) -> str:
    """Such as "tree {a–b, b–c}". A long state goes by the values in `telling`, which no other state has."""
    if _is_set(problem):
        members = [problem.variables[variable] for variable in np.flatnonzero(state)]
        if len(members) <= _MOST_MEMBERS or not telling:
            more = ["…"] if len(members) > _MOST_MEMBERS else []
            return f"{problem.noun} {{{', '.join(members[:_MOST_MEMBERS] + more)}}}"
    elif _has_named_values(problem, state):
        whole = dict(enumerate(state.tolist()))
        telling = telling if telling and len(whole) > _MOST_MEMBERS else whole
    elif not (text := problem.state_text(state)).endswith("…") or not telling:
        return f"{problem.noun} {text}"
    return f"the {problem.noun} with {name_values(problem, telling)}"


def _has_named_values(problem: Problem, state: Array) -> bool:
    """Whether they stand for things, such as partners, so that a bare row of them would say little."""
    if problem.named_values:
        return True
    values = enumerate(state[:_MOST_MEMBERS].tolist()) if problem.discrete and problem.width > 2 else ()
    return any(problem.value_label(variable, value) != str(value) for variable, value in values)


def name_cell(problem: Problem, cells: Cells, cell: int) -> str:
    """A histogram's bar in words: its state, or what its states share."""
    if not isinstance(cells, TreeCells):
        return f"{problem.noun}s with {cells.describe(cell)}"  # type: ignore[attr-defined]
    if cells.states is None:
        return f"{problem.noun}s with {name_values(problem, cells.fixed[cell])}"
    return name_state(problem, cells.states[cell], cells.fixed[cell])


def name_values(problem: Problem, values: Mapping[int, int]) -> str:
    """Words that can follow "with", such as "x1 = 0 and x2 = 1" or "a–b but no b–c or c–d"."""
    if not _is_set(problem):
        return listing([problem.describe_values({v: x}) for v, x in values.items()], _MOST_MEMBERS + 1)
    outside, inside = ([problem.variables[v] for v, x in values.items() if x == side] for side in (0, 1))
    *others, last = outside or [""]
    lacking = last and "no " + " or ".join(filter(None, [", ".join(others), last]))
    return " but ".join(filter(None, [listing(inside, _MOST_MEMBERS + 1), lacking]))


def capitalised(text: str) -> str:
    """Text with its first letter in capitals, and the rest unchanged."""
    return text[:1].upper() + text[1:]
