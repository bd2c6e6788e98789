"""The points at which a comparison runs its trials, and those that its budget leaves out."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import ceil

from designs.experiments.comparison.costs import Costs
from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.request import Request
from designs.experiments.comparison.trials import NOISE_FACTORS, PATTERNS, Point
from designs.experiments.report.page import listed
from designs.guarantees.transition import gaussian_sparsity

# These three are for one trial of all designs, in the unit of `Costs`, at a budget of 1.
_SWEEP_ALLOWANCE = 8.0
_EXTENSION_ALLOWANCE = 2.5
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


class Schedule:
    """Chooses the points, dropping the slowest until one trial fits the budget.

    At each s that the user chose, the estimators that they chose are kept. If they chose none, the
    first of the default ones is.
    """

    def __init__(self, request: Request, lineup: Lineup) -> None:
        self._request = request
        self._costs = {name: Costs.of(design) for name, design in lineup.designs.items()}
        self._baselines = lineup.baselines
        self._rows = max(design.shape[0] for design in lineup.designs.values())
        self._extension_left = _EXTENSION_ALLOWANCE * request.budget
        self._stopped_at: int | None = None
        self._dropped: list[Point] = []
        self.points = list(self._wanted())
        self._refuse_excess()

        total = sum(map(self._cost, self.points))
        optional = [point for point in self.points if not self._is_required(point)]
        for point in sorted(filter(self._cost, optional), key=self._cost, reverse=True):
            if total > _SWEEP_ALLOWANCE * request.budget:
                total -= self._cost(point)
                self._drop(point)

    @property
    def draws(self) -> dict[str, bool]:
        """For each baseline, whether it is so quick to draw that each noise level gets its own."""
        return {name: self._costs[name].draw < _QUICK_DRAW for name in self._baselines}

    @property
    def last_s(self) -> int:
        return max(point.s for point in self.points)

    def extend(self) -> list[Point]:
        """Add and return the points at a larger s, as far as the budget allows."""
        last = self.last_s
        s = min(self._rows, self._request.p, ceil(_EXTENSION_STEP * last))
        if s <= last:
            return []
        wanted = [p._replace(s=s) for p in self.points if p.s == last and not p.noise_level]
        self._extension_left -= sum(self._costs[name].draw for name in self._baselines)
        added = []
        for point in sorted(wanted, key=self._cost):
            if self._cost(point) <= self._extension_left:
                self._extension_left -= self._cost(point)
                added.append(point)
        if all(point.pattern for point in added):
            self._stopped_at = last
            return []
        self.points += added
        self._dropped = [point for point in {*self._dropped, *wanted} if point not in added]
        return added

    def left_out(self) -> Iterator[str]:
        """What the budget dropped, in phrases."""
        for name, estimator in self._request.estimators.items():
            own = [point for point in self._dropped if point.estimator == name]
            sigma = self._request.scenario.sigma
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
                    yield f"{estimator.title} {words} {listed(_numbers(values))}"
        if self._stopped_at:
            yield f"the sweep beyond s = {self._stopped_at}, where some design still succeeds"

    def _wanted(self) -> Iterator[Point]:
        request, scenario = self._request, self._request.scenario
        first = next(iter(request.estimators))
        swept = ladder(scenario.s, self._rows, request.p) if request.sweep else [scenario.s]
        yield from (
            Point(*both) for both in product(request.sparsities or swept, request.estimators)
        )
        # A failure on runs spans many values of s, so every other one is enough to show it.
        for s in request.sparsities or sorted({*swept[::2], swept[-1]}):
            yield from (Point(s, first, pattern=pattern) for pattern in PATTERNS)
        # A user's noise brings its own level, which σ does not change.
        if request.sweep and scenario.sigma and not callable(scenario.noise):
            levels = range(1, len(NOISE_FACTORS))
            yield from (Point(scenario.s, *both) for both in product(request.estimators, levels))

    def _is_required(self, point: Point) -> bool:
        request = self._request
        if point.pattern or point.noise_level:
            return False
        is_chosen = request.estimators_named or point.estimator == next(iter(request.estimators))
        return is_chosen and point.s in (request.sparsities or [request.scenario.s])

    def _cost(self, point: Point) -> float:
        scenario, estimator = self._request.scenario, self._request.estimators[point.estimator]
        noisy = bool(scenario.sigma) or scenario.noise != "gaussian"
        total = 0.0
        for name, costs in self._costs.items():
            fits = 1 if not point.pattern else 0 if name in self._baselines else 2
            total += fits * costs.fit(estimator, point.s, noisy)
        return total

    def _drop(self, point: Point) -> None:
        self.points.remove(point)
        self._dropped.append(point)

    def _refuse_excess(self) -> None:
        first, s = next(iter(self._costs.values())), self._request.scenario.s
        least = _ORACLE_TRIALS_A_TRIAL * (first.lasso(s) + first.dantzig(s))
        least += sum(map(self._cost, filter(self._is_required, self.points)))
        if least > _MOST_REQUIRED * self._request.budget:
            raise ValueError(
                f"the fits that you asked for would take roughly {least:,.0f} s in each trial; "
                f"ask for fewer or smaller ones, or raise budget to {ceil(least / _MOST_REQUIRED)}"
            )


def _numbers(values: Iterable[float]) -> list[str]:
    return [f"{value:g}" for value in sorted(values)]
