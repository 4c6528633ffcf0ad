"""The same samples, as other people's programs write them, get the same counts."""

import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from tallyscope.engine import InputError, check, load, sample
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph

RING = Graph.of([(0, 3), (3, 1), (1, 4), (4, 2), (2, 5), (5, 0)])
SORTED = [0, 2, 4, 1, 3, 5]  # the ring's variables, by name
PROBLEMS = {
    "ising": lambda: load(RING, "ising", beta=0.5),
    "colorings": lambda: load(Graph.of(["ab", "bc", "ca"]), "colorings"),
    "trees": lambda: load(Graph.of(["ab", "bc", "ca", "cd", "da"]), "spanning-trees"),
    "matchings": lambda: load(RING, "matchings"),
    "grid trees": lambda: load(nx.grid_2d_graph(2, 3), "spanning-trees"),
    "or": lambda: load(Formula.of("cnf", 3, [(1, 2)])),
    "projected": lambda: load(Formula.of("cnf", 4, [(1, 3)], shown=(1, 3))),
}


def table(rows, header=None, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in ([header] if header else []) + list(rows))


def merged(states):
    return np.column_stack(np.unique(states, axis=0, return_counts=True))


def edge_lists(problem, states):
    return [[edge[::-1] for edge, x in zip(problem.edges, row, strict=True) if x] for row in states]


@pytest.fixture
def checked(tmp_path):
    def checked(problem, text, **options):
        (tmp_path / "out").write_bytes(text.encode())
        return check(problem, samples=tmp_path / "out", seed=1, **options)

    return checked


def counts(result):
    return result.snapshot.views["cells"].counts.tolist()


