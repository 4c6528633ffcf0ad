"""Give `count` files past each limit, in 4 GB of memory: python tests/stress/oversized.py [NAME...]

Each must be refused in one line, with exit code 2, in seconds. It needs `resource`, so not Windows.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MEMORY, SECONDS, M = 4_000_000_000, 15, 1_000_000
TALLY = (
    '{"tallyscope": 1, "model": "sat", "instance": {"kind": "formula", "form": "cnf", "size": 1, "clauses": ['
)
FILES = {  # a beginning, what is repeated with # for its number, how often, and an end
    "just-edges.edges": ("", "ann bob\n", 5 * M + 1, ""),
    "just-vertices.edges": ("", "v# hub\n", M, ""),
    "late-vertices.edges": ("ann bob\n" * 3 * M, "vertex# hub\n", M, ""),
    "late-vertices.csv": ("id,source,target\n" + '7,"Lee, Ann",Bob\n' * 3 * M, "7,Ann #,Bob\n", M, ""),
    "late-vertices.txt": ("(ann, bob)\n" * 3 * M, "(v#, hub)\n", M, ""),
    "late-arcs.txt": ("ann -> bob\n" * 3 * M, "v# -> hub\n", M, ""),
    "late-long.edges": (f"{'a' * 20} {'b' * 20}\n" * 3_900_000, "a-long-name-for-vertex-# hub\n", M, ""),
    "words.csv": ("source,target\n", "ann,bob,ab,cd,ef,gh\n", 4_200_000, ""),
    "subgraphs.dot": ("graph {", "subgraph #{a}", M, "}"),
    "attributes.graphml": ("<graphml>", '<a b="" c="" d="" e=""/>', 4 * M, "</graphml>"),
    "line.cnf": ("p cnf 999 1\nx", "345 ", 45 * M, "0"),
    "many-vertices.csv": ("source,target,weight\n", "a#,b#,0.5\n", 5 * M, ""),
    "just-edges.col": ("p edge 20 1\n", "e 10 20\n", 5 * M + 1, ""),
    "just-edges.net": ("*Vertices 20\n*Edges\n", "10 20\n", 5 * M + 1, ""),
    "just-edges.mtx": (
        "%%MatrixMarket matrix coordinate real general\n20 20 1\n",
        "10 20 1\n",
        5 * M + 1,
        "",
    ),
    "just-vertices.dot": ("graph {", "v#;", M + 1, "}"),
    "just-vertices.gml": ("graph [", "node [ id # ]", M + 1, "]"),
    "just-vertices.graphml": ("<graphml><graph>", '<node id="#"/>', M + 1, "</graph></graphml>"),
    "just-vertices.tgf": ("", "id# v#\n", M + 1, "\n#\nid1 id2\n"),
    "just-edges.tgf": ("1 a\n2 b\n#\n", "1 2\n", 5 * M + 1, ""),
    "just-vertices.json": ('{"nodes": [', '{"id": #},', M, '{"id": "a"}], "links": []}'),
    "late-vertices.json": (
        '{"links": [' + '{"source": 1, "target": 2},' * 4 * M + '{"source": 1, "target": 2}], "nodes": [',
        '{"id": #},',
        M,
        '{"id": "a"}]}',
    ),
    "just-vertices.adjlist": ("", "v#: a b c\n", M, ""),
    "late-vertices.adjlist": ("", "v#: a# b# c# d#\n", M // 4, ""),
    "bare-vertices.adjlist": ("a b c d\n", "v# a b\n", M, ""),
    "just-edges.adjlist": ("", "v#: a b c d e f\n", 900_000, ""),
    "many-edges.adjlist": ("", "v#: " + "a b c d " * 5 + "\n", 900_000, ""),
    "just-edges.graph": (f"{M} {5 * M + 1}\n", "1 2 3 4 5 6 7 8 9 10 11\n", M, ""),
    "just-vertices.gexf": ("<gexf><graph><nodes>", '<node id="#"/>', M + 1, "</nodes></graph></gexf>"),
    "late-vertices.graphml": (
        "<graphml><graph>" + '<edge source="1" target="2"/>' * 3 * M,
        '<node id="#"/>',
        M + 1,
        "</graph></graphml>",
    ),
    "late-vertices.gml": ("graph [" + "edge [ source 1 target 2 ]" * 900_000, "node [ id # ]", M + 1, "]"),
    "late-vertices.dot": ("graph {" + "a--b;" * 3 * M, "v#;", M, "}"),
    "just-variables.coo": ("# vartype=SPIN\n", "# # 0.5\n", M + 1, ""),
    "just-terms.coo": ("# vartype=SPIN\n", "# 1 0.5\n", 5 * M + 1, ""),
    "just-variables.uai": (f"MARKOV\n{M + 1}\n", "2 ", M + 1, "\n0\n"),
    "just-variables.bif": ("network a {}\n", "variable v# { type discrete [ 2 ] { a, b }; }\n", M + 1, ""),
    "just-xors.cnf": ("p cnf 2 1\n", "x1 2 0\n", 2 * M + 1, ""),
    "just-rows.csv": ("", "0.5," * 2999 + "1\n", 3001, ""),
    "just-columns.csv": ("", "0.5," * 3000 + "1\n", 3000, ""),
    "just-points.csv": ("x,y\n", "0.5,1.5\n", M + 1, ""),
    "just-people.prefs": ("x:\n", "a#: x\n", 5001, ""),
    "long.cnf": ("p cnf 1 1\n", "1 0\n", 100 * M, ""),
    "variables.cnf": ("p cnf 2000000000 1\n", "1 0\n", 1, ""),
    "comments.cnf": ("p cnf 3000000 1\n", "c\n", 90 * M, ""),
    "vertices.col": ("p edge 2000000000 1\n", "e 1 2\n", 1, ""),
    "edges.col": ("p edge 2 1\n", "e 1 2\n", 30 * M, ""),
    "edges.gr": ("p tw 2 1\n", "1 2\n", 45 * M, ""),
    "edges.net": ("*Vertices 2\n*Edges\n", "1 2\n", 45 * M, ""),
    "entries.mtx": ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n", "1 2\n", 45 * M, ""),
    "lines.edges": ("", "a b\n", 45 * M, ""),
    "wide.csv": ("", "10," * 6000 + "1\n", 10_000, ""),
    "line.csv": ("", "10,", 60 * M, ""),
    "people.prefs": ("", "a: bb cc\n", 20 * M, ""),
    "entries.uai": ("MARKOV\n3\n1000 1000 1000\n1\n3 0 1 2\n1000000000\n", ".5 ", 60 * M, ""),
    "edges.dot": ("graph {", "a--b;", 35 * M, "}"),
    "product.dot": ("graph {{", "".join(f"a{n} " for n in range(20_000)) + "}--{", 2, "}}"),
    "nested.dot": ("graph ", "{", 10 * M, ""),
    "edges.gml": ("graph [ node [ id 1 ]", "edge [ source 1 target 1 ]", 7 * M, "]"),
    "nested.gml": ("graph [ node [ id 1 ]", "a [", 60 * M, ""),
    "edges.graphml": ("<graphml><graph>", '<edge source="a" target="b"/>', 6 * M, "</graph></graphml>"),
    "nested.graphml": ("<graphml>", "<a>", 60 * M, ""),
    "line.g6": ("~", "?", 100 * M, ""),
    "long.formula": ("", "a | ", 40 * M, "a"),
    "nested.formula": ("", "(", 100_000, "a" + ")" * 100_000),
    "nested.tally": (TALLY, "[", 10 * M, ""),
    "lists.tally": (TALLY, "[],", 60 * M, "[2]]}}"),
    "errors.tally": (TALLY, '["x"],', 3 * M, "[]]}}"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS + 1))


def seconds_used():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


failed = False
for name in sys.argv[1:] or FILES:
    beginning, repeated, times, end = FILES[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.gz")
        numbered = (repeated.replace("#", str(number)) for number in range(times))
        middle = "".join(numbered) if "#" in repeated else repeated * times
        path.write_bytes(gzip.compress((beginning + middle + end).encode(), 1))
        before = seconds_used()
        words = [sys.executable, "-m", "tallyscope.gui.app.launch", "count", path.name]
        done = subprocess.run(words, cwd=folder, preexec_fn=cap, capture_output=True, text=True)
    said = done.stderr.splitlines()
    failed |= done.returncode != 2 or len(said) != 1
    print(f"{name}: exit code {done.returncode} in {seconds_used() - before:.1f} s", *said[-1:], flush=True)
sys.exit(failed)
