import networkx as nx
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from support.window import click, settle, show_panel
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.panel import Slot

RING = Graph.of(nx.cycle_graph(6).edges, directed=False)
DNF = Formula.of("dnf", 6, [[1, -2, 3], [-1, 2, 4], [3, 4, -5], [1, 5, -6]])
QUICK = {"mixing": {"replicas": 200}, "trace": {"sweeps": 200}}


def open_chain(open_window, view=QUICK):
    window = open_window(Experiment(RING, "colorings", samplers=(Choice("glauber"),), view=view))
    settle(window, 1)
    return window


def shown(window, name):
    show_panel(window, name)
    return show_panel(window, name)


def type_option(panel, name, text):
    field = next(each for each in panel.form.findChildren(QLineEdit) if each.accessibleName() == name)
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def test_studies_stay_out_of_the_first_screen(open_window):
    window = open_window(Experiment(DNF, "dnf"))
    settle(window, 1)
    tabs = {kind.name: kind.optional for kind in window.cards[Slot.MAIN].available()}
    assert tabs["fpaus"] and tabs["median-trick"] and tabs["negation"]
    assert not {"trace", "mixing", "tree", "all-or-nothing"} & set(tabs)


def test_a_study_follows_the_problem(open_window):
    window = open_chain(open_window)
    assert "6 states, with 9.09% of the mass, cannot be reached" in shown(window, "mixing").conclusion.text()
    window.session.document.edit(settings={"q": 4})
    settle(window)
    assert "over 732 states" in shown(window, "mixing").conclusion.text()


def test_typed_options_reach_both_tabs_and_do_not_restart_the_run(open_window):
    window = open_chain(open_window)
    type_option(shown(window, "trace"), "thin", "3")
    assert shown(window, "trace").conclusion.text().startswith("240 values")
    assert shown(window, "autocorrelation").caption.text().endswith("of 240")
    assert settle(window).snapshot.trials == 1
    type_option(shown(window, "trace"), "burn_in", "199")
    assert "fewer than 8" in shown(window, "trace").conclusion.text()
    assert not shown(window, "trace").chart.marks


def test_nonsense_in_a_saved_view_is_explained(open_window):
    window = open_chain(open_window, {"trace": {"thin": [1], "other": 2}, "mixing": 7})
    assert "Thin must be a whole number" in shown(window, "trace").conclusion.text()


def test_replicas_spread_as_the_slider_moves(open_window):
    panel = shown(open_chain(open_window), "replicas")
    click(panel.timeline.play)
    assert panel.bars.bars.series[0].counts.max() == 200
    QTest.keyClick(panel.timeline.slider, Qt.Key.Key_End)
    assert panel.bars.bars.series[0].counts.max() < 20


def test_the_tree_shows_the_trial_and_the_product_its_factors(open_window):
    window = open_window(
        Experiment(DNF, "dnf", samplers=(Choice("from-counter"),), method=Choice("self-reduction"))
    )
    trial = settle(window, 2000).snapshot.trial
    path = show_panel(window, "tree").drawing.subject[1]
    assert [fork.values[fork.taken] for fork in path.forks] == trial.state.tolist()
    assert sum(int(path.count_text(log)) for log in path.forks[0].log_counts) == 26
    assert len(list(show_panel(window, "product").table())) == 1 + 6


def test_negation_subtracts_from_all_the_assignments(open_window):
    window = open_window(Experiment(DNF, "dnf"))
    settle(window, 1)
    assert "64 − 38 = 26" in shown(window, "negation").conclusion.text()
