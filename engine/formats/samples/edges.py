"""Trees, matchings and other sets of edges, written as lists of pairs of vertices."""

import re

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.edge_problem import EdgeSet

_CONSTRUCTOR = re.compile(r"\b(?:(?:frozen)?set|\w*EdgeView|np\.\w+|array)\(")
_WORD = re.compile(r"""[^\s,;:|()\[\]{}<>'"–→-]+""")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_CONSTRUCTOR.sub("(", text)))


class EdgeLists:
    """Punctuation is ignored, in names too, so `a-b b-c` and `[('a', 'b'), ('b', 'c')]` read alike."""

    def __init__(self, problem: EdgeSet):
        self._size = len(problem.edges)
        self._edges: dict[tuple[str, ...], set[int]] = {}
        for edge, ends in enumerate(problem.edges):
            for tail, head in [ends] if problem.shape.directed else [ends, ends[::-1]]:
                self._edges.setdefault(_words(tail) + _words(head), set()).add(edge)
        self._lengths = sorted(set(map(len, self._edges)) - {0}, reverse=True)

    def begins(self, text: str) -> bool:
        """Whether the text begins with an edge, or is an empty list."""
        words = _words(text)
        return not words or any(words[:length] in self._edges for length in self._lengths)

    def state(self, text: str, line: int | None = None) -> Array:
        """How often the text lists each edge."""
        words, at, listed = _words(text), 0, list[int]()
        while at < len(words):
            for length in self._lengths:
                if edges := self._edges.get(words[at : at + length]):
                    break
            else:
                raise InputError(f"{'–'.join(words[at : at + 2])} is not an edge of the graph", line=line)
            if len(edges) > 1:
                cause = f"{'–'.join(words[at : at + length])} could be any of {len(edges)} parallel edges"
                raise InputError(f"{cause}; give a 0 or 1 for each edge instead", line=line)
            listed += edges
            at += length
        return np.bincount(listed, minlength=self._size)
