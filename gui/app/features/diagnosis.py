"""What can be done with findings: shrink the instance, and save a report."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer

from tallyscope.engine.run.debugging.report import write_report
from tallyscope.engine.run.debugging.shrinking import Shrunk, shrink, why_not_shrink
from tallyscope.engine.samplers.external.source import ONE_CHAIN
from tallyscope.engine.verdict.verdict import Outcome
from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.widgets.file_dialog import choose_destination

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_SHARE_FOR_FINDINGS, _MOST_FOR_FINDINGS = 0.46, 380


@FEATURES.add
class Diagnosis(Feature):
    """Runs shrinking and reports in the background."""

    name = "diagnosis"
    rank = 41

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._task: Task | None = None
        self._reached = ""  # written by the task's thread
        window.menus["Run"].addSeparator()
        self._shrink = window.add_action("Run", "Shrin&k the instance", self.shrink)
        self._as_chain = window.add_action("Run", "Test as &one chain", self.test_as_chain)
        self._report = window.add_action("Run", "Sa&ve report…", self.save_report)
        self.session.document.changed.connect(self._stop)
        self.session.figures_changed.connect(self._enable)
        window.cards[Slot.TRIAL].panel_changed.connect(self._make_room)
        window.rearranged.connect(self._make_room)
        self._enable()

    @property
    def is_shrinking(self) -> bool:
        """Whether a smaller instance is being sought."""
        return bool(self._task and not self._task.over)

    @property
    def can_shrink(self) -> bool:
        """Whether there is a fault to shrink, or a search to stop."""
        frame = self.session.frame
        at_fault = (
            frame.snapshots and frame.snapshot.verdict.is_fault and not why_not_shrink(frame.experiment)
        )
        return self.is_shrinking or bool(at_fault)

    @property
    def may_be_chain(self) -> bool:
        """Whether the samples proved dependent, and come from a file or a command."""
        return any(
            each.verdict.outcome is Outcome.DEPENDENT and ONE_CHAIN in each.sampler.parameters
            for each in self.session.frame.snapshots[:1]
        )

    def test_as_chain(self) -> None:
        """Take the first sampler's samples as the successive states of one Markov chain."""
        first, *others = self.session.experiment.samplers
        chain = replace(first, options={**first.options, ONE_CHAIN.name: True})
        self.session.document.edit(samplers=(chain, *others))

    def _enable(self) -> None:
        self._as_chain.setEnabled(self.may_be_chain)
        self._shrink.setEnabled(self.can_shrink)
        self._report.setEnabled(bool(self.session.frame.snapshots))

    def _make_room(self) -> None:
        card = self.window.cards[Slot.TRIAL]
        wide = card.panel and card.panel.name in ("findings", "output")
        height = (
            min(_MOST_FOR_FINDINGS, round(_SHARE_FOR_FINDINGS * self.window.sidebar.height())) if wide else 0
        )
        card.setMinimumHeight(height)

    def _note_progress(self, reached: str) -> None:
        self._reached = reached
        self.session.soon(self._tell_progress)

    def _tell_progress(self) -> None:
        if self.is_shrinking:
            self.session.tell(f"Shrinking: the fault still shows on {self._reached}…")

    def shrink(self) -> None:
        """Start, or stop if it is under way."""
        session = self.session
        if self.is_shrinking:
            return self._stop()
        experiment, snapshot, was_running = (
            session.frame.experiment,
            session.frame.snapshot,
            session.pace.running,
        )

        def done(shrunk: Shrunk) -> None:
            small = shrunk.experiment
            if small.instance is not experiment.instance:
                session.document.edit(instance=small.instance, pins=small.pins)
                if not was_running:
                    session.step(snapshot.trials)
            finish(
                shrunk.summary
                + (" Undo brings the original back." if small.instance is not experiment.instance else "")
            )

        def finish(message: str) -> None:
            session.set_running(was_running)
            session.tell(message)
            self.window.cards[Slot.TRIAL].invalidate()

        session.set_running(False)
        self._note_progress(snapshot.problem.describe())
        self._task = session.background(
            lambda budget: shrink(experiment, budget, snapshot.examined, progress=self._note_progress),
            done,
            lambda reason: finish(f"It could not be shrunk: {reason}."),
        )
        return None

    def _stop(self) -> None:
        if self._task and self.is_shrinking:
            self._task.cancel()
            self.session.tell("Shrinking was stopped.")
            self.window.cards[Slot.TRIAL].invalidate()

    def save_report(self) -> None:
        """Asks for a file, and writes the report on the runs as they stand."""
        frame = self.session.frame
        picture = QBuffer()
        self.window.cards[Slot.INSTANCE].grab().save(picture, "PNG")
        pictures = {"The instance": bytes(picture.data().data())}
        if path := choose_destination(self.window, "Save report", "report", {".html": "Web page"}):
            self.session.background(
                lambda _: write_report(path, frame.experiment, frame.snapshots, pictures),
                lambda beside: self.session.tell(f"Saved {path.name}, and {beside.name} to reproduce it."),
            )
