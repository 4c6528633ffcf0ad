import bz2
import gzip
import json
import lzma
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import shared
from support.oracles import rich_cases
from tallyscope.engine import InputError, count, load
from tallyscope.engine.formats.plain.edge_writing import edge_list_text
from tallyscope.engine.formats.reading import parse, read_instance
from tallyscope.engine.formats.writing import as_cnf, instance_exports, write_instance
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points

# Each is the path b, a, c, with weights 2 and 0.5.
PATHS = [
    (".edges", "b a 2\na c 0.5"),
    (".edges", "# roads\r\n\r\nb\ta  2 # long\r\n  a c .5\r\n"),
    (".edges", "b -- a 2;\na -- c 0.5;"),
    (".edgelist", "b a {'weight': 2, 'colour': 'red'}\na c {'weight': 0.5}"),
    (".txt", "The roads of my town\nfrom to weight\nb a 2\na c 0,5"),
    (".csv", 'Roads;;\n;;\n"Source";"Target";"Weight"\n"b";"a";2\n"a";"c";0,5\n;;\n'),
    (".csv", "id,Target,Source,Type,Weight\n0,a,b,Undirected,2\n1,c,a,Undirected,0.5"),
    (".csv", "```csv\nsource,target,weight\nb,a,2\na,c,0.5\n```\n"),
    (".csv", "town,neighbour,km\nb,a,2\na,c,0.5"),
    (".csv", ",a,c,b\nb,2,0,0\na,0,0.5,2\nc,0.5,0,0"),
    (".tsv", "b\ta\tc\n0\t2\t0\n2\t0\t0.5\n0\t0.5\t0"),
    (".net", '*Network x\n*vertices 3\n1 b\n3 "c" ic Red\n2 "a"\n*EDGES\n1 2 2 c Blue\n2 3 0.5'),
    (
        ".dot",
        'strict graph G { edge [weight=2]; b:n -- a; /* c */ a -- b; subgraph { a -- "c" [weight=.5] } }',
    ),
    (
        ".gml",
        'Creator "x"\ngraph [ node [ id 5 label "b" ] node [ id 1 label "&#97;" ] node [ id 2 label "c" ]\n'
        "edge [ source 5 target 1 value 2 ] edge [ source 1 target 2 weight 0.5 ] ]",
    ),
    (
        ".graphml",
        '<graphml><key id="w" for="edge" attr.name="weight"><default>2</default></key><graph>'
        '<edge source="b" target="a"/><node id="b"/><node id="a"/><node id="c"/>'
        '<edge source="a" target="c"><data key="w">0.5</data></edge></graph></graphml>',
    ),
    (
        ".gexf",
        '<gexf><graph><nodes><node id="0" label="b"/><node id="1" label="a"/><node id="2" label="c"/></nodes>'
        '<edges><edge source="0" target="1" weight="2"/><edge source="1" target="2" weight=".5"/></edges>'
        "</graph></gexf>",
    ),
]
NUMBERED_PATHS = [
    (".col", "A title\nc remark\nP EDGE 3 2\ne 1 2\n\ne 2 3\n"),
    (".gr", "c remark\np tw 3 2\n1 2\n2 3"),
    (".net", "*Vertices 3\n*Edgeslist\n1 2\n2 3"),
    (".mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n% remark\n3 3 2\n1 2\n2 3"),
    (".mtx", "%%MatrixMarket matrix coordinate integer general\n3 3 4\n1 2 1\n2 1 1\n2 3 1\n3 2 1"),
    (".csv", "0,1,0\n1,0,1\n0,1,0"),
    (".txt", "Edges\nleft right\n1 2\n2 3"),
    (".txt", "% sym unweighted\n1 2 1 1990\n2 3 1 1991"),
    (".g6", "Bg\n"),
    (".s6", ">>sparse6<<:Bd\n"),
]
UAI = "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n\n2\n1 10\n6\n1 2 3\n4 5 6\n"
OTHERS = [
    (".uai", UAI),
    (".cnf", "c ind 1 2 0\np cnf 3 3\nc p weight 1 0.3 0\n1 -2 0\n2 3 0\nx1 3 0\n"),
    (".formula", r"variables: a, b" + "\n" + r'(a \vee \bar{x}_2) & ~("c d" -> b = 1) xor true'),
    (".prefs", "a: x y\nb: y\nx: a\ny: b a\n"),
    (".csv", "x,y\n1,2.5\n3,4\n"),
    (".csv", "1,2,3\n4,5,6\n7,8,-9\n"),
    (".mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n"),
]


