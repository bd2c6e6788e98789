"""What readings to expect from given samples, as tables in which the sampler looks up.

A positive sample has a *load*: a place on a grid of amounts, and whether it is weak. Yes/no
readings have one place. Whether a pool amplifies depends on its *strength*, which counts its weak
samples. Its Ct depends on its *level*: 0 if it holds no positive sample, and otherwise 1 + the
place of its total amount. The whole batch is in one *condition*, which says how often pools are
wrong and how far Ct values scatter, and which is inferred along with the samples.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from designs.pooling.batch import Batch
from designs.pooling.settings import WEAK_MISS, Assumptions
from expanders.graph import Floats, Ints

_LEVELS_PER_CYCLE = 4
# Amounts are integers, so that a pool's total does not drift. This is the least.
_UNIT_AMOUNT = 128
_WIDEST_RANGE = 40
# Loads span five decades or more, and reach beyond the pools' own, since weak samples hide.
_LEAST_RANGE = 17
_LEAST_MARGIN = 1.5
# A weak sample adds 1 to a pool's strength. Any other positive adds this, which is never missed.
_FULL_STRENGTH = 4
# So many of the latest Ct values may be strays, which say nothing of the limit of detection.
_LATE_STRAYS = 2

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


class PoolModel(NamedTuple):
    """Load 2k is place k, and 2k + 1 the same for a weak sample. Load −1 is a negative sample's."""

    log_amplification: Floats
    """The log likelihood of which replicates amplified, by condition, pattern and strength."""
    patterns: Ints
    """Each pool's pattern. Pools with as many positive and negative replicates share one."""
    log_ct_fit: Floats
    """The log likelihood of a pool's Ct, by condition, row and level."""
    ct_rows: Ints
    """Each pool's row there, or −1 if it has no Ct."""
    suggested_places: Ints
    """For each pool, the place that would give its Ct alone, or −1."""
    log_condition_prior: Floats
    scatters: Floats
    stray_chances: Floats
    """For each condition, the chance that a Ct is arbitrary."""
    log_odds: Floats
    """The prior log odds that a sample is positive, by how many others are."""
    load_prior: Floats
    amounts: Ints
    strengths: Ints
    weak: float
    weak_places: Ints
    """The places that a weak sample may have, all as likely. The lowest stands for several."""
    stated_share: float
    """The prior chance that the stated prevalence and pool error both hold."""
    levels_per_cycle: int = _LEVELS_PER_CYCLE


def build_model(batch: Batch, assumptions: Assumptions) -> PoolModel:
    prevalence, pool_error, weak = assumptions
    cts, (count, samples) = batch.cts, batch.pools.members.shape
    chance, missed, contaminated, scatter = np.array(_conditions(pool_error, cts.size > 0)).T.copy()
    keys = batch.positives * (batch.negatives.max() + 1) + batch.negatives
    _, examples, patterns = np.unique(keys, return_index=True, return_inverse=True)
    amplification = _amplification(
        batch.positives[examples, None],
        batch.negatives[examples, None],
        _routine_replicates(batch),
        missed[:, None, None],
        contaminated[:, None, None],
    )

    grid, fit = np.zeros(1), np.ones((chance.size, 0, 2))
    weak_places: Ints = np.zeros(1, np.int64)
    ct_rows, suggested = np.full((2, count), -1)
    if cts.size:
        grid = _ct_grid(cts)
        weak_places = _weak_places(cts, grid, weak)
        ct_rows[batch.positives > 0] = np.arange(np.count_nonzero(batch.positives))
        suggested[batch.ct_pools] = np.abs(cts[:, None] - grid).argmin(axis=1)
        stray = contaminated[:, None, None]
        fit = stray + (1 - stray) * _ct_fit(batch, ct_rows, grid, scatter)

    load_prior = np.zeros((grid.size, 2))
    load_prior[:, 0] = (1 - weak) / grid.size
    np.add.at(load_prior[:, 1], weak_places, weak / weak_places.size)
    amounts = np.rint(_UNIT_AMOUNT * 2 ** (grid[0] - grid)).astype(np.int64)
    return PoolModel(
        log_amplification=np.log(amplification),
        patterns=patterns.astype(np.int64),
        log_ct_fit=np.log(fit),
        ct_rows=ct_rows,
        suggested_places=suggested,
        log_condition_prior=np.log(chance),
        scatters=scatter,
        stray_chances=contaminated,
        log_odds=_log_odds(samples, prevalence),
        load_prior=load_prior.ravel(),
        amounts=np.append(amounts.repeat(2), 0),
        strengths=np.append(np.tile([_FULL_STRENGTH, 1], grid.size), 0),
        weak=weak,
        weak_places=weak_places,
        stated_share=(1 - 2 * _FAULTY_RUN) * (1 if prevalence is None else _STATED),
    )


