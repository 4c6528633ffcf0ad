"""What a problem may offer beyond its variables and weight. Each protocol says what it makes possible.

A model has a capability by having its methods, and inherits nothing from here.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.proposal import Proposal
from tallyscope.engine.core.shown_matrix import ShownMatrix


@runtime_checkable
class HasFactors(Protocol):
    """Gives variable elimination, single-site chains, annealing and certain bounds."""

    def factors(self) -> Factors | None:
        """The weight, apart from site_logs, as a product of small tables, if it is one."""


@runtime_checkable
class HasEncoding(Protocol):
    """Gives the counting search, a possible state from a SAT solver, and export as DIMACS."""

    def encoding(self) -> Encoding | None:
        """The possible states as a CNF, pins aside, if site_logs gives the whole weight of each."""


@runtime_checkable
class HasNegation(Protocol):
    """Gives the counting search, on the states that are impossible."""

    def negation(self) -> Encoding:
        """The CNF whose solutions are the other assignments."""


@runtime_checkable
class HasProposal(Protocol):
    """Gives rejection sampling, where drawing each variable from a table would not suit."""

    def proposal(self, bias: float) -> Proposal:
        """The lecture's ν. A bias above 0.5 leans towards higher values."""


@runtime_checkable
class HasMatrix(Protocol):
    """Gives the Matrix tab."""

    def shown_matrix(self) -> ShownMatrix | None:
        """The matrix whose determinant is the count, if there is one."""


@runtime_checkable
class HasClauses(Protocol):
    """Lets a trial or a finding point at a clause, and tests 64 states a word."""

    @property
    def packed_work(self) -> float:
        """Nominal seconds to draw and test one packed state."""

    def satisfied(self, bits: Array) -> Array:
        """Which of some packed states satisfy the formula, packed too."""

    def clause_roles(self, state: Array) -> dict[int, str]:
        """The clause that decides whether the state is a solution, if any does, and a word for its part."""


@runtime_checkable
class HasPackedMeasure(Protocol):
    """Lets samples be tallied without being unpacked."""

    def measure_packed(self, bits: Array) -> tuple[Array, Array] | None:
        """Problem.measure for states packed 64 to a word, or None where that is no quicker."""


@runtime_checkable
class HasIdleVariables(Protocol):
    """Keeps the histogram from being split on variables that say nothing."""

    def idle_variables(self) -> Array:
        """Which variables take no part in any constraint or interaction."""


@runtime_checkable
class HasSiteCaution(Protocol):
    """Lets a single-site chain be the default sampler, where it is known to be irreducible."""

    def single_site_caution(self) -> str | None:
        """Why changing one variable at a time may not reach every state, or None if it always does."""


@runtime_checkable
class HasKnownModes(Protocol):
    """Decides whether an approximate count can be the default, where the model knows best."""

    def may_hide_modes(self) -> bool | None:
        """Whether its chains and proposals could miss a heavy mode, or None if the tables must decide."""


@runtime_checkable
class HasCubes(Protocol):
    """Gives single-site chains to a formula."""

    def deciding_cubes(self) -> tuple[Rows, bool] | None:
        """Conjunctions of the codes 2 × variable + value, and whether one must hold, or else none may.

        None if a state's own variables do not decide whether it is a solution.
        """


@runtime_checkable
class HasTwoSpins(Protocol):
    """Gives single-site chains their quickest kernel."""

    def two_spins(self) -> tuple[Rows, Array] | None:
        """Each vertex's neighbours, and the symmetric 2 × 2 table of log weights, if every edge has it."""


@runtime_checkable
class HasFarStates(Protocol):
    """Gives a chain's opposed starts, where constant states and pins cannot."""

    def far_states(self) -> Array:
        """Possible states that lie far apart."""


@runtime_checkable
class HasStatistics(Protocol):
    """Gives a histogram, a test and findings to further numbers than `statistic`, each in its own name."""

    def statistics(self, states: Array) -> Mapping[str, Array]:
        """A finite float for each of some possible states, under the same names for every batch."""


@runtime_checkable
class HasListedStates(Protocol):
    """Gives enumeration where the possible states are few among the candidates."""

    def listed_states(self) -> Array | None:
        """Distinct states that include every possible one, pins aside, if there is such a list."""


@runtime_checkable
class HasStart(Protocol):
    """Gives chains a start, where a possible state is hard to find by chance."""

    def known_state(self) -> Array | None:
        """A possible state, pins aside, if one is known."""


class TrialCost(NamedTuple):
    """A rejecting sampler's rough chance of acceptance, and nominal seconds for a trial."""

    acceptance: float
    trial_work: float


@runtime_checkable
class HasForecasts(Protocol):
    """Lets `count` choose the quickest method."""

    def trial_costs(self) -> Mapping[str, TrialCost]:
        """By the sampler's name. It decides only how soon the answer comes, never how sound it is."""

    def exact_allowance(self) -> float:
        """Nominal seconds that the exact answer is worth, before an estimate is made instead."""


MAY_BE_REDUCIBLE = "changing one variable at a time may not reach every state"


def factors_of(problem: object) -> Factors | None:
    """The problem's factors, if it has any."""
    return problem.factors() if isinstance(problem, HasFactors) else None


def encoding_of(problem: object) -> Encoding | None:
    """The problem's CNF, if it has one."""
    return problem.encoding() if isinstance(problem, HasEncoding) else None


def statistics_of(problem: object, states: Array) -> Mapping[str, Array]:
    """The problem's further statistics, if it has any. An empty batch gives their names."""
    return problem.statistics(states) if isinstance(problem, HasStatistics) else {}


def listed_states_of(problem: object) -> Array | None:
    """The problem's own list of states, if it has one."""
    return problem.listed_states() if isinstance(problem, HasListedStates) else None


def clause_roles(problem: object, state: Array) -> dict[int, str]:
    """The clauses to point at for this state, if the problem has clauses."""
    return problem.clause_roles(state) if isinstance(problem, HasClauses) else {}
