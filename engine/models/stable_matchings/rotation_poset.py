"""Stable matchings as a circuit, by deciding one rotation after another.

A node is a connected set of undecided rotations. Its variables are the people whom they move.

It is exact, and exponential in the number of rotations at worst, since the count is #P-complete.
"""

import numpy as np

from tallyscope.engine.core.arrays import Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.circuit import Circuit, CircuitReference
from tallyscope.engine.exact.listing import Listing
from tallyscope.engine.models.stable_matchings.rotations import members
from tallyscope.engine.models.stable_matchings.stable_matchings import StableMatchings

_METHOD = "the rotation poset"
_MOST_TO_LIST = 2000
_Arc = tuple[list[int], list[int]]  # its leaves, and the sets of rotations that it leaves undecided


@route("few rotations", rank=34)
def list_by_rotations(problem: Problem, budget: Budget) -> Reference | None:
    """Random lists have few stable matchings but wide tables, so a list answers far sooner than a circuit."""
    if not isinstance(problem, StableMatchings):
        return None
    rotations, people, closed = problem.rotations, range(len(problem.variables)), [0]
    for rotation, before in enumerate(rotations.before):
        budget.spend(1e-7 * len(closed))
        closed += [made | before for made in closed if before & ~made == 1 << rotation]
        if len(closed) > _MOST_TO_LIST:
            return None
    states = np.empty((len(closed), len(people)), problem.dtype)
    for state, made in zip(states, closed, strict=True):
        budget.spend(2e-7 * len(people))
        state[:] = [rotations.partner_after(person, made) for person in people]
    return Listing(problem, states, _METHOD, np.where(problem.obeys_pins(states), 0.0, -np.inf))


@route("rotations", rank=35)
def compile_rotations(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference: the closed sets of the rotation poset."""
    if not isinstance(problem, StableMatchings):
        return None
    return CircuitReference(problem, _Compiler(problem, budget).circuit(), _METHOD, budget)


class _Compiler:
    def __init__(self, problem: StableMatchings, budget: Budget):
        self._rotations, self._width, self._budget = problem.rotations, problem.width, budget
        self._before = self._rotations.before
        self._after = [0] * len(self._before)
        for rotation, before in enumerate(self._before):
            budget.spend(3e-7 * before.bit_count())
            for earlier in members(before):
                self._after[earlier] |= 1 << rotation

    def circuit(self) -> Circuit:
        rotations = self._rotations
        people = len(rotations.partners)
        settled = [self._leaf(person, 0) for person in range(people) if not rotations.moving[person]]
        # The empty set stands for the root.
        waiting: dict[int, list[_Arc]] = {0: [(settled, self._parts((1 << len(self._before)) - 1))]}
        stack, items = [0], dict[int, int]()
        arcs: list[list[int]] = []
        degrees: list[int] = []
        size = 0
        while stack:
            undecided = stack[-1]
            if undecided in items:
                stack.pop()
            elif undecided not in waiting:
                waiting[undecided] = self._branch(undecided)
            elif missing := [part for _, parts in waiting[undecided] for part in parts if part not in items]:
                stack += missing
            else:
                own = [leaves + [items[part] for part in parts] for leaves, parts in waiting.pop(undecided)]
                items[undecided] = people * self._width + len(degrees)
                arcs += own
                degrees.append(len(own))
                size += 400 + len(self._before) // 8 + 50 * sum(map(len, own))
                require_memory(size)
        rows = Rows.of(arcs)
        starts = offsets(degrees).astype(np.int32), rows.starts.astype(np.int32)
        return Circuit(*starts, rows.items, np.empty(0), people)

    def _leaf(self, person: int, done: int) -> int:
        return person * self._width + self._rotations.partner_after(person, done) % self._width

    def _branch(self, undecided: int) -> list[_Arc]:
        """Leave out the most central rotation and all after it, or make it and all before it."""
        self._budget.spend(2e-5 + 3e-6 * undecided.bit_count())
        pivot = max(
            members(undecided),
            key=lambda r: (
                (self._before[r] & undecided).bit_count() * (self._after[r] & undecided).bit_count()
            ),
        )
        return [
            self._decide(undecided, self._after[pivot], made=False),
            self._decide(undecided, self._before[pivot], made=True),
        ]

    def _decide(self, undecided: int, chosen: int, made: bool) -> _Arc:
        rotations, rest, leaves = self._rotations, undecided & ~chosen, []
        for person in {person for r in members(undecided & chosen) for person in rotations.people[r]}:
            if not rotations.moving[person] & rest:
                # Their undecided rotations are consecutive, and every earlier one has been made.
                own = rotations.moving[person] & undecided
                earlier = (own & -own) - 1
                leaves.append(self._leaf(person, earlier | own if made else earlier))
        return leaves, self._parts(rest)

    def _parts(self, undecided: int) -> list[int]:
        """The sets that can be decided independently."""
        parts = []
        while undecided:
            part, fresh = 0, undecided & -undecided
            while fresh:
                part |= fresh
                reached = 0
                for rotation in members(fresh):
                    reached |= self._before[rotation] | self._after[rotation]
                fresh = reached & undecided & ~part
            parts.append(part)
            undecided ^= part
        return parts
