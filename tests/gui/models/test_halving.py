import numpy as np

from support.checks import needs_xor_solver
from support.window import settle, show_panel
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.widgets.theme import theme


@needs_xor_solver
def test_a_box_paints_just_the_solutions_that_its_xors_keep(open_window):
    formula = Formula.of("cnf", 12, [(v, v + 1, -v - 2) for v in range(1, 11)])
    window = open_window(Experiment(formula, "sat", samplers=(Choice("hashing"),), seed=1))
    settle(window, 3)
    panel = show_panel(window, "halving")
    halving, image = panel.boxes.halving, panel.boxes.grab().toImage()
    kept = theme.colour("accent"), theme.colour("current")
    for stage in range(halving.shown + 1):
        painted = [image.pixelColor(at.toPoint()) in kept for at in panel.boxes._dots(stage)[0]]
        assert np.array_equal(painted, halving.passed >= stage)
    assert len(halving.states) > 30 and window.session.frame.snapshot.estimate.guaranteed
