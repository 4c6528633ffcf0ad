"""The inner loop of the CNF compiler: branch, propagate, split into components, and remember each.

All its state is in arrays, so that it can stop after bounded work, or for more room, and go on.
A literal's code is 2 × variable + value. A component is known by a 96-bit sum of random keys for
its variables and its shortened clauses; two of 10^8 share one with chance below 10^-13.
"""

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel

FALSE, TRUE = -1, -2  # results that are no node
DONE, PAUSED, FULL = range(3)
# Registers.
DEPTH, TRAIL, SETTLED, STAMP, PENDING, HELD, NODES, ARCS, ITEMS, REMEMBERED, RESULT, WORK = range(12)
# A component: its span of `order`, its key, and the variable to branch on. A frame adds its progress.
FIRST, LAST, KEY, CHECK, VARIABLE, PHASE, TRAIL_MARK, PENDING_MARK, HELD_MARK, SECOND_ARC, ALIVE = range(11)
# Columns of the tables of clauses and variables.
SATISFIED, OPEN, SEEN, LENGTH = range(4)
SCORE, SEEN_AT, COUNTED = range(3)
_NOT_COUNTED = 1 << 50


@inline
def slot_of(memory: Array, key: int, check: int) -> int:
    """Where a component is remembered, or the free slot where it would be.

    A row holds the key, then the upper half of the check over the result + 3.
    """
    mask = len(memory) - 1
    slot = key & mask
    while memory[slot, 1] and (memory[slot, 0] != key or (memory[slot, 1] ^ check) >> 32):
        slot = (slot + 1) & mask
    return slot


@kernel
def rehash(old: Array, new: Array) -> None:
    for row in range(len(old)):
        if old[row, 1]:
            slot = slot_of(new, old[row, 0], old[row, 1])
            for column in range(2):
                new[slot, column] = old[row, column]


@inline
def _propagate(
    starts: Array,
    codes: Array,
    use_starts: Array,
    uses: Array,
    clauses: Array,
    truth: Array,
    trail: Array,
    at: Array,
) -> bool:
    consistent = True
    while consistent and at[SETTLED] < at[TRAIL]:
        code = trail[at[SETTLED]]
        at[SETTLED] += 1
        at[WORK] += (use_starts[(code | 1) + 1] - use_starts[code & ~1]) // 4
        for use in range(use_starts[code], use_starts[code + 1]):
            clauses[uses[use], SATISFIED] += 1
        for use in range(use_starts[code ^ 1], use_starts[(code ^ 1) + 1]):
            clause = uses[use]
            clauses[clause, OPEN] -= 1
            if clauses[clause, OPEN] <= 1 and not clauses[clause, SATISFIED]:
                last = -1
                for item in range(starts[clause], starts[clause + 1]):
                    last = last if truth[codes[item] ^ 1] else codes[item]
                if last < 0:
                    consistent = False
                elif not truth[last]:
                    truth[last] = 1
                    trail[at[TRAIL]] = last
                    at[TRAIL] += 1
    return consistent


@inline
def _undo(
    use_starts: Array, uses: Array, clauses: Array, truth: Array, trail: Array, at: Array, mark: int
) -> None:
    for place in range(mark, at[TRAIL]):
        code = trail[place]
        truth[code] = 0
        if place < at[SETTLED]:
            for use in range(use_starts[code], use_starts[code + 1]):
                clauses[uses[use], SATISFIED] -= 1
            for use in range(use_starts[code ^ 1], use_starts[(code ^ 1) + 1]):
                clauses[uses[use], OPEN] += 1
    at[TRAIL] = at[SETTLED] = mark


@inline
def _gather(
    starts: Array,
    codes: Array,
    use_starts: Array,
    uses: Array,
    keys: Array,
    clauses: Array,
    variables: Array,
    truth: Array,
    found: Array,
    first: int,
    stamp: int,
) -> tuple[int, int, int, int]:
    """Grow the component of found[first], scoring its variables: (its end, its key, its check, the work)."""
    last, place, key, check, work = first + 1, first, 0, 0, 0
    while place < last:
        variable = found[place]
        place += 1
        key += keys[variable, 0]
        check += keys[variable, 1]
        score = 0
        for use in range(use_starts[2 * variable], use_starts[2 * variable + 2]):
            clause = uses[use]
            work += 1
            if clauses[clause, SATISFIED]:
                continue
            score += 3 if clauses[clause, OPEN] == 2 else 2
            if clauses[clause, SEEN] == stamp:
                continue
            clauses[clause, SEEN] = stamp
            if clauses[clause, OPEN] < clauses[clause, LENGTH]:
                key += keys[len(variables) + clause, 0]
                check += keys[len(variables) + clause, 1]
            for item in range(starts[clause], starts[clause + 1]):
                other = codes[item] >> 1
                fresh = (truth[codes[item] ^ 1] == 0) & (variables[other, SEEN_AT] != stamp)
                variables[other, SEEN_AT] = stamp
                found[last] = other
                last += fresh
                work += 1
        variables[variable, SCORE] = score
    return last, key, check, work


