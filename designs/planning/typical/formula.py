"""The rows and the degree that a typical plan is likely to need, without running a trial.

The constants are fitted to simulations of `recover`. They give the estimated plan, and where the
search starts. No measured success rate depends on their being right.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, inf, log, sqrt
from statistics import NormalDist

import numpy as np

from designs.guarantees.transition import gaussian_transition
from designs.planning.limits import Limits, NoPlanError
from designs.planning.strength import NORM_EXPONENTS, column_norm, least_strength
from designs.simulation.scenario import Scenario
from designs.simulation.seeds import stream
from expanders._support.arguments import MAX_INDEX
from expanders._support.budget import WORK_PER_SECOND
from expanders.constructions.blueprint import Blueprint
from expanders.graph import MAX_SCANNED_COLUMNS, STORED_ENTRY_WORK

STEP = 1.025
"""The ratio between neighbouring sizes that the search can tell apart."""
MARGIN = 1.14
"""An estimated plan has this many times the rows that measuring is expected to find."""
# Entries need this many times the least possible strength.
_SCANT = 1.15
# From this many standard errors on, stronger entries save hardly any rows.
_AMPLE_STRENGTH = 14
# With more columns than this, `recover` passes messages, which needs fewer rows than ℓ₁ does.
_FEW_COLUMNS = 2500
# The rows at which half of the trials succeed, as shares of the ℓ₁ norm's transition. They fall as
# the sizes spread, since the large entries can then be found first.
_FITTED_SPREADS = (1, 2, 100)
_SHARES, _SHARES_IN_SPARSE_ROWS = (1.08, 0.94, 0.8), (0.9, 0.73, 0.55)
# The standard deviation of the rows that a trial needs, over the square root of the transition.
_WIDTH = 1.2
# Rows are crowded if they hold this many entries each at the transition.
_CROWDED = 1.7
_SAMPLED_SIGNALS = 200
_SCANS_A_TRIAL = 17


@dataclass(frozen=True)
class TypicalRequest:
    """A checked question to the typical planner."""

    p: int
    scenario: Scenario
    spreads: tuple[float, ...]
    """The rate must be met for each. They rise, and the scenario has the first."""
    success: float
    normalize: str
    limits: Limits
    margin: float = 1.0
    """The formula's rows are multiplied by this."""

    @property
    def conditions(self) -> str:
        """The signals and the noise, in words that can follow "for"."""
        amplitude, others = self.scenario.amplitude, self.spreads[1:]
        wider = " or ".join(f"{spread * amplitude:g}" for spread in others)
        also = f"; likewise for sizes from {amplitude:g} up to {wider}" if others else ""
        return self.scenario.description + also

    def finished(self, blueprint: Blueprint, shuffle: int) -> Blueprint:
        """Always shuffled, because runs of neighbouring columns defeat the plain families."""
        recipe = {**blueprint.recipe, "shuffle": [shuffle], "normalize": self.normalize}
        return replace(blueprint, recipe=recipe)

    def with_s(self, s: int) -> "TypicalRequest":
        return replace(self, scenario=replace(self.scenario, s=s))

    @cached_property
    def amplitude(self) -> float:
        """The size of the smallest entries that must be found."""
        scenario = self.scenario
        if not callable(scenario.signal):
            return scenario.amplitude
        rngs = (stream("decoded signal", "sizes", trial) for trial in range(_SAMPLED_SIGNALS))
        drawn = (scenario.draw_signal(self.p, rng) for rng in rngs)
        sizes = (np.sort(abs(signal.values))[-scenario.s :] for signal in drawn)
        smallest = [size.min(initial=inf) for size in sizes]
        return float(np.quantile(smallest, (1 - self.success) / 2, method="lower"))

    @cached_property
    def least_norm(self) -> float:
        """Columns of a smaller ℓ₂ norm lose so many entries that no rate could be confirmed."""
        return self._least_amplitude / self.amplitude

    @cached_property
    def _least_amplitude(self) -> float:
        """For columns of unit norm."""
        scenario, miss = self.scenario, (1 - self.success) / 2
        return scenario.sigma * least_strength(
            self.p, scenario.s, scenario.eta, miss, scenario.spread
        )

    def norm(self, degree: int) -> float:
        return column_norm(degree, self.normalize)

    @cached_property
    def _transition(self) -> float:
        positive = 0.87 if self.scenario.nonnegative else 1
        return positive * gaussian_transition(self.p, self.scenario.s)

    def _usual_rows(self, degree: float) -> float:
        """The rows for strong entries, at a degree that is high enough."""
        scenario, transition = self.scenario, self._transition
        # Messages and ℓ₀ decoding work from the rows that hold one entry or none.
        are_rows_sparse = self.p > _FEW_COLUMNS and degree * scenario.s < _CROWDED * transition
        # Exact readings tell any two sizes apart, as noisy ones do only over decades.
        is_exact = scenario.sigma == 0 and scenario.noise == "gaussian"
        spread = inf if is_exact and scenario.spread > 1 else scenario.spread
        shares = _SHARES_IN_SPARSE_ROWS if are_rows_sparse else _SHARES
        share = float(np.interp(log(spread), np.log(_FITTED_SPREADS), shares))
        deviations = -NormalDist().inv_cdf((1 - self.success) / 3)
        width = _WIDTH * deviations * sqrt(transition)
        rows = share * transition + width
        if are_rows_sparse and spread == inf:
            # ℓ₀ decoding needs about 3.1 rows an entry at p = 100·s, but its transition is wider.
            rows = min(rows, scenario.s * (1.7 + 0.3 * log(self.p / scenario.s)) + 2.5 * width)
        return self.margin * max(scenario.s + 1, rows)

    def _degree_for_norm(self, norm: float) -> float:
        """A column's norm is 1/√d in l1, and √d in binary."""
        return float(min(max(norm, 1e-9), 1e9) ** (1 / NORM_EXPONENTS[self.normalize]))

    def rows_for(self, degree: int) -> float:
        """About how many rows a design of this degree needs."""
        p, s = self.p, self.scenario.s
        # With a low degree, false columns fit inside the rows that the signal reaches.
        for_low_degree = min(p, 0.5 * s * degree * (p / s) ** (1 / degree))
        # Fitting the other entries leaves a column the share 1 − s/n of its squared norm.
        to_spare = 1 - (self.least_norm / self.norm(degree)) ** 2
        for_strength = min(p, self.margin * s / to_spare) if to_spare > 0 else p
        usual = max(self._usual_rows(degree), for_strength, s + 3 * degree)
        return max(usual, for_low_degree) if degree < log(p / s) / 2 + 2 else usual

    def degree_at(self, n: int) -> int | None:
        """The degree to try with n rows, or None if none can serve. Degree 1 is the identity."""
        limits = self.limits
        # At half of the rows, a column's complement and a background would explain it as well.
        most = min(limits.max_degree, limits.max_row_weight * n // self.p, max(1, 2 * n // 5))
        degree = min(round(self._unlimited_degree(n)), most)
        if degree < (1 if n >= self.p else 2) or self.norm(degree) < self.least_norm:
            return None
        return degree

    def _unlimited_degree(self, n: int) -> float:
        # Columns that fill more than a quarter of the rows are too much alike.
        sparse = max(2, n / 4)
        usual = max(2, 4.2 * sqrt(log(self.p / self.scenario.s)))
        if self.p > _FEW_COLUMNS:
            # Messages do best when about a third of the rows hold no signal.
            usual = min(usual, max(8, n / self.scenario.s))
        scant_norm = _SCANT * self.least_norm
        if self.normalize != "binary":
            strong = floor(self._degree_for_norm(scant_norm)) if self.normalize == "l1" else inf
            return 1 if n >= self.p else min(usual, sparse, strong)
        scant = self._degree_for_norm(scant_norm)
        ample = self._degree_for_norm(_AMPLE_STRENGTH * self.scenario.sigma / self.amplitude)
        if self.p <= n < 2 * self.p and scant <= 1:
            return 1
        # If the usual rows fail, the noise may be worse than σ says, and a higher degree helps.
        growth = sqrt(max(1, n / self.rows_for(ceil(max(usual, scant)))))
        # The part of a column that others cannot imitate has a squared norm of about d·(1 − d/n).
        needed = 2 * scant / (1 + sqrt(max(0, 1 - 4 * scant / n)))
        return max(ceil(needed), min(sparse, growth * max(usual, ample)))

    def first_guess(self) -> tuple[int, int]:
        """The rows and the degree at which the search starts."""
        if self.p > MAX_SCANNED_COLUMNS:
            raise NoPlanError(
                "decoding a typical design reads every column, so p must be at most 10^11: take "
                "the proved guarantee recovery, or plan for a block of the columns"
            )
        self._require_strong_entries()
        for n in sizes(min(self.p, ceil(self._usual_rows(1))), MAX_INDEX, self.p):
            degree = self.degree_at(n)
            if degree == 1 or (degree and n >= self.rows_for(degree)):
                return n, degree
        raise NoPlanError("this needs more than 2^63 rows: raise the amplitude or relax the limits")

    def guess_s(self, rows: int) -> int:
        """About the largest s that so many rows serve, which may be 0."""

        def too_many(s: int) -> bool:
            try:
                return self.with_s(s).first_guess()[0] > rows
            except NoPlanError:
                return True

        self.with_s(1)._require_strong_entries()
        return bisect_left(range(1, min(rows, self.p) + 1), True, key=too_many)

    def _require_strong_entries(self) -> None:
        binary = self.normalize == "binary"
        best_norm = self.norm(self.limits.max_degree if binary else 1)
        if best_norm >= self.least_norm:
            return
        where, way_out = f"in the {self.normalize} normalisation", ", or normalise binary"
        if binary and self.limits.max_degree < MAX_INDEX:
            degree = ceil(min(_SCANT * self.least_norm, 1e9) ** 2)
            where = f"at degree {self.limits.max_degree:,} or less"
            way_out = f", or allow a degree of about {degree:,}"
        elif binary:
            way_out = ""
        raise NoPlanError(
            f"no number of rows finds entries of {self.amplitude:g} under noise of "
            f"{self.scenario.sigma:g} {where}: they must be at least "
            f"{self._least_amplitude / best_norm:.3g}. "
            f"Raise the amplitude or lower the noise{way_out}"
        )


def sizes(least: int, most: int, landmark: int) -> Iterator[int]:
    """Rising integers about `STEP` apart, with `landmark` among them if it is in their range."""
    size = least
    while size <= most:
        yield size
        following = max(size + 1, round(size * STEP))
        size = landmark if size < landmark < following else following


def trial_seconds(n: int, p: int, s: int, degree: int) -> float:
    """Roughly the time of one trial on one core. No clock is read, so every machine agrees."""
    scans = _SCANS_A_TRIAL * STORED_ENTRY_WORK * p * degree / WORK_PER_SECOND
    return 0.01 + scans + degree * (1e-6 * n + 1e-4 * s)
