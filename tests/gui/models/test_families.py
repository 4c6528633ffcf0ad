"""A family is its two folders: the manual's example adds one, and deleting others breaks nothing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]

SCRIPT = """
from pathlib import Path
from tallyscope.engine import check, count, load
from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import save_experiment
from tallyscope.gui.app.offscreen import Offscreen

assert [model.name for model in MODELS] == ["subset-sums"] and examples() == []
experiment = Experiment(GENERATORS["coins"]({}), "subset-sums")
save_experiment(experiment, Path("coins.tally"))
problem = load("coins.tally")
verdict = check(problem, "tossing", 2000, seed=1).verdict
print(problem.instance == experiment.instance, count(problem).count, verdict)
with Offscreen(experiment, False, 120) as figure:
    figure.prepare(None, None)
    figure.draw(500, lambda _: None)
    figure.window.refresh_now()
    figure.window.grab()
    frame = figure.window.session.frame
    print(type(frame.picture).__name__, frame.snapshot.label, frame.truth.count)
"""


def test_the_manuals_model_works_alone_with_every_other_family_deleted(tmp_path):
    package = tmp_path / "tallyscope"
    sources = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.S)
    shutil.copytree(ROOT / "resources", package / "resources")
    for part, name, source in zip(("engine", "gui"), ("subset_sums", "coins"), sources, strict=True):
        shutil.copytree(ROOT / part, package / part)
        for family in (package / part / "models").glob("*/"):
            shutil.rmtree(family)
        (family := package / part / "models" / "subset_sums").mkdir()
        (family / "__init__.py").touch()
        (family / f"{name}.py").write_text(source, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["True 3 no-bias-found", "CoinsPicture Tossing 3"], done.stderr


def test_the_window_opens_on_another_example_without_the_first_ones_family(tmp_path):
    package = tmp_path / "tallyscope"
    for part in ("engine", "gui", "resources"):
        shutil.copytree(ROOT / part, package / part, ignore=shutil.ignore_patterns("__pycache__"))
    for part in ("engine", "gui"):
        shutil.rmtree(package / part / "models" / "formulas")
    script = """
from PySide6.QtCore import QTimer
from tallyscope.gui.app.application import application
from tallyscope.gui.app.launch import main
from tallyscope.gui.app.window import Window

def report():
    window = next(each for each in app.topLevelWidgets() if isinstance(each, Window))
    print(window.session.experiment.model, flush=True)
    window.close()

app = application()
QTimer.singleShot(0, report)
main([])
"""
    settings = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path / "settings"))
    environment = os.environ | settings | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["ising"], done.stderr
