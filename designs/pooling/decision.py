"""Which samples to call, given their chances, and which pools are worth a second reading."""

from typing import NamedTuple

import numpy as np

from designs.pooling.batch import Batch
from designs.pooling.model import odds_after_rereading
from designs.pooling.posterior import Posterior
from designs.pooling.settings import Assumptions
from expanders.graph import Floats, Ints, Mask

# The risk of the calls is taken this many standard errors above the chains' mean.
_MARGIN = 2.0
# With fewer rounds of refinement more samples count as alike, which can only add retests.
_REFINEMENTS = 3
_MOST_REREADINGS = 3
# Another round is not worth a smaller saving of tests.
_LEAST_SAVING = 1
_ODD_MULTIPLIER = 0x2545F4914F6CDD1D


class Decision(NamedTuple):
    definite: Mask
    risk: float
    """The expected number of wrong calls among those."""


class Rereading(NamedTuple):
    pools: Ints
    times: int
    spared: float
    """The retests that it is expected to spare."""

    @property
    def saving(self) -> float:
        return self.spared - self.times * self.pools.size


class CallRule:
    """Calls the safest samples first, like ones together, until their risks add up to `limit`."""

    def __init__(self, batch: Batch, limit: float) -> None:
        self._batch, self._limit, self._classes = batch, limit, like_samples(batch)
        self.tested: Mask = batch.pools.members.T @ (batch.positives != batch.negatives) > 0
        """Whether each sample has a usable pool. One whose replicates are evenly split is none."""

    def says_positive(self, posterior: Posterior) -> Mask:
        return _means_by(self._classes, posterior.probability) > 0.5

    def risks(self, posterior: Posterior, by_chain: Floats, margin: float = _MARGIN) -> Floats:
        """Each chain's estimate of the chance that the call of `posterior` is wrong."""
        positive = self.says_positive(posterior)
        # A positive may have a rival explanation that is too rare for any chain to have met it.
        unseen = margin / (2 * posterior.sweeps)
        return np.where(positive, np.abs(1 - by_chain) + unseen, by_chain)

    def decide(
        self, risks: Floats, margin: float = _MARGIN, tested: Mask | None = None
    ) -> Decision:
        """`risks` has a row for each chain, and `margin` standard errors are added to its sums."""

        def upper(by_chain: Floats) -> Floats:
            error = by_chain.std(axis=0) / np.sqrt(max(len(by_chain) - 1, 1))
            return np.asarray(by_chain.mean(axis=0) + margin * error)

        order = np.lexsort([self._classes, _means_by(self._classes, upper(risks))])
        order = order[(self.tested if tested is None else tested)[order]]
        totals = np.maximum.accumulate(upper(risks[:, order].cumsum(axis=1)))
        ends_class = np.diff(self._classes[order], append=-1) != 0
        count = (np.flatnonzero(ends_class & (totals <= self._limit)) + 1).max(initial=0)
        definite = np.zeros(self.tested.size, bool)
        definite[order[:count]] = True
        return Decision(definite, float(totals[:count].max(initial=0)))

    def rereading(self, risks: Floats, posterior: Posterior, assumptions: Assumptions) -> Rereading:
        """The negative or failed pools whose further readings are expected to save the most tests.

        If they read negative, the odds of their samples fall, and more of those can be cleared.
        """
        batch, members = self._batch, self._batch.pools.members
        best, retested = Rereading(np.zeros(0, np.int64), 0, 0.0), ~self.decide(risks).definite
        risk, clearable = risks.mean(axis=0), ~self.says_positive(posterior)
        if not (retested & clearable).any():
            return best
        # The price turns risk into tests: so much more to spend would clear one more sample.
        price = max(risk[retested & clearable].min(), self._limit / risk.size)
        stays_negative = posterior.strengths[:, 0] * (batch.positives == 0)
        edges = members.tocoo()
        for times in range(1, _MOST_REREADINGS + 1):
            factors = odds_after_rereading(batch, assumptions, times)
            costs = np.where(clearable, risk / price, 0)[edges.col]
            gains = costs.clip(max=1) - (costs * factors[edges.row]).clip(max=1)
            worth = stays_negative * np.bincount(edges.row, gains, factors.size)
            ranked = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth > times)]
            for count in np.unique(np.geomspace(1, ranked.size + 1, 12).astype(int)):
                chosen = np.isin(np.arange(factors.size), ranked[:count])
                scales = np.exp(members.T @ (chosen * np.log(factors)))
                tested = self.tested | (members.T @ chosen > 0)
                after = self.decide(risks * np.where(clearable, scales, 1), tested=tested).definite
                spared = (retested.sum() - (~after).sum()) * stays_negative[chosen].prod()
                offer = Rereading(np.flatnonzero(chosen), times, float(spared))
                if offer.saving > max(best.saving, _LEAST_SAVING):
                    best = offer
        return best


def evened_among_twins(batch: Batch, probability: Floats) -> Floats:
    """Samples in the same usable pools have one probability, whatever the chains' errors."""
    pools = _hashed(np.arange(batch.replicates.size)) * (batch.replicates > 0)
    return _means_by(np.unique(pools @ batch.pools.members, return_inverse=True)[1], probability)


def like_samples(batch: Batch) -> Ints:
    """Number the classes of samples that the readings do not tell apart, by colour refinement.

    Samples are alike if their pools are. Pools are alike if they read the same and, where they
    amplified, hold like samples. Who shares a negative pool with a sample says nothing of it.
    """
    members, holders = batch.pools.members, batch.pools.members.T
    ct_sums = np.bincount(batch.ct_pools, batch.cts, members.shape[0]).astype(float)
    pools = _hashed(_hashed(_hashed(batch.positives) + batch.negatives) + ct_sums.view(np.int64))
    for _ in range(_REFINEMENTS):
        samples = _hashed(holders @ (pools * (batch.replicates > 0)))
        pools = _hashed(pools + (members @ samples) * (batch.positives > 0))
    return np.unique(samples, return_inverse=True)[1]


def _means_by(classes: Ints, values: Floats) -> Floats:
    return (np.bincount(classes, values) / np.bincount(classes))[classes]


def _hashed(keys: Ints) -> Ints:
    """Scramble the keys, so that sums of them are equal only for equal collections."""
    for _ in range(3):
        keys = (keys ^ (keys.view(np.uint64) >> 32).view(np.int64)) * _ODD_MULTIPLIER + 1
    return keys
