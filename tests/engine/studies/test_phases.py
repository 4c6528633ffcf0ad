"""Sweeps, couplings, bottlenecks and marginals, against matrices and sums built from the oracles' weights."""

import itertools
import json
import math
from dataclasses import replace

import numpy as np
import pytest

from support.oracles import rich_cases
from tallyscope.engine import define, load, study
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import Cancelled, InputError
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies import bottleneck, cuts, sampled, sweep
from tallyscope.engine.studies.study import STUDIES, Setting


def on(family, size, model="ising", **settings):
    return load(GENERATORS[family].of_size(size), model, **settings)


def results(name, problem, truth=None, sampler=None, **options):
    return STUDIES[name].results(Setting(problem, truth, Stream(1), Budget(), Choice(sampler)), options)


def glauber_matrix(weights):
    states = list(weights)
    matrix = np.zeros((len(states),) * 2)
    for (row, x), v in itertools.product(enumerate(states), range(len(states[0]))):
        odds = np.array([weights[y] * (x[:v] + x[v + 1 :] == y[:v] + y[v + 1 :]) for y in states], float)
        matrix[row] += odds / odds.sum() / len(x)
    chances = np.array([float(weights[x]) for x in states])
    return states, matrix, chances / chances.sum()


def ising_energies(problem):
    states = np.array(list(itertools.product((0, 1), repeat=len(problem.variables))))
    return states, -(2 * states[:, problem.instance.ends] - 1).prod(axis=2).sum(axis=1)


def ising_weights(problem, beta):
    states, energies = ising_energies(problem)
    return dict(zip(map(tuple, states.tolist()), np.exp(-beta * energies), strict=True))


def conductance(matrix, chances, inside):
    flow = chances[inside] @ matrix[np.ix_(inside, ~inside)].sum(axis=1)
    return flow / min(chances[inside].sum(), chances[~inside].sum())


def small_cases(most_states):
    fits = lambda problem: not SAMPLERS["glauber"].why_not(problem)  # noqa: E731
    models = ("ising", "potts", "independent-sets", "colorings", "sat")
    return [case for model in models for case in rich_cases(model, 3, fits, most_states)]


def test_gaps_and_conductances_match_brute_force():
    for case in small_cases(12):
        states, matrix, chances = glauber_matrix(case.weights)
        found, gap = (
            study(case.problem, "bottleneck", "glauber"),
            1 - np.sort(np.linalg.eigvals(matrix).real)[-2],
        )
        beyond = found.graph.beyond[[found.graph.states.tolist().index(list(x)) for x in states]]
        subsets = np.array(list(itertools.product((False, True), repeat=len(states))))[1:-1]
        least = min(conductance(matrix, chances, each) for each in subsets[~subsets[:, 0]])
        assert found.gap == pytest.approx(gap, abs=1e-9)
        assert found.conductance == pytest.approx(conductance(matrix, chances, beyond))
        assert least - 1e-12 <= found.conductance <= 1.5 * least + 1e-12
        assert found.conductance**2 / 2 - 1e-12 <= gap <= 2 * found.conductance + 1e-12
        order = [states.index(tuple(x)) for x in found.graph.states.tolist()]
        law = np.linalg.matrix_power(matrix, int(found.graph.steps[-1]))[order[0], order]
        assert found.graph.laws[-1] == pytest.approx(law, abs=1e-7)
        json.dumps(found.as_json(), allow_nan=False)


def test_the_cut_of_a_mean_field_model_falls_between_its_humps(monkeypatch):
    problem = on("complete", 7, beta=0.25)
    states, matrix, chances = glauber_matrix(ising_weights(problem, 0.25))
    found, ups = study(problem, "bottleneck"), np.sum(states, axis=1)
    assert found.threshold == 3 == found.chances[0, :4].argmin()
    assert (found.graph.beyond == (found.graph.states.sum(axis=1) > 3)).all()
    assert found.profile == pytest.approx([conductance(matrix, chances, ups <= k) for k in range(7)])

    monkeypatch.setattr(cuts, "_MOST_DENSE", 10)
    assert study(problem, "bottleneck").gap == pytest.approx(1 - np.sort(np.linalg.eigvals(matrix).real)[-2])
    monkeypatch.setattr("tallyscope.engine.studies.mixing.MOST_STATES", 10)
    *_, by_samples = results("bottleneck", problem)
    for bounded, basis in ((study(problem, "bottleneck"), "exact"), (by_samples, "swendsen-wang")):
        assert bounded.basis.endswith(basis) and bounded.gap is None and bounded.threshold == 3
        assert (bounded.profile >= found.profile).all() and bounded.conductance == pytest.approx(
            2 * chances[ups == 3].sum(), rel=0.3
        )


