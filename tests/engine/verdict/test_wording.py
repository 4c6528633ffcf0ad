"""Findings speak in the problem's own terms."""

import numpy as np
import pytest

from tallyscope.engine import load
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.verdict.bias import trend
from tallyscope.engine.verdict.finding import Fault, Finding, name_state, name_values, values_finding


def path(model, vertices=5):
    return load(GENERATORS["path"]({"vertices": vertices}), model)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({0: 1, 2: 1}, "1–2 and 3–4"),
        ({0: 0}, "no 1–2"),
        ({0: 0, 1: 1, 2: 0, 3: 0}, "2–3 but no 1–2, 3–4 or 4–5"),
    ],
)
def test_members_are_named_without_in_and_out(values, words):
    assert name_values(path("matchings"), values) == words


@pytest.mark.parametrize(
    ("model", "sentence"),
    [
        ("matchings", "Matchings with 1–2: 50% of samples; exactly 25%."),
        ("ising", "1 = +: in 50% of samples; exactly 25%."),
    ],
)
def test_a_marginal_reads_as_a_sentence(model, sentence):
    assert str(values_finding(Fault.MARGINAL, path(model), {0: 1}, 0.5, 0.25, "exactly 25%")) == sentence


def test_a_large_set_is_never_a_row_of_digits():
    state = np.arange(39) % 2 == 0
    assert name_state(path("matchings", 40), state).endswith("13–14, 15–16, …}")


def test_partners_are_named_even_if_their_names_are_numbers():
    lists = "".join(
        f"{person}: {others}\n"
        for side, others in (("abc", "11 12 13"), ((11, 12, 13), "a b c"))
        for person in side
    )
    problem = load(parse(lists, ".prefs").instance)
    named = name_state(problem, np.array([2, 0, 1]))
    assert named.startswith("the matching with a") and named.index("13") < named.index("11") < named.index(
        "12"
    )


def test_no_full_stop_follows_an_ellipsis():
    assert str(Finding(Fault.IMPOSSIBLE, "Title", "it is 0101…")).endswith("1…")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("fixed points", "the number of fixed points"),
        ("first side's total rank", "the first side's total rank"),
    ],
)
def test_a_statistic_is_a_quantity(name, ending):
    assert trend(name, True, "", 0, 0).title == f"Frequency grows with {ending}"
