"""The graph formats with specifications of their own, and what other programs make of our exports."""

import json
import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest

from tallyscope.engine import InputError
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.formats.writing import instance_exports
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix

NODES = '<node id="a"/><node id="b"/><node id="c"/>'
AB, BC = '<edge source="a" target="b"', '<edge source="b" target="c"'
WEIGHT = (
    '<attributes class="edge"><attribute id="0" title="Weight"><default>2</default></attribute></attributes>'
)
FIVE = '<attvalues><attvalue for="0" value="5"/></attvalues>'
MARKET = "%%MatrixMarket matrix coordinate real general\n2 2 2\n"


def _graphml(edges, keys="", nodes=NODES):
    return f'<graphml>{keys}<graph edgedefault="undirected">{nodes}{edges}</graph></graphml>'


def _gexf(edges, default="undirected", attributes=""):
    body = f"{attributes}<nodes>{NODES}</nodes><edges>{edges}</edges>"
    return f'<gexf><graph defaultedgetype="{default}">{body}</graph></gexf>'


def _json(links, nodes=({"id": "a"}, {"id": "b"}, {"id": "c"}), **rest):
    keys = ("source", "target", "value")
    return json.dumps(
        {"nodes": nodes, "links": [dict(zip(keys, each, strict=False)) for each in links], **rest}
    )


def _edges(graph):
    weights = np.ones(len(graph.ends)) if graph.weights is None else graph.weights
    return " ".join(f"{graph.edge_name(edge)}:{weight:g}" for edge, weight in enumerate(weights))


EDGES = [
    ("strict graph { a -- b [weight=5]; edge [weight=2]; b -- a; b -- c }", "a–b:5 b–c:2"),
    ("graph { a -- b [key=0]; b -- a [key=0, weight=5]; a -- b [key=1] }", "a–b:5 a–b:1"),
    ("graph { subgraph s { edge [weight=5]; a -- b } subgraph s { b -- c } c -- a }", "a–b:5 b–c:5 c–a:1"),
    ('graph { subgraph s {} edge [weight=3]; subgraph s { a -- b } b -- c [weight=""] }', "a–b:3 b–c:1"),
    ('graph { <a> -- b [weight=1.5e-3]; b -- "a" }', "a–b:0.0015 b–a:1"),
    (
        _graphml(f'{AB}><data key="weight">5</data></edge>{BC}/>', '<key id="weight" for="edge"/>'),
        "a–b:5 b–c:1",
    ),
    (
        _graphml(
            f"{AB}/>",
            '<key id="p" attr.name="weight"><default>2</default></key><key id="q" attr.name="weight"/>',
        ),
        "a–b:2",
    ),
    (
        _graphml(f'{AB}/><node id="d"><graph edgedefault="directed">{BC}/></graph></node>'),
        "a→b:1 b→c:1 b→a:1",
    ),
    (_gexf(f"{AB}>{FIVE}</edge>{BC}/>", attributes=WEIGHT), "a–b:5 b–c:2"),
    (_gexf(f'{AB} type="mutual" weight="3"/>', "directed"), "a→b:3 b→a:3"),
    (_gexf(f'{AB} type="mutual"/>'), "a–b:1"),
    ('graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value "friend" ] directed 1 ]', "1→2:1"),
    (
        'graph [ node [ id 1 label "R&copy" ] node [ id 2 label "&copy;" ] edge [ source 1 target 2 ] ]',
        "R&copy–©:1",
    ),
    (_json([("a", "b", 5), ("b", "a")], directed=True), "a→b:5 b→a:1"),
    (_json([("a", "b", 5), ("b", "a")], multigraph=False), "b–a:5"),
    (_json([(0, 1, 4)], [{"name": "a"}, {"name": "b"}]), "a–b:4"),
    (_json([([0, 0], [0, 1])], [{"id": [0, 0]}, {"id": [0, 1]}]), "(0, 0)–(0, 1):1"),
]


