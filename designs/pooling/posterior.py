"""The posterior of a batch, from independent chains whose disagreement measures its error."""

from dataclasses import dataclass

import numpy as np

from designs.pooling.batch import Batch
from designs.pooling.chain_kernels import Schedule, Tables, run_chain
from designs.pooling.model import LEVELS_PER_CYCLE, Model
from designs.simulation.seeds import stream
from expanders.graph import Floats, Ints

# Up to so many samples, every sweep visits them all.
_FEW_SAMPLES = 32
_TIERS = 4
ROUND = 4 ** (_TIERS - 1)
"""The sweeps in which every sample is visited at least once."""
# Each chain starts on a flattened likelihood, so that the chains end up in different modes.
_ANNEALING = np.concatenate([np.geomspace(0.25, 1, 3 * ROUND // 4), np.ones(ROUND // 4)])
_PILOT = np.concatenate([np.geomspace(0.25, 0.6, 8), np.full(16, 0.6)])
# In the pilot, a sample's odds must reach these shares of the prior odds for tiers 2, 1 and 0.
_TIER_THRESHOLDS = (1e-3, 0.02, 0.3)


@dataclass(frozen=True)
class Posterior:
    by_chain: Floats
    """Each chain's estimate of the chance that each sample is positive. It may be above 1."""
    wrong: Floats
    """The chance that each distinct pool is wrong."""
    conditions: Floats
    sweeps: int
    """Of all chains together."""

    @property
    def probability(self) -> Floats:
        return np.asarray(self.by_chain.mean(axis=0).clip(0, 1))


class Sampler:
    """Runs chains on one batch. Its seed is fixed, so the same input gives the same posterior."""

    def __init__(self, batch: Batch, model: Model) -> None:
        members = batch.pools.members
        self._edge_pools = members.indices.astype(np.int64)
        self._edge_samples = np.repeat(np.arange(members.shape[1]), np.diff(members.indptr))
        self._pool_count = members.shape[0]
        self._tables = Tables(
            model.log_likelihood,
            model.wrong,
            model.kinds,
            model.log_condition_prior,
            model.log_odds,
            model.loads,
            model.suggested_loads,
            LEVELS_PER_CYCLE,
            members.indptr.astype(np.int64),
            self._edge_pools,
        )
        # A record costs more with every positive, and gains little if nearly all pools are so.
        crowded = (batch.positives > 0).sum() > 0.85 * (batch.positives + batch.negatives > 0).sum()
        self._sweeps_per_record = 16 if crowded else 4
        self._rng = stream("pooled calls")
        # The tiers only share out the work: any choice of them leaves the posterior as it is.
        tiers = np.zeros(members.shape[1], np.int64)
        self._schedule = self._scheduled(tiers)
        if tiers.size > _FEW_SAMPLES:
            negative_pools = members.T @ (batch.negatives > batch.positives)
            self._schedule = self._scheduled(np.minimum(negative_pools, self._pilot_tiers(model)))

    @property
    def round_work(self) -> int:
        """About how many entries of the tables one round of one chain looks up."""
        visits = ROUND // 4 ** self._schedule.tiers[self._edge_samples]
        records = ROUND // self._sweeps_per_record
        conditions = self._pool_count * self._tables.log_condition_prior.size
        return int(visits.sum() + records * visits.size + ROUND * conditions // 8)

    def run(self, chains: int, rounds: int) -> Posterior:
        settling = ROUND * (rounds // 4)
        powers = np.concatenate([_ANNEALING, np.ones(settling + rounds * ROUND)])
        runs = [
            run_chain(self._tables, self._schedule, powers, ROUND + settling, self._rng)
            for _ in range(chains)
        ]
        positive, wrong, conditions = map(np.array, zip(*runs, strict=True))
        sweeps = chains * rounds * ROUND
        return Posterior(positive, wrong.mean(axis=0), conditions.mean(axis=0), sweeps)

    def _pilot_tiers(self, model: Model) -> Ints:
        """Find the samples that deserve attention in spite of their negative pools."""
        chances = run_chain(self._tables, self._schedule, _PILOT, 8, self._rng)[0]
        prior_odds = np.exp(model.log_odds[min(int(chances.sum()), chances.size - 1)])
        return np.asarray(_TIERS - 1 - np.searchsorted(_TIER_THRESHOLDS, chances / prior_odds))

    def _scheduled(self, tiers: Ints) -> Schedule:
        tiers = tiers.astype(np.int64)
        keys = self._edge_pools * _TIERS + tiers[self._edge_samples]
        counts = np.bincount(keys, minlength=self._pool_count * _TIERS).reshape(-1, _TIERS)
        sizes = counts.sum(axis=1)
        return Schedule(
            tiers,
            order=np.argsort(tiers, kind="stable"),
            ends=np.bincount(tiers, minlength=_TIERS).cumsum(),
            member_starts=sizes.cumsum() - sizes,
            members=self._edge_samples[np.argsort(keys, kind="stable")],
            member_counts=np.ascontiguousarray(counts.cumsum(axis=1).T),
            sweeps_per_record=self._sweeps_per_record,
        )
