"""The search of `greedy`, in integers alone so that every platform gets the same graph.

A `rule` of 1 or more is the overlap allowed. At 0 there may also be no cycle of length 6, at −1
none of length 8, and so on.
"""

import numpy as np

from expanders._support.jit import inlined, kernel
from expanders.constructions.greedy_growth import Growth
from expanders.graph import Ints

# A call returns after this much work, so that Ctrl-C is heard. It does not affect the graph.
_WORK_A_CALL = 2**27
# A sweep clears about so many counts in the time that it takes to visit one.
_CLEARED_A_VISIT = 64


@inlined
def _insert(rows: Ints, row: int) -> None:
    rows[row >> 6] |= np.int64(1) << (row & 63)


@inlined
def _remove(rows: Ints, row: int) -> None:
    rows[row >> 6] &= ~(np.int64(1) << (row & 63))


@kernel
def _lightest(classes: Ints, rows: Ints, start: int) -> int:
    """One of `rows` in the first class that has any, looking on from bit `start`; or −1."""
    first = (start >> 6) % rows.size
    for weight in range(len(classes)):
        for step in range(first, first + rows.size):
            word = step - rows.size if step >= rows.size else step
            common = classes[weight, word] & rows[word]
            if common:
                while not (common >> (start & 63)) & 1:
                    start += 1
                return int(64 * word + (start & 63))
    return -1


@kernel
def _remove_ball(growth: Growth, centre: int, radius: int, rows: Ints, queue: Ints) -> int:
    """Remove the rows within `radius` columns of `centre`, and return the work."""
    table, members, weights = growth.table, growth.members, growth.weights
    reached = np.zeros_like(rows)
    _insert(reached, centre)
    queue[0], head, tail, work = centre, 0, 1, 0
    for _ in range(radius):
        frontier, head = range(head, tail), tail
        for place in frontier:
            for member in range(weights[queue[place]]):
                work += table.shape[1]
                for edge in range(table.shape[1]):
                    row = table[members[queue[place], member], edge]
                    if not (reached[row >> 6] >> (row & 63)) & 1:
                        _insert(reached, row)
                        queue[tail], tail = row, tail + 1
    rows &= ~reached
    return work


@kernel
def _count_hits(growth: Growth, row: int, step: int, overlap: int, rows: Ints) -> int:
    """Take `row` (step 1) and remove the rows of columns now at `overlap`, or give it back (−1).

    Return the work.
    """
    table, hits, work = growth.table, growth.hits, int(growth.weights[row])
    members = growth.members[row]
    for place in range(growth.weights[row]):
        column = np.uint64(members[place])
        hits[column] = count = np.int64(hits[column]) + step
        if step > 0 and count == overlap:
            for edge in range(table.shape[1]):
                _remove(rows, table[column, edge])
            work += table.shape[1]
    return work


@kernel
def _can_finish(growth: Growth, column: int) -> bool:
    """Whether, after this column, those left can bring every weight into range (Gale–Ryser)."""
    (p, degree), heaviest = growth.table.shape, len(growth.by_weight) - 1
    left = p - column - 1
    if left >= heaviest:
        return True
    room = heaviest - growth.weights
    room[growth.table[column]] -= 1
    return bool(room.max() - 2 <= left and np.minimum(room, left).sum() >= left * degree)


@kernel
def _search(growth: Growth, column: int, rule: int, spare: int, credit: int) -> int:
    """Fill table[column] depth first, and return the credit left, which is negative on failure.

    Only `spare` more edges may go to rows that have reached the least weight allowed.
    """
    chosen, weights, mates = growth.table[column], growth.weights, growth.mates
    degree, heaviest, words = chosen.size, len(growth.by_weight) - 1, mates.shape[1]
    low, high = weights.min(), min(weights.max() + 1, heaviest)
    # At each depth: the rows still open, and the part of them that closes no cycle of length 4.
    rows, far = np.full((degree + 1, words), -1), np.full((degree + 1, words), -1)
    queue = np.empty(weights.size if rule < 1 else 0, np.int64)
    counts_hits = 1 < rule < degree
    depth, state = 0, column + growth.attempt * len(growth.table)
    # With the overlap at the degree, the lightest rows always serve, whatever the credit.
    while (credit >= 0 or rule >= degree) and depth >= 0:
        if depth == degree and _can_finish(growth, column):
            break
        state = (state * 48271 + 11) % (2**31 - 1)
        classes = growth.by_weight[low : high if spare else heaviest - 2]
        credit -= 4 * words + 32
        row = -1
        if depth < degree:
            row = _lightest(classes, far[depth], state) if counts_hits else -1
            row = _lightest(classes, rows[depth], state) if row < 0 else row
        if row < 0:
            depth -= 1
            if depth >= 0:
                spare += weights[chosen[depth]] >= heaviest - 2
                if counts_hits:
                    credit -= _count_hits(growth, chosen[depth], -1, rule, rows[depth])
            continue
        _remove(rows[depth], row)
        _remove(far[depth], row)
        chosen[depth], depth = row, depth + 1
        spare -= weights[row] >= heaviest - 2
        rows[depth] = rows[depth - 1]
        if rule < 1:
            credit -= _remove_ball(growth, row, 2 - rule, rows[depth], queue)
        elif counts_hits:
            credit -= _count_hits(growth, row, 1, rule, rows[depth])
        for word in range(words):
            far[depth, word] = far[depth - 1, word] & rows[depth, word] & ~mates[row, word]
        if rule == 1:
            rows[depth] = far[depth]
    if counts_hits and column < _CLEARED_A_VISIT * degree * low:
        growth.hits[:column] = 0
    elif counts_hits:
        for place in range(depth):
            _count_hits(growth, chosen[place], -1, rule, rows[0])
    return max(credit, 0) if depth == degree and _can_finish(growth, column) else -1


@kernel
def grow(
    growth: Growth, column: int, rule: int, credit: int, income: int, most_saved: int
) -> tuple[int, int]:
    """Add some columns. Return the next one, and the credit, which is negative if it failed."""
    table, members, weights, by_weight, mates = growth[:5]
    least = len(by_weight) - 3
    spare = table.size - np.maximum(weights, least).sum()
    work = 0
    while column < len(table) and work < _WORK_A_CALL:
        granted = min(credit + income, most_saved)
        credit = _search(growth, column, rule, spare, granted)
        if credit < 0:
            break
        table[column].sort()
        for row in table[column]:
            spare -= weights[row] >= least
            members[row, weights[row]] = column
            _remove(by_weight[weights[row]], row)
            weights[row] += 1
            _insert(by_weight[weights[row]], row)
            for mate in table[column]:
                _insert(mates[row], mate)
        column, work = column + 1, work + granted - credit
    return column, credit
