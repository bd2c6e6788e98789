"""Some columns of a design as a dense matrix, and vectors that live on some columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from designs.design import Design, dense
from expanders._support.arguments import integer
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints, column_indices


@dataclass(frozen=True, eq=False)
class Block:
    """`matrix` holds the design's `columns`, without the rows that are empty in all of them."""

    columns: Ints
    matrix: Floats

    @classmethod
    def of(cls, design: Design, columns: Any) -> "Block":
        entries = sparse.coo_array(design.columns(columns))
        used, rows = np.unique(entries.row, return_inverse=True)
        shape = max(1, used.size), entries.shape[1]
        require_memory(8 * shape[0] * shape[1], f"{shape[1]:,} columns as a dense matrix")
        matrix = dense(sparse.coo_array((entries.data, (rows, entries.col)), shape=shape))
        return cls(np.asarray(columns), matrix)


@dataclass(frozen=True)
class Witness:
    """The vector γ with `values` at `columns`, and the support S at which it is measured.

    With `in_kernel`, the claim is Xγ = 0: exactly if the values are integers, or else for a vector
    close by, whose distance is bounded and subtracted.
    """

    columns: tuple[int, ...]
    values: tuple[float, ...] | tuple[int, ...]
    support: tuple[int, ...]
    in_kernel: bool = False

    @classmethod
    def of(cls, columns: Ints, gamma: Floats, support: Ints) -> "Witness":
        """`support` marks the positions in `columns`. Zeros outside it are left out."""
        kept = (gamma != 0) | support
        values = gamma[kept] / (abs(gamma).max() or 1.0)
        return cls(
            tuple(columns[kept].tolist()), tuple(values.tolist()), tuple(columns[support].tolist())
        )

    def check_form(self, p: int, s: int) -> None:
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
    def on_support(self) -> Ints:
        return np.isin(self.columns, self.support)
