"""Redraw the manual's screenshots: python docs/draw_pictures.py"""

import os
from dataclasses import replace
from pathlib import Path

from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.offscreen import Offscreen

PICTURES = {  # the example, its sampler, the number of samples, and whether the theme is dark
    "window": ("four-clauses", None, 4000, False),
    "ising": ("ising-grid", "glauber", 20_000, True),
    "debugging": ("minimum-tree", None, 200_000, False),
}

os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="2", QT_LOGGING_RULES="default.warning=false")
paths = {example.name: example.path for example in examples()}
for name, (example, sampler, samples, dark) in PICTURES.items():
    experiment = read_experiment(paths[example])
    if sampler:
        experiment = replace(experiment, samplers=(Choice(sampler),))
    with Offscreen(experiment, dark, timeout=None) as figure:
        figure.window.features["enlarging"].show_lower(name != "window")  # which is as it first opens
        figure.prepare(None, None, bars=True)
        figure.draw(samples, lambda _: None)
        figure.settle()
        figure.window.grab().save(str(Path(__file__).parent / "pictures" / f"{name}.png"))
