"""What a check found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.finding import Finding
from tallyscope.engine.verdict.verdict import Verdict
from tallyscope.engine.verdict.views import QUANTITY, STATISTIC, View

FINDINGS_AT_FIRST = 8  # the rest mostly restate these


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """The fields of `check --json`, and the snapshot that they come from."""

    sampler: str
    seed: int
    told: Verdict
    samples: int = 0
    snapshot: Snapshot | None = None
    error: InputError | None = None
    experiment: Experiment | None = None

    @property
    def verdict(self) -> str:
        """The outcome's name, such as "biased" or "no-bias-found"."""
        return self.told.outcome.value

    @property
    def tv_upper(self) -> float | None:
        """An upper confidence bound on the total variation distance, if there is one."""
        return self.told.tv_upper

    @property
    def tv_lower(self) -> float:
        """A lower confidence bound on the total variation distance, or 0."""
        return self.told.tv_lower

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the sampler."""
        return list(self.snapshot.findings) if self.snapshot else []

    @property
    def checks(self) -> list[str]:
        """The tests that were run, in words."""
        return list(self.snapshot.checks) if self.snapshot else []

    @property
    def tallies(self) -> dict[str, View]:
        """Each histogram's `events`, `counts` and exact `chances`, as arrays, under its name."""
        if not self.snapshot:
            return {}
        names = {STATISTIC: self.snapshot.problem.statistic.name}
        return {
            names.get(name, name.removeprefix(QUANTITY)): view for name, view in self.snapshot.views.items()
        }

    def report(self, path: str | Path) -> None:
        """Write one HTML file, and beside it a .tally that reproduces it, unless that needs functions."""
        from tallyscope.engine.run.debugging.report import write_report

        if not (self.experiment and self.snapshot):
            raise InputError(f"there is nothing to report: {self.told.detail}")
        write_report(Path(path), self.experiment, [self.snapshot])

    def _repr_html_(self) -> str | None:
        from tallyscope.engine.run.debugging.report import notebook_html

        return notebook_html(self.snapshot) if self.snapshot else None

    def as_json(self) -> dict[str, Any]:
        """What `check --json` prints."""
        snapshot = self.snapshot
        return {
            "sampler": self.sampler,
            "verdict": self.verdict,
            "summary": f"{self.told.headline}. {self.told.detail}",
            "samples": self.samples,
            "impossible": snapshot.impossible if snapshot else 0,
            "tv_lower": self.tv_lower,
            "tv_upper": self.tv_upper,
            "findings": [each.as_json(snapshot.problem) for each in snapshot.findings] if snapshot else [],
            "checks": self.checks,
            "seed": self.seed,
            "error": self.error and str(self.error),
        }

    def __str__(self) -> str:
        head = f"{self.told.headline}: {self.sampler}, {plural(self.samples, 'sample')}, seed {self.seed}"
        lines = [f"  - {each}" for each in self.findings[:FINDINGS_AT_FIRST]]
        if rest := len(self.findings) - len(lines):
            lines.append(f"  … and {rest:,} more, which the report and the JSON list.")
        return "\n".join([head, self.told.detail, *lines, *self.checks])

    def __repr__(self) -> str:
        counts = f"{plural(self.samples, 'sample')}, {plural(len(self.findings), 'finding')}"
        return f"<CheckResult {self.verdict}: {self.sampler}, {counts}, seed {self.seed}>"
