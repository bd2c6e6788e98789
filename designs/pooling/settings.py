"""The defaults and limits of pooled testing. The command's help reads them, so nothing is heavy."""

from typing import NamedTuple

from expanders._support.arguments import real

READINGS = ("yes-no", "ct")
BLANKS = ("negative", "failed")
PLATES = {96: (8, 12), 384: (16, 24)}
"""The rows and columns of a plate with so many wells."""

RISK = 0.01
"""The most that the chance of a wrong definite call in a batch may be."""
POOL_ERROR = 0.01
WEAK = 0.1
"""The share of positive samples that are weak."""
WEAK_MISS = 0.25
"""The chance that a pool misses a weak sample."""
MAX_POOL_SIZE = 48
MAX_POOLS_PER_SAMPLE = 8
TRIALS = 400

MOST_SAMPLES = 10_000
MOST_POOLS_PER_SAMPLE = 20
MOST_TRANSFERS = MOST_SAMPLES * MOST_POOLS_PER_SAMPLE


class Assumptions(NamedTuple):
    """What a lab states of its samples and its assay."""

    prevalence: float | None
    pool_error: float
    weak: float


def checked_assumptions(prevalence: object, pool_error: object, weak: object) -> Assumptions:
    return Assumptions(
        None if prevalence is None else checked_prevalence(prevalence),
        _fraction("the pool error", pool_error, 1e-4, 0.1),
        _fraction("the share of weak positives", weak, 0, 1),
    )


def checked_prevalence(value: object) -> float:
    prevalence = real("prevalence", value, positive=True)
    if not 1e-9 <= prevalence < 1:
        raise ValueError(
            f"prevalence must be a fraction from 1e-9 to below 1, such as 0.01 for 1%, got {value}"
        )
    return prevalence


def _fraction(name: str, value: object, least: float, most: float) -> float:
    fraction = real(name, value)
    if not least <= fraction <= most:
        raise ValueError(f"{name} must be a fraction from {least:g} to {most:g}, got {value}")
    return fraction
