"""One paired trial of a comparison: one design, and a fit at each point of the sweep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from time import perf_counter
from typing import NamedTuple

import numpy as np

from designs.design import Design
from designs.experiments import trials
from designs.experiments.comparison.bounds import NOT_SOUGHT, BoundColumns
from designs.experiments.comparison.results import BOUNDED_LOSSES
from designs.experiments.comparison.settings import Settings
from designs.simulation import seeds
from designs.simulation.folder import Record
from designs.simulation.portable import PortableDesign, build
from designs.simulation.scenario import Draw
from designs.simulation.signals import Signal
from designs.simulation.support import match_support
from designs.simulation.user_code import failures_named
from expanders.graph import Floats

NOISE_FACTORS = (1, 0.125, 0.25, 0.5, 2, 4)
PATTERNS = {"runs": "runs of columns", "strided": "strides"}
"""The kinds of signal on which the order of the columns matters, and what the report calls them."""
SHUFFLE_SEED = 0


class SweepPoint(NamedTuple):
    """One fit of each trial. All designs share it, which keeps the trials paired."""

    s: int
    estimator: str
    noise_level: int = 0
    """The place in `NOISE_FACTORS` of the factor on σ."""
    pattern: str = ""
    """If it is one of `PATTERNS`, the design is tried on that, both as built and shuffled."""
    bounded: bool = False
    """Whether the fit is held against the bounds for its signal."""


class TrialTask(NamedTuple):
    design: str
    number: int
    points: tuple[SweepPoint, ...]
    functions: tuple[str, ...] = ()
    """The digests of the user's functions. A journal then never serves another function."""


@dataclass(frozen=True)
class Trials:
    settings: Settings
    designs: Mapping[str, PortableDesign]
    draws: Mapping[str, bool]
    """For each baseline, whether it is so quick to draw that each noise level gets its own."""

    def __call__(self, trial: TrialTask) -> list[Record]:
        """A record for each fit. The signal and the noise do not depend on the design."""
        records: list[Record] = []
        shuffled = None
        for (level, pattern, _), points in groupby(sorted(trial.points, key=_place), _place):
            if pattern and trial.design in self.draws:
                continue  # A random design has no order of columns to speak of.
            # The other noise levels number their trials on from the last, and so have their own.
            number = trial.number + level * self.settings.trials
            design = self._design(trial, number)
            variants: list[tuple[Design, Record]] = [(design, {})]
            if pattern:
                shuffled = shuffled or design.shuffled(SHUFFLE_SEED)
                variants = [
                    (design, {"signal": pattern, "shuffled": 0}),
                    (shuffled, {"signal": pattern, "shuffled": 1}),
                ]
            shared = list(points)
            for variant, labels in variants:
                fits = self._fits(trial.design, variant, shared, number)
                records += [record | labels for record in fits]
        return records

    def _design(self, trial: TrialTask, number: int) -> Design:
        source = self.designs[trial.design]
        if trial.design not in self.draws:
            return build(source)
        draw = number if self.draws[trial.design] else trial.number
        return build(source, seeds.seed_of(self.settings.seed, "draw", trial.design, draw))

    def _fits(
        self, name: str, design: Design, points: list[SweepPoint], number: int
    ) -> Iterator[Record]:
        """The points differ in their estimator alone, and share one signal and its readings."""
        (noise_level, pattern, s), scenario = _place(points[0]), self.settings.scenario
        factor, where = NOISE_FACTORS[noise_level], f"on {name} at s = {s}, in trial {number}"
        sigma = factor * scenario.sigma
        rng = seeds.stream(self.settings.seed, pattern or "compare", s, number)
        scenario = replace(scenario, s=s, sigma=sigma)
        if pattern:
            # A run of one sign looks like a background. With mixed signs a run does little harm.
            scenario = replace(scenario, signal=pattern, nonnegative=True)
        drawn = scenario.draw(design, rng, number, design_name=name)
        truth, y = drawn.signal, drawn.readings
        with failures_named("the noise", where):
            level = sigma if scenario.noise == "gaussian" else max(sigma, _deviation(drawn.noise))
        lam = self.settings.lam_at(level, factor)
        # For the named kinds of noise, σ is the level of a reading that holds no signal.
        is_known = scenario.noise == "gaussian" or (sigma > 0 and not callable(scenario.noise))
        # No estimator can be asked to find the vanishing tail of a compressible signal.
        sought = truth if callable(scenario.signal) else truth.first(s)
        bounds = BoundColumns(design, drawn, sought.support.size, sigma)
        references = {} if pattern else _reference_errors(design, drawn, sought)
        for point in points:
            estimator = self.settings.estimators[point.estimator]
            with failures_named(f"the estimator {estimator.name}", where):
                start = perf_counter()
                outcome = estimator(design, y, lam, sigma if is_known else None)
                seconds = perf_counter() - start
            errors = trials.errors(design, outcome.estimate, truth)
            found = trials.without_rounding(outcome.estimate)
            match = match_support(found, truth, sought.support.size)
            record = {
                "design": name,
                "estimator": estimator.name,
                "s": s,
                "sigma": sigma,
                "trial": number,
                "lam": lam if estimator.takes_lam else None,
                **{f"{loss}_error": error for loss, error in errors.items()},
                "exact_support": int(match.exact),
                "ranked_support": int(match.ranked_first),
                "converged": int(outcome.fit is None or outcome.fit.converged),
                **references,
                "reliable": None if outcome.reliable is None else int(outcome.reliable),
                "seconds": seconds,
            }
            if point.bounded and outcome.fit:
                record |= bounds.of(str(estimator.method), outcome.fit)
            elif not pattern:
                record |= NOT_SOUGHT
            yield record


def _reference_errors(design: Design, drawn: Draw, sought: Signal) -> Record:
    """The errors of least squares on the true support, and of answering zero."""
    truth = drawn.signal
    ideal = trials.errors(design, trials.least_squares(design, drawn.readings, sought), truth)
    zero = trials.errors(design, truth.first(0), truth)
    return {f"least_squares_{loss}_error": error for loss, error in ideal.items()} | {
        f"zero_{loss}_error": zero[loss] for loss in BOUNDED_LOSSES
    }


def _place(point: SweepPoint) -> tuple[int, str, int]:
    """Points that share a draw of the design come together, and then those that share a signal."""
    return point.noise_level, point.pattern, point.s


def _deviation(noise: Floats) -> float:
    """The root mean square of the noise on the readings that are not missing."""
    if np.isinf(noise).any() or np.isnan(noise).all():
        raise ValueError("the readings must be finite or NaN, and not all NaN")
    return float(np.sqrt(np.nanmean(noise**2)))
