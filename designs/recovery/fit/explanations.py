"""The one table of what readings may hold besides entries and constant noise.

Each row looks at a fitted model, and adds to the next hypothesis what the model's residuals
suggest. No row decides anything: the fit keeps a term only if it is worth its penalty.
"""

from collections.abc import Callable
from functools import partial
from math import sqrt
from typing import NamedTuple

import numpy as np

from designs.recovery.design_facts import design_facts
from designs.recovery.fit.growth import likeliest_growth, may_grow
from designs.recovery.fit.model import Growth, Hypothesis, Model, Shape
from designs.recovery.question import Question
from designs.recovery.tuning import MAX_LEAK, SHAPE_PENALTY
from expanders.graph import Floats, Ints

# In a large design, about this many rows beyond the allowed outliers are tried as wrong readings.
_SUSPECT_ROWS = 64
# In standard errors: enough evidence for a leak to try it.
_SURE = 2
# Exact readings get a background only if entries cannot do without. Any misfit costs them more.
_LAST_RESORT = 1e6


def plain_hypothesis(question: Question) -> Hypothesis:
    """Constant noise, and a constant background unless the user has ruled it out."""
    n, shapes = question.design.shape[0], {}
    if question.background is not False:
        shapes["constant"] = Shape(np.ones(n), _background_penalty(question))
    variances = np.ones(n)
    if question.sigma is not None:
        variances += (question.float_errors / max(question.sigma, question.readings.floor)) ** 2
    no_rows = np.empty(0, np.int64)
    return Hypothesis(shapes, no_rows, Growth(), variances, question.readings.least_noise)


def _background_penalty(question: Question) -> float:
    if question.background:
        # Below 0, so that it stays whatever it gains.
        return -0.01
    return _LAST_RESORT if question.sigma == 0 else SHAPE_PENALTY


def with_growth(hypothesis: Hypothesis, growth: Growth, signal: Floats) -> Hypothesis:
    """For a hypothesis of constant noise."""
    variances = hypothesis.variances + growth.factor * abs(signal) ** growth.power
    return hypothesis._replace(growth=growth, variances=variances)


def suspect_rows(model: Model) -> Ints:
    """The rows that are likeliest to be wrong, of those that other rows can check."""
    question = model.question
    rows = np.flatnonzero(question.readings.usable & ~design_facts(question.design).unchecked_rows)
    count, y = _SUSPECT_ROWS + question.most_outliers, question.readings.y
    if rows.size <= 4 * count:
        return rows
    # A wrong reading stands out from the fit, unless an entry has been fitted to it.
    sizes = abs(model.residual[rows]), abs(y[rows] - np.median(y[rows]))
    largest = [rows[np.argpartition(-size, count)[:count]] for size in sizes]
    return np.unique(np.concatenate([*largest, model.outliers]))


def _with_shape(hypothesis: Hypothesis, name: str, shape: Shape) -> Hypothesis:
    return hypothesis._replace(shapes={**hypothesis.shapes, name: shape})


def _baseline(model: Model, hypothesis: Hypothesis) -> Hypothesis:
    """The same amount of every unknown, which adds more to the larger pools."""
    sums = design_facts(model.question.design).uneven_row_sums if model.has_background else None
    if sums is None:
        return hypothesis
    # Where the sums are nearly equal the two backgrounds fit alike, and the constant is simpler.
    penalty = max(0, _background_penalty(model.question)) + SHAPE_PENALTY
    return _with_shape(hypothesis, "baseline", Shape(sums, penalty))


def _leak(name: str, step: int, model: Model, hypothesis: Hypothesis) -> Hypothesis:
    """A share of each reading in its neighbour, if those beside a far larger one are raised.

    This goes by the readings and not by the residuals, since false entries can take up a leak.
    """
    if model.question.sigma == 0 or (model.is_exact and name not in model.amounts):
        return hypothesis
    source = np.roll(model.signal, step)
    if name not in model.amounts:
        beside = model.question.readings.usable & (abs(model.signal) < 1.2 * MAX_LEAK * abs(source))
        # What the model has fitted in those rows would be the leak, and no source of one.
        # Nor is a row that was set aside, whose reading may lack what was fitted there.
        source = np.roll(model.signal * (model.used & ~beside), step)
        before, after = source[beside], (model.question.readings.y - model.background)[beside]
        # By the sign test, which entries that happen to lie in a few of those rows do not mislead.
        raised, error = (before * after > 0) @ abs(before), np.linalg.norm(before)
        if 2 * raised - abs(before).sum() <= min(_SURE * error, 0.9 * abs(before).sum()):
            return hypothesis
    return _with_shape(hypothesis, name, Shape(source, SHAPE_PENALTY, nonnegative=True))


