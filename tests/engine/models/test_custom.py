"""Users' own distributions, as files and as functions."""

import json
import math
from itertools import permutations

import numpy as np
import pytest

from support.checks import chi_square_tail
from support.closed_forms import planted
from support.oracles import MAKERS, Case, random_case
from tallyscope.engine import InputError, OutOfReach, check, count, define, load, sample, study
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.problem_checks import check_problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.models.custom import definition, remote
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.opening import read_distribution
from tallyscope.engine.run.sampling import make_sampler
from tallyscope.engine.run.saving import save_experiment

EXAMPLES = RESOURCES / "distributions"


def bits(size):
    return {f"x{number}": 2 for number in range(size)}


def flat(states):
    return np.zeros(len(states))


def only(possible):
    return np.where(possible, 0.0, -np.inf)


def orderings(size, **more):
    variables = dict.fromkeys(range(size), size)
    return define(variables, lambda states: only((1 << states).sum(axis=1) == 2**size - 1), **more)


def mallows_sampler(problem, rng, n, off):
    states = np.zeros((n, 9), int)
    for place in reversed(range(9)):
        odds = (off * problem.settings["q"]) ** np.arange(9 - place)
        states[:, place] = rng.choice(9 - place, n, p=odds / odds.sum())
        states[:, place + 1 :] += states[:, place + 1 :] >= states[:, [place]]
    return states


def test_mallows_is_counted_and_a_sampler_three_percent_off_is_caught_by_its_inversions():
    problem = load(EXAMPLES / "mallows.py", q=0.5)
    assert 10 ** count(problem).log10 == pytest.approx(math.prod(2 - 0.5**k for k in range(9)))
    result = check(problem, mallows_sampler, 30_000, seed=1, off=1.03)
    assert result.verdict == "biased" and "inversions" in str(result.findings[0]).lower()
    inversions = result.tallies["inversions"]
    assert inversions.events.tolist() == list(range(37)) and inversions.counts.sum() == 30_000


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("witnesses", sum(5040 % a == 0 and 5040 // a < 1024 for a in range(1, 1024))),
        ("knapsack", 89_925),  # by dynamic programming
    ],
)
def test_examples_have_whole_counts(name, expected, capsys):
    assert run_command(COMMANDS, ["count", name, "--json"], False) == 0
    assert json.loads(capsys.readouterr().out)["count"] == str(expected)


def test_a_long_enumeration_gives_marginals_pins_and_bars():
    tilts = np.linspace(-1, 1, 17)
    problem = define(bits(17), lambda states: states @ tilts).pin({"x3": 1})
    truth, chances = exact_summary(problem, Budget()), 1 / (1 + np.exp(-tilts))
    chances[3] = 1
    np.testing.assert_allclose(truth.marginals[:, 1], chances)
    due = [
        math.prod(chances[v] if x else 1 - chances[v] for v, x in bar.items()) for bar in truth.cells.fixed
    ]
    assert len(due) == 64
    np.testing.assert_allclose(truth.cells.masses, due)


def test_factors_reach_past_enumeration_and_find_a_start():
    problem = define(
        dict.fromkeys(range(60), 3),
        lambda states: only(np.diff(states).all(axis=1)),
        factors=lambda: [((v, v + 1), 1 - np.eye(3)) for v in range(59)],
    )
    assert count(problem).count == str(3 * 2**59)
    assert np.diff(problem.find_state(Budget())).all()


