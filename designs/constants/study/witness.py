"""A sparse vector γ with a support S, which proves one end of a constant."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from expanders._support.arguments import integer
from expanders.graph import Floats, Ints, Mask, column_indices


@dataclass(frozen=True)
class Witness:
    """A vector γ, and the support S at which a definition is evaluated.

    Attributes
    ----------
    columns : tuple of int
        The places of γ's entries. All others are zero.
    values : tuple of int or tuple of float
        The entries.
    support : tuple of int
        The columns of S, which are among `columns`.
    in_kernel : bool
        Whether the claim is that Xγ = 0. It holds exactly if the values are integers. Otherwise it
        holds for a vector close by, whose distance is bounded and allowed for.
    lost_rows : tuple of int
        The rows of X that must be lost for that claim to hold. It is empty if none need be.

    Examples
    --------
    >>> witness = designs.recovery_threshold([[1, 0, 1], [0, 1, 1]]).witness
    >>> witness.columns, witness.support
    ((0, 1, 2), (0, 1))
    >>> abs(witness.signal(3).toarray())
    array([1., 1., 0.])
    """

    columns: tuple[int, ...]
    values: tuple[float, ...] | tuple[int, ...]
    support: tuple[int, ...]
    in_kernel: bool = False
    lost_rows: tuple[int, ...] = ()

    @classmethod
    def of(cls, columns: Ints, gamma: Floats, support: Mask) -> "Witness":
        """The witness whose S is marked by the mask `support`. Zeros outside S are left out."""
        kept = (gamma != 0) | support
        values = gamma[kept] / (abs(gamma).max() or 1.0)
        return cls(
            tuple(columns[kept].tolist()), tuple(values.tolist()), tuple(columns[support].tolist())
        )

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> "Witness":
        columns, values, support = (tuple(entry[key]) for key in ("columns", "values", "support"))
        return cls(
            columns, values, support, bool(entry["in_kernel"]), tuple(entry.get("lost_rows", ()))
        )

    def check_form(self, p: int, s: int) -> None:
        """Raise ValueError unless this is a vector of length p with at most s columns in S."""
        column_indices(self.columns, p)
        column_indices(self.support, p)
        integer("the size of a witness's support", len(self.support), 1, s)
        distinct = len({*self.columns}) == len(self.columns) == len(self.values)
        inside = len({*self.support} & {*self.columns}) == len(self.support)
        if not (distinct and inside and any(self.values)):
            raise ValueError("a witness needs distinct columns, non-zero values, and S among them")
        if not self.in_kernel and not 1e-3 < np.abs(self.gamma).max() < 1e3:
            raise ValueError("a witness must be finite, with a largest value near 1")

    @property
    def gamma(self) -> Floats:
        return np.array(self.values, np.float64)

    @property
    def on_support(self) -> Mask:
        return np.isin(self.columns, self.support)

    @property
    def support_values(self) -> Floats:
        """The entries of γ at `support`, scaled so that the largest has size 1."""
        entries = dict(zip(self.columns, self.values, strict=True))
        # Exact entries may be too large for a float until they are divided.
        largest = max(abs(entries[column]) for column in self.support) or 1
        return np.array([entries[column] / largest for column in self.support])

    def signal(self, p: int) -> sparse.coo_array:
        """γ on S alone, as a sparse vector of length p that ``X @`` accepts at any p."""
        return sparse.coo_array((self.support_values, (np.array(self.support),)), shape=(p,))
