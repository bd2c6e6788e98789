"""The defaults and limits of pooled testing. The command's help reads them, so nothing is heavy."""

from expanders._support.arguments import real

READINGS = ("yes-no", "ct")
BLANKS = ("negative", "failed")
PLATES = {96: (8, 12), 384: (16, 24)}
"""The rows and columns of a plate with so many wells."""

RISK = 0.01
"""The most that the chance of a wrong definite call in a batch may be."""
POOL_ERROR = 0.01
MAX_POOL_SIZE = 48
MAX_POOLS_PER_SAMPLE = 8
TRIALS = 400

MOST_SAMPLES = 10_000
MOST_POOLS_PER_SAMPLE = 20
MOST_TRANSFERS = MOST_SAMPLES * MOST_POOLS_PER_SAMPLE


def checked_prevalence(value: object) -> float:
    prevalence = real("prevalence", value, positive=True)
    if not 1e-9 <= prevalence < 1:
        raise ValueError(
            f"prevalence must be a fraction from 1e-9 to below 1, such as 0.01 for 1%, got {value}"
        )
    return prevalence


def checked_pool_error(value: object) -> float:
    error = real("the pool error", value)
    if not 1e-4 <= error <= 0.1:
        raise ValueError(f"the pool error must be a fraction from 0.0001 to 0.1, got {value}")
    return error
