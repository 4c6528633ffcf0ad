"""The tests that every model, exact route, sampler and method joins."""

import math
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.checks import assert_reference, chi_square_tail
from support.oracles import MAKERS, random_case, rich_cases
from tallyscope.engine import count, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import METHODS, methods_for
from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import ROUTES, find_reference
from tallyscope.engine.core.sampler import SAMPLERS, Kind, samplers_for
from tallyscope.engine.core.trial_blocks import TrialBlocks


def _pairs(fitting):
    return sorted(
        {
            (model, each.name)
            for model in MAKERS
            for seed in range(12)
            for each in fitting(random_case(model, seed).problem)
        }
    )


def _cases_for(model, sampler, number):
    def fits(problem):
        return not sampler.why_not(problem) and not sampler.caution(
            problem, find_reference(problem, Budget())
        )

    cases = rich_cases(model, number, fits)
    assert cases
    return cases


SAMPLER_PAIRS = _pairs(samplers_for)


def test_every_discrete_model_has_an_oracle():
    assert {model.name for model in MODELS if model.discrete} == set(MAKERS)


@pytest.mark.parametrize("model", MAKERS)
@given(seed=st.integers(0, 10**6))
def test_weights(model, seed):
    case = random_case(model, seed)
    problem = case.problem
    everything = product(*(problem.values[:size].tolist() for size in problem.sizes))
    states = [*islice(case.weights, 300), *islice(everything, 300)]
    weights = np.exp(problem.log_weight(np.array(states, int).reshape(len(states), len(problem.sizes))))
    np.testing.assert_allclose(weights, [float(case.weights.get(state, 0)) for state in states], rtol=1e-7)
    for state in states[::37]:
        assert (problem.why_impossible(np.array(state, int)) is None) == (state in case.weights)
    found = problem.find_state(Budget())
    assert tuple(found) in case.weights if case.weights else found is None


@pytest.mark.parametrize("model", MAKERS)
@given(seed=st.integers(0, 10**6), pinned=st.booleans())
def test_every_exact_route(model, seed, pinned):
    case = random_case(model, seed)
    if pinned and case.problem.variables:
        variable = seed % len(case.problem.variables)
        case = case.pinned({variable: int(case.problem.values[seed % case.problem.sizes[variable]])})
    references = [reference for way in ROUTES if (reference := way.attempt(case.problem, Budget()))]
    assert references
    for reference in references:
        assert_reference(case, reference)


@pytest.mark.parametrize(
    ("model", "name"), [p for p in SAMPLER_PAIRS if SAMPLERS[p[1]].kind is not Kind.BROKEN]
)
@pytest.mark.filterwarnings("ignore:.*may not reach")
def test_sampler_matches_the_counts(model, name):
    sampler = SAMPLERS[name]
    for seed, case in enumerate(_cases_for(model, sampler, 2 if sampler.kind is Kind.APPROXIMATE else 4)):
        if issubclass(sampler, Chain):
            sweep = sampler(case.problem, {}, None, Budget()).sweep
            samples = sample(case.problem, 3001, name, seed=seed, steps=400 * sweep)
        elif sampler.kind is Kind.APPROXIMATE:
            # At its default accuracy, its error must be too small for this many samples to show.
            samples = sample(case.problem, 301 if name == "hashing" else 2001, name, seed=seed)
        else:
            samples = sample(case.problem, 20_001, name, seed=seed)
        assert chi_square_tail(case, samples) > 1e-5


@pytest.mark.parametrize(("model", "name"), SAMPLER_PAIRS)
def test_an_explained_trial_is_the_real_one(model, name):
    problem = _cases_for(model, SAMPLERS[name], 1)[0].problem
    sampler = SAMPLERS[name](problem, {}, find_reference(problem, Budget()), Budget())
    feed = TrialBlocks(sampler, Stream(3))
    block = feed.block(0)
    for index in range(min(6, sampler.block_size)):
        trial, kept = feed.explain(index), block.samples_between(index, index + 1)
        assert all(sentence.endswith((".", "…")) and "…." not in sentence for sentence in trial.sentences)
        assert kept.tolist() == ([] if trial.accepted is False else [trial.state.tolist()])
    if isinstance(sampler, Chain):
        assert sampler.explain_move(sampler.start, Stream(4)).sentences


@pytest.mark.parametrize(("model", "name"), SAMPLER_PAIRS)
@pytest.mark.filterwarnings("ignore")
def test_no_sampler_hangs_without_solutions(model, name):
    cases = (random_case(model, seed) for seed in range(80))
    for case in islice((c for c in cases if not c.weights and not SAMPLERS[name].why_not(c.problem)), 3):
        with pytest.raises(NoSolutions):
            sample(case.problem, 1, name, seed=1)


@pytest.mark.parametrize(("model", "name"), _pairs(methods_for))
def test_method_lands_within_epsilon(model, name):
    for seed, case in enumerate(rich_cases(model, 3, lambda problem: not METHODS[name].why_not(problem))):
        result = count(case.problem, name, epsilon=0.1, delta=1e-4, seed=seed)
        truth = math.log10(case.total)
        assert 10 ** (result.log10 - truth) == pytest.approx(1, abs=0.1)
        if result.guaranteed:
            assert result.low_log10 - 1e-9 <= truth <= result.high_log10 + 1e-9
