"""A certain ceiling on a product of tables, and a proposal whose importance weights never pass it.

This is weighted mini-bucket elimination. Where summing a variable out would make too large a table, its
tables are split into k groups, and Hölder's inequality bounds Σ Π f by Π (Σ f^k)^(1/k). Each group gives
odds for the variable, and the proposal takes their mean. A mean is at least the geometric mean, which is
why no weight passes the ceiling. Time and memory follow the number of groups times the size allowed.
"""

import heapq
import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream

_WORK_A_TABLE, _WORK_AN_ENTRY = 4e-5, 4e-8


class _Table(NamedTuple):
    scope: tuple[int, ...]
    entries: Array  # an axis for each variable of the scope


class MiniBuckets:
    """`build` and `draw` yield the nominal seconds that they have just spent."""

    def __init__(self, problem: Problem, factors: Factors, largest_table: int):
        self._problem, self._factors, self._largest = problem, factors, largest_table
        self._sizes: list[int] = problem.sizes.tolist()
        self._own = problem.site_logs()
        self._steps: list[tuple[int, list[_Table]]] = []  # a variable, and each group's odds for it
        self.log_ceiling, self.entries, self.exact = 0.0, 0, True

    def build(self, most_entries: float) -> Generator[float, None, bool]:
        """Eliminate the variable with the fewest neighbours, again and again. False if memory runs short."""
        held: list[dict[int, _Table]] = [{} for _ in self._sizes]

        def hold(table: _Table) -> None:
            for variable in table.scope:
                held[variable][id(table)] = table
            if not table.scope:
                self.log_ceiling += float(table.entries)

        def crowd(variable: int) -> int:
            return len({other for table in held[variable].values() for other in table.scope})

        for table in self._tables():
            hold(table)
            yield _WORK_A_TABLE / 4
        queue = sorted((crowd(variable), variable) for variable in range(len(held)))
        while queue:
            _, variable = heapq.heappop(queue)
            # A key is brought up to date only when it comes first, so that a hub is seldom recounted.
            if queue and (now := crowd(variable)) > queue[0][0]:
                heapq.heappush(queue, (now, variable))
                continue
            tables, before = list(held[variable].values()), self.entries
            for table in tables:
                for other in table.scope:
                    del held[other][id(table)]
            groups = self._split(variable, tables)
            self.entries += sum(self._size(scope) for scope, _ in groups)
            if self.entries > most_entries:
                return False
            for message in self._eliminate(variable, groups):
                hold(message)
            yield _WORK_A_TABLE * (len(tables) + 2 * len(groups)) + _WORK_AN_ENTRY * (self.entries - before)
        return True

    def _tables(self) -> Iterator[_Table]:
        """The factors' log weights, with each variable that has only one value left put in."""
        factors, strides = self._factors, self._factors.strides.tolist()
        fixed, values = (np.isfinite(self._own).sum(axis=1) == 1).tolist(), self._own.argmax(axis=1)
        starts = factors.scopes.starts.tolist()
        for scope, first, offset in zip(factors.scopes.lists(), starts, factors.offsets, strict=False):
            steps = [stride * factors.logs.strides[0] for stride in strides[first : first + len(scope)]]
            logs = as_strided(factors.logs[offset:], [self._sizes[v] for v in scope], steps, writeable=False)
            kept = tuple(values[v] if fixed[v] else slice(None) for v in scope)
            yield _Table(tuple(v for v in scope if not fixed[v]), logs[kept])

    def _size(self, scope: set[int]) -> int:
        return math.prod(self._sizes[variable] for variable in scope)

    def _split(self, variable: int, tables: list[_Table]) -> list[tuple[set[int], list[_Table]]]:
        """Largest first, each table joins the group that it enlarges least, if any has room."""
        groups: list[tuple[set[int], list[_Table]]] = []
        for table in sorted(tables, key=lambda table: -len(table.scope)):
            roomy = [
                (scope, members)
                for scope, members in groups[-16:]
                if self._size(scope.union(table.scope)) <= max(self._largest, self._size(scope))
            ]
            if not roomy:
                groups += (roomy := [(set(), [])])
            scope, members = min(roomy, key=lambda group: len(set(table.scope) - group[0]))
            scope.update(table.scope)
            members.append(table)
        return groups or [({variable}, [])]

    def _eliminate(self, variable: int, groups: list[tuple[set[int], list[_Table]]]) -> Iterator[_Table]:
        power, size = len(groups), self._sizes[variable]
        self.exact &= power == 1
        scopes = [(variable, *sorted(scope - {variable})) for scope, _ in groups]
        products = [
            power * self._product(scope, group[1]).reshape(size, -1)
            for scope, group in zip(scopes, groups, strict=True)
        ]
        shifts = np.tile(self._own[variable, :size], (power, 1))
        if power > 1:
            # The bound is tightest where the groups agree on the variable. Shifts that cancel make them.
            margins = np.array([_normalised(logs, axis=1)[1] for logs in products])
            shifts += margins.mean(axis=0) - np.where(margins > -np.inf, margins, 0.0)
        odds = []
        for scope, logs, shift in zip(scopes, products, shifts, strict=True):
            chances, totals = _normalised(logs + shift[:, None], axis=0)
            chances[:, totals == -np.inf] = 1 / size  # the state will weigh nothing, whatever is drawn
            odds.append(_Table(scope[1:], chances))
            yield _Table(scope[1:], (totals / power).reshape([self._sizes[v] for v in scope[1:]]))
        self._steps.append((variable, odds))

    def _product(self, scope: tuple[int, ...], tables: list[_Table]) -> Array:
        logs = np.zeros([self._sizes[variable] for variable in scope])
        for table in tables:
            aligned = table.entries.transpose(np.argsort([scope.index(v) for v in table.scope]))
            logs += aligned.reshape([self._sizes[v] if v in table.scope else 1 for v in scope])
        return logs

    def draw(self, stream: Stream, number: int) -> Generator[float, None, tuple[Array, Array]]:
        """So many proposals, and their log importance weights."""
        generator, samples = stream.generator(), np.arange(number)
        values, logs = np.zeros((len(self._sizes), number), self._problem.dtype), np.zeros(number)
        for variable, odds in reversed(self._steps):
            chances = np.zeros((self._sizes[variable], number))
            for scope, table in odds:
                places = np.zeros(number, np.int32)
                for other in scope:
                    places *= self._sizes[other]
                    places += values[other]
                chances += table.take(places, axis=1)
            sums = chances.cumsum(axis=0)
            values[variable] = (sums[:-1] <= generator.random(number) * sums[-1]).sum(axis=0)
            logs -= np.log(chances[values[variable], samples] / sums[-1])
            reads = sum(len(scope) + 4 * len(table) for scope, table in odds)
            yield _WORK_A_TABLE + reads * (1e-6 + 1.5e-9 * number) + 2e-8 * chances.size
        return values.T, logs + self._problem.log_weight(values.T)


def _normalised(logs: Array, axis: int) -> tuple[Array, Array]:
    """Weights that add up to 1 along the axis, or are all 0, and the log of what they added up to."""
    tops = logs.max(axis=axis, keepdims=True)
    tops[tops == -np.inf] = 0.0
    weights = np.exp(logs - tops)
    totals = weights.sum(axis=axis, keepdims=True)
    weights /= np.maximum(totals, 1.0)
    return weights, (tops + log_of(totals)).squeeze(axis)
