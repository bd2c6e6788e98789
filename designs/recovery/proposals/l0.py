"""Columns from exact readings, on whose value several rows agree.

This is the ℓ₀ decoding of Mendoza-Smith and Tanner. If the entries differ from each other, two rows
agree only where they hold the same entry and no other. Each entry that is taken out uncovers more.
"""

import numpy as np

from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals.scans import is_small
from expanders._support.jit import kernel
from expanders.graph import Floats, Ints

_MOST_ENTRIES = 2**28
_MOST_SWEEPS = 60
# A column's rows are compared in pairs, which takes longer than a scan beyond this degree.
_LOW_DEGREE = 32
# With fewer entries than this, the Lasso's few scans cost less than listing all the columns.
_MANY_ENTRIES = 32


def serves(design: Design) -> bool:
    return design.nnz <= _MOST_ENTRIES and not isinstance(design.columns([0]), np.ndarray)


def is_promising(contest: Contest) -> bool:
    """Whether many readings are exactly 0, and the others take many values."""
    question, design = contest.question, contest.question.design
    if question.sigma or is_small(design) or design.nnz > _LOW_DEGREE * design.shape[1]:
        return False
    y = question.readings.y[question.readings.usable]
    return bool((y == 0).mean() > 0.02 and np.unique(y).size > _MANY_ENTRIES)


def propose(contest: Contest) -> None:
    question, readings = contest.question, contest.question.readings
    blocks = list(question.design.blocks())
    # NaN agrees with nothing.
    residual = np.where(readings.usable, readings.y, np.nan)
    beta = np.zeros(question.design.shape[1])
    tolerance = readings.floor + 4 * float(np.median(question.float_errors))
    # Where values repeat, rows agree by chance. So the widest majorities go first.
    margin = 3
    for _ in range(_MOST_SWEEPS):
        changes = sum(
            _sweep(part.indptr, part.indices, part.data, residual, beta[first:], tolerance, margin)
            for first, part in blocks
        )
        question.tick()
        if (margin == 1 and not changes) or not (abs(residual) > tolerance).any():
            break
        if margin > 1 and changes <= np.count_nonzero(beta) / 4:
            margin -= 1
    found = np.flatnonzero(abs(beta) * question.design.max_column_norm > 4 * tolerance)
    contest.offer([], together=found[np.argsort(-abs(beta[found]))])


@kernel
def _sweep(
    starts: Ints,
    rows: Ints,
    values: Floats,
    residual: Floats,
    beta: Floats,
    tolerance: float,
    margin: int,
) -> int:
    """Give each column the value on which `margin` more of its rows agree than are 0."""
    changes = 0
    for j in range(starts.size - 1):
        first, last, zeros = np.uint64(starts[j]), np.uint64(starts[j + 1]), 0
        for entry in range(first, last):
            zeros += abs(residual[np.uint64(rows[entry])]) <= tolerance
        most, best = max(1, zeros + margin - 1), 0.0
        if zeros + most >= starts[j + 1] - starts[j]:
            continue
        for entry in range(first, last):
            own = residual[np.uint64(rows[entry])]
            if not abs(own) > tolerance:
                continue
            value, votes = own / values[entry], 0
            for other in range(entry, last):
                votes += abs(residual[np.uint64(rows[other])] - value * values[other]) <= tolerance
            if votes > most:
                most, best = votes, value
        if best:
            beta[j], changes = beta[j] + best, changes + 1
            for entry in range(first, last):
                residual[np.uint64(rows[entry])] -= best * values[entry]
    return changes
