"""One Markov chain over which samples are positive, their loads, and the batch's condition.

Three moves keep the posterior: a Gibbs step on one sample, a change of a positive's load, and a
swap of a positive for a sample that shares a pool with it. The swap carries the chain between rival
explanations: one sample for its twin directly, and one for two by way of a Gibbs step.
"""

from math import exp, inf, log, log2
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from designs.pooling.model import PoolModel
from expanders._support.jit import Function, kernel
from expanders.graph import Floats, Ints

# A proposed load lies within this many places of one that a pool suggests, or of the present one.
_REACH = 4
_WINDOW = 2 * _REACH + 1
_NEGATIVE = -1
# Odds are cut off at this logarithm, so that sums of them stay finite.
_CERTAIN = 600.0
# A rival with less evidence than a positive by this logarithm is left out, to save time.
_HOPELESS = 20.0


class Schedule(NamedTuple):
    """The design, and which samples a sweep visits: those of tier t in one sweep of 4**t."""

    pool_starts: Ints
    pools: Ints
    """pools[pool_starts[j] : pool_starts[j + 1]] are the pools of sample j."""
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
    swaps: Ints
    """How many swaps a sweep of each tier tries."""
    sweeps_per_record: int


class Frequencies(NamedTuple):
    """The chances that a chain estimates."""

    positive: Floats
    """That each sample is positive."""
    strengths: Floats
    """That each pool has each strength."""
    stray: Floats
    """That each pool holds a positive sample and has an arbitrary Ct."""
    conditions: Floats


class _State(NamedTuple):
    load_of: Ints
    """For each sample, its load, or _NEGATIVE."""
    positives: Ints
    """The positive samples stand first, in any order."""
    place_in_positives: Ints
    amounts: Ints
    strengths: Ints
    levels: Ints
    fits: Floats
    """Each pool's log likelihood."""


class _Offers(NamedTuple):
    """For each negative sample, a load that it might have, and the evidence for that."""

    loads: Ints
    excess: Floats
    evidence: Floats
    ratios: Floats
    """Of the likelihoods with and without the sample."""
    ratios_without: Floats
    """The same, once one of the positives is taken out."""
    evidence_without: Floats


class _Chain(NamedTuple):
    """What a sweep works on."""

    model: PoolModel
    schedule: Schedule
    state: _State
    condition: int
    power: float
    """To which the likelihood is raised."""
    rng: Generator


