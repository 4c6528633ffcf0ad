"""A long list's vertices are counted before it is split, and never as more than it has."""

import json

import pytest

from tallyscope.engine import InputError
from tallyscope.engine.formats import pieces
from tallyscope.engine.formats.graphs import dimod, node_link, tgf
from tallyscope.engine.formats.plain import adjacency_lists, oversize
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.instances import graph as graphs

LAYOUTS = [  # what is above the rows, and a row
    ("", "v{} v{}"),
    ("# my roads\n// of 1990\n", "v{}\tv{}\t0.5"),
    ("from to\n", "v{} v{} # a remark"),
    ("id,source,target\n", '7,"Lee, {}", "Lee, {}"'),
    ("source;target;year;note\n", "{};{};1990;old"),
    ("", "v{} -> v{}"),
    ("", "v{}-v{}"),
    ("", "(v{}, v{})"),
    ("", "v-{} v-{}"),
    ("", "é{},é{}"),
]


@pytest.fixture
def counts(monkeypatch):
    """Each count of vertices that is checked, with the limits and pieces made small."""
    found = []
    monkeypatch.setattr(oversize, "MAX_VERTICES", 200)
    monkeypatch.setattr(oversize, "check_graph_size", lambda vertices, _=0: found.append(vertices))
    monkeypatch.setattr(pieces, "_CHARACTERS", 100)
    return found


@pytest.mark.parametrize(("above", "row"), LAYOUTS)
def test_the_early_count_is_the_number_of_vertices(counts, above, row):
    rows = [row.format(edge % 150, (edge + 1) % 150) for edge in range(300)]
    graph = parse(above + "\n".join(rows), ".csv").instance
    assert counts[-1] == len(graph.vertices) == 150 and len(graph.ends) == 300


@pytest.mark.parametrize(("above", "row"), [("", "0.{0},1.{0}"), ("x,y\n", "{0},1{0}"), ("", "v{0}: a b")])
def test_what_is_no_edge_list_is_not_counted_as_one(counts, above, row):
    oversize.refuse_oversize(above + "\n".join(map(row.format, range(300))))
    assert not counts


def test_words_are_counted_across_pieces(counts):
    assert pieces.count_words("  a,b;; é|d\t1.5\n" * 100) == 500


@pytest.mark.parametrize(
    "row", ["v{}: v{}, v{}", "v{} -> v{}, v{}", "v{} → v{}, v{}", "{}: [{}, {}],", "v-{} v-{} v-{} # a b"]
)
@pytest.mark.parametrize("back", [2, -1], ids=["each edge once", "from both ends"])
def test_adjacency_lists_are_sized_before_they_are_split(row, back, monkeypatch):
    found = []
    monkeypatch.setattr(adjacency_lists, "MAX_EDGES", 0)
    monkeypatch.setattr(adjacency_lists, "check_graph_size", lambda *sizes: found.append(sizes))
    text = "# a ring\n" + "\n".join(row.format(v, (v + 1) % 150, (v + back) % 150) for v in range(150))
    adjacency_lists._refuse_oversize(text)
    assert found[1:] == [(150,), (0, 300 if back == 2 else 150)]


@pytest.mark.parametrize(
    ("module", "limit", "suffix", "text"),
    [
        (tgf, "MAX_EDGES", ".tgf", lambda n: "1 a\n2 b\n#\n\n" + "1 2\n \n" * n),
        (node_link, "MAX_VERTICES", ".json", lambda n: json.dumps({"nodes": [{"a": {}}] * n, "links": []})),
        (dimod, "MAX_EDGES", ".coo", lambda n: "# vartype=SPIN\nc 1 2\n" + "1 2 -1\n2 2 1\n" * n),
        (
            dimod,
            "MAX_VERTICES",
            ".coo",
            lambda n: "# vartype=SPIN\n" + "".join(f"{v} 0 1\n" for v in range(n)),
        ),
    ],
)
def test_the_early_refusal_begins_just_past_the_limit(module, limit, suffix, text, monkeypatch):
    monkeypatch.setattr(graphs, limit, 20)
    monkeypatch.setattr(module, "MAX_EDGES" if module is tgf else "MAX_VERTICES", 20)
    assert parse(text(20), suffix).instance
    monkeypatch.setattr(module, "Table" if module is dimod else "Declared", None)
    monkeypatch.setattr(node_link, "_document", None)
    with pytest.raises(InputError, match="at most"):
        parse(text(21), suffix)
