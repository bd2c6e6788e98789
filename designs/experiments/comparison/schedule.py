"""The points at which a comparison runs its trials, and those that its budget leaves out."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import ceil

from designs.experiments.comparison.costs import Costs
from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.settings import Settings
from designs.experiments.comparison.trials import NOISE_FACTORS, PATTERNS, SweepPoint
from designs.experiments.report.page import listed
from designs.guarantees.transition import gaussian_sparsity

# These four are for one trial of all designs, in the unit of `Costs`, at a budget of 1.
_SWEEP_ALLOWANCE = 8.0
_EXTENSION_ALLOWANCE = 2.5
_BOUNDS_ALLOWANCE = 4.0
_MOST_REQUIRED = 60.0
# The test of the oracle inequalities has about two trials for each trial of the sweep.
_ORACLE_TRIALS_A_TRIAL = 2
# A baseline that takes longer than this to draw is drawn only once for all noise levels.
_QUICK_DRAW = 0.1
_RUNGS = 7
_EXTENSION_STEP = 1.15


def ladder(s: int, n: int, p: int) -> list[int]:
    """Sparsities from s to about where noise makes a Gaussian design fail, denser at first."""
    span = max(0.0, 0.7 * gaussian_sparsity(n, p) - s)
    return sorted({s + ceil(span * (rung / _RUNGS) ** 1.5) for rung in range(_RUNGS + 1)})


class SweepSchedule:
    """Chooses the points, dropping the slowest until one trial fits the budget.

    At each s that the user chose, the estimators that they chose are kept. If they chose none, the
    first of the default ones is. Bounds have an allowance of their own, so they displace no fit.
    """

    def __init__(self, settings: Settings, lineup: Lineup) -> None:
        self._settings = settings
        self._costs = {
            name: Costs.of(design, settings.noise_columns)
            for name, design in lineup.designs.items()
        }
        self._baselines = lineup.baselines
        self._rows = max(design.shape[0] for design in lineup.designs.values())
        self._extension_left = _EXTENSION_ALLOWANCE * settings.budget
        self._bounds_left = _BOUNDS_ALLOWANCE * settings.budget
        self._unbounded: list[SweepPoint] = []
        self._stopped_at: int | None = None
        self._dropped: list[SweepPoint] = []
        self.points = list(self._wanted())
        self._refuse_excess()

        total = sum(map(self._cost, self.points))
        optional = [point for point in self.points if not self._is_required(point)]
        for point in sorted(filter(self._cost, optional), key=self._cost, reverse=True):
            if total > _SWEEP_ALLOWANCE * settings.budget:
                total -= self._cost(point)
                self._drop(point)
        self.points = self._with_bounds(self.points)

    @property
    def draws(self) -> dict[str, bool]:
        """For each baseline, whether it is so quick to draw that each noise level gets its own."""
        return {name: self._costs[name].draw < _QUICK_DRAW for name in self._baselines}

    @property
    def last_s(self) -> int:
        return max(point.s for point in self.points)

    def extend(self) -> list[SweepPoint]:
        """Add and return the points at a larger s, as far as the budget allows."""
        last = self.last_s
        s = min(self._rows, self._settings.p, ceil(_EXTENSION_STEP * last))
        if s <= last:
            return []
        latest = (point for point in self.points if point.s == last and not point.noise_level)
        wanted = [point._replace(s=s, bounded=False) for point in latest]
        self._extension_left -= sum(self._costs[name].draw for name in self._baselines)
        added = []
        for point in sorted(wanted, key=self._cost):
            if self._cost(point) <= self._extension_left:
                self._extension_left -= self._cost(point)
                added.append(point)
        if all(point.pattern for point in added):
            self._stopped_at = last
            return []
        self._dropped = [point for point in {*self._dropped, *wanted} if point not in added]
        added = self._with_bounds(added)
        self.points += added
        return added

    def left_out(self) -> Iterator[str]:
        """What the budget dropped, in phrases."""
        dropped = [
            (estimator.title, [point for point in self._dropped if point.estimator == name])
            for name, estimator in self._settings.estimators.items()
        ]
        for subject, own in (*dropped, ("bounds for the signal at hand", self._unbounded)):
            sigma = self._settings.scenario.sigma
            places: dict[str, list[float]] = {
                "at s =": [p.s for p in own if not p.pattern and not p.noise_level],
                "at σ =": [sigma * NOISE_FACTORS[p.noise_level] for p in own if p.noise_level],
                **{
                    f"on {title} at s =": [p.s for p in own if p.pattern == pattern]
                    for pattern, title in PATTERNS.items()
                },
            }
            for words, values in places.items():
                if values:
                    yield f"{subject} {words} {listed(_numbers(values))}"
        if self._stopped_at:
            yield f"the sweep beyond s = {self._stopped_at}, where some design still succeeds"

    def _wanted(self) -> Iterator[SweepPoint]:
        settings, scenario = self._settings, self._settings.scenario
        first = next(iter(settings.estimators))
        swept = ladder(scenario.s, self._rows, settings.p) if settings.sweep else [scenario.s]
        yield from (
            SweepPoint(*both) for both in product(settings.sparsities or swept, settings.estimators)
        )
        # A failure on runs spans many values of s, so every other one is enough to show it.
        for s in settings.sparsities or sorted({*swept[::2], swept[-1]}):
            yield from (SweepPoint(s, first, pattern=pattern) for pattern in PATTERNS)
        # A user's noise brings its own level, which σ does not change.
        if settings.sweep and scenario.sigma and not callable(scenario.noise):
            levels = range(1, len(NOISE_FACTORS))
            yield from (
                SweepPoint(scenario.s, *both) for both in product(settings.estimators, levels)
            )

    def _with_bounds(self, points: list[SweepPoint]) -> list[SweepPoint]:
        """Mark those that get bounds: the sweep of s from its start, and then the sweep of σ."""
        settings, bounded = self._settings, set()
        eligible = [
            point
            for point in points
            if settings.scenario.noise == "gaussian"
            and settings.estimators[point.estimator].takes_lam
            and not point.pattern
        ]
        # The estimators at one place share a certificate.
        for level, s in sorted({(point.noise_level, point.s) for point in eligible}):
            own = [point for point in eligible if (point.noise_level, point.s) == (level, s)]
            cost = sum(costs.bounds(s) for costs in self._costs.values())
            if cost <= self._bounds_left:
                self._bounds_left -= cost
                bounded.update(own)
            else:
                self._unbounded += own
        return [point._replace(bounded=point in bounded) for point in points]

    def _is_required(self, point: SweepPoint) -> bool:
        settings = self._settings
        if point.pattern or point.noise_level:
            return False
        is_chosen = settings.estimators_named or point.estimator == next(iter(settings.estimators))
        return is_chosen and point.s in (settings.sparsities or [settings.scenario.s])

    def _cost(self, point: SweepPoint) -> float:
        scenario, estimator = self._settings.scenario, self._settings.estimators[point.estimator]
        noisy = bool(scenario.sigma) or scenario.noise != "gaussian"
        total = 0.0
        for name, costs in self._costs.items():
            fits = 1 if not point.pattern else 0 if name in self._baselines else 2
            total += fits * costs.fit(estimator, point.s, noisy)
        return total

    def _drop(self, point: SweepPoint) -> None:
        self.points.remove(point)
        self._dropped.append(point)

    def _refuse_excess(self) -> None:
        first, s = next(iter(self._costs.values())), self._settings.scenario.s
        least = _ORACLE_TRIALS_A_TRIAL * (first.lasso(s) + first.dantzig(s))
        least += sum(map(self._cost, filter(self._is_required, self.points)))
        if least > _MOST_REQUIRED * self._settings.budget:
            raise ValueError(
                f"the fits that you asked for would take roughly {least:,.0f} s in each trial; "
                f"ask for fewer or smaller ones, or raise budget to {ceil(least / _MOST_REQUIRED)}"
            )


def _numbers(values: Iterable[float]) -> list[str]:
    return [f"{value:g}" for value in sorted(set(values))]
