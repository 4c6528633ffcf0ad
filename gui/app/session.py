"""What every part of the window shares: the document, the newest frame, the pace and the pointer."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import is_compiling
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.document import Document
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.solver import Solver
from tallyscope.gui.app.stage import Stage
from tallyscope.gui.app.tasks import Task, Threads
from tallyscope.gui.app.worker import Pace, Worker
from tallyscope.gui.pictures.layout import same_but_for_layout
from tallyscope.gui.pictures.picture import PICTURES, Shown, partial_state
from tallyscope.gui.widgets.theme import theme

FLAT_OUT = 100  # the top of the speed scale
_STEPS_A_DECADE = 16
_BRIDGE_SECONDS = 0.12  # the old frame may stay this long after an edit, so that dragging does not flicker
_SECONDS_TO_READ = 0.1
_PRESENTATION = {"title": "", "caption": "", "view": {}, "drafts": {}}  # no run depends on these


@lru_cache(maxsize=1)  # pictures repaint when the state is another object
def _pins_alone(problem: Problem | None) -> Shown:
    return Shown(partial_state(problem, problem.pins)) if problem and problem.pins else Shown()


class Session(QObject):
    """Starts the solver and the worker for each version of the document, and announces their frames."""

    ticked = Signal()  # sixty times a second, for animations
    frame_changed = Signal()
    figures_changed = Signal()  # the same, but during a run only as often as people can read
    pace_changed = Signal()
    pointed = Signal()  # `shown` has changed
    told = Signal(str, bool)  # a message for the user, and whether it is an error

    def __init__(self, experiment: Experiment):
        super().__init__()
        # Here, not in the solver: PySide crashes if two threads import its classes at once.
        list(PICTURES)
        self.document = Document(experiment)
        self.frame = self._whole_frame = Frame(experiment)
        self.pace = Pace()
        self.speed = 0
        self.shared_results: dict[str, Any] = {}
        self.threads = Threads()
        self._pointer: Shown | None = None
        self._tasks: list[Task] = []
        self._due: dict[Callable[[], object], None] = {}  # a set, in order
        self._read: Frame | None = None  # whose figures are on show
        self._read_at = 0.0
        self._solver: Solver | None = None
        self._worker: Worker | None = None
        self._framed_by: Worker | None = None
        self._restarted_at = 0.0
        self._prepared: tuple[Solver, Worker, int] | None = None  # and the trials that it was given
        self._made_ahead = 0  # trials that the next step need not make
        self._is_new = False
        self.document.opened.connect(self._opened)
        self.document.changed.connect(self._follow_document)
        theme.changed.connect(self._forget_figures)
        self.stage = Stage(self)
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=16)
        self._timer.timeout.connect(self.tick)
        self._timer.start()
        self.restart()

    @property
    def experiment(self) -> Experiment:
        """The document's experiment."""
        return self.document.experiment

    @property
    def is_current(self) -> bool:
        """Whether the frame belongs to the latest start."""
        return self._worker is self._framed_by

    @property
    def has_settled(self) -> bool:
        """Whether the runs on show began after the exact answer was found or given up."""
        return self._whole_frame.has_settled

    @property
    def hide_answer(self) -> bool:
        """Whether everything exact is taken out of the frames."""
        return self.frame.hidden

    @hide_answer.setter
    def hide_answer(self, hidden: bool) -> None:
        self._show(self._whole_frame, hidden)

    def _show(self, frame: Frame, hidden: bool) -> None:
        self._whole_frame = frame
        frame = replace(frame, compiling=True) if is_compiling() else frame
        self.frame = frame.without_answer() if hidden else frame
        self.frame_changed.emit()

    def close(self) -> None:
        """Cancels all background work."""
        self._timer.stop()
        self.stage.chain.forget()
        self.drop_prepared()
        for job in (self._worker, self._solver, *self._tasks):
            if job:
                job.cancel()

    # Running

    def set_running(self, running: bool) -> None:
        """Runs or pauses."""
        self.pace.running = running
        self._pace_changed()

    def toggle(self) -> None:
        """Pauses a run, or resumes it."""
        self.set_running(not self.pace.running)

    def set_speed(self, speed: int) -> None:
        """Sets the rate of trials, from the slider's position."""
        self.speed = speed
        self.pace.rate = math.inf if speed >= FLAT_OUT else 10 ** (speed / _STEPS_A_DECADE)
        self._pace_changed()

    def run_gently(self) -> None:
        """Run at ten trials a second, at which a histogram can be watched as it forms."""
        self.set_speed(_STEPS_A_DECADE)
        self.set_running(True)

    def step(self, trials: int | None = None) -> None:
        """Pause, and make so many whole trials, or else one move."""
        self.set_running(False)
        if trials is not None:
            self.stage.skip(trials)
        elif self.stage.step():
            trials = 1
        if self._worker and trials:
            self._worker.step(max(0, trials - self._made_ahead))
            self._made_ahead = 0

    def reset(self) -> None:
        """Pauses, and goes back to before the first trial."""
        self.set_running(False)
        self.stage.reset()
        self.restart()

    def restart(self) -> None:
        """The same experiment from its first trial."""
        experiment, solver = self.experiment.without_drafts(), self._solver
        if solver is None or solver.frame.error or not solver.frame.experiment.same_problem(experiment):
            solver = self._solve(Solver(experiment, solver))
        if self._worker:
            self._worker.cancel()
        self._worker = Worker(experiment, solver, self.pace)
        self.threads.start(self._worker.run)
        self._restarted_at, self._made_ahead = time.monotonic(), 0

    def prepare(self, experiment: Experiment, trials: int) -> Worker:
        """Solve it and make its first trials out of sight. If it is opened, that run is taken up."""
        self.drop_prepared()
        solver = Solver(experiment)
        worker = Worker(experiment, solver, Pace())
        worker.step(trials)
        self._prepared = solver, worker, trials
        for job in (solver, worker):
            self.threads.start(job.run)
        return worker

    def drop_prepared(self) -> None:
        """Cancels any work that was begun ahead for another experiment."""
        for job in self._prepared[:2] if self._prepared else ():
            job.cancel()
        self._prepared = None

    def _opened(self) -> None:
        self._is_new, self._framed_by = True, None

    def _begin(self) -> None:
        if not self._prepared or self._prepared[1].experiment is not self.experiment:
            self.restart()
            return
        for job in (self._solver, self._worker):
            if job:
                job.cancel()
        (self._solver, self._worker, self._made_ahead), self._prepared = self._prepared, None
        self._worker.pace, self._restarted_at = self.pace, time.monotonic()

    def cancel_solving(self) -> None:
        """Not once the truth has come, since the run may still need its reference to compute."""
        if self._solver and not self._solver.settled.is_set():
            self._solver.cancel()

    def solve_without_limit(self) -> None:
        """Seeks the exact answer again, for as long as it takes."""
        self._solve(Solver(self.experiment.without_drafts(), self._solver, math.inf))
        self.restart()

    def _solve(self, solver: Solver) -> Solver:
        if self._solver:
            self._solver.cancel()
        self._solver = solver
        self.threads.start(solver.run)
        return solver

    def _pace_changed(self) -> None:
        if self._worker:
            self._worker.wake()
        self.pace_changed.emit()

    def _follow_document(self) -> None:
        if self._is_new:
            self._is_new = False
            self._begin()
        running = self._worker and replace(self._worker.experiment, **_PRESENTATION)  # type: ignore[arg-type]
        if running and same_but_for_layout(running.instance, self.experiment.instance):
            running = replace(running, instance=self.experiment.instance)
        if running != replace(self.experiment, **_PRESENTATION):  # type: ignore[arg-type]
            self.restart()

    def soon(self, callback: Callable[[], object]) -> None:
        """Have the GUI thread call it before the next paint, once however often any thread asks."""
        self._due[callback] = None

    def tick(self) -> None:
        """Collect the newest frame, and do whatever is due."""
        newest = self._worker.frame if self._worker else self._whole_frame
        ready = newest.snapshots or newest.error or time.monotonic() > self._restarted_at + _BRIDGE_SECONDS
        if ready and (newest is not self._whole_frame or is_compiling() != self.frame.compiling):
            if newest.problem is not self.frame.problem:
                self._pointer = None
            self._framed_by = self._worker
            self._show(newest, self.hide_answer)
        if self._worker:
            self._worker.wake()
        self._announce_figures()
        self.ticked.emit()
        for callback in list(self._due):
            if self._due.pop(callback, True) is None:  # a dialog's own event loop may have got there first
                callback()
        if self.threads.errors:
            raise self.threads.errors.pop(0)

    def _forget_figures(self) -> None:
        self._read = None

    def _announce_figures(self) -> None:
        frame, now = self.frame, time.monotonic()
        due = not self.pace.running or now > self._read_at + _SECONDS_TO_READ
        if not self._read or (frame is not self._read and (due or frame.subject != self._read.subject)):
            self._read, self._read_at = frame, now
            self.figures_changed.emit()

    def background(
        self,
        work: Callable[[Budget], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object] | None = None,
    ) -> Task:
        """Do work in a thread, and hand its result, or why there is none, to the GUI thread."""
        task = Task(work, done, failed or self.complain, self.soon)
        self._tasks = [*(each for each in self._tasks if not each.over), task]
        self.threads.start(task.run)
        return task

    def tell(self, message: str) -> None:
        """Shows a passing message."""
        self.told.emit(message, False)

    def complain(self, message: str) -> None:
        """Shows an error."""
        self.told.emit(message, True)

    # Pointing

    @property
    def shown(self) -> Shown:
        """What pictures of the instance show: whatever is pointed at, what is on the stage, or the pins."""
        return self._pointer or self.stage.shown or _pins_alone(self.frame.problem)

    def point_at(self, shown: Shown | None) -> None:
        """Shows a state on the instance in place of the latest trial, or with None stops."""
        self._pointer = shown
        self.pointed.emit()

    # Common edits

    def choose_sampler(self, choice: Choice, gesture: str = "") -> None:
        """Replaces the first sampler."""
        self.document.edit(gesture, samplers=(choice, *self.experiment.samplers[1:]))

    def choose_model(self, model: str) -> None:
        """Changes the model, and drops the settings, pins and built-in samplers of the last."""
        if model != self.experiment.model:
            own = (each for each in self.experiment.samplers if each.name and not SAMPLERS[each.name].offered)
            self.document.edit(
                model=model,
                settings={},
                pins={},
                samplers=tuple(own) or (Choice(),),
                method=Choice(),
                event="",
                rival_methods=(),
            )

    def set_pin(self, variable: str, value: int | None) -> None:
        """Pins a variable by its name, or with None releases it."""
        pins = {name: kept for name, kept in self.experiment.pins.items() if name != variable}
        self.document.edit(pins=pins if value is None else {**pins, variable: value})

    def toggle_pin(self, variable: int) -> None:
        """Release a variable, or hold it: at 1 if it has two values, else at the value on show."""
        problem, state = self.frame.problem, self.shown.state
        if problem and problem.discrete:
            name = problem.variables[variable]
            value = 1 if problem.sizes[variable] == 2 else 0
            if problem.width > 2 and state is not None and state[variable] in problem.values:
                value = int(state[variable])
            self.set_pin(name, None if name in self.experiment.pins else value)