def odds_after_rereading(batch: Batch, assumptions: Assumptions, times: int) -> Floats:
    """For each pool that never amplified, how so many more negative readings scale a sample's odds.

    This is for a sample with no other negative pool. Any other gains more.
    """
    negatives, error = batch.negatives[:, None], np.array(assumptions.pool_error)

    def likelihood_ratio(negatives: Ints) -> Floats:
        table = _amplification(0 * negatives, negatives, _routine_replicates(batch), error, error)
        mixed = assumptions.weak * table[:, 1] + (1 - assumptions.weak) * table[:, _FULL_STRENGTH]
        return np.asarray(mixed / table[:, 0])

    return likelihood_ratio(negatives + times) / likelihood_ratio(negatives)


def _routine_replicates(batch: Batch) -> int:
    """How often the lab reads one tube. Pools that amplified show it, since none is read again."""
    counts = np.sort(batch.replicates[batch.positives > 0])
    return int(counts[counts.size // 2]) if counts.size else 1


def _amplification(
    positives: Ints, negatives: Ints, routine: int, missed: Floats, contaminated: Floats
) -> Floats:
    """The chance of these replicates at each strength, along the last axis."""
    # Negative readings beyond the routine ones are from fresh tubes, which share no fault.
    tubes = np.where(positives > 0, 1, np.maximum(negatives / routine, 1))
    in_tube = negatives / tubes
    replicates = positives + in_tube
    # A tube may lack a weak sample altogether, so its replicates lower that chance no further.
    miss = np.append(WEAK_MISS ** np.arange(1, _FULL_STRENGTH), 0)
    lost = miss ** np.sign(replicates)
    shown = (1 - miss) ** positives * miss**in_tube / (1 - miss ** np.maximum(replicates, 1))
    as_sound = np.where(positives > 0, (1 - lost) * shown, lost)

    # Half of the errors befall all replicates of a tube. The other half are a stray positive
    # replicate, or a reaction so poor that each replicate is a toss of a coin.
    half_missed, half_contaminated = missed / 2, contaminated / 2
    as_clean = half_contaminated**positives * (1 - half_contaminated) ** in_tube
    as_loaded = (1 - missed) * as_sound + missed * 0.5**replicates
    if_empty = (1 - half_contaminated) * as_clean + half_contaminated * as_loaded[..., -1:]
    if_loaded = (1 - half_missed) * as_loaded + half_missed * as_clean
    return np.asarray(np.maximum(np.concatenate([if_empty, if_loaded], axis=-1) ** tubes, 1e-300))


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
    """The Ct of each place, latest first. It moves with the readings, so an offset is harmless."""
    margin = max(_LEAST_MARGIN, (_LEAST_RANGE - np.ptp(cts)) / 2)
    weakest, width = cts.max() + margin, min(np.ptp(cts) + 2 * margin, _WIDEST_RANGE)
    return np.asarray(weakest - np.arange(int(width * _LEVELS_PER_CYCLE)) / _LEVELS_PER_CYCLE)


def _weak_places(cts: Floats, grid: Floats, weak: float) -> Ints:
    """The places about as late as the latest pools, or later.

    Weak samples lie at the limit of detection, which may be anywhere below the loads that are seen:
    up to twice the grid's margin. A sample below the grid hides as well as one at its end.
    """
    latest = np.sort(cts)[max(cts.size - 1 - _LATE_STRAYS, 0)]
    band = weak * grid.size / _LEVELS_PER_CYCLE + 1
    below = int((grid[0] - cts.max()) * _LEVELS_PER_CYCLE)
    return np.arange(-below, (grid >= latest - band).sum(), dtype=np.int64).clip(0)


def _ct_fit(batch: Batch, rows: Ints, grid: Floats, scatters: Floats) -> Floats:
    """The density of a pool's Ct at each level, relative to that of a Ct from anywhere on the grid.

    Replicates share their pool's scatter, so their densities are averaged and not multiplied.
    """
    distinct, of_condition = np.unique(scatters, return_inverse=True)
    spread = distinct[:, None]
    errors = (batch.cts[:, None, None] - grid) / spread
    densities = np.exp(-np.minimum(errors**2 / 2, 100)) / (spread * np.sqrt(2 * np.pi))
    weights = grid.size / _LEVELS_PER_CYCLE / batch.positives[batch.ct_pools]
    fit = np.zeros((rows.max() + 1, distinct.size, 1 + grid.size))
    fit[..., 0] = 1
    np.add.at(fit[..., 1:], rows[batch.ct_pools], weights[:, None, None] * densities)
    return np.ascontiguousarray(fit.transpose(1, 0, 2)[of_condition])


@lru_cache(maxsize=4)
def _log_odds(samples: int, prevalence: float | None) -> Floats:
    return np.diff(_log_prior(samples, prevalence))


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
