"""The left side: the instance with its model's parameters and conditions, and the current trial."""

import math
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.problem import MODELS
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.widgets.controls import button, column, label, row, show_text
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.live_text import LiveText


class Sidebar(QWidget):
    """Holds the instance's card and the trial's, with the forms for their settings."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self._described: tuple[object, ...] = ()
        self._options_of: set[tuple[str, str | None]] = set()  # the model, and each name for the sampler
        self.instance, self.trial = TabCard(session, Slot.INSTANCE), TabCard(session, Slot.TRIAL)
        self.summary = LiveText()
        self.notes, self.error = label(role="note", wrap=True), label(role="error", wrap=True)
        self.condition = label(wrap=True)
        self.release = button(
            "Release", lambda: session.document.edit(pins={}), "link", "Drop every condition."
        )
        self.settings = ParameterForm(Drafts(session.document, "settings"))
        self.options = ParameterForm(Drafts(session.document, "samplers"))
        self.caution = label(role="error", wrap=True)
        conditions = row(self.condition, self.release)
        self.reading = row(self.notes)  # a feature adds the choice of another reading
        for line in (conditions, self.reading):
            line.setStretch(0, 1)
        self.instance.footer.addLayout(
            column(self.summary, self.reading, self.error, self.settings, conditions, spacing=4)
        )
        self.trial.footer.addLayout(column(self.caution, self.options, spacing=4))
        self._cards = column(self.instance, self.trial, spacing=10)
        self.setLayout(self._cards)
        self.settings.edited.connect(self._set_setting)
        self.options.edited.connect(self._set_option)
        for form in (self.settings, self.options):
            session.document.settling.connect(form.drop_stray_drafts)
        session.frame_changed.connect(self._show_frame)
        session.document.changed.connect(self._show_experiment)
        session.document.opened.connect(self._forget_options)
        session.pointed.connect(self._show_summary)
        self._show_experiment()
        self._show_frame()

    def _set_setting(self, name: str, value: object) -> None:
        self._session.document.edit(name, settings={**self._session.experiment.settings, name: value})

    def _set_option(self, name: str, value: object) -> None:
        session, choice = self._session, self._session.experiment.samplers[0]
        named = choice.name or (session.frame.snapshot.sampler.name if session.frame.snapshots else None)
        session.choose_sampler(replace(choice, name=named, options={**choice.options, name: value}), name)

    def _forget_options(self) -> None:
        self._options_of = set()

    def _show_experiment(self) -> None:
        experiment = self._session.experiment
        if (experiment.model, experiment.samplers[0].name) not in self._options_of:
            self.options.suspend()
            self._described = ()
        model = MODELS[experiment.model]
        picture = self._session.stage.picture  # which outlasts a drag, as the slider must
        problem = picture.problem if picture else self._session.frame.problem
        # A problem may know that fewer parameters apply to its instance.
        self.settings.display((problem if type(problem) is model else model).parameters, experiment.settings)
        self.settings.mark_critical(picture.critical_values if picture else {})

    def _show_summary(self) -> None:
        problem, shown = self._session.frame.problem, self._session.shown
        colour = "bad" if shown.alarm else "accent" if shown.caption else "muted"
        self.summary.set_text(shown.caption or (problem.describe() if problem else ""), colour)

    def _show_frame(self) -> None:
        session, frame = self._session, self._session.frame
        snapshot = frame.snapshot if frame.snapshots else None
        subject: tuple[object, ...] = (
            id(frame.experiment),
            frame.problem,
            frame.truth,
            frame.unpinned_count,
            frame.error,
            session.is_current,
        )
        if (subject := (*subject, snapshot and snapshot.sampler)) == self._described:
            return
        self._show_experiment()
        self._described = subject
        self._show_summary()
        show_text(
            self.notes, " ".join([*session.document.notes, *(frame.problem.notes if frame.problem else ())])
        )
        show_text(self.error, "" if frame.problem else frame.error)
        show_text(self.condition, _condition_text(frame))
        self.release.setVisible(bool(frame.experiment.pins))
        name = frame.experiment.samplers[0].name
        if not (snapshot or frame.error) and (frame.experiment.model, name) in self._options_of:
            if not name:  # the default may turn out to be another
                self.options.suspend()
            return  # the cards keep their sizes while a run starts again, or a dragged slider would move
        show_text(self.caution, f"Caution: {snapshot.caution}." if snapshot and snapshot.caution else "")
        if session.is_current:
            self._show_options(frame)
        if frame.picture or frame.error:
            options = len(snapshot.sampler.parameters) + bool(session.stage.chain.kind) if snapshot else 0
            share = 60 if frame.picture and frame.picture.belongs_in_trial else min(50, 31 + 5 * options)
            self._cards.setStretch(0, 100 - share)
            self._cards.setStretch(1, share)

    def _show_options(self, frame: Frame) -> None:
        model, choice = frame.experiment.model, frame.experiment.samplers[0]
        if frame.snapshots:
            self._options_of = {(model, choice.name), (model, frame.snapshot.sampler.name)}
            self.options.display(frame.snapshot.sampler.parameters, frame.snapshot.options)
        elif not choice.options or (model, choice.name) not in self._options_of:  # or one may need mending
            self.options.display((), {})
            self.options.suspend()  # its drafts wait for the sampler


def _condition_text(frame: Frame) -> str:
    """The conditions, and their probability as a ratio of two counts."""
    if not frame.experiment.pins:
        return ""
    if frame.problem is None:
        return f"Given {', '.join(f'{name} = {value}' for name, value in frame.experiment.pins.items())}"
    pins = frame.problem.pins
    event = frame.problem.describe_values(pins) if len(pins) <= 4 else f"all {len(pins)} conditions"
    whole = frame.unpinned_count
    if frame.truth is None or whole is None or whole.is_zero:
        return f"Given {event}"
    return (
        f"P({event}) = {frame.truth.count} / {whole} = {percent(math.exp(frame.truth.count.log - whole.log))}"
    )
