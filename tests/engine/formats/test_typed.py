import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.oracles import rich_cases
from tallyscope.engine import InputError, count, load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.formats.formulas.expressions import written_name
from tallyscope.engine.formats.formulas.typed import formula_text, read_formula
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.events import Event
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run


@pytest.mark.parametrize(
    "text",
    [
        "(x1 ∨ ¬x2 ∨ x3) ∧ (¬x1 ∨ x2)",
        "(x1|!x2|x3)&(~x1||x2)",
        "(x1 OR Not x2 or x3)\r\n  AND (x1 -> x2)  # a comment",
        r"Input: $\phi = (x_1 \vee \bar{x}_2 \vee x_3) \wedge (\bar{x}_1 \vee x_2)$",
        r"\[ \left(x_{1} \lor \overline{x_2} \lor x_3\right) \land (\neg x_1 \lor x_2) \]",
        r"(x_1 \vee \bar x_2 \vee x_3) \wedge \overline{x_1 \wedge \bar{x_2}}.",
        "f(x1, x2, x3) = [x₁ + x\u0304₂ + x₃] · (-x1 + x2)",
        r"(x1 \/ x2 = 0 \/ x3) /\ (x1 != true \/ x2)",
        r"(x1\/~x2\/x3)/\(x2 <- x1)",
        "p cnf 3 2\n1 -2 3 0\n-1 2 0",
        "1 -2 3 0\n-1 2 0\n",
    ],
)
def test_every_spelling_gives_the_same_clauses(text):
    formula = read_formula(text).instance
    assert (formula.form, formula.size, formula.names) == ("cnf", 3, {})
    assert list(formula.clauses.lists()) == [[1, -2, 3], [-1, 2]]


