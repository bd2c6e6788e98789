"""`recover`: from measurements to entries, with no λ to choose."""

from contextlib import suppress
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from designs.design import Design, DesignLike, as_design
from designs.guarantees.error_bars import ErrorBarUnavailableError, error_bar
from designs.guarantees.noise import DEFAULT_ETA
from designs.guarantees.oracle_bounds import ESTIMATORS
from designs.recovery.doubts import doubts
from designs.recovery.search import Outcome, Settings, search
from designs.recovery.selection import Model
from designs.solvers.basis_pursuit import NoisyDataError
from designs.solvers.fit import dense_vector
from designs.solvers.problem import Problem
from expanders._support.arguments import choice, integer, real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints


@dataclass(frozen=True, eq=False)
class Recovery:
    """The non-zero `values` at the ascending columns `support`, for the design as scaled."""

    p: int
    support: Ints
    values: Floats
    standard_errors: Floats
    background: float
    sigma: float
    """The noise level of a reading that holds no signal."""
    sigma_estimated: bool
    method: str
    lam: float
    doubts: tuple[str, ...]
    """Why the answer is unreliable, if it is."""
    notes: tuple[str, ...]
    error_bar: float | None
    """Under `assumptions`, no entry of the estimate, zero or not, is further from the truth."""
    assumptions: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        return not self.doubts

    @property
    def proved(self) -> Ints:
        """For each value, whether the error bar shows that the true entry is not zero."""
        return abs(self.values) > (np.inf if self.error_bar is None else self.error_bar)

    @property
    def coef(self) -> Floats:
        return dense_vector(self.p, self.support, self.values)


def recover(
    X: DesignLike,
    y: ArrayLike,
    s: int | None = None,
    sigma: float | None = None,
    *,
    method: str | None = None,
    lam: float | None = None,
    nonnegative: bool = False,
    eta: float = DEFAULT_ETA,
) -> Recovery:
    """Find the sparse β behind y = Xβ + a constant background + noise.

    An estimator proposes columns: basis pursuit if `sigma` is 0, and otherwise the Lasso at the λ
    of the noise level, which is estimated if not given. Those that exceed Q(eta/2p) standard errors
    are refitted by least squares. With `s`, a graph's answer gets an error bar.
    """
    design = as_design(X)
    readings, (n, p) = Problem(design, y).y, design.shape
    s = None if s is None else integer(f"s, with p = {p},", s, 1, p)
    sigma = None if sigma is None else real("sigma", sigma)
    lam = None if lam is None else real("lam", lam, positive=True)
    method = method or ("basis-pursuit" if sigma == 0 and lam is None else "lasso")
    if choice("method", method, ESTIMATORS) == "basis-pursuit" and lam is not None:
        raise ValueError("basis pursuit takes no lam")
    if sigma is None and n < 4:
        raise ValueError(f"the noise cannot be estimated from {n} readings: give sigma")
    settings = Settings(s, sigma, method, lam, nonnegative, eta)
    with one_blas_thread():
        outcome, reasons = _explain(design, readings, settings)

    model = outcome.model
    notes = _notes(model, settings)
    bar: float | None = None
    assumptions: tuple[str, ...] = ()
    if not reasons:
        try:
            bar, assumptions = _error_bar(design, readings, model, settings)
        except ErrorBarUnavailableError as error:
            notes.append(f"there is no error bar: {error}")
    return Recovery(
        p=p,
        support=model.support,
        values=model.values,
        standard_errors=model.errors,
        background=model.background or 0.0,
        sigma=model.sigma if sigma is None else sigma,
        sigma_estimated=sigma is None,
        method=method,
        lam=outcome.lam,
        doubts=reasons,
        notes=tuple(notes),
        error_bar=bar,
        assumptions=assumptions,
    )


def _explain(design: Design, y: Floats, settings: Settings) -> tuple[Outcome, tuple[str, ...]]:
    """Allow for a background, but prefer an answer within the guarantee, which has none."""

    def attempt(background: bool) -> tuple[Outcome, tuple[str, ...]]:
        outcome = search(design, y, settings, background)
        return outcome, tuple(doubts(design, y, outcome, settings))

    n, p = design.shape
    outcome, reasons = attempt(background=n > 1)
    model = outcome.model
    suspect = reasons or (model.background is not None and settings.s)
    # Removing the mean can confuse only sets of columns that together reach most of the rows.
    if suspect and 2 * (model.support.size + (settings.s or 1)) * design.nnz >= n * p:
        with suppress(NoisyDataError):
            plain, plain_reasons = attempt(background=False)
            allowance = (settings.s or 0) * (2 * np.log(p / settings.eta))
            if not plain_reasons and plain.model.score <= model.score + allowance:
                return plain, ()
    return outcome, reasons


def _notes(model: Model, settings: Settings) -> list[str]:
    notes = []
    if settings.sigma is None:
        notes.append(f"the noise level was estimated from the residuals as {model.sigma:.3g}")
    if model.background is not None:
        notes.append(f"a constant background of {model.background:.6g} was fitted")
    if model.noise_grows:
        loudest = model.sigma * sqrt(model.variances.max())
        notes.append(
            f"the noise grows with the signal, to about {loudest:.3g}; the fit is weighted"
        )
    return notes


def _error_bar(
    design: Design, y: Floats, model: Model, settings: Settings
) -> tuple[float, tuple[str, ...]]:
    if settings.s is None:
        raise ErrorBarUnavailableError("it needs s, the most non-zeros that the signal can have")
    if model.noise_grows:
        raise ErrorBarUnavailableError("it needs a noise level that holds for all readings")
    level, source, eta = settings.sigma, "", settings.eta
    if level is None:
        freedom = max(1, model.freedom)
        level = model.sigma * sqrt(freedom / chdtri(freedom, 1 - eta / 10))
        eta *= 0.9  # The rest is spent on the estimate.
        source = " (an upper estimate from the residuals)"
    has_background = model.background is not None
    bar = error_bar(design, y, model.support, model.values, settings.s, level, eta, has_background)
    noise = (
        f"the noise is independent and Gaussian, of standard deviation {level:.3g} or less{source}",
        f"confidence {100 * (1 - settings.eta):g}%",
    )
    return bar, (
        f"the signal has at most {settings.s} non-zeros",
        "the background is constant" if has_background else "there is no background",
        *(noise if level else ("there is no noise",)),
    )
