"""What a verdict rests on, and what could still hide, in sentences."""

from tallyscope.engine.core.counts import listing, number, plural
from tallyscope.engine.samplers.external.source import ONE_CHAIN, Source
from tallyscope.engine.verdict.examination import Examination
from tallyscope.engine.verdict.independence import Independence
from tallyscope.engine.verdict.verdict import Outcome, Verdict, bound_text
from tallyscope.engine.verdict.views import CELLS, MARGINALS, PAIRS, REPEATS, STATISTIC, View


def event_nouns(tests: Examination) -> dict[str, str]:
    """What one event of each fixed view is called."""
    listed = tests.truth and tests.truth.cells and tests.truth.cells.states is not None
    return {CELLS: tests.problem.noun if listed else "group", MARGINALS: "marginal", PAIRS: "pair"}


def reassurance(tests: Examination, views: dict[str, View], tv_upper: float | None) -> str:
    """The size of fault that is ruled out, where none was found."""
    if tv_upper is not None and tv_upper < 1:
        solutions = plural(len(views[CELLS].counts), "solution")
        return f"Total variation over all {solutions} is at most {bound_text(tv_upper)} (99%)"
    errors = _errors_ruled_out(tests, views)
    return f"{errors[0]} Subtler faults can hide." if errors else "Too few samples to bound what could hide."


def _errors_ruled_out(tests: Examination, views: dict[str, View]) -> list[str]:
    nouns = {MARGINALS: "marginal", PAIRS: "pair that was counted", CELLS: "bar"}
    compared = [name for name in nouns if name in views and views[name].chances is not None]
    errors = {nouns[name]: tests.largest_error(views[name]) for name in compared}
    return [
        f"No {noun} is off by over {bound_text(most)} (99%)." for noun, most in errors.items() if most < 1
    ]


def what_was_tested(tests: Examination, views: dict[str, View], verdict: Verdict) -> list[str]:
    """A sentence for each test that applied."""
    checks = [_independence_sentence(tests, tests.independence)] if tests.independence else []
    if tests.one_chain:
        return [tests.one_chain.tested] if tests.one_chain.tested else []
    if verdict.outcome is Outcome.DEPENDENT:
        return checks
    if tests.stationarity and not tests.stationarity.bias_test.convicted_at:
        copies, fixed = plural(tests.stationarity.tally.samples, "copy", "copies"), tests.tally.samples
        checks.append(f"{copies} from exact starts show no drift; {fixed:,} ran from a fixed start.")
    if tests.truth and tests.bias_test.flags:
        checks.append(f"Compared with the exact chances of {_fixed_views(tests, views)}.")
    if witness := tests.witness:
        samples, source = plural(witness.samples, "sample"), witness.target.source
        checks.append(f"{samples} were compared with {source}, in a search of {listing(witness.tried, 12)}.")
        if tolerance := witness.target.tolerance:
            checks.append(
                f"Those are within {number(tolerance, 2)} of exact, so a smaller fault cannot be shown."
            )
    elif tests.truth is None:
        checks.append("With no exact reference or trusted sampler, bias was not tested.")
    if verdict.outcome is Outcome.NO_BIAS_FOUND:
        checks += [each for each in _errors_ruled_out(tests, views)[:2] if each not in verdict.detail]
        if verdict.tv_upper is None:
            checks.append("Faults of other kinds can hide, such as a long parity that holds only sometimes.")
    return checks


def _independence_sentence(tests: Examination, independence: Independence) -> str:
    if independence.convicted_at:
        return f"The tests for bias assume independence, so they do not apply. {_chain_advice(tests)}".strip()
    if tests.weighted:
        return "Independence is not tested in weighted samples."
    if not tests.ordered:
        return "Repeats came sorted or merged, so the tests that need order were skipped."
    if independence.samples < tests.tally.possible:
        return f"The first {independence.samples:,} samples look independent."
    return "Consecutive samples look independent."


def _chain_advice(tests: Examination) -> str:
    if not isinstance(tests.sampler, Source) or not tests.ordered:
        return ""
    way = (
        "check them with --chain"
        if ONE_CHAIN in tests.sampler.parameters
        else "define step in place of sample"
    )
    return f"If these are the states of one Markov chain, {way} to test their law."


def _fixed_views(tests: Examination, views: dict[str, View]) -> str:
    flags = tests.bias_test.flags
    parts = [
        plural(len(views[name].counts), noun) for name, noun in event_nouns(tests).items() if name in flags
    ]
    others = {STATISTIC: tests.problem.statistic.name, REPEATS: "repeats"}
    return listing(parts + [noun for name, noun in others.items() if name in flags])
