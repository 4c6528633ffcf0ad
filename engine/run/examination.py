"""Every test that a run's samples face, and what the tests say together."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import listing, percent, plural
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.bias import bias_findings
from tallyscope.engine.run.comparison import Comparison
from tallyscope.engine.run.finding import Fault, Finding, impossible_finding
from tallyscope.engine.run.independence import Independence, repeats_finding
from tallyscope.engine.run.judge import Judge
from tallyscope.engine.run.one_chain import OneChain
from tallyscope.engine.run.replicas import StationarityTest
from tallyscope.engine.run.tally import Tally
from tallyscope.engine.run.truth import Truth
from tallyscope.engine.run.verdict import Outcome, Verdict, bound_text
from tallyscope.engine.run.views import CELLS, MARGINALS, PAIRS, REPEATS, STATISTIC, View, Views
from tallyscope.engine.samplers.chain import Chain
from tallyscope.engine.samplers.external.source import Source
from tallyscope.engine.samplers.sampler import Sampler
from tallyscope.engine.stats.distance import total_variation, total_variation_bound
from tallyscope.engine.stats.intervals import drift_bound

# The samples, and the values, through which order is followed: for a sampler in doubt, and for the others.
_FOLLOWED = {True: (1 << 22, 1 << 29), False: (1 << 17, 1 << 24)}


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    checks: tuple[str, ...] = ()  # what was tested, and what could still hide


class Examination:
    def __init__(self, problem: Problem, truth: Truth | None):
        self.problem, self.truth = problem, truth
        self.tally, self.judge, self.views = Tally(problem, truth), Judge(), Views(problem, truth)
        self.stationarity: StationarityTest | None = None
        self._sampler: Sampler | None = None
        self._independence: Independence | None = None
        self._comparison: Comparison | None = None
        self._one_chain: OneChain | None = None
        self._one_look: tuple[Verdict, list[Finding]] | None = None
        self._explained: dict[str, Finding] = {}

    def begin(self, sampler: Sampler, stream: Stream, doubted: bool) -> None:
        """A sampler that is doubted gets the tests that cost more."""
        problem, truth, self._sampler = self.problem, self.truth, sampler
        if truth and truth.count.is_zero:
            return
        if self._is_one_chain:
            self._one_chain = OneChain(truth, stream) if truth and truth.reference.can_draw else None
            return
        if not isinstance(sampler, Chain):
            samples, values = _FOLLOWED[doubted]
            most = max(1, min(samples, values // max(1, len(problem.variables))))
            self._independence = Independence(problem, truth, most)
        elif truth and truth.reference.can_draw:
            self.stationarity = StationarityTest(sampler, truth, stream)
        if doubted and truth is None:
            self._comparison = Comparison.begin(sampler, self.views, stream)

    @property
    def _is_one_chain(self) -> bool:
        return isinstance(self._sampler, Source) and self._sampler.one_chain

    @property
    def _ordered(self) -> bool:
        return not isinstance(self._sampler, Source) or self._sampler.ordered

    @property
    def needs_states(self) -> bool:
        """Whether any test but the tally's still looks at samples."""
        following = self._independence and self._independence.samples < self._independence.most
        return bool(following or self._comparison or self._one_chain)

    def add(self, samples: Array) -> Array:
        """Returns the possible ones."""
        states, statistic = self.tally.add(samples)
        if len(states):
            if self._independence:
                self._independence.add(states, statistic, self._ordered)
            if self._comparison:
                self._comparison.add(states, statistic)
            if self._one_chain:
                self._one_chain.add(states)
        return states

    def weigh(self) -> None:
        """At a checkpoint."""
        if self._is_one_chain:
            return
        repeats = self._independence and self._independence.repeats
        if self._comparison:
            self.judge.combine(self._comparison.evidence(), self._comparison.samples)
        else:
            self.judge.weigh(self.views.of(self.tally), repeats.evidence(too_many=True) if repeats else None)
        if self._independence:
            self._independence.weigh(self.tally)
        if self.stationarity:
            self.stationarity.weigh(self.views)

    def conclude(self) -> None:
        """At the end of the samples, wherever that falls."""
        self.weigh()
        self._one_look = self._one_chain.judge() if self._one_chain else None

    @property
    def has_convicted(self) -> bool:
        tally, judge = (self.stationarity or self).tally, (self.stationarity or self).judge
        dependent = self._independence and self._independence.convicted_at
        return bool(self.tally.impossible or tally.impossible or judge.convicted_at or dependent)

    @property
    def flags(self) -> dict[str, Array]:
        """Flags assume independence, so there are none once that has failed."""
        valid = not (self._independence and self._independence.convicted_at)
        return {name: flags & valid for name, flags in self.judge.flags.items()}

    def diagnose(self, views: dict[str, View]) -> Diagnosis:
        verdict, findings = self._judge_possible_samples(views)
        tallies = [self.tally, *([self.stationarity.tally] if self.stationarity else [])]
        if spoilt := next((tally for tally in tallies if tally.impossible), None):
            impossible = self._impossible(spoilt)
            detail = f"{spoilt.impossible:,} of {spoilt.samples:,}. {impossible[0]}".replace(
                " is impossible", "", 1
            )
            findings = impossible + findings * verdict.is_fault
            verdict = Verdict(Outcome.INVALID_SAMPLES, "Impossible samples", detail)
        return Diagnosis(verdict, tuple(findings), tuple(self._checks(views, verdict)))

    def _impossible(self, tally: Tally) -> list[Finding]:
        findings = []
        for number, state in tally.first_impossible:
            title = f"{'Sample' if tally is self.tally else 'Replica'} {number:,} is impossible"
            if title not in self._explained:
                self._explained[title] = impossible_finding(self.problem, title, state)
            findings.append(self._explained[title])
        if more := tally.impossible - len(findings):
            share = tally.impossible / tally.samples
            title = f"{plural(more, 'more sample')} {'is' if more == 1 else 'are'} impossible"
            findings.append(
                Finding(Fault.IMPOSSIBLE, title, f"{percent(share)} in all", seen=share, expected=0)
            )
        return findings

    def _judge_possible_samples(self, views: dict[str, View]) -> tuple[Verdict, list[Finding]]:
        truth, judge, chain = (
            self.truth,
            self.judge,
            self._sampler if isinstance(self._sampler, Chain) else None,
        )
        if truth and truth.count.is_zero:
            return Verdict(Outcome.UNDECIDED, "No solutions", "There is no distribution to compare with."), []
        if not self.tally.possible:
            return Verdict(
                Outcome.UNDECIDED, "No samples yet", "The verdict begins with the first sample."
            ), []
        if self._one_chain:
            waiting = Verdict(
                Outcome.UNDECIDED, "Reading the chain", "One chain is judged at the end of its file."
            )
            return self._one_look or (waiting, [])
        if self._independence and (samples := self._independence.convicted_at):
            findings = self._independence.findings
            detail = f"Shown after {plural(samples, 'sample')}. {findings[0].title}."
            return Verdict(Outcome.DEPENDENT, "Not independent", detail), findings
        if not judge.flags:
            detail = "Every sample is possible. Bias needs the exact reference."
            return Verdict(Outcome.UNDECIDED, "Not compared", detail), []
        bound = None
        if truth and truth.cells:
            seen = total_variation(self.tally.cell_counts, truth.cells.masses, self.tally.samples)
            bound = total_variation_bound(seen, self.tally.samples)
        if self.stationarity and (replicas := self.stationarity.judge.convicted_at):
            detail = f"Replicas that start from exact samples drift away. Shown after {replicas:,}."
            verdict = Verdict(Outcome.BIASED, "Wrong stationary distribution", detail, bound)
            return verdict, self.stationarity.findings(self.views)
        if judge.convicted_at is None:
            return Verdict(Outcome.NO_BIAS_FOUND, "No bias found", self._reassurance(bound), bound), []
        if chain:
            cause = "Replicas from exact starts show no bias." if self.stationarity else "Or it is biased."
            headline = f"Not mixed after {plural(chain.steps, 'step')}"
            detail = f"after {plural(chain.steps, 'step')}, replicas still show where they started"
            slow = Finding(Fault.SLOW_MIXING, "Slow mixing", detail, chain.start)
            return Verdict(Outcome.UNDECIDED, headline, f"{cause} Try more steps.", bound), [slow]
        detail = f"Shown after {plural(judge.convicted_at, 'sample')}. {self._flags_sentence()}"
        return Verdict(Outcome.BIASED, "Biased", detail.strip(), bound), self._bias(views)

    def _bias(self, views: dict[str, View]) -> list[Finding]:
        flags, repeats = self.judge.flags, self._independence and self._independence.repeats
        if self._comparison:
            findings = self._comparison.findings(flags)
        else:
            assert self.truth
            findings = bias_findings(self.problem, self.truth, self.tally, views, flags)
        # Any bias makes repeats likelier, so they are told only where they are the main thing.
        if repeats and flags[REPEATS].any() and (not findings or repeats.seen > 3 * repeats.expected):
            place = len(findings) if repeats.finished or repeats.seen < 10 * repeats.expected else 0
            findings.insert(place, repeats_finding(Fault.REPEATS_TOO_SOON, "Repeats too soon", repeats))
        unnamed = "many are a little off, and more samples will show which"
        return findings or [Finding(Fault.SHAPE, "The frequencies do not fit", unnamed)]

    def _cells_text(self) -> str:
        assert self.truth and self.truth.cells
        size = len(self.truth.cells.masses)
        return (
            f"these {plural(size, 'cell')}"
            if self.truth.cells.states is None
            else f"all {plural(size, 'solution')}"
        )

    def _reassurance(self, bound: float | None) -> str:
        if self._comparison:
            return f"Compared with {self._comparison.title}, as the exact reference is out of reach."
        if bound is None:
            return "Only the marginals could be compared."
        return f"Total variation over {self._cells_text()} is at most {bound_text(bound)} (99%)"

    def _flags_sentence(self) -> str:
        cells = self.truth.cells if self.truth else None
        cell = self.problem.noun if cells and cells.states is not None else "cell"
        for view, noun in ((CELLS, cell), (MARGINALS, "marginal"), (PAIRS, "pair")):
            flags = self.judge.flags.get(view)
            if flags is not None and (off := int(flags.sum())):
                return f"{off:,} of {plural(len(flags), noun)} {'is' if off == 1 else 'are'} off."
        return ""

    def _checks(self, views: dict[str, View], verdict: Verdict) -> list[str]:
        if not self.tally.possible:
            return []
        checks = [self._independence_sentence()] if self._independence else []
        if self.stationarity and not self.stationarity.judge.convicted_at:
            replicas = plural(self.stationarity.tally.samples, "replica")
            checks.append(
                f"{replicas} from exact starts show no drift; {self.tally.samples:,} ran from a fixed start."
            )
        if self._comparison:
            title, samples = self._comparison.title, plural(self._comparison.samples, "sample")
            checks.append(
                f"With no exact reference, the marginals and {self.problem.statistic.name} of {samples}"
                f" were compared with {title}'s."
            )
        elif self.truth is None:
            checks.append("With no exact reference or trusted sampler, bias was not tested.")
        elif self.judge.flags and verdict.outcome is not Outcome.DEPENDENT:
            checks.append(f"Compared with the exact {self._views_text(views)}.")
            marginals = views.get(MARGINALS)
            if verdict.outcome is Outcome.NO_BIAS_FOUND and marginals and marginals.chances is not None:
                seen = float(np.abs(marginals.counts / marginals.samples - marginals.chances).max())
                most = seen + drift_bound(marginals.samples, 0.01 / len(marginals.counts)) / 2
                checks.append(
                    f"No marginal is off by over {bound_text(most)} (99%). Bias can hide outside these views."
                )
        return checks

    def _independence_sentence(self) -> str:
        assert self._independence
        if self._independence.convicted_at:
            advice = " If these are the states of one Markov chain, check them as one." * isinstance(
                self._sampler, Source
            )
            return f"The tests for bias assume independence, so they do not apply.{advice}"
        if not self._ordered:
            return "Repeats came sorted or merged, so the tests that need order were skipped."
        if self._independence.samples < self.tally.possible:
            return f"The first {self._independence.samples:,} samples look independent."
        return "Consecutive samples look independent."

    def _views_text(self, views: dict[str, View]) -> str:
        cells = self.truth.cells if self.truth else None
        nouns = {
            CELLS: self.problem.noun if cells and cells.states is not None else "cell",
            MARGINALS: "marginal",
            PAIRS: "pair",
        }
        parts = [
            plural(len(views[name].counts), noun) for name, noun in nouns.items() if name in self.judge.flags
        ]
        parts += [self.problem.statistic.name] * (STATISTIC in self.judge.flags)
        return f"chances of {listing(parts + ['repeats'] * (REPEATS in self.judge.flags))}"