def test_what_cannot_be_reached_stands_apart(monkeypatch):
    found = study(on("cycle", 6, "colorings"), "bottleneck")
    assert (len(found.graph.states), found.graph.beyond.sum(), found.gap) == (66, 6, 0)
    assert not found.graph.laws[:, found.graph.beyond].any()
    monkeypatch.setattr(bottleneck, "MOST_DRAWN", 10)
    assert "9.09% of the mass cannot be reached" in str(study(on("cycle", 6, "colorings"), "bottleneck"))
    with pytest.raises(InputError, match="wrong stationary"):
        study(on("path", 4, "independent-sets"), "bottleneck", "broken-metropolis-no-hastings")


def test_not_meeting_bounds_the_exact_distance():
    for case in small_cases(60)[::2]:
        states, matrix, chances = glauber_matrix(case.weights)
        found = study(case.problem, "coupling", "glauber", seed=1, pairs=100, steps=60)
        start = states.index(tuple(found.film[0, 0]))
        laws = np.array([np.linalg.matrix_power(matrix, steps)[start] for steps in found.steps.tolist()])
        distances = np.abs(laws - chances).sum(axis=1) / 2
        assert found.from_exact and found.exact_distances == pytest.approx(distances, abs=1e-9)
        assert (found.high >= distances).all() and (np.diff(found.apart) <= 0).all()


@pytest.mark.parametrize("name", ["glauber", "metropolis"])
def test_a_coupled_copy_is_still_the_chain(name):
    problem = on("path", 3, "potts", beta=0.8)
    chain = SAMPLERS[name](problem, {}, None, Budget())
    ends = [each.walk(np.tile([0, 1, 1], (40_000, 1)), 2, Stream(1)) for each in (chain, chain.coupled())]
    plain, coupled = (np.bincount(each @ [9, 3, 1], minlength=27) for each in ends)
    assert (np.abs(plain - coupled) <= 4 * np.sqrt(plain + coupled)).all()


def test_free_spins_meet_once_each_has_been_picked():
    found = study(on("path", 4, beta=0), "coupling", seed=1, pairs=400)
    # Each spin differs with chance 1/2. Inclusion and exclusion, over those that differ and are never picked.
    terms = [(-0.5) ** k * math.comb(4, k) * (1 - k / 4) ** found.steps for k in range(5)]
    assert (found.low <= 1 - sum(terms)).all() and (1 - sum(terms) <= found.high).all()


@pytest.mark.parametrize("model", ["matchings", "spanning-trees", "sat"])
def test_other_chains_meet_too(model):
    problem = on("cnf" if model == "sat" else "complete", 4 if model != "sat" else 8, model)
    assert str(study(problem, "coupling", seed=1, pairs=30)).startswith("All 30 pairs met")


def test_colourings_couple_only_with_enough_colours():
    few, many = (
        study(on("grid", 6, "colorings", q=q), "coupling", seed=1, pairs=30, steps=2000) for q in (4, 9)
    )
    assert few.low[-1] > 0.25 and "does not show" in str(few)
    assert many.apart[-1] == 0 and "within 1/4 of its target" in str(many)


def test_without_an_exact_sample_nothing_is_said_of_the_target():
    *_, found = results("coupling", on("grid", 3, beta=0.1), pairs=60)
    assert not found.from_exact and found.exact_distances is None and "of each other" in str(found)
    assert found.film[0].sum(axis=1).tolist() == [0, 9]


def moments(problem, beta):
    states, energies = ising_energies(problem)
    weights = np.exp(-beta * energies)
    chances, ups = weights / weights.sum(), states.sum(axis=1)
    return {
        "ln Z": math.log(weights.sum()),
        "mean": chances @ ups,
        "variance": chances @ (ups - chances @ ups) ** 2,
        "energy": chances @ energies,
        "energy variance": chances @ (energies - chances @ energies) ** 2,
        "trials per sample": len(states) * weights.max() / weights.sum(),
    }


@pytest.mark.parametrize(
    "quantity", ["ln Z", "mean", "variance", "energy", "energy variance", "trials per sample"]
)
def test_a_sweep_matches_sums_over_all_states(quantity):
    problem, sampler = on("cycle", 6), "rejection" if quantity == "trials per sample" else None
    found = study(problem, "sweep", sampler, seed=2, quantity=quantity, low=0.1, high=0.9, points=3)
    truth = np.array([moments(problem, beta)[quantity] for beta in (0.1, 0.5, 0.9)])
    assert found.exact[0] == pytest.approx(truth, rel=1e-4)
    assert (np.abs(found.sampled - truth) <= found.high - found.low).all()
    assert (found.high - found.low < 0.4 * np.abs(truth)).all()
    assert found.guaranteed.all() == (quantity in ("mean", "trials per sample"))
    json.dumps(found.as_json(), allow_nan=False)


def test_a_users_parameters_are_swept_to_the_ends_of_their_ranges():
    def log_weight(states, beta, q):
        return (beta + np.log(q)) * states.sum(axis=1)

    problem = define(dict.fromkeys("abcd", 2), log_weight, parameters={"beta": (0.0, 0, 2), "q": (1, 0.5, 3)})
    means = study(problem, "sweep", seed=1, against="q", points=3)
    assert means.x.tolist() == [0.5, 1.75, 3] and means.exact[0] == pytest.approx(4 * means.x / (1 + means.x))
    spreads = study(problem, "sweep", seed=1, quantity="energy variance", points=3)
    assert spreads.exact[0] == pytest.approx(1 / np.cosh(np.arange(3) / 2) ** 2, rel=1e-4)
    assert study(problem, "sweep", quantity="spectral gap", points=2).exact[0] == pytest.approx(1 / 4)


