import math
import random

import pytest

from support.checks import needs_xor_solver
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas import sat, subcubes, xor_cells
from tallyscope.engine.models.formulas.hashing import Hashing
from tallyscope.engine.run import counting, sampling
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.verdict.witness import target


def _random(size, clauses, **rest):
    rng = random.Random(1)
    rows = [[rng.choice([-v, v]) for v in rng.sample(range(1, size + 1), 3)] for _ in range(clauses)]
    return Formula.of("cnf", size, rows, **rest)


@pytest.fixture(autouse=True)
def _short_allowances(monkeypatch):
    monkeypatch.setattr(xor_cells, "_WORK_A_PILOT_CELL", 0.05)
    monkeypatch.setattr(xor_cells, "_EFFORT", 0.1)
    monkeypatch.setattr(subcubes, "_ATTEMPTS", 3)
    monkeypatch.setattr(sat, "_TURNS", ((0.03, 0.15),))
    for module in ("run.counting", "models.formulas.hashing_count", "models.formulas.sat"):
        monkeypatch.setattr(f"tallyscope.engine.{module}.EXACT_ALLOWANCE", 0.1)


def _watch(formula):
    experiment = Experiment(formula, "sat")
    run = Run(experiment, experiment.problem(), None, Budget())
    run.advance_to(20)
    return run.snapshot()


@pytest.mark.parametrize("rest", [{}, {"weights": {1: 2.0}}])
def test_a_run_shows_a_chain_with_its_caution_and_certain_bounds(rest):
    snapshot = _watch(_random(300, 900, **rest))
    assert snapshot.sampler.name == "glauber" and snapshot.caution and snapshot.samples == 20
    assert snapshot.estimate.confidence == 1 and math.log(1e10) < snapshot.estimate.low


def test_a_run_says_so_if_no_solution_is_found():
    with pytest.raises(OutOfReach, match="a search found no solution"):
        _watch(_random(400, 1900))


def test_local_search_solves_what_the_solver_does_not_and_obeys_pins():
    problem = load(_random(1000, 3900)).pin_at({0: 1, 1: 0, 2: 1})
    with pytest.raises(OutOfReach):
        next(problem.encoding().solutions(problem.site_logs(), Budget(work=0.1)))
    assert problem.log_weight(problem.find_state(Budget()))[0] == 0


@pytest.mark.parametrize("rest", [{}, {"weights": {1: 0.1, -2: 3.0}}, {"shown": tuple(range(1, 31))}])
def test_the_floor_is_under_the_count(rest):
    problem = load(_random(40, 100, xors=((1, 2, 3, 4, 5),), **rest)).pin_at({3: 1})
    estimator = METHODS["subcubes"](Context(problem, None, Stream(1), Budget()), {})
    estimator.advance_to(1)
    bounds = estimator.estimate()
    assert math.log(10) < bounds.low < count(problem).log10 * math.log(10) < bounds.high


@needs_xor_solver
def test_count_ends_with_a_floor():
    with pytest.raises(OutOfReach, match="too hard for the SAT solver") as failure:
        count(load(_random(300, 900)), seed=1)
    bounds = failure.value.partial
    assert bounds.guaranteed and 10 < bounds.floor_log10 < bounds.ceiling_log10 < 91


def test_a_floor_is_reported_while_the_exact_search_goes_on(monkeypatch):
    def stop_at_a_floor(reached):
        if reached.floor_log10:
            raise KeyboardInterrupt

    monkeypatch.setattr(counting, "_WORK_BEFORE_BOUNDS", 0.01)
    monkeypatch.setattr(counting, "_plan", lambda *_: ("monte-carlo", 1e9))
    with pytest.raises(KeyboardInterrupt):
        counting.count_with(load(_random(300, 900)), Choice("auto"), 0.1, 0.05, 1, 1, 60, stop_at_a_floor)


def test_sample_ends_and_names_what_runs(monkeypatch):
    monkeypatch.setattr(sampling, "_SECONDS_IF_FUTILE", 0.0)
    monkeypatch.setattr(sampling, "_SECONDS_A_TRY", 600.0)
    with pytest.raises(OutOfReach, match=r"accepted nothing in 0 s.*glauber runs if .* far from exact"):
        sample(load(_random(300, 900)), 1, seed=1)


@needs_xor_solver
def test_hashing_is_trusted_by_its_work_and_not_by_the_clock(monkeypatch):
    problem, hours = load(_random(12, 20)), iter(range(0, 10**12, 3600))
    monkeypatch.setattr(
        "tallyscope.engine.core.budget.time", type("Clock", (), {"monotonic": hours.__next__})
    )
    assert target._affordable(Hashing, problem, Budget(), Stream(0)) > 0
    monkeypatch.setattr(target, "_WORK_FOR_PILOT", 0.1)
    assert target._affordable(Hashing, problem, Budget(), Stream(0)) == 0
