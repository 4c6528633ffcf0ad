"""Public Markov networks, counted exactly in process, beside cotengra. They live beside the project.

Both sides start from the file's tables and evidence, and are timed by the processor, over all threads.
"""

import math
import re
import time
from pathlib import Path

import numpy as np
from measuring import isolated, seconds

NETWORKS = Path(__file__).resolve().parents[3] / "shared" / "reach" / "uai"
_WORTH_ANNEALING, _LARGEST_TENSOR = 2e8, 2**28


def _loaded(path):
    from tallyscope.engine import load

    evidence = path.with_name(f"{path.name}.evid")
    return load(evidence if evidence.exists() else path)


def _timed(job):
    """(seconds, result) of the quicker of two runs."""
    runs = []
    for _ in range(2):
        started = time.process_time()
        result = job()
        runs.append((time.process_time() - started, result))
    return min(runs, key=lambda run: run[0])


def _ours(path):
    from tallyscope.engine import count

    return _timed(lambda: count(_loaded(path), "exact").log10)


def _tensors(path):
    """(sizes, evidence, each table's scope and array)."""
    problem = _loaded(path)
    network, tables = problem.instance, problem.instance.listed_tables()
    scopes = list(network.scopes.lists())
    arrays = [np.reshape(table, network.sizes[scope]) for scope, table in zip(scopes, tables, strict=True)]
    return network.sizes.tolist(), dict(problem.pins), list(zip(scopes, arrays, strict=True))


def _pruned(sizes, evidence, tensors):
    """Without the values that the evidence or some table forbids, nor the variables left with one value."""
    kept = [np.array([evidence[v]]) if v in evidence else np.arange(size) for v, size in enumerate(sizes)]
    changed = True
    while changed:
        changed = False
        for scope, array in tensors:
            for axis, variable in enumerate(scope if not array.all() else ()):
                others = tuple(other for other in range(len(scope)) if other != axis)
                possible = array[np.ix_(*(kept[v] for v in scope))].any(axis=others)
                kept[variable], changed = kept[variable][possible], changed or not possible.all()
    left = [
        ([v for v in scope if len(kept[v]) > 1], array[np.ix_(*(kept[v] for v in scope))].squeeze())
        for scope, array in tensors
    ]
    lone = set(range(len(sizes))).difference(*(scope for scope, _ in left))
    return left + [([], np.array(len(kept[v]))) for v in lone]


def _cotengra(sizes, evidence, tensors):
    import cotengra

    def job():
        left = _pruned(sizes, evidence, tensors)
        constant = sum(math.log10(array) for scope, array in left if not scope)
        inputs = [tuple(map(cotengra.get_symbol, scope)) for scope, _ in left if scope]
        arrays = [array for scope, array in left if scope]
        lengths = {
            leg: n
            for legs, array in zip(inputs, arrays, strict=True)
            for leg, n in zip(legs, array.shape, strict=True)
        }
        tree = cotengra.RandomGreedyOptimizer(max_repeats=256, seed=1, parallel=False).search(
            inputs, (), lengths
        )
        if tree.contraction_cost() > _WORTH_ANNEALING:
            tree.simulated_anneal_(seed=1)
        if tree.max_size() > _LARGEST_TENSOR:
            return None
        mantissa, exponent = tree.contract(arrays, strip_exponent=True)
        return constant + math.log10(mantissa) + float(exponent)

    return _timed(job)


def rows(seed, only, folder=NETWORKS):
    yield "Network", "Tallyscope", "cotengra", "Ratio", "Answers"
    totals = np.zeros(2)
    for path in sorted(path for path in folder.glob("*.uai") if re.search(only, path.name)):
        (spent, answer), memory = isolated(_ours, path)
        (peer_spent, peer_answer), peer_memory = isolated(_cotengra, *isolated(_tensors, path)[0])
        ours = f"{seconds(spent)}, {memory:.0f} MB"
        if peer_answer is None:
            yield path.name, ours, "no order fits in memory", "", ""
            continue
        totals += spent, peer_spent
        theirs, agree = f"{seconds(peer_spent)}, {peer_memory:.0f} MB", abs(answer - peer_answer) < 1e-8
        yield path.name, ours, theirs, f"{peer_spent / spent:.3g}×", "agree" if agree else "DIFFER"
    if totals.all():
        yield "All that both count", *map(seconds, totals), f"{totals[1] / totals[0]:.3g}×", ""
