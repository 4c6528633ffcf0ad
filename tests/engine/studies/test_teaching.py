import json
import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tallyscope.engine.commands import cli
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.formulas.disjoint_union import disjoint_union
from tallyscope.engine.models.formulas.parsimony import pair_solutions
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.lessons import add_scene, read_lesson, scene_paths
from tallyscope.engine.run.run import Run
from tallyscope.engine.run.series import series_names
from tallyscope.engine.samplers.rejection import Rejection
from tallyscope.engine.studies import growth
from tallyscope.engine.studies.envelope import Extent, envelope_of
from tallyscope.engine.studies.guess import judge_guesses, read_guesses
from tallyscope.engine.studies.repeat import PROMISES, Repeater, is_broken
from tallyscope.engine.studies.worst_event import worst_event
from tallyscope.engine.verdict.views import View

CLAUSES = [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]
FOUR_CLAUSES = Experiment(Formula.of("dnf", 6, CLAUSES), "dnf")
PROMISE = {promise.name: promise for promise in PROMISES}


def holds(clause, state):
    return all(state[abs(literal) - 1] == (literal > 0) for literal in clause)


def snapshot_of(experiment, which=0):
    problem = experiment.problem()
    return Run(experiment, problem, exact_summary(problem, Budget()), Budget(), which).snapshot()


def repeats(snapshot, promise):
    return list(Repeater(FOUR_CLAUSES, snapshot, Budget()).intervals(PROMISE[promise]))


@pytest.mark.parametrize("promise", PROMISE)
def test_only_the_watched_textbook_interval_breaks_its_promise(promise):
    intervals = repeats(snapshot_of(FOUR_CLAUSES), promise)
    assert len({each.log for each in intervals}) > 20
    missed = sum(each.missed for each in intervals)
    assert is_broken(missed, 200, PROMISE[promise].chance(FOUR_CLAUSES)) == (promise == "watched")


@pytest.mark.parametrize("promise", ["own", "chebyshev", "textbook"])
def test_repeating_catches_intervals_around_the_wrong_count(promise):
    snapshot = snapshot_of(FOUR_CLAUSES)
    wrong = replace(snapshot, truth=replace(snapshot.truth, count=Count.of(32)))
    assert sum(each.missed for each in repeats(wrong, promise)) == 200


def test_the_accepted_cells_make_up_the_union():
    snapshot = snapshot_of(FOUR_CLAUSES)
    union = disjoint_union(snapshot.problem, snapshot.truth, 1)
    solutions = [x for x in product((0, 1), repeat=6) if any(holds(clause, x) for clause in CLAUSES)]
    assert sorted(map(tuple, union.states.tolist())) == solutions
    assert union.holds.tolist() == [[holds(clause, x) for x in union.states] for clause in CLAUSES]
    assert union.firsts.tolist() == [[holds(each, x) for each in CLAUSES].index(True) for x in union.states]
    assert math.exp(union.log_pairs) == pytest.approx(32)


@pytest.mark.parametrize(("bias", "scale"), [(0.5, 1), (0.7, 1), (0.2, 0.5)])
def test_c_mu_lies_under_nu_and_its_area_is_the_chance_of_acceptance(bias, scale):
    sampler = Rejection(FOUR_CLAUSES.problem(), {"bias": bias, "scale": scale}, None, Budget())
    envelope = envelope_of(sampler, 1)
    ones = envelope.states.sum(axis=1)
    assert envelope.extent is Extent.EVERY_STATE
    assert envelope.proposed == pytest.approx(bias**ones * (1 - bias) ** (6 - ones))
    assert (envelope.accepted <= envelope.proposed * (1 + 1e-9)).all()
    assert envelope.accepted.sum() == pytest.approx(26 * scale * min(bias, 1 - bias) ** 6)


@pytest.mark.parametrize(("model", "count"), [("colorings", 18), ("independent-sets", 7)])
def test_the_reduction_pairs_solutions_off(model, count):
    problem = Experiment(Graph.of((v, (v + 1) % 4) for v in range(4)), model).problem()
    pairing = pair_solutions(problem, Budget())
    assert pairing.count.integer == len(np.unique(pairing.states, axis=0)) == len(pairing.states) == count
    assert (problem.log_weight(pairing.states) == 0).all()
    for bits in pairing.assignments:
        assert all(any(holds([literal], bits) for literal in clause) for clause in pairing.formula.clauses)


def test_no_event_is_further_off_than_the_worst():
    counts, chances = np.array([30, 5, 25, 20, 20]), np.array([0.1, 0.2, 0.2, 0.25, 0.25])
    gaps = [np.dot(members, counts / 100 - chances) for members in product((0, 1), repeat=5)]
    event = worst_event(View(counts, chances, 100, np.arange(5)))
    assert event.gap == pytest.approx(max(gaps)) == pytest.approx(np.abs(counts / 100 - chances).sum() / 2)


def test_a_family_drops_out_once_it_gives_up(monkeypatch):
    monkeypatch.setattr(growth, "SIZES", (8, 200, 202))
    monkeypatch.setattr(growth, "FAMILIES", growth.FAMILIES[3:5])
    found = [
        (each.family.model, each.size, each.count is not None) for each in growth.timings(1, 5, Budget())
    ]
    assert [each for each in found if each[0] == "permanent"] == [
        ("permanent", 8, True),
        ("permanent", 200, False),
    ]
    assert ("spanning-trees", 200, True) in found


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("26", "was 26, and the answer is 26: exactly right."),
        ("13, 20 1,000", "3 guesses was 20, and the answer is 26: 23.1% too low."),
        ("2^7", "was 128, and the answer is 26: too high by a factor of 4.9."),
        ("2.6e401", "too high by a factor of 1.0×10⁴⁰⁰."),
        ("2.6×10^2", "too high by a factor of 10."),
        ("0", "was 0, and the answer is 26."),
    ],
)
def test_guesses(text, ending):
    assert judge_guesses(read_guesses(text), Count.of(26)).endswith(ending)


def test_rivals_are_named_by_what_tells_them_apart():
    samplers = (
        Choice("karp-luby"),
        Choice("karp-luby"),
        Choice("rejection"),
        Choice("rejection", {"bias": 0.7}),
    )
    race = replace(FOUR_CLAUSES, samplers=samplers)
    assert series_names([snapshot_of(race, which) for which in range(4)]) == [
        "Karp–Luby (1)",
        "Karp–Luby (2)",
        "Rejection · ν bias 0.5",
        "Rejection · ν bias 0.7",
    ]


def test_scenes_are_numbered_as_they_are_added_and_play_in_that_order(tmp_path):
    with pytest.raises(InputError, match="folder with no"):
        read_lesson(tmp_path)
    add_scene(replace(FOUR_CLAUSES, title="First / go"), tmp_path).rename(tmp_path / "9 first.TALLY")
    (tmp_path / "._9 first.tally").write_bytes(b"\0")
    assert add_scene(replace(FOUR_CLAUSES, title="../Next: μ"), tmp_path) == tmp_path / "10-next-μ.tally"
    assert [path.name for path in scene_paths(tmp_path)] == ["9 first.TALLY", "10-next-μ.tally"]
    assert read_lesson(tmp_path).title == tmp_path.name


def test_each_listed_lesson_is_a_file_for_the_commands(capsys):
    assert cli.run_command(cli.COMMANDS, ["list", "lessons", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert len({each["name"] for each in listed}) == len({each["title"] for each in listed}) == 17
    assert cli.run_command(cli.COMMANDS, ["count", listed[0]["path"], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["exact"]
