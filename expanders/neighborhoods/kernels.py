"""The compiled searches. Each call does a bounded amount of work and reports how much."""

from typing import Any, NamedTuple

import numpy as np

from expanders._support.jit import inlined, kernel
from expanders.graph import Ints

# A column's gain is the number of its rows that the current set covers. Members are offset by
# -MEMBER, so they are never candidates, and gains fit 16 bits for any degree below it.
MEMBER = 2**14
RUNNING, FINISHED, FOUND = 0, 1, 2
_SCAN_CHUNK = 64


class Lists(NamedTuple):
    """Column j has the rows table[j], and row i the ascending columns[starts[i]:starts[i + 1]]."""

    table: Ints
    starts: Ints
    columns: Ints


@kernel
def row_lists(table: Ints, n: int) -> tuple[Ints, Ints]:
    starts = np.zeros(n + 2, np.int64)
    for row in table.ravel():
        starts[row + 2] += 1
    for place in range(n):
        starts[place + 2] += starts[place + 1]
    columns = np.empty(table.size, np.uint32)
    for column in range(len(table)):
        for row in table[column]:
            columns[starts[row + 1]] = column
            starts[row + 1] += 1
    return starts[:-1], columns


@kernel
def closest_later(lists: Lists, start: int, stop: int, counts: Ints) -> tuple[int, int, int]:
    """(shared rows, j, k), the most for any start ≤ j < stop and k > j.

    `counts` has a zero for each column. The narrower its type, the more of it stays in the cache.
    """
    table, starts, columns = lists
    firsts = np.empty(table.shape[1], np.int64)
    best: tuple[Any, Any, Any] = 0, 0, 1
    for column in range(start, stop):
        visited = 0
        for place, row in enumerate(table[column]):
            firsts[place] = _entry_after(columns, starts[row], starts[row + 1], column)
            visited += starts[row + 1] - firsts[place]
            for entry in range(np.uint64(firsts[place]), np.uint64(starts[row + 1])):
                counts[columns[entry]] += 1
        if visited * _SCAN_CHUNK > len(table) - column:
            # Reading all later counts in order is vectorised, and beats a second visit.
            later, most = counts[column + 1 :], counts[column]
            for offset in range(later.size):
                most = max(most, later[offset])
            if most <= best[0]:
                for offset in range(later.size):
                    later[offset] = 0
                continue
        for place, row in enumerate(table[column]):
            for entry in range(starts[row + 1] - 1, firsts[place] - 1, -1):
                other = columns[np.uint64(entry)]
                if counts[other] > best[0]:
                    best = np.int64(counts[other]), column, np.int64(other)
                counts[other] = 0
    return best


@inlined
def _entry_after(columns: Ints, low: int, high: int, column: int) -> int:
    """The first of the ascending entries from low to high that is above `column`."""
    while low < high:
        middle = (low + high) // 2
        if columns[middle] <= column:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _shift_gains(starts: Ints, columns: Ints, row: int, change: int, gains: Ints) -> int:
    """Add `change` to the gain of every column in `row`, and return the largest result."""
    top = 0
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        gain = gains[columns[entry]] + change
        gains[columns[entry]] = gain
        top = max(top, gain)
    return top


@inlined
def _next_with_gain(gains: Ints, start: int, need: int) -> int:
    """The first column from `start` on whose gain is at least `need`, or len(gains)."""
    least = np.int16(need)
    while start < gains.size:
        chunk = start - start % _SCAN_CHUNK
        hits = np.int16(0)
        for offset in range(_SCAN_CHUNK):
            hits = np.int16(hits | np.int16(gains[np.uint64(chunk + offset)] >= least))
        if hits:
            for column in range(start, chunk + _SCAN_CHUNK):
                if gains[np.uint64(column)] >= least:
                    return column
        start = chunk + _SCAN_CHUNK
    return gains.size


@kernel
def _empty_gains(p: int) -> Ints:
    gains = np.zeros(p + -p % _SCAN_CHUNK, np.int16)
    for padding in range(p, gains.size):
        gains[padding] = -MEMBER
    return gains


