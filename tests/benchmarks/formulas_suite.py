"""Public formulas, counted in process beside pyganak and pyapproxmc. They live beside the project.

Both sides start from the clauses in memory, and are timed by the processor.
"""

import math
import re
import time
from pathlib import Path

from measuring import isolated, seconds

from tallyscope.engine.core.capabilities import encoding_of

SHARED = Path(__file__).resolve().parents[3] / "shared"
ESTIMATED = ("blasted_case141.cnf.xz", "blasted_case1_b14_even3.cnf.xz")  # which pyganak does not finish
_EPSILON, _DELTA = 0.8, 0.2  # pyapproxmc's defaults
_TIMES_THE_PEER, _ALWAYS_ALLOWED = 3, 0.2


def _timed(job, runs):
    """(seconds, result) of the last run."""
    for _ in range(runs):
        started = time.process_time()
        result = job()
    return time.process_time() - started, result


def _ours(path, seed):
    from tallyscope.engine import count, load

    method, problem = "auto" if path.name in ESTIMATED else "exact", load(path)
    return _timed(
        lambda: count(problem, method, epsilon=_EPSILON, delta=_DELTA, seed=seed, threads=1).log10, 2
    )


def _as_cnf(path):
    """(variables, clauses, counted variables, weights, total). A DNF is the total less its negation."""
    from tallyscope.engine import load
    from tallyscope.engine.models.formulas.dnf import Dnf

    problem = load(path)
    encoding = problem.negation() if isinstance(problem, Dnf) else encoding_of(problem)
    table = [[math.exp(log) for log in row] for row in problem.site_logs().tolist()]
    weights = dict(zip(encoding.literals.ravel().tolist(), (x for row in table for x in row), strict=True))
    total = math.prod(map(sum, table)) if isinstance(problem, Dnf) else None
    shown = None if encoding.determined else list(range(1, len(table) + 1))
    return encoding.size, list(encoding.clauses.lists()), shown, weights if problem.weighted else {}, total


def _ganak(variables, clauses, shown, weights, total):
    import pyganak

    def job():
        counter = pyganak.WeightedCounter() if weights else pyganak.Counter()
        counter.new_vars(variables)
        counter.add_clauses(clauses)
        for literal, weight in weights.items():
            counter.set_lit_weight(literal, weight)
        if shown:
            counter.set_sampling_set(shown)
        found = counter.count() if total is None else total - counter.count()
        return math.log10(found) if found else None

    return _timed(job, 1)


def _approxmc(variables, clauses, shown, weights, total):
    import pyapproxmc

    def job():
        counter = pyapproxmc.Counter(epsilon=_EPSILON, delta=_DELTA)
        counter.add_clauses(clauses)
        cell, xors = counter.count(shown)
        return math.log10(cell << xors)

    return _timed(job, 1)


def rows(seed, only):
    yield "Formula", "Tallyscope", "Peer", "Allowed", "Answers"
    paths, totals = sorted([*SHARED.glob("corpus/?nf/*"), *SHARED.glob("reach/cnf/*")]), [0.0, 0.0]
    for path in (path for path in paths if re.search(only, str(path.relative_to(SHARED)))):
        peer, slack = (_approxmc, 2 * math.log10(1 + _EPSILON)) if path.name in ESTIMATED else (_ganak, 1e-8)
        (spent, answer), memory = isolated(_ours, path, seed)
        (peer_spent, peer_answer), peer_memory = isolated(peer, *_as_cnf(path))
        if peer is _ganak:
            totals = [totals[0] + spent, totals[1] + peer_spent]
        allowed = _TIMES_THE_PEER * peer_spent + _ALWAYS_ALLOWED
        agree = answer == peer_answer or (answer and peer_answer and abs(answer - peer_answer) < slack)
        yield (
            path.name,
            f"{seconds(spent)}, {memory:.0f} MB",
            f"{'pyganak' if peer is _ganak else 'pyapproxmc'}: {seconds(peer_spent)}, {peer_memory:.0f} MB",
            seconds(allowed) + ", missed" * (spent > allowed),
            "agree" if agree else "DIFFER",
        )
    yield "All exact counts", *map(seconds, totals), seconds(totals[1] / 2), ""
