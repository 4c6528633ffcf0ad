import os

import pytest

from support.window import settle
from tallyscope.engine.core import trial_blocks as feed
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Experiment


@pytest.mark.parametrize("name", ["four-clauses", "spanning-trees"])
def test_the_window_leaves_one_core_and_its_results_do_not_depend_on_how_many_there_are(
    open_window, monkeypatch, name
):
    path, pools, histories = next(each.path for each in examples() if each.name == name), set(), []
    pool = feed._pool
    monkeypatch.setattr(feed, "_pool", lambda threads, process: pools.add(threads) or pool(threads, process))
    for cores in (2, 4):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        histories.append(settle(open_window(path), 200_000).snapshot.history.tobytes())
    assert pools == {3} and histories[0] == histories[1]


def test_cancelling_just_too_late_leaves_the_truth_usable(open_window):
    window = open_window(Experiment(GENERATORS["grid"].make(6, 6), "ising"))
    truth = settle(window).truth
    window.session.cancel_solving()
    truth.reference._budget.check()
    assert settle(window, 50).snapshot.trials == 50
