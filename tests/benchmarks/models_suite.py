"""Every model at a classroom size and at ten and a hundred times as many variables, in CPU time.

Each sound sampler and each method is watched as the window would watch it. "Deaf" is the longest
stretch in which a job could not have been cancelled. Memory is the model's peak so far.
"""

import math
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from measuring import isolated, peak_megabytes, rate, seconds
from numba.core import event

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.estimator import methods_for
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.sampler import Kind, samplers_for
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.formats.writing import usual_suffix, write_instance
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.run import Run

SCALES = (1, 10, 100)
SECONDS_FOR_TRUTH, SECONDS_FOR_A_RUN, SECONDS_WATCHED = 2.0, 0.6, 0.2


class _Clock(event.Listener):
    """CPU time, less what went on compiling."""

    depth, lost = 0, 0.0

    def now(self):
        return time.process_time() - self.lost

    def on_start(self, _):
        self.stopped, self.depth = self.stopped if self.depth else self.now(), self.depth + 1

    def on_end(self, _):
        self.depth -= 1
        self.lost = time.process_time() - self.stopped


_CLOCK = _Clock()
event.register("numba:compile", _CLOCK)


class Stopwatch(Budget):
    """Gives up after so much CPU time, and remembers the longest wait for a check."""

    def restarted(self, allowed):
        self.allowed, self.deaf = allowed, 0.0
        self.started = self.checked = _CLOCK.now()
        return self

    def lap(self):
        now = _CLOCK.now()
        self.deaf, self.checked = max(self.deaf, now - self.checked), now
        return now - self.started

    def check(self):
        if self.lap() > self.allowed:
            raise OutOfReach("out of time")


WATCH = Stopwatch()  # one for all, because a reference keeps the budget that it was found with


def _grid(scale, _):
    side = 2 * round(3 * math.sqrt(scale))
    return GENERATORS["grid"].make(side, side)


def _cycle(scale, _):
    return GENERATORS["cycle"].make(200 * scale)


def _one_way_torus(scale, _):
    torus = GENERATORS["torus"].make(*[round(6 * math.sqrt(scale))] * 2)
    return Graph(torus.vertices, torus.ends, directed=True)


def _formula(form, clauses, width):
    return lambda scale, seed: GENERATORS[form].make(
        variables=30 * scale, clauses=clauses * scale, width=width, seed=seed
    )


def _matrix(scale, seed):
    return Matrix(np.maximum(np.eye(10 * scale), np.random.default_rng(seed).random((10 * scale,) * 2) < 0.5))


def _points(scale, seed):
    return GENERATORS["points"].make(20 * scale, 3, seed)


ON_GRIDS = (
    "ising potts colorings independent-sets markov-network spanning-trees matchings perfect-matchings"
    " hamiltonian-cycles hamiltonian-paths"
)
WORKLOADS = {
    "sat": ("sat", _formula("cnf", 60, 3)),
    "dnf": ("dnf", _formula("dnf", 30, 10)),
    **{model: (model, _grid) for model in ON_GRIDS.split()},
    "spanning-trees of a cycle": ("spanning-trees", _cycle),
    "eulerian-circuits": ("eulerian-circuits", _one_way_torus),
    "permanent": ("permanent", _matrix),
    "stable-matchings": (
        "stable-matchings",
        lambda scale, seed: GENERATORS["preferences"].make(10 * scale, seed),
    ),
    "dpp": ("dpp", _points),
    "density": ("density", _points),
}


def _once(job):
    """(result, cells of its row)."""
    watch, result = WATCH.restarted(SECONDS_FOR_TRUTH), None
    with suppress(OutOfReach):
        result = job(watch)
    return result, ("gave up, " * (result is None) + seconds(watch.lap()), "", "", seconds(watch.deaf))


def _watch(experiment, problem, truth):
    watch, first, longest, trials = WATCH.restarted(SECONDS_FOR_A_RUN), None, 0.0, 0
    with suppress(OutOfReach):
        run = Run(experiment, problem, truth, watch)
        run.advance()
        run.snapshot()
        first = latest = watch.lap()
        while latest < first + SECONDS_WATCHED and not run.halted:
            try:
                trials += run.advance()
            finally:
                before, latest = latest, watch.lap()
                longest = max(longest, latest - before)
    spent = watch.lap()
    if first is None:
        return f"gave up, {seconds(spent)}", "", "", seconds(watch.deaf)
    return seconds(first), seconds(longest), rate(trials / (spent - first)), seconds(watch.deaf)


def _jobs(model, instance, seed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"instance{usual_suffix(instance)}"
        write_instance(build(instance, model, {}), path)
        yield "read", *_once(lambda _: open_experiment(path, model))[1]
    problem, cells = _once(lambda _: build(instance, model, {}))
    yield f"build, {len(problem.variables):,} variables", *cells
    truth, cells = _once(lambda budget: exact_summary(problem, budget))
    yield "truth", *cells
    choices = {"default": {}}
    for sampler in samplers_for(problem):
        if sampler.kind is not Kind.BROKEN and (truth or not sampler.needs_reference):
            choices[f"`{sampler.name}`"] = {"samplers": (Choice(sampler.name),)}
    choices |= {f"method `{each.name}`": {"method": Choice(each.name)} for each in methods_for(problem)}
    for title, choice in choices.items():
        with suppress(InputError):
            yield title, *_watch(Experiment(instance, model, seed=seed, **choice), problem, truth)


def _measure(name, seed):
    model, make = WORKLOADS[name]
    list(_jobs(model, make(1, seed), seed))  # loads the kernels
    return [
        (f"{name} ×{scale}", *row, f"{peak_megabytes():.0f} MB")
        for scale in SCALES
        for row in _jobs(model, make(scale, seed), seed)
    ]


def rows(seed, only):
    yield "Model", "Job", "Time, or to the first trial", "Longest advance", "Trials", "Deaf", "Memory"
    for name in WORKLOADS:
        if re.search(only, name):
            yield from isolated(_measure, name, seed)[0]
