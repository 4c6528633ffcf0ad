import time
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support.window import click, settle, show_panel, wait_until
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app import solver, stage, worker
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.app.playback import Playback
from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.widgets import dissolve
from tallyscope.gui.widgets.theme import theme


def on_grid(side, model, sampler, **settings):
    return Experiment(GENERATORS["grid"].make(side, side), model, settings, samplers=(Choice(sampler),))


@pytest.fixture
def clock(monkeypatch):
    """The stage's own time, which passes only when a test lets it."""
    clock = SimpleNamespace(now=1.0)
    for module in (stage, dissolve):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(worker, "_SECONDS_TO_READ", 0)
    return clock


def play(session, clock, seconds, tick=0.05):
    for _ in range(round(seconds / tick)):
        clock.now += tick
        session.tick()
        while session.stage.chain.is_busy and not session.pace.running:
            time.sleep(0.001)
            session.tick()


def state_of(session):
    wait_until(lambda: session.stage.chain.replica and not session.stage.chain.is_busy)
    return session.shown.state


def has_colour(widget, name):
    image = widget.grab().toImage()
    return theme.colour(name).rgb() in np.frombuffer(image.constBits(), np.uint32)


def test_step_makes_one_move_and_the_bar_grows_when_the_sample_arrives(open_window, clock):
    window = open_window(on_grid(2, "spanning-trees", "wilson"))
    session, token = window.session, window.features["travelling"].token
    settle(window)
    bars, canvas = show_panel(window, "histogram").chart, window.cards[Slot.INSTANCE].panel.canvas
    click(window.toolbar.step)
    wait_until(lambda: session.stage.playback)
    moves = session.stage.playback.trial.moves
    for number in range(len(moves) - 1):
        play(session, clock, 1)
        assert session.shown.move.sentences == moves[number].sentences and session.shown.phase == 1
        assert session.frame.snapshot.trials == 1 and not bars.bars.series[0].samples
        assert has_colour(canvas, "current")
        click(window.toolbar.step)
    places = []
    while not session.stage.playback.is_over:
        play(session, clock, 0.05)
        places += [token.geometry().center()] if token.isVisible() else []
    play(session, clock, 0.1)
    cell = session.frame.snapshot.trial_cell
    assert bars.bars.series[0].counts[cell] == 1 and not token.isVisible()
    assert canvas.rect().contains(canvas.mapFrom(window, places[0]))
    assert bars.bar_rect(cell).contains(bars.mapFrom(window, places[-1]))


def test_a_slow_run_waits_for_the_moves_and_a_faster_one_does_not(open_window, clock):
    window = open_window(on_grid(4, "spanning-trees", "aldous-broder"))
    session = window.session
    settle(window)
    session.set_speed(15)
    session.set_running(True)
    wait_until(lambda: session.stage.playback)
    QTest.qWait(300)
    assert session.frame.snapshot.trials == 1 and session.pace.held
    session.set_speed(60)
    wait_until(lambda: session.frame.snapshot.trials > 100)
    assert session.stage.playback.has_moves_left


@pytest.mark.parametrize("sampler", ["swendsen-wang", "cftp", "rejection", "glauber"])
@pytest.mark.parametrize("speed", [50, FLAT_OUT])
def test_nothing_large_flashes_more_than_three_times_a_second(open_window, clock, sampler, speed):
    window = open_window(on_grid(2, "ising", sampler, beta=0.2))
    session, lights = window.session, []
    settle(window, 1)
    session.set_speed(speed)
    session.set_running(True)
    wait_until(lambda: session.frame.snapshot.trials > 20)
    for _ in range(90):
        play(session, clock, 1 / 30, 1 / 30)
        wait_until(lambda: not session.stage.chain.is_busy)
        time.sleep(0.002)  # for the worker
        if sampler == "rejection":
            assert session.stage.told.state is session.shown.state
        lights.append(int((session.shown.state == 1).sum()))
    changes = np.array([before != after for before, after in pairwise(lights)])
    assert changes.any() and np.convolve(changes, np.ones(30)).max() <= 6  # a flash is two changes


def test_the_chain_keeps_its_state_and_its_slider_without_waiting_for_the_solver(open_window, monkeypatch):
    window = open_window(on_grid(12, "ising", "glauber", beta=0.1))
    session, form = window.session, window.sidebar.settings
    settle(window, 2000)
    before, slider = state_of(session), next(iter(form._sliders.values()))
    assert 30 < before.sum() < 114 and "0.4407" in slider.toolTip() and has_colour(slider, "current")
    monkeypatch.setattr(solver.Solver, "run", lambda _: None)
    slider.setValue(slider.maximum())
    wait_until(lambda: session.stage.chain.replica.chain.problem.settings["beta"] == 1.5)
    wait_until(lambda: session.frame.problem is None)
    assert state_of(session).tolist() == before.tolist() and slider in form._sliders.values()
    session.step(5000)
    ends = session.experiment.instance.ends
    assert np.equal(*state_of(session)[ends.T]).mean() > 0.85 > np.equal(*before[ends.T]).mean()


