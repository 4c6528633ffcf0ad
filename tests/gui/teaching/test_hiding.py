"""While the answer is hidden, nothing that the window shows or exports may depend on it."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from support.lettering import visible_parts
from support.pixels import assert_drawn
from support.window import settle, show_panel, wait_until
from tallyscope.engine.core.counts import Count
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.saving import read_experiment
from tallyscope.engine.verdict.verdict import Outcome, Verdict
from tallyscope.gui.app.panel import Slot

DNF = Experiment(Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]), "dnf")
RING = Graph.of(nx.cycle_graph(4).edges, directed=False)
EXPERIMENTS = {
    "karp-luby": replace(DNF, event="x1"),
    "exact": replace(DNF, samplers=(Choice("exact"),), pins={"x1": 1}),
    "race": replace(DNF, samplers=(Choice("broken-karp-luby-no-rejection"), Choice("rejection"))),
    "chain": Experiment(RING, "ising", samplers=(Choice("glauber"),), view={"trace": {"sweeps": 50}}),
    "trees": Experiment(RING, "spanning-trees"),
    "density": next(read_experiment(each.path) for each in examples() if each.name == "annealed-langevin"),
}


def with_another_answer(frame):
    """The same samples, with everything that is exact, or judged against what is exact, changed."""
    truth = frame.truth

    def changed(array):
        return None if array is None else array * 0.7

    other = replace(
        truth, count=Count.of(777), marginals=changed(truth.marginals), statistic=changed(truth.statistic)
    )
    snapshots = []
    for each in frame.snapshots:
        history, watched, details = each.history.copy(), dict(each.watched), each.details
        for name in ("distance", "floor_low", "floor", "floor_high", "evidence"):
            history[name] *= 0.7
        if "event" in watched:
            watched["event"] = replace(watched["event"], exact=0.1)
        if getattr(details, "exact", None) is not None:
            details = replace(details, exact=changed(details.exact))
        trial = each.trial
        if each.sampler.needs_reference:
            trial = replace(trial, sentences=("It is 777.",))
        snapshots.append(
            replace(
                each,
                truth=other,
                views={
                    name: replace(view, chances=changed(view.chances)) for name, view in each.views.items()
                },
                flags={name: np.ones(len(view.counts), bool) for name, view in each.views.items()},
                verdict=Verdict(Outcome.BIASED, "Other", "It is 777."),
                history=history,
                watched=watched,
                details=details,
                trial=trial,
            )
        )
    return replace(frame, truth=other, snapshots=tuple(snapshots), unpinned_count=Count.of(999))


def everything_shown(window, frame):
    """For each tab: the window's pixels, its tooltips and spoken names, and the tab's table."""
    window.session._show(frame, hidden=True)
    window.features["comparing"].refresh()
    window.refresh_now()
    shown = {}
    for card in window.cards.values():
        wanted = card.wanted
        for kind in card.available():
            panel = show_panel(window, kind.name)
            for _ in range(2):
                window.refresh_now()
                QApplication.processEvents()
            words = {
                text for each in visible_parts(window) for text in (each.toolTip(), each.accessibleName())
            }
            shown[kind.name] = window.desk.grab().toImage(), words, repr(list(panel.table() or ()))
        card.select(wanted)
    return shown


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_nothing_on_show_depends_on_a_hidden_answer(open_window, name):
    window = open_window(EXPERIMENTS[name])
    window.features["guessing"].set_hidden(True)
    settle(window, 300)
    wait_until(lambda: window.session.frame.snapshot.trial)
    frame = window.session._whole_frame
    window.session._worker.cancel()
    window.session._worker = None  # so that the frames below are not replaced
    everything_shown(window, with_another_answer(frame))  # or an axis keeps its height from earlier trials
    real, other = (everything_shown(window, each) for each in (frame, with_another_answer(frame)))
    assert len(real) > 3 and real.keys() == other.keys()
    for tab, (pixels, words, table) in real.items():
        assert sorted(words ^ other[tab][1]) == [], tab
        assert (pixels, table) == other[tab][::2], tab


def test_tabs_that_need_the_answer_are_put_away(open_window):
    window = open_window(DNF)
    guessing, card = window.features["guessing"], window.cards[Slot.LEFT]
    settle(window, 3)
    show_panel(window, "repeat")
    guessing.set_hidden(True)
    window.refresh_now()
    offered = {kind.name for each in window.cards.values() for kind in each.available()}
    assert not offered & {"repeat", "distance", "union", "fpaus", "median-trick", "negation", "worst-event"}
    assert card.panel.name == "estimate"
    assert window.view_state()["tabs"]["left"] == "repeat"
    guessing.reveal()
    window.refresh_now()
    assert card.panel.name == "repeat"


def test_there_is_no_bar_for_a_solution_that_has_not_been_seen(open_window):
    window = open_window(DNF)
    window.features["guessing"].set_hidden(True)
    for trials in (0, 5):
        counts = settle(window, trials).snapshot.views["cells"].counts
        panel = show_panel(window, "histogram")
        assert (
            len(panel.chart.bars.series[0].counts) == np.count_nonzero(counts) == len(list(panel.table())) - 1
        )
        assert_drawn(panel)
