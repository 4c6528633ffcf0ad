"""The studies against independent calculations, and the samplers that they are about."""

import json
import math
from itertools import count as counter
from itertools import product

import networkx as nx
import numpy as np
import pytest

from support.checks import chi_square_tail
from support.oracles import Case, random_case, rich_cases
from tallyscope.engine import InputError, OutOfReach, load, sample, study
from tallyscope.engine.commands.cli import COMMANDS, run_command
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS, Kind, samplers_for
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.points import Points
from tallyscope.engine.samplers.single_site import Glauber
from tallyscope.engine.studies import transitions
from tallyscope.engine.studies.trace import autocorrelation

CLAUSES = [[1, -2, 3], [-1, 2, 4], [3, 4, -5], [1, 5, -6]]
DNF = build(Formula.of("dnf", 6, CLAUSES), "dnf", {})
SOLUTIONS = Case(
    DNF,
    {
        state: 1
        for state in product((0, 1), repeat=6)
        if any(all(state[abs(v) - 1] == (v > 0) for v in clause) for clause in CLAUSES)
    },
)
FEW = {"seed": 1, "replicas": 2000}


def glauber_matrix(graph, beta):
    """The target and the transition matrix, from the definitions."""
    size = len(graph)
    spins = 2 * np.array(list(product((0, 1), repeat=size))) - 1
    weights = np.exp(beta * sum(spins[:, u] * spins[:, v] for u, v in graph.edges))
    matrix = np.zeros((2**size, 2**size))
    for state, site in product(range(2**size), range(size)):
        pair = [state, state ^ (1 << site)]
        matrix[state, pair] += weights[pair] / weights[pair].sum() / size
    return weights / weights.sum(), matrix


@pytest.mark.parametrize("most_dense", [300, 0])
def test_the_exact_curve_gap_and_mixing_time(most_dense, monkeypatch):
    monkeypatch.setattr(transitions, "_MOST_DENSE", most_dense)
    graph = nx.lollipop_graph(3, 3)
    target, matrix = glauber_matrix(graph, 0.6)

    def distances(steps):
        return np.abs(np.linalg.matrix_power(matrix, steps) - target).sum(axis=1) / 2

    result = study(load(graph, "ising", beta=0.6), "mixing", start="010010", **FEW)
    np.testing.assert_allclose(
        result.exact_distances, [distances(t)[0b010010] for t in result.steps], atol=1e-9
    )
    assert result.spectrum.gap == pytest.approx(1 - np.sort(np.linalg.eigvals(matrix).real)[-2])
    time = next(steps for steps in counter() if distances(steps).max() <= 0.25)
    assert (result.spectrum.mixing_time, result.spectrum.unreached) == (time, 0)
    worst = study(load(graph, "ising", beta=0.6), "mixing", start="worst", steps=time - 1, **FEW)
    assert worst.exact_distances[-1] == pytest.approx(distances(time - 1).max())


@pytest.mark.parametrize("start", ["2", "1 2 3"])
def test_a_start_of_the_wrong_length_reaches_no_kernel(start):
    with pytest.raises(InputError, match="needs 2 values"):
        study(build(Points(np.eye(2)), "density", {}), "mixing", start=start, **FEW)


@pytest.mark.parametrize("model", ["dnf", "potts", "independent-sets", "matchings"])
def test_the_matrix_and_the_kernel_make_the_same_moves(model):
    for case in rich_cases(model, 2):
        for chain in samplers_for(case.problem):
            if issubclass(chain, LocalChain) and chain.kind is Kind.CHAIN:
                made = chain(case.problem, {}, None, Budget())
                moves = transitions.Transitions.explore(made, made.start, Budget())
                law = moves.laws(0, np.array([5]), Budget())[0]
                after = Case(
                    case.problem, {tuple(x): p for x, p in zip(moves.states.tolist(), law, strict=True) if p}
                )
                assert (
                    chi_square_tail(after, made.walk(np.tile(made.start, (20_000, 1)), 5, Stream(1))) > 1e-5
                )