def _growing_noise(model: Model, hypothesis: Hypothesis) -> Hypothesis:
    growth = likeliest_growth(model) if may_grow(model) else Growth()
    return with_growth(hypothesis, growth, model.signal) if growth.factor else hypothesis


def _rounding(model: Model, hypothesis: Hypothesis) -> Hypothesis:
    """Readings with few digits can look quieter than their rounding, unless they are exact."""
    level = model.question.readings.rounding_noise
    if model.question.sigma is not None or model.sigma > level * (1 + 1e-9):
        return hypothesis
    is_exact = model.is_exact and not model.outliers.size
    return hypothesis if is_exact else hypothesis._replace(least_sigma=level)


def _amount(name: str, text: str, model: Model) -> str | None:
    return text.format(model.amounts[name]) if name in model.amounts else None


def _growth_note(model: Model) -> str | None:
    loudest = model.sigma * sqrt(model.hypothesis.variances.max())
    note = f"the noise grows with the signal, to about {loudest:.3g}; the fit is weighted"
    return note if model.noise_grows else None


def _saturation_note(model: Model) -> str | None:
    count = model.saturated.sum()
    note = f"{count} readings stop at one level, as if saturated: the values rest on the others"
    return note if count else None


class Explanation(NamedTuple):
    suggest: Callable[[Model, Hypothesis], Hypothesis] = lambda model, hypothesis: hypothesis
    note: Callable[[Model], str | None] = lambda model: None
    """What to tell the user, or None if the model does not use this explanation."""
    error_bar_needs: str | None = None
    """The assumption of the error bar that this explanation breaks."""


LEAKS = {"previous": 1, "next": -1}
EXPLANATIONS = {
    "constant": Explanation(
        note=partial(_amount, "constant", "a constant background of {:.6g} was fitted")
    ),
    "baseline": Explanation(
        _baseline,
        partial(_amount, "baseline", "a baseline in every unknown of {:.6g} was fitted"),
        "a background that is the same for all readings",
    ),
    **{
        side: Explanation(
            partial(_leak, side, step),
            partial(_amount, side, f"each reading holds a leak of {{:.1%}} of the {side} one"),
            "readings that do not leak into each other",
        )
        for side, step in LEAKS.items()
    },
    "wrong readings": Explanation(
        lambda model, hypothesis: hypothesis._replace(suspect_rows=suspect_rows(model))
    ),
    "growing noise": Explanation(
        _growing_noise, _growth_note, "a noise level that holds for all readings"
    ),
    "saturation": Explanation(
        note=_saturation_note, error_bar_needs="readings that are not cut off"
    ),
    "rounding": Explanation(_rounding),
}


def suggested_by(model: Model) -> Hypothesis:
    """The plain hypothesis, with all that the model's residuals suggest."""
    hypothesis = plain_hypothesis(model.question)
    for explanation in EXPLANATIONS.values():
        hypothesis = explanation.suggest(model, hypothesis)
    return hypothesis


def needs_refit(model: Model, new: Hypothesis) -> bool:
    """Whether a hypothesis differs from the model's own. What follows the signal always does."""
    old = model.hypothesis
    follows_signal = model.noise_grows or new.growth.factor or new.shapes.keys() & LEAKS
    has_new_shape = new.shapes.keys() - old.shapes.keys()
    return bool(follows_signal or has_new_shape or new.least_sigma != old.least_sigma)


def is_admissible(model: Model, guide: Model) -> bool:
    """Growth and leaks are taken from the signal of `guide`, which must have the same entries."""
    leaks = [model.amounts[side] for side in LEAKS if side in model.amounts]
    if not (leaks or model.noise_grows):
        return True
    return max(leaks, default=0) <= MAX_LEAK and np.array_equal(model.support, guide.support)
