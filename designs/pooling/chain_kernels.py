"""One Markov chain over which samples are positive, their loads, and the batch's condition.

Three moves keep the posterior: a Gibbs step on one sample, a change of a positive's load, and a
swap of a positive for a sample that shares a pool with it. The swap carries the chain between rival
explanations: one sample for its twin directly, and one for two by way of a Gibbs step.
"""

from math import exp, inf, log, log2
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from expanders._support.jit import Function, kernel
from expanders.graph import Floats, Ints

# A proposed load lies within this many places of one that a pool suggests, or of the present one.
_REACH = 4
_NEGATIVE = -1
# Odds are cut off at this logarithm, so that sums of them stay finite.
_CERTAIN = 600.0


class Tables(NamedTuple):
    """The model, as in `designs.pooling.model.Model`, and the design."""

    log_likelihood: Floats
    wrong: Floats
    kinds: Ints
    log_condition_prior: Floats
    log_odds: Floats
    loads: Ints
    suggested_loads: Ints
    levels_per_cycle: int
    pool_starts: Ints
    pools: Ints
    """pools[pool_starts[j] : pool_starts[j + 1]] are the pools of sample j."""


class Schedule(NamedTuple):
    """Which samples a sweep visits. Samples of tier t are visited in one sweep of 4**t."""

    tiers: Ints
    order: Ints
    """The samples, by rising tier."""
    ends: Ints
    """order[: ends[t]] are those of tier t or below."""
    member_starts: Ints
    members: Ints
    """From member_starts[i] on stand the samples of pool i, by rising tier."""
    member_counts: Ints
    """member_counts[t, i] of them are of tier t or below."""
    sweeps_per_record: int


class _State(NamedTuple):
    load_of: Ints
    """For each sample, the place of its load, or _NEGATIVE."""
    positives: Ints
    """The positive samples stand first, in any order."""
    place_in_positives: Ints
    totals: Ints
    levels: Ints


class _Offers(NamedTuple):
    """For each negative sample, a load that it might have, and the evidence for that."""

    amounts: Ints
    evidence: Floats
    ratios: Floats
    """Of the likelihoods with and without the sample."""
    ratios_without: Floats
    """The same, once one of the positives is taken out."""
    shifts: Floats


