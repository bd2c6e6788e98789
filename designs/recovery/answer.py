"""What `recover` returns."""

from dataclasses import dataclass

import numpy as np

from designs.solvers.fit import dense_vector
from expanders.graph import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Recovery:
    """The entries that `recover` found, and how far to trust them.

    Values are for the design as it is scaled, and indices count from 0.

    Attributes
    ----------
    p : int
        The number of unknowns.
    support, values, standard_errors : ndarray
        The ascending columns of the listed entries, with their values and standard errors.
    doubts : tuple of str
        Why the answer is unreliable. It is empty for a reliable answer.
    detection_limit : float
        A reliable answer has missed no entry larger than this, whether alone or, where s allows,
        with one other that hides it. Only the error bar covers larger groups that cancel.
    outliers : ndarray
        The ascending rows that were set aside as wrong readings.
    missing : ndarray
        The ascending rows that had no reading.
    background : float
        The mean background of a reading, or 0 if none was fitted.
    sigma : float
        The noise level of a reading that holds no signal.
    sigma_estimated : bool
        Whether `sigma` comes from the residuals.
    method : str
        The decoder that proposed the columns.
    scanned : bool
        Whether every column was read. Otherwise the detection limit is larger.
    lam : float
        The λ that was given, or else the one of the noise level. It is 0 for a method without λ.
    notes : tuple of str
        What else a user should know of the fit.
    error_bar : float or None
        Under `assumptions`, no entry of the estimate, zero or not, is further from the truth.
    assumptions : tuple of str
        What the error bar rests on.

    Examples
    --------
    >>> X = designs.plan(384, 2, "recovery").build("binary")
    >>> result = designs.recover(X, X.columns([17, 200]) @ [41.0, 25.0], s=2, sigma=1)
    >>> result.reliable, result.proved.tolist(), result.coef[200].round(6).item()
    (True, [True, True], 25.0)
    """

    p: int
    support: Ints
    values: Floats
    standard_errors: Floats
    doubts: tuple[str, ...]
    detection_limit: float
    outliers: Ints
    missing: Ints
    background: float
    sigma: float
    sigma_estimated: bool
    method: str
    scanned: bool
    lam: float
    notes: tuple[str, ...]
    error_bar: float | None
    assumptions: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether, with probability 1 − η, no entry is false and none above the limit is missed."""
        return not self.doubts

    @property
    def proved(self) -> Mask:
        """For each value, whether the error bar shows that the true entry is not zero."""
        return abs(self.values) > (np.inf if self.error_bar is None else self.error_bar)

    @property
    def coef(self) -> Floats:
        """The estimate as a vector of length p. Raises ValueError if that would not fit."""
        return dense_vector(self.p, self.support, self.values)
