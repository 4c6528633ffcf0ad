"""The bar along the top: the three choices, in order, and then the controls of the run."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QMenu

from tallyscope.engine.core.counts import number
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, models_for
from tallyscope.engine.core.randomness import fresh_seed
from tallyscope.engine.core.sampler import Kind, samplers_for
from tallyscope.engine.run.experiment import Choice
from tallyscope.gui.app.session import FLAT_OUT, Session
from tallyscope.gui.widgets.chooser import Chooser
from tallyscope.gui.widgets.controls import Popup, Slider, add_choice, button, column, row, tip
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.glyphs import Glyph
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_SEED = Parameter("seed", int, 1, "The same seed gives the same run.", 0, 2**53)
_SPEED_WIDTHS = 150, 200
Extras = list[Callable[[QMenu], None]]


class Toolbar(QFrame):
    """Features add buttons to `sampling` and `closing`, and each choice's entries to its `…_extras`.

    The status line shows `seed`.
    """

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self.setProperty("role", "bar")
        self.instance_extras: Extras = []
        self.model_extras: Extras = []
        self.sampler_extras: Extras = []
        self.choosers = self.instance, self.model, self.sampler = (
            Chooser(1, "Instance", self._fill_instances),
            Chooser(2, "What to count", self.fill_models),
            Chooser(3, "Sampler", self.fill_samplers),
        )
        self.run = button("Run", session.toggle, "primary", "Run or pause (Space).")
        self._run_glyph = Glyph(self.run, "run")
        self.step = button("Step", session.step, help="Make one move, and explain it (→).")
        self.reset = button("Reset", session.reset, help="Go back to the first trial (R).")
        self.speed, self.rate = Slider(FLAT_OUT), LiveText(11, align=Qt.AlignmentFlag.AlignCenter)
        self.speed.setAccessibleName("Speed")
        self.speed.setToolTip(tip("From move by move to as fast as possible."))
        self.speed.valueChanged.connect(session.set_speed)
        self.seed = button("Seed", self.open_seed, "link", _SEED.help)
        self.sampling, self.closing = row(spacing=6), row(spacing=6)
        choices = row(*self.choosers, self.sampling, spacing=6)
        running = row(self.run, self.step, self.reset, spacing=6)
        pace = column(self.rate, self.speed, spacing=0)
        bar = row(choices, None, running, pace, self.closing, spacing=14)
        bar.setStretchFactor(pace, 1000)  # so that these stay put as the choices change
        bar.setContentsMargins(10, 3, 10, 5)
        self.setLayout(bar)
        session.pace_changed.connect(self._show_pace)
        session.figures_changed.connect(self._show_rate)
        session.figures_changed.connect(self._show_frame)
        session.document.changed.connect(self._show_experiment)
        theme.changed.connect(self._resize)
        self._resize()
        self._show_pace()
        self._show_experiment()

    def _resize(self) -> None:
        self.run.setMinimumWidth(theme.px(88))
        self._keep_whole()
        for part in (self.speed, self.rate):
            part.setMinimumWidth(theme.px(_SPEED_WIDTHS[0]))
            part.setMaximumWidth(theme.px(_SPEED_WIDTHS[1]))

    def _show_pace(self) -> None:
        pace = self._session.pace
        action = "Pause" if pace.running else "Run"
        self.run.setAccessibleName(action)
        self._run_glyph.display(action.lower(), action)
        self._show_rate()
        with QSignalBlocker(self.speed):
            self.speed.setValue(self._session.speed)

    def _show_rate(self) -> None:
        session = self._session
        text = "move by move" if session.stage.sets_the_pace else _rate_text(session.pace.rate)
        self.rate.set_text(f"Speed: {text}")

    def _show_experiment(self) -> None:
        experiment = self._session.experiment
        model = MODELS[experiment.model]
        kind, help = experiment.instance.kind, "Draw, type or open another, or take an example."
        self.instance.display(experiment.title or f"Your {kind}", help, kind.capitalize())
        self.model.display(model.title, model.summary)
        self._keep_whole()
        self.seed.setText(f"Seed {experiment.seed}")

    def _show_frame(self) -> None:
        frame = self._session.frame
        if frame.snapshots:
            self.sampler.display(frame.snapshot.label, frame.snapshot.sampler.summary)
        else:
            self.sampler.display(frame.experiment.samplers[0].name or "Automatic")
        self._keep_whole()

    def _keep_whole(self) -> None:
        """The instance's title gives way first, since the title bar has it too."""
        for each in (self.model, self.sampler):
            each.setMinimumWidth(min(each.whole_width(), each.sizeHint().width()))

    def _fill_instances(self, menu: QMenu) -> None:
        for extra in self.instance_extras:
            extra(menu)

    def fill_models(self, menu: QMenu) -> None:
        """The models that take the open instance."""
        experiment = self._session.experiment
        for model in models_for(experiment.instance):
            choose = partial(self._session.choose_model, model.name)
            add_choice(menu, model.title, choose, model.summary, model.name == experiment.model)
        for extra in self.model_extras:
            extra(menu)

    def fill_samplers(self, menu: QMenu) -> None:
        """Lists the samplers that fit the problem, and then the user's own."""
        frame = self._session.frame
        current = frame.snapshot.sampler.name if frame.snapshots else frame.experiment.samplers[0].name
        fill_sampler_menu(menu, self._session, self._session.choose_sampler, current)
        for extra in self.sampler_extras:
            extra(menu)

    def open_seed(self) -> None:
        """Opens a form for typing the seed, or drawing a new one."""
        document = self._session.document
        form = ParameterForm(Drafts(document, "run"))
        form.display((_SEED,), vars(document.experiment))
        form.edited.connect(lambda _, seed: document.edit(seed=seed))

        def renew() -> None:
            document.edit(seed=fresh_seed())
            form.display((_SEED,), vars(document.experiment))

        Popup(self.seed, column(form, button("New seed", renew)))


def _rate_text(rate: float) -> str:
    if math.isinf(rate):
        return "flat out"
    return "1 trial a second" if rate == 1 else f"{number(rate, 2)} trials a second"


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
