"""What readings to expect from given samples, as tables in which the sampler looks up.

A positive sample has one of a grid of *loads*. A pool has a *level*: 0 if it holds no positive
sample, and otherwise 1 + the place of its total load on that grid. Yes/no readings have one load.
The whole batch is in one *condition*, which says how often pools are wrong and how far Ct values
scatter, and which is inferred along with the samples.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from designs.pooling.batch import Batch
from expanders.graph import Floats, Ints

LEVELS_PER_CYCLE = 4
# Loads are integers, so that a pool's total does not drift. This is the weakest.
UNIT_LOAD = 128
_WIDEST_RANGE = 40
# Loads span five decades or more, and reach beyond the pools' own, since weak samples hide.
_LEAST_RANGE = 17
_LEAST_MARGIN = 1.5

# The standard deviations, in cycles, that a batch's Ct values may have, with their prior chances.
_SCATTERS = {0.35: 0.15, 0.6: 0.25, 1.0: 0.35, 1.6: 0.2, 2.6: 0.05}
# The prior chance of a run in which many pools are missed, and of one with many contaminated.
_FAULTY_RUN = 0.005
_FAULTY_ERROR = 0.12
# The prior chances that a stated prevalence is right, is off by a small factor, or says nothing.
_STATED, _NEAR, _UNKNOWN = 0.95, 0.04, 0.01


class Condition(NamedTuple):
    chance: float
    missed: float
    """The chance that a pool with a positive sample reads negative."""
    contaminated: float
    """The chance that a pool reads a load that is not its own."""
    scatter: float


class Model(NamedTuple):
    log_likelihood: Floats
    """By condition, kind of reading, and level."""
    wrong: Floats
    """The chance that the pool is wrong, given the same three."""
    kinds: Ints
    """Each pool's kind of reading. Pools that read the same share their tables."""
    log_condition_prior: Floats
    log_odds: Floats
    """The prior log odds that a sample is positive, by how many others are."""
    loads: Ints
    suggested_loads: Ints
    """For each pool, the place of the load that would give its Ct alone, or −1."""
    scatters: Floats
    """For each condition."""
    stated_share: float
    """The prior chance that the stated prevalence and pool error both hold."""


def build_model(batch: Batch, prevalence: float | None, pool_error: float) -> Model:
    has_cts = batch.cts.size > 0
    conditions = _conditions(pool_error, has_cts)
    chance, missed, contaminated, scatter = np.array(conditions).T[:, :, None, None]
    count, samples = batch.pools.members.shape
    own_tables = np.where(has_cts & (batch.positives > 0), np.arange(count), -1)
    _, examples, kinds = np.unique(
        np.stack([batch.positives, batch.negatives, own_tables]),
        axis=1,
        return_index=True,
        return_inverse=True,
    )
    positives, negatives = batch.positives[examples, None], batch.negatives[examples, None]

    fit = np.ones((1, 1, 1))
    loads, suggested = np.array([UNIT_LOAD]), np.full(count, -1)
    if has_cts:
        cts = _ct_grid(batch.cts)
        loads = np.rint(UNIT_LOAD * 2 ** (cts[0] - cts)).astype(np.int64)
        suggested[batch.ct_pools] = np.abs(batch.cts[:, None] - cts).argmin(axis=1)
        fit = _ct_fit(batch, kinds, cts, scatter.ravel())

    # Half of the errors befall all replicates of a pool. The other half are a stray positive
    # replicate, or a load so near the limit of detection that each replicate is a toss of a coin.
    half_missed, half_contaminated = missed / 2, contaminated / 2
    as_clean = half_contaminated**positives * (1 - half_contaminated) ** negatives
    as_borderline = 0.5 ** (positives + negatives)
    as_loaded = (1 - missed) * (negatives == 0) + missed * as_borderline
    if_empty = (1 - half_contaminated) * as_clean + half_contaminated * as_loaded
    stray_ct = contaminated * has_cts * (positives > 0)
    sound = (1 - half_missed - stray_ct) * as_loaded * fit
    if_loaded = sound + half_missed * as_clean + stray_ct * as_loaded

    # A reading is right if every replicate agrees with the pool's content, and its Ct fits.
    empty_wrong = np.broadcast_to(positives > 0, if_empty.shape)
    loaded_wrong = np.where(negatives > 0, 1, (positives > 0) * (1 - sound / if_loaded))
    return Model(
        log_likelihood=np.log(np.concatenate([if_empty, if_loaded], axis=2)),
        wrong=np.concatenate([empty_wrong, loaded_wrong], axis=2),
        kinds=kinds.ravel().astype(np.int64),
        log_condition_prior=np.log(chance.ravel()),
        log_odds=np.diff(_log_prior(samples, prevalence)),
        loads=loads,
        suggested_loads=suggested,
        scatters=scatter.ravel().copy(),
        stated_share=(1 - 2 * _FAULTY_RUN) * (1 if prevalence is None else _STATED),
    )


