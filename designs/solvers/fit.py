"""What an estimator returns."""

from dataclasses import dataclass

import numpy as np

from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimate with non-zero `values` at the ascending columns `support`, out of `p`.

    `gap` is a duality gap over all p columns, relative to ½‖y‖₂² for the Lasso and to ‖β̂‖₁
    otherwise. `converged` means that it, and any constraint, was evaluated and met the tolerance.
    """

    p: int
    support: Ints
    values: Floats
    lam: float
    gap: float
    converged: bool

    def __post_init__(self) -> None:
        self.support.flags.writeable = self.values.flags.writeable = False

    @property
    def coef(self) -> Floats:
        return dense_vector(self.p, self.support, self.values)


def dense_vector(p: int, support: Ints, values: Floats) -> Floats:
    require_memory(8 * p, f"a vector of {p:,} entries", "use `support` and `values`")
    vector = np.zeros(p)
    vector[support] = values
    return vector


def nonzeros(columns: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The non-zero values and their columns, in the order of the columns."""
    kept = np.flatnonzero(values)
    kept = kept[np.argsort(columns[kept])]
    return columns[kept], values[kept]
