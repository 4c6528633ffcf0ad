"""DIMACS dialects, BIF networks and UAI evidence, each against a count worked out by hand."""

import math
from decimal import Decimal

import numpy as np
import pytest

from tallyscope.engine import InputError, count, load
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.formats.writing import instance_exports
from tallyscope.engine.run.events import Event
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.saving import read_experiment, save_experiment

DIALECTS = {
    "cachet": ("p cnf 2 1\nw 1 0.3\n1 2 0", 0.65),
    "cachet's mark": ("p cnf 3 1\nw 1 0.3\nw\t2\t-1\n1 2 0", 1.3),
    "both signs": ("p cnf 2 1\nw 1 0.3\nw -1 0.2\n1 2 0", 0.8),
    "minic2d": ("c weights PW_1 NW_1\nc weights 1 1.1 2 2.2\np cnf 2 1\n1 2 0", 6.4),
    "2020": ("p wcnf 2 1\nw 1 0.3 0\n1 2 0", 1.6),
    "2020, projected": ("p pcnf 3 2 2\nvp 1 2 0\n1 2 0\n2 3 0", 3),
    "dpmc": ("p wpcnf 3 1\nvp 1 2 0\nw 1 0.3\nw -1 0.7\nw 3 0.1\n1 2 0", 1.3),
    "2021": ("c t wmc\np cnf 2 1\nc p weight 1 0.3 0\n1 2 0", 1.3),
    "arjun": (
        "p cnf 3 1\nc p show 1 2 0\nc p optshow 1 2 3 0\n1 2 0\nc red 1 2 3 0\nc MUST MULTIPLY BY 8 0",
        24,
    ),
    "arjun, weighted": ("p cnf 2 1\nc p weight 1 0.3 0\n1 2 0\nc MUST MULTIPLY BY 1/4 0", 0.325),
    "arjun, solved": ("p cnf 0 0\nc p show 0\nc MUST MULTIPLY BY 12 0", 12),
    "after the end": ("p cnf 2 1\n1 2 0\n%\n0\nc MUST MULTIPLY BY 2**3", 24),
    "dnf": ("p dnf 2 1\n1 0\nc MUST MULTIPLY BY 5", 10),
    "remarks": ("A title\nc ind\nc show that p is small\nc p cnf 9 9\np cnf 2 1\n1 2 0", 3),
    "least": ("p cnf 1 1\nc p weight 1 1e-300 0\n1 0", 1e-300),
    "most": ("p wcnf 1 1\nw 1 1e300 0\n1 0", 1e300),
}
RAIN = """network "a {b}" { property note = "x; y"; }  // a remark
variable Rain { type discrete [ 2 ] { true, false }; property position = (1, 2); }
variable "Wet grass" { type discrete[3] { 1 2 "<5" }; }
/* the tables
   follow */
probability ( Rain ) { table 0.2, 0.8; }
probability ( "Wet grass" | Rain ) { %s }
"""
ROWS = "(false) 0.3, 0.3, 0.4; (true) 0.9, 0.1, 0;"
UAI = "MARKOV 2 2 3 1 2 0 1 6 1 2 3 4 5 6"


def _saved(experiment, folder):
    save_experiment(experiment, folder / "a.tally")
    return read_experiment(folder / "a.tally")


@pytest.mark.parametrize(("text", "total"), DIALECTS.values(), ids=DIALECTS)
def test_a_dialect_keeps_its_count_when_saved_and_exported(tmp_path, text, total):
    formula = parse(text).instance
    exported = [parse(each.text(), each.suffix).instance for each in instance_exports(formula)]
    for instance in (formula, _saved(open_experiment(formula)[0], tmp_path).instance, *exported):
        assert count(load(instance)).log10 == pytest.approx(math.log10(total))


@pytest.mark.parametrize(("size", "power"), [(2, 8), (40, 20_000)])
def test_a_multiplied_count_has_every_digit(tmp_path, size, power):
    formula = parse(f"p cnf {size} 1\n1 2 0\nc MUST MULTIPLY BY 2**{power}").instance
    problem = _saved(open_experiment(formula)[0], tmp_path).problem()
    assert count(problem).count == str(Decimal(3 * 2 ** (size - 2 + power)))