@pytest.mark.parametrize(("text", "edges"), EDGES, ids=range(len(EDGES)))
def test_weights_defaults_and_directions(text, edges):
    assert _edges(parse(text).instance) == edges


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (_gexf(f'{AB} weight="3">{FIVE}</edge>', attributes=WEIGHT), "two weights"),
        (_gexf(f'{AB} type="both"/>'), "neither directed"),
        (_graphml("<locator/>"), "another file"),
        (_json([("a", "b", 5), ("b", "c", "x")]), "some are text"),
        (_json([("a", "d")]), "no vertex has the id 'd'"),
        ("graph { a [h=1]; b [bias=2] }", "both"),
        ("graph { a [field=1]; b [field=up] }", "'up'"),
        ("graph [ node [ id 1 ] edge [ source 1 target 1 weight 2 weight 3 ] ]", "twice"),
        (MARKET + "1 2 1\n2 1 5x\n", "line 4.*5x"),
        (MARKET + "1 2 1+2\n2 1 5\n", "line 3"),
        (MARKET + "1 2\n2 1 5\n", "line 4"),
        (MARKET + "1 2 1e-400\n2 1 5\n", "too small"),
    ],
    ids=range(12),
)
def test_what_cannot_be_accounted_for_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("graph { a; node [h=2]; a -- b; c [h=-1] }", [0, 2, -1]),
        ("graph [ node [ id 1 bias 0.5 ] node [ id 2 w 30 h 30 ] ]", [0.5, 0]),
        (_graphml("", '<key id="d" for="node" attr.name="Field"><default>3</default></key>'), [3, 3, 3]),
        (_json([], [{"id": 1, "field": "physics"}]), None),
    ],
)
def test_fields(text, fields):
    assert np.array_equal(parse(text).instance.fields, fields)


def test_numbers_that_are_not_read_as_weights_are_named():
    assert "“cost”" in parse(_graphml(f'{AB}><data key="cost">5</data></edge>')).notes[-1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('<?xml version="1.0" encoding="ISO-8859-1"?>' + _graphml("", nodes='<node id="é"/>'), "latin-1"),
        ('<?xml version="1.0" encoding="UTF-16"?>' + _graphml("", nodes='<node id="é"/>'), "utf-16"),
        ('graph { charset="latin1"; é }', "latin-1"),
        ('graph [ node [ id 1 label "é" ] ]', "latin-1"),
        ('graph [ node [ id 1 label "é" ] ]', "utf-8"),
    ],
)
def test_encodings(text, encoding):
    assert parse(text.encode(encoding)).instance.vertices == parse(text).instance.vertices == ("é",)


def test_matrix_market_with_fortran_exponents_and_remarks():
    text = MARKET + "1\t2 +1.5D+01\n% a remark\n\n 2,1,5d-1"
    assert parse(text, wanted=Matrix).instance.entries.tolist() == [[0, 15], [0.5, 0]]


def test_a_long_graph6_line_needs_no_header():
    text = nx.to_graph6_bytes(nx.gnp_random_graph(70, 0.5, 1), header=False)
    assert len(parse(text).instance.vertices) == 70


NAMES = ("R&D", "&amp;", "a\\b", "it's <b>", "é 雨", "a\\\\", "c\\", 'say "x"')


def _exported(folder, suffix, names=NAMES):
    ends = np.array([(vertex, vertex + 1) for vertex in range(len(names) - 1)], np.int32)
    graph = Graph(names, ends, np.resize([1e-7, 2.5, -3], len(ends)), False, fields=np.arange(len(names)) / 2)
    text = next(each for each in instance_exports(graph) if each.suffix == suffix).text()
    (folder / f"a{suffix}").write_text(text, encoding="utf-8")
    return graph, folder / f"a{suffix}"


@pytest.mark.parametrize(
    ("suffix", "read", "names"),
    [
        (".graphml", nx.read_graphml, NAMES),
        (".gexf", nx.read_gexf, NAMES),
        (".gml", nx.read_gml, NAMES),
        (".json", lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges"), NAMES),
        (".net", nx.read_pajek, NAMES[:5]),
    ],
)
def test_networkx_reads_the_same_names_and_weights(tmp_path, suffix, read, names):
    graph, path = _exported(tmp_path, suffix, names)
    assert list(read(path).edges(data="weight")) == list(graph.to_networkx().edges(data="weight"))
    if suffix != ".net":
        assert [field for _, field in read(path).nodes(data="field")] == graph.fields.tolist()
        assert np.array_equal(parse(path.read_bytes(), suffix).instance.fields, graph.fields)


@pytest.mark.skipif(not shutil.which("gvpr"), reason="Graphviz is not installed")
def test_graphviz_reads_the_same_names_and_weights(tmp_path):
    graph, path = _exported(tmp_path, ".dot")
    program = 'E { printf("%s–%s:%s\\n", tail.name, head.name, weight) }'
    listed = subprocess.run(["gvpr", program, path], capture_output=True, encoding="utf-8", check=True).stdout
    assert " ".join(listed.splitlines()) == _edges(graph)
