"""Plain text is read in the layout that it has, or the readings that fit are offered."""

import io
import json
import pickle
import zipfile

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from tallyscope.engine import InputError, count, load
from tallyscope.engine.commands import cli
from tallyscope.engine.formats.plain import numbers as plain_numbers
from tallyscope.engine.formats.plain.edge_writing import bare_edges_text
from tallyscope.engine.formats.reading import Ambiguous, parse
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix

KITE = "1-2 1-3 1-4 2-3 3-4"


def spelt(graph):
    """Its edges in sorted order, and then its lone vertices."""
    edges = []
    for edge, ends in enumerate(graph.ends.tolist()):
        names = [graph.vertices[end] for end in ends]
        weight = "" if graph.weights is None else f"={graph.weights[edge]:g}"
        edges.append((">".join(names) if graph.directed else "-".join(sorted(names))) + weight)
    lone = [name for place, name in enumerate(graph.vertices) if place not in graph.ends]
    return " ".join(sorted(edges) + lone)


def graph_in(content, format=None):
    return spelt(parse(content, ".txt", Graph, format).instance)


def readings_of(content, wanted=Graph):
    with pytest.raises(Ambiguous) as raised:
        parse(content, ".txt", wanted)
    found = {each.format: spelt(each.instance) for each in raised.value.readings}
    assert found == {format: graph_in(content, format) for format in found}
    return found


