"""Small problems on which samplers are checked."""

from itertools import product

from tallyscope.engine import load
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph

FOUR_CLAUSES = "p dnf 6 4\n1 -2 3 0\n-1 2 4 0\n3 4 -5 0\n1 5 -6 0\n"


def four_clauses():
    return load(Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]))


def uneven_clauses():
    return load(Formula.of("dnf", 6, [(1, 2), (-1, 3, 4, 5), (2, -6, 5)]))


def small_cnf():
    return load(Formula.of("cnf", 4, [(1, 2), (-1, 3, 4), (-2, -3, 4)]))


def path(size, model="independent-sets", **settings):
    return load(Graph.of((f"v{v}", f"v{v + 1}") for v in range(size - 1)), model, **settings)


def fan():
    return load(Graph.of(["ab", "bc", "ad", "bd", "be", "ce", "de"]), "spanning-trees")


def eighteen_solutions():
    """183 variables, of which all but six copy another."""
    core = [(1, 2), (3, 4), (5, 6), (-5, -6)]
    copies = [(sign * v, -sign * (v % 6 + 1)) for v, sign in product(range(7, 184), (1, -1))]
    return load(Formula.of("cnf", 183, core + copies))


def kinds(result):
    return [finding.kind for finding in result.findings]
