"""Slightly smaller instances, the boldest cuts first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows
from tallyscope.engine.problems.formula import Formula
from tallyscope.engine.problems.graph import Graph
from tallyscope.engine.problems.instances import Matrix, Points, Preferences


@singledispatch
def smaller(instance: object) -> Iterator[Any]:
    return iter(())


def can_shrink(instance: object) -> bool:
    return smaller.dispatch(type(instance)) is not smaller.dispatch(object)


def _keeping(size: int, least: int = 1) -> Iterator[Array]:
    """What is left of so many things without each half, then each quarter, and so on down to each one."""
    cut = max(1, size // 2)
    while cut and size > least:
        for first in reversed(range(0, size, cut)):
            yield np.delete(np.arange(size), slice(first, first + cut))
        cut //= 2


@smaller.register
def _formulas(formula: Formula) -> Iterator[Formula]:
    clauses = list(formula.clauses.lists())
    if not formula.gates:  # a gate's clauses stand or fall together
        for kept in _keeping(len(clauses)):
            yield replace(formula, clauses=Rows.of(clauses[k] for k in kept), text=None)
        for kept in _keeping(len(formula.xors), least=0):
            yield replace(formula, xors=tuple(formula.xors[k] for k in kept), text=None)
    shown = np.sort(formula.shown or range(1, formula.size + 1))
    for kept in _keeping(len(shown)):
        for sign in (1, -1):
            yield _assigned(formula, clauses, {sign * int(number) for number in np.delete(shown, kept)})


def _assigned(formula: Formula, clauses: list[list[int]], settling: set[int]) -> Formula:
    """With the variables of `settling` given the values at which those literals settle a clause."""
    left = [number for number in range(1, formula.size + 1) if not {number, -number} & settling]
    new = {sign * number: sign * place for place, number in enumerate(left, 1) for sign in (1, -1)}
    return Formula.of(
        formula.form,
        len(left),
        ([new[each] for each in clause if each in new] for clause in clauses if settling.isdisjoint(clause)),
        xors=tuple(tuple(map(new.__getitem__, xor)) for xor in formula.xors if new.keys() >= set(xor)),
        names={new[number]: formula.name(number) for number in left},
        weights={new[literal]: weight for literal, weight in formula.weights.items() if literal in new},
        shown=formula.shown and tuple(new[number] for number in formula.shown if number in new),
        gates=formula.gates,
    )


@smaller.register
def _graphs(graph: Graph) -> Iterator[Graph]:
    for kept in _keeping(len(graph.vertices)):
        yield graph.on_vertices(kept)
    for kept in _keeping(len(graph.ends)):
        yield graph.keeping(kept)
    for tail, head in graph.ends.tolist():  # contractions, which keep cycles
        if tail != head:
            ends = np.where(graph.ends == head, tail, graph.ends)
            firsts = np.sort(
                np.unique(ends if graph.directed else np.sort(ends, axis=1), axis=0, return_index=True)[1]
            )
            merged = replace(graph, ends=ends).keeping(firsts[ends[firsts, 0] != ends[firsts, 1]])
            yield merged.on_vertices(np.delete(np.arange(len(graph.vertices)), head))


@smaller.register
def _matrices(matrix: Matrix) -> Iterator[Matrix]:
    square = matrix.entries.shape[0] == matrix.entries.shape[1]
    for kept in _keeping(len(matrix.entries)):
        entries = matrix.entries[np.ix_(kept, kept)] if square else matrix.entries[kept]
        yield replace(
            matrix, entries=entries, names=matrix.names and tuple(matrix.names[row] for row in kept)
        )


@smaller.register
def _points(points: Points) -> Iterator[Points]:
    return (replace(points, positions=points.positions[kept]) for kept in _keeping(len(points.positions)))


@smaller.register
def _preferences(people: Preferences) -> Iterator[Preferences]:
    def among(lists: Rows, owners: Array, others: Array) -> Rows:
        places = {int(person): place for place, person in enumerate(others)}
        return Rows.of(
            [places[each] for each in lists.row(owner).tolist() if each in places] for owner in owners
        )

    everyone = np.arange(len(people.first)), np.arange(len(people.second))
    together = (
        (kept, kept) for kept in _keeping(len(people.first)) if len(people.first) == len(people.second)
    )
    for first, second in (
        *together,
        *((kept, everyone[1]) for kept in _keeping(len(people.first))),
        *((everyone[0], kept) for kept in _keeping(len(people.second))),
    ):
        yield Preferences(
            tuple(people.first[person] for person in first),
            tuple(people.second[person] for person in second),
            among(people.first_lists, first, second),
            among(people.second_lists, second, first),
        )
