"""Whether, and how fast, the noise grows with the signal."""

import numpy as np

from designs.guarantees.transition import gaussian_transition
from designs.recovery.model import GROWTH_PENALTY, Growth, Model
from expanders.graph import Floats, Ints

# The variance of a count grows as the signal, and that of a gain error as its square.
_POWERS = (1, 2)
# The noise of the largest reading may be at most this share of it.
_MAX_RELATIVE_NOISE = 0.5
_STEP = 2.0
_FEWEST_QUIET_ROWS = 4
# In standard errors. No fit by wrong columns was seen to come near it.
_FAR_ABOVE_THE_NOISE = 50
_WELL_ABOVE_THE_NOISE = 15


def may_grow(n: int, p: int, count: int, strength: float) -> bool:
    """Whether so many entries, of this strength in standard errors, may have growing noise.

    Growing noise can pass off a poor fit as noise, so the entries must be well within what the rows
    can identify.
    """
    return strength >= _FAR_ABOVE_THE_NOISE or gaussian_transition(p, min(p, 1.3 * count)) <= n


def is_credible(model: Model, p: int) -> bool:
    """Whether the model's noise is constant, or its growth cannot be a cover for missed entries."""
    if not model.noise_grows:
        return True
    n, count, weakest = int(model.used.sum()), model.support.size, model.strengths.min()
    if (model.shape[model.used] <= 2).sum() < _FEWEST_QUIET_ROWS:
        # Too few readings are without signal to show the missed entries, so a wide gap must.
        return bool(weakest >= _WELL_ABOVE_THE_NOISE) and may_grow(n, p, 2 * count, weakest)
    return may_grow(n, p, count, weakest)


def likeliest_growth(
    model: Model, usable: Ints, sigma: float | None, floor: float, outlier_penalty: float
) -> Growth:
    """The growth that best explains the residuals, of which those set aside may be noise too."""
    size, squares = abs(model.signal[usable]), model.residual[usable] ** 2
    peak, loud = float(size.max()), size > 0
    if not peak:
        return Growth()
    aside = ~model.used[usable]
    quiet = squares[~loud & ~aside]
    typical = min(np.median(squares), quiet.mean() if quiet.size else np.inf)
    least = sigma or max(floor, np.sqrt(typical))
    steps = max(0.0, 2 * np.log(_MAX_RELATIVE_NOISE * peak / least) / np.log(_STEP))
    factors = np.append(0, _STEP ** np.arange(min(steps, 80)))
    best, best_score = Growth(), np.inf
    for power in _POWERS:
        shapes = 1 + np.outer(factors, (size[loud] / peak) ** power)
        scaled = squares[loud] / shapes
        if sigma:
            variances: Floats = np.full(factors.size, sigma**2)
        else:
            total = quiet.sum() + scaled @ ~aside[loud]
            variances = np.maximum(total / max(1, model.freedom), floor**2)
        losses = scaled / variances[:, None]
        # A reading that is set aside pays for its size, or it would always be the cheaper excuse.
        lost = losses[:, aside[loud]]
        excess = np.log(np.maximum(lost / outlier_penalty, 1))
        losses[:, aside[loud]] = np.minimum(lost, outlier_penalty) + excess
        scores = losses.sum(axis=1) + np.log(shapes).sum(axis=1) + GROWTH_PENALTY * (factors > 0)
        scores += quiet.sum() / variances + model.freedom * np.log(variances)
        believable = variances * factors <= (_MAX_RELATIVE_NOISE * peak) ** 2
        if not sigma:
            believable &= quiet.size + (shapes <= 2).sum(axis=1) >= _FEWEST_QUIET_ROWS
        scores[1:][~believable[1:]] = np.inf
        if scores.min() < best_score:
            best_score = scores.min()
            factor = factors[scores.argmin()]
            best = Growth(power, float(factor / peak**power)) if factor else Growth()
    return best
