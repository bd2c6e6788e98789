"""The checks that an answer must pass to be called reliable. Each yields its doubts."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import isinf, log
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from designs.guarantees.error_bars import proves_uniqueness
from designs.guarantees.transition import gaussian_transition
from designs.recovery import detection_limit
from designs.recovery.runs import likeliest_runs, run_length
from designs.recovery.search import Search
from designs.recovery.stepwise import Stepwise, most_outliers
from designs.recovery.view import as_problem, evening_factors, strongest_first
from designs.solvers.lasso import LassoPath
from expanders.graph import Ints

_LOOKAHEAD = 6
_FEWEST_QUIET_ROWS = 4
# Up to this many times the threshold, an entry can be left unlisted and the limit stays useful.
_FAINT = 1.75
_READINGS_TO_TRUST = 40
# In standard errors. No fit by wrong columns was seen to come near it.
_FAR_ABOVE_THE_NOISE = 50


class Evidence:
    """A model, and what the checks need to know of it."""

    def __init__(self, search: Search) -> None:
        self.search, self.refit = search, search.refit
        self.model, self.settings = self.refit.model, self.refit.settings
        self.design, self.data = self.refit.design, self.refit.data
        self.count = self.model.support.size
        # A rival that is less likely than this, in −2 times the log of the odds, does not matter.
        self.margin = -2 * log(self.settings.eta)

    def among(self, columns: Ints) -> Stepwise:
        terms = self.refit.terms(np.union1d(columns, self.model.support), self.model.residual)
        return Stepwise(self.design, self.data, self.settings, terms, self.model.noise)

    @cached_property
    def suspects(self) -> Stepwise:
        return self.among(self.search.suspects)

    @cached_property
    def limit(self) -> tuple[float, int | None]:
        """What the model can have missed, and a column in which nothing would show, if any."""
        if self.search.scanned:
            return detection_limit.scanned_limit(self.refit, self.suspects)
        return detection_limit.unscanned_limit(self.refit), None

    @cached_property
    def replaceable(self) -> Ints:
        """Marks the entries without which the readings are explained nearly as well."""
        lookahead = 0 if self.is_unique else _LOOKAHEAD
        columns = list(self.suspects.replaceable(self.model, lookahead, self.margin))
        return np.isin(self.model.support, columns)

    @cached_property
    def too_faint(self) -> Ints:
        """Marks the entries that are not sure, and so near the limit that it can cover them."""
        model, threshold = self.model, self.settings.quantile(self.design.shape[1])
        if not self._has_normal_residuals:
            caution = _FAINT
        elif self.settings.sigma is None:
            # Entries that were not found pass for noise, and few of them do not add up normally.
            caution = 1 + _READINGS_TO_TRUST / max(1, model.freedom)
        else:
            caution = model.scatter / model.sigma
        faint = model.strengths < _FAINT * threshold
        return faint & (self.replaceable | (model.strengths < caution * threshold))

    @property
    def _has_normal_residuals(self) -> bool:
        """By Jarque and Bera's test. Skewed noise or heavy tails make faint false entries."""
        if self.refit.is_exact:
            return True
        errors = (self.model.residual * np.sqrt(self.model.weights))[self.model.used]
        errors = (errors - errors.mean()) / (errors.std() or 1)
        skewness, excess = (errors**3).mean(), (errors**4).mean() - 3
        return bool(errors.size * (skewness**2 / 6 + excess**2 / 24) < self.margin)

    @cached_property
    def is_unique(self) -> bool:
        """Whether the overlap proves that no other signal this sparse has the same readings."""
        graph, model = self.design.graph, self.model
        return bool(
            graph and proves_uniqueness(graph, self.count, model.has_background, model.used)
        )

    def name_row(self, row: int) -> str:
        return _named("reading", row, self.design.row_labels)

    def name_column(self, column: int) -> str:
        return _named("column", column, self.design.column_labels)


def _named(kind: str, index: int, labels: tuple[str, ...] | None) -> str:
    return f"{kind} {labels[index]!r}" if labels else f"{kind} {index + 1} (counted from 1)"


def _finished(evidence: Evidence) -> Iterator[str]:
    if not evidence.refit.converged:
        yield "the search did not converge"