@pytest.mark.parametrize(("suffix", "text"), PATHS, ids=range(len(PATHS)))
@pytest.mark.parametrize("wanted", [None, Graph])
def test_named_graphs(suffix, text, wanted):
    graph = parse(text, suffix, wanted).instance
    assert (graph.vertices, graph.ends.tolist()) == (("b", "a", "c"), [[0, 1], [1, 2]])
    assert graph.weights.tolist() == [2, 0.5] and not graph.directed


@pytest.mark.parametrize(("suffix", "text"), NUMBERED_PATHS, ids=range(len(NUMBERED_PATHS)))
def test_numbered_graphs(suffix, text):
    graph = parse(text, suffix, Graph).instance
    assert (len(graph.vertices), graph.ends.tolist(), bool(graph.directed)) == (3, [[0, 1], [1, 2]], False)


@pytest.mark.parametrize(
    "text", ['"New York" Rome\nRome Oslo', "New York, Rome\nRome, Oslo", "New York\tRome\nRome\tOslo"]
)
def test_names_with_spaces(text):
    assert parse(text, ".edges").instance.vertices == ("New York", "Rome", "Oslo")


def test_spellings_of_one_name():
    reading = parse("Zoe\u0308,Ann\nZo\u00eb,ann", ".edges")
    assert reading.instance.vertices == ("Zo\u00eb", "Ann", "ann") and "two vertices" in reading.notes[1]


def test_vertices_may_be_named_like_a_header():
    assert len(parse("u v\nv w\nw u", ".edges").instance.ends) == 3


def test_a_header_that_disagrees_drops_nothing():
    reading = parse("p edge 2 1\ne 1 2\ne 2 4\n", ".col")
    assert (len(reading.instance.vertices), len(reading.instance.ends)) == (4, 2)
    assert "2 vertices; all 4" in reading.notes[1] and "1 edge; all 2" in reading.notes[2]


def test_dot_joins_subgraphs():
    graph = parse("digraph { a -> {b c} -> d [label=<<b>x</b>>] }", ".gv").instance
    assert [graph.edge_name(edge) for edge in range(4)] == ["a→b", "a→c", "b→d", "c→d"]


@pytest.mark.parametrize(
    ("suffix", "text", "line", "cause"),
    [
        (".edges", "a b\nb c d e\nc d", 2, "4 fields"),
        (".edges", "a,b\nb,c\nc d\nd,e", 3, "separated by"),
        (".csv", 'source,target,weight\na,b,"1,234"', 2, "ambiguous"),
        (".csv", "1,2,3,4,5\n1,2,3,4\n1,2,3,4,5", 2, "4 entries"),
        (".csv", "#DIV/0!,2,3,4,5\n1,2,3,4,5\n1,2,3,4,5", 1, "DIV"),
        (".csv", "x,y\n1,\n2,", 2, "missing"),
        (".csv", "source,target", None, "no edges"),
        (".col", "p edge 2 1\ne 0 1", 2, "from 1"),
        (".col", "p edge 99999999999 1\ne 1 2", None, "at most"),
        (".s6", ":~~~~~~~~", None, "at most"),
        (".mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1", 3, "outside"),
        (".graphml", "<graphml>\n<graph>\n</graphml>", 3, "well-formed"),
        (".dot", "graph {\na -> b }", 2, "digraph"),
        (".dot", "graph " + "{" * 2000 + "}" * 2000, None, "nested"),
        (".uai", UAI.replace("\n6\n", "\n5\n"), 10, "must be 6, not 5"),
        (".uai", UAI + "7\n", 13, "more after"),
        (".uai", UAI.replace("4 5", "4 -5"), 12, "negative"),
        (".prefs", "a: x\nx: b", 2, "no line of their own"),
    ],
    ids=range(18),
)
def test_refusals_name_the_line_and_cause(suffix, text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse(text, suffix)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("ending", "squeeze"),
    [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)],
)
def test_compression_line_ends_and_byte_order_marks(tmp_path, ending, squeeze):
    path = tmp_path / f"a.uai{ending}"
    path.write_bytes(squeeze(UAI.lower().replace("\n", "\r").encode("utf-8-sig")))
    assert count(load(path)).log10 == pytest.approx(math.log10(156))


@pytest.mark.parametrize("evidence", ["1 1 2", "1\n1 1 2\n", "2\n1 1 2\n1 0 0\n"])
def test_evidence_pins_the_network_beside_it(tmp_path, evidence):
    (tmp_path / "a.uai").write_text(UAI)
    (tmp_path / "a.uai.evid").write_text(evidence)
    assert count(load(tmp_path / "a.uai.evid")).log10 == pytest.approx(math.log10(63))


