"""What each column of a table of samples is: a variable, a count, or something that cannot matter."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.samples.values import whole_counts
from tallyscope.engine.instances.edge_problem import EdgeProblem
from tallyscope.engine.instances.formula import Formula

_COUNT = re.compile(
    r"(n|num|number)?(of)?(counts?|occurr?ences?|multiplicity|copies|repeats|freq(uency)?|times|hits|shots)"
    r"|(n|num|number)(of)?samples|samplecount"
)
_WEIGHT = re.compile(r".*(weight|importance).*|(l|ln|log)?(w|wt|wgt)")
_LOGARITHM = re.compile(r".*(log(?!2|10)|ln).*|l(w|wt|wgt|weight)s?")
_DESCRIPTIVE = re.compile(
    r"unnamed|index|idx|id|i|no|nr|row|line|sample|draw|trial|run|batch|read|replica|chain|seed|thread"
    r"|steps?|sweeps?|iter(ation)?s?|t|(run|wall|cpu)?time(stamp)?|date|elapsed|duration|wall|cpu|s|ms|seconds"
    r"|e|energy|magneti[sz]ation|score|cost|lp|log|logp|likelihood|beta|temp(erature)?"
    r"|accept(ed)?|valid|break|fraction|notes?|comments?|label|name|sampler|method|number"
)
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Columns:
    """Where each variable is in a row of `size` cells, and what the user should know about that."""

    places: tuple[int, ...]  # −1 for a variable that is left to chance
    size: int
    count_at: int | None = None
    notes: tuple[str, ...] = ()
    # The columns may have been meant in another order, in which variable v has what was read as other[v].
    other_order: tuple[int, ...] | None = None
    other_order_advice: str = ""
    named: bool = False
    weights: str = ""  # the name of the column at `count_at`, if it holds importance weights and not counts

    def copies(self, cells: Array, lines: Array | None = None) -> Array:
        """From the column at `count_at`: counts as integers, or log weights as floats."""
        if not self.weights:
            return whole_counts(cells, lines)
        are_logs = _LOGARITHM.fullmatch(_letters(self.weights))
        for row in np.flatnonzero(~((cells < np.inf) & (cells >= (-np.inf if are_logs else 0))))[:1]:
            line = None if lines is None else int(lines[row])
            raise InputError(f"{cells[row]:g} cannot be in the column {self.weights!r}", line=line)
        return cells.astype(np.float64) if are_logs else log_of(cells)


def names_counts(name: str) -> bool:
    """Whether a column with this name says how often each row was drawn."""
    return bool(_COUNT.fullmatch(_letters(name)))


def _is_descriptive(name: str) -> bool:
    """Whether the name is made of words that cannot mean a count or a weight. An index has no name."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]
    return not name or (words not in ([], ["number"]) and all(map(_DESCRIPTIVE.fullmatch, words)))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def unnamed_columns(problem: Problem, size: int) -> Columns:
    """With no header: the problem's variables in order, or all of a projected formula's."""
    if (
        isinstance(problem.instance, Formula)
        and problem.instance.size > len(problem.variables)
        and size == problem.instance.size
    ):
        note = "With no header, the columns were taken as all the formula's variables, in order."
        return Columns(tuple((problem.instance.shown_numbers - 1).tolist()), size, notes=(note,))
    names, order = problem.variables, _natural_order(problem)
    return Columns(
        tuple(range(len(names))),
        len(names),
        notes=(f"With no header, the columns were taken in the order {_opening(names)}.",),
        other_order=None if order == sorted(order) else tuple(np.argsort(order).tolist()),
        other_order_advice=f"The samples fail with their columns in the order {_opening(names)}, but not in"
        f" the sorted order {_opening([names[v] for v in order])}. Name the columns to say which is meant.",
    )


def places_named(header: Sequence[str], problem: Problem) -> tuple[int, ...] | None:
    """Each variable's column, if the header names them all in one of the ways that people spell them."""
    if not 0 < len(problem.variables) <= len(header):
        return None
    for names, spelling in _spellings(problem):
        places = defaultdict(list)
        for place, cell in enumerate(header):
            places[spelling(cell)].append(place)
        found = tuple(places[name].pop(0) for name in names if places[name])
        if len(found) == len(names):
            return found
    return None


