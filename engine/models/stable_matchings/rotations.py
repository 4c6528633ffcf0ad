"""The rotations of a marriage problem: the smallest steps from one stable matching to the next.

By Irving and Leather, stable matchings correspond one to one with the closed sets of rotations, which hold
everything before each member. There are O(n²) rotations for n people a side, found in polynomial time from
the matching of Gale and Shapley. A set of rotations is an integer with one bit for each.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows

UNMATCHED = -1


@dataclass(frozen=True, eq=False)
class Side:
    """Lists of only those who list the person back. places[p, q] is q's place in p's list, or `absent`."""

    lists: list[list[int]]
    places: Array
    absent: int

    @classmethod
    def of(cls, lists: Rows, others: Rows) -> "Side":
        """One side's lists, without the choices that are not returned."""
        listed_back = np.zeros((lists.size, others.size), bool)
        listed_back[others.items, others.owners] = True
        kept = listed_back[lists.owners, lists.items]
        mutual = Rows.grouping(lists.owners[kept], lists.items[kept], lists.size)
        return cls(list(mutual.lists()), places_in(mutual, others.size), others.size)


def places_in(lists: Rows, others: int) -> Array:
    """People × (others + 1): each one's place from 0. Anyone unlisted, and nobody, come at `others`."""
    places = np.full((lists.size, others + 1), others, np.int32)
    places[lists.owners, lists.items] = np.arange(len(lists.items)) - lists.starts[lists.owners]
    return places


def deferred_acceptance(proposers: Side, receivers: Side) -> tuple[list[int], list[int]]:
    """Gale and Shapley's matching, the best for each proposer: their partners, and the receivers'."""
    partners, held = [UNMATCHED] * len(proposers.lists), [UNMATCHED] * len(receivers.lists)
    untried, free = list(map(iter, proposers.lists)), list(range(len(partners)))
    place = receivers.places.item
    while free:
        person = free.pop()
        partners[person] = next(
            (q for q in untried[person] if place(q, person) < place(q, held[q])), UNMATCHED
        )
        if (other := partners[person]) != UNMATCHED:
            free += [held[other]] if held[other] != UNMATCHED else []
            held[other] = person
    return partners, held


def members(rotations: int) -> Iterator[int]:
    """The numbers in a set of rotations, which is held as the bits of an integer."""
    while rotations:
        lowest = rotations & -rotations
        yield lowest.bit_length() - 1
        rotations ^= lowest


class Rotations:
    """Numbered so that each comes after all that it needs. People are those of the first side."""

    def __init__(self, first: Side, second: Side):
        best, held = deferred_acceptance(first, second)
        worst = deferred_acceptance(second, first)[1]
        self.partners = [[partner] for partner in best]  # each person's stable partners, best first
        self.moving = [0] * len(best)  # the rotations that take each person from one to the next
        self.people: list[list[int]] = []  # by rotation
        self.before: list[int] = []  # by rotation: itself and all that it needs
        self._first, self._second, self._held = first, second, held
        # By receiver and place: the rotation that gave them somebody better than that place.
        self._passed = np.full(second.places.shape, -1, np.int32)
        self._tried = [int(first.places[person, partner]) + 1 for person, partner in enumerate(best)]
        for person, last in enumerate(worst):
            while self.partners[person][-1] != last:
                self._eliminate(self._cycle_from(person))

    def _next_choice(self, person: int) -> int:
        """The best one left on the person's list who would rather have them."""
        place = self._second.places.item
        while True:
            other = self._first.lists[person][self._tried[person]]
            if place(other, person) < place(other, self._held[other]):
                return other
            self._tried[person] += 1

    def _cycle_from(self, person: int) -> dict[int, int]:
        """Each member of a rotation, with their next partner."""
        chain: dict[int, int] = {}
        while person not in chain:
            chain[person] = self._next_choice(person)
            person = self._held[chain[person]]
        return dict(list(chain.items())[list(chain).index(person) :])

    def _eliminate(self, cycle: dict[int, int]) -> None:
        rotation, places, needed = len(self.before), self._second.places, set()
        for person in cycle:
            since = self._first.places[person, self.partners[person][-1]] + 1
            skipped = np.array(self._first.lists[person][since : self._tried[person]], np.int64)
            needed.update(self._passed[skipped, places[skipped, person]].tolist())
            needed.add(self.moving[person].bit_length() - 1)
        before = 1 << rotation
        for earlier in needed - {-1}:
            before |= self.before[earlier]
        self.before.append(before)
        self.people.append(list(cycle))
        for person, other in cycle.items():
            self._passed[other, places[other, person] + 1 : places[other, self._held[other]]] = rotation
            self._held[other] = person
            self.partners[person].append(other)
            self.moving[person] |= 1 << rotation

    def needed_for(self, person: int, partner: int) -> int:
        """The fewest rotations that give the person this partner, if it is one of their stable ones."""
        steps = zip(self.partners[person][1:], members(self.moving[person]), strict=True)
        return next((self.before[rotation] for other, rotation in steps if other == partner), 0)

    def partner_after(self, person: int, rotations: int) -> int:
        """A person's partner once a closed set of rotations has been applied."""
        return self.partners[person][(self.moving[person] & rotations).bit_count()]