@pytest.mark.parametrize(
    "text", ["1 2.5\n3 4", "My matrix\n1;2,5\n3;4\n", ",p,q\np,1,2.5\nq,3,4", ",0,1\n0,1,2.5\n1,3,4"]
)
def test_matrices(text):
    assert parse(text, ".csv", Matrix).instance.entries.tolist() == [[1, 2.5], [3, 4]]


@pytest.mark.parametrize(
    "text", ["1,2.5\n3,4\n5,6", "name;Y;X\na;2,5;1\nb;4;3\nc;6;5", "Trees\nx y\n1 2.5\n3 4\n5 6"]
)
@pytest.mark.parametrize("wanted", [None, Points, Matrix])
def test_points(text, wanted):
    assert parse(text, ".csv", wanted).instance.positions.tolist() == [[1, 2.5], [3, 4], [5, 6]]


@pytest.mark.parametrize("size", [1, 2, 4, 5, 8, 16, 62, 63, 70])
def test_graph6_and_sparse6_as_networkx_writes_them(size):
    for seed in range(12):
        simple = nx.gnp_random_graph(size, seed / 40, seed)
        multiple = nx.MultiGraph(simple)
        multiple.add_edges_from([(0, 0), *list(simple.edges)[:2]] * (seed % 2))
        for twin, text in ((simple, nx.to_graph6_bytes(simple)), (multiple, nx.to_sparse6_bytes(multiple))):
            graph = parse(text.decode()).instance
            assert (len(graph.vertices), sorted(graph.ends.tolist())) == (
                size,
                sorted(map(sorted, twin.edges())),
            )


def test_a_formula_is_not_exported_as_text_that_is_too_long_to_read(tmp_path):
    problem = load(GENERATORS["cnf"]({"variables": 20_000, "clauses": 40_000}))
    with pytest.raises(InputError, match="DIMACS"):
        write_instance(problem, tmp_path / "a.formula")


def test_preferences_find_their_sides():
    read = parse("Ann Lee: y, x\nx: Bo > Ann Lee\nBo:\ny: Ann Lee\n", ".prefs").instance
    assert (read.first, read.second) == (("Ann Lee", "Bo"), ("x", "y"))
    assert (list(read.first_lists.lists()), list(read.second_lists.lists())) == ([[1, 0], []], [[1, 0], [0]])


def test_python_objects():
    graph = load(nx.MultiGraph([(1, 2, {"weight": 3}), (1, 2), (2, 3)]), "ising").instance
    assert (graph.ends.tolist(), graph.weights.tolist()) == ([[0, 1], [0, 1], [1, 2]], [3, 1, 1])
    assert count(load(1 - np.eye(4), "colorings", q=4)).count == "24"
    with pytest.raises(InputError, match="finite"):
        load(np.full((2, 2), np.nan), "ising")


_NAMES = [
    "<b>",
    "=1+1",
    "雨",
    "a b",
    'say "x"',
    "#",
    "1",
    "2",
    "source",
    "target",
    "u",
    "v",
    "-",
    "a;b",
    "x,y",
    "a\\",
    "&amp;",
    "'q",
    "x",
    "y",
    "{",
]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(_NAMES), min_size=1, max_size=5, unique=True),
    st.booleans(),
    st.booleans(),
    st.data(),
)
def test_graphs_survive_export(names, directed, weighted, data):
    edges = data.draw(st.lists(st.tuples(*[st.sampled_from(names)] * 2), min_size=1, max_size=5))
    weights = np.resize([1e-7, 2.5, -3], len(edges)) if weighted else None
    graph = Graph.of(edges, names, weights=weights, directed=directed)
    texts = [(each.suffix, each.text()) for each in instance_exports(graph)[1:] if not each.loses]
    for suffix, text in [*texts, *((".edges", edge_list_text(graph, links)) for links in (False, True))]:
        again = parse(text, suffix).instance
        assert (again.vertices, again.directed) == (graph.vertices, directed), text
        assert np.array_equal(again.weights, weights), text
        assert np.array_equal(*(each.ends if directed else np.sort(each.ends) for each in (again, graph))), (
            text
        )


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".graphml", nx.read_graphml),
        (".gexf", nx.read_gexf),
        (".gml", nx.read_gml),
        (".net", nx.read_pajek),
        (".edges", nx.read_edgelist),
    ],
)
def test_networkx_reads_what_is_written(tmp_path, suffix, read):
    write_instance(load(GENERATORS["hypercube"]({}), "ising"), tmp_path / f"a{suffix}")
    assert nx.is_isomorphic(nx.Graph(read(tmp_path / f"a{suffix}")), nx.hypercube_graph(3))