@kernel
def tabu_walk(lists: Lists, best: Ints, steps: int, seed: int) -> None:
    """Grow a set greedily from best[0], then swap columns, leaving the worst set seen in `best`."""
    table, starts, columns = lists
    p, size = len(table), best.size
    gains, cover = _empty_gains(p), np.zeros(starts.size, np.int32)
    members, free_at = np.empty(size + 1, np.int64), np.zeros(p, np.int32)
    count, collisions, record, state = 0, 0, -1, np.uint64(seed)
    for step in range(size + steps):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        draw = int(np.int64(state >> np.uint64(33)))
        column = best[0] if step == 0 else -1
        if column < 0:
            top, ties = -1, 0
            other = _next_with_gain(gains, 0, 0)
            while other < p:
                if free_at[other] <= step:
                    ties = ties + 1 if gains[other] == top else 1
                    top = gains[other]
                    if (draw + other * other) % ties == 0:
                        column = other
                other = _next_with_gain(gains, other + 1, max(0, top + (ties >= 32)))
            if column < 0:
                continue
        collisions += gains[column]
        gains[column] -= MEMBER
        members[count] = column
        count += 1
        for row in table[column]:
            cover[row] += 1
            if cover[row] == 1:
                _shift_gains(starts, columns, row, 1, gains)
        if count > size:
            place, least = 0, table.shape[1] + 1
            for turn in range(size):
                shared = 0
                for row in table[members[(turn + draw) % size]]:
                    shared += cover[row] > 1
                if shared < least:
                    place, least = (turn + draw) % size, shared
            leaving, members[place] = members[place], column
            count, collisions = size, collisions - least
            gains[leaving] += MEMBER
            free_at[leaving] = step + 4 + (draw >> 8) % 12
            for row in table[leaving]:
                cover[row] -= 1
                if cover[row] == 0:
                    _shift_gains(starts, columns, row, -1, gains)
        if count == size and collisions > record:
            record = collisions
            for i in range(size):
                best[i] = members[i]


@kernel
def ordered_search(
    lists: Lists,
    thresholds: Ints,
    transitive: bool,
    lane: int,
    lanes: int,
    path: Ints,
    quota: int,
) -> tuple[int, int]:
    """Look for len(path) columns whose first i have thresholds[i] collisions, for every i.

    Each column must be the least shared of its prefix. Ties go to the later column, unless the
    graph is transitive: then the first column is 0 and any tie is accepted. A lane takes the sets
    whose first two columns add up to it. `path` is where the search stands: the prefix, the next
    column to try, then -1. Returns (state, work); after FOUND, `path` is the set.
    """
    table, starts, columns = lists
    (p, degree), size = table.shape, path.size
    gains, cover = _empty_gains(p), np.zeros(starts.size, np.int32)
    owner = np.zeros(starts.size, np.int32)  # The depth at which a covered row was first covered.
    shared, collisions = np.zeros((size + 1, size), np.int64), np.zeros(size + 1, np.int64)
    resumed = 0
    while resumed + 1 < size and path[resumed + 1] >= 0:
        resumed += 1
    depth, work, cursor = 0, 0, path[0]
    while True:
        replaying = depth < resumed
        if work >= quota and not replaying:
            path[depth] = cursor
            for later in range(depth + 1, size):
                path[later] = -1
            return RUNNING, work
        need = max(0, thresholds[depth + 1] - collisions[depth])
        column = cursor if replaying else _next_with_gain(gains, cursor, min(need, degree + 1))
        work += 12 + (column - cursor) // 16
        if column >= p or (transitive and depth == 0 and column > 0):
            if depth == 0:
                return FINISHED, work
            depth, resumed = depth - 1, 0
            column, cursor = path[depth], path[depth] + 1
        else:
            cursor, gain = column + 1, int(np.int64(gains[column]))
            if depth == 1 and (path[0] + column) % lanes != lane:
                continue
            for i in range(depth):
                shared[depth + 1, i] = shared[depth, i]
            shared[depth + 1, depth] = gain
            for edge in range(degree):
                row = table[column, edge]
                shared[depth + 1, owner[row]] += cover[row] == 1
            work += degree + depth
            ordered, next_need, lacking = True, 0, 0
            if depth + 1 < size:
                next_need = thresholds[depth + 2] - collisions[depth] - gain
            for i in range(depth):
                count = shared[depth + 1, i]
                ordered &= count > gain or (count == gain and (transitive or path[i] < column))
                lacking += max(0, next_need - count)
            if not ordered:
                continue
            path[depth] = column
            if depth + 1 == size:
                return FOUND, work
            # The next column must lift every member to its own gain, one member with each row.
            # A larger gain does not help: it adds one row, and as much to what each one lacks.
            lacking += max(0, next_need - gain)
            if lacking > max(next_need, 0) and not replaying:
                continue
            gains[column] -= MEMBER
            top = 0
            for edge in range(degree):
                row = table[column, edge]
                cover[row] += 1
                if cover[row] == 1:
                    owner[row] = depth
                    top = max(top, _shift_gains(starts, columns, row, 1, gains))
                    work += starts[row + 1] - starts[row]
            # If this column has to be lifted, the next one is in its new rows.
            if replaying or next_need <= gain or top >= next_need:
                collisions[depth + 1] = collisions[depth] + gain
                depth += 1
                cursor = path[depth] if replaying else 0
                continue
        gains[column] += MEMBER
        for edge in range(degree):
            row = table[column, edge]
            cover[row] -= 1
            if cover[row] == 0:
                owner[row] = 0
                _shift_gains(starts, columns, row, -1, gains)