TEXTS = {
    "spins": ("ising", lambda p, x: table(2 * x - 1)),
    "signs": ("ising", lambda p, x: table(np.array(["-", "+"])[x], separator="")),
    "numbered vertices": ("ising", lambda p, x: table(x[:, SORTED], range(6))),
    "prefixed vertices": ("ising", lambda p, x: table(x[:, SORTED], [f"s_{v}" for v in range(6)], " ")),
    "counts": ("ising", lambda p, x: table(merged(2 * x - 1), [*p.variables, "num_occurrences"], ";")),
    "by energy": ("ising", lambda p, x: table(2 * x[np.argsort(p.log_weight(x), kind="stable")] - 1)),
    "counted digits": ("or", lambda p, x: table(Counter(table(x, None, "").split()).items(), ["x", "count"])),
    "from one": ("colorings", lambda p, x: table(x + 1, "ABC")),
    "R": ("colorings", lambda p, x: table([[f'"{n}"', *row] for n, row in enumerate(x + 1)], "abc", " ")),
    "labels": ("trees", lambda p, x: table(np.array(["Out", "IN"])[x])),
    "typed edges": ("trees", lambda p, x: table(x, [f"{b}-{a}" for a, b in p.edges])),
    "python edges": ("trees", lambda p, x: table([[row] for row in edge_lists(p, x)])),
    "bare edges": ("trees", lambda p, x: table([map(" ".join, row) for row in edge_lists(p, x)])),
    "blank matchings": (
        "matchings",
        lambda p, x: table([map("-".join, r) for r in edge_lists(p, x)], None, " "),
    ),
    "json matchings": ("matchings", lambda p, x: table([[json.dumps(row)] for row in edge_lists(p, x)])),
    "tuple names": ("grid trees", lambda p, x: table([[row] for row in edge_lists(p, x)]).replace("'", "")),
    "text": (
        "or",
        lambda p, x: table([["c 1", *row, '"a, b"'] for row in x], ["who", "X1", "X2", "X3", "why"]),
    ),
    "late text": (
        "or",
        lambda p, x: table([[*r, n or "?"] for n, r in enumerate(x, -9)], [*p.variables, "id"]),
    ),
    "numbers for names": ("or", lambda p, x: table(x[:, ::-1], [3, 2, 1])),
    "pandas' own names": ("or", lambda p, x: table(x, range(3))),
    "hidden": ("projected", lambda p, x: table(x[:, [0, 0, 1, 1]], ["x1", "x2", "x3", "x4"])),
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_is_read_as_it_was_meant(checked, name):
    problem = PROBLEMS[TEXTS[name][0]]()
    states = sample(problem, 600, "exact", seed=1)
    result = checked(problem, TEXTS[name][1](problem, states))
    assert (result.verdict, counts(result)) == ("no-bias-found", counts(check(problem, states)))


class Frame(dict):
    columns = property(list)


OBJECTS = {
    "frame": ("ising", lambda p, x: Frame({int(p.variables[v]): 2 * x[:, v] - 1 for v in SORTED})),
    "merged": ("or", lambda p, x: dict(zip([*p.variables, "count"], merged(x).T, strict=True))),
    "dictionaries": ("colorings", lambda p, x: [{"c": c, "b": b, "a": a} for a, b, c in x + 1]),
    "graphs": ("trees", lambda p, x: [nx.Graph(row) for row in edge_lists(p, x)]),
    "sets": ("matchings", lambda p, x: [{(int(a), int(b)) for a, b in row} for row in edge_lists(p, x)]),
    "literals": ("or", lambda p, x: (2 * x - 1) * [1, 2, 3]),
    "all variables": ("projected", lambda p, x: x[:, [0, 0, 1, 1]]),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_is_read_as_it_was_meant(name):
    problem, spelt = PROBLEMS[OBJECTS[name][0]](), OBJECTS[name][1]
    states = sample(problem, 64, "exact", seed=1)
    wanted = counts(check(problem, states))
    assert counts(check(problem, spelt(problem, states))) == wanted
    assert counts(check(problem, lambda problem, rng, n: spelt(problem, states), 64)) == wanted


def test_a_counter_of_states_is_read():
    problem = PROBLEMS["or"]()
    states = sample(problem, 300, "exact", seed=1)
    assert counts(check(problem, Counter(map(tuple, states)))) == counts(check(problem, states))


def test_a_numpy_file_is_read_and_never_unpickled(tmp_path):
    problem = PROBLEMS["ising"]()
    states = sample(problem, 300, "exact", seed=1)
    np.save(tmp_path / "a.npy", 2.0 * states - 1)
    assert counts(check(problem, samples=tmp_path / "a.npy")) == counts(check(problem, states))
    np.save(tmp_path / "a.npy", states.astype(object))
    with pytest.raises(InputError, match="not a numpy array of numbers"):
        check(problem, samples=tmp_path / "a.npy")


NETWORK = """network n {}
variable A { type discrete [2] { True, False }; }
variable B { type discrete [3] { 2, 1, 5 }; }
probability (A) { table 1, 0; }
probability (B) { table 1, 0, 0; }
"""


@pytest.mark.parametrize("text", ["A,B\n" + "True,2\n" * 200, "true 2\n" * 200, "0,0\n" * 200], ids=range(3))
def test_a_networks_labels_come_before_truth_values_and_positions(checked, text):
    assert checked(load(parse(NETWORK, ".bif").instance), text).verdict == "no-bias-found"


def test_numbers_that_can_only_be_labels_are_read_so(checked):
    problem = load(parse(NETWORK.replace("1, 0, 0", "0, 0, 1"), ".bif").instance)
    assert checked(problem, "0,5\n" * 200).verdict == "no-bias-found"


@pytest.mark.parametrize(
    ("problem", "text", "message"),
    [
        ("or", "x1,x2,x3,weight\n1,0,1,-0.5\n", "line 2: -0.5 cannot be in the column 'weight'"),
        ("or", "x1,x2,x3,k\n1,0,1,5\n", "'k' is no variable, and could be counts or weights"),
        ("or", "sampleID,x1,x2,x3,draws\n7,1,0,1,5\n", "'draws' is no variable"),
        ("or", "x1,x2,x3,count\n1,0,1,0.5\n", "line 2: a sample cannot be drawn 0.5 times"),
        ("or", "x1,x2,x3,note\n1,0,1,a\n1,,1,b\n", "line 3: '' is not a value of x2"),
        ("trees", "a-b b-c c-d\na-b b-d c-d\n", "line 2: b–d is not an edge"),
        ("trees", "a b\nb c\nc d\n\n" * 10, "one edge on each line"),
    ],
)
def test_what_cannot_be_used_is_refused(checked, problem, text, message):
    with pytest.raises(InputError, match=message):
        checked(PROBLEMS[problem](), text)


def test_a_stray_value_does_not_change_the_numbering(checked):
    result = checked(PROBLEMS["colorings"](), "1,2,3\n0,1,2\n")
    assert result.verdict == "invalid-samples"


def test_a_fault_that_vanishes_in_sorted_order_is_not_called_bias(checked):
    problem = PROBLEMS["ising"]()
    sound, hot = (sample(load(RING, "ising", beta=beta), 3000, "exact", seed=1) for beta in (0.5, 0.2))
    assert "in the order 0, 3, 1, 4, 2, 5." in str(checked(problem, table(sound)))
    result = checked(problem, table(sound[:, SORTED]))
    assert result.verdict == "undecided" and "not in the sorted order 0, 1, 2, 3, 4, 5" in result.told.detail
    assert checked(problem, table(sound, range(6))).told.headline == "Columns in doubt"
    assert checked(problem, table(hot[:, SORTED])).verdict == "biased"


def test_merged_samples_raise_few_false_alarms_and_still_show_bias(checked):
    problem, header = PROBLEMS["or"](), ["x1", "x2", "x3", "count"]
    files = (table(merged(sample(problem, 2000, "exact", seed=seed)), header) for seed in range(40))
    assert sum(checked(problem, text).verdict != "no-bias-found" for text in files) <= 2
    assert checked(problem, table([[1, 0, 0, 900], [0, 1, 0, 9]], header)).verdict == "biased"
    with pytest.raises(InputError, match="merged"):
        checked(problem, table([[1, 0, 0, 900]], header), chain=True)


def test_quicksamplers_omitted_variables_are_filled(checked):
    problem = load(Formula.of("cnf", 3, [(1, 3)]))
    lines = [f"1: {a}{c}\n" for a, _, c in sample(problem, 2000, "exact", seed=1)]
    result = checked(problem, "".join(lines))
    assert result.verdict == "no-bias-found" and "leaves out 1 variable" in str(result)


@pytest.mark.parametrize(
    ("variables", "samples", "verdict"),
    [(2, 6, "undecided"), (2, 100, "no-bias-found"), (8, 150, "undecided"), (8, 1000, "no-bias-found")],
)
def test_too_few_samples_do_not_pass(variables, samples, verdict):
    assert check(load(Formula.of("cnf", variables, [])), "exact", samples, seed=1).verdict == verdict
