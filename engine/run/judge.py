"""Weighs the evidence against independent samples at fixed checkpoints, and never takes it back."""

import math

import numpy as np

from tallyscope.engine.base.arrays import Array, log_sum
from tallyscope.engine.run.views import CELLS, View
from tallyscope.engine.stats.evidence import LOG_THRESHOLD, event_evidence, shape_evidence

_NEARLY_CERTAIN = 1 - 1e-12  # past this, rounding decides the chance of the opposite


class Judge:
    """The evidence is a fixed average of e-values: the cells' shape, and each view's events one by one."""

    def __init__(self) -> None:
        self.log_evidence = 0.0
        self.convicted_at: int | None = None  # samples
        self.flags: dict[str, Array] = {}  # by view: which events are certainly off

    def weigh(self, views: dict[str, View]) -> None:
        known = {name: (view, view.chances) for name, view in views.items() if view.chances is not None}
        samples = next(iter(views.values())).samples
        if not known or not samples:
            return
        terms, parts = [], len(known) + (CELLS in known)
        if CELLS in known:
            view, masses = known[CELLS]
            inside = view.counts.sum() == samples and not view.counts[masses == 0].any()
            terms.append(shape_evidence(view.counts, masses, float(samples)) if inside else math.inf)
        for name, (view, chances) in known.items():
            open_events = (chances > 0) & (chances < _NEARLY_CERTAIN)
            log_events = math.log(int(open_events.sum()) or 1)
            evidence = event_evidence(view.counts, np.where(open_events, chances, 0.0), samples)
            terms.append(float(log_sum(evidence[evidence > -np.inf])) - log_events)
            # A flag convicts by itself, so the chance of ever flagging a sound event stays small.
            flagged = evidence >= LOG_THRESHOLD + math.log(parts) + log_events
            self.flags[name] = self.flags.get(name, False) | flagged
        self.log_evidence = float(log_sum(np.array(terms))) - math.log(parts)
        if self.convicted_at is None and self.log_evidence >= LOG_THRESHOLD:
            self.convicted_at = samples
