"""Plays every scene. Each figure in its notes and its caption must be one that the scene gives."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSize

from support.lettering import illegible
from support.pixels import assert_drawn
from support.window import click, show_panel, wait_until
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.lessons import lessons, notes_of
from tallyscope.engine.studies import coupling, growth, sweep
from tallyscope.engine.studies.study import study
from tallyscope.engine.studies.worst_event import worst_event
from tallyscope.engine.verdict.verdict import Outcome
from tallyscope.gui.teaching.typesetting import caption_text

LESSONS = lessons()


class Played:
    """What the window shows of a scene."""

    def __init__(self, window):
        self.window, self.frame = window, window.session.frame
        self.experiment, self.problem, self.snapshot = (
            self.frame.experiment,
            self.frame.problem,
            self.frame.snapshot,
        )
        self.count = math.exp(self.frame.truth.count.log) if self.frame.truth else None
        self.size, self.beta = len(self.problem.variables), self.problem.settings.get("beta")
        self.states = 2**self.size

    def count_with(self, **changes):
        return math.exp(find_reference(replace(self.experiment, **changes).problem(), Budget()).count.log)

    def panel(self, name):
        return show_panel(self.window, name)

    def study(self, name, **options):
        return study(self.problem, name, seed=self.experiment.seed, **options)

    @property
    def masses(self):
        return self.frame.truth.cells.masses

    @property
    def pairs(self):
        """Σ|A_i|."""
        return sum(2 ** (self.size - len(clause)) for clause in self.problem.clauses)

    @property
    def misses(self):
        return [each.missed for each in self.panel("repeat").results.items]

    def distance_without_rejection(self):
        cells = self.frame.truth.cells
        covers = np.array([len(self.problem.cubes.holding(state)) for state in cells.states])
        return np.abs(covers / self.pairs - cells.masses).sum() / 2

    def last_spins_up(self):
        runs = [np.asarray(mark.y)[-20:] for mark in self.panel("trace").chart.marks if hasattr(mark, "dots")]
        return np.array(runs) / self.size


def marginal(s):
    return [s.count, s.count_with(pins={}), 100 * s.count / s.count_with(pins={})]


def weights(s):
    weighed = np.exp(s.problem.log_weight([[0, 0, 0], [0, 1, 0], [1, 0, 1]]))
    return [s.problem.settings["fugacity"], *weighed, s.count, 100 * s.masses.max()]


def hot(s):
    assert np.abs(s.last_spins_up() - 0.5).max() < 0.15
    return [s.size, s.beta]


def cold(s):
    shares = s.last_spins_up()
    assert np.abs(shares - 0.5).mean() > 0.4 and shares.min() < 0.5 < shares.max()
    return [s.beta, math.asinh(1) / 2]


def two_humps(s):
    chances = s.frame.truth.statistic
    assert chances[s.size // 2] < chances.max() / 10
    return [s.size]


def langevin_bias(s):
    assert [each.verdict.outcome for each in s.frame.snapshots] == [Outcome.BIASED, Outcome.NO_BIAS_FOUND]
    return []


def parsimony(s):
    with_diagonal = Graph.of([*s.problem.edges, ("1", "3")])
    return [s.count, s.panel("parsimony").pairs.pairing.count.integer, s.count_with(instance=with_diagonal)]


def poll(s):
    panel = s.panel("growth")
    assert not panel.results.items and not any(each.text() for each in panel.outcomes)
    assert len({key.text() for key in panel.keys}) == 1
    click(panel.votes[3], QPoint(6, panel.votes[3].height() // 2))
    click(s.window.features["lessons"].strip.forward)
    wait_until(lambda: panel.outcomes[-1].text().endswith("n = 12"))
    assert panel.outcomes[3].text() == "✗ polynomial time · reached n = 12"
    return []


def euler(s):
    (degree,) = {degree for _, degree in s.problem.graph.out_degree()}
    return [degree, s.count]


def fptas(s):
    assert s.snapshot.history["estimate_error"][0] > s.experiment.epsilon, "they have yet to come within ε"
    return [len(s.problem.clauses)]


def fpras(s):
    trials = s.panel("repeat").results.items[0].trials
    assert not any(s.misses)
    return [s.experiment.epsilon, trials, len(s.misses)]


def peeking(s):
    assert sum(s.misses) > len(s.misses) / 4
    return [95, len(s.misses)]


def tree_walk(s):
    assert s.snapshot.trial.accepted
    return [s.snapshot.options["factor"], s.count]


def attained(s):
    event = worst_event(s.snapshot.views["cells"])
    assert event.gap == pytest.approx(s.distance_without_rejection(), abs=0.005)
    return [event.members.sum(), s.count, s.distance_without_rejection()]


def descent(s):
    assert s.snapshot.trial.state[0] == 0, "the caption follows the branch that is taken"
    return [s.count, s.count_with(pins={"x1": 0}), 100 * s.frame.truth.marginals[0, 0]]


def counter_errors(s):
    assert s.snapshot.verdict.outcome is Outcome.BIASED
    return []


def annealing(s):
    estimate = s.snapshot.estimate
    assert not estimate.guaranteed and estimate.log == pytest.approx(math.log(s.count), abs=0.5)
    return [s.size, s.problem.settings["q"]]


def cut_off(s):
    clauses, rounds = len(s.problem.clauses), s.snapshot.options["rounds"]
    return [clauses, rounds, 100 * (1 - 1 / clauses) ** rounds, 100 * (1 - s.count / s.pairs) ** rounds]


def budget(s):
    (trials,) = s.snapshot.landmarks.values()
    assert s.snapshot.trials == round(trials)
    assert math.exp(s.snapshot.estimate.log) == pytest.approx(s.count, rel=0.06)
    s.window.session.document.edit(epsilon=s.experiment.epsilon / 2)
    play_out(s.window)
    assert s.panel("estimate").chart.axes[0].high > math.log10(4 * trials)
    return [s.experiment.epsilon, trials, s.count, 4 * trials]


def glauber(s):
    stage, states = s.window.session.stage, set()
    for _ in range(5):
        s.window.session.step(1)
        wait_until(lambda: stage.trial and not stage.chain.is_busy)
        states.add(stage.trial.state.tobytes())
    assert len(states) > 3, "its first steps change something"
    return [s.states]


def mixing(s):
    colder = replace(s.experiment, settings={"beta": 1}).problem()
    times = [
        study(each, "mixing", "glauber", replicas=1).spectrum.mixing_time for each in (s.problem, colder)
    ]
    return [s.beta, times[0], colder.settings["beta"], times[1]]


def bottleneck(s):
    assert "Not mixed" in s.panel("trace").conclusion.text()
    return [s.size, s.beta]


def peak(s):
    assert s.panel("sweep").conclusion.text().endswith("swendsen-wang.")
    return [math.asinh(1) / 2]


def colours(s, conclusion):
    assert conclusion in s.panel("coupling").conclusion.text()
    return [s.problem.settings["q"]]


def frozen(s):
    return [s.count, s.study("bottleneck").graph.beyond.sum()]


def one_pin(s):
    changes = s.study("marginals", shade="change").values
    return [s.beta, 100 * changes[1] / changes[0]]


FIGURES = {
    "weights-and-counts": [lambda s: [s.states], lambda s: [s.count, 100 * s.masses[0]], marginal, weights],
    "spin-systems": [lambda s: [s.beta, 100 * (s.masses[0] + s.masses[-1]), s.states], hot, cold, two_humps],
    "scores": [lambda s: [len(s.problem.points)], lambda s: [], langevin_bias, lambda s: []],
    "np-and-sharp-p": [
        lambda s: [len(s.problem.graph), s.count],
        parsimony,
        lambda s: [s.count_with(pins={"x1": value}) for value in (0, 1)],
        lambda s: [s.count, s.states, s.states - s.count],
    ],
    "the-poll": [
        poll,
        lambda s: [s.count, s.count_with(pins={s.problem.variables[5]: 1})],
        lambda s: [s.count],
    ],
    "determinants": [
        lambda s: [s.count, s.count_with(instance=GENERATORS["complete"]({"vertices": 5}))],
        lambda s: [s.count],
        euler,
        lambda s: [s.snapshot.trial.state.sum()],
    ],
    "approximation-schemes": [
        fptas,
        fpras,
        lambda s: [s.experiment.delta, s.study("median-trick", repeats=10).runs_needed],
        peeking,
    ],
    "all-or-nothing": [lambda s: [math.sqrt(s.count), s.count], lambda s: [], tree_walk],
    "total-variation": [
        attained,
        lambda s: [s.distance_without_rejection()],
        lambda s: [100 * (1 - s.count / s.pairs), 1 / (1 - s.count / s.pairs)],
    ],
    "counting-and-sampling": [
        descent,
        counter_errors,
        lambda s: [s.size, s.count],
        annealing,
    ],
    "rejection": [
        lambda s: [s.count, s.states, 100 * s.count / s.states],
        lambda s: [len(s.problem.points)],
        lambda s: [100 * s.panel("envelope").chart.envelope.accepted.sum()],
        lambda s: [s.count, s.states, s.snapshot.trials, s.snapshot.samples],
    ],
    "karp-luby": [
        lambda s: [s.panel("union").cells.union.holds.sum(), s.count],
        lambda s: [len(s.problem.clauses), 100 * s.count / s.pairs, 100 * s.count / s.states],
        cut_off,
        budget,
    ],
    "markov-chains": [glauber, lambda s: [], mixing, bottleneck],
    "phase-transitions": [peak, lambda s: []],
    "coupling": [lambda s: colours(s, "pairs met"), lambda s: colours(s, "does not show"), lambda s: []],
    "bottlenecks": [lambda s: [s.states], lambda s: [s.size], frozen],
    "correlation-decay": [
        one_pin,
        lambda s: [len(s.problem.pins), s.beta],
        lambda s: [math.atanh(1 / 2), s.beta],
    ],
}


def stated_figures(caption):
    """Those in the prose, and in formulas that only give a value, such as $m=4$."""
    return re.findall(r"\d+(?:[,.]\d+)*", re.sub(r"\$(?:\\?[A-Za-z]+=([\d.]+)|.*?)\$", r" \1 ", caption))


def is_rounded(text, value):
    return abs(float(text.replace(",", "")) - value) <= 0.5001 * 10.0 ** -len(text.partition(".")[2])


def play_out(window):
    session, view = window.session, window.session.experiment.view

    def arrived():
        frame = session.frame
        assert not frame.error
        solved = frame.snapshots and not frame.solving and frame.snapshot.truth is frame.truth
        if not (
            session.is_current
            and solved
            and all(each.trials >= view.get("trials", 1) for each in frame.snapshots)
        ):
            return False
        return view.get("trials") == 0 or frame.snapshot.trial

    wait_until(arrived)
    assert session.pace.running == ("speed" in view)
    session.set_running(False)
    window.refresh_now()
    for slot, name in view["tabs"].items():
        assert window.cards[slot].isVisible() and window.cards[slot].panel.name == name
        assert_drawn(show_panel(window, name))
    return Played(window)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_every_scene_plays_and_its_figures_are_right(open_window, monkeypatch, lesson):
    monkeypatch.setattr(growth, "SIZES", (8, 12))
    monkeypatch.setattr(coupling, "_MOST_PAIRS", 30)
    monkeypatch.setattr(sweep, "_points", lambda *_: np.array([0.0, 0.1]))
    window = open_window(LESSONS[0].scenes[0].path, (1280, 720))
    player = window.features["lessons"]
    window.open_path(lesson.path)
    wait_until(lambda: player.lesson)
    for place, (scene, figures) in enumerate(zip(lesson.scenes, FIGURES[lesson.name], strict=True)):
        while player.place < place:
            click(player.strip.forward)
        caption, notes = scene.experiment.caption, notes_of(scene.experiment)
        given = figures(play_out(window))
        assert len(stated := stated_figures(notes)) == len(given), scene.path.name
        assert all(map(is_rounded, stated, given)), (scene.path.name, stated, given)
        for text in stated_figures(caption):
            assert any(is_rounded(text, value) for value in given), (scene.path.name, text)
        for text in (caption, notes):
            assert len(caption_text(text).formulas) == text.count("$") / 2
        assert caption_text(notes).invitation and not caption_text(caption).invitation
        assert window.size() == QSize(1280, 720) and not illegible(window)
        assert sum(card.isVisible() for card in window.cards.values()) <= 2
        assert len(player.strip.caption.explanation.line_starts()) <= 2 and not window.toolbar.isVisible()


def test_the_remote_runs_on_from_one_lesson_to_the_next_and_back(open_window):
    window = open_window(LESSONS[0].scenes[0].path)
    player = window.features["lessons"]
    player.open(LESSONS[10].path, 3)
    wait_until(lambda: player.lesson)
    window.session.document.edit(seed=7)
    click(player.strip.forward)
    wait_until(lambda: (player.lesson.name, player.place) == ("karp-luby", 0))
    click(player.strip.back)
    wait_until(lambda: (player.lesson.name, player.place) == ("rejection", 3))
    assert window.session.experiment.seed == 7
