"""Samples that are not plain independent ones: a chain's states, a user's step, and weighted samples."""

import re
import sys

import numpy as np
import pytest

from support.suspects import four_clauses, kinds, path
from tallyscope.engine import check, sample, study
from tallyscope.engine.core.errors import InputError


def lazy_chain(drawn, seed=1):
    """Each state stays for a random time, so the law is that of `drawn`."""
    return np.repeat(drawn, np.random.default_rng(seed).geometric(0.4, len(drawn)), axis=0)


def coins(size, n=8000):
    return path(size, "ising", beta=0.0), np.random.default_rng(2).integers(2, size=(n, size))


def test_a_chain_is_tested_on_marginals_and_pairs():
    problem, drawn = coins(100)
    assert check(problem, samples=lazy_chain(drawn), chain=True, seed=1).verdict == "no-bias-found"
    drawn[::5, 90], drawn[::6, 11] = drawn[::5, 37], 1
    result = check(problem, samples=lazy_chain(drawn), chain=True, seed=1)
    assert {(each.kind, each.variables) for each in result.findings} == {
        ("pair", (37, 90)),
        ("marginal", (11,)),
    }


def test_dependent_samples_are_offered_the_test_of_a_chain():
    problem, drawn = coins(12, 1000)
    assert "--chain" in str(check(problem, samples=lazy_chain(drawn), seed=1))


def test_a_chain_that_is_trapped_is_never_told_to_run_longer():
    problem, drawn = coins(12)
    stuck, conserving = drawn * (np.arange(12) != 7), drawn[drawn.sum(axis=1) == 6]
    for states, kind, words in (
        (stuck, "stuck", "v7 never moves"),
        (conserving, "unreachable", "stays at 6"),
    ):
        result = check(problem, samples=lazy_chain(states), chain=True, seed=1)
        assert (result.verdict, kinds(result)) == ("undecided", [kind])
        assert words in str(result) and "longer" not in str(result)


def test_a_command_is_run_once_for_its_whole_chain(tmp_path):
    script = tmp_path / "chain.py"
    script.write_text(
        "import random, sys\nrandom.seed(1)\nx = [0, 0, 0]\nfor _ in range(int(sys.argv[1])):\n"
        "    x[random.randrange(3)] = int(random.random() < 0.6)\n    print(*x)\n"
    )
    command = f'"{sys.executable}" "{script}" {{n}}'
    result = check(path(3, "ising", beta=0.0), n=20_000, command=command, chain=True, seed=1)
    assert (result.verdict, result.samples, "marginal" in kinds(result)) == ("biased", 20_000, True)


def skips_the_last(problem, state, rng):
    state[rng.integers(len(state) - 1)] = rng.integers(2)
    return state


def flips_two(problem, state, rng):
    state[rng.integers(len(state))] ^= 1
    state[rng.integers(len(state))] ^= 1
    return state


@pytest.mark.parametrize(("step", "kind"), [(skips_the_last, "stuck"), (flips_two, "unreachable")])
def test_what_a_step_never_does_is_named(step, kind):
    result = check(path(4, "ising", beta=0.0), step, 600, steps=20, seed=1)
    (finding,) = result.findings
    assert (result.verdict, finding.kind) == ("undecided", kind)
    assert finding.variables == (3,) if kind == "stuck" else finding.state.sum() % 2 == 1
    assert "more steps" not in str(result)


def weighted_table(problem, proposal, name, power=1.0):
    states = np.array(sample(proposal, 20_000, seed=1))
    logs = power * (problem.log_weight(states) - proposal.log_weight(states))
    return dict(zip(problem.variables, states.T, strict=True)) | {
        name: logs if "log" in name else np.exp(logs)
    }


@pytest.mark.parametrize("name", ["weight", "log_weight"])
@pytest.mark.parametrize(("power", "verdict"), [(1.0, "no-bias-found"), (0.6, "biased")])
def test_weighted_samples_get_an_approximate_verdict(name, power, verdict, tmp_path):
    problem = path(5, "ising", beta=0.5)
    table = weighted_table(problem, path(5, "ising", beta=0.2), name, power)
    rows = [
        ",".join(map(str, row)) for row in [table, *zip(*(x.tolist() for x in table.values()), strict=True)]
    ]
    (file := tmp_path / "weighted.csv").write_text("\n".join(rows))
    for samples in (file, table):
        result = check(problem, samples=samples, seed=1)
        assert (result.verdict, result.told.detail.startswith("Approximate")) == (verdict, True)


def test_a_column_that_may_only_describe_the_states_convicts_nobody():
    problem = path(5, "ising", beta=0.4)
    states = np.array(sample(problem, 20_000, seed=1))
    table = dict(zip(problem.variables, states.T, strict=True))
    doubted = check(problem, samples=table | {"log_weight": problem.log_weight(states)}, seed=1)
    assert (doubted.verdict, doubted.told.headline) == ("undecided", "Columns in doubt")
    named = check(problem, samples=table | {"importance_log_weight": problem.log_weight(states)}, seed=1)
    assert named.verdict == "biased"


@pytest.mark.parametrize("header", ["0,1,2,3,4,5,0", "1,2,3,4,5,6,0", "x1,x2,x3,x4,x5,x6,0"])
def test_the_sizes_of_groups_are_counts(header, tmp_path):
    problem = four_clauses()
    states, counts = np.unique(sample(problem, 3000, seed=1), axis=0, return_counts=True)
    np.savetxt(
        file := tmp_path / "sizes.csv",
        np.column_stack([states, counts]),
        "%d",
        ",",
        header=header,
        comments="",
    )
    result = check(problem, samples=file, seed=1)
    assert (result.verdict, result.samples) == ("no-bias-found", 3000)


def test_matchings_with_one_edge_on_each_line_are_refused(tmp_path):
    problem = path(7, "matchings")
    blocks = ("\n".join(np.array(problem.variables)[row > 0]) for row in sample(problem, 100, seed=1))
    (file := tmp_path / "edges.txt").write_text("\n\n".join(blocks), encoding="utf-8")
    with pytest.raises(InputError, match="one edge on each line"):
        check(problem, samples=file)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("trace", {"sweeps": 40}, "independent ones|Not mixed"),
        ("mixing", {"steps": 30, "replicas": 200}, "still"),
        ("coupling", {"steps": 30, "pairs": 20}, "pairs are apart"),
    ],
)
def test_a_step_gets_the_studies_of_a_chain(name, options, words):
    result = study(path(4, "ising", beta=0.0), name, skips_the_last, seed=1, **options)
    assert re.search(words, str(result))
