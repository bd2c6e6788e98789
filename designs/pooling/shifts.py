"""Readings that are one well early or late: their chance, and an order of pools to show them."""

from bisect import bisect_left
from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from designs.pooling.batch import Batch, Pools
from designs.pooling.model import build_model
from designs.pooling.posterior import Sampler
from designs.pooling.settings import Assumptions
from designs.simulation.seeds import stream
from expanders.graph import Ints, Mask

STEPS = (-1, 1)
"""The moves that mend readings which are one well late, and one well early."""
PRIOR = 0.005
"""The prior chance of each. With less, more shifted batches pass; with more, retests grow."""
_NEGLIGIBLE = 1e-4
# A shift brings in the reading of a well that holds no pool: a blank, or at times a control.
_OUTSIDER_AMPLIFIES = 0.1
# The lengths of the runs that estimate a likelihood. The longer ones are only for close cases.
_SWEEPS = (24, 160, 640)
# A run of T sweeps seldom missed the log likelihood of a far longer run by more than this number,
# times the positive pools, over √T.
_EVIDENCE_ERROR = 4

# If a random order makes up to so many samples mistakable, `telling_order` was seen to leave at
# most 1% of all samples so.
_MENDABLE_SAMPLES = 6
_MOST_ORDERS, _ORDERING_WORK = 1000, 30_000_000
# Each pool in which a shifted sample differs from another makes that one about so much less likely.
_ODDS_OF_A_POOL = 20.0


class Shift(NamedTuple):
    step: int
    chance: float
    sampler: Sampler
    """For the readings, once they are moved by `step`."""


def likely_shifts(
    batch: Batch, assumptions: Assumptions, as_it_stands: Sampler, positives: float
) -> list[Shift]:
    """Weigh the moved readings against those given, and keep the moves that have some chance.

    `positives` is the expected number of them if no well is shifted.
    """
    rivals = {}
    for step in STEPS if batch.positives.any() else ():
        moved = batch.shifted(step)
        rivals[step] = Sampler(moved, build_model(moved, assumptions))
    rate, log_odds = (positives + 1) / (batch.pools.members.shape[1] + 2), {}
    for sweeps in _SWEEPS:
        if not rivals:
            return []
        own = as_it_stands.log_evidence(rate, sweeps) + np.log(1 - 2 * PRIOR)
        log_odds = {
            step: rival.log_evidence(rate, sweeps) + _log_prior(batch, step) - own
            for step, rival in rivals.items()
        }
        error = _EVIDENCE_ERROR * np.count_nonzero(batch.positives) / np.sqrt(sweeps)
        least = np.log(_NEGLIGIBLE) - (error if sweeps < _SWEEPS[-1] else 0)
        rivals = {step: rival for step, rival in rivals.items() if log_odds[step] > least}
    chances = special.softmax([0, *(log_odds[step] for step in rivals)])[1:]
    return [
        Shift(step, float(chance), rival)
        for (step, rival), chance in zip(rivals.items(), chances, strict=True)
    ]


def _log_prior(batch: Batch, step: int) -> float:
    """The log chance of a shift, and of the reading that then belongs to no pool."""
    outsider = batch.values[-1 if step > 0 else 0]
    if np.isnan(outsider).all():
        return log(PRIOR)
    return log(PRIOR * (_OUTSIDER_AMPLIFIES if (outsider > 0).any() else 1 - _OUTSIDER_AMPLIFIES))


def mistakable_samples(pools: Pools, step: int) -> Mask:
    """Whether each sample's pools, moved by `step`, are exactly those of another sample."""
    keys = stream("rows").integers(2**39, size=pools.of_row.size)
    # Sums of random keys tell sets of rows apart, and stay exact in floating point.
    own, moved = (
        np.bincount(pools.of_row, rows) @ pools.members for rows in (keys, np.roll(keys, -step))
    )
    return np.asarray(np.isin(moved, own) & (moved != own))


def pools_to_show_a_shift(samples: int, degree: int) -> int:
    """With so many pools, `telling_order` can keep nearly every shifted sample off the others.

    In a random order, a shifted sample lands on another with the chance samples/C(pools, degree).
    That must be 1%, or else so small that swaps can mend the few samples which do.
    """
    patterns = samples * min(max(samples / _MENDABLE_SAMPLES, 6), 100)
    return bisect_left(range(samples), patterns, key=lambda pools: comb(pools, degree))


def telling_order(members: sparse.csc_array) -> Ints:
    """An order of the pools in which no sample, moved by one well, looks much like any sample.

    A random order is nearly as good for a large design. Swaps of two pools then improve it.
    """
    rows, rng = sparse.csr_array(members, dtype=np.int8), stream("order of pools")

    def likeness(order: Ints) -> float:
        shared = rows[order].T @ rows[np.roll(order, 1)]
        return float(np.polynomial.polynomial.polyval(_ODDS_OF_A_POOL, np.bincount(shared.data)))

    order, least = rng.permutation(rows.shape[0]), np.inf
    pairs = int((np.diff(rows.indptr).astype(np.int64) ** 2).sum())
    for _ in range(min(_MOST_ORDERS, _ORDERING_WORK // pairs)):
        tried, swapped = order.copy(), rng.integers(order.size, size=2)
        tried[swapped] = order[swapped[::-1]]
        if (score := likeness(tried)) <= least:
            order, least = tried, score
    return order