def test_frozen_colourings_are_found():
    spectrum = study(load(nx.cycle_graph(6), "colorings", q=3), "mixing", **FEW).spectrum
    assert (spectrum.reached, spectrum.unreached, spectrum.mixing_time) == (60, 6, math.inf)
    assert spectrum.unreached_mass == pytest.approx(6 / 66)
    assert "blue, green, magenta, blue, green, magenta" in spectrum.unreached_examples


def test_a_wrong_stationary_distribution_is_told_from_slow_mixing(monkeypatch):
    problem = load(nx.cycle_graph(5), "ising", beta=2)
    assert str(study(problem, "mixing", steps=10, **FEW)).startswith("Spectral gap")
    right = Glauber.chances
    monkeypatch.setattr(Glauber, "chances", lambda self, currents, logs: right(self, currents, 0.9 * logs))
    assert str(study(problem, "mixing", steps=10, **FEW)).startswith("Wrong stationary distribution")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"start": "1100"}, "impossible"), ({"start": "soon"}, "must be usual"), ({"start": "10"}, "4 values")],
)
def test_a_bad_start_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        study(load(nx.path_graph(4), "independent-sets"), "mixing", **options)


def test_effective_size_of_a_known_process():
    noise, values = np.random.default_rng(1).standard_normal((20_000, 4)), [np.zeros(4)]
    for step in noise:
        values.append(0.8 * values[-1] + step)
    correlations, size, disagreement = autocorrelation(np.array(values[1:]).T)
    np.testing.assert_allclose(correlations[:4], 0.8 ** np.arange(4), atol=0.02)
    assert size == pytest.approx(noise.size * 0.2 / 1.8, rel=0.1)
    assert disagreement < 1.01


def test_past_the_critical_point_glauber_stalls_and_clusters_do_not():
    def size(beta, sampler):
        problem = load(nx.grid_2d_graph(32, 32, periodic=True), "ising", beta=beta)
        return study(problem, "trace", sampler, seed=1, sweeps=1000).effective_size

    assert size(0.25, "glauber") > 100 > 10 > size(0.5, "glauber")
    assert size(0.5, "swendsen-wang") > 2000


def test_thinning_and_burn_in_choose_the_values():
    result = study(DNF, "trace", seed=1, sweeps=100, burn_in=20, thin=4)
    assert (result.kept, result.mean) == (80, result.values[:, 20::4].mean())
    with pytest.raises(ValueError, match="read-only"):
        result.values[0, 0] = 1


def test_cftp_keeps_its_slow_draws_however_the_work_is_cut(monkeypatch):
    graph = nx.complete_graph(4)
    problem = load(graph, "ising", beta=0.7)
    target, _ = glauber_matrix(graph, 0.7)
    samples = sample(problem, 10_000, "cftp", seed=1)
    assert (
        chi_square_tail(Case(problem, dict(zip(product((0, 1), repeat=4), target, strict=True))), samples)
        > 1e-4
    )
    monkeypatch.setattr("tallyscope.engine.core.budget._WORK_A_SPAN", 1e-5)
    assert (sample(problem, 500, "cftp", seed=1) == samples[:500]).all()


def test_cftp_gives_up_whole_rather_than_return_its_quick_draws():
    with pytest.raises(OutOfReach, match="still disagree from 16 sweeps back"):
        sample(load(nx.complete_graph(4), "ising", beta=0.7), 100, "cftp", seed=1, sweeps=16)


def test_a_crude_counter_spoils_the_walk_down_but_not_the_tree_walk():
    assert chi_square_tail(SOLUTIONS, sample(DNF, 4000, "from-counter", error=2, seed=1)) < 1e-20
    assert chi_square_tail(SOLUTIONS, sample(DNF, 4000, "tree-walk", factor=3, seed=1)) > 1e-4
    assert chi_square_tail(SOLUTIONS, sample(DNF, 4000, "tree-walk", factor=3, steps=6, seed=1)) < 1e-20


