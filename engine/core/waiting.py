"""Library calls that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from tallyscope.engine.core.budget import Budget

Result = TypeVar("Result")


def wait_for(job: Callable[[], Result], budget: Budget) -> Result:
    """The job's result. If the budget ends first, the job is left to finish unseen."""
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except Exception as failure:
            future.set_exception(failure)

    threading.Thread(target=work, name="tallyscope-library", daemon=True).start()
    while not wait([future], 0.02).done:
        budget.check()
    return future.result()