@pytest.mark.parametrize(("suffix", "text"), OTHERS, ids=range(len(OTHERS)))
def test_other_instances_survive_export(suffix, text):
    instance = parse(text, suffix, Matrix).instance
    for export in instance_exports(instance):
        again = parse(export.text(), export.suffix, Matrix).instance
        assert instance_exports(again)[0].text() == instance_exports(instance)[0].text()


def test_awkward_variable_names_survive_dimacs():
    formula = parse('("<b>" | "=1+1") & (雨 | "a ""b""")', ".formula").instance
    assert parse(instance_exports(formula)[0].text()).instance.names == formula.names


@pytest.mark.parametrize("model", ["colorings", "independent-sets"])
def test_a_model_as_a_cnf_has_the_same_count(model):
    for case in rich_cases(model, 6):
        formula = parse(instance_exports(as_cnf(case.problem))[0].text()).instance
        assert count(load(formula), method="exact").log10 == pytest.approx(math.log10(case.total))


_JUNK = [*"\n ,;\"'()[]{}<>*%#-=\\:0", "", "-1", "9" * 30, "1e999", "nan", "²", "\0", "é", "2000000", "\n\n"]


@settings(max_examples=1200)
@given(
    st.sampled_from(PATHS + NUMBERED_PATHS + OTHERS),
    st.lists(
        st.tuples(st.integers(0, 300), st.integers(0, 6), st.sampled_from(_JUNK)), min_size=1, max_size=3
    ),
    st.sampled_from([None, Graph, Matrix, Points]),
)
def test_a_damaged_file_is_read_or_refused(sample, damage, wanted):
    suffix, text = sample
    for place, length, junk in damage:
        place %= len(text) + 1
        text = text[:place] + junk + text[place + length :]
    try:
        assert parse(text, suffix, wanted).notes[0].startswith("Read as")
    except InputError as error:
        assert error.cause


def test_public_graph_files():
    answers = json.loads(shared("corpus/answers.json").read_text())
    for name, answer in {each["file"]: each for each in answers if "nodes" in each}.items():
        graph = read_instance(shared("corpus") / name).instance.read_as(answer["directed"])[0]
        assert (len(graph.vertices), len(graph.ends)) == (answer["nodes"], answer["edges"]), name


@pytest.mark.parametrize(
    ("name", "given", "twin"),
    [
        ("path", {"vertices": 5}, nx.path_graph(5)),
        ("cycle", {"vertices": 5}, nx.cycle_graph(5)),
        ("grid", {"rows": 2, "columns": 5}, nx.grid_2d_graph(2, 5)),
        ("torus", {"rows": 3, "columns": 5}, nx.grid_2d_graph(3, 5, periodic=True)),
        ("complete", {"vertices": 4}, nx.complete_graph(4)),
        ("bipartite", {"left": 2, "right": 4}, nx.complete_bipartite_graph(2, 4)),
        ("hypercube", {"dimensions": 5}, nx.hypercube_graph(5)),
        ("tree", {"depth": 3, "children": 3}, nx.balanced_tree(3, 3)),
        ("tree", {"depth": 4, "children": 1}, nx.path_graph(5)),
        ("random", {"vertices": 7, "chance": 1}, nx.complete_graph(7)),
        ("regular", {"vertices": 6, "degree": 4}, nx.octahedral_graph()),
    ],
)
def test_generators(name, given, twin):
    graph = GENERATORS[name](given)
    assert nx.is_isomorphic(graph.to_networkx(), twin)
    assert len(np.unique(graph.positions, axis=0)) == len(twin)


def test_random_clauses_are_uniform():
    clauses = GENERATORS["dnf"]({"variables": 4, "clauses": 24_000, "width": 2}).clauses
    counts = np.unique(clauses.items.reshape(-1, 2), axis=0, return_counts=True)[1]
    assert len(counts) == 24 and ((counts - 1000) ** 2 / 1000).sum() < 50


def test_a_weight_of_a_million_digits_is_refused_without_backtracking():
    with pytest.raises(InputError, match="a weight line needs"):
        parse(f"p cnf 1 1\nc p weight 1 {'0' * 10**6}x 0\n1 0\n", ".cnf")
