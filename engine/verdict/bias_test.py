"""The sequential test for bias, which weighs the evidence at fixed checkpoints and never takes it back.

It accuses a sound sampler with chance at most 1%, however long the run. A checkpoint is linear in the
number of events, whatever the number of samples.
"""

import math
from collections.abc import Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD, event_evidence, shape_evidence
from tallyscope.engine.verdict.views import CELLS, STATISTIC, View

_NEARLY_CERTAIN = 1 - 1e-12  # past this, rounding decides the chance of the opposite


class BiasTest:
    """The evidence is a fixed average of e-values: the cells' shape, each view's events, and others."""

    def __init__(self) -> None:
        self.log_evidence = 0.0
        self.convicted_at: int | None = None  # samples
        self.flags: dict[str, Array] = {}  # by view: which events are certainly off

    def weigh(self, views: Mapping[str, View], others: Mapping[str, Array]) -> None:
        """`others` holds further log e-values. Each of its entries has the weight of a view."""
        known = {name: (view, view.chances) for name, view in views.items() if view.chances is not None}
        samples = views[STATISTIC].samples
        if not (known or others) or not samples:
            return
        evidence, sizes, shape = dict(others), {}, None
        for name, (view, chances) in known.items():
            open_events = (chances > 0) & (chances < _NEARLY_CERTAIN)
            sizes[name] = int(np.count_nonzero(open_events))
            evidence[name] = event_evidence(view.counts, np.where(open_events, chances, 0.0), view.samples)
        if CELLS in known:
            view, masses = known[CELLS]
            inside = view.counts.sum() == samples and not view.counts[masses == 0].any()
            shape = shape_evidence(view.counts, masses, float(samples)) if inside else math.inf
        self._combine(evidence, samples, sizes, shape)

    def _combine(
        self, evidence: Mapping[str, Array], samples: int, sizes: Mapping[str, int], shape: float | None
    ) -> None:
        """Each view has an equal share, divided among its events: all, or as many as `sizes` says."""
        terms = [] if shape is None else [shape]
        log_parts = math.log(len(terms) + len(evidence))
        for name, logs in evidence.items():
            log_events = math.log(sizes.get(name, len(logs)) or 1)
            terms.append(float(log_sum(logs[logs > -np.inf])) - log_events)
            # A flag convicts by itself, so the chance of ever flagging a sound event stays small.
            self.flags[name] = self.flags.get(name, False) | (logs >= LOG_THRESHOLD + log_parts + log_events)
        self.log_evidence = float(log_sum(np.array(terms))) - log_parts
        if self.convicted_at is None and self.log_evidence >= LOG_THRESHOLD:
            self.convicted_at = samples