def _conditions(error: float, has_cts: bool) -> list[Condition]:
    """The likeliest condition comes first."""
    often = max(_FAULTY_ERROR, 2.5 * error)
    runs = [
        (1 - 2 * _FAULTY_RUN, error, error),
        (_FAULTY_RUN, often, error),
        (_FAULTY_RUN, error, often),
    ]
    conditions = [
        Condition(chance * share, missed, contaminated, scatter)
        for chance, missed, contaminated in runs
        for scatter, share in (_SCATTERS if has_cts else {1.0: 1.0}).items()
    ]
    return sorted(conditions, key=lambda condition: -condition.chance)


def _ct_grid(cts: Floats) -> Floats:
    """The Ct of each load, weakest first. It moves with the readings, so an offset is harmless."""
    margin = max(_LEAST_MARGIN, (_LEAST_RANGE - np.ptp(cts)) / 2)
    weakest, width = cts.max() + margin, min(np.ptp(cts) + 2 * margin, _WIDEST_RANGE)
    return np.asarray(weakest - np.arange(int(width * LEVELS_PER_CYCLE)) / LEVELS_PER_CYCLE)


def _ct_fit(batch: Batch, kinds: Ints, cts: Floats, scatters: Floats) -> Floats:
    """The density of a pool's Ct at each level, relative to that of a Ct from anywhere on the grid.

    Replicates share their pool's scatter, so their densities are averaged and not multiplied.
    """
    distinct, of_condition = np.unique(scatters, return_inverse=True)
    spread = distinct[:, None]
    errors = (batch.cts[:, None, None] - cts) / spread
    densities = np.exp(-np.minimum(errors**2 / 2, 100)) / (spread * np.sqrt(2 * np.pi))
    weights = cts.size / LEVELS_PER_CYCLE / batch.positives[batch.ct_pools]
    fit = np.ones((kinds.max() + 1, distinct.size, cts.size))
    fit[kinds[batch.ct_pools]] = 0
    np.add.at(fit, kinds[batch.ct_pools], weights[:, None, None] * densities)
    return np.ascontiguousarray(fit.transpose(1, 0, 2)[of_condition])


def _log_prior(samples: int, prevalence: float | None) -> Floats:
    """The log of the prior chance of any one set of 0, 1, … `samples` positives."""
    count = np.arange(samples + 1)

    def with_beta_rate(a: float, b: float) -> Floats:
        return np.asarray(special.betaln(a + count, b + samples - count) - special.betaln(a, b))

    unknown = with_beta_rate(0.5, 2)
    if prevalence is None:
        return unknown
    stated = count * np.log(prevalence) + (samples - count) * np.log1p(-prevalence)
    near = with_beta_rate(2, (1 - prevalence) / prevalence)
    parts = np.log([[_STATED], [_NEAR], [_UNKNOWN]]) + np.stack([stated, near, unknown])
    return np.asarray(np.logaddexp.reduce(parts))
