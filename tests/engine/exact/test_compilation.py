import math
import random
from itertools import combinations, product

import numpy as np
import pytest

from support.checks import needs_xor_solver
from tallyscope.engine import load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact import compilation, search_state, support
from tallyscope.engine.exact.circuit import CircuitReference
from tallyscope.engine.exact.clause_tables import by_tables
from tallyscope.engine.exact.complement import complement
from tallyscope.engine.exact.completion import Completion
from tallyscope.engine.exact.simplification import on_support, shrunk, simplified
from tallyscope.engine.exact.support import SupportReference
from tallyscope.engine.instances.formula import Formula


def _signed(rng, variables):
    return [variable * rng.choice((1, -1)) for variable in variables]


def _xor_clauses(literals):
    every = product((1, -1), repeat=len(literals))
    return [np.multiply(signs, literals).tolist() for signs in every if math.prod(signs) > 0]


def _and_clauses(output, inputs):
    return [[output, *(-each for each in inputs)], *([-output, each] for each in inputs)]


def _random_formula(seed):
    """Clauses, gates and XORs, perhaps projected and weighted."""
    rng = random.Random(seed)
    size = rng.randint(7, 14)
    inputs, every, clauses = size - rng.choice((0, size // 3, size // 2)), range(1, size + 1), []
    for gate in every[inputs:]:
        fed = _signed(rng, rng.sample(range(1, gate), rng.randint(1, 3)))
        clauses += _and_clauses(gate, fed) if rng.random() < 0.7 else _xor_clauses([gate, *fed])
    clauses += [
        _signed(rng, rng.sample(every, rng.choice((2, 3, 3, 4)))) for _ in range(rng.randint(0, 3 * inputs))
    ]
    xors = tuple(
        tuple(_signed(rng, rng.sample(every, rng.randint(2, 7)))) for _ in range(rng.choice((0, 0, 1, 3)))
    )
    shown = rng.choice((every, every[:inputs], sorted(rng.sample(every, size // 2))))
    weighed = rng.sample(shown, rng.choice((0, 0, 3)))
    weights = {sign * variable: rng.choice((0.3, 1.0, 2.0)) for variable in weighed for sign in (1, -1)}
    return Formula.of("cnf", size, clauses, xors=xors, shown=tuple(shown), weights=weights)


def _by_brute_force(formula):
    """The distinct solutions over the shown variables, and their weights."""
    states = np.array(list(product((0, 1), repeat=formula.size)))
    for clause in formula.clauses.lists():
        states = states[(states[:, np.abs(clause) - 1] == (np.array(clause) > 0)).any(axis=1)]
    for xor in formula.xors:
        states = states[(states[:, np.abs(xor) - 1] == (np.array(xor) > 0)).sum(axis=1) % 2 == 1]
    states = np.unique(states[:, np.array(formula.shown) - 1], axis=0)
    table = np.array([[formula.weights.get(sign * v, 1.0) for sign in (-1, 1)] for v in formula.shown])
    return states, table[np.arange(len(table)), states].prod(axis=1)


def _searched(encoding, learns=True, priorities=0):
    search = search_state.Search(encoding, np.zeros(encoding.size) + priorities, learns, Budget())
    while not (circuit := search.advance()):
        pass
    return circuit


def _references(problem):
    """By the plain search, after each kind of simplifying, and on an independent support."""
    budget, logs = Budget(), problem.site_logs()
    plain = problem.encoding().restricted(logs)
    simple = simplified(plain, 1, budget)
    yield CircuitReference(problem, _searched(plain, learns=False), "", budget)
    for encoding in (plain, simple, shrunk(simple, 1, budget)):
        yield CircuitReference(problem, _searched(encoding), "", budget)
    smaller = on_support(plain, (logs == 0).all(axis=1), 1, budget)
    part = CircuitReference(problem, _searched(simplified(smaller, 1, budget)), "", budget)
    yield SupportReference(part, Completion(plain, smaller.literals[:, 1] > 0, budget), None, budget)


@pytest.mark.parametrize("first", range(0, 90, 30))
@needs_xor_solver
def test_every_stage_keeps_the_count_the_marginals_and_the_samples(first):
    for seed in range(first, first + 30):
        formula = _random_formula(seed)
        states, weights = _by_brute_force(formula)
        for reference in _references(load(formula)):
            assert math.exp(reference.count.log) == pytest.approx(weights.sum()), seed
            if not len(states):
                continue
            means, drawn = weights @ states / weights.sum(), reference.draw(Stream(seed), 400)
            assert set(map(tuple, drawn)) <= set(map(tuple, states)), seed
            assert drawn.mean(axis=0) == pytest.approx(means, abs=0.12), seed
            if not isinstance(reference, SupportReference):
                assert reference.marginals()[:, 1] == pytest.approx(means), seed
            pinned = reference.pin({0: int(states[0, 0])})
            assert math.exp(pinned.count.log) == pytest.approx(weights[states[:, 0] == states[0, 0]].sum())


def test_a_simplified_negation_still_has_its_complement():
    for seed in range(20):
        given = _random_formula(seed)
        every = tuple(range(1, given.size + 1))
        solutions = len(_by_brute_force(Formula("cnf", given.size, given.clauses, shown=every))[0])
        dnf = load(Formula.of("dnf", given.size, [np.negative(each) for each in given.clauses.lists()]))
        circuit = complement(_searched(simplified(dnf.negation(), 1, Budget())), given.size, Budget())
        assert CircuitReference(dnf, circuit, "", Budget()).count.integer == 2**given.size - solutions


def _loosely_joined(seed):
    """Blocks that a few shared variables can leave with no solution, and the count by summing over those."""
    rng, shared, size, blocks = random.Random(seed), 5, 8, 4
    states = np.array(list(product((0, 1), repeat=shared + size)))
    clauses, counts = [], 1
    for block in range(blocks):
        holds = np.ones(len(states), bool)
        for _ in range(45):
            own = rng.sample(range(shared + 1, shared + size + 1), 3)
            clause = np.array(_signed(rng, own + rng.sample(range(1, shared + 1), rng.randint(0, 1))))
            holds &= (states[:, np.abs(clause) - 1] == (clause > 0)).any(axis=1)
            clauses.append(clause + np.sign(clause) * (np.abs(clause) > shared) * size * block)
        counts = counts * holds.reshape(2**shared, -1).sum(axis=1)
    return load(Formula.of("cnf", shared + size * blocks, clauses)), counts.sum()


def test_what_is_learned_beside_an_impossible_component_spoils_no_other():
    """x1 = 0 leaves (x2 ∨ x3), as x1 = 1 does, and a larger component with no solution."""
    impossible = [(1, 4 * a, 5 * b, 6 * c) for a, b, c in product((1, -1), repeat=3)]
    problem = load(Formula.of("cnf", 6, [(1, 2, 3), (-1, 2, 3), *impossible, (1, -2, -3)]))
    search = search_state.Search(problem.encoding(), np.array([99.0, 0, 0, 0, 0, 0]), True, Budget())
    # The last clause follows from the others. As if it had been learned, it is in no component.
    search._parts.stack[0]["last_clause"] -= 1
    assert CircuitReference(problem, search.advance(), "", Budget()).count.integer == 3 * 8


def test_counts_stay_right_through_many_conflicts_and_forgotten_clauses(monkeypatch):
    monkeypatch.setattr(search_state, "_LEARNED_AT_FIRST", 20)
    for seed in range(40):
        problem, expected = _loosely_joined(seed)
        circuit = _searched(problem.encoding(), True, 1000.0 * (np.arange(len(problem.sizes)) < 5))
        assert CircuitReference(problem, circuit, "", Budget()).count.integer == expected, seed


def _dangling_circuit():
    """30 inputs under one clause, and 400 gates on them that constrain nothing."""
    rng = random.Random(0)
    gates = (_and_clauses(gate, _signed(rng, rng.sample(range(1, gate), 2))) for gate in range(31, 431))
    return Formula.of("cnf", 430, [[1, 2, 3], *(clause for gate in gates for clause in gate)]), 7 << 27


def _dense_xors():
    rng = random.Random(0)
    xors = tuple((row, *rng.sample(range(41, 101), 30)) for row in range(1, 41))
    return Formula.of("cnf", 100, [[41, 42]], xors=xors), 3 << 58


@pytest.mark.parametrize("make", [_dangling_circuit, _dense_xors])
@needs_xor_solver
def test_an_independent_support_gives_counts_pins_and_samples_where_marginals_are_out_of_reach(
    make, monkeypatch
):
    monkeypatch.setattr(compilation, "_LEAST_TURN", 0.02)
    monkeypatch.setattr(support, "_LONGEST_TURN", 0.0)
    formula, expected = make()
    problem = load(formula)
    reference = find_reference(problem, Budget(work=3))
    assert reference.count.integer == expected and reference.marginals() is None
    drawn = reference.draw(Stream(1), 100)
    assert (problem.log_weight(drawn) == 0).all() and len(np.unique(drawn, axis=0)) == 100
    assert sum(reference.pin({35: value}).count.integer for value in (0, 1)) == expected


@needs_xor_solver
def test_marginals_beyond_a_support_are_compiled_when_they_are_wanted(monkeypatch):
    monkeypatch.setattr(compilation, "_LEAST_TURN", 0.004)
    monkeypatch.setattr(compilation, "_NARROW", 0)
    monkeypatch.setattr(search_state, "_STEPS_A_ROUND", 1000)
    rng = random.Random(1)
    gates = [
        clause
        for gate in range(11, 41)
        for clause in _and_clauses(gate, _signed(rng, rng.sample(range(1, 11), 2)))
    ]
    problem = load(Formula.of("cnf", 40, gates))
    reference = find_reference(problem, Budget())
    assert isinstance(reference, SupportReference) and reference.count.integer == 1024
    assert reference.marginals()[:, 1] == pytest.approx([0.5] * 10 + [0.25] * 30)


def test_learning_refutes_what_branching_alone_cannot():
    """Two copies of one circuit never differ."""
    rng, inputs, gates, clauses = random.Random(2), 60, 150, []
    for gate in range(inputs + 1, inputs + gates + 1):
        fed = np.array(_signed(rng, rng.sample(range(max(1, gate - 70), gate), 2)))
        clauses += _and_clauses(gate, fed) + _and_clauses(
            gate + gates, fed + np.sign(fed) * gates * (abs(fed) > inputs)
        )
    last = inputs + gates
    differ = [*range(last + gates + 1, last + gates + 21)]
    clauses += [
        clause
        for k, each in enumerate(differ)
        for clause in _xor_clauses([-each, last - k, last + gates - k])
    ]
    assert find_reference(
        load(Formula.of("cnf", differ[-1], [*clauses, differ])), Budget(work=1)
    ).count.is_zero


@pytest.mark.parametrize("weights", [{}, {1: 0.3, -1: 2.0}])
def test_clauses_as_tables_give_what_the_search_gives(weights):
    rng = random.Random(3)
    clauses = [_signed(rng, rng.sample(range(1, 71), rng.choice((2, 3, 4)))) for _ in range(45)]
    problem = load(Formula.of("cnf", 70, clauses, weights=weights))
    dense, searched = by_tables(problem, problem.encoding(), 1, Budget()), find_reference(problem, Budget())
    for ours, theirs in ((dense, searched), (dense.pin({4: 1}), searched.pin({4: 1}))):
        assert ours.count.integer == theirs.count.integer and ours.count.log == pytest.approx(
            theirs.count.log
        )
        assert ours.marginals() == pytest.approx(theirs.marginals())
    assert dense.method != searched.method and (problem.log_weight(dense.draw(Stream(0), 50)) > -np.inf).all()


def test_remembering_impossible_components_refutes_the_pigeonhole():
    holes = np.arange(1, 73).reshape(9, 8)
    apart = [(-a, -b) for hole in holes.T.tolist() for a, b in combinations(hole, 2)]
    assert find_reference(load(Formula.of("cnf", 72, [*holes, *apart])), Budget(work=0.15)).count.is_zero