def test_an_estimate_includes_the_multiplier():
    problem = load(parse("p cnf 3 1\n1 2 0\nc MUST MULTIPLY BY 2**2000").instance)
    assert count(problem, method="monte-carlo", seed=1).log10 == pytest.approx(
        math.log10(6 * 2**2000), abs=0.05
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p cnf 2 1\nw 1 -1 0\n1 2 0", "must be 0, or from"),
        ("p cnf 2 1\nc weights 1 2 3\n1 2 0", "two weights"),
        ("p cnf 2 1\nc ind 1 x2 0\n1 2 0", "not a whole number"),
        ("p cnf 2 1\nc p forall 1 0\n1 2 0", "could change the count"),
        ("p cnf 2 1\nc MUST MULTIPLY BY 1/0\n1 2 0", "a multiplier is"),
        ("p cnf 2 1\nc MUST MULTIPLY BY 2**999999\n1 2 0", "digits"),
        ("p cnf 2 1\nc MUST MULTIPLY BY 2\nc MUST MULTIPLY BY 2\n1 2 0", "already"),
        ("c t mc\np cnf 2 1\nc p weight 1 0.3 0\n1 2 0", "no weights"),
        ("p cnf 2 1 1 2 0", "header must be"),
        ("p pcnf 2 1\n1 2 0", "needs a projection"),
        ("p wcnf 2 1 9\n9 -1 2 0", "MaxSAT"),
        ("p wcnf 2 2\n3 -1 2 0\n1 1 0", "MaxSAT"),
        ("e 1 0\np cnf 2 1\n1 2 0", "quantifiers"),
    ],
)
def test_no_line_that_could_change_a_count_is_dropped(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, ".cnf")


@pytest.mark.parametrize("entries", [ROWS, "table .9 .3 .1 .3 0 .4;", "default .3 .3 .4; (true) .9 .1 0;"])
def test_bif_names_survive_saving(tmp_path, entries):
    problem = _saved(open_experiment(parse(RAIN % entries).instance)[0], tmp_path).problem()
    assert problem.describe_values({0: 0, 1: 2}) == "Rain = true, Wet grass = <5"
    for pins, chance in (({"Wet grass": "1"}, 0.42), ({"Rain": "TRUE"}, 0.2), ({"Rain": True}, 0.2)):
        assert count(problem.pin(pins)).log10 == pytest.approx(math.log10(chance))
    with pytest.raises(InputError, match="known: true, false"):
        problem.pin({"Rain": "1"})


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("(true) .9 .1 0;", "missing"),
        (ROWS + "(true) .9 .1 0;", "already given"),
        ("(maybe) .9 .1 0;", "unknown value of Rain"),
        ("(true) .9 .1;", "expected 3"),
        ("table .9 .1 0 .3 .3 .4;", "order"),
        (ROWS + 'property "observed 1";', "pin"),
    ],
)
def test_bif_refusals(entries, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse(RAIN % entries)
    assert raised.value.line == 7


@pytest.mark.parametrize(("evidence", "total"), [("2\n1 0 1\n0", 15), ("2 1 0 1 0", 5), ("2\n1 0\n1 0", 5)])
def test_line_ends_settle_evidence_that_fits_both_layouts(tmp_path, evidence, total):
    (tmp_path / "a.uai").write_text(UAI)
    (tmp_path / "a.uai.evid").write_text(evidence)
    assert count(load(tmp_path / "a.uai.evid")).log10 == pytest.approx(math.log10(total))
    assert not any("No evidence" in note for note in open_experiment(tmp_path / "a.uai.evid")[1])
    assert "open a.uai.evid" in open_experiment(tmp_path / "a.uai")[1][-1]


@pytest.mark.parametrize(
    ("name", "evidence", "cause"),
    [
        ("a1.uai.evid", "2\n1\n0 1 0", "one case or several"),
        ("a1.uai.evid", "2\n1 0 1\n2 0 0 7 0", "from 0 to 1"),
        ("a12.uai.evid", "1 0 1", "its network"),
        ("a1_2.uai.evid", "1 0 1", "its network"),
    ],
)
def test_doubtful_evidence_is_refused(tmp_path, name, evidence, cause):
    (tmp_path / "a1.uai").write_text(UAI)
    (tmp_path / name).write_text(evidence)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / name)


def test_two_named_values_are_not_shown_as_digits():
    text = "variable A { type discrete [2] { yes, no }; } probability (A) { table 0.4, 0.6; }"
    assert load(parse(text).instance).state_text(np.array([1])) == "no"


def test_events_compare_named_values():
    text = (RAIN % ROWS).replace('1 2 "<5"', "false maybe true")
    problem, states = load(parse(text).instance), np.array([[0, 0], [0, 2], [1, 0], [1, 1]])
    assert Event(problem, 'Rain = "Wet grass"').holds(states).tolist() == [False, True, True, False]
    with pytest.raises(InputError, match="named values"):
        Event(problem, "Rain")
