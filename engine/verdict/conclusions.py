"""What the tests of a run say together: the verdict, the findings, and what could still hide."""

from dataclasses import dataclass, replace

from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.samplers.external.source import Source
from tallyscope.engine.verdict.distance import total_variation, total_variation_bound
from tallyscope.engine.verdict.examination import Examination
from tallyscope.engine.verdict.finding import Fault, Finding, impossible_finding
from tallyscope.engine.verdict.independence import repeats_finding
from tallyscope.engine.verdict.movement import trapped_verdict
from tallyscope.engine.verdict.scope import event_nouns, reassurance, what_was_tested
from tallyscope.engine.verdict.tally import Tally
from tallyscope.engine.verdict.verdict import Outcome, Verdict, lower_bound_text
from tallyscope.engine.verdict.views import REPEATS, View

_FEWEST_SAMPLES = 100
_GROSS = 0.5  # a total variation that must be ruled out before a sampler passes


@dataclass(frozen=True)
class Diagnosis:
    """A verdict, with the findings behind it and the tests that were run."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    checks: tuple[str, ...] = ()  # what was tested, and what could still hide


def diagnose(examination: Examination, views: dict[str, View]) -> Diagnosis:
    """What a run's tests show so far."""
    return _Conclusions(examination, views).diagnosis()


