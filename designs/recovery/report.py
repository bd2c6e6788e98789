"""A checked model as the answer that users see, with its notes and its error bar."""

from collections.abc import Iterator
from math import inf

import numpy as np

from designs.guarantees.error_bars import ErrorBarUnavailableError, error_bar
from designs.recovery.answer import Recovery
from designs.recovery.checks.judgement import Judgement
from designs.recovery.decoders import DECODERS
from designs.recovery.fit.explanations import EXPLANATIONS, plain_hypothesis
from designs.recovery.fit.model import Model
from designs.recovery.fit.pool import Candidates, Pool
from designs.recovery.tuning import ETA_SHARE
from expanders.graph import Floats, Ints, Mask

_NAMED_ROWS = 8
# Of the largest reading. Any two real numbers are nearly multiples of some step this small.
_FINEST_STEP = 1e-6
# In units of a given sigma, which would otherwise say next to nothing of a reading's error.
_COARSEST_STEP = 20


def as_recovery(judgement: Judgement) -> Recovery:
    model, search, question = judgement.model, judgement.search, judgement.model.question
    notes = [*judgement.notes, *_notes(model, search.scanned)]
    listed = ~judgement.too_faint | bool(judgement.doubts)
    if faint := (~listed).sum():
        notes.append(f"signs of {faint} more below the detection limit are too faint to list")
    bar: float | None = None
    assumptions: tuple[str, ...] = ()
    if not judgement.doubts:
        try:
            bar, assumptions = _error_bar(model, listed, search.scanned)
        except ErrorBarUnavailableError as error:
            notes.append(f"there is no error bar: {error}")
    values, errors = _estimates(model, judgement.errors)
    return Recovery(
        p=question.design.shape[1],
        support=model.support[listed],
        values=values[listed],
        standard_errors=errors[listed],
        doubts=judgement.doubts,
        detection_limit=judgement.limit.size,
        outliers=_wrong_rows(model),
        missing=np.flatnonzero(question.readings.missing),
        background=float(model.background[question.readings.usable].mean()),
        sigma=model.sigma if question.sigma is None else question.sigma,
        sigma_estimated=question.sigma is None,
        method=search.method,
        scanned=search.scanned,
        lam=(question.lam or search.contest.noise_lam) * DECODERS[search.method].takes_lam,
        notes=tuple(notes),
        error_bar=bar,
        assumptions=assumptions,
    )


def _estimates(model: Model, errors: Floats) -> tuple[Floats, Floats]:
    """The values and their standard errors, with what saturation and rounding do to them."""
    question = model.question
    if model.saturated.any():
        plain = plain_hypothesis(question)
        variances = np.where(model.used & ~model.saturated, plain.variances, np.inf)
        hypothesis = plain._replace(shapes=model.hypothesis.shapes, variances=variances)
        candidates = Candidates.of(question.design, model.support)
        values, errors = Pool(question, candidates, hypothesis, model.sigma).values_of(model)
        # An entry with no other reading has no known size.
        is_known = errors < abs(model.values)
        return np.where(is_known, values, model.values), np.where(is_known, errors, np.inf)
    if model.rounding_bound:
        # At worst, all the readings of an entry are rounded the same way.
        sums = abs(question.design.columns(model.support)).T @ model.weights
        errors = np.hypot(errors, model.rounding_bound * sums * errors**2)
    return model.values, errors


def _wrong_rows(model: Model) -> Ints:
    """The rows that were set aside. Of replicates, only those that are far from the fit."""
    readings, pool = model.question.readings, model.question.readings.first_copy
    if not model.outliers.size:
        return model.outliers
    distances = abs(readings.given - (readings.y - model.residual)[pool])
    aside = np.isin(pool, model.outliers) & ~readings.missing
    return np.flatnonzero(aside & (distances >= abs(model.residual)[pool] / 2))


def _listing(model: Model, rows: Ints) -> str:
    labels = model.question.design.row_labels
    names = [repr(labels[row]) if labels else str(row + 1) for row in rows[:_NAMED_ROWS]]
    more = f" and {rows.size - _NAMED_ROWS:,} more" * (rows.size > _NAMED_ROWS)
    return ", ".join(names) + more + ("" if labels else " (counted from 1)")