def _few_entries(evidence: Evidence) -> Iterator[str]:
    count, s, model = evidence.count, evidence.settings.s, evidence.model
    n, p = int(model.used.sum()), evidence.design.shape[1]
    # Growing noise can pass off a poor fit as noise, the more so if few readings hold no signal.
    excused = model.noise_grows and model.strengths.min() < _FAR_ABOVE_THE_NOISE
    unchecked = (model.shape[model.used] <= 2).sum() < _FEWEST_QUIET_ROWS
    needed = gaussian_transition(p, count * (2 if unchecked else 1.3)) if excused else 0
    if s is not None and count > s:
        yield f"it takes {count} entries to explain the readings, more than s = {s}"
    elif n < p and (2 * count > n or needed > n):
        yield f"{count} entries are too many to identify from {n} readings"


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
    log_sets = m * np.log(np.e * evidence.design.shape[1] / m)
    # One set takes so large a share of a random vector with about this probability.
    log_chance = (
        spare / 2 * np.log(misfits[0] / misfits[m]) - betaln(spare / 2, m / 2) - log(spare / 2)
    )
    unsure = m[log_sets + log_chance > log(evidence.settings.eta)]
    if unsure.size and unsure.max() > evidence.too_faint.sum() + 2:
        yield f"so many entries could fit {evidence.data.count} readings this well by chance"


def _replicates_agree(evidence: Evidence) -> Iterator[str]:
    data, model = evidence.data, evidence.model
    pool = data.first_copy
    allowed = 2 * model.sigma * np.sqrt(model.shape * data.copies)[pool]
    apart = abs(data.given - data.y[pool]) > evidence.settings.quantile(pool.size) * allowed
    if (rows := np.flatnonzero(apart & model.used[pool] & ~data.missing)).size:
        yield f"{evidence.name_row(rows[0])} and its replicates disagree by more than the noise"


def _adds_up(evidence: Evidence) -> Iterator[str]:
    """Results that only say yes or no are not sums, unless no two entries share a row."""
    fits = evidence.refit.is_exact and not evidence.model.outliers.size
    if evidence.data.has_two_values and not fits:
        yield "the readings take only two values, and are not sums of the entries"


def _background_is_not_cancelled(evidence: Evidence) -> Iterator[str]:
    """If some columns add up to a constant, a part of them looks like it less the other part."""
    model, design = evidence.model, evidence.design
    if model.has_background and evidence.settings.background is None and design.graph:
        left = model.values + model.background.mean() / design.scale
        if (abs(left) < 4 * model.errors).sum() >= 2 and abs(model.background.mean()) > model.sigma:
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


def _no_distant_rival(evidence: Evidence) -> Iterator[str]:
    """Many equal entries can have the same readings as many others, with no path in between."""
    model, refit = evidence.model, evidence.refit
    sizes = abs(model.values)
    if evidence.is_unique or not sizes.size:
        return
    alike = abs(sizes - sizes[:, None]) <= 2 * np.hypot(model.errors, model.errors[:, None])
    if alike.sum(axis=1).max() < max(4, evidence.count / 2):
        return
    covers = 2 * evidence.count >= run_length(evidence.design)
    starts = likeliest_runs(evidence.design, model.support) if covers else []
    # With the listed columns made a little dearer, the Lasso prefers any other of equal ℓ₁ norm.
    factors = evening_factors(evidence.design)
    factors = np.ones(evidence.design.shape[1]) if factors is None else factors
    factors[model.support] *= 0.95
    path = LassoPath(as_problem(refit, outliers=True, factors=factors))
    fit = path.solve(max(refit.noise_lam, path.lam_max / 30), tol=1e-6)
    for start in [*starts, strongest_first(refit, fit.support, fit.values)]:
        stepwise = evidence.among(start)
        rival = stepwise.best_from(stepwise.fresh_places(np.append(start, model.support)), 0)
        replaced = np.setdiff1d(model.support, rival.support)
        if replaced.size and rival.score < model.score + evidence.margin:
            others = np.setdiff1d(rival.support, model.support)
            if others.size:
                name = evidence.name_column(others[0])
                yield f"other entries explain the readings as well, such as {name}"
                return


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
    Check(_no_distant_rival, needs_scan=True, costly=True),
)


def doubts_about(evidence: Evidence) -> list[str]:
    doubts: list[str] = []
    for check in CHECKS:
        if (evidence.search.scanned or not check.needs_scan) and not (doubts and check.costly):
            doubts += check.doubts(evidence)
    return doubts
