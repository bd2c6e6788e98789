"""The Dantzig selector and the Lasso as scikit-learn regressors. They need the `sklearn` extra."""

import warnings
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, SparseLike, from_matrix, real_array
from designs.solvers.centring import centred
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from designs.solvers.lasso import lasso
from expanders._support.arguments import real
from expanders.graph import Floats

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.validation import check_is_fitted, validate_data

    class _Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
        pass

except ModuleNotFoundError:
    # The error waits for the first use, so that `from designs import *` works without the extra.
    class _Regressor:  # type: ignore[no-redef]
        def __new__(cls, *arguments: object, **options: object) -> Self:
            raise ModuleNotFoundError(
                f"{cls.__name__} needs scikit-learn: pip install 'expander-designs[sklearn]'"
            )


__all__ = ["DantzigSelector", "Lasso"]

_INPUT_RULES = {"accept_sparse": ("csc", "csr"), "dtype": np.float64}


class _SparseRegressor(_Regressor):
    def __init__(
        self,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        *,
        positive: bool = False,
        tol: float = 1e-8,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.tol = tol

    @abstractmethod
    def _solve(self, design: Design, y: Floats, lam: float) -> Fit: ...

    def fit(self, X: ArrayLike | SparseLike | Design, y: ArrayLike) -> Self:
        """Fit each target on its own.

        Parameters
        ----------
        X : array_like, SciPy sparse matrix or Design, of shape (n_samples, n_features)
            Sparse input is not made dense, with or without an intercept.
        y : array_like of shape (n_samples,) or (n_samples, n_targets)

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If a value is NaN, infinite or masked, the shapes disagree, or `alpha` is not above 0.

        Warns
        -----
        sklearn.exceptions.ConvergenceWarning
            If a fit does not meet `tol`.
        """
        alpha = real("alpha", self.alpha, positive=True)
        X, y = _plain("X", X), _plain("y", y)
        features, y = validate_data(self, X, y, multi_output=True, y_numeric=True, **_INPUT_RULES)
        y = real_array("y", y)
        n, targets = len(y), y.reshape(len(y), -1)
        design, readings = (
            centred(features, targets) if self.fit_intercept else (from_matrix(features), targets)
        )
        fits = [self._solve(design, column, alpha * n) for column in readings.T]
        coef, gaps = np.array([fit.coef for fit in fits]), np.array([fit.gap for fit in fits])
        if not all(fit.converged for fit in fits):
            message = f"the fit did not meet tol={self.tol:g}: raise tol, or scale the features"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        intercept = (targets - features @ coef.T).mean(axis=0) * bool(self.fit_intercept)
        chosen: int | slice = 0 if y.ndim == 1 else slice(None)
        self.coef_, self.intercept_, self.gap_ = coef[chosen], intercept[chosen], gaps[chosen]
        self._note(fits, n, chosen)
        return self

    def _note(self, fits: list[Fit], n: int, chosen: int | slice) -> None:
        """Set the attributes that only one of the estimators has."""

    def predict(self, X: ArrayLike | SparseLike | Design) -> Floats:
        """The fitted values X·coef + intercept.

        Parameters
        ----------
        X : array_like, SciPy sparse matrix or Design, of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets), like the `y` of `fit`
        """
        check_is_fitted(self)
        features = validate_data(self, _plain("X", X), reset=False, **_INPUT_RULES)
        return np.asarray(features @ self.coef_.T + self.intercept_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _plain(name: str, values: Any) -> Any:
    """scikit-learn would make a design dense, and would read the numbers under a mask."""
    if isinstance(values, Design):
        return values.tocsc()
    return real_array(name, values) if np.ma.isMaskedArray(values) else values


class DantzigSelector(_SparseRegressor):
    """Minimise ‖w‖₁ subject to ‖Xᵀ(y − Xw − b)‖∞ / n_samples ≤ alpha.

    With an intercept b, the residuals sum to 0, so the constraint is on the centred features.

    Parameters
    ----------
    alpha : float, default 1.0
        λ/n for the λ of `designs.dantzig`. Above 0.
    fit_intercept : bool, default True
        Whether to fit b, which is not penalised.
    positive : bool, default False
        Require w ≥ 0. If no such w meets the constraint, its lower side is relaxed.
    tol : float, default 1e-8
        As for `designs.dantzig`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    gap_ : float or ndarray of shape (n_targets,)
        The relative duality gap, as in `designs.Fit`.
    lower_limit_ : float or ndarray of shape (n_targets,)
        The constraint's lower side. It is −alpha, unless `positive` had to relax it.

    Raises
    ------
    ModuleNotFoundError
        If scikit-learn is not installed.

    References
    ----------
    E. Candès and T. Tao, "The Dantzig selector: statistical estimation when p is much larger
    than n", Annals of Statistics 35 (2007), 2313–2351.

    Examples
    --------
    >>> from designs.estimators import DantzigSelector
    >>> model = DantzigSelector(alpha=0.1).fit([[0, 1], [1, 0], [2, 1], [3, 0]], [5, 7, 9, 11])
    >>> model.coef_.round(2), float(model.intercept_.round(2))
    (array([1.92, 0.  ]), 5.12)
    """

    def _solve(self, design: Design, y: Floats, lam: float) -> Fit:
        return dantzig(design, y, lam, tol=self.tol, nonnegative=self.positive)

    def _note(self, fits: list[Fit], n: int, chosen: int | slice) -> None:
        self.lower_limit_ = np.array([-(fit.relaxed_to or fit.lam) / n for fit in fits])[chosen]


class Lasso(_SparseRegressor):
    """Minimise ‖y − Xw − b‖₂² / (2·n_samples) + alpha·‖w‖₁, as scikit-learn's own Lasso does.

    Parameters
    ----------
    alpha : float, default 1.0
        λ/n for the λ of `designs.lasso`. Above 0.
    fit_intercept : bool, default True
        Whether to fit b, which is not penalised.
    positive : bool, default False
        Require w ≥ 0.
    tol : float, default 1e-8
        As for `designs.lasso`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    gap_ : float or ndarray of shape (n_targets,)
        The relative duality gap, as in `designs.Fit`.

    Raises
    ------
    ModuleNotFoundError
        If scikit-learn is not installed.

    Examples
    --------
    >>> from designs.estimators import Lasso
    >>> model = Lasso(alpha=0.1).fit([[0, 1], [1, 0], [2, 1], [3, 0]], [5, 7, 9, 11])
    >>> model.predict([[4, 0]]).round(2)
    array([12.8])
    """

    def _solve(self, design: Design, y: Floats, lam: float) -> Fit:
        return lasso(design, y, lam, tol=self.tol, nonnegative=self.positive)
