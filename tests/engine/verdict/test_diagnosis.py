import numpy as np
import pytest

from support.suspects import eighteen_solutions, fan, four_clauses, kinds, path, small_cnf, uneven_clauses
from tallyscope.engine import assert_no_fault, check, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.sampler import SAMPLERS, Kind
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.run.debugging import checking
from tallyscope.engine.run.debugging.report import write_report
from tallyscope.engine.run.experiment import Experiment

GALLERY = {
    "broken-karp-luby-no-rejection": (four_clauses, "biased", "trend"),
    "broken-karp-luby-uniform-clause": (uneven_clauses, "biased", "too-frequent"),
    "broken-karp-luby-keep-last": (four_clauses, "dependent", "dependence"),
    "broken-fair-coin": (small_cnf, "biased", "too-frequent"),
    "broken-clipped-acceptance": (lambda: path(6, "ising", beta=0.5), "biased", "trend"),
    "broken-modulo": (four_clauses, "biased", "too-rare"),
    "broken-reused-seed": (four_clauses, "dependent", "replay"),
    "broken-short-seed": (lambda: path(80), "biased", "repeats-too-soon"),
    "broken-no-repeats": (four_clauses, "dependent", "too-even"),
    "broken-off-by-one": (small_cnf, "invalid-samples", "impossible"),
    "broken-metropolis-no-hastings": (lambda: path(6), "biased", "detailed-balance"),
    "broken-glauber-lost-factor": (lambda: path(6, "ising"), "biased", "stationarity"),
    "broken-minimum-spanning-tree": (fan, "biased", "too-rare"),
    "broken-depth-first-tree": (fan, "biased", "never-seen"),
}


def exact_samples(problem, n, seed=1):
    return np.array(sample(problem, n, "exact", seed=seed))


def test_the_gallery_is_all_here():
    assert {each.name for each in SAMPLERS if each.kind is Kind.BROKEN} >= set(GALLERY)


@pytest.mark.parametrize("name", GALLERY)
def test_each_mistake_is_caught_with_the_right_finding(name):
    make, verdict, kind = GALLERY[name]
    result = check(make(), name, 5000 if name == "broken-no-repeats" else 60_000, seed=1)
    assert result.verdict == verdict
    assert kind in kinds(result)


def test_findings_speak_in_the_problems_terms():
    result = check(four_clauses(), "broken-karp-luby-no-rejection", 30_000, seed=1)
    assert result.findings[0].title == "Frequency grows with the number of clauses satisfied"
    impossible = check(small_cnf(), "broken-off-by-one", 1000, seed=1)
    assert impossible.findings[0].detail == "it breaks C3, (¬x2 ∨ ¬x3 ∨ x4)"
    listed = [each for each in impossible.findings if each.kind == "impossible"]
    assert listed[-1].title == f"{impossible.snapshot.impossible - 20} more samples are impossible"


def test_sound_samplers_are_rarely_accused():
    problem = four_clauses()
    results = [check(problem, "karp-luby", 5000, seed=seed) for seed in range(30)]
    assert sum(each.verdict != "no-bias-found" for each in results) <= 1
    assert {each.samples for each in results} == {5000}
    assert "Compared with the exact chances of 26 assignments, 6 marginals, 15 pairs" in str(results[0])


@pytest.mark.parametrize("seed", range(2))
def test_a_deficit_on_two_of_eighteen_solutions_is_found_and_named(seed):
    problem = eighteen_solutions()
    states = exact_summary(problem, Budget()).cells.states
    weights = np.where(np.isin(np.arange(18), (4, 11)), 0.8, 1.0)
    drawn = states[np.random.default_rng(seed).choice(18, 30_000, p=weights / weights.sum())]
    assert check(problem, samples=drawn, n=20_000).verdict == "biased"
    assert {each.cell for each in check(problem, samples=drawn).findings if each.kind == "too-rare"} == {
        4,
        11,
    }


def test_two_distant_variables_that_go_together_are_named():
    problem = path(100, "ising", beta=0.0)
    drawn = exact_samples(problem, 20_000)
    drawn[::5, 90] = drawn[::5, 37]
    np.random.default_rng(1).shuffle(drawn)
    (finding,) = check(problem, samples=drawn).findings
    assert (finding.kind, set(finding.values)) == ("pair", {37, 90})


def test_bias_alone_is_not_called_dependence():
    problem = path(14, "ising", beta=1.0)
    for beta in (0.5, 2.0):
        assert check(problem, samples=exact_samples(path(14, "ising", beta=beta), 30_000)).verdict == "biased"
    assert check(problem, samples=np.zeros((5000, 14), int)).verdict == "biased"


def test_one_repeat_in_a_hundred_is_dependence():
    problem = path(8, "ising", beta=0.0)
    drawn = exact_samples(problem, 30_000)
    stale = np.flatnonzero(np.random.default_rng(1).random(len(drawn) - 1) < 0.01) + 1
    drawn[stale] = drawn[stale - 1]
    result = check(problem, samples=drawn)
    assert (result.verdict, result.findings[0].title) == ("dependent", "A sample repeats the last too often")
    assert not result.snapshot.flags["cells"].any()