def _step(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays.

    Numba has no public option for that, and with the counting a chain takes some 20 times as long.
    """
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


@_step
def _below(limit: int, rng: Generator) -> int:
    return int(rng.random() * limit)


@_step
def _degree(schedule: Schedule, sample: int) -> int:
    return int(schedule.pool_starts[sample + 1] - schedule.pool_starts[sample])


@_step
def _edges(schedule: Schedule, sample: int) -> range:
    return range(schedule.pool_starts[sample], schedule.pool_starts[sample + 1])


@_step
def _places(model: PoolModel) -> int:
    return model.load_prior.size // 2


@_step
def _full(model: PoolModel) -> int:
    """The strength from which a pool misses nothing."""
    return int(model.log_amplification.shape[2] - 1)


@_step
def _level(model: PoolModel, amount: int) -> int:
    if amount == 0:
        return 0
    return min(int(model.levels_per_cycle * log2(amount / model.amounts[0]) + 1.5), _places(model))


@_step
def _fit(model: PoolModel, state: _State, condition: int, pool: int, old: int, new: int) -> float:
    """The pool's log likelihood, if one of its samples had the load `new` in place of `old`."""
    strength = state.strengths[pool] + model.strengths[new] - model.strengths[old]
    fit = model.log_amplification[condition, model.patterns[pool], min(strength, _full(model))]
    if model.ct_rows[pool] >= 0:
        level = _level(model, state.amounts[pool] + model.amounts[new] - model.amounts[old])
        fit += model.log_ct_fit[condition, model.ct_rows[pool], level]
    return float(fit)


@_step
def _gain(chain: _Chain, sample: int, load: int) -> float:
    """How the flattened log likelihood would change if the sample had this load."""
    model, schedule, state, condition, power, _ = chain
    gain = 0.0
    for edge in _edges(schedule, sample):
        pool = schedule.pools[edge]
        gain += _fit(model, state, condition, pool, state.load_of[sample], load) - state.fits[pool]
    return power * gain


@_step
def _set_load(chain: _Chain, sample: int, load: int) -> None:
    model, schedule, state, condition, _, _ = chain
    old, state.load_of[sample] = state.load_of[sample], load
    for edge in _edges(schedule, sample):
        pool = schedule.pools[edge]
        state.fits[pool] = _fit(model, state, condition, pool, old, load)
        state.amounts[pool] += model.amounts[load] - model.amounts[old]
        state.strengths[pool] += model.strengths[load] - model.strengths[old]
        if model.ct_rows[pool] >= 0:
            state.levels[pool] = _level(model, state.amounts[pool])


@_step
def _window_start(model: PoolModel, pool: int) -> int:
    return int(min(max(model.suggested_places[pool] - _REACH, 0), _places(model) - _WINDOW))


@_step
def _weak_proposals(model: PoolModel) -> float:
    """Most of the risk of a negative call is that of a weak sample, so half of the offers are."""
    return max(model.weak, 0.5) if model.weak else 0.0


@_step
def _propose_load(chain: _Chain, sample: int) -> int:
    """A weak load, any other, or one near the Ct of one of the sample's pools."""
    model, schedule, _, _, _, rng = chain
    draw = rng.random()
    if draw < _weak_proposals(model):
        pick = int(draw / _weak_proposals(model) * model.weak_places.size)
        return 2 * int(model.weak_places[min(pick, model.weak_places.size - 1)]) + 1
    if _places(model) == 1:
        return 0
    pick = _below(2 * _degree(schedule, sample) + 1, rng)
    if pick < _degree(schedule, sample):
        pool = schedule.pools[schedule.pool_starts[sample] + pick]
        if model.suggested_places[pool] >= 0:
            return 2 * (_window_start(model, pool) + _below(_WINDOW, rng))
    return 2 * _below(_places(model), rng)


@_step
def _proposal_excess(chain: _Chain, sample: int, load: int) -> float:
    """How much likelier `_propose_load` makes this load than the prior does."""
    model, schedule = chain.model, chain.schedule
    if load % 2:
        return _weak_proposals(model) / model.weak
    excess = (1 - _weak_proposals(model)) / (1 - model.weak)
    if _places(model) == 1:
        return excess
    picks = _degree(schedule, sample) + 1.0
    for edge in _edges(schedule, sample):
        if model.suggested_places[schedule.pools[edge]] < 0:
            picks += 1
        elif 0 <= load // 2 - _window_start(model, schedule.pools[edge]) < _WINDOW:
            picks += _places(model) / _WINDOW
    return excess * picks / (2 * _degree(schedule, sample) + 1)


@_step
def _gibbs_step(chain: _Chain, count: int, sample: int) -> int:
    """Draw whether the sample is positive, and return the new count of positives."""
    state = chain.state
    was_positive = state.load_of[sample] != _NEGATIVE
    load = state.load_of[sample] if was_positive else _propose_load(chain, sample)
    other, sign = (_NEGATIVE, -1) if was_positive else (load, 1)
    log_odds = sign * _gain(chain, sample, other) + chain.model.log_odds[count - was_positive]
    against = _proposal_excess(chain, sample, load) * exp(min(-log_odds, _CERTAIN))
    if (chain.rng.random() * (1 + against) < 1) == was_positive:
        return count
    _set_load(chain, sample, other)
    if was_positive:
        last, place = state.positives[count - 1], state.place_in_positives[sample]
        state.positives[place], state.place_in_positives[last] = last, place
    else:
        state.positives[count], state.place_in_positives[sample] = sample, count
    return count + sign


@_step
def _change_load(chain: _Chain, sample: int) -> None:
    prior, old, rng = chain.model.load_prior, chain.state.load_of[sample], chain.rng
    load = old + _below(2 * _WINDOW + 1, rng) - _WINDOW
    if prior.size < _WINDOW or rng.random() < 0.25:
        load = _below(prior.size, rng)
    if load != old and 0 <= load < prior.size and prior[load]:
        ratio = exp(min(_gain(chain, sample, load), _CERTAIN)) * prior[load] / prior[old]
        if rng.random() < ratio:
            _set_load(chain, sample, load)


@_step
def _swap(chain: _Chain, sample: int, rival: int) -> None:
    state, schedule = chain.state, chain.schedule
    load, slot = state.load_of[sample], state.place_in_positives[sample]
    evidence = _gain(chain, sample, _NEGATIVE)
    _set_load(chain, sample, _NEGATIVE)
    evidence += _gain(chain, rival, load)
    # The way back picks a shared pool from among the rival's, which may be more or fewer.
    ratio = exp(min(evidence, _CERTAIN)) * _degree(schedule, sample) / _degree(schedule, rival)
    if chain.rng.random() < ratio:
        state.positives[slot], state.place_in_positives[rival] = rival, slot
    _set_load(chain, state.positives[slot], load)


@_step
def _sweep(chain: _Chain, count: int, tier: int) -> int:
    """Make the three moves on the samples up to this tier, and return the count of positives."""
    _, schedule, state, _, _, rng = chain
    for place in range(schedule.ends[tier]):
        count = _gibbs_step(chain, count, schedule.order[place])
    for _ in range(3 * count):
        _change_load(chain, state.positives[_below(count, rng)])
    for _ in range(schedule.swaps[tier] if count else 0):
        sample = state.positives[_below(count, rng)]
        if schedule.tiers[sample] <= tier and _degree(schedule, sample):
            edge = schedule.pool_starts[sample] + _below(_degree(schedule, sample), rng)
            pool = schedule.pools[edge]
            place = schedule.member_starts[pool] + _below(schedule.member_counts[tier, pool], rng)
            if state.load_of[schedule.members[place]] == _NEGATIVE:
                _swap(chain, sample, schedule.members[place])
    return count


@_step
def _draw_condition(model: PoolModel, state: _State, rng: Generator) -> int:
    """With Gumbel noise added, the largest log weight is a draw in proportion to the weights."""
    drawn, largest = 0, -inf
    for condition in range(model.log_condition_prior.size):
        weight = model.log_condition_prior[condition] - log(1e-300 - log(1 - rng.random()))
        for pool in range(state.fits.size):
            strength = min(state.strengths[pool], _full(model))
            weight += model.log_amplification[condition, model.patterns[pool], strength]
            if model.ct_rows[pool] >= 0:
                weight += model.log_ct_fit[condition, model.ct_rows[pool], state.levels[pool]]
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
def _record_positives(chain: _Chain, count: int, offers: _Offers, sums: Floats) -> None:
    """Add an unbiased estimate of each sample's chance, which sees rivals without a visit to them.

    Call a set R of samples, with all sets R + j, a family. The chance of j is the sum of P(R + j)
    over all R, or of P(family of R) times the share of R + j in it. The present set S is in the
    family of S and of each S − a, so the sum of j's shares in those has that chance as its mean.
    Counting visits would give 0 for most rare rivals, and just those would then be cleared.
    """
    model, schedule, state, condition, power, _ = chain
    for sample in range(sums.size):
        offers.ratios[sample], offers.evidence[sample] = 0, -inf
        if state.load_of[sample] == _NEGATIVE:
            load = offers.loads[sample] = _propose_load(chain, sample)
            offers.excess[sample] = _proposal_excess(chain, sample, load)
            offers.evidence[sample] = evidence = _gain(chain, sample, load)
            offers.ratios[sample] = exp(min(evidence, _CERTAIN)) / offers.excess[sample]
    if count < sums.size:
        _record_family(offers.ratios, model.log_odds[count], sums)

    for slot in range(count):
        sample = state.positives[slot]
        load, evidence = state.load_of[sample], -_gain(chain, sample, _NEGATIVE)
        for other in range(sums.size):
            offers.evidence_without[other] = offers.evidence[other]
        for edge in _edges(schedule, sample):
            pool = schedule.pools[edge]
            rest = state.strengths[pool] - model.strengths[load]
            if rest >= _full(model) and model.ct_rows[pool] < 0:
                continue
            loss = state.fits[pool] - _fit(model, state, condition, pool, load, _NEGATIVE)
            for place in range(schedule.member_counts[-1, pool]):
                other = schedule.members[schedule.member_starts[pool] + place]
                shift = loss + _fit(model, state, condition, pool, load, offers.loads[other])
                shift -= _fit(model, state, condition, pool, _NEGATIVE, offers.loads[other])
                offers.evidence_without[other] += power * shift
        for other in range(sums.size):
            offers.ratios_without[other], rival = 0, offers.evidence_without[other]
            if rival == offers.evidence[other]:
                offers.ratios_without[other] = offers.ratios[other]
            elif rival > min(evidence, _CERTAIN) - _HOPELESS:
                offers.ratios_without[other] = exp(min(rival, _CERTAIN)) / offers.excess[other]
        excess = _proposal_excess(chain, sample, load)
        offers.ratios_without[sample] = exp(min(evidence, _CERTAIN)) / excess
        _record_family(offers.ratios_without, model.log_odds[count - 1], sums)


@_step
def _record_pools(
    model: PoolModel, state: _State, condition: int, frequencies: Frequencies
) -> None:
    frequencies.conditions[condition] += 1
    for pool in range(state.fits.size):
        frequencies.strengths[pool, min(state.strengths[pool], _full(model))] += 1
        if model.ct_rows[pool] >= 0 and state.strengths[pool]:
            fit = model.log_ct_fit[condition, model.ct_rows[pool], state.levels[pool]]
            frequencies.stray[pool] += model.stray_chances[condition] / exp(fit)


def run_chain(
    model: PoolModel, schedule: Schedule, powers: Floats, burn_in: int, rng: Generator
) -> tuple[Frequencies, float]:
    """Start with no positive sample, and make one sweep for each of `powers` of the likelihood.

    Return the frequencies of the sweeps after `burn_in`, and the log weight of annealed importance
    sampling. If the powers rise from 0 to 1, that estimates the log likelihood of the readings.
    """
    samples, pools = schedule.order.size, model.patterns.size
    positives, places, loads = np.zeros((3, samples), np.int64)
    amounts, strengths, levels = np.zeros((3, pools), np.int64)
    load_of, fits = np.full(samples, _NEGATIVE), model.log_amplification[0, model.patterns, 0]
    state = _State(load_of, positives, places, amounts, strengths, levels, fits)
    offers = _Offers(loads, *np.zeros((5, samples)))
    conditions, _, strength_count = model.log_amplification.shape
    frequencies = Frequencies(
        np.zeros(samples), np.zeros((pools, strength_count)), np.zeros(pools), np.zeros(conditions)
    )
    weight = _run(model, schedule, state, offers, frequencies, powers, burn_in, rng)
    records = max(frequencies.conditions.sum(), 1)
    return Frequencies(*(sums / records for sums in frequencies)), weight


@kernel
def _run(
    model: PoolModel,
    schedule: Schedule,
    state: _State,
    offers: _Offers,
    frequencies: Frequencies,
    powers: Floats,
    burn_in: int,
    rng: Generator,
) -> float:
    # Plain zeros would make numba compile every step a second time, for constant arguments.
    count = condition = int(np.int64(0))
    weight = 0.0
    for sweep in range(powers.size):
        power, tier = powers[sweep], int(np.int64(0))
        while tier + 1 < schedule.ends.size and (sweep + 1) % (4 << 2 * tier) == 0:
            tier += 1
        for pool in range(state.fits.size if sweep else 0):
            weight += (power - powers[sweep - 1]) * state.fits[pool]
        chain = _Chain(model, schedule, state, condition, power, rng)
        count = _sweep(chain, count, tier)
        if sweep >= burn_in and (sweep + 1) % schedule.sweeps_per_record == 0:
            _record_positives(chain, count, offers, frequencies.positive)
            _record_pools(model, state, condition, frequencies)
        # While the likelihood is flattened, the condition stays the likeliest one.
        if power == 1 and sweep % 2:
            condition = _draw_condition(model, state, rng)
            for pool in range(state.fits.size):
                state.fits[pool] = _fit(model, state, condition, pool, _NEGATIVE, _NEGATIVE)
    return weight