def _step(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


@_step
def _below(limit: int, rng: Generator) -> int:
    return int(rng.random() * limit)


@_step
def _degree(tables: Tables, sample: int) -> int:
    return int(tables.pool_starts[sample + 1] - tables.pool_starts[sample])


@_step
def _level(tables: Tables, total: int) -> int:
    if total == 0 or tables.loads.size == 1:
        return min(total, 1)
    cycles = log2(total / tables.loads[0])
    return int(min(int(tables.levels_per_cycle * cycles + 1.5), tables.loads.size))


@_step
def _fit(tables: Tables, condition: int, pool: int, total: int) -> float:
    return float(tables.log_likelihood[condition, tables.kinds[pool], _level(tables, total)])


@_step
def _gain(tables: Tables, state: _State, condition: int, sample: int, change: int) -> float:
    """How the log likelihood would change if the sample's load did."""
    gain = 0.0
    for edge in range(tables.pool_starts[sample], tables.pool_starts[sample + 1]):
        pool = tables.pools[edge]
        gain += _fit(tables, condition, pool, state.totals[pool] + change)
        gain -= tables.log_likelihood[condition, tables.kinds[pool], state.levels[pool]]
    return gain


@_step
def _add(tables: Tables, state: _State, sample: int, change: int) -> None:
    for edge in range(tables.pool_starts[sample], tables.pool_starts[sample + 1]):
        pool = tables.pools[edge]
        state.totals[pool] += change
        state.levels[pool] = _level(tables, state.totals[pool])


@_step
def _window_start(tables: Tables, pool: int) -> int:
    last = tables.loads.size - 1 - 2 * _REACH
    return int(min(max(tables.suggested_loads[pool] - _REACH, 0), last))


@_step
def _propose_load(tables: Tables, sample: int, rng: Generator) -> int:
    """Any load, or about half of the time one near the Ct of one of the sample's pools."""
    if tables.loads.size == 1:
        return 0
    pick = _below(2 * _degree(tables, sample) + 1, rng)
    if pick < _degree(tables, sample):
        pool = tables.pools[tables.pool_starts[sample] + pick]
        if tables.suggested_loads[pool] >= 0:
            return _window_start(tables, pool) + _below(2 * _REACH + 1, rng)
    return _below(tables.loads.size, rng)


@_step
def _proposal_excess(tables: Tables, sample: int, load: int) -> float:
    """How much likelier `_propose_load` makes this load than the prior does."""
    if tables.loads.size == 1:
        return 1.0
    excess = _degree(tables, sample) + 1.0
    for edge in range(tables.pool_starts[sample], tables.pool_starts[sample + 1]):
        if tables.suggested_loads[tables.pools[edge]] < 0:
            excess += 1
        elif 0 <= load - _window_start(tables, tables.pools[edge]) <= 2 * _REACH:
            excess += tables.loads.size / (2 * _REACH + 1)
    return excess / (2 * _degree(tables, sample) + 1)


@_step
def _gibbs_step(
    tables: Tables,
    state: _State,
    condition: int,
    power: float,
    count: int,
    sample: int,
    rng: Generator,
) -> int:
    """Draw whether the sample is positive, and return the new count of positives."""
    was_positive = state.load_of[sample] != _NEGATIVE
    load = state.load_of[sample] if was_positive else _propose_load(tables, sample, rng)
    sign = -1 if was_positive else 1
    evidence = sign * power * _gain(tables, state, condition, sample, sign * tables.loads[load])
    against = exp(min(-evidence - tables.log_odds[count - was_positive], _CERTAIN))
    if (rng.random() * (1 + _proposal_excess(tables, sample, load) * against) < 1) == was_positive:
        return count
    _add(tables, state, sample, sign * tables.loads[load])
    if was_positive:
        last, place = state.positives[count - 1], state.place_in_positives[sample]
        state.positives[place], state.place_in_positives[last] = last, place
    else:
        state.positives[count], state.place_in_positives[sample] = sample, count
    state.load_of[sample] = _NEGATIVE if was_positive else load
    return count + sign


@_step
def _change_load(
    tables: Tables, state: _State, condition: int, power: float, sample: int, rng: Generator
) -> None:
    load = state.load_of[sample] + _below(2 * _REACH + 1, rng) - _REACH
    if rng.random() < 0.25:
        load = _below(tables.loads.size, rng)
    if 0 <= load < tables.loads.size:
        change = tables.loads[load] - tables.loads[state.load_of[sample]]
        if log(1 - rng.random()) < power * _gain(tables, state, condition, sample, change):
            _add(tables, state, sample, change)
            state.load_of[sample] = load


@_step
def _swap(
    tables: Tables,
    state: _State,
    condition: int,
    power: float,
    sample: int,
    rival: int,
    rng: Generator,
) -> None:
    amount, slot = tables.loads[state.load_of[sample]], state.place_in_positives[sample]
    evidence = _gain(tables, state, condition, sample, -amount)
    _add(tables, state, sample, -amount)
    evidence += _gain(tables, state, condition, rival, amount)
    # The way back picks a shared pool from among the rival's, which may be more or fewer.
    ratio = exp(min(power * evidence, _CERTAIN)) * _degree(tables, sample) / _degree(tables, rival)
    if rng.random() < ratio:
        state.load_of[rival], state.load_of[sample] = state.load_of[sample], _NEGATIVE
        state.positives[slot], state.place_in_positives[rival] = rival, slot
    _add(tables, state, state.positives[slot], amount)


@_step
def _draw_condition(tables: Tables, state: _State, rng: Generator) -> int:
    """With Gumbel noise added, the largest log weight is a draw in proportion to the weights."""
    drawn, largest = 0, -inf
    for condition in range(tables.log_condition_prior.size):
        weight = tables.log_condition_prior[condition] - log(1e-300 - log(1 - rng.random()))
        for pool in range(tables.kinds.size):
            weight += tables.log_likelihood[condition, tables.kinds[pool], state.levels[pool]]
        if weight > largest:
            drawn, largest = condition, weight
    return drawn


@_step
def _record_family(ratios: Floats, log_odds: float, sums: Floats) -> None:
    total = exp(-log_odds)
    for sample in range(sums.size):
        total += ratios[sample]
    for sample in range(sums.size):
        sums[sample] += ratios[sample] * (1 / total)


@_step
def _record_positives(
    tables: Tables,
    schedule: Schedule,
    state: _State,
    condition: int,
    power: float,
    count: int,
    offers: _Offers,
    sums: Floats,
    rng: Generator,
) -> None:
    """Add an unbiased estimate of each sample's chance, which sees rivals without a visit to them.

    Call a set R of samples, with all sets R + j, a family. The chance of j is the sum of P(R + j)
    over all R, or of P(family of R) times the share of R + j in it. The present set S is in the
    family of S and of each S − a, so the sum of j's shares in those has that chance as its mean.
    Counting visits would give 0 for most rare rivals, and just those would then be cleared.
    """
    for sample in range(sums.size):
        offers.ratios[sample] = 0
        if state.load_of[sample] == _NEGATIVE:
            load = _propose_load(tables, sample, rng)
            offers.amounts[sample] = tables.loads[load]
            evidence = power * _gain(tables, state, condition, sample, tables.loads[load])
            offers.evidence[sample] = evidence - log(_proposal_excess(tables, sample, load))
            offers.ratios[sample] = exp(min(offers.evidence[sample], _CERTAIN))
    if count < sums.size:
        _record_family(offers.ratios, tables.log_odds[count], sums)

    for slot in range(count):
        sample, evidence = state.positives[slot], 0.0
        for other in range(sums.size):
            offers.ratios_without[other], offers.shifts[other] = offers.ratios[other], 0
        for edge in range(tables.pool_starts[sample], tables.pool_starts[sample + 1]):
            pool = tables.pools[edge]
            total = state.totals[pool]
            rest = total - tables.loads[state.load_of[sample]]
            if rest and tables.loads.size == 1:
                continue
            loss = _fit(tables, condition, pool, total) - _fit(tables, condition, pool, rest)
            evidence += power * loss
            for place in range(schedule.member_counts[-1, pool]):
                other = schedule.members[schedule.member_starts[pool] + place]
                if state.load_of[other] == _NEGATIVE:
                    shift = loss + _fit(tables, condition, pool, rest + offers.amounts[other])
                    shift -= _fit(tables, condition, pool, total + offers.amounts[other])
                    offers.shifts[other] += power * shift
                    shifted = offers.evidence[other] + offers.shifts[other]
                    offers.ratios_without[other] = exp(min(shifted, _CERTAIN))
        excess = _proposal_excess(tables, sample, state.load_of[sample])
        offers.ratios_without[sample] = exp(min(evidence, _CERTAIN)) / excess
        _record_family(offers.ratios_without, tables.log_odds[count - 1], sums)


@_step
def _sweep(
    tables: Tables,
    schedule: Schedule,
    state: _State,
    condition: int,
    power: float,
    count: int,
    tier: int,
    rng: Generator,
) -> int:
    """Make the three moves on the samples up to this tier, and return the count of positives."""
    for place in range(schedule.ends[tier]):
        count = _gibbs_step(tables, state, condition, power, count, schedule.order[place], rng)
    for _ in range(2 * count if tables.loads.size > 1 else 0):
        _change_load(tables, state, condition, power, state.positives[_below(count, rng)], rng)
    for _ in range(schedule.ends[tier] // 2 + 1 if count else 0):
        sample = state.positives[_below(count, rng)]
        if schedule.tiers[sample] <= tier and _degree(tables, sample):
            pool = tables.pools[tables.pool_starts[sample] + _below(_degree(tables, sample), rng)]
            place = schedule.member_starts[pool] + _below(schedule.member_counts[tier, pool], rng)
            if state.load_of[schedule.members[place]] == _NEGATIVE:
                _swap(tables, state, condition, power, sample, schedule.members[place], rng)
    return count


def run_chain(
    tables: Tables, schedule: Schedule, powers: Floats, burn_in: int, rng: Generator
) -> tuple[Floats, Floats, Floats]:
    """Start with no positive sample, and make one sweep for each of `powers` of the likelihood.

    Return the chance that each sample is positive, that each pool is wrong, and of each condition,
    over the sweeps after `burn_in`.
    """
    samples, pools = schedule.order.size, tables.kinds.size
    positives, places, amounts = np.zeros((3, samples), np.int64)
    totals, levels = np.zeros((2, pools), np.int64)
    state = _State(np.full(samples, _NEGATIVE, np.int64), positives, places, totals, levels)
    offers = _Offers(amounts, *np.zeros((4, samples)))
    positive, wrong = np.zeros(samples), np.zeros(pools)
    conditions = np.zeros(tables.log_condition_prior.size)
    _run(tables, schedule, state, offers, powers, burn_in, positive, wrong, conditions, rng)
    records = conditions.sum()
    return positive / records, wrong / records, conditions / records


@kernel
def _run(
    tables: Tables,
    schedule: Schedule,
    state: _State,
    offers: _Offers,
    powers: Floats,
    burn_in: int,
    positive: Floats,
    wrong: Floats,
    conditions: Floats,
    rng: Generator,
) -> None:
    # Plain zeros would make numba compile every step a second time, for constant arguments.
    count = condition = int(np.int64(0))
    for sweep in range(powers.size):
        power, tier = powers[sweep], int(np.int64(0))
        while tier + 1 < schedule.ends.size and (sweep + 1) % (4 << 2 * tier) == 0:
            tier += 1
        count = _sweep(tables, schedule, state, condition, power, count, tier, rng)
        # While the likelihood is flattened, the condition stays the likeliest one.
        if power == 1 and sweep % 2:
            condition = _draw_condition(tables, state, rng)
        if sweep >= burn_in and (sweep + 1) % schedule.sweeps_per_record == 0:
            _record_positives(
                tables, schedule, state, condition, power, count, offers, positive, rng
            )
            conditions[condition] += 1
            for pool in range(wrong.size):
                wrong[pool] += tables.wrong[condition, tables.kinds[pool], state.levels[pool]]
