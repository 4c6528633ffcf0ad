"""Every reader and writer, beside a library that reads the file. Sizes are edges, literals or entries."""

import math
import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import workloads
from measuring import best_time, isolated, peak_megabytes, seconds

SIZES = (10, 1000, 100_000)
_LONGEST_PEER = 6.0  # seconds, as foreseen from the size before


def _graph(size, rng, weighted=False):
    import networkx as nx

    from tallyscope.engine.instances.graph import Graph

    edges = list(nx.gnm_random_graph(max(8, size // 5), size, int(rng.integers(1000))).edges)
    named = ((f"v{edges[edge][0]}", f"v{edges[edge][1]}") for edge in rng.permutation(size))
    return Graph.of(named, weights=rng.random(size).round(3) + 1 if weighted else None)


def _formula(size, rng):
    from tallyscope.engine.instances.formula import Formula

    variables = max(4, size // 20)
    return Formula.of(
        "cnf", variables, workloads.random_clauses(int(rng.integers(1000)), variables, size // 3, 3)
    )


def _matrix(size, rng):
    from tallyscope.engine.instances.matrix import Matrix

    return Matrix(rng.random((math.isqrt(size),) * 2).round(5))


def _points(size, rng):
    from tallyscope.engine.instances.points import Points

    return Points(rng.random((size // 2, 2)).round(5))


def _preferences(size, rng):
    from tallyscope.engine.instances.random_instances import random_preferences

    return random_preferences(math.isqrt(size // 2), int(rng.integers(1000)))


def _network(size, rng):
    from tallyscope.engine.core.arrays import Rows
    from tallyscope.engine.instances.network import Network

    links = size // 4
    scopes = Rows.of((first, first + 1) for first in range(links))
    return Network(np.full(links + 1, 2), scopes, rng.random(4 * links).round(5))


def _networkx(reader, path):
    import networkx as nx

    if reader == "csv":
        return nx.parse_edgelist(path.read_text().splitlines()[1:], delimiter=",", data=[("weight", float)])
    return getattr(nx.nx_pydot if reader == "read_dot" else nx, reader)(path)


def _scipy(path):
    from scipy.io import mmread

    return mmread(path)


def _pysat(path):
    from pysat.formula import CNF

    return CNF(from_file=str(path)).clauses


_weighted = partial(_graph, weighted=True)
# The ending, how to make an instance, and the peer's name and reader.
FILES = {
    "Edge list": (".edges", _graph, "networkx", partial(_networkx, "read_edgelist")),
    "Weighted edge list": (".edges", _weighted, "networkx", partial(_networkx, "read_weighted_edgelist")),
    "Edge table": (".csv", _weighted, "networkx", partial(_networkx, "csv")),
    "GraphML": (".graphml", _graph, "networkx", partial(_networkx, "read_graphml")),
    "GEXF": (".gexf", _graph, "networkx", partial(_networkx, "read_gexf")),
    "GML": (".gml", _graph, "networkx", partial(_networkx, "read_gml")),
    "Pajek": (".net", _graph, "networkx", partial(_networkx, "read_pajek")),
    "DOT": (".dot", _graph, "pydot", partial(_networkx, "read_dot")),
    "sparse6": (".s6", _graph, "networkx", partial(_networkx, "read_sparse6")),
    "DIMACS graph": (".col", _graph, "", None),
    "DIMACS CNF": (".cnf", _formula, "pysat", _pysat),
    "Typed formula": (".formula", _formula, "", None),
    "Matrix as CSV": (".csv", _matrix, "numpy", partial(np.loadtxt, delimiter=",")),
    "Matrix Market": (".mtx", _matrix, "scipy", _scipy),
    "Points": (".csv", _points, "numpy", partial(np.loadtxt, delimiter=",", skiprows=1)),
    "Preferences": (".prefs", _preferences, "", None),
    "UAI": (".uai", _network, "", None),
}


def _essence(read):
    """What every reader of one file must agree on. Of a graph, that is its degrees."""
    if hasattr(read, "degree"):
        return sorted(degree for _, degree in read.degree)
    if hasattr(read, "ends"):
        return sorted(np.bincount(read.ends.ravel()).tolist())
    if hasattr(read, "clauses"):
        return list(read.clauses.lists())
    if hasattr(read, "first_lists"):
        return [list(lists.lists()) for lists in (read.first_lists, read.second_lists)]
    read = next(
        (getattr(read, name) for name in ("entries", "positions", "tables") if hasattr(read, name)), read
    )
    return read if isinstance(read, list) else read.tolist()


def _timed(job, size):
    return best_time(job, 0.2, 1 if size == SIZES[-1] else 7)


def _write(name, seed, folder):
    """By size: the file, the seconds that its text took if Tallyscope writes it, and its essence."""
    import networkx as nx

    from tallyscope.engine.formats.writing import instance_exports

    suffix, make, *_ = FILES[name]
    written = []
    for size in SIZES:
        instance, path = make(size, np.random.default_rng(seed)), folder / f"{size}{suffix}"
        writers = {export.suffix: export.text for export in instance_exports(instance)}
        spent = None
        if suffix == ".s6":
            nx.write_sparse6(nx.Graph(instance.ends.tolist()), path)
        else:
            spent, text = _timed(writers[suffix], size)
            path.write_text(text, "utf-8")
        written.append((path, spent, _essence(instance)))
    return written


def _read(name, written):
    """Ours come first and in rising size, so that the peak memory after each is its own."""
    from tallyscope.engine.formats.reading import read_instance
    from tallyscope.engine.instances.matrix import Matrix

    ours, wanted = [], Matrix if FILES[name][1] is _matrix else None
    for size, (path, _, essence) in zip(SIZES, written, strict=True):
        spent, reading = _timed(partial(read_instance, path, wanted), size)
        ours.append((spent, peak_megabytes(), _essence(reading.instance) == essence))
    *_, peer, read = FILES[name]
    table, foreseen = [], 0.0
    for size, (path, writing, essence), (spent, memory, agrees) in zip(SIZES, written, ours, strict=True):
        theirs = ratio = ""
        if read and foreseen < _LONGEST_PEER:
            taken, found = _timed(partial(read, path), size)
            theirs, ratio, foreseen = f"{peer} {seconds(taken)}", f"{taken / spent:.3g}×", 100 * taken
            agrees &= _essence(found) == essence
        times = seconds(spent), theirs, ratio, seconds(writing) if writing else ""
        table.append((name, f"{size:,}", *times, f"{memory:.0f} MB", "yes" if agrees else "NO"))
    return table


def rows(seed, only):
    yield "File", "Size", "Read", "Peer", "Ratio", "Write", "Memory", "Agree"
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(re.compile(only).search, FILES):
            yield from isolated(_read, name, isolated(_write, name, seed, Path(folder))[0])[0]
