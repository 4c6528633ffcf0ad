"""A function's own arithmetic gives tables or a ceiling, and only where that holds for every state."""

import math
from functools import reduce
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard
from scipy.stats import binom

from tallyscope.engine import count, define, load, sample, study
from tallyscope.engine.models.custom.structure import structure_of
from tallyscope.engine.models.custom.tracing import Traced

SIZES = np.array([2, 3, 2, 3, 2, 2])
STATES = np.array(list(product(*map(range, SIZES))))
FIELDS, COUPLINGS = np.random.default_rng(0).normal(size=6), np.random.default_rng(1).normal(size=(6, 6))
WORD = np.random.default_rng(2).integers(2, size=60)


def in_a_loop(states):
    total = np.zeros(len(states))
    for first, second in (0, 1), (1, 4), (4, 0):
        total += COUPLINGS[first, second] * (states[:, first] == states[:, second])
    return total


@pytest.mark.parametrize(
    "log_weight",
    [
        lambda s: s @ FIELDS + 3,
        lambda s: np.log1p(s).mean(axis=1) / 2,
        lambda s: -np.abs(s[:, 1:] - s[:, :-1]).sum(1),
        lambda s: np.count_nonzero(s == np.roll(s, 1, axis=1), axis=1),
        lambda s: np.einsum("bi,ij,bj->b", 2 * s - 1, COUPLINGS, 2 * s - 1),
        lambda s: ((s @ COUPLINGS) * s).sum(axis=-1),
        lambda s: -((s.T.sum(axis=0).astype(float) - 3) ** 2),
        lambda s: np.where(s[:, :3] * s[:, 3:] > 0, -np.inf, 0.5).sum(axis=1),
        in_a_loop,
    ],
)
def test_terms_of_two_variables_become_tables(log_weight):
    factors = structure_of(log_weight, SIZES).factors
    assert factors.log_weight(STATES) == pytest.approx(log_weight(STATES))


def by_assignment(states):
    logs = states.sum(axis=1) * 0.1
    logs[(states == WORD).all(axis=1)] += 50
    return logs


def by_a_helper(logs, states):
    def add_prize(total):
        total += 50.0 * (states == WORD).all(axis=1)

    add_prize(logs)
    return logs + states[:, 0]


def by_branch(states):
    if (secret := (states == WORD).all(axis=1)).any():
        return 50.0 * secret
    return np.where(states[:, 0] > 0, 0.0, -np.inf)


@pytest.mark.parametrize(
    "log_weight",
    [
        lambda s: s.sum(axis=1) + 50 * (s == WORD).all(axis=1),
        lambda s: s.sum(axis=1) + 50 * np.prod(s == WORD, axis=1),
        lambda s: s.sum(axis=1) + 50 * np.maximum(0, 1 - (s != WORD).sum(axis=1)),
        lambda s: s.sum(axis=1) + 50 * ((s == WORD).mean(axis=1)).astype(int),
        lambda s: s.sum(axis=1) + 50 * (1 - (s != WORD) @ np.ones(60, bool)),
        lambda s: s.sum(axis=1) + 50 * np.eye(61)[0][(s != WORD).sum(axis=1)],
        lambda s: s.sum(axis=1) + 50 * (np.asarray(s) == WORD).all(axis=1),
        lambda s: s.sum(axis=1) + np.array([50 * (row == WORD).all() for row in s]),
        lambda s: np.where(s[:, 0] >= 0, 0.0, -np.inf) + 50 * (s == WORD).all(axis=1),
        lambda s: np.where(s.sum(axis=1) >= 0, 50 * (s == WORD).all(axis=1), -np.inf),
        by_assignment,
        by_branch,
        lambda s: by_a_helper(np.zeros(len(s)), s),
        lambda s: by_a_helper(0.1 * s.sum(axis=1), s),
    ],
)
def test_a_secret_state_leaves_neither_tables_nor_a_ceiling(log_weight):
    assert log_weight(WORD[None])[0] >= 50
    assert structure_of(log_weight, np.full(60, 2)) == (None, None)


