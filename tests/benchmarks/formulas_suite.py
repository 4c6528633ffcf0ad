"""Public formulas, counted exactly in process, beside pyganak. They live beside the project."""

import math
import re
from pathlib import Path

from measuring import best_time, isolated, seconds

from tallyscope.engine.core.capabilities import encoding_of

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
_TIMES_PYGANAK, _ALWAYS_ALLOWED = 3, 0.1


def _ours(path):
    from tallyscope.engine import count, load

    return best_time(lambda: count(load(path), "exact").log10)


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

    return best_time(job)


def rows(seed, only):
    yield "Formula", "Tallyscope", "pyganak", "Allowed", "Answers"
    for path in sorted(path for path in CORPUS.glob("?nf/*") if re.search(only, path.name)):
        (spent, answer), memory = isolated(_ours, path)
        (peer_spent, peer_answer), peer_memory = isolated(_ganak, *isolated(_as_cnf, path)[0])
        allowed = max(_TIMES_PYGANAK * peer_spent, _ALWAYS_ALLOWED)
        agree = answer == peer_answer or (answer and peer_answer and abs(answer - peer_answer) < 1e-8)
        yield (
            path.name,
            f"{seconds(spent)}, {memory:.0f} MB",
            f"{seconds(peer_spent)}, {peer_memory:.0f} MB",
            seconds(allowed) + ", missed" * (spent > allowed),
            "agree" if agree else "DIFFER",
        )
