"""The posterior of a batch, from independent chains whose disagreement measures its error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from designs.pooling.batch import Batch
from designs.pooling.chain_kernels import Frequencies, Schedule, run_chain
from designs.pooling.model import PoolModel
from designs.simulation.seeds import stream
from expanders.graph import Floats, Ints

# Up to so many samples, every sweep visits them all.
_FEW_SAMPLES = 32
# A sample of tier t is visited in one sweep of 4**t, and the least likely have the highest tier.
_TIERS = 4
ROUND = 4 ** (_TIERS - 1)
"""The sweeps in which every sample is visited at least once."""
# Each chain starts on a flattened likelihood, so that the chains end up in different modes.
_ANNEALING = np.concatenate([np.geomspace(0.25, 1, 3 * ROUND // 4), np.ones(ROUND // 4)])
_PILOT = np.concatenate([np.geomspace(0.25, 0.6, 8), np.full(16, 0.6)])
# In the pilot, a sample's odds must reach these shares of the prior odds for tiers 2, 1 and 0.
_TIER_THRESHOLDS = np.array([1e-3, 0.02, 0.3])
# Any sample with two or three negative pools may be weak, so the thresholds rise by these numbers
# times the share of weak positives. Otherwise most samples would be visited often.
_WEAK_ALLOWANCES = np.array([0.14, 0.3, 0])


@dataclass(frozen=True)
class Posterior:
    by_chain: Floats
    """Each chain's estimate of the chance that each sample is positive. It may be above 1."""
    strengths: Floats
    """The chance that each distinct pool has each strength, from empty to full."""
    stray: Floats
    """The chance that it holds a positive sample and has an arbitrary Ct."""
    conditions: Floats
    sweeps: int
    """Of all chains together."""

    @property
    def probability(self) -> Floats:
        return np.asarray(self.by_chain.mean(axis=0).clip(0, 1))


class Sampler:
    """Runs chains on one batch. Its seed is fixed, so the same input gives the same posterior."""

    def __init__(self, batch: Batch, model: PoolModel) -> None:
        self._batch, self._model, self._rng = batch, model, stream("pooled calls")
        # The tiers only share out the work: any choice of them leaves the posterior as it is.
        self._flat = _schedule(batch, np.zeros(batch.pools.members.shape[1], np.int64))

    @property
    def round_work(self) -> int:
        """About how many entries of the tables one round of one chain looks up."""
        schedule = self._tiered
        visits = np.diff(schedule.pool_starts) @ (ROUND // 4**schedule.tiers)
        records = ROUND // schedule.sweeps_per_record * schedule.pools.size
        conditions = self._model.patterns.size * self._model.log_condition_prior.size
        return int(visits + records + ROUND * conditions // 8)

    def run(self, chains: int, rounds: int) -> Posterior:
        settling = ROUND * (rounds // 4)
        powers = np.concatenate([_ANNEALING, np.ones(settling + rounds * ROUND)])
        runs = [
            run_chain(self._model, self._tiered, powers, ROUND + settling, self._rng)[0]
            for _ in range(chains)
        ]
        by_chain, *others = Frequencies(*map(np.array, zip(*runs, strict=True)))
        strengths, stray, conditions = (each.mean(axis=0) for each in others)
        return Posterior(by_chain, strengths, stray, conditions, chains * rounds * ROUND)

    def log_evidence(self, prevalence: float, sweeps: int) -> float:
        """Estimate the log likelihood of the readings in a sound run, whoever is positive.

        The prevalence is fixed: under the model's wide prior, a chain could start among hundreds of
        positives and fall far short.
        """
        log_odds = np.full_like(self._model.log_odds, special.logit(prevalence))
        model = self._model._replace(log_odds=log_odds)
        # The likelihood changes fastest at low powers, so the steps are shortest there.
        powers = np.linspace(0, 1, sweeps) ** 2
        schedule = self._flat._replace(swaps=self._flat.swaps // 4)
        return run_chain(model, schedule, powers, sweeps, self._rng)[1]

    @cached_property
    def _tiered(self) -> Schedule:
        """A pilot run finds the samples that deserve attention in spite of their negative pools."""
        batch, samples = self._batch, self._flat.order.size
        if samples <= _FEW_SAMPLES:
            return self._flat
        chances = run_chain(self._model, self._flat, _PILOT, 8, self._rng)[0].positive
        prior_odds = np.exp(self._model.log_odds[min(int(chances.sum()), samples - 1)])
        thresholds = np.sort(_TIER_THRESHOLDS + self._model.weak * _WEAK_ALLOWANCES)
        tiers = _TIERS - 1 - np.searchsorted(thresholds, chances / prior_odds)
        negative_pools = batch.pools.members.T @ (batch.negatives > batch.positives)
        return _schedule(batch, np.minimum(negative_pools, tiers).astype(np.int64))


def _schedule(batch: Batch, tiers: Ints) -> Schedule:
    members = batch.pools.members
    starts, edge_pools = members.indptr.astype(np.int64), members.indices.astype(np.int64)
    edge_samples = np.repeat(np.arange(tiers.size), np.diff(starts))
    keys = edge_pools * _TIERS + tiers[edge_samples]
    counts = np.bincount(keys, minlength=members.shape[0] * _TIERS).reshape(-1, _TIERS)
    sizes, ends = counts.sum(axis=1), np.bincount(tiers, minlength=_TIERS).cumsum()
    # A record costs more with every positive, and gains little if nearly all pools are so.
    crowded = np.count_nonzero(batch.positives) > 0.85 * np.count_nonzero(batch.replicates)
    # Among few samples, moves and records are cheap beside the start of a chain.
    thrift = 1 if tiers.size <= _FEW_SAMPLES else 4
    return Schedule(
        starts,
        edge_pools,
        tiers,
        order=np.argsort(tiers, kind="stable"),
        ends=ends,
        member_starts=sizes.cumsum() - sizes,
        members=edge_samples[np.argsort(keys, kind="stable")],
        member_counts=np.ascontiguousarray(counts.cumsum(axis=1).T),
        swaps=ends // thrift + 1,
        sweeps_per_record=thrift * (4 if crowded else 2),
    )