def workbook(**sheets):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5 5\n1 2 1\n1 3 1\n1 4 1\n2 3 1\n3 4 1", KITE + " 5"),
        ("4\n5\n1 2\n1 3\n1 4\n2 3\n3 4", KITE),
        ("(1,2)\n(1,3)\n(1,4)\n(2,3)\n(3,4)", KITE),
        ("edges = [(1, 2), (1, 3), (1, 4),\n  (2, 3), (3, 4)]", KITE),
        ("V = {1,2,3,4,5}\nE = {{1,2}, {1,3}, {1,4}, {2,3}, {3,4}}", KITE + " 5"),
        ("Edges:\n1-2\n1-3\n1-4\n2-3\n3-4\n5", KITE + " 5"),
        ("1-2, 1-3, 1-4, 2-3, 3-4", KITE),
        ("[('a', 'b', 2), ('b', 'c', 0.5)]", "a-b=2 b-c=0.5"),
        ("(a,b) 2\n(b,c) 3", "a-b=2 b-c=3"),
        ("a-b b-c c-a\nc-d d-e", "a-b a-c b-c c-d d-e"),
        ("n-1 -> n-2, n-3\nn-2 -> n-3", "n-1>n-2 n-1>n-3 n-2>n-3"),
        ("a b\nb c\na-c", "a-b a-c b-c"),
        ("Jean-Luc Ann\nAnn Bob\nJean-Luc", "Ann-Bob Ann-Jean-Luc"),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {'weight': 2}", "(0, 0)-(0, 1)=1 (0, 1)-(1, 1)=2"),
        ("(0, 0) (0, 1)\n(0, 1) (1, 1)", "(0, 0)-(0, 1) (0, 1)-(1, 1)"),
        ("% remark\n5 5\n2 3 4\n1 3\n1 2 4\n1 3\n\n", KITE + " 5"),
        ("3 2 011 2\n7 7 2 5\n7 7 1 5 3 6\n7 7 2 6", "1-2=5 2-3=6"),
        ("1: 2 3 4\n2: 1, 3\n3: [1, 2, 4]\n4: 1 3", KITE),
        ("{\n'a': ['b', 'c'],\n'b': ['a'],\n'c': ['a']\n}", "a-b a-c"),
        ("{0: [1, 2], 1: [0], 2: [0]}", "0-1 0-2"),
        ("n-1 n-2\nn-2 n-3", "n-1-n-2 n-2-n-3"),
        (",n-1,n-2\nn-1,0,1\nn-2,1,0", "n-1-n-2"),
        ('"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0', "1-2 2-3"),
        ("x,y,\n1,0,p\n1,1,q", "p-x q-x q-y"),
        (",c,a,b\na,0,,1\nb,1,1,\nc,,0,1", "a-b b-c"),
        ("Ann Lee: Bo Ray\nBo Ray: Ann Lee, Cy\nCy: Bo Ray", "Ann Lee-Bo Ray Bo Ray-Cy"),
        ("Target,Source\na,b\nc,", "a-b c"),
        ("a -> b, c\nb -> c", "a>b a>c b>c"),
        ("1 2 3 4\n2 3\n3 4\n4", KITE),
        ("#x.py\n# GMT Mon\n# \n1 2 3\n2\n3", "1-2 1-3"),
        ("% bip unweighted\n% 3 2 3\n1 1\n1 2\n2 2", "L1-R1 L1-R2 L2-R2 R3"),
        ("% asym posweighted\n% 2 3 3\n1 2\t5 1990\n2 1\t6 1991", "1>2=5 2>1=6 3"),
        ("# Directed graph: x\n# Nodes: 3 Edges: 2\n0\t1\n1 2", "0>1 1>2"),
        ("# source, target, weight, year\n0,1,2,1990", "0-1=2"),
        ("from,to,year,remark\na,b,1990,old", "a-b"),
        ("from,to,directed\na,b,1\nb,c,1", "a>b b>c"),
        ("a,b,2,old road\nb,c,3,\nc,d,4,toll", "a-b=2 b-c=3 c-d=4"),
        (",x,y\np,1,0\nq,1,1", "p-x q-x q-y"),
        ("who,x,y,z\np,1,,\nq,,1,1", "p-x q-y q-z"),
        (",a,b,c\na,,1,0\nb,1,,2\nc,0,2,", "a-b=1 b-c=2"),
        ("-,1,0\n1,-,2\n0,2,-", "1-2=1 2-3=2"),
        (",1,0\n1,,2\n0,2,", "1-2=1 2-3=2"),
        (",a,b,c\na,0,,\nb,1,0,\nc,0,2,0", "a-b=1 b-c=2"),
        (",a,,c\na,0,1,0\n,1,0,1\nc,0,1,0", "a-row 2 c-row 2"),
        (",a,b,c,Notes\na,0,1,0,new\nb,1,0,1,\nc,0,1,0,check", "a-b b-c"),
        (",kind,a,b,c\na,inn,0,1,0\nb,inn,1,0,1\nc,pub,0,1,0", "a-b b-c"),
        ('"Le.Mans" "Nice"\n"Le Mans" 0 2\n"Nice" 2 0', "Le Mans-Nice=2"),
    ],
)
def test_a_layout_that_is_plain(text, expected):
    assert graph_in(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 2\n1 2\n1 3", {"counted-edges": "1-2 1-3", "edges": "1-2 1-3 2-3"}),
        ("3\n0 1\n1 2", {"counted-edges": "0-1 1-2", "edges": "0-1 1-2 3"}),
        ("0 1 2\n1 2\n2", {"edges": "0-1=2 1-2=1", "adjacency-list": "0-1 0-2 1-2"}),
        ("a: b c\nb: a\nc:", {"adjacency-list": "a-b a-c", "successor-list": "a>b a>c b>a"}),
        (
            "n-1 n-2 n-3\nn-2 n-4",
            {"pairs": "1-n 2-n 2-n 3-n 4-n", "adjacency-list": "n-1-n-2 n-1-n-3 n-2-n-4"},
        ),
        ("a-b c-d", {"pairs": "a-b c-d", "edges": "a-b-c-d"}),
        ("a-b c-d e-f\nc-d\ne-f", {"pairs": "a-b c-d c-d e-f e-f", "adjacency-list": "a-b-c-d a-b-e-f"}),
        ("from,to,km,toll\na,b,2,3", {"edges:unweighted": "a-b", "edges:km": "a-b=2", "edges:toll": "a-b=3"}),
        (",0,1\np,0,1\nq,1,0", {"adjacency-matrix": "p-q", "two-sided": "0-q 1-p"}),
    ],
)
def test_each_reading_that_fits_is_offered_and_can_be_chosen(text, expected):
    assert readings_of(text) == expected


def test_a_cycle_in_metis_is_also_an_edge_list():
    assert readings_of("4 4\n4 2\n1 3\n2 4\n3 1")["metis"] == "1-2 1-4 2-3 3-4"


