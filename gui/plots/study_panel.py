"""Tabs that show a study of the open problem, which is worked out in the background."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.study import STUDIES, Result, Setting
from tallyscope.gui.drafts import Drafts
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
    concludes: ClassVar[bool] = True

    def __init__(self, session: Session):
        super().__init__(session)
        self._job = session.findChild(_Job, self.study) or _Job(session, self.study)
        self._drawn: tuple[object, ...] = ()
        self.conclusion, self.form, self.figure = (
            LiveText(13, "ink", spare_lines=2),
            ParameterForm(Drafts(session.document, f"view/{self.study}")),
            QWidget(),
        )
        self.figure.setLayout(column(self.chart, self.caption, spacing=0))
        beside = row(self.figure, column(self.form, None), spacing=12)
        beside.setStretch(0, 1)
        self.box.addWidget(self.conclusion)
        self.box.addSpacing(4)
        self.box.addLayout(beside, 1)
        policy = self.figure.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.figure.setSizePolicy(policy)
        self.form.edited.connect(partial(self.keep_setting, self.study))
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
        job, snapshot = self._job, frame.snapshot
        sampler = Choice(snapshot.sampler.name, snapshot.options) if self.of_the_sampler else Choice()
        job.follow(frame, self._options(), sampler)
        self.busy, result, roomy = job.busy, job.result, self.slot is Slot.MAIN
        self.form.display(job.study.parameters, self._options())
        self.form.setFixedWidth(theme.px(184))
        self.form.setVisible(roomy and bool(job.study.parameters))
        self.figure.setVisible(result is not None)
        self.conclusion.setVisible(self.concludes or result is None)
        if job.error:
            self.conclusion.set_text(f"There is no result: {job.error}.", "bad")
        elif job.busy or result is None:
            self.conclusion.set_text("Working it out…", "muted")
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
        kept = self.kept_settings(self.study)
        return {each.name: kept[each.name] for each in self._job.study.parameters if each.name in kept}

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [mark.legend_entry for mark in self.chart.marks if isinstance(mark, Curve) and mark.label]
