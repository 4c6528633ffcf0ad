"""A long list's vertices are counted before it is split, and never as more than it has."""

import pytest

from tallyscope.engine.formats import pieces
from tallyscope.engine.formats.plain import oversize
from tallyscope.engine.formats.reading import parse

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
