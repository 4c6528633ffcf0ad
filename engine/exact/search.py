"""The routes that compile a CNF to a circuit, by a search whose cost follows the formula's structure.

The search is exhaustive DPLL with component caching and clause learning. It is exact, unless two
components share a hash (see `components`). It takes exponential time at worst, and far less where the
formula falls apart into small components.
"""

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import HasNegation, encoding_of
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.circuit import CircuitReference
from tallyscope.engine.exact.clause_tables import by_tables
from tallyscope.engine.exact.compilation import Compilation
from tallyscope.engine.exact.complement import complement
from tallyscope.engine.exact.completion import Completion
from tallyscope.engine.exact.dense_passes import ENTRY_WORK
from tallyscope.engine.exact.long_clauses import has_long_clause, negated, shortened
from tallyscope.engine.exact.simplification import on_support
from tallyscope.engine.exact.support import SupportReference
from tallyscope.engine.exact.xor_solver import HAS_XOR_SOLVER

_METHOD = "a compiled circuit"
_TURNS_FOR_TABLES = 4
_WORTH_HIDING = 0.8  # of the variables, at most, are in a support that is searched in place of all


@route("search", rank=50)
def compile_encoding(problem: Problem, budget: Budget) -> Reference | None:
    """If two turns do not finish, it turns to an independent support or to tables, where those would help."""
    encoding = encoding_of(problem)
    if encoding is None:
        return None
    logs = problem.site_logs()
    encoding = shortened(encoding).restricted(logs)
    whole = Compilation(encoding, budget)
    circuit = whole.take_turn() or whole.take_turn()
    if not circuit and encoding.is_boolean and HAS_XOR_SOLVER:
        smaller = on_support(whole.encoding, (logs == 0).all(axis=1), whole.next_turn, budget)
        if smaller.named.sum() < _WORTH_HIDING * len(logs):
            part = CircuitReference(problem, Compilation(smaller, budget).finish(), _METHOD, budget)
            return SupportReference(
                part, Completion(encoding, smaller.literals[:, 1] > 0, budget), whole, budget
            )
    while not circuit:
        work = _TURNS_FOR_TABLES * whole.next_turn
        if whole.table_size * ENTRY_WORK < work and (
            dense := by_tables(problem, whole.encoding, work, budget)
        ):
            return dense
        circuit = whole.take_turn()
    return CircuitReference(problem, circuit, _METHOD, budget)


@route("negated search", rank=50)
def compile_negation(problem: Problem, budget: Budget) -> Reference | None:
    """A DNF's circuit is the complement of its negation's. Nothing is subtracted, so nothing cancels."""
    if not isinstance(problem, HasNegation):
        return None
    negation = problem.negation()
    if has_long_clause(negation):  # a circuit that branches on gates has no simple complement
        circuit = Compilation(negated(negation), budget).finish()
    else:
        circuit = complement(Compilation(negation, budget).finish(), len(problem.sizes), budget)
    return CircuitReference(problem, circuit, _METHOD, budget)
