"""Titles, totals and other things that stand around the data in a table."""

import pytest

from tallyscope.engine import InputError
from tallyscope.engine.formats.reading import Ambiguous, parse
from tallyscope.engine.instances import graph

LETTERS, TOWNS = "a b\nb c\nc a\n", "Paris Lyon\nLyon Nice\nNice Paris\n"
MATRIX = ",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\n"


def edges_of(text, suffix=".edges", format=None):
    read = parse(text, suffix, format=format).instance
    return read.vertices, read.ends.tolist()


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Roads:\n", TOWNS),
        ("Roads\nAs they were last spring\n", TOWNS),
        ("town,neighbour,km\n", TOWNS.replace(" ", ",").replace("\n", ",2\n")),
        ("left right\n", "1 2\n2 3\n"),
    ],
)
def test_a_plain_title_is_skipped(title, body):
    assert edges_of(title + body) == edges_of(body)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Roads\n", LETTERS),
        ("Road network\n", LETTERS),
        ("Graph 1\n", LETTERS),
        ("K3\n", LETTERS),
        ("Roads\nSpring survey\n", LETTERS),
        ("Roads\n", TOWNS),
        ("Roads\n\n", TOWNS),
        ("Road Network\n", TOWNS),
        ("Paris roads\n", TOWNS),
        ("Road network 2024\n", TOWNS),
        ("Road Network\n", TOWNS.replace("\n", " 2\n")),
        ("Road Network\n", TOWNS.replace(" ", " -- ")),
        ("Road report,\n", TOWNS.replace(" ", ",")),
        ("town,neighbour\n", TOWNS.replace(" ", ",")),
        ("Graph 1\n", "1 2\n2 3"),
    ],
)
def test_a_title_that_could_be_data_is_asked_about(title, body):
    with pytest.raises(Ambiguous) as raised:
        edges_of(title + body)
    assert [each.format for each in raised.value.readings] == ["edges", "titled-edges"]
    assert edges_of(title + body, format="titled-edges") == edges_of(body)
    assert edges_of(title + body, format="edges") == edges_of("# edges\n" + title + body) != edges_of(body)


@pytest.mark.parametrize(
    "text",
    [
        "x y\n" + LETTERS,
        "z\n" + LETTERS,
        "v8 v9\nv1 v2\nv2 v3",
        "Rome Paris\n" + TOWNS,
        "Nice\n" + TOWNS,
        "Ann Bob\nCyd Dan\nEve Fay",
        "Ann Bob 1\nCyd Dan 2\nDan Eve 3",
        "s 1\n1 2\n2 3",
        LETTERS + "7",
    ],
)
def test_data_is_not_taken_for_a_title(text):
    assert edges_of(text) == edges_of("# edges\n" + text)


@pytest.mark.parametrize(
    "text",
    [
        MATRIX + "Total,2,2,2",
        ",a,b,c,Sum\na,0,1,1,2\nb,1,0,1,2\nc,1,1,0,2\nSum,2,2,2,6",
        ",a,b,c,total\na,0,1,1,2\nb,1,0,1,2\nc,1,1,0,2",
    ],
)
def test_totals_are_skipped(text):
    assert edges_of(text, ".csv") == edges_of(MATRIX, ".csv")


def test_a_vertex_may_be_called_total():
    assert edges_of("a b 1\nb c 2\ntotal a 3")[0] == ("a", "b", "c", "total")


@pytest.mark.parametrize(
    "text", ["name,x,y\np,0.5,1\nq,2,3\nTotal,2.5,4", "name,x,y\n,m,m\np,0.5,1\nq,2,3", "0,5;1\n2;3\n"]
)
def test_points_among_other_rows(text):
    read = parse(text + "\n7;7" * (";" in text), ".csv").instance
    assert read.positions.tolist() == [[0.5, 1], [2, 3]] + [[7, 7]] * (";" in text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n", "no points"),
        ("x\n0.5\n2\n", "two columns"),
        ('source,target\na,"b\nc"\nc,d', "not closed"),
        ("source;target;weight\na;b;1,5\nb;c;1.200", "ambiguous"),
        ("NaN,0.5,0.1\n0.5,3,0.2\n0.1,0.2,1", "NaN"),
        ("a,b,one\nb,c,1\nc,a,2", "'one'"),
    ],
)
def test_a_broken_table_is_not_read_as_something_else(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, ".csv")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [(".edges", "a b\n" * 4 + "a b x"), (".col", "p edge 2 1\n" + "e 1 2\n" * 4 + "e 1 x")],
)
def test_size_is_checked_before_the_rows_are_read(monkeypatch, suffix, text):
    monkeypatch.setattr(graph, "MAX_EDGES", 4)
    with pytest.raises(InputError, match="at most"):
        parse(text, suffix)


def test_a_long_run_of_white_space_is_no_harder_than_a_short_one():
    with pytest.raises(InputError, match="separated by"):
        parse("a;b\nb;c\nc;a\nd" + "\t" * 1_000_000 + "e\na;d", ".csv")


def test_a_wide_margin_is_dropped():
    assert edges_of("".join("," * 100_000 + row for row in ("a,b\n", "b,c\n"))) == edges_of("a b\nb c")


def test_a_line_that_ends_in_an_empty_name_is_kept():
    assert edges_of('*Vertices 2 ""\n2 ""\n*Edges\n1 2 1 l ""', ".net") == (("1", "2"), [[0, 1]])
