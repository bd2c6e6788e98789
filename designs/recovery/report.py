"""A checked model as the answer that users see, with its notes and its error bar."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from designs.guarantees.error_bars import ErrorBarUnavailableError, error_bar
from designs.recovery.answer import Recovery
from designs.recovery.decoders import DECODERS
from designs.recovery.detection_limit import sigma_upper_bound
from designs.recovery.evidence import Evidence
from designs.recovery.model import ETA_SHARE
from designs.recovery.verdict import Judgement
from expanders.graph import Ints

_NAMED_ROWS = 8


def as_recovery(verdict: Judgement) -> Recovery:
    evidence = verdict.evidence
    model, settings, search = evidence.model, evidence.settings, evidence.search
    notes = [*verdict.notes, *_notes(evidence)]
    faint = np.zeros(model.support.size, bool) if verdict.doubts else evidence.too_faint
    unlisted = abs(model.values[faint]) + settings.quantile(2) * model.errors[faint]
    if faint.any():
        notes.append(f"signs of {faint.sum()} more below the detection limit are too faint to list")
    bar: float | None = None
    assumptions: tuple[str, ...] = ()
    if not verdict.doubts:
        try:
            bar, assumptions = _error_bar(evidence, ~faint)
        except ErrorBarUnavailableError as error:
            notes.append(f"there is no error bar: {error}")
    return Recovery(
        p=evidence.design.shape[1],
        support=model.support[~faint],
        values=model.values[~faint],
        standard_errors=model.errors[~faint],
        doubts=verdict.doubts,
        detection_limit=float(max(evidence.limit[0], verdict.least_limit, *unlisted)),
        outliers=_wrong_rows(evidence),
        missing=np.flatnonzero(evidence.data.missing),
        background=float(model.background[evidence.data.usable].mean()),
        sigma=model.sigma if settings.sigma is None else settings.sigma,
        sigma_estimated=settings.sigma is None,
        method=search.method,
        scanned=search.scanned,
        lam=(settings.lam or evidence.refit.noise_lam) * DECODERS[search.method].takes_lam,
        notes=tuple(notes),
        error_bar=bar,
        assumptions=assumptions,
    )


def _wrong_rows(evidence: Evidence) -> Ints:
    """The rows that were set aside. Of replicates, only those that are far from the fit."""
    data, model = evidence.data, evidence.model
    distances = abs(data.given - (model.signal + model.background)[data.first_copy])
    aside = np.isin(data.first_copy, model.outliers) & ~data.missing
    return np.flatnonzero(aside & (distances >= abs(model.residual)[data.first_copy] / 2))


def _listing(evidence: Evidence, rows: Ints) -> str:
    labels = evidence.design.row_labels
    names = [repr(labels[row]) if labels else str(row + 1) for row in rows[:_NAMED_ROWS]]
    more = f" and {rows.size - _NAMED_ROWS:,} more" * (rows.size > _NAMED_ROWS)
    return ", ".join(names) + more + ("" if labels else " (counted from 1)")


def _notes(evidence: Evidence) -> Iterator[str]:
    model, data = evidence.model, evidence.data
    if (wrong := _wrong_rows(evidence)).size:
        yield f"readings that do not fit were set aside: {_listing(evidence, wrong)}"
    if data.missing.any():
        yield f"missing readings were left out: {_listing(evidence, np.flatnonzero(data.missing))}"
    if data.copies.max() > 1:
        yield "equal rows of the design were taken as replicates, and count as their mean"
    if evidence.settings.sigma is None:
        yield f"the noise level was estimated from the residuals as {model.sigma:.3g}"
    for term, value in zip(model.background_terms, model.background_values, strict=True):
        kind = "a baseline in every unknown" if term else "a constant background"
        yield f"{kind} of {value:.6g} was fitted"
    if model.noise_grows:
        loudest = model.sigma * sqrt(model.shape.max())
        yield f"the noise grows with the signal, to about {loudest:.3g}; the fit is weighted"
    if not evidence.search.scanned:
        yield "the columns were not scanned, so the detection limit is larger than a scan's"
    if data.is_zero_or_one:
        yield (
            "all readings are 0 or 1: if they mean no and yes, use `expander-designs pool decode` "
            "or designs.pooling.decode"
        )


def _error_bar(evidence: Evidence, listed: Ints) -> tuple[float, tuple[str, ...]]:
    model, settings, refit = evidence.model, evidence.settings, evidence.refit
    if settings.s is None:
        raise ErrorBarUnavailableError("it needs s, the most non-zeros that the signal can have")
    if model.noise_grows:
        raise ErrorBarUnavailableError("it needs a noise level that holds for all readings")
    if model.background_terms.any():
        raise ErrorBarUnavailableError("it needs a background that is the same for all readings")
    level, source, eta = settings.sigma, "", settings.eta
    if level is None:
        level, source = sigma_upper_bound(refit), " (an upper estimate from the residuals)"
        eta *= 1 - ETA_SHARE
    # Equal readings are rounded alike, so the residuals need not show it.
    is_inexact = abs(model.residual[model.used]).max() > evidence.data.floor
    rounding = refit.rounding[model.used].max() * (evidence.data.is_single_precision or is_inexact)
    bar = error_bar(
        evidence.design,
        evidence.data.y,
        model.support[listed],
        model.values[listed],
        settings.s,
        level,
        eta,
        model.has_background,
        used=model.used,
        scan=evidence.search.scanned,
        rounding=float(rounding),
    )
    noise = (
        f"the noise is independent and Gaussian, of standard deviation {level:.3g} or less{source}",
        f"confidence {100 * (1 - settings.eta):g}%",
    )
    return bar, (
        f"the signal has at most {settings.s} non-zeros",
        "the background is constant" if model.has_background else "there is no background",
        *(() if model.used.all() else ("no reading that was used is wrong",)),
        *(
            noise
            if level
            else ("there is no noise" + " but rounding to single precision" * bool(rounding),)
        ),
    )