def test_too_long_a_list_only_gives_a_start(monkeypatch):
    monkeypatch.setattr(definition, "MOST_LISTED", 20_000)
    problem = orderings(14, states=lambda: permutations(range(14)))
    assert "too many" in problem.notes[0] and problem.find_state(Budget()).tolist() == list(range(14))
    with pytest.raises(OutOfReach, match="candidates are too many"):
        count(problem, "exact")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"log_weight": lambda s: np.log(s[:, 0] - 1.0)}, r"NaN for the state \[0, 0\]"),
        ({"log_weight": lambda s: s.sum()}, r"for shape \(4, 2\) it returned shape \(\)"),
        ({"log_weight": lambda s: s[:, 0] == 1}, "true or false"),
        ({"log_weight": lambda s: np.random.random(len(s))}, "and then"),
        ({"log_weight": lambda s: s[:, 0] - s[:, 0].mean()}, "other rows"),
        ({"log_weight": lambda s, beta: flat(s)}, "beta, which is not in parameters"),
        ({"states": lambda: [(0, 0), (0, 1), (1, 1)]}, r"leaves out \[1, 0\]"),
        ({"states": lambda: [(0, 0), (0, 1), (1, 0), (1, 1), (0, 1)]}, r"lists \[0, 1\] twice"),
        ({"states": lambda: [(0, 2)]}, "gives x1 the value 2"),
        ({"states": lambda: [(0, 0), (1,)]}, "a state as 2 numbers"),
        ({"factors": lambda: [("x0", [1, 2])]}, r"\[1, 0\] a weight of 2.*but log_weight gives it 1"),
        ({"factors": lambda: [(["x0", "x1"], [1, 2])]}, r"needs shape \(2, 2\)"),
        ({"log_weight": lambda s: only(s[:, 0]), "start": lambda: [0, 0]}, "start returned"),
        ({"statistics": lambda s: {"r": s[:, 0] / s[:, 1]}}, "nan as the 'r'"),
        ({"parameters": {"q": (2, 0, 1)}}, "default in between"),
        ({"variables": {"a": {"x", "y"}}}, "list of their labels"),
    ],
)
def test_a_fault_is_named(names, message):
    with pytest.raises(InputError, match=message):
        define(**{"variables": bits(2), "log_weight": flat} | names)


def test_a_gap_in_a_list_is_found_where_no_guess_is_possible():
    def all_but_one_in_ten():
        return (row for row in ([k, 999 - k, k] for k in range(1000)) if row[0] % 10)

    with pytest.raises(InputError, match="leaves out"):
        define(
            dict.fromkeys("abc", 1000), lambda s: only(s[:, 0] + s[:, 1] == 999), states=all_but_one_in_ten
        )


@pytest.mark.parametrize("model", MAKERS)
def test_every_model_keeps_the_contract(model):
    for seed in range(4):
        check_problem(random_case(model, seed).problem)


def test_the_density_keeps_it_too():
    check_problem(load(next(RESOURCES.glob("examples/*langevin-bias.tally"))))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return 1 / 0", "in log_weight, ZeroDivisionError"),
        ("import os; os.abort()", "its process (crashed|exited)"),
        ("while True: pass", "log_weight was still running"),
    ],
)
def test_a_file_that_fails_crashes_or_hangs_is_told_by_its_line(line, message, tmp_path, monkeypatch):
    (path := tmp_path / "é bad.py").write_text(f"variables = {{'a': 2}}\ndef log_weight(s):\n    {line}\n")
    monkeypatch.setattr(remote, "SECONDS_A_CALL", 2 if "while" in line else 30)
    with pytest.raises(InputError, match=f"é bad.py, line 3: {message}"):
        load(path)


def test_a_saved_experiment_holds_the_code_and_runs_it_only_when_allowed(tmp_path):
    path, saved, mark = tmp_path / "d.py", tmp_path / "d.tally", tmp_path / "ran"
    code = "variables = {'a': 5}\nlog_weight = lambda states: 0 * states[:, 0]\n"
    path.write_text(f"open({str(mark)!r}, 'w')\n{code}")
    save_experiment(Experiment(read_distribution(path), "custom"), saved)
    path.write_text(code.replace("5", "3"))
    assert count(load(path)).count == "3"  # which allows that text, and not the file's name
    assert run_command(COMMANDS, ["count", str(saved)], False) == 2 and not mark.exists()
    assert count(load(saved, allow_code=True)).count == "5" and mark.exists()


def test_swaps_mix_where_single_sites_are_stuck():
    with pytest.raises(OutOfReach, match=r"has not mixed.*no copy of the chain has left"):
        sample(orderings(3), 1, "glauber")
    with pytest.warns(UserWarning, match="may not reach"):
        samples = sample(orderings(4), 2000, "swaps", seed=1, steps=150)
    assert chi_square_tail(Case(None, dict.fromkeys(permutations(range(4)), 1)), samples) > 1e-4


def test_swaps_keep_the_margins_of_a_table():
    def log_weight(states):
        return only((states[:, :3] + states[:, 3:] == 2).all(axis=1) & (states[:, :3].sum(axis=1) == 3))

    tables = [(*row, *(2 - x for x in row)) for row in np.ndindex(3, 3, 3) if sum(row) == 3]
    with pytest.warns(UserWarning):
        samples = sample(
            define(bits(6) | dict.fromkeys(bits(6), 3), log_weight), 500, "swaps", steps=1000, seed=1
        )
    assert chi_square_tail(Case(None, dict.fromkeys(tables, 1)), samples) > 1e-4