def _notes(model: Model, scanned: bool) -> Iterator[str]:
    readings = model.question.readings
    if (wrong := _wrong_rows(model)).size:
        yield f"readings that do not fit were set aside: {_listing(model, wrong)}"
    if (missing := np.flatnonzero(readings.missing)).size:
        yield f"missing readings were left out: {_listing(model, missing)}"
    if readings.copies.max() > 1:
        yield "equal rows of the design were taken as replicates, and count as their mean"
    if model.question.sigma is None:
        yield f"the noise level was estimated from the residuals as {model.sigma:.3g}"
    yield from filter(None, (explanation.note(model) for explanation in EXPLANATIONS.values()))
    if not scanned:
        yield "the columns were not scanned, so the detection limit is larger than a scan's"
    if readings.is_zero_or_one:
        yield (
            "all readings are 0 or 1: if they mean no and yes, use `expander-designs pool decode` "
            "or designs.pooling.decode"
        )


def _rounding_bound(model: Model) -> float:
    """How far the readings may be off all one way. Without sigma, equal ones must show that."""
    question, readings = model.question, model.question.readings
    if question.sigma == 0:
        return 0.0
    # Noise that shows in the readings near 0 can be lost in the rounding of the large ones.
    with_signal = model.used & (model.signal != 0)
    step = readings.coarsest_step(model.used) or readings.coarsest_step(with_signal)
    # No step fits readings that were rounded on another scale. Only exact sums rule that out.
    finest = _FINEST_STEP * abs(readings.y[model.used]).max()
    is_fine = not question.sigma and step > 0 and (step < finest or readings.fills_single_precision)
    levels = np.unique(model.signal[model.signal != 0]).size if is_fine else 0
    has_exact_sums = model.is_exact and not model.outliers.size and levels > model.count
    is_unexplained = is_fine and not has_exact_sums and step > 4 * readings.rounding_bound
    if step and _hides_its_noise(model, with_signal):
        step = max(step, readings.coarsest_step(with_signal, floating=True))
    if question.sigma:
        step = min(step, _COARSEST_STEP * question.sigma)
    if step == inf or is_unexplained:
        raise ErrorBarUnavailableError(
            "equal readings do not show their error, so it needs sigma, or 0 if they are exact"
        )
    # Noise of half a step makes the readings' rounding independent.
    return max(model.rounding_bound, step / 2 * (model.sigma < step / 2))


def _hides_its_noise(model: Model, rows: Mask) -> bool:
    """Whether these readings are mostly equal where their signals are."""
    order = np.argsort(model.signal[rows], kind="stable")
    are_alike = np.diff(model.signal[rows][order]) == 0
    differ = np.diff(model.question.readings.y[rows][order])[are_alike] != 0
    return bool(3 * differ.sum() < differ.size)


def _error_bar(model: Model, listed: Mask, scanned: bool) -> tuple[float, tuple[str, ...]]:
    question, readings = model.question, model.question.readings
    if question.s is None:
        raise ErrorBarUnavailableError("it needs s, the most non-zeros that the signal can have")
    for explanation in EXPLANATIONS.values():
        if explanation.error_bar_needs and explanation.note(model):
            raise ErrorBarUnavailableError(f"it needs {explanation.error_bar_needs}")
    level, source, eta, rounding = question.sigma, "", question.eta, _rounding_bound(model)
    if level is None:
        level, source = model.sigma_bound, " (an upper estimate from the residuals)"
        eta *= 1 - ETA_SHARE
    # Equal readings are rounded alike, so the residuals need not show it.
    is_single = (
        readings.is_single_precision or abs(model.residual[model.used]).max() > readings.floor
    )
    float_error = float(question.float_errors[model.used].max() * is_single)
    bar = error_bar(
        question.design,
        readings.y,
        model.support[listed],
        model.values[listed],
        question.s,
        level,
        eta,
        model.has_background,
        used=model.used,
        scan=scanned,
        rounding=float_error + rounding,
    )
    assumptions = [
        f"the signal has at most {question.s} non-zeros",
        "the background is constant" if model.has_background else "there is no background",
    ]
    if not model.used.all():
        assumptions.append("no reading that was used is wrong")
    if rounding:
        assumptions.append(f"rounding has moved no reading by more than {rounding:.3g}")
    if not level:
        noise = "there is no noise" + " but rounding to single precision" * bool(float_error)
        return bar, (*assumptions, noise)
    noise = f"the noise is independent and Gaussian, of standard deviation {level:.3g} or less"
    return bar, (*assumptions, noise + source, f"confidence {100 * (1 - question.eta):g}%")
