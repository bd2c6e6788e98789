"""Call each sample positive, negative or to be retested."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from designs.design import DesignLike
from designs.pooling import shifts
from designs.pooling.batch import Batch, checked_batch, distinct_pools
from designs.pooling.decision import CallRule, Rereading, evened_among_twins
from designs.pooling.model import build_model
from designs.pooling.posterior import Posterior, Sampler
from designs.pooling.settings import POOL_ERROR, RISK, WEAK, Assumptions, checked_assumptions
from expanders.graph import Floats, Ints, Mask

# A small design gets more chains, since each new start is a chance to meet a rare explanation.
_FEWEST_CHAINS, _MOST_CHAINS = 16, 64
_FIRST_ROUNDS, _MOST_ROUNDS = 2, 6
_CHAINS_OF_A_SHIFT = 3
# Work is counted and never timed, so that the same input gives the same calls.
_FIRST_WORK, _SECOND_WORK = 1_000_000, 7_000_000
# The readings do not fit if a sound run has so many wrong pools less often than this.
_MISFIT_LEVEL = 1e-3
_MISFIT_SCATTER = 2.4
# A batch with a larger share of retests than this gets a note that gives the cause.
_MANY_RETESTS = 0.1
# A design cannot show a shift if that turns so large a share of its samples into others.
_MANY_MISTAKABLE = 0.1


@dataclass(frozen=True)
class Calls:
    """What `decode` concludes from one batch. All indices ascend and count from 0.

    Attributes
    ----------
    positive, negative, retest : ndarray of int
        Every sample is in one of the three. The first two are the definite calls.
    probability : ndarray of float
        For each sample, the posterior probability that it is positive, if no well is shifted.
    suspect_pools : ndarray of int
        The pools whose reading probably disagrees with their samples, or whose replicates disagree.
    failed_pools : ndarray of int
        The pools without a reading.
    risk : float
        The expected number of wrong definite calls under the model, and so at least the chance of
        any. It is an estimate with a margin for the sampler's error, and is at most 0.01.
    prevalence : float
        The share of positives in this batch, as estimated from its readings.
    scatter : float or None
        The estimated standard deviation of a pool's Ct, in cycles, if any pool has a Ct.
    fits : bool
        Whether the readings fit the model at all. If not, every sample is retested.
    notes : tuple of str
        What the lab should know of this batch, in plain words.
    reread_pools : ndarray of int
        Making and reading these pools again is expected to save more retests than it costs. A note
        says how often. Decode again with the new readings as further replicates.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(5, 2), "binary")
    >>> calls = designs.pooling.decode(X, np.zeros(25), "yes-no", prevalence=0.02)
    >>> calls.negative.size, calls.fits, calls.risk < 0.01
    (25, True, True)
    """

    positive: Ints
    negative: Ints
    retest: Ints
    probability: Floats
    suspect_pools: Ints
    failed_pools: Ints
    risk: float
    prevalence: float
    scatter: float | None
    fits: bool
    notes: tuple[str, ...]
    reread_pools: Ints


def decode(
    X: DesignLike,
    y: ArrayLike,
    readings: str,
    prevalence: float | None = None,
    *,
    pool_error: float = POOL_ERROR,
    cutoff: float | None = None,
    weak: float = WEAK,
) -> Calls:
    """Call each sample of a pooled batch positive, negative or to be retested.

    Definite calls are made, the safest first, while the chance that any of them is wrong stays
    below 1% under the model of docs/pooling.md. The same input gives the same calls, and samples
    that the readings cannot tell apart get the same call.

    Parameters
    ----------
    X : Design, graph or matrix, of shape (pools, samples)
        Which samples went into which pools: 0 and 1, or any normalisation of such a matrix.
        Identical rows count as replicates of one pool.
    y : array_like, of shape (pools,) or (pools, replicates)
        The readings. A NaN or masked value is a failed one.
    readings : {"yes-no", "ct"}
        Yes/no readings are booleans, or 0 and 1. Among Ct values, 0 and infinity mean no
        amplification.
    prevalence : float, optional
        The expected share of positive samples, such as 0.01. By default it is estimated from the
        batch.
    pool_error : float, default 0.01
        The chance that any one pool reads wrongly, from 0.0001 to 0.1.
    cutoff : float, optional
        A Ct of this many cycles or more means no amplification. By default a value means that only
        if it is the highest and commonest, a whole number from 35 up, read three times or more, and
        in more pools than have no reading, while no reading is 0 or infinite.
    weak : float, default 0.1
        The share of positives so weak that each of their pools misses them one time in four. Give 0
        only for an assay that is known to lose nothing.

    Returns
    -------
    Calls

    Raises
    ------
    ValueError
        If `X` is no pooling design or has over 10,000 samples, if `y` does not fit it or holds a
        value that is no reading of its kind, or if an option is out of range.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(8, 3, degree=6, p=384), "binary")
    >>> y = X.columns([17, 200]).sum(axis=1) > 0
    >>> calls = designs.pooling.decode(X, y, "yes-no", prevalence=0.01)
    >>> calls.positive.tolist(), calls.retest.tolist()
    ([17, 200], [])
    """
    assumptions = checked_assumptions(prevalence, pool_error, weak)
    return call_batch(checked_batch(distinct_pools(X), y, readings, cutoff), assumptions)


def call_batch(batch: Batch, assumptions: Assumptions, *, advise: bool = True) -> Calls:
    """Without `advise` the calls are the same, and no work goes into `reread_pools`."""
    model = build_model(batch, assumptions)
    # What was stated has only a share of the model's prior. A risk of at most that share of 1%
    # under the model is at most 1% under what was stated.
    rule = CallRule(batch, RISK * model.stated_share * (1 - 2 * shifts.PRIOR))
    sampler = Sampler(batch, model)
    posterior = _posterior(sampler, rule)
    positive = rule.says_positive(posterior)
    scatter = float(posterior.conditions @ model.scatters) if batch.cts.size else None
    likely = shifts.likely_shifts(batch, assumptions, sampler, posterior.probability.sum())

    reread, notes = np.zeros(0, np.int64), []
    if misfit := _misfit(batch, posterior, likely, scatter, assumptions.pool_error):
        definite, risk = np.zeros_like(positive), 0.0
        notes.append(misfit)
    else:
        risks, notes = _risks_with_shifts(batch, rule, posterior, likely)
        definite, risk = rule.decide(risks)
        notes = _reasons_for_retests(batch, definite, rule.tested) + notes
        if advise and (rereading := rule.rereading(risks, posterior, assumptions)).times:
            reread = np.unique(batch.pools.of_row, return_index=True)[1][rereading.pools]
            notes.append(_advice(rereading))

    empty = posterior.strengths[:, 0]
    disagrees = (
        (batch.negatives > 0) * (1 - empty) + (batch.positives > 0) * empty + posterior.stray
    )
    return Calls(
        positive=np.flatnonzero(definite & positive),
        negative=np.flatnonzero(definite & ~positive),
        retest=np.flatnonzero(~definite),
        probability=evened_among_twins(batch, posterior.probability),
        suspect_pools=np.setdiff1d(
            np.flatnonzero(disagrees[batch.pools.of_row] > 0.5), batch.failed_rows
        ),
        failed_pools=batch.failed_rows,
        risk=risk,
        prevalence=float(posterior.probability.mean()),
        scatter=scatter,
        fits=not misfit,
        notes=(*batch.notes, *notes),
        reread_pools=reread,
    )


def rough_outcome(batch: Batch, assumptions: Assumptions) -> tuple[int, float]:
    """About the retests and the risk of `call_batch`, from far less work. It calls nobody."""
    model = build_model(batch, assumptions)
    rule, posterior = CallRule(batch, RISK * model.stated_share), Sampler(batch, model).run(1, 2)
    definite, risk = rule.decide(rule.risks(posterior, posterior.by_chain, 0))
    return int((~definite).sum()), risk


def _posterior(sampler: Sampler, rule: CallRule) -> Posterior:
    work = sampler.round_work
    chains = min(max(_FIRST_WORK // (_FIRST_ROUNDS * work), _FEWEST_CHAINS), _MOST_CHAINS)
    first = sampler.run(chains, _FIRST_ROUNDS)
    # A longer run is worth its time only if the margin for the sampler's error costs calls.
    retests = (~rule.decide(rule.risks(first, first.by_chain)).definite).sum()
    fewest = (~rule.decide(rule.risks(first, first.by_chain, 0), 0).definite).sum()
    rounds = min(_SECOND_WORK // (chains * work), _MOST_ROUNDS)
    worth_it = fewest + 1 < 0.9 * retests and rounds >= 2 * _FIRST_ROUNDS
    return sampler.run(chains, rounds) if worth_it else first


def _risks_with_shifts(
    batch: Batch, rule: CallRule, posterior: Posterior, likely: list[shifts.Shift]
) -> tuple[Floats, list[str]]:
    """The risks of the calls, with each shift at its chance, and a note on what that leaves open.

    If a shift turns the positives exactly into other samples, readings can never speak against it.
    Weighing it would retest every positive of such a design, so the note asks for a check instead.
    """
    positive, by_chain = rule.says_positive(posterior), posterior.by_chain
    mistakable = {step: shifts.mistakable_samples(batch.pools, step) for step in shifts.STEPS}
    blind = [
        step
        for step, samples in mistakable.items()
        if samples.mean() >= _MANY_MISTAKABLE or (positive.any() and samples[positive].all())
    ]
    for step, chance, sampler in likely:
        if step not in blind:
            moved = sampler.run(_CHAINS_OF_A_SHIFT, _FIRST_ROUNDS).probability
            by_chain = by_chain + chance * (moved - posterior.by_chain)
    risks, notes = rule.risks(posterior, by_chain), []
    if blind:
        notes.append(
            "this design cannot show a shift: readings that are one well early or late can point "
            "to other samples just as well, so check the order of the wells yourself"
        )
    if likely:
        unshifted = rule.decide(rule.risks(posterior, posterior.by_chain)).definite
        if (added := unshifted.sum() - rule.decide(risks).definite.sum()) > 0:
            notes.append(
                "the readings do not rule out that the wells are shifted by one, which adds "
                f"{added:,} to the retests"
            )
    return risks, notes


def _misfit(
    batch: Batch,
    posterior: Posterior,
    likely: list[shifts.Shift],
    scatter: float | None,
    pool_error: float,
) -> str:
    """Why the readings do not fit the model, or nothing if they do."""
    advice = (
        "are the wells shifted or swapped? Check the order of the pools, the design and the run; "
        "until then, every sample must be retested"
    )
    for shift in likely:
        if shift.chance > 0.5:
            way = "late" if shift.step < 0 else "early"
            return f"the readings fit far better if each is one well {way}: {advice}"
    # A pool that misses a weak sample is sound, and so are replicates that disagree.
    unexplained = (posterior.strengths[:, 0] + posterior.stray) * (batch.negatives == 0)
    missed, read = posterior.strengths[:, -1] * (batch.positives == 0), batch.replicates > 0
    wrong = max(round((unexplained + missed)[read].sum()), _scattered_positives(batch))
    if wrong and special.bdtrc(wrong - 1, read.sum(), pool_error) < _MISFIT_LEVEL:
        return (
            f"no set of samples explains the readings, for about {wrong} pools are wrong: {advice}"
        )
    if scatter and scatter > _MISFIT_SCATTER:
        return f"the Ct values of a sample's pools scatter by well over two cycles: {advice}"
    return ""


def _scattered_positives(batch: Batch) -> int:
    """Count the positive pools in which no sample has most of its pools positive.

    The posterior takes such pools for weak samples, but wells in the wrong order look the same.
    They do not count if one weak sample and one wrong pool would account for them.
    """
    members, amplified = batch.pools.members, batch.positives > 0
    votes = members.T @ np.where(amplified, 1, -np.sign(batch.negatives))
    scattered = amplified & (batch.negatives == 0) & (members @ (votes > 0) == 0)
    count = int(scattered.sum())
    return count if count > (members.T @ scattered).max() + 1 else 0


def _advice(rereading: Rereading) -> str:
    count, times = rereading.pools.size, rereading.times
    return (
        f"reading {count:,} pool{'s' * (count > 1)} again{f', {times} times each,' * (times > 1)} "
        f"should spare about {rereading.spared:,.0f} retests: make each afresh from its samples, "
        "repeat its line in the sheet with the new reading, and decode again"
    )


def _reasons_for_retests(batch: Batch, definite: Mask, tested: Mask) -> list[str]:
    notes = []
    if untested := int((~tested).sum()):
        notes.append(f"samples with no usable pool are retested: {untested:,} of {tested.size:,}")
        if batch.positives.any() and not batch.negatives.any():
            notes.append("if the sheet lists only the pools that amplified, add the others with 0")
    if (tested & ~definite).sum() > _MANY_RETESTS * tested.size:
        positive, read = np.count_nonzero(batch.positives), np.count_nonzero(batch.replicates)
        if 2 * positive > batch.positives.size:
            notes.append(
                f"too many positives for this design: {positive:,} of {read:,} pools are positive, "
                "so many samples need a retest"
            )
        else:
            notes.append(
                "many samples need a retest, because too few sound pools tell them apart; "
                "a sample needs several negative pools to be cleared"
            )
    return notes
