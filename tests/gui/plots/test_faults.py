"""The picture agrees with the verdict."""

import numpy as np

from support.pixels import assert_drawn
from support.suspects import path
from support.window import click, settle, show_panel, wait_until
from tallyscope.engine.run.debugging.choices import code_choice
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.panel import Slot


def opened(open_window, folder, drawn, beta=0.0):
    problem = path(drawn.shape[1], "ising", beta=beta)
    np.save(file := folder / "drawn.npy", drawn)
    samplers = (Choice("samples", {"file": str(file)}),)
    window = open_window(Experiment(problem.instance, problem.name, problem.settings, samplers=samplers))
    settle(window, len(drawn))
    return window


def test_the_first_tab_and_the_distance_show_a_fault_that_the_fixed_bars_miss(open_window, tmp_path):
    drawn = np.random.default_rng(1).integers(2, size=(1000, 40))
    drawn[:, 33] = drawn[:, 21]
    window = opened(open_window, tmp_path, drawn)
    panel = window.cards[Slot.MAIN].panel
    assert (panel.name, panel.chart.bars.series[0].counts[1:3].tolist()) == ("fault", [0, 0])
    assert_drawn(panel)
    panel.chart.steer(1, 0, False)
    assert window.session.shown.variables == (21, 33)
    assert 0.3 < 10 ** show_panel(window, "distance").chart.marks[-1].y[-1] < 0.5


def test_a_large_weighted_model_opens_on_its_statistic_and_its_energy_is_labelled_as_simulated(
    open_window, tmp_path
):
    window = opened(open_window, tmp_path, np.random.default_rng(1).integers(2, size=(500, 40)), beta=0.001)
    assert window.cards[Slot.MAIN].panel.name == "statistic"
    energy = show_panel(window, "quantity-01")
    assert energy.title_for(window.session.frame) == "Energy"
    assert ("line", "ink", "simulated") in energy.legend()
    assert_drawn(energy)


def test_dependent_samples_can_be_tested_as_one_chain(open_window, tmp_path):
    drawn = np.repeat(np.random.default_rng(1).integers(2, size=(3000, 6)), 3, axis=0)
    window = opened(open_window, tmp_path, drawn)
    click(show_panel(window, "findings").as_chain)
    settle(window, len(drawn) + 1)
    wait_until(lambda: window.session.frame.snapshot.verdict.headline == "No bias found")


def test_the_findings_never_reassure_under_an_undecided_verdict(open_window, tmp_path):
    window = opened(open_window, tmp_path, np.random.default_rng(1).integers(2, size=(6, 6)))
    assert show_panel(window, "findings").entries.item(0).text().startswith("Too few samples")


def test_a_step_gets_a_trace(open_window, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "def step(problem, state, rng):\n    return rng.integers(2, size=3)\n"
    )
    problem, view = path(3, "ising", beta=0.0), {"trace": {"sweeps": 40}}
    window = open_window(
        Experiment(problem.instance, "ising", problem.settings, samplers=(code_choice(file),), view=view)
    )
    settle(window, 1)
    trace = show_panel(window, "trace")
    wait_until(lambda: "independent ones" in trace.conclusion.text())