@kernel
def search(
    starts: Array,
    codes: Array,
    use_starts: Array,
    uses: Array,
    keys: Array,
    leaf_of: Array,
    leaves: int,
    priorities: Array,
    clauses: Array,
    variables: Array,
    truth: Array,
    trail: Array,
    order: Array,
    found: Array,
    frames: Array,
    pending: Array,
    at: Array,
    held: Array,
    memory: Array,
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    work_limit: int,
) -> int:
    """Frame 0 is the whole formula, whose unit clauses are on the trail. Node v leaves variable v free."""
    while True:
        if at[WORK] >= work_limit:
            return PAUSED
        if (
            at[HELD] + 2 * len(order) + 2 > len(held)
            or at[ITEMS] + at[HELD] > len(items)
            or at[NODES] + 2 > len(arc_starts)
            or at[ARCS] + 3 > len(item_starts)
            or 4 * at[REMEMBERED] > 3 * len(memory)
        ):
            return FULL
        frame = frames[at[DEPTH]]
        phase, is_root = frame[PHASE], at[DEPTH] == 0
        value = phase >> 1
        counted = is_root or variables[frame[VARIABLE], COUNTED]
        arc_start = frame[SECOND_ARC] if value else frame[HELD_MARK]

        if phase & 1:  # a branch is under way
            if at[RESULT] >= 0:
                held[at[HELD]] = at[RESULT]
                at[HELD] += 1
            if at[RESULT] != FALSE and at[PENDING] > frame[PENDING_MARK]:
                at[PENDING] -= 1
                at[DEPTH] += 1
                child = frames[at[DEPTH]]
                for column in range(PHASE):
                    child[column] = pending[at[PENDING], column]
                child[PHASE] = child[ALIVE] = 0
                child[TRAIL_MARK], child[PENDING_MARK], child[HELD_MARK] = at[TRAIL], at[PENDING], at[HELD]
                continue
            if at[RESULT] == FALSE:
                at[HELD], at[PENDING] = arc_start, frame[PENDING_MARK]
            else:
                frame[ALIVE] |= 1 << value
            _undo(use_starts, uses, clauses, truth, trail, at, frame[TRAIL_MARK])
            if not value:
                frame[SECOND_ARC] = at[HELD]
            # Where nothing is counted, one solution is enough.
            frame[PHASE] = 4 if is_root or (frame[ALIVE] and not counted) else phase + 1

        elif phase < 4:  # start a branch
            frame[PHASE] += 1
            at[RESULT] = FALSE
            if not is_root:
                truth[2 * frame[VARIABLE] + value] = 1
                trail[at[TRAIL]] = 2 * frame[VARIABLE] + value
                at[TRAIL] += 1
            at[WORK] += 40
            if not _propagate(starts, codes, use_starts, uses, clauses, truth, trail, at):
                continue
            at[RESULT] = TRUE
            for place in range(frame[TRAIL_MARK], at[TRAIL]):
                held[at[HELD]] = leaf_of[trail[place]]
                at[HELD] += leaf_of[trail[place]] >= 0
            at[STAMP] += 1
            first = frame[FIRST]
            for place in range(frame[FIRST], frame[LAST]):
                seed = order[place]
                if truth[2 * seed] or truth[2 * seed + 1] or variables[seed, SEEN_AT] == at[STAMP]:
                    continue
                variables[seed, SEEN_AT], found[first] = at[STAMP], seed
                last, key, check, work = _gather(
                    starts, codes, use_starts, uses, keys, clauses, variables, truth, found, first, at[STAMP]
                )
                at[WORK] += work
                if last == first + 1:
                    known = leaves + seed if variables[seed, COUNTED] else TRUE
                else:
                    known = (memory[slot_of(memory, key, check), 1] & 0xFFFFFFFF) - 3
                if known == FALSE:
                    at[RESULT] = FALSE
                    break
                if known >= 0:
                    held[at[HELD]] = known
                    at[HELD] += 1
                elif known != TRUE:
                    best, best_score = seed, -2 * _NOT_COUNTED
                    for member in range(first, last):
                        variable = found[member]
                        score = 16 * variables[variable, SCORE] + priorities[variable]
                        score -= 0 if variables[variable, COUNTED] else _NOT_COUNTED
                        if score > best_score or (score == best_score and variable < best):
                            best, best_score = variable, score
                    entry = pending[at[PENDING]]
                    entry[FIRST], entry[LAST], entry[KEY], entry[CHECK], entry[VARIABLE] = (
                        first,
                        last,
                        key,
                        check,
                        best,
                    )
                    at[PENDING] += 1
                first = last
            if at[RESULT] != FALSE:  # components take their places in `order`, the assigned variables after
                for place in range(frame[FIRST], first):
                    order[place] = found[place]
                for place in range(frame[TRAIL_MARK], at[TRAIL]):
                    order[first + place - frame[TRAIL_MARK]] = trail[place] >> 1

        else:  # both branches are done
            at[RESULT] = TRUE if frame[ALIVE] else FALSE
            if is_root or (frame[ALIVE] and counted):
                for branch in range(2):
                    if frame[ALIVE] >> branch & 1:
                        begin = frame[SECOND_ARC] if branch else frame[HELD_MARK]
                        for place in range(begin, at[HELD] if branch else frame[SECOND_ARC]):
                            items[at[ITEMS]] = held[place]
                            at[ITEMS] += 1
                        at[ARCS] += 1
                        item_starts[at[ARCS]] = at[ITEMS]
                at[RESULT] = leaves + at[NODES]
                at[NODES] += 1
                arc_starts[at[NODES]] = at[ARCS]
            if is_root:
                return DONE
            at[HELD] = frame[HELD_MARK]
            slot = slot_of(memory, frame[KEY], frame[CHECK])
            memory[slot, 0], memory[slot, 1] = frame[KEY], (frame[CHECK] >> 32 << 32) + at[RESULT] + 3
            at[REMEMBERED] += 1
            at[DEPTH] -= 1
