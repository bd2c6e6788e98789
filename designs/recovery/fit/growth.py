"""Whether, and how fast, the noise grows with the signal."""

import numpy as np

from designs.guarantees.transition import gaussian_transition
from designs.recovery.fit.model import Growth, Model
from designs.recovery.tuning import (
    FAR_ABOVE_THE_NOISE,
    GROWTH_PENALTY,
    MAX_RELATIVE_NOISE,
    WELL_ABOVE_THE_NOISE,
)
from expanders.graph import Floats

# The variance of a count grows as the signal, and that of a gain error as its square.
_POWERS = (1, 2)
_FEWEST_QUIET_ROWS = 4
# In units of sigma. No rows that scatter so much pass the check of the residuals.
_LOUD = 2


def may_grow(model: Model) -> bool:
    """Whether it is worth looking for growing noise around this model."""
    question, (n, p) = model.question, model.question.design.shape
    if question.sigma == 0 or not model.count or model.is_exact:
        return False
    empty = model.residual[model.used & (model.signal == 0)]
    if question.sigma and empty.size and empty.std() > _LOUD * model.sigma:
        # Growth cannot explain the rows without signal, so entries are still missing.
        return False
    fewest = min(model.count, question.s or 1)
    return model.noise_grows or _is_identified(n, p, fewest, model.strengths.max())


def is_credible(model: Model) -> bool:
    """Whether the model's noise is constant, or its growth cannot be a cover for missed entries."""
    if not model.noise_grows:
        return True
    n, p = int(model.used.sum()), model.question.design.shape[1]
    weakest = model.strengths.min(initial=np.inf)
    if model.quiet.sum() >= _FEWEST_QUIET_ROWS:
        return _is_identified(n, p, model.count, weakest)
    # Too few readings are without signal to show the missed entries, so a wide gap must.
    return bool(weakest >= WELL_ABOVE_THE_NOISE) and _is_identified(n, p, 2 * model.count, weakest)


def _is_identified(n: int, p: int, count: int, strength: float) -> bool:
    """Growth can pass off a poor fit as noise, so the entries must be well within reach."""
    return strength >= FAR_ABOVE_THE_NOISE or gaussian_transition(p, min(p, 1.3 * count)) <= n


def likeliest_growth(model: Model) -> Growth:
    """The growth that best explains the residuals, of which those set aside may be noise too."""
    question, usable = model.question, model.question.readings.usable
    sigma, floor = question.sigma and model.sigma, question.readings.least_noise
    size, squares = abs(model.signal[usable]), model.residual[usable] ** 2
    peak, loud, aside = float(size.max()), size > 0, ~model.used[usable]
    if not peak:
        return Growth()
    quiet, penalty = squares[~loud & ~aside], question.outlier_threshold**2
    least = sigma or max(
        floor, min(np.median(squares), quiet.mean() if quiet.size else np.inf) ** 0.5
    )
    doublings = max(0.0, 2 * np.log2(MAX_RELATIVE_NOISE * peak / least))
    factors = np.append(0, 2.0 ** np.arange(min(doublings, 80)))
    best, best_score = Growth(), np.inf
    for power in _POWERS:
        shapes = 1 + np.outer(factors, (size[loud] / peak) ** power)
        scaled = squares[loud] / shapes
        if sigma:
            variances: Floats = np.full(factors.size, sigma**2)
        else:
            variances = np.maximum((quiet.sum() + scaled @ ~aside[loud]) / model.freedom, floor**2)
        losses = scaled / variances[:, None]
        # A wrong reading costs penalty + log(loss / penalty). At a flat price, setting readings
        # aside would always be cheaper than letting their noise grow.
        lost = losses[:, aside[loud]]
        losses[:, aside[loud]] = np.minimum(lost, penalty) + np.log(np.maximum(lost / penalty, 1))
        scores = losses.sum(axis=1) + np.log(shapes).sum(axis=1) + GROWTH_PENALTY * (factors > 0)
        scores += quiet.sum() / variances + model.freedom * np.log(variances)
        believable = variances * factors <= (MAX_RELATIVE_NOISE * peak) ** 2
        if not sigma:
            believable &= quiet.size + (shapes <= 2).sum(axis=1) >= _FEWEST_QUIET_ROWS
        scores[1:][~believable[1:]] = np.inf
        if scores.min() < best_score:
            best_score, factor = scores.min(), _between_doublings(factors, scores)
            # The entries have absorbed some scatter. That matters once chance could not hide it.
            if sigma and model.count**2 > 8 * loud.sum():
                factor /= max(0.5, 1 - model.count / loud.sum())
            best = Growth(power, float(factor / peak**power)) if factor else Growth()
    return best


def _between_doublings(factors: Floats, scores: Floats) -> float:
    """The factor at the lowest point of a parabola through the best score and its neighbours."""
    best = int(scores.argmin())
    if not (1 < best < scores.size - 1 and np.isfinite(scores[best - 1 : best + 2]).all()):
        return float(factors[best])
    below, above = scores[best - 1] - scores[best], scores[best + 1] - scores[best]
    return float(factors[best] * 2 ** ((below - above) / (below + above) / 2))