def test_a_huge_penalty_does_not_drown_the_other_terms():
    def log_weight(states):
        return 0.01 * (states[:, 0] * states[:, 1]) - 1e13 * states[:, 2:].sum(axis=1)

    factors, state = structure_of(log_weight, np.full(60, 2)).factors, (np.arange(60) < 2)[None].astype(int)
    assert factors is None or factors.log_weight(state) == pytest.approx(0.01)


def test_a_chain_of_sixty_is_counted_exactly():
    problem = define(
        {f"s{site}": 3 for site in range(60)}, lambda s: 0.7 * (s[:, 1:] == s[:, :-1]).sum(axis=1)
    )
    result = count(problem)
    assert result.exact and result.log10 == pytest.approx(math.log10(3 * (math.exp(0.7) + 2) ** 59))


@pytest.mark.parametrize(("logs", "odds"), [("0.0", 1), ("np.log(0.7) * states.sum(axis=1)", 0.7)])
def test_a_constraint_gets_a_guaranteed_count_and_exact_samples(logs, odds, tmp_path):
    (path := tmp_path / "few.py").write_text(
        "import numpy as np\n"
        "variables = {f'b{bit}': 2 for bit in range(60)}\n"
        f"def log_weight(states): return np.where(states.sum(axis=1) <= 22, {logs}, -np.inf)\n",
        encoding="utf-8",
    )
    problem, chances = load(path), binom.pmf(np.arange(23), 60, odds / (1 + odds))
    result = count(problem, seed=1)
    assert result.guaranteed
    assert result.low_log10 < math.log10((1 + odds) ** 60 * chances.sum()) < result.high_log10
    full = (sample(problem, 2000, seed=1).sum(axis=1) == 22).mean()
    assert full == pytest.approx(chances[-1] / chances.sum(), abs=0.04)


STEPS = st.sampled_from(
    [
        lambda x, s: x * s,
        lambda x, s: x * x,
        lambda x, s: x**2,
        lambda x, s: x - np.roll(s, 2, axis=1),
        lambda x, s: x / (1 + s),
        lambda x, s: np.roll(x, 1, axis=1),
        lambda x, s: np.cos(x),
        lambda x, s: 1.0 * (x > 0.5),
        lambda x, s: np.where(s, x, 2.0),
        lambda x, s: x @ COUPLINGS,
        lambda x, s: x.cumsum(axis=1),
        lambda x, s: np.maximum.accumulate(x, axis=1),
        lambda x, s: np.sort(x, axis=1),
        lambda x, s: x.astype(int),
        lambda x, s: np.hstack([x[:, :3], s[:, :3]]),
    ]
)


@given(st.lists(STEPS, max_size=5))
def test_no_term_reads_more_variables_than_the_trace_says(steps):
    def log_weight(states):
        return reduce(lambda so_far, step: step(so_far, states), steps, 1.0 * states) @ FIELDS

    bits = np.array(list(product((0, 1), repeat=6)))
    logs = log_weight(bits)
    terms = hadamard(64) @ logs  # Walsh's expansion, with a term for each set of variables
    largest = bits[np.abs(terms) > 1e-9 * (1 + np.abs(terms).max())].sum(axis=1).max(initial=0)
    assert largest <= log_weight(Traced(bits)).degree


@pytest.mark.parametrize("method", ["monte-carlo", "annealing"])
def test_a_weighted_constraint_obeys_pins_and_uneven_sizes(method):
    sizes, logs = [2, 3, 1] * 12, np.linspace(-1, 1, 36)
    problem = define(dict(enumerate(sizes)), lambda s: np.where(s.sum(axis=1) > 14, -np.inf, s @ logs + 2))
    ways = reduce(
        np.convolve, (np.exp(log * np.arange(size)) for size, log in zip(sizes[2:], logs[2:], strict=True))
    )
    total = 2 + logs[0] + 2 * logs[1] + math.log(ways[:12].sum())
    result = count(problem.pin_at({0: 1, 1: 2}), method, epsilon=0.2, seed=1)
    assert result.low_log10 < total / math.log(10) < result.high_log10


def test_a_study_samples_a_constraint_exactly():
    problem = define({f"b{bit}": 2 for bit in range(40)}, lambda s: np.where(s.sum(axis=1) < 20, 0, -np.inf))
    assert "guaranteed" in str(study(problem, "marginals", seed=1))