def test_a_lone_start_that_cannot_move_is_neither_mixed_nor_counted():
    word = np.random.default_rng(1).integers(2, size=20)
    problem = define(
        bits(20), lambda s: only((s == word).all(axis=1) | (s != word).all(axis=1)), start=lambda: word
    )
    with pytest.raises(OutOfReach, match="has not mixed"):
        make_sampler(problem, "swaps", {}, Budget())
    with pytest.raises(OutOfReach, match="only some of the states") as failure:
        count(problem, "annealing", seed=1)
    assert failure.value.partial.log10 is None and failure.value.partial.high_log10 is None


def test_annealing_spreads_from_one_state_where_few_are_possible():
    problem = define(bits(16), lambda states: np.where(states.sum(axis=1) == 2, states[:, 0], -np.inf))
    result = count(problem, "annealing", epsilon=0.2, seed=1)
    assert result.low_log10 < math.log10(105 + 15 * math.e) < result.high_log10


@pytest.mark.parametrize(
    ("log_weight", "total"),
    [
        (lambda s: 25.0 * s.all(axis=1), 2**18 + math.exp(25)),  # one heavy state, which no slope leads to
        (lambda s: only(abs(s.sum(axis=1) - 9) >= 7), 2 * (1 + 18 + 153)),  # two islands
    ],
)
def test_annealing_gives_only_bounds_where_it_misses_states(log_weight, total):
    problem = define(bits(18), log_weight)
    annealing = METHODS["annealing"](Context(problem, None, Stream(1), Budget()), {})
    annealing.advance_to(1500)
    estimate = annealing.estimate()
    assert math.isnan(estimate.log) and estimate.low < math.log(total) < estimate.high


@pytest.mark.parametrize(
    "log_at",
    [
        lambda share: 40 * (1 - 2 * share) ** 9,  # its slope is too gentle for a walk to feel
        lambda share: 40.0 * (share < 0.05),  # it has no slope at all
    ],
)
def test_annealing_gives_only_a_lower_end_beside_a_planted_peak(log_at):
    problem, log_count = planted(40, log_at)
    annealing = METHODS["annealing"](Context(problem, None, Stream(1), Budget()), {})
    annealing.advance_to(1500)
    estimate = annealing.estimate()
    assert math.isnan(estimate.log) and estimate.low < log_count and estimate.high == math.inf
    assert "no interval yet" not in estimate.doubt


def test_each_statistic_is_offered_in_its_own_name():
    problem = define(bits(3), flat, statistics=lambda s: {"share": s.mean(axis=1), "ones": s.sum(axis=1)})
    assert (problem.statistic.name, problem.statistic.low, problem.statistic.high) == ("ones", 0, 3)
    assert problem.statistics(np.array([[1, 1, 0]])) == {"share": pytest.approx([2 / 3])}


@pytest.mark.parametrize("odd", [500, 0.5])
def test_a_statistic_outside_its_range_is_never_tallied_as_another_value(odd):
    secret = np.random.default_rng(1).integers(2, size=(1, 40))
    problem = define(bits(40), flat, statistics=lambda s: {"prize": odd * (s == secret).all(axis=1)})
    with pytest.raises(InputError, match=f"gives 'prize' the value {odd}, but"):
        problem.measure(secret)


def test_a_notebook_shows_each_result_and_a_report_needs_no_file(tmp_path):
    problem = define({"<i>": ["<b>", "y"], "b": 3}, flat)
    result = check(problem, lambda problem, rng, n: rng.integers(2, size=(n, 2)), 2000, seed=1)
    pages = [
        each._repr_html_() for each in (problem, count(problem), result, study(problem, "mixing", "glauber"))
    ]
    assert "&lt;b&gt;, y" in pages[0] and "6 · exact" in pages[1] and "distances" in pages[3]
    assert "Biased" in pages[2] and "<svg" in pages[2] and "<i>" not in pages[2]
    result.report(tmp_path / "r.html")
    assert [each.name for each in tmp_path.iterdir()] == ["r.html"] and "Biased" in (
        tmp_path / "r.html"
    ).read_text("utf-8")
