"""The checks that look at the model and its residuals alone. Each yields its doubts."""

from collections.abc import Iterator
from math import log

import numpy as np
from scipy.special import betaln

from designs.recovery.fit.growth import is_credible
from designs.recovery.fit.model import Model
from designs.recovery.search import Search
from designs.recovery.tuning import FAINT, READINGS_TO_TRUST
from expanders.graph import Mask

# More readings than this would show departures from the normal law that do no harm, such as the
# fit's own: it leaves smaller residuals in rows with more entries.
_MANY_READINGS = 1000


def converged(search: Search) -> Iterator[str]:
    if not search.contest.converged:
        yield "the search did not converge"


def few_entries(search: Search) -> Iterator[str]:
    model, question = search.contest.best, search.contest.question
    count, s, n = model.count, question.s, int(model.used.sum())
    if s is not None and count > s:
        yield f"it takes {count} entries to explain the readings, more than s = {s}"
    elif n < question.design.shape[1] and 2 * count > n:
        yield f"{count} entries are too many to identify from {n} readings"
    elif not is_credible(model):
        yield "the noise seems to grow with the signal, but entries that were missed could do that"


def few_wrong_readings(search: Search) -> Iterator[str]:
    if search.contest.best.outliers.size > (most := search.contest.question.most_outliers):
        yield (
            f"more than {most} of the readings do not fit: too many are wrong, the noise is "
            "larger than it seems, or there are too many non-zeros"
        )


def keeps_to_sigma(search: Search) -> Iterator[str]:
    model, sigma = search.contest.best, search.contest.question.sigma
    if sigma is not None and not model.fits_sigma:
        yield (
            f"the readings scatter by {model.scatter:.3g} around the fit, more than "
            f"sigma = {sigma:g} allows: the noise is larger, or there are too many non-zeros"
        )


def replicates_agree(search: Search) -> Iterator[str]:
    model, question = search.contest.best, search.contest.question
    readings, pool = question.readings, question.readings.first_copy
    allowed = 2 * model.sigma * np.sqrt(model.hypothesis.variances * readings.copies)[pool]
    apart = abs(readings.given - readings.y[pool]) > question.quantile(pool.size) * allowed
    if (rows := np.flatnonzero(apart & model.used[pool] & ~readings.missing)).size:
        yield f"{question.name_row(rows[0])} and its replicates disagree by more than the noise"


def are_sums(search: Search) -> Iterator[str]:
    """Readings that saturate, or say yes or no, look like sums until entries share a row."""
    model, question = search.contest.best, search.contest.question
    if 4 * model.saturated.sum() > 3 * np.count_nonzero(model.signal):
        yield "most readings with signal stop at one level, as if the detector were saturated"
    if not question.readings.has_two_values:
        return
    add_up = model.is_exact and not model.outliers.size
    if add_up and question.readings.is_zero_or_one and question.sigma != 0:
        present, positive = abs(question.design.columns(search.suspects)) > 0, model.signal != 0
        listed = np.isin(search.suspects, model.support)
        # One false negative is allowed for.
        inside, outside = present.T @ (1.0 * positive), present.T @ (1.0 * ~positive)
        hidden = ~listed & (inside >= 2) & (outside <= 1)
        add_up = not (model.has_background or hidden.any() or (present @ (1.0 * listed) > 1).any())
    if not add_up:
        yield "the readings take only two values, so they may say yes or no and not be sums"


def too_faint(model: Model, replaceable: Mask) -> Mask:
    """Marks the entries that are not sure, and so near the limit that it can cover them."""
    if not _has_normal_residuals(model):
        caution = FAINT
    elif model.question.sigma is None:
        # Entries that were not found pass for noise, and few of them do not add up normally.
        caution = 1 + READINGS_TO_TRUST / model.freedom
    else:
        caution = model.scatter / model.sigma
    strengths = model.strengths / model.question.threshold
    bounds = np.where(replaceable, FAINT, min(FAINT, caution))
    if model.question.sigma is None and model.outliers.size and not model.is_exact:
        # Readings that do not fit suggest a wrong model, whose faint entries only take up misfit.
        unlisted = (model.strengths[strengths < bounds] ** 2).sum()
        strengths = strengths / np.sqrt(1 + unlisted / max(model.misfit, model.freedom))
    return np.asarray(strengths < bounds)


def _has_normal_residuals(model: Model) -> bool:
    """By Jarque and Bera's test. Skewed noise or heavy tails make faint false entries."""
    if model.is_exact:
        return True
    errors = (model.residual * np.sqrt(model.weights))[model.used]
    errors = (errors - errors.mean()) / (errors.std() or 1)
    squares = errors * errors
    skewness, excess = squares @ errors / errors.size, squares @ squares / errors.size - 3
    statistic = min(errors.size, _MANY_READINGS) * (skewness**2 / 6 + excess**2 / 24)
    return bool(statistic < model.question.margin)


def most_by_chance(model: Model) -> int:
    """The most of the weakest terms whose gain some set of as many columns might give by chance."""
    question, p = model.question, model.question.design.shape[1]
    if model.count < 3 or question.readings.count >= p:
        return 0
    aside = model.residual[model.outliers] ** 2 / model.hypothesis.variances[model.outliers]
    gains = np.cumsum(np.sort(np.append(model.strengths**2, aside / model.sigma**2)))[2:]
    m, misfit, half = 3 + np.arange(gains.size), max(model.misfit, 1e-200), model.freedom / 2
    log_sets = m * (1 + np.log(p / m))
    # One set takes so large a share of a random vector with about this probability.
    log_chance = -half * np.log1p(gains / misfit) - betaln(half, m / 2) - log(half)
    return int(m[log_sets + log_chance > log(question.eta)].max(initial=0))


def is_much_quieter(model: Model) -> bool:
    """Whether a quarter of the readings without signal agree far better than sigma suggests."""
    quiet = np.sort(model.residual[model.used & (model.signal == 0)])
    if quiet.size < 8:
        return 3 * model.scatter < model.sigma
    # The middle quarter of normal noise spans 0.64σ. This asks for an eighth of that.
    span = max(4, quiet.size // 4)
    return bool((quiet[span:] - quiet[:-span]).min() < 0.08 * model.sigma)
