"""An exponential random graph model, which weighs a graph by its edges and its triangles."""

from itertools import combinations

n = 7
pairs = list(combinations(range(1, n + 1), 2))
triples = [[pairs.index(pair) for pair in combinations(each, 2)] for each in combinations(range(1, n + 1), 3)]
variables = {f"e{u}_{v}": ["absent", "present"] for u, v in pairs}
parameters = {"edge": (-1.0, -3.0, 3.0), "triangle": (0.6, -2.0, 2.0)}


def statistics(states):
    present = states.astype(bool)
    triangles = sum(present[:, a] & present[:, b] & present[:, c] for a, b, c in triples)
    return {"edges": states.sum(axis=1), "triangles": triangles}


def log_weight(states, edge, triangle):
    counts = statistics(states)
    return edge * counts["edges"] + triangle * counts["triangles"]