def test_any_names_are_variables():
    formula = read_formula(
        r'(дождь & "a b") | (\alpha_1 & order) | (notice & x[1,2] & 雨 & \text{wet})'
    ).instance
    assert formula.form == "dnf"
    assert list(formula.names.values()) == ["дождь", "a b", "α1", "order", "notice", "x[1,2]", "雨", "wet"]


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a &\n(b | c", 2, 1, "never closed"),
        ("a & b)", 1, 6, "closes no bracket"),
        ("a & | b", 1, 5, "expected a variable"),
        ("(a | b)\n(c | d)", 2, 1, "expected an operator"),
        ("a ^ b", 1, 3, "can mean"),
        ("a &", 1, 4, "ends too soon"),
        (r"a \wedge \dots", 1, 10, "dots"),
        ("a = b & c", 1, 1, "<->"),
        ("a | 2", 1, 5, "x2"),
        ("(" * 5000, 1, 101, "nested"),
        ("a -> " * 5000 + "a", 1, 24496, "nested"),
    ],
    ids=range(11),
)
def test_errors_are_placed(text, line, column, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read_formula(text)
    assert (raised.value.line, raised.value.column) == (line, column)


# Each is the typed text beside the same expression in Python.
_MEANINGS = {"&": "{} and {}", "|": "{} or {}", "xor": "{} != {}", "<->": "{} == {}", "->": "{} <= {}"}
_expressions = st.recursive(
    st.sampled_from([*((name, name) for name in "aabbccdde"), ("true", "True"), ("0", "False")]),
    lambda inner: (
        inner.map(lambda x: (f"~{x[0]}", f"(not {x[1]})"))
        | st.tuples(inner, st.sampled_from(list(_MEANINGS)), inner).map(
            lambda x: (f"({x[0][0]} {x[1]} {x[2][0]})", f"({_MEANINGS[x[1]].format(x[0][1], x[2][1])})")
        )
    ),
    max_leaves=14,
)
_STATES = list(product((0, 1), repeat=5))


def _truth_table(python):
    return [bool(eval(python, dict(zip("abcde", state, strict=True)))) for state in _STATES]


@given(_expressions, st.sampled_from([None, "sat"]))
def test_any_formula_keeps_its_solutions(expression, model):
    problem = load(read_formula(f"variables: a b c d e\n{expression[0]}").instance, model)
    assert (problem.log_weight(np.array(_STATES)) == 0).tolist() == _truth_table(expression[1])
    assert int(count(problem, method="exact").count) == sum(_truth_table(expression[1]))


def test_precedence():
    problem = load(read_formula("a | b & ~c xor d -> e -> a <-> b").instance)
    table = _truth_table("((a or ((b and not c) != d)) <= (e <= a)) == b")
    assert (problem.log_weight(np.array(_STATES)) == 0).tolist() == table


def test_a_wide_formula_is_counted_over_its_own_variables():
    text = " & ".join(f"((a{n} & b{n}) | (c{n} xor a{n}))" for n in range(40))
    assert int(count(load(read_formula(text).instance), method="exact").count) == 5**40


@given(
    st.sampled_from(["cnf", "dnf"]),
    st.lists(st.lists(st.sampled_from([1, -1, 2, -2, 3, -3]), max_size=3), max_size=4),
    st.sampled_from(
        [{}, {1: "<b>", 2: "=1+1", 3: "雨", 4: 'say "or"'}, {1: "or", 2: "y_1", 3: "1", 4: "a#b"}]
    ),
)
def test_written_formulas_read_back(form, clauses, names):
    again = read_formula(formula_text(Formula.of(form, 4, clauses, names=names)), form).instance
    assert (again.form, again.size, again.names, list(again.clauses.lists())) == (form, 4, names, clauses)


@given(_expressions)
def test_an_event_has_its_exact_chance(expression):
    problem = load(read_formula("variables: a b c d e\na | b | ~e").instance)
    event, table = Event(problem, expression[0].replace("0", "false")), np.array(_truth_table(expression[1]))
    possible = np.array(_truth_table("a or b or not e"))
    assert event.holds(np.array(_STATES)).tolist() == table.tolist()
    assert event.chance(find_reference(problem, Budget()), Budget()) == pytest.approx(table[possible].mean())


@pytest.mark.parametrize("model", ["potts", "markov-network", "ising"])
def test_events_compare_values(model):
    for case in rich_cases(model, 3, lambda problem: len(problem.variables) > 1):
        first, second = map(written_name, case.problem.variables[:2])
        event = Event(case.problem, f"{first} = 0 -> {second} != 0")
        expected = sum(weight for x, weight in case.weights.items() if x[0] or x[1]) / case.total
        assert event.chance(find_reference(case.problem, Budget()), Budget()) == pytest.approx(expected)


def _watch(experiment, trials=20_000):
    problem = experiment.problem()
    run = Run(experiment, problem, exact_summary(problem, Budget()), Budget())
    run.advance_to(trials)
    return run.snapshot().watched["event"]


def test_a_watched_event_closes_in_on_the_exact_chance():
    chain = GENERATORS["path"]({"vertices": 60})
    seen = _watch(Experiment(chain, "ising", {"beta": 0.5}, event="7 = + <-> 8 = +"))
    now = seen.history[-1]
    assert seen.exact == pytest.approx(1 / (1 + math.exp(-1))) and seen.guaranteed
    assert now["low"] < seen.exact < now["high"] < now["low"] + 0.03
    assert _watch(Experiment(chain, "ising", {"beta": 0.5}, event="7 = 8"), 1).exact == pytest.approx(
        seen.exact
    )


def test_a_watched_event_shows_up_a_broken_sampler():
    formula = read_formula("(a & b) | (a & c) | (a & d) | (e & ~a)").instance
    seen = _watch(Experiment(formula, "dnf", samplers=(Choice("broken-karp-luby-no-rejection"),), event="a"))
    assert seen.history[-1]["low"] > seen.exact and not seen.guaranteed


def test_an_event_that_no_longer_fits_does_not_stop_the_run():
    seen = _watch(Experiment(read_formula("a | b").instance, "dnf", event="a & gone"), 10)
    assert (seen.error.column, len(seen.history)) == (5, 0)


def test_an_event_names_edges_either_way_round():
    problem = load(GENERATORS["cycle"]({"vertices": 5}), "spanning-trees")
    chance = Event(problem, "1-2 & 3-2").chance(find_reference(problem, Budget()), Budget())
    assert chance == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("A'B + C", "~A & B | C"),
        ("F = AB' + (A + C)'D", "A & ~B | ~(A | C) & D"),
        ("(a + b)(a′ + c)", "(a | b) & (~a | c)"),
        ("x1 x2' + x2x3''", "x1 & ~x2 | x2 & x3"),
        ("rain' + wet", "~rain | wet"),
        ("EN * CLK' + Q", "EN & ~CLK | Q"),
        ("AB + BC\nvariables: A, B, C", "A & B | B & C"),
        ("AB + BC\nvariables: AB, BC", "AB | BC"),
        ("rain + wet", "rain | wet"),
    ],
)
def test_an_engineers_spelling(text, meaning):
    formula, twin = (read_formula(each).instance for each in (text, meaning))
    assert (formula.names, list(formula.clauses.lists())) == (twin.names, list(twin.clauses.lists()))


@pytest.mark.parametrize("text", ["AB + BC", "xy + z", "x1x2 + x3"])
def test_a_word_that_could_be_a_product_is_refused(text):
    with pytest.raises(InputError, match="one variable or several"):
        read_formula(text)


def test_among_logical_signs_a_prime_is_part_of_a_name():
    reading = read_formula("x' <-> ~x")
    assert reading.instance.size == 2 and "variable of its own" in reading.notes[0]
