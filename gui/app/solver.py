"""Builds an experiment's problem and finds its truth, once for all the runs on it."""

import threading
import time
from dataclasses import replace

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OUT_OF_MEMORY, Cancelled, InputError, OutOfReach, TooLong
from tallyscope.engine.core.estimator import methods_for
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.samplers.external.source import NeedsPermission
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.pictures.picture import picture_for

# Nominal seconds for the truth. It gets fewer where a close estimate is assured without it.
_USUAL_WORK, _WORK_BESIDE_FPRAS = 30.0, 4.0
# A problem of so many variables takes a frame or more to build, so it waits for a drag to pause.
_MANY_VARIABLES, _PAUSE_SECONDS = 10_000, 0.08


class Solver:
    """`frame` is replaced, never changed, as more becomes known."""

    def __init__(self, experiment: Experiment, previous: "Solver | None" = None, work: float | None = None):
        self.frame = Frame(experiment)
        self.settled = threading.Event()
        self._budget, self._work = Budget(), work
        self._unpinned: Count | None = None
        self._size: int = 0
        if previous and previous.frame.experiment.instance is experiment.instance:
            self._size = previous._size
        if previous and replace(previous.frame.experiment, pins=experiment.pins).same_problem(experiment):
            self._unpinned = previous.frame.unpinned_count

    def cancel(self) -> None:
        """Stops the search at its next check."""
        self._budget.cancel()

    def run(self) -> None:
        """Does the work, and leaves the outcome or the error in `frame`."""
        try:
            self._solve()
        except NeedsPermission:
            self.frame = replace(self.frame, error="its code is waiting for your permission to run")
        except InputError as error:
            self.frame = replace(self.frame, error=str(error))
        except OutOfReach as reason:
            self._give_up(str(reason), isinstance(reason, TooLong))
        except MemoryError:
            self._give_up(OUT_OF_MEMORY)
        except Cancelled:
            self._give_up("it was cancelled", longer_may_help=True)
        except Exception:
            self._give_up("an unexpected error stopped it")
            raise
        finally:
            self._settle()

    def _give_up(self, reason: str, longer_may_help: bool = False) -> None:
        error = "" if self.frame.problem else f"the problem cannot be built: {reason}"
        self.frame = replace(self.frame, out_of_reach=reason, longer_may_help=longer_may_help, error=error)

    def _settle(self) -> None:
        self.frame = replace(self.frame, solving=False)
        self.settled.set()

    def _solve(self) -> None:
        experiment = self.frame.experiment
        if self._size > _MANY_VARIABLES:
            time.sleep(_PAUSE_SECONDS)
            self._budget.check()
        problem = experiment.problem()
        self._size = len(problem.variables)
        self.frame = replace(self.frame, problem=problem, picture=picture_for(problem))
        assured = any(method.is_fpras for method in methods_for(problem))
        work = self._work or (_WORK_BESIDE_FPRAS if assured else _USUAL_WORK)
        truth = exact_summary(problem, self._budget.limited(work))
        self.frame = replace(
            self.frame, truth=truth, unpinned_count=self._unpinned if problem.pins else truth.count
        )
        self._settle()
        if self.frame.unpinned_count is None:
            whole = find_reference(replace(experiment, pins={}).problem(), self._budget.limited(work))
            self.frame = replace(self.frame, unpinned_count=whole.count)
