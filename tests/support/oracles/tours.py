from functools import partial
from itertools import pairwise, permutations, product

from support.oracles import Case
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.preferences import Preferences


def tours(size, edges, directed, closed):
    """Every order of the vertices, with every choice among parallel edges."""
    found = {}
    for order in permutations(range(size)):
        steps = pairwise(order + order[:closed])
        ways = [
            [e for e, edge in enumerate(edges) if u != v and edge in ((u, v), (u, v) if directed else (v, u))]
            for u, v in steps
        ]
        for chosen in product(*ways):
            if len(set(chosen)) == len(chosen):
                found[tuple(int(e in chosen) for e in range(len(edges)))] = 1
    return found


def tour_case(model, rng, most_vertices=5, most_edges=9):
    size, directed = rng.randint(1, most_vertices), rng.random() < 0.4
    order = rng.sample(range(size), size)
    edges = list(pairwise(order + order[:1])) if rng.random() < 0.7 else []
    edges += [tuple(rng.choices(range(size), k=2)) for _ in range(rng.randint(0, most_edges - len(edges)))]
    rng.shuffle(edges)
    problem = build(Graph.of(edges, range(size), directed=directed), model, {})
    return Case(problem, tours(size, edges, directed, model == "hamiltonian-cycles"))


def preferences(first, second):
    names = [
        tuple(f"{letter}{i}" for i in range(len(side))) for letter, side in (("a", first), ("b", second))
    ]
    return Preferences(*names, Rows.of(first), Rows.of(second))


def _matchings(first, second, partial=()):
    if len(partial) == len(first):
        yield partial
        return
    for other in (-1, *first[len(partial)]):
        if other == -1 or (other not in partial and len(partial) in second[other]):
            yield from _matchings(first, second, (*partial, other))


def _is_stable(first, second, wives):
    def prefers(choices, new, old):
        return new in choices and (old == -1 or choices.index(new) < choices.index(old))

    husbands = [wives.index(w) if w in wives else -1 for w in range(len(second))]
    pairs = product(range(len(first)), range(len(second)))
    return not any(prefers(first[m], w, wives[m]) and prefers(second[w], m, husbands[w]) for m, w in pairs)


def marriage_case(rng, sizes=(1, 2, 3, 3, 4, 4, 4)):
    """The sides want opposite things, which makes many matchings stable."""
    men = rng.choice(sizes)
    women = max(1, men + rng.choice((-1, 0, 0, 0, 0, 1)))
    kept, noise = rng.choice((0.7, 0.95, 1, 1)), rng.choice((0.5, 0.5, 2, 9))
    liking = [[(m + w) % women + noise * rng.random() for w in range(women)] for m in range(men)]
    first = [sorted(range(women), key=lambda w, m=m: liking[m][w]) for m in range(men)]
    second = [sorted(range(men), key=lambda m, w=w: -liking[m][w]) for w in range(women)]
    first, second = ([[x for x in row if rng.random() < kept] for row in side] for side in (first, second))
    stable = {wives: 1 for wives in _matchings(first, second) if _is_stable(first, second, wives)}
    return Case(build(preferences(first, second), "stable-matchings", {}), stable)


MAKERS = {model: partial(tour_case, model) for model in ("hamiltonian-cycles", "hamiltonian-paths")}
MAKERS["stable-matchings"] = marriage_case