def test_the_counters_error_becomes_the_distance_that_samples_show():
    result = study(DNF, "counter-error")
    assert (result.descent <= result.bounds).all() and result.tree_walk.max() < 1e-3
    seen = np.unique(sample(DNF, 100_000, "from-counter", error=1, seed=1), axis=0, return_counts=True)[1]
    assert np.abs(seen / 100_000 - 1 / 26).sum() / 2 == pytest.approx(
        result.descent[result.errors == 1][0], abs=0.01
    )


def test_the_fpaus_fails_as_often_as_theory_says():
    result, rejection = study(DNF, "fpaus", seed=1), 6 / 32
    np.testing.assert_allclose(result.failure_rates, rejection**result.rounds, atol=0.004)
    assert (result.distances <= result.bounds).all()
    # Four copies of one clause are the worst case, where the bound is exact.
    worst = build(Formula.of("dnf", 3, [[1]] * 4), "dnf", {})
    cutoff = SAMPLERS["karp-luby-cutoff"](worst, {"rounds": 3}, None, Budget())
    accepted = np.concatenate([cutoff.draw(Stream(seed)).accepted for seed in range(8)])
    assert 1 - accepted.mean() == pytest.approx(0.75**3, abs=0.01)


def test_the_median_trick_keeps_its_bound():
    result = study(DNF, "median-trick", seed=1)
    assert result.lecture_trials == 1200 and 0.2 < result.failure_rates[0] <= 1 / 3
    np.testing.assert_allclose(result.failure_rates, result.exact_failure, atol=0.03)
    assert (result.failure_rates <= result.bounds).all()


def test_subtraction_multiplies_the_relative_error():
    result = study(build(Formula.of("dnf", 10, [range(1, 8), range(2, 9)]), "dnf", {}), "negation", seed=1)
    assert math.exp(result.log_cnf) == pytest.approx(1012)
    np.testing.assert_allclose(result.subtracted_errors, result.cnf_errors * 1012 / 12)
    assert (result.karp_luby_errors < result.subtracted_errors / 4).all()


@pytest.mark.parametrize("model", ["sat", "colorings", "ising"])
def test_the_root_of_a_crude_count_converges(model):
    result = study(rich_cases(model, 2)[1].problem, "all-or-nothing", seed=1)
    # These agree only if t copies really have the t-th power of the count.
    np.testing.assert_allclose(result.root_errors, result.crude_errors / result.copies, atol=1e-8)
    assert (result.root_errors <= result.bounds).all()
    assert result.bounds[-1] < result.bounds[0] / 10 and result.crude_errors[-1] > 5


def test_the_command(tmp_path, capsys):
    path = tmp_path / "ring.edges"
    path.write_text("a b\nb c\nc a\n")
    words = ["study", "mixing", str(path), "--model", "colorings", "--option", "replicas=100"]
    assert run_command(COMMANDS, [*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["spectrum"]["unreached"] == 5
    assert run_command(COMMANDS, [*words, "--sampler", "exact"]) == 2
    assert "needs a Markov chain" in capsys.readouterr().err


def test_a_tree_walk_that_ends_short_shows_no_value_that_it_did_not_choose():
    problem = load(GENERATORS["path"]({"vertices": 5}), "ising")
    sampler = SAMPLERS["tree-walk"](problem, {}, find_reference(problem, Budget()), Budget())
    trials = [sampler.explain(Stream(1), index) for index in range(30)]
    assert not all(trial.accepted for trial in trials)
    assert all((trial.state >= 0).sum() == len(trial.details.forks) for trial in trials)


@pytest.mark.parametrize("model", ["sat", "dnf", "ising", "colorings", "matchings", "spanning-trees"])
def test_the_tree_walks_default_steps_leave_little_bias(model):
    cases = [case for seed in range(10, 20) if (case := random_case(model, seed)).weights]
    assert max(study(case.problem, "counter-error").tree_walk.max() for case in cases) < 0.002
