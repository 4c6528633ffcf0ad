"""Tabs that show a study of the open problem, which is worked out in the background."""

from collections.abc import Sequence
from typing import Any, ClassVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.study import STUDIES, Result, Setting
from tallyscope.gui.forms import ParameterForm
from tallyscope.gui.frame import Frame
from tallyscope.gui.live_text import LiveText
from tallyscope.gui.panel import Slot
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.plots.marks import Curve
from tallyscope.gui.session import Session
from tallyscope.gui.tasks import Task
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import column, row


class _Job(QObject):
    """One study of one session, shared by the tabs that show it."""

    finished = Signal()

    def __init__(self, session: Session, name: str):
        super().__init__(session, objectName=name)
        self._session, self.study = session, STUDIES[name]
        self.result: Result | None = None
        self.error = ""
        self._subject: tuple[object, ...] = ()
        self._options: dict[str, Any] = {}
        self._task: Task | None = None
        session.frame_changed.connect(self._drop_if_stale)

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.over

    def follow(self, frame: Frame, options: dict[str, Any], sampler: Choice) -> None:
        problem, truth, seed = frame.snapshot.problem, frame.snapshot.truth, frame.experiment.seed
        subject = problem, truth, seed, sampler
        if subject != self._subject:
            self.result = None
        elif options == self._options:
            return
        self._subject, self._options, self.error = subject, options, ""

        def work(budget: Budget) -> Result:
            with Budget(parent=budget) as own:
                return self.study.run(Setting(problem, truth, Stream(seed), own, sampler), options)

        if self._task:
            self._task.cancel()
        self._task = self._session.background(work, self._finish, lambda error: self._finish(None, error))

    def _finish(self, result: Result | None, error: str = "") -> None:
        self.result, self.error = result, error
        self.finished.emit()

    def _drop_if_stale(self) -> None:
        if self._task and self._subject and self._session.frame.problem is not self._subject[0]:
            self._task.cancel()
            self._subject, self.result = (), None
            self.finished.emit()


class StudyPanel(ChartPanel):
    """The study's conclusion above its chart, and its options beside it. They are kept in the view."""

    slot = Slot.MAIN
    interval = 0.25
    study: ClassVar[str]
    of_the_sampler: ClassVar[bool] = False
    gives_the_answer: ClassVar[bool] = False
    concludes: ClassVar[bool] = True

    def __init__(self, session: Session):
        super().__init__(session)
        self._job = session.findChild(_Job, self.study) or _Job(session, self.study)
        self._drawn: tuple[object, ...] = ()
        self.conclusion, self.form, self.figure = LiveText(13, "ink", lines=2), ParameterForm(), QWidget()
        self.figure.setLayout(column(self.chart, self.caption, spacing=0))
        beside = row(self.figure, column(self.form, None), spacing=12)
        beside.setStretch(0, 1)
        self.box.addWidget(self.conclusion)
        self.box.addLayout(beside, 1)
        policy = self.figure.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.figure.setSizePolicy(policy)
        self.form.edited.connect(self._set_option)
        self._job.finished.connect(self._finished)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        truth = frame.snapshot.truth
        return bool(truth and not truth.count.is_zero) and not STUDIES[cls.study].why_not(
            frame.snapshot.problem
        )

    def draw(self, result: Any, frame: Frame) -> None:
        raise NotImplementedError

    def refresh(self, frame: Frame) -> None:
        job, snapshot, hidden = self._job, frame.snapshot, self.gives_the_answer and self.session.hide_answer
        sampler = Choice(snapshot.sampler.name, snapshot.options) if self.of_the_sampler else Choice()
        job.follow(frame, self._options(), sampler)
        self.busy, result, roomy = job.busy, None if hidden else job.result, self.slot is Slot.MAIN
        self.form.display(job.study.parameters, self._options())
        self.form.setFixedWidth(theme.px(176))
        self.form.setVisible(roomy and bool(job.study.parameters))
        self.figure.setVisible(result is not None)
        self.conclusion.setVisible(self.concludes or result is None)
        if job.error:
            self.conclusion.set_text(f"There is no result: {job.error}.", "bad")
        elif job.busy or result is None:
            self.conclusion.set_text("Hidden with the answer." if hidden else "Working it out…", "muted")
        else:
            self.conclusion.set_text(str(result), "ink")
        if (drawn := (result, self.session.hide_answer, theme.palette)) != self._drawn:
            self._drawn = drawn
            if result is None:
                self.chart.display(*self.chart.axes, ())
            else:
                self.draw(result, frame)

    def _finished(self) -> None:
        self.busy = False
        self.invalidate()

    def _options(self) -> dict[str, Any]:
        kept, names = (
            self.session.experiment.view.get(self.study),
            [each.name for each in self._job.study.parameters],
        )
        return {name: kept[name] for name in names if name in kept} if isinstance(kept, dict) else {}

    def _set_option(self, name: str, value: object) -> None:
        view = {**self.session.experiment.view, self.study: {**self._options(), name: value}}
        self.session.document.edit(name, view=view)

    def legend(self) -> Sequence[tuple[str, str, str]]:
        curves = [mark for mark in self.chart.marks if isinstance(mark, Curve) and mark.label]
        return [("box" if curve.dots else "line", curve.colour, curve.label) for curve in curves]
