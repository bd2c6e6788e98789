"""Call each sample positive, negative or to be retested."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from designs.design import DesignLike
from designs.pooling.batch import Batch, checked_batch, distinct_pools
from designs.pooling.model import Model, build_model
from designs.pooling.posterior import Posterior, Sampler
from designs.pooling.settings import POOL_ERROR, RISK, checked_pool_error, checked_prevalence
from expanders.graph import Floats, Ints

# The risk of the calls is taken this many standard errors above the chains' mean.
_MARGIN = 2.0
# A small design gets more chains, since each new start is a chance to meet a rare explanation.
_FEWEST_CHAINS, _MOST_CHAINS = 16, 64
_FIRST_ROUNDS, _MOST_ROUNDS = 2, 12
# Work is counted and never timed, so that the same input gives the same calls.
_FIRST_WORK, _SECOND_WORK = 1_000_000, 7_000_000
# The readings do not fit if a sound run has so many wrong pools less often than this.
_MISFIT_LEVEL = 1e-4
_MISFIT_SCATTER = 2.4
# A batch with a larger share of retests than this gets a note that gives the cause.
_MANY_RETESTS = 0.1


@dataclass(frozen=True)
class Calls:
    """What `decode` concludes from one batch. All indices ascend and count from 0.

    Attributes
    ----------
    positive, negative, retest : ndarray of int
        Every sample is in one of the three. The first two are the definite calls.
    probability : ndarray of float
        For each sample, the posterior probability that it is positive.
    suspect_pools : ndarray of int
        The pools that are more likely wrong than right, or whose replicates disagree.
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


def decode(
    X: DesignLike,
    y: ArrayLike,
    readings: str,
    prevalence: float | None = None,
    *,
    pool_error: float = POOL_ERROR,
    cutoff: float | None = None,
) -> Calls:
    """Call each sample of a pooled batch positive, negative or to be retested.

    Definite calls are made, the safest first, while the chance that any of them is wrong stays
    below 1% under the model of docs/pooling.md. The same input gives the same calls.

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
        if it is the highest, a whole number from 35 up, read three times or more, and no reading is
        0 or infinite.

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
    rate = None if prevalence is None else checked_prevalence(prevalence)
    error = checked_pool_error(pool_error)
    return call_batch(checked_batch(distinct_pools(X), y, readings, cutoff), rate, error)


def call_batch(batch: Batch, prevalence: float | None, pool_error: float) -> Calls:
    model = build_model(batch, prevalence, pool_error)
    sampler, tested = Sampler(batch, model), _tested(batch)
    work = sampler.round_work
    chains = min(max(_FIRST_WORK // (_FIRST_ROUNDS * work), _FEWEST_CHAINS), _MOST_CHAINS)
    posterior = sampler.run(chains, _FIRST_ROUNDS)
    definite, risk = _definite(posterior, tested, model)
    # A longer run is worth its time only if the margin for the sampler's error costs calls.
    attainable = _definite(posterior, tested, model, margin=0)[0].sum()
    rounds = min(_SECOND_WORK // (chains * work), _MOST_ROUNDS)
    if attainable - definite.sum() > 0.1 * (~definite).sum() and rounds >= 2 * _FIRST_ROUNDS:
        posterior = sampler.run(chains, rounds)
        definite, risk = _definite(posterior, tested, model)

    probability = posterior.probability
    scatter = float(posterior.conditions @ model.scatters) if batch.cts.size else None
    misfit = _misfit(batch, posterior, scatter, pool_error)
    if misfit:
        definite, risk = np.zeros_like(definite), 0.0
    notes = [misfit] if misfit else _reasons_for_retests(batch, definite, tested)
    suspect = np.flatnonzero(posterior.wrong[batch.pools.of_row] > 0.5)
    return Calls(
        positive=np.flatnonzero(definite & (probability > 0.5)),
        negative=np.flatnonzero(definite & (probability <= 0.5)),
        retest=np.flatnonzero(~definite),
        probability=probability,
        suspect_pools=np.setdiff1d(suspect, batch.failed_rows),
        failed_pools=batch.failed_rows,
        risk=risk,
        prevalence=float(probability.mean()),
        scatter=scatter,
        fits=not misfit,
        notes=(*batch.notes, *notes),
    )


def rough_retests(batch: Batch, prevalence: float, pool_error: float) -> int:
    """About how many retests `call_batch` would ask for, from far less work. It calls nobody."""
    model = build_model(batch, prevalence, pool_error)
    posterior = Sampler(batch, model).run(chains=1, rounds=2)
    return int((~_definite(posterior, _tested(batch), model, margin=0)[0]).sum())


def _tested(batch: Batch) -> NDArray[np.bool_]:
    """Whether each sample has a usable pool. One whose replicates are evenly split is none."""
    return np.asarray(batch.pools.members.T @ (batch.positives != batch.negatives) > 0)


def _definite(
    posterior: Posterior, tested: NDArray[np.bool_], model: Model, margin: float = _MARGIN
) -> tuple[NDArray[np.bool_], float]:
    """Which samples can be called, and the risk of all those calls, with `margin` standard errors.

    The model is a mixture in which the stated prevalence and pool error have only a share of the
    prior. A risk of at most that share of 1% under the mixture is at most 1% under what was stated.
    """
    positive = posterior.probability > 0.5
    risks = np.where(positive, np.abs(1 - posterior.by_chain), posterior.by_chain)
    # A positive may have a rival explanation that is too rare for any chain to have met it.
    risks += positive * margin / (2 * posterior.sweeps)

    def upper(by_chain: Floats) -> Floats:
        error = by_chain.std(axis=0) / np.sqrt(max(len(by_chain) - 1, 1))
        return np.asarray(by_chain.mean(axis=0) + margin * error)

    order = np.flatnonzero(tested)[np.argsort(upper(risks)[tested], kind="stable")]
    totals = np.maximum.accumulate(upper(risks[:, order].cumsum(axis=1)))
    within = totals <= RISK * model.stated_share
    definite = np.zeros(tested.size, bool)
    definite[order[within]] = True
    return definite, float(totals[within].max(initial=0))


def _misfit(batch: Batch, posterior: Posterior, scatter: float | None, pool_error: float) -> str:
    """Why the readings do not fit the model, or nothing if they do."""
    read = batch.positives + batch.negatives > 0
    # Replicates that disagree are common near the limit of detection, so they are not counted.
    wrong = round(posterior.wrong[(batch.positives == 0) | (batch.negatives == 0)].sum())
    advice = "check the order of the pools, the design and the run; every sample must be retested"
    if wrong and special.bdtrc(wrong - 1, read.sum(), pool_error) < _MISFIT_LEVEL:
        return f"no set of samples explains the readings: about {wrong} pools are wrong; {advice}"
    if scatter and scatter > _MISFIT_SCATTER:
        return f"the Ct values of a sample's pools scatter by well over two cycles; {advice}"
    return ""


def _reasons_for_retests(
    batch: Batch, definite: NDArray[np.bool_], tested: NDArray[np.bool_]
) -> list[str]:
    notes = []
    if untested := int((~tested).sum()):
        notes.append(f"samples with no usable pool are retested: {untested:,} of {tested.size:,}")
    if (tested & ~definite).sum() > _MANY_RETESTS * tested.size:
        positive, read = (batch.positives > 0).sum(), (batch.positives + batch.negatives > 0).sum()
        if 2 * positive > read:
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