def test_a_chain_that_is_opened_over_another_does_not_take_its_problem(open_window):
    window = open_window(on_grid(3, "ising", "glauber"))
    settle(window, 5)
    window.session.document.open(on_grid(4, "potts", "glauber"))
    settle(window, 5)
    assert len(state_of(window.session)) == 16


def test_sweeping_the_field_shows_hysteresis(open_window):
    window = open_window(on_grid(16, "ising", "glauber", beta=0.8))
    session, shares = window.session, []
    settle(window)
    for field in (1.0, 0.0, -1.0, 0.0):
        session.document.edit(settings={"beta": 0.8, "field": field})
        session.stage.chain.move_on(25_000)
        shares.append(state_of(session).mean())
    assert shares == pytest.approx([1, 1, 0, 0], abs=0.1)


def test_the_chain_can_be_started_anywhere_and_painted_and_a_click_still_pins(open_window):
    window = open_window(on_grid(6, "ising", "glauber", beta=0.2))
    settle(window)
    session, canvas = window.session, window.cards[Slot.INSTANCE].panel.canvas
    state_of(session)
    controls = show_panel(window, "trial").replica
    for start, sentence in ((controls.random, "random"), (controls.exact, "exact sample")):
        click(start)
        wait_until(lambda text=sentence: session.stage.told and text in session.stage.told.sentences[0])
        assert 3 < state_of(session).sum() < 33
    click(controls.ordered)
    click(controls.brush)
    assert not state_of(session).any()
    first, last = (QPoint(*map(round, canvas.placement.points[vertex])) for vertex in (6, 11))
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=first)
    QTest.mouseMove(canvas, last)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=last)
    assert np.flatnonzero(state_of(session)).tolist() == [*range(6, 12)] and not session.document.can_undo
    click(canvas, first)
    assert list(session.experiment.pins) == ["7"]
    session.reset()
    assert session.stage.shown is None


def test_the_sliders_stay_put_while_the_run_starts_again(open_window, monkeypatch):
    window = open_window(on_grid(4, "ising", "glauber"))
    settle(window)
    session, form = window.session, window.sidebar.settings
    before = form.mapTo(window, QPoint())
    monkeypatch.setattr(worker.Worker, "_run_with", lambda self, known: self._wait_with(known, ""))
    session.document.edit(settings={"beta": 0.5})
    wait_until(lambda: session.is_current and session.frame.picture and not session.frame.snapshots)
    for _ in range(5):  # layouts settle from the inside out
        QApplication.processEvents()
    assert form.mapTo(window, QPoint()) == before


def test_darts_fall_on_their_own_bars_and_on_their_own_side_of_the_curve(open_window):
    for side in (2, 3):  # every state has a bar, and then only some draws do
        window = open_window(on_grid(side, "ising", "rejection", beta=0.15))
        settle(window, 300)
        chart = show_panel(window, "envelope").chart
        envelope, darts = chart.envelope, chart.darts
        curve = (envelope.accepted / envelope.proposed)[envelope.places(darts)]
        covered = darts.chances <= curve.max() + 1e-9
        assert len(curve) == 300 and ((darts.heights < curve) == darts.accepted)[covered].all()
        assert has_colour(chart, "good")


@pytest.mark.parametrize(("sampler", "tab"), [("rejection", "envelope"), ("cftp", "bounds")])
def test_flat_out_the_darts_land_and_the_bounds_close_from_frame_to_frame(open_window, sampler, tab):
    window = open_window(on_grid(2, "ising", sampler, beta=0.15))
    session, pictures = window.session, set()
    settle(window, 300)
    panel = show_panel(window, tab)
    first = session.stage.playback.trial
    settle(window, 1000)
    session.close()  # so that no trial but this one comes on show
    session.set_speed(FLAT_OUT)
    session.set_running(True)
    session.stage.playback = Playback(first)
    panel.refresh(session.frame)
    assert panel.chart.glide.progress == 0
    for panel.chart.glide.progress in (0.2, 0.5, 0.8):
        image = panel.chart.grab().toImage()
        pictures.add(bytes(image.constBits()))
    assert len(pictures) == 3