def test_gaps_and_mixing_times_against_size():
    options = {"against": "size", "family": "cycle", "low": 3, "high": 5}
    gaps, times = (
        study(on("path", 2), "sweep", quantity=q, **options) for q in ("spectral gap", "mixing time")
    )
    for size, gap, time in zip(gaps.x.tolist(), gaps.exact[0], times.exact[0], strict=True):
        _, matrix, chances = glauber_matrix(ising_weights(on("cycle", size), 0.3))
        far = [
            np.abs(np.linalg.matrix_power(matrix, int(time) - k) - chances).sum(axis=1).max() / 2
            for k in (0, 1)
        ]
        assert far[0] <= 0.25 < far[1] and gap == pytest.approx((1 - math.tanh(0.6)) / size)
    assert gaps.x.tolist() == [3, 4, 5]


def test_the_energys_variance_peaks_more_sharply_on_a_larger_grid(monkeypatch):
    monkeypatch.setattr(sweep, "_WORK_FOR_EXACT", 0.01)
    options = {"family": "torus", "sizes": "4, 16", "low": 0.3, "high": 0.56, "points": 3, "samples": 2000}
    found = study(on("path", 2), "sweep", seed=1, quantity="energy variance", **options)
    assert found.x[found.values[1].argmax()] == 0.43 and found.low[1, 1] > 1.5 * found.exact[0, 1]
    assert found.high[1, 0] < found.exact[0, 0] and "swendsen-wang" in found.sources


def test_a_chain_that_has_not_mixed_gives_no_point(monkeypatch):
    monkeypatch.setattr(sampled, "_WORK_TO_MIX", 0.05)
    found = study(on("complete", 8), "sweep", "glauber", seed=1, low=0.05, high=1, points=2)
    assert found.low[0, 0] < 4 < found.high[0, 0] and not found.guaranteed.any()
    assert np.isnan(found.sampled[0, 1]) and "1 point left out: glauber has not mixed" in str(found)
    frozen = study(on("cycle", 6, "colorings"), "sweep", "glauber", low=1, high=3)
    assert np.isnan(frozen.sampled).all() and frozen.doubts[0][0] == "there are no solutions"


def test_intervals_allow_for_correlation_within_a_run():
    noise = np.random.default_rng(1).normal(size=(400, 60, sampled.GROUPS))
    intervals = [sampled.mean_interval((each + 3 * each[0]).ravel()) for each in noise]
    assert 0.92 < np.mean([each.low < 0 < each.high for each in intervals]) < 0.99


def test_a_sweep_fills_in_and_can_be_cancelled():
    setting = Setting(on("path", 3), None, Stream(1), Budget())
    found = STUDIES["sweep"].results(setting, {})
    assert [np.isfinite(next(found).exact).sum() for _ in range(3)] == [0, 1, 2]
    setting.budget.cancel()
    with pytest.raises(Cancelled):
        next(found)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"against": "q"}, "known: beta, field, size"),
        ({"family": "cnf"}, "unknown family"),
        ({"low": 2}, "low must be less than high"),
        ({"family": "grid", "sizes": "four"}, "whole number"),
    ],
)
def test_a_sweeps_bad_options_are_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        study(on("path", 3), "sweep", **options)


def test_marginals_match_brute_force():
    for case in (*small_cases(60), *rich_cases("spanning-trees", 2)):
        found, value = study(case.problem, "marginals", value="0"), 0
        chances = sum(float(w / case.total) * (np.array(x) == value) for x, w in case.weights.items())
        assert found.values == pytest.approx(chances, abs=1e-9) and found.basis == "exact"


def test_a_pins_effect_decays_along_a_tree():
    problem = on("tree", 3, beta=0.5).pin({"1": 1})
    exact = study(problem, "marginals", shade="change")
    assert exact.decay == pytest.approx(np.tile(math.tanh(0.5) ** np.arange(1, 4) / 2, (3, 1)))
    truth = exact_summary(problem, Budget())
    for known, trust in ((replace(truth, marginals=None), "guaranteed"), (None, "approximate")):
        *_, found = results("marginals", problem, known, shade="change")
        assert trust in str(found) and (found.high - found.low).max() < 0.25
        assert (found.low <= exact.values).all() and (exact.values <= found.high).all()


def test_an_edges_distance_counts_the_edges_between():
    found = study(on("path", 5, "matchings").pin({"2-3": 1}), "marginals", shade="change")
    assert found.distances.tolist() == [1, 0, 1, 2]
    assert found.values == pytest.approx([-3 / 8, 6 / 8, -2 / 8, 1 / 8])
