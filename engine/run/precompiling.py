"""On the first start ever, a second process compiles the kernels that every run's tests need.

numba compiles one kernel at a time in a process, and this one is busy with the problem's own.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tallyscope.engine.core.kernels import is_cached
from tallyscope.engine.verdict import evidence


@contextmanager
def compiling_alongside() -> Iterator[None]:
    if is_cached(evidence.__name__) or os.cpu_count() == 1:
        yield
        return
    # -P, or a file in the working folder could be imported in a library's place.
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], **silent) as child:  # type: ignore[call-overload]
        try:
            yield
        finally:
            child.kill()


def _examine_one_sample() -> None:
    from tallyscope.engine.core.budget import Budget
    from tallyscope.engine.exact.summary import exact_summary
    from tallyscope.engine.instances.graph import Graph
    from tallyscope.engine.run.experiment import Experiment
    from tallyscope.engine.run.run import Run

    experiment = Experiment(Graph.of([("a", "b")]), "ising")
    problem = experiment.problem()
    Run(experiment, problem, exact_summary(problem, Budget()), Budget()).advance(1)


if __name__ == "__main__":
    _examine_one_sample()