class _Conclusions:
    def __init__(self, tests: Examination, views: dict[str, View]):
        self._tests, self._views = tests, views
        self._problem, self._truth, self._sampler = tests.problem, tests.truth, tests.sampler
        self._tally, self._bias_test, self._stationarity = tests.tally, tests.bias_test, tests.stationarity
        self._independence = tests.independence

    def diagnosis(self) -> Diagnosis:
        verdict, findings = self._judge_possible_samples()
        tallies = [self._tally, *([self._stationarity.tally] if self._stationarity else [])]
        if spoilt := next((tally for tally in tallies if tally.impossible), None):
            impossible = self._impossible(spoilt)
            detail = f"{spoilt.impossible:,} of {spoilt.samples:,}. {impossible[0]}".replace(
                " is impossible", "", 1
            )
            findings = impossible + findings * verdict.is_fault
            verdict = Verdict(Outcome.INVALID_SAMPLES, "Impossible samples", detail)
        if (bound := self._tests.distance_shown) > 0:
            subject = "Given earlier samples, total" if self._tests.is_dependent else "Total"
            size = f"{subject} variation is at least {lower_bound_text(bound)} (99%)."
            leads = verdict.outcome is Outcome.BIASED and not self._stationarity
            detail = f"{size} {verdict.detail}" if leads else f"{verdict.detail} {size}"
            verdict = replace(verdict, detail=detail, tv_lower=bound)
        if self._tests.weighted and verdict.outcome in (Outcome.BIASED, Outcome.NO_BIAS_FOUND):
            verdict = replace(verdict, detail=f"Approximate, as the samples are weighted. {verdict.detail}")
        notes = self._sampler.notes if isinstance(self._sampler, Source) else []
        if verdict.is_fault and (advice := self._other_order_advice() or self._weights_advice(verdict)):
            return Diagnosis(Verdict(Outcome.UNDECIDED, "Columns in doubt", advice), (), tuple(notes))
        return Diagnosis(verdict, tuple(findings), (*notes, *self._checks(verdict)))

    def _other_order_advice(self) -> str | None:
        """What to say if the samples show no fault with their columns in the other likely order."""
        other = self._tests.reordered
        if not other or diagnose(other, other.views()).verdict.is_fault:
            return None
        assert isinstance(self._sampler, Source) and self._sampler.columns
        return self._sampler.columns.other_order_advice

    def _weights_advice(self, verdict: Verdict) -> str | None:
        """A column that holds each state's own weight may only describe it."""
        source = self._sampler
        if not isinstance(source, Source) or not source.columns or verdict.outcome is not Outcome.BIASED:
            return None
        if not source.weights_are_targets or "importance" in (name := source.columns.weights).casefold():
            return None
        return (
            f"The samples fail if {name!r} holds importance weights, but it may only describe each state."
            f" Call it importance_{name} to use it, or _{name} to leave it out."
        )

    def _impossible(self, tally: Tally) -> list[Finding]:
        findings = []
        for number, state in tally.first_impossible:
            title = f"{'Sample' if tally is self._tally else 'Copy'} {number:,} is impossible"
            if title not in self._tests.explained:
                self._tests.explained[title] = impossible_finding(self._problem, title, state)
            findings.append(self._tests.explained[title])
        if more := tally.impossible - len(findings):
            share = tally.impossible / tally.samples
            title = f"{plural(more, 'more sample')} {'is' if more == 1 else 'are'} impossible"
            findings.append(
                Finding(Fault.IMPOSSIBLE, title, f"{percent(share)} in all", seen=share, expected=0)
            )
        return findings

    def _judge_possible_samples(self) -> tuple[Verdict, list[Finding]]:
        truth, bias_test = self._truth, self._bias_test
        chain = self._sampler if isinstance(self._sampler, Chain) else None
        if truth and truth.count.is_zero:
            return Verdict(Outcome.UNDECIDED, "No solutions", "There is no distribution to compare with."), []
        if not self._tally.possible:
            return Verdict(
                Outcome.UNDECIDED, "No samples yet", "The verdict begins with the first sample."
            ), []
        if self._tests.one_chain:
            waiting = Verdict(Outcome.UNDECIDED, "Reading the chain", "One chain is judged at its end.")
            return self._tests.one_look or (waiting, [])
        if self._independence and (samples := self._independence.convicted_at):
            findings = self._independence.findings
            detail = f"Shown after {plural(samples, 'sample')}. {findings[0].title}."
            return Verdict(Outcome.DEPENDENT, "Not independent", detail), findings
        if not bias_test.flags:
            detail = "Every sample is possible. Bias needs the exact reference."
            return Verdict(Outcome.UNDECIDED, "Not compared", detail), []
        over_bars = bound = None
        if truth and truth.cells:
            seen = total_variation(self._tally.cell_counts, truth.cells.masses, self._tally.samples)
            over_bars = total_variation_bound(seen, self._tally.samples)
            bound = None if truth.cells.states is None else over_bars
        if self._stationarity and (copies := self._stationarity.bias_test.convicted_at):
            detail = f"Copies that start from exact samples drift away. Shown after {copies:,}."
            verdict = Verdict(Outcome.BIASED, "Wrong stationary distribution", detail, bound)
            return verdict, self._stationarity.findings() + self._traps()
        if bias_test.convicted_at is None and self._too_few(over_bars):
            detail = "No fault so far, but even a gross one could still hide."
            return Verdict(Outcome.UNDECIDED, "Too few samples", detail, bound), []
        if bias_test.convicted_at is None:
            detail = reassurance(self._tests, self._views, bound)
            return Verdict(Outcome.NO_BIAS_FOUND, "No bias found", detail, bound), []
        if chain:
            return self._not_mixed(chain, bound)
        detail = f"Shown after {plural(bias_test.convicted_at, 'sample')}. {self._flags_sentence()}"
        return Verdict(Outcome.BIASED, "Biased", detail.strip(), bound), self._bias()

    def _traps(self) -> list[Finding]:
        chain, movement = self._sampler, self._stationarity and self._stationarity.movement
        return movement.findings(chain.start, self._tally) if movement and isinstance(chain, Chain) else []

    def _not_mixed(self, chain: Chain, bound: float | None) -> tuple[Verdict, list[Finding]]:
        if traps := self._traps():
            return replace(trapped_verdict(traps), tv_upper=bound), traps
        cause = "Copies from exact starts show no bias." if self._stationarity else "Or it is biased."
        headline = f"Not mixed after {plural(chain.steps, 'step')}"
        detail = f"after {plural(chain.steps, 'step')}, copies of the chain still show where they started"
        slow = Finding(Fault.SLOW_MIXING, "Slow mixing", detail, chain.start)
        return Verdict(Outcome.UNDECIDED, headline, f"{cause} Try more steps.", bound), [slow]

    def _too_few(self, bound: float | None) -> bool:
        if self._stationarity:  # a chain's replicas from a fixed start are few, because they are dear
            return max(self._tally.samples, self._stationarity.tally.samples) < _FEWEST_SAMPLES
        samples = self._tally.samples
        return samples < _FEWEST_SAMPLES or (bound is not None and bound >= _GROSS)

    def _bias(self) -> list[Finding]:
        flags, repeats = self._bias_test.flags, self._independence and self._independence.repeats
        findings = self._tests.bias_findings(self._views)
        # Any bias makes repeats likelier, so they are told only where they are the main thing.
        if repeats and flags[REPEATS].any() and (not findings or repeats.seen > 3 * repeats.expected):
            is_named = bool(findings) and findings[0].state is not None and findings[0].cell is None
            place = (
                len(findings) if repeats.finished or repeats.seen < 10 * repeats.expected else int(is_named)
            )
            findings.insert(place, repeats_finding(Fault.REPEATS_TOO_SOON, "Repeats too soon", repeats))
        unnamed = "many are a little off, and more samples will show which"
        return findings or [Finding(Fault.SHAPE, "The frequencies do not fit", unnamed)]

    def _flags_sentence(self) -> str:
        for view, noun in event_nouns(self._tests).items():
            flags = self._bias_test.flags.get(view)
            if flags is not None and (off := int(flags.sum())):
                return f"{off:,} of {plural(len(flags), noun)} {'is' if off == 1 else 'are'} off."
        return ""

    def _checks(self, verdict: Verdict) -> list[str]:
        if not self._tally.possible:
            return []
        if not verdict.is_fault and self._too_few(None):
            return [f"A verdict needs at least {_FEWEST_SAMPLES} samples, unless a fault shows sooner."]
        return what_was_tested(self._tests, self._views, verdict)
