import math
from itertools import product

from support.oracles import Case
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.formula import Formula


def random_clauses(rng, size, number, widths):
    """Literals may repeat or contradict each other."""
    return [
        [rng.choice((-1, 1)) * rng.randint(1, size) for _ in range(rng.choice(widths))] for _ in range(number)
    ]


def solve(form, size, clauses, xors=(), weights=None, shown=None):
    weights, shown = weights or {}, range(1, size + 1) if shown is None else shown
    other = 0.5 if form == "dnf" and weights else 1
    found = {}
    for values in product((0, 1), repeat=size):
        true = {v if x else -v for v, x in enumerate(values, 1)}
        if form == "dnf":
            holds = any(true.issuperset(clause) for clause in clauses)
        else:
            holds = all(true.intersection(clause) for clause in clauses)
        if holds and all(sum(literal in true for literal in xor) % 2 for xor in xors):
            weight = math.prod(weights.get(v if v in true else -v, other) for v in shown)
            if weight:
                found[tuple(values[v - 1] for v in shown)] = weight
    return found


def _case(rng, form):
    size = rng.randint(1, 9)
    clauses = random_clauses(rng, size, rng.randint(0, 2 * size), (1, 2, 2, 3, 3, 3, 3, 4, 5))
    extras = {}
    if rng.random() < 0.03:
        clauses.append([])
    if form == "cnf" and rng.random() < 0.3:
        extras["xors"] = tuple(map(tuple, random_clauses(rng, size, rng.randint(1, 2), range(1, 11))))
    if rng.random() < 0.3:
        literals = [sign * v for v in range(1, size + 1) if rng.random() < 0.6 for sign in (1, -1)]
        extras["weights"] = {literal: rng.choice((0, *[0.2, 0.7, 1.5] * 5)) for literal in literals}
    if rng.random() < 0.3:
        extras["shown"] = tuple(v for v in range(1, size + 1) if rng.random() < 0.6)
    problem = build(Formula.of(form, size, clauses, **extras), "sat" if form == "cnf" else "dnf", {})
    return Case(problem, solve(form, size, clauses, **extras))


MAKERS = {"sat": lambda rng: _case(rng, "cnf"), "dnf": lambda rng: _case(rng, "dnf")}
