"""Weighs the evidence against independent samples at fixed checkpoints, and never takes it back."""

import math
from collections.abc import Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD, event_evidence, shape_evidence
from tallyscope.engine.verdict.views import CELLS, REPEATS, STATISTIC, View

_NEARLY_CERTAIN = 1 - 1e-12  # past this, rounding decides the chance of the opposite


class BiasTest:
    """The evidence is a fixed average of e-values: the cells' shape, repeats, and each view's events."""

    def __init__(self) -> None:
        self.log_evidence = 0.0
        self.convicted_at: int | None = None  # samples
        self.flags: dict[str, Array] = {}  # by view: which events are certainly off

    def weigh(self, views: Mapping[str, View], repeats: float | None = None) -> None:
        known = {name: (view, view.chances) for name, view in views.items() if view.chances is not None}
        samples = views[STATISTIC].samples
        if not known or not samples:
            return
        evidence, sizes, shape = {}, {}, None
        for name, (view, chances) in known.items():
            open_events = (chances > 0) & (chances < _NEARLY_CERTAIN)
            sizes[name] = int(np.count_nonzero(open_events))
            evidence[name] = event_evidence(view.counts, np.where(open_events, chances, 0.0), view.samples)
        if repeats is not None:
            evidence[REPEATS] = np.array([repeats])
        if CELLS in known:
            view, masses = known[CELLS]
            inside = view.counts.sum() == samples and not view.counts[masses == 0].any()
            shape = shape_evidence(view.counts, masses, float(samples)) if inside else math.inf
        self.combine(evidence, samples, sizes, shape)

    def combine(
        self,
        evidence: Mapping[str, Array],
        samples: int,
        sizes: Mapping[str, int] | None = None,
        shape: float | None = None,
    ) -> None:
        """Each view has an equal share, divided among its events: all, or as many as `sizes` says."""
        terms = [] if shape is None else [shape]
        log_parts = math.log(len(terms) + len(evidence))
        for name, logs in evidence.items():
            log_events = math.log((sizes or {}).get(name, len(logs)) or 1)
            terms.append(float(log_sum(logs[logs > -np.inf])) - log_events)
            # A flag convicts by itself, so the chance of ever flagging a sound event stays small.
            self.flags[name] = self.flags.get(name, False) | (logs >= LOG_THRESHOLD + log_parts + log_events)
        self.log_evidence = float(log_sum(np.array(terms))) - log_parts
        if self.convicted_at is None and self.log_evidence >= LOG_THRESHOLD:
            self.convicted_at = samples
