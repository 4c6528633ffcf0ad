"""On the first start ever, a second process compiles the kernels that every run's tests need.

numba compiles one kernel at a time in a process, and this one is busy with the problem's own.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tallyscope.engine.core.kernels import is_cached
from tallyscope.engine.verdict import evidence


@contextmanager
def compiling_alongside() -> Iterator[None]:
    """Keeps the second process at work while the body runs, unless the kernels are cached."""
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
    """Of a model that has no kernels of its own, so that no time goes on any but the tests'."""
    import numpy as np

    from tallyscope.engine.core.arrays import Array
    from tallyscope.engine.core.budget import Budget
    from tallyscope.engine.core.problem import Problem
    from tallyscope.engine.core.randomness import Stream
    from tallyscope.engine.exact.summary import exact_summary
    from tallyscope.engine.run.history import History
    from tallyscope.engine.samplers.exact import Exact
    from tallyscope.engine.verdict.examination import Examination

    class Coins(Problem):
        name, variables = "coins", ("a", "b")

        def weigh(self, states: Array) -> Array:
            return np.zeros(len(states))

    problem = Coins(None)
    truth = exact_summary(problem, Budget())
    examination = Examination(problem, truth)
    examination.begin(Exact(problem, {}, truth.reference, Budget()), Stream(0), doubted=False)
    examination.add(np.zeros((1, 2), problem.dtype))
    examination.weigh()
    History(problem, truth, examination, 0.05).point(1, None, rejects=True)


if __name__ == "__main__":
    gc.disable()  # the process is short, and compiling is quicker without
    _examine_one_sample()