@pytest.mark.parametrize(
    ("text", "wanted", "line", "cause"),
    [
        ("1,x,y\n1,2,3\n4,5,6", Matrix, 1, "'x'"),
        ("1,2\n1,2,3\n4,5,6", Matrix, 1, "2 entries"),
        ("a,1O,1\nb,1,2", Matrix, 1, "'1O'"),
        (",a,b\na,1,\nb,2,3", Matrix, 2, "missing"),
        ("1,2\n3,1e-400", Matrix, 2, "too small"),
        ("[((0, 0), (0, 1))]", Graph, 1, "pair of pairs"),
        ("1 2: 0.5\n2 3: 4", Graph, 1, "weights"),
        ("z,a,1O\na,b,1\nb,c,2", Graph, 1, "'1O'"),
        ("(1,2)\n(1,3\n(2,3)", Graph, 2, "pairs"),
        ("a b\nb c\nc-d-e", Graph, 3, "name or an edge"),
        ("a: b\nb: a\na: c", Graph, 3, "already"),
        ("a: b:2\nb: a:2", Graph, 1, "weights"),
        ("% sym dynamic\n1 2 -1 5", Graph, None, "history"),
    ],
)
def test_a_fault_is_reported_at_its_line(text, wanted, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse(text, ".csv", wanted)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 5.0 MAT-file", ".mat"),
        (b"\xd0\xcf\x11\xe0\xa1", ".xls"),
        (pickle.dumps([1]), "pickle"),
        (saved(lambda file: zipfile.ZipFile(file, "w").close()), "zip"),
        (saved(np.save, np.array([{}])), "pickled"),
        (saved(np.savez, a=np.array([{}])), "pickled"),
        (saved(np.save, np.eye(9))[:200], "shorter"),
        (workbook(a=[["=1+1", 2]]), "A1 has no value"),
        (b"<svg width='1'/>", "XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_read_is_named(content, name):
    with pytest.raises(InputError, match=name):
        parse(content, ".csv")


@pytest.mark.parametrize("size", [3, 5, 60])
def test_numbers_with_exponents_are_not_hyphened_pairs(size):
    entries = np.random.default_rng(1).random((size, size)) / 2
    assert np.array_equal(parse(saved(np.savetxt, entries), ".txt", format="table").instance.entries, entries)


def test_workbooks_and_arrays():
    path = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    for content in (
        saved(np.save, path),
        saved(np.savez_compressed, path),
        saved(sparse.save_npz, sparse.csr_array(path)),
        workbook(a=path.tolist()),
        workbook(a=[["Roads"], [], ["From", "To", "Weight"], [1, 2, 2.0], [2, 3]]),
    ):
        assert graph_in(content) == "1-2=2 2-3=1"
    assert graph_in(saved(np.save, path[:2]), "two-sided") == "c1-r2=2 c2-r1=2 c3-r2=1"
    both = workbook(old=[["a", "b"]], new=[["a", "c"]])
    assert readings_of(both) == {"xlsx:old:edges": "a-b", "xlsx:new:edges": "a-c"}
    assert graph_in(both, "xlsx:new") == "a-c"


def test_python_objects():
    assert count(load([[1, -2], [2, 3, 1]], "sat")).count == "5"
    assert count(load([[1, 2], [2, 3]], "dnf")).count == "3"
    assert spelt(load([(0, 1), (1, 2)], "ising").instance) == "0-1 1-2"
    assert len(load(nx.to_scipy_sparse_array(nx.path_graph(4000)), "ising").instance.ends) == 3999
    with pytest.raises(InputError, match="clause 2 has 0"):
        load([[1], [2, 0]], "sat")


def test_data_frames():
    pandas = pytest.importorskip("pandas")
    path = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3})])
    edges = nx.to_pandas_edgelist(path)
    for frame in (edges, edges.set_axis(["a", "b", "km"], axis=1), nx.to_pandas_adjacency(path)):
        assert spelt(load(frame, "ising").instance) == "a-b=2 b-c=3"
    assert count(load(pandas.DataFrame([[1, 2], [3, 4]]), "permanent")).log10 == pytest.approx(1)


def test_the_model_and_content_decide_and_a_command_lists_the_readings(tmp_path, capsys):
    def run(*words):
        return cli.run_command(cli.COMMANDS, [*map(str, words), "--json"]), capsys.readouterr()

    path = tmp_path / "out.unknown"
    path.write_text("ann: xo\nxo: ann")
    assert count(load(path, "stable-matchings")).count == "1"
    path.write_text("3 2\n1 2\n1 3")
    code, said = run("count", path, "--model", "spanning-trees")
    assert code == 2 and "--format counted-edges" in said.err and "3 vertices, 2 edges: 1–2, 1–3" in said.err
    assert (
        json.loads(run("count", path, "--model", "spanning-trees", "--format", "edges")[1].out)["count"]
        == "3"
    )
    assert count(load(path, "spanning-trees", format="counted-edges")).count == "1"
    assert "counted-edges" in [each["name"] for each in json.loads(run("list", "formats")[1].out)]


