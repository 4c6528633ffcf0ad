"""Record a formula being typed and its histogram settling: python docs/record_opening.py"""

import os
from pathlib import Path

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.formats.formulas.typed import read_formula
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app.offscreen import Offscreen
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.widgets.film import Film

FIRST = "  (a & !b & c)\n| (!a & b & d)"
CLAUSES = "\n| (c & d & !e)", "\n| (a & e & !f)"
SAMPLES, FRAMES_TO_SETTLE = 200_000, 50
SAMPLES_A_CLAUSE = 2, 5, 12, 30, 70, 160

os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
film = Film()
with Offscreen(Experiment(read_formula(FIRST, "dnf").instance, "dnf"), dark=False, timeout=None) as figure:
    window = figure.window
    window.may_discard = lambda: True
    window.features["enlarging"].show_lower(False)
    figure.prepare(None, (1280, 720), bars=True)
    figure.settle()
    field = window.cards[Slot.INSTANCE].findChild(TypedText)

    def take(samples: int) -> None:
        figure.draw(samples, lambda _: None)
        figure.settle()
        film.add(window.grab().toImage())

    for clause in CLAUSES:
        for samples in SAMPLES_A_CLAUSE:
            take(samples)
        field.moveCursor(field.textCursor().MoveOperation.End)
        for start in range(0, len(clause), 2):
            field.insertPlainText(clause[start : start + 2])
            film.add(window.grab().toImage())  # before the unfinished clause is read
        field.settle()
        figure.wait_for_run()
    for frame in range(1, FRAMES_TO_SETTLE + 1):
        take(round(SAMPLES ** (frame / FRAMES_TO_SETTLE)))
(Path(__file__).parent / "pictures" / "opening.gif").write_bytes(film.gif(Budget()))
