import numpy as np
import pytest
from PySide6.QtCore import QPoint

from support.window import click, settle, show_panel, wait_until
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.widgets.theme import theme


def opened(open_window, family, size, model="ising", sampler="glauber", **fields):
    experiment = Experiment(GENERATORS[family].of_size(size), model, samplers=(Choice(sampler),), **fields)
    settle(window := open_window(experiment), 1)
    return window


def shown(window, name):
    show_panel(window, name)
    return show_panel(window, name)


def colour_at(widget, x, y):
    return widget.grab().toImage().pixelColor(round(x), round(y))


def test_the_tabs_wait_in_the_menu(open_window):
    tabs = {kind.name: kind.optional for kind in opened(open_window, "path", 3).cards[Slot.MAIN].available()}
    assert all(tabs[name] for name in ("sweep", "coupling", "bottleneck", "marginal-map"))


def test_clicking_a_point_opens_it_and_keeps_the_sweep(open_window):
    options = {
        "quantity": "spectral gap",
        "low": 0,
        "high": 1,
        "points": 3,
        "family": "cycle",
        "sizes": "3 4",
    }
    window = opened(open_window, "path", 2, view={"sweep": options})
    panel = shown(window, "sweep")
    result, plot = panel._result, panel.chart.plot
    x, y = plot.x(0.5), plot.y(np.log10(result.exact[1, 1]))
    assert colour_at(panel.chart, x, y).name() == theme.series(1)
    click(panel.chart, QPoint(round(x), round(y)))
    wait_until(lambda: window.session.experiment.settings == {"beta": 0.5})
    assert len(settle(window, 1).problem.edges) == 4
    assert shown(window, "sweep")._result is result and panel.chart.marks[0].label == "β = 0.5"
    assert [row[:2] for row in panel.table()][1:3] == [[3, 0.0], [3, 0.5]]


def test_a_sweep_forgets_another_models_parameter(open_window):
    view = {"sweep": {"quantity": "spectral gap", "against": "beta", "low": -1, "family": [], "points": 2}}
    panel = shown(opened(open_window, "path", 2, "independent-sets", view=view), "sweep")
    assert panel.conclusion.text().endswith("at λ = 5.")


def test_copies_differ_and_then_meet(open_window):
    panel = shown(opened(open_window, "cycle", 5, view={"coupling": {"pairs": 30}}), "coupling")
    assert [text for *_, text in panel.legend()] == ["not met", "exact distance to the target"]

    def lit():
        image = panel.copies.grab().toImage()
        row = (image.pixelColor(x, y) for x in range(image.width()) for y in range(0, image.height() // 2, 9))
        return theme.colour("bad") in row

    panel.timeline.slider.setValue(0)
    assert panel.copies.accessibleName() == "After 0 steps, 5 of 5 differ" and lit()
    panel.timeline.slider.setValue(panel.timeline.slider.maximum())
    assert panel.copies.accessibleName().endswith("they have met") and not lit()


def test_probability_flows_across_the_cut(open_window):
    window = opened(open_window, "complete", 5, settings={"beta": 0.4})
    panel = shown(window, "bottleneck")
    graph, view = panel._result.graph, panel.states
    discs, far = view.discs(graph), int(graph.states.sum(axis=1).argmax())
    assert ((discs.centres[:, 0] > discs.cut) == graph.beyond).all()
    gaps = np.hypot(*(discs.centres[:, None] - discs.centres).T) - discs.radii - discs.radii[:, None]
    assert gaps[np.triu_indices(32, 1)].min() > 0
    for moment, colour in ((0, "card"), (len(graph.steps) - 1, "accent")):
        panel.timeline.slider.setValue(moment)
        assert colour_at(view, *discs.centres[far] + (0, 0.9 * discs.radii[far])) == theme.colour(colour)
    window.session.document.edit(instance=GENERATORS["complete"].of_size(11), settings={"beta": 0.15})
    settle(window, 1)
    assert shown(window, "bottleneck").humps.isVisible() and not view.isVisible()
    assert panel.chart.marks[-1].at == 5.5


@pytest.mark.parametrize(("family", "model"), [("path", "ising"), ("path", "matchings"), ("cnf", "sat")])
def test_a_click_pins_a_variable_and_shades_the_change(open_window, family, model):
    window = opened(open_window, family, 5, model, None, view={"marginals": {"shade": "change"}})
    panel = shown(window, "marginal-map")
    assert panel.conclusion.text().startswith("Nothing is pinned")
    points = panel.instance.placement.points
    click(panel.instance, QPoint(*map(round, points[: 2 if model == "matchings" else 1].mean(axis=0))))
    assert settle(window, 1).problem.pins == {0: 1}
    assert shown(window, "marginal-map").conclusion.text().startswith("Pinning moves")
    at = panel.instance.placement
    place = at.points[:2].mean(axis=0) if model == "matchings" else at.points[0] + (0, 0.7 * at.radius)
    assert colour_at(panel.instance, *place).hue() == pytest.approx(theme.colour("accent").hue(), abs=5)
