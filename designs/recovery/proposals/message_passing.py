"""Columns from belief propagation, which needs about a quarter fewer rows than the ℓ₁ norm."""

from collections.abc import Iterator
from math import log

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from designs.design import Design, from_graph
from designs.guarantees.transition import gaussian_transition
from designs.recovery.fit.contest import Contest
from designs.recovery.fit.pool import is_few
from designs.recovery.proposals.beliefs import Beliefs
from designs.recovery.proposals.scans import is_small
from designs.recovery.question import Question
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints

# The grid resolves entries down to this share of its largest value. A scale is the last if it
# resolves that share of the loud readings.
_FINEST, _MOST_VISIBLE = 1 / 6, 0.85
_MOST_SCALES = 6
# After so many rounds, up to as many more follow while the likely columns grow in number.
_ROUNDS = 12
_UPDATES_A_ROUND = 4
# For each sign, so many columns are followed, and so many more for each entry.
_FOLLOWED, _FOLLOWED_AN_ENTRY = 900, 10
# Up to this many times the rows at which the ℓ₁ norm starts to succeed, it is slow or unsure.
_CROWDED = 1.3
_MOST_ENTRIES_A_ROW = 3


def serves(design: Design) -> bool:
    return design.pattern is not None and design.can_scan


def is_promising(contest: Contest) -> bool:
    """Whether the entries are many or crowd the rows, and yet leave some rows without signal."""
    count = _count_within_reach(contest.question)
    return not is_few(contest.question.design, count) or _crowd_the_rows(contest.question, count)


def goes_first(question: Question) -> bool:
    """Whether entries of about one size crowd the rows, so that greedy pursuit would stall."""
    count = _count_within_reach(question)
    return (
        _crowd_the_rows(question, count) and _scale(question, _centred(question))[1] > _MOST_VISIBLE
    )


def _count_within_reach(question: Question) -> int:
    """About how many entries there are, or 0 if messages would be of no use."""
    design, (n, p) = question.design, question.design.shape
    if not serves(design) or is_small(design) or (question.s is None and question.sigma is None):
        return 0
    count = _entry_count(question, _centred(question))
    return count if count * design.nnz / p < _MOST_ENTRIES_A_ROW * n else 0


def _crowd_the_rows(question: Question, count: int) -> bool:
    n, p = question.design.shape
    return count > 0 and n < _CROWDED * gaussian_transition(p, count)


def propose(contest: Contest) -> None:
    """The grid of values spans about one decade. So the largest entries are taken out first."""
    question, design, y = contest.question, contest.question.design, _centred(contest.question)
    count, usable, rest = _entry_count(question, y), question.readings.usable, y
    found: Ints = np.empty(0, np.int64)
    for scales_left in reversed(range(_MOST_SCALES)):
        largest, visible = _scale(question, rest)
        if not largest:
            break
        is_last = visible > _MOST_VISIBLE or not scales_left
        noise = max((question.sigma or 0) / largest, (1 - visible) * _FINEST)
        entries = count if is_last else max(1, round(count * visible))
        beliefs = Beliefs(
            design, rest / largest, noise, usable, entries, question.nonnegative and not found.size
        )
        for ranked, sure in _rounds(question, beliefs, entries):
            if 2 * sure > entries and not is_last:
                break
            if 2 * (sure + found.size) > entries and is_last:
                together = np.append(found, ranked[: 3 * count // 2 - found.size])
                contest.offer(ranked[: 10 * count], together)
                if contest.explained:
                    return
        if is_last:
            break
        found = np.union1d(found, ranked[:sure])
        matrix = sparse.diags_array(1.0 * usable) @ design.columns(found)
        rest = y - matrix @ lsqr(matrix, y, atol=1e-10, btol=1e-10)[0]


def _scale(question: Question, y: Floats) -> tuple[float, float]:
    """The largest likely entry, and the share of loud readings that a grid up to it resolves."""
    # Without sigma, the quietest readings are taken for noise.
    noise = np.quantile(abs(y), 0.1) * 3 if question.sigma is None else question.sigma
    loud = abs(y[abs(y) > 3 * noise + question.readings.floor])
    if not loud.size:
        return 0.0, 1.0
    # Most loud readings hold a single entry.
    largest = float(np.quantile(loud, 0.8))
    return largest, float((loud > _FINEST * largest).mean())


def _rounds(question: Question, beliefs: Beliefs, count: int) -> Iterator[tuple[Ints, int]]:
    """After each round, the followed columns from the likeliest down, and how many are likely."""
    design, size = question.design, _FOLLOWED + _FOLLOWED_AN_ENTRY * count
    # A stepwise search can mend a rough guess at a few entries, but not at many.
    likely = 0.5 if is_few(design, count) else 0.9
    counts: list[int] = []
    for turn in range(2 * _ROUNDS):
        beliefs.follow(np.concatenate([_most_voted(design, v, size) for v in beliefs.votes()]))
        for _ in range(_UPDATES_A_ROUND):
            chances = beliefs.update()
            question.tick()
        counts.append(int((chances > likely).sum()))
        yield beliefs.pool[np.argsort(-chances)], counts[-1]
        if turn + 1 >= _ROUNDS and counts[-1] <= max(counts[:-2]):
            return


def _most_voted(design: Design, votes: Floats, count: int) -> Ints:
    """The columns with the largest sums of the votes of their slots."""
    assert design.pattern is not None
    negative, positive = votes[::2], votes[1::2]
    if design.graph:
        own = positive if design.scale > 0 else negative
        return Problem(from_graph(design.graph), own, True).scan(own - own.min(), count).columns
    sums = design.pattern.correlate(positive + negative)
    sums += design.correlate((positive - negative) / design.scale)
    return np.argpartition(-sums, min(count, sums.size - 1))[:count]


def _centred(question: Question) -> Floats:
    """The readings less their commonest value, which is the background."""
    y, usable = question.readings.y, question.readings.usable
    ordered = np.sort(y[usable])
    if question.background is False or ordered.size < 8:
        return y
    span = ordered.size // 6
    first = (ordered[span:] - ordered[:-span]).argmin()
    densest = ordered[first : first + span + 1]
    # Entries of one size make further peaks. Of several peaks, one at 0 is the likeliest.
    if 2 * (abs(ordered) <= np.ptp(densest) / 2 + question.readings.floor).sum() > span:
        return y
    return np.asarray((y - densest.mean()) * usable)


def _entry_count(question: Question, y: Floats) -> int:
    """The number of entries that would leave so many rows without signal, or s if that is near."""
    s, sigma, readings, (n, p) = (
        question.s,
        question.sigma,
        question.readings,
        question.design.shape,
    )
    if s and sigma is None:
        return s
    quiet = (abs(y[readings.usable]) <= 2.5 * (sigma or 0) + readings.floor).mean()
    # Entries of opposite signs cancel in some rows, which makes the count a little low.
    count = round(-1.2 * log(max(quiet, 0.01)) * n * p / question.design.nnz)
    return max(1, min(p // 2, s if s and s < 1.5 * count else count))
