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