def named_columns(header: Sequence[str], problem: Problem, is_text: Callable[[int], bool]) -> Columns | None:
    """None unless it names every variable. A column that could change the verdict is used or refused."""
    size = len(header) - names_counts(header[-1])
    numbered = list(header[:size]) == [str(place) for place in range(size)]  # as pandas names an array's
    places = places_named(header, problem)
    if places is None:
        unnamed = unnamed_columns(problem, size) if numbered else None
        return replace(unnamed, size=size + 1, count_at=size) if unnamed and header[size:] else unnamed
    hidden = set()
    if isinstance(problem.instance, Formula) and problem.instance.size > len(problem.variables):
        for number in range(1, problem.instance.size + 1):
            hidden |= {problem.instance.name(number).casefold(), str(number)}
    count_at, weights, unused = None, "", []
    for place in sorted(set(range(len(header))) - set(places)):
        name, word = header[place], _letters(header[place])
        if name.casefold() in hidden:
            continue
        if name.startswith("_"):
            unused.append(name)
        elif _WEIGHT.fullmatch(word) and not re.search("log(2|10)", word) and count_at is None:
            count_at, weights = place, name
        elif names_counts(name) and count_at is None:
            count_at = place
        elif _is_descriptive(name) or is_text(place):
            unused.append(name)
        else:
            raise InputError(
                f"the column {name!r} is no variable, and could be counts or weights; call it count"
                f" if it says how often each row was drawn, weight or log_weight if it holds importance"
                f" weights, or _{name} to leave it out"
            )
    meaning = "holds importance weights" if weights else "says how often each row was drawn"
    notes = [] if count_at is None else [f"The column {header[count_at]!r} {meaning}."]
    if any(unused):
        notes.append(f"Columns that were not used: {listing([repr(name) for name in unused if name])}.")
    in_doubt = numbered and len(places) == size and list(places) != sorted(places)
    return Columns(
        places,
        len(header),
        count_at,
        tuple(notes),
        tuple(np.argsort(places).tolist()) if in_doubt else None,
        "The samples fail if the header 0, 1, … names the variables, but not if it only numbers columns"
        f" that are in the order {_opening(problem.variables)}. Rename the columns if that is meant.",
        named=True,
        weights=weights,
    )


def _spellings(problem: Problem) -> Iterator[tuple[Sequence[object], Callable[[str], object]]]:
    """The variables' keys, and how to make a cell's: the strictest first."""
    names = problem.variables
    yield names, str
    if len(set(folded := [name.casefold() for name in names])) == len(names):
        yield folded, str.casefold
    if isinstance(problem.instance, Formula):
        yield problem.instance.shown_numbers.tolist(), _number_in
    elif all(name.isdecimal() for name in names):
        yield [_number_in(name) for name in names], _number_in
    either_way = isinstance(problem, EdgeProblem) and not problem.shape.directed

    def words(name: str) -> object:
        found = re.findall(r"[^\W_]+", name.casefold())
        half = len(found) // 2 if either_way else 0
        return tuple(sorted([tuple(found[:half]), tuple(found[half:])]))

    if len(set(loose := [words(name) for name in names])) == len(names):
        yield loose, words


def _number_in(name: str) -> int | None:
    """Of 3, v3, node_3 or s[3]."""
    found = re.fullmatch(r"(?:[^\W\d]+[ .\[]?)?(\d{1,9})\]?", name)
    return int(found[1]) if found else None


def _natural_order(problem: Problem) -> list[int]:
    """The variables by name, with 2 before 10."""

    def key(name: str) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]

    keys: list[list[str]] | list[list[list[str]]]
    if isinstance(problem, EdgeProblem):
        keys = [[key(end) for end in edge] for edge in problem.edges]
        keys = keys if problem.shape.directed else [sorted(ends) for ends in keys]
    else:
        keys = [key(name) for name in problem.variables]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _opening(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_SHOWN], "…"] if len(names) > _NAMES_SHOWN else names)
