"""What an estimator returns."""

from dataclasses import dataclass

import numpy as np

from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints


@dataclass(frozen=True, eq=False)
class Fit:
    """A sparse estimate β̂, from `lasso`, `lasso_path`, `dantzig` or `basis_pursuit`.

    Attributes
    ----------
    p : int
        The number of columns.
    support : ndarray of int
        The ascending columns at which β̂ is not 0.
    values : ndarray of float
        β̂ at those columns.
    lam : float
        The estimator's λ, which is 0 for basis pursuit.
    gap : float
        A duality gap over all p columns, as a share of ½‖y‖₂² for the Lasso and else of ‖β̂‖₁.
    converged : bool
        Whether the gap and the estimator's other conditions were evaluated and met the tolerance.
    relaxed_to : float or None
        None, unless no β ≥ 0 meets the constraint of a non-negative Dantzig selector. Its lower
        side was then Xᵀ(y − Xβ) ≥ −relaxed_to, which is further out than −lam.

    Examples
    --------
    >>> import numpy as np, designs
    >>> fit = designs.lasso(np.eye(3), [5.0, 0.5, -3.0], lam=1)
    >>> fit.support, fit.values, fit.coef
    (array([0, 2]), array([ 4., -2.]), array([ 4.,  0., -2.]))
    """

    p: int
    support: Ints
    values: Floats
    lam: float
    gap: float
    converged: bool
    relaxed_to: float | None = None

    def __post_init__(self) -> None:
        self.support.flags.writeable = self.values.flags.writeable = False

    @property
    def coef(self) -> Floats:
        """β̂ with all p entries. Raises ValueError if they would not fit in memory."""
        return dense_vector(self.p, self.support, self.values)


def dense_vector(p: int, support: Ints, values: Floats) -> Floats:
    require_memory(8 * p, f"a vector of {p:,} entries", "use `support` and `values`")
    vector = np.zeros(p)
    vector[support] = values
    return vector


def spread(columns: Ints, support: Ints, values: Floats) -> Floats:
    """The values at their places among the ascending `columns`, with zeros elsewhere."""
    vector = np.zeros(columns.size)
    vector[np.searchsorted(columns, support)] = values
    return vector


def nonzeros(columns: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The non-zero values and their columns, in the order of the columns."""
    kept = np.flatnonzero(values)
    kept = kept[np.argsort(columns[kept])]
    return columns[kept], values[kept]