@settings(max_examples=300)
@given(
    st.sampled_from(["", "# directed\n", "% bip unweighted\n", "source,target\n", "x,y\n", "4 3\n"]),
    st.sampled_from(" ,\t;"),
    st.integers(2, 5).flatmap(
        lambda width: st.lists(
            st.lists(
                st.sampled_from([*"01234" * 4, "99", "01", "+1", "0.5", "-1", ""]),
                min_size=width,
                max_size=width,
            ),
            min_size=2,
            max_size=6,
        )
    ),
    st.sampled_from([None, Graph, Matrix]),
)
def test_the_quick_way_gives_what_the_careful_way_does(top, separator, rows, wanted):
    def outcome(least):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(plain_numbers, "LEAST_CHARACTERS", least)
            try:
                return repr(parse(text, ".txt", wanted).instance)
            except InputError as error:
                return str(error)

    text = top + "".join(separator.join(row) + "\n" for row in rows * 4)
    assert outcome(0) == outcome(10**9)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([*"0123uv", "a-b", "Rome", "a:", "(1,2)"])] * 2), min_size=1, max_size=5
    )
)
def test_an_exported_edge_list_gives_the_graph_again(edges):
    graph = Graph.of(edges, directed=False)
    assert spelt(parse(bare_edges_text(graph), ".edges").instance.read_as(False)[0]) == spelt(graph)


def test_an_exported_edge_list_holds_nothing_but_edges():
    graph = Graph.of([("b", "c"), ("a", "b")], "abc", weights=np.array([2, 0.5]), directed=False)
    assert bare_edges_text(graph) == "b c 2\na b 0.5\n"
    assert parse(bare_edges_text(graph, in_order=True), ".edges").instance.vertices == graph.vertices


@pytest.mark.parametrize(
    "text",
    [
        "[[0,1,1,1],\n [1,0,1,0],\n [1,1,0,1],\n [1,0,1,0]]",
        "array([[0., 1., 1., 1.], [1., 0., 1., 0.], [1., 1., 0., 1.], [1., 0., 1., 0.]])",
        "A = [0 1 1 1; 1 0 1 0; 1 1 0 1; 1 0 1 0];",
        "{{0, 1, 1, 1}, {1, 0, 1, 0}, {1, 1, 0, 1}, {1, 0, 1, 0}}",
        "4\n0 1 1 1\n1 0 1 0\n1 1 0 1\n1 0 1 0",
        "4 4\r\n0,1,1,1\r\n1,0,1,0\r\n1,1,0,1\r\n1,0,1,0\r\n",
    ],
)
def test_a_matrix_in_brackets_or_under_its_size(text):
    assert graph_in(text) == graph_in(text, "adjacency-matrix") == KITE
    assert parse(text, ".txt", Matrix).instance.entries.sum(axis=0).tolist() == [3, 2, 3, 2]


def test_three_bracketed_rows_are_a_matrix_only_if_square():
    assert graph_in("[[0, 1, 1], [1, 0, 0], [1, 0, 0]]") == "1-2 1-3"
    assert graph_in("[[0, 1, 5], [1, 2, 6]]") == "0-1=5 1-2=6"


@pytest.mark.parametrize("last", ["0 0", "-1 -1", "END", "Total 5"])
def test_a_closing_line_adds_no_vertex(last):
    with pytest.raises(InputError, match="could close the list") as raised:
        graph_in(f"1 2\n1 3\n1 4\n2 3\n3 4\n{last}\n")
    assert raised.value.line == 6 and graph_in("0 1\n1 2\n0 0") == "0-0 0-1 1-2"


def test_trivial_graph_format():
    assert graph_in("1 Ann Lee\n2 Bo\n3 Cy\n#\n1 2 0.5\n2 1 2") == "Ann Lee-Bo=0.5 Ann Lee-Bo=2 Cy"
    assert graph_in("1 2\n2 3\n#\n1 2") == "1-2 1-2 2-3"
