"""Timing in a fresh process, with its peak memory."""

import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor


def best_time(job, most_seconds=2.0, most_runs=7):
    """(seconds, result) of the quickest run. A slow job's warm-up is its only run."""
    times, deadline = [], None
    while len(times) < most_runs and (deadline is None or time.perf_counter() < deadline):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
        deadline = deadline or time.perf_counter() + most_seconds
    return min(times), result


def peak_megabytes():
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def _quietly(function, arguments):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print from C++
    return function(*arguments), peak_megabytes()


def _limit_libraries(threads):
    os.environ.update(
        dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), str(threads))
    )


def isolated(function, *arguments, threads=1):
    """(result, peak megabytes). Numerical libraries get so many threads."""
    # A fork server stays small; a process started from this one would inherit its peak memory.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("forkserver"), _limit_libraries, (threads,)
    ) as pool:
        return pool.submit(_quietly, function, arguments).result()


def seconds(value):
    return f"{1e3 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def rate(value):
    unit, suffix = next(
        pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if value >= pair[0] or pair[0] == 1
    )
    return f"{value / unit:.3g}{suffix}/s"
