"""The checks that an answer must pass to be called reliable. Each yields its doubts."""

from collections.abc import Callable, Iterable, Iterator
from math import isinf, log
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from designs.recovery.evidence import Evidence
from designs.recovery.growth import is_credible
from designs.recovery.rivals import no_distant_rival
from designs.recovery.runs import run_length
from designs.recovery.stepwise import LOOKAHEAD, most_outliers


def _finished(evidence: Evidence) -> Iterator[str]:
    if not evidence.refit.converged:
        yield "the search did not converge"


def _few_entries(evidence: Evidence) -> Iterator[str]:
    count, s, model = evidence.count, evidence.settings.s, evidence.model
    n, p = int(model.used.sum()), evidence.design.shape[1]
    if s is not None and count > s:
        yield f"it takes {count} entries to explain the readings, more than s = {s}"
    elif n < p and 2 * count > n:
        yield f"{count} entries are too many to identify from {n} readings"
    elif not is_credible(model, p):
        yield "the noise seems to grow with the signal, but entries that were missed could do that"


def _few_wrong_readings(evidence: Evidence) -> Iterator[str]:
    most = most_outliers(evidence.data.count)
    if evidence.model.outliers.size > most:
        yield (
            f"more than {most} of the readings do not fit: too many are wrong, the noise is "
            "larger than it seems, or there are too many non-zeros"
        )


def _noise_level(evidence: Evidence) -> Iterator[str]:
    refit, sigma = evidence.refit, evidence.settings.sigma
    if sigma is not None and not (refit.is_exact or refit.fits_sigma):
        yield (
            f"the readings scatter by {evidence.model.scatter:.3g} around the fit, more than "
            f"sigma = {sigma:g} allows: the noise is larger, or there are too many non-zeros"
        )


def _something_stands_out(evidence: Evidence) -> Iterator[str]:
    if evidence.settings.sigma is None and not evidence.refit.is_exact and evidence.too_faint.all():
        yield (
            "nothing stands out from the estimated noise, and too many non-zeros would look the "
            "same as none: give sigma to tell them apart"
        )


def _beats_chance(evidence: Evidence) -> Iterator[str]:
    """Among all the sets of m columns, some fit any readings well. The weakest m must do better."""
    if evidence.count < 3 or evidence.data.count >= evidence.design.shape[1]:
        return
    misfits = np.maximum(evidence.suspects.misfits_as_terms_go(evidence.model), 1e-300)
    m, spare = np.arange(3, misfits.size), max(1, evidence.model.freedom)
    log_sets = m * (1 + np.log(evidence.design.shape[1] / m))
    # One set takes so large a share of a random vector with about this probability.
    half = spare / 2
    log_chance = half * np.log(misfits[0] / misfits[m]) - betaln(half, m / 2) - log(half)
    unsure = m[log_sets + log_chance > log(evidence.settings.eta)]
    if unsure.size and unsure.max() > evidence.too_faint.sum():
        yield f"so many entries could fit {evidence.data.count} readings this well by chance"


def _replicates_agree(evidence: Evidence) -> Iterator[str]:
    data, model = evidence.data, evidence.model
    pool = data.first_copy
    allowed = 2 * model.sigma * np.sqrt(model.shape * data.copies)[pool]
    apart = abs(data.given - data.y[pool]) > evidence.settings.quantile(pool.size) * allowed
    if (rows := np.flatnonzero(apart & model.used[pool] & ~data.missing)).size:
        yield f"{evidence.name_row(rows[0])} and its replicates disagree by more than the noise"


def _adds_up(evidence: Evidence) -> Iterator[str]:
    """Results that say yes or no look like sums if no entries share a row, and can hide others."""
    model, data = evidence.model, evidence.data
    if not data.has_two_values:
        return
    are_sums = evidence.refit.is_exact and not model.outliers.size
    if are_sums and data.is_zero_or_one and evidence.settings.sigma != 0:
        suspects, positive = evidence.search.suspects, model.signal != 0
        present = abs(evidence.design.columns(suspects)) > 0
        listed = np.isin(suspects, model.support)
        # One false negative is allowed for.
        inside, outside = present.T @ (1.0 * positive), present.T @ (1.0 * ~positive)
        hidden = ~listed & (inside >= 2) & (outside <= 1)
        are_sums = not (
            model.has_background or hidden.any() or (present @ (1.0 * listed) > 1).any()
        )
    if not are_sums:
        yield "the readings take only two values, so they may say yes or no and not be sums"


def _background_is_not_cancelled(evidence: Evidence) -> Iterator[str]:
    """If some columns add up to a constant, a part of them looks like it less the other part."""
    model, design = evidence.model, evidence.design
    if model.has_background and evidence.settings.background is None and design.graph:
        left = model.values + model.background.mean() / design.scale
        cancelling = (abs(left) < 4 * model.errors).sum()
        if (
            cancelling >= max(2, run_length(design) / 3)
            and abs(model.background.mean()) > model.sigma
        ):
            yield (
                "several entries just cancel the background, so other entries may explain the "
                "readings as well: say whether there is a background"
            )


def _every_column_shows(evidence: Evidence) -> Iterator[str]:
    limit, column = evidence.limit
    if column is not None:
        yield (
            f"other entries explain the readings as well: an entry in "
            f"{evidence.name_column(column)} would not show"
        )
    elif isinf(limit):
        yield "without a scan, so many entries or lost readings could hide an entry of any size"


def _no_close_rival(evidence: Evidence) -> Iterator[str]:
    if (columns := evidence.model.support[evidence.replaceable & ~evidence.too_faint]).size:
        name = evidence.name_column(columns[0])
        yield f"other entries explain the readings as well, without {name}"


def _outliers_are_not_entries(evidence: Evidence) -> Iterator[str]:
    """Entries of opposite signs in similar columns can show in as few rows as wrong readings do."""
    if evidence.model.outliers.size:
        column = evidence.suspects.stands_in_for_outliers(
            evidence.model, LOOKAHEAD, evidence.margin
        )
        if column is not None:
            name = evidence.name_column(column)
            yield f"the readings that were set aside could also come from entries, such as {name}"


class Check(NamedTuple):
    doubts: Callable[[Evidence], Iterator[str]]
    needs_scan: bool = False
    costly: bool = False
    """Whether to leave it out for an answer that is in doubt already."""


CHECKS = (
    Check(_finished),
    Check(_adds_up),
    Check(_few_entries),
    Check(_few_wrong_readings),
    Check(_noise_level),
    Check(_replicates_agree),
    Check(_background_is_not_cancelled),
    Check(_every_column_shows, costly=True),
    Check(_something_stands_out, costly=True),
    Check(_beats_chance, costly=True),
    Check(_no_close_rival, costly=True),
    Check(_outliers_are_not_entries, costly=True),
    Check(no_distant_rival, needs_scan=True, costly=True),
)


def doubts_about(evidence: Evidence, known: Iterable[str]) -> list[str]:
    doubts = list(known)
    for check in CHECKS:
        if (evidence.search.scanned or not check.needs_scan) and not (doubts and check.costly):
            doubts += check.doubts(evidence)
    return doubts