def test_exactly_equal_counts_are_too_even_however_they_are_shuffled():
    problem = four_clauses()
    drawn = np.repeat(exact_summary(problem, Budget()).cells.states, 500, axis=0)
    assert "too-even" in kinds(check(problem, samples=np.random.default_rng(1).permutation(drawn)))


def test_distinct_samples_of_a_middling_space_never_repeat():
    problem = path(24)
    drawn = np.random.default_rng(1).permutation(np.unique(exact_samples(problem, 5000), axis=0))
    assert kinds(check(problem, samples=drawn)) == ["never-repeats"]


def test_slow_mixing_is_not_bias():
    result = check(path(8, "ising"), "glauber", 3000, steps=4, seed=1)
    assert (result.verdict, kinds(result)) == ("undecided", ["slow-mixing"])


def test_the_pair_that_breaks_detailed_balance_is_named():
    def step(problem, state, rng):
        state[rng.integers(3)] = rng.integers(2)
        return [0, 1, 1] if state.tolist() == [0, 0, 1] and rng.random() < 0.5 else state

    result = check(path(3, "ising", beta=0.0), step, 3000, steps=30, seed=1)
    finding = result.findings[1]
    assert (result.verdict, finding.kind) == ("biased", "detailed-balance")
    assert finding.other_state.tolist() == [0, 1, 1] or finding.state.tolist() == [0, 0, 1]


def test_a_step_that_passes_through_an_impossible_state_is_caught():
    def step(problem, state, rng):
        return [0, 0, 0] if state.sum() == 3 else [1, 1, 1]

    result = check(path(3), step, 50, steps=2, seed=1)
    assert result.verdict == "invalid-samples"
    assert "the edge v0–v1 forbids" in result.findings[0].detail


def one_chain(problem, length):
    chain, rng = SAMPLERS["glauber"](problem, {}, None, Budget()), np.random.default_rng(1)
    everything = np.array(np.meshgrid(*[[0, 1]] * 4, indexing="ij")).reshape(4, -1).T
    ones = [chain.moves(everything, variable)[:, 1] for variable in range(4)]
    at, states = 0, []
    for variable, coin in zip(
        rng.integers(4, size=length).tolist(), rng.random(length).tolist(), strict=True
    ):
        at = at | 8 >> variable if coin < ones[variable][at] else at & ~(8 >> variable)
        states.append(at)
    return everything[states]


@pytest.mark.parametrize(
    ("true", "run", "verdict"), [(0.3, 0.3, "no-bias-found"), (0.3, 0.4, "biased"), (5.0, 5.0, "undecided")]
)
def test_one_chain_is_judged_by_batch_means(true, run, verdict):
    states = one_chain(path(4, "ising", beta=run), 60_000)
    assert check(path(4, "ising", beta=true), samples=states, chain=True, seed=1).verdict == verdict


def test_one_chain_passed_off_as_independent_is_dependent():
    problem = path(4, "ising")
    assert check(problem, samples=one_chain(problem, 5000)).verdict == "dependent"


def test_without_a_reference_a_trusted_sampler_stands_in(monkeypatch):
    monkeypatch.setattr(checking, "optional_truth", lambda *_: None)
    problem = four_clauses()
    biased = check(problem, "broken-karp-luby-no-rejection", 20_000, seed=1)
    assert (biased.verdict, kinds(biased)[0]) == ("biased", "trend")
    sound = check(problem, samples=exact_samples(problem, 20_000), seed=1)
    assert (sound.verdict, sound.tv_upper) == ("no-bias-found", None)
    assert "were compared with Karp–Luby's samples" in str(sound)


def test_the_assertion_fails_with_the_findings():
    assert assert_no_fault(four_clauses(), "karp-luby", 2000).samples == 2000
    with pytest.raises(AssertionError, match="Frequency grows"):
        assert_no_fault(four_clauses(), "broken-karp-luby-no-rejection", 20_000)


def test_cmsgen_is_biased():
    pycmsgen = pytest.importorskip("pycmsgen")
    problem = small_cnf()
    solver = pycmsgen.Solver(seed=1)
    solver.add_clauses([list(clause) for clause in problem.clauses])
    result = check(problem, lambda problem, rng: solver.solve()[1][1:], 5000, seed=1)
    assert result.verdict == "biased"


def test_real_valued_samples_are_checked_and_reported(tmp_path):
    problem = load(np.array([[0.0, 0.0], [3.0, 1.0]]), "density", bandwidth=0.5)

    def mixture(width):
        return lambda problem, rng, n: (
            problem.points[rng.integers(2, size=n)] + width * rng.normal(size=(n, 2))
        )

    assert check(problem, mixture(0.5), 20_000, seed=1).verdict == "no-bias-found"
    wide = check(problem, mixture(0.6), 20_000, seed=1)
    assert wide.verdict == "biased"
    write_report(tmp_path / "report.html", Experiment(problem.instance, "density"), [wide.snapshot])
    assert "≤ x &lt;" in (tmp_path / "report.html").read_text(encoding="utf-8")
