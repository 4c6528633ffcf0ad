"""Tabs that show a study of the open problem, which is worked out in the background."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.plotting.marks import Curve
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.study import STUDIES, Result, Setting
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import column, row, scrolling
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme


class StudyPanel(ChartPanel):
    """The study's conclusion above its chart, and its options beside it. They are kept in the view."""

    slot = Slot.MAIN
    live = False
    study: ClassVar[str]
    of_the_sampler: ClassVar[bool] = False
    concludes: ClassVar[bool] = True

    def __init__(self, session: Session):
        super().__init__(session)
        self._study = STUDIES[self.study]
        self._results: Results[Result] = Results.shared(self, self.study)
        self._latest: tuple[object, Result | None] = None, None  # stays up while other options are tried
        self._drawn: tuple[object, ...] = ()
        self.conclusion, self.form, self.figure = (
            LiveText(13, "ink", spare_lines=2),
            ParameterForm(Drafts(session.document, f"view/{self.study}")),
            QWidget(),
        )
        self.chart_side = QWidget()
        self.chart_side.setLayout(column(self.chart, self.caption, spacing=0))
        self._sides = row(self.chart_side, spacing=12)
        self.figure.setLayout(self._sides)
        self._beside = scrolling(column(self.form, None))  # where the card is short
        ground = self.form.parentWidget()
        assert ground is not None
        ground.setObjectName("options")
        ground.setProperty("role", "")
        self.form.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        beside = row(self.figure, self._beside, spacing=12)
        beside.setStretch(0, 1)
        self.box.addWidget(self.conclusion)
        self.box.addSpacing(4)
        self.box.addLayout(beside, 1)
        policy = self.figure.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.figure.setSizePolicy(policy)
        self.form.edited.connect(partial(self.keep_setting, self.study))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        truth = frame.snapshot.truth
        return bool(truth and not truth.count.is_zero) and not STUDIES[cls.study].why_not(
            frame.snapshot.problem
        )

    def draw(self, result: Any, frame: Frame) -> None:
        """Shows the study's latest result."""
        raise NotImplementedError

    def put_beside_chart(self, parts: QLayout, share: int, charts_share: int) -> None:
        """Divide the figure's width between these parts, on the left, and the chart."""
        self._sides.insertLayout(0, parts, share)
        self._sides.setStretch(1, charts_share)

    def parameters(self, frame: Frame) -> Sequence[Parameter]:
        """The study's options, as the form offers them."""
        return self._study.parameters

    @classmethod
    def sampler(cls, frame: Frame) -> Choice:
        """The one that the study is given."""
        snapshot = frame.snapshot
        return Choice(snapshot.sampler.name, snapshot.options) if cls.of_the_sampler else Choice()

    def subject(self, frame: Frame) -> object:
        """What the result depends on, beside the seed, the sampler and the options."""
        return frame.snapshot.problem, frame.snapshot.truth

    def refresh(self, frame: Frame) -> None:
        job, result, roomy = self._results, self._follow(frame), self.slot is Slot.MAIN
        if self.session.is_current:
            self.form.display(self.parameters(frame), self._options())
        self._beside.setFixedWidth(theme.px(184))
        self._beside.setVisible(roomy and bool(self._study.parameters) and self.offers("options"))
        self.figure.setVisible(result is not None)
        self.conclusion.setVisible(self.concludes or result is None)
        if job.error:
            self.conclusion.set_text(f"There is no result. {job.error}", "bad")
        elif job.busy or result is None:
            self.conclusion.set_text(
                f"Working it out… {result if job.items and result else ''}".strip(), "muted"
            )
        else:
            self.conclusion.set_text(str(result), "ink")
        if (drawn := (result, theme.palette)) != self._drawn:
            self._drawn = drawn
            if result is None:
                self.chart.display(*self.chart.axes, ())
            else:
                self.draw(result, frame)

    def _follow(self, frame: Frame) -> Result | None:
        options = self._options()
        subject = self.subject(frame), frame.experiment.seed, self.sampler(frame)
        inputs, ready = self.session.shared_results.get(f"{self.study}, prepared", (None, None))
        is_ready = inputs == self._inputs(frame, options)
        found = self._results.follow(
            (subject, options), (lambda _: ready) if is_ready else partial(self._work, frame, options)
        )
        self.busy = self._results.busy
        if found or self._results.error or subject != self._latest[0]:
            self._latest = subject, found[-1] if found else None
        return self._latest[1]

    def _options(self) -> dict[str, Any]:
        return self._options_in(self.kept_settings(self.study))

    @classmethod
    def _options_in(cls, kept: object) -> dict[str, Any]:
        names = [each.name for each in STUDIES[cls.study].parameters]
        return {name: kept[name] for name in names if isinstance(kept, dict) and name in kept}

    @classmethod
    def _inputs(cls, frame: Frame, options: dict[str, Any]) -> tuple[object, ...]:
        return frame.snapshot.problem, frame.experiment.seed, cls.sampler(frame), options

    @classmethod
    def _work(cls, frame: Frame, options: dict[str, Any], budget: Budget) -> Iterator[Result]:
        snapshot, stream = frame.snapshot, Stream(frame.experiment.seed)
        with Budget(parent=budget) as own:
            setting = Setting(snapshot.problem, snapshot.truth, stream, own, cls.sampler(frame))
            yield from STUDIES[cls.study].results(setting, options)

    @classmethod
    def prepare(cls, session: Session, frame: Frame, budget: Budget) -> None:
        """In a thread, work out the result for a frame that is not yet on show."""
        options = cls._options_in(frame.experiment.view.get(cls.study))
        last = list(cls._work(frame, options, budget))[-1:]
        session.shared_results[f"{cls.study}, prepared"] = cls._inputs(frame, options), last

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [mark.legend_entry for mark in self.chart.marks if isinstance(mark, Curve) and mark.label]
