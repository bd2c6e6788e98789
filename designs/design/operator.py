"""A design that is known only by its products, such as a graph times a wavelet transform."""

from functools import cached_property
from math import log2
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import norm
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from designs.design.arrays import Matrix, real_array
from designs.design.base import AS_GIVEN, Design
from designs.design.explicit import copied_submatrix
from expanders._support.arguments import choice
from expanders._support.memory import require_memory
from expanders.graph import BLOCK_EDGES, Floats, Ints, column_indices

_MAX_KEPT_ENTRIES = 2**25
# An adjoint may be off by this share, which leaves room for products in single precision.
_ADJOINT_ERROR = 1e-4
_CALL_WORK = 20_000


class OperatorDesign(Design):
    """A column costs one product, so columns are kept once they have been computed."""

    def __init__(self, operator: LinearOperator, normalization: str = AS_GIVEN) -> None:
        if np.dtype(operator.dtype).kind == "c" or 0 in operator.shape:
            raise ValueError(f"an operator must be real and not empty, got {operator!r}")
        super().__init__((int(operator.shape[0]), int(operator.shape[1])), normalization)
        self._operator = operator
        self._kept: dict[int, Floats] = {}

    @property
    def nnz(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def max_column_norm(self) -> float:
        return float(self._column_norms["l2"].max())

    @property
    def uneven_column_norms(self) -> Floats:
        return self._column_norms["l2"]

    @property
    def max_column_sum(self) -> float:
        return float(self._column_norms["l1"].max())

    @property
    def scan_work(self) -> float:
        """A guess: that of a fast transform."""
        return _CALL_WORK + max(self.shape) * log2(max(self.shape))

    @cached_property
    def probed_column_norm(self) -> float:
        """The norm of one of the longest columns, from four products where all norms take n.

        The same products test the adjoint, on which every duality gap rests.
        """
        probe = np.random.default_rng(0).standard_normal(self.shape[0])
        back = self.correlate(probe)
        if not (length := norm(back)):
            return 0.0
        image = self @ (back / length)
        if abs(image @ probe - length) > _ADJOINT_ERROR * length:
            raise ValueError(
                "the operator's rmatvec must be the adjoint of its matvec, but for a random x "
                f"and r, ⟨Ax, r⟩ is {image @ probe:.6g} and ⟨x, Aᵀr⟩ is {length:.6g}"
            )
        column = abs(self.correlate(image / norm(image))).argmax()
        return float(norm(self.columns([column]).ravel()))

    @cached_property
    def _column_norms(self) -> dict[str, Floats]:
        """From one product for each row, as a design has fewer rows than columns."""
        n, p = self.shape
        require_memory(40 * p, f"the norms of {p:,} columns")
        sums, squares, height = np.zeros(p), np.zeros(p), max(1, BLOCK_EDGES // max(n, p))
        for first in range(0, n, height):
            rows = self._correlate(np.eye(n, min(height, n - first), -first), 0, p)
            sums += abs(rows).sum(axis=1)
            squares += (rows**2).sum(axis=1)
        return {"l1": sums, "l2": np.sqrt(squares)}

    def columns(self, indices: ArrayLike) -> Matrix:
        n, p = self.shape
        chosen = column_indices(indices, p).tolist()
        require_memory(16 * n * len(chosen), f"{len(chosen):,} columns")
        found = {column: self._kept[column] for column in chosen if column in self._kept}
        new, width = sorted(set(chosen) - set(found)), max(1, BLOCK_EDGES // max(n, p))
        for first in range(0, len(new), width):
            part = new[first : first + width]
            units = np.zeros((p, len(part)))
            units[part, range(len(part))] = 1
            found.update(zip(part, self._times_matrix(units).T.copy(), strict=True))
        if n * (len(self._kept) + len(new)) > _MAX_KEPT_ENTRIES:
            self._kept.clear()
        self._kept.update(found)
        return np.array([found[column] for column in chosen]).reshape(len(chosen), n).T

    def normalized(self, normalize: str) -> Design:
        norms = self._column_norms[choice("normalize, for an operator,", normalize, ("l1", "l2"))]
        scaling = aslinearoperator(sparse.diags_array(1 / np.where(norms > 0, norms, 1)))
        return OperatorDesign(self._operator @ scaling, normalize)._labelled_like(self)

    def _times_matrix(self, beta: Any) -> Floats:
        if isinstance(beta, np.ndarray) and beta.shape[1] == 1:
            return _checked(self._operator.matvec(beta[:, 0]))[:, None]
        return _checked(self._operator.matmat(beta))

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        try:
            products = self._operator.rmatvec(r) if r.ndim == 1 else self._operator.rmatmat(r)
        except (NotImplementedError, TypeError) as error:
            raise ValueError("the operator must also have its adjoint: define rmatvec") from error
        return _checked(products)[start:stop]

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return copied_submatrix(self, rows, columns)


def _checked(product: ArrayLike) -> Floats:
    values = real_array("the operator's product", product)
    if not np.isfinite(values).all():
        raise ValueError("the operator's product must be finite")
    # The operator may reuse this memory for its next product.
    return values.copy()
