"""A working sampler for the open problem, as a file for the user to change."""

from textwrap import dedent, fill

import numpy as np

from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import default_sampler
from tallyscope.engine.exact.summary import ExactSummary

_LEAST_ACCEPTANCE_LOG = -7.0

_REJECTION = '''
    import numpy as np


    def sample_batch(problem, rng, n):
        """Guess uniformly, and keep the guesses that are possible."""
        kept = np.empty((0, len(problem.variables)), int)
        while len(kept) < n:
            guesses = problem.values[rng.integers(problem.sizes, size=(4096, len(problem.variables)))]
            kept = np.vstack([kept, guesses[problem.log_weight(guesses) > -np.inf]])
        return kept[:n]
'''
_BUILT_IN = '''
    from tallyscope.engine import sample as built_in


    def sample_batch(problem, rng, n):
        """Replace this call to one of Tallyscope's own samplers with your algorithm."""
        return built_in(problem, n, {sampler!r}, seed=int(rng.integers(2**62)), threads=1)
'''


def sampler_template(problem: Problem, truth: ExactSummary | None) -> str:
    """Plain rejection where that is quick, else a call to the best built-in sampler."""
    quick = (
        truth
        and problem.discrete
        and not problem.weighted
        and truth.count.log - np.log(problem.sizes).sum() > _LEAST_ACCEPTANCE_LOG
    )
    can_draw = bool(truth and truth.reference.can_draw)
    code = _REJECTION if quick else _BUILT_IN.format(sampler=default_sampler(problem, can_draw).name)
    notes = "\n".join(
        fill(line, 100, initial_indent="# ", subsequent_indent="# ", replace_whitespace=True) or "#"
        for line in _notes(problem)
    )
    return f"{notes}\n{dedent(code)}"


def _notes(problem: Problem) -> list[str]:
    names = ", ".join(map(repr, problem.variables[:6]))
    lines = [
        f"A sampler for {problem.title}. Each time that you save this file, Tallyscope runs it again.",
        "",
        "Define one of these. rng is a numpy Generator.",
        "  sample(problem, rng) returns one state",
        "  sample_batch(problem, rng, n) returns n states",
        "  step(problem, state, rng) makes one move of a Markov chain, and returns the next state",
        "Any further parameter is set by --option KEY=VALUE.",
        "",
        f"A state has a number for each of problem.variables: {names}"
        + (", and so on." if len(problem.variables) > 6 else "."),
    ]
    if problem.discrete and problem.variables:
        values = problem.values[: problem.sizes[0]].tolist()
        meanings = [
            str(x) if (label := problem.value_label(0, x)) == str(x) else f"{x} for {label!r}"
            for x in values[:6]
        ]
        lines.append(
            f"The first one's values are {listing(meanings + (['more'] if len(values) > 6 else []), 9)}."
        )
        lines.append("problem.pins maps a variable's index to the value that it must have.")
    lines.append("problem.log_weight(states) weighs a batch, with -inf for an impossible state.")
    return lines + ([problem.attributes_help] if problem.attributes_help else [])
