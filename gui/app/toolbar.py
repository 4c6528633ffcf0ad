"""The bar along the top: what to open, which sampler, and how fast."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QMenu, QSlider

from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import fresh_seed
from tallyscope.engine.core.sampler import Kind, samplers_for
from tallyscope.engine.run.experiment import Choice
from tallyscope.gui.app.session import FLAT_OUT, Session
from tallyscope.gui.widgets.controls import (
    Popup,
    add_choice,
    button,
    column,
    label,
    menu_button,
    menu_text,
    row,
    tip,
)
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.theme import theme

_LEAST_SAMPLER_WIDTH, _LONGEST_TITLE = 170, 250
_SEED = Parameter("seed", int, 1, "The same seed gives the same run.", 0, 2**53)


class Toolbar(QFrame):
    """Features add buttons to `opening`, `sampling` and `closing`, and entries to `sampler_extras`."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self.setProperty("role", "bar")
        self.sampler_extras: list[Callable[[QMenu], None]] = []
        self.sampler = menu_button("Sampler", self.fill_samplers)
        self.sampler.setMinimumWidth(_LEAST_SAMPLER_WIDTH)
        self.run = button("Run", session.toggle, "primary", "Run or pause (Space).")
        self.run.setMinimumWidth(88)
        self.step = button("Step", session.step, help="Make one trial, and explain it (→).")
        self.reset = button("Reset", session.reset, help="Go back to the first trial (R).")
        self.speed = QSlider(Qt.Orientation.Horizontal)
        self.speed.setMaximum(FLAT_OUT)
        self.speed.setAccessibleName("Speed")
        self.speed.setToolTip(tip("From one explained trial a second to as fast as possible."))
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.setMinimumWidth(70)
        self.speed.setMaximumWidth(130)
        self.speed.valueChanged.connect(session.set_speed)
        self.seed = button("Seed", self.open_seed, help=_SEED.help)
        self.opening, self.sampling, self.closing = (
            row(spacing=6),
            row(self.sampler, spacing=6),
            row(self.seed, spacing=6),
        )
        running = row(self.run, self.step, self.reset, spacing=6)
        pace = row(label("Slow", "note"), self.speed, label("Flat out", "note"), spacing=6)
        bar = row(
            self.opening,
            None,
            label("Sampler", "note"),
            self.sampling,
            None,
            running,
            pace,
            None,
            self.closing,
            spacing=10,
        )
        bar.setContentsMargins(10, 6, 10, 8)
        self.setLayout(bar)
        session.pace_changed.connect(self._show_pace)
        session.frame_changed.connect(self._show_frame)
        self._show_pace()

    def _show_pace(self) -> None:
        running = self._session.pace.running
        self.run.setText("❚❚ Pause" if running else "▶ Run")
        self.run.setAccessibleName("Pause" if running else "Run")
        with QSignalBlocker(self.speed):
            self.speed.setValue(self._session.speed)

    def _show_frame(self) -> None:
        frame = self._session.frame
        title = frame.snapshot.label if frame.snapshots else frame.experiment.samplers[0].name or "Automatic"
        shown = self.sampler.fontMetrics().elidedText(
            title, Qt.TextElideMode.ElideRight, theme.px(_LONGEST_TITLE)
        )
        if self.sampler.text() != (text := f"{menu_text(shown)} ▾"):
            self.sampler.setText(text)
            self.sampler.setMinimumWidth(max(_LEAST_SAMPLER_WIDTH, self.sampler.sizeHint().width()))
            self.sampler.setAccessibleName(f"Sampler: {title}")
            self.sampler.setToolTip(tip(frame.snapshot.sampler.summary if frame.snapshots else ""))
        self.seed.setText(f"Seed {frame.experiment.seed}")

    def fill_samplers(self, menu: QMenu) -> None:
        frame = self._session.frame
        current = frame.snapshot.sampler.name if frame.snapshots else frame.experiment.samplers[0].name
        fill_sampler_menu(menu, self._session, self._session.choose_sampler, current)
        for extra in self.sampler_extras:
            extra(menu)

    def open_seed(self) -> None:
        document, form = self._session.document, ParameterForm()
        form.display((_SEED,), vars(document.experiment))
        form.edited.connect(lambda _, seed: document.edit(seed=seed))

        def renew() -> None:
            document.edit(seed=fresh_seed())
            form.display((_SEED,), vars(document.experiment))

        Popup(self.seed, column(form, button("New seed", renew)))


def fill_sampler_menu(
    menu: QMenu, session: Session, choose: Callable[[Choice], object], current: str | None = None
) -> None:
    """The samplers that fit the open problem, by kind."""
    problem = session.frame.problem
    fitting = samplers_for(problem) if problem else []
    for kind in Kind:
        group = [sampler for sampler in fitting if sampler.kind is kind]
        if not group:
            continue
        menu.addSeparator()
        if kind is Kind.BROKEN:
            target = menu.addMenu(kind.value.capitalize())
            target.setToolTipsVisible(True)
        else:
            target = menu
            menu.addAction(f"{kind.value[0].upper()}{kind.value[1:]}").setEnabled(False)
        for sampler in group:
            pick = partial(choose, Choice(sampler.name))
            add_choice(target, sampler.title, pick, sampler.summary, sampler.name == current)
