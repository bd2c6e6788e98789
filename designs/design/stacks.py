"""Products with stacks of vectors or matrices, which have numpy's meaning on any SciPy."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from expanders.graph import Floats


class StackingOperator(LinearOperator):  # type: ignore[misc]
    """An operator whose `_matmat` takes stacks. SciPy passes them on only from version 1.18."""

    def dot(self, x: Any) -> Any:
        if not _is_stack(x):
            return super().dot(x)
        if x.shape[-2] != self.shape[1]:
            raise ValueError(f"each matrix must have {self.shape[1]:,} rows, got shape {x.shape}")
        return self._matmat(x)

    def __rmul__(self, x: Any) -> Any:
        return self.T.dot(x.mT).mT if _is_stack(x) else super().__rmul__(x)


def for_each_matrix(product: Callable[[Any], Floats], operand: Any) -> Floats:
    """Apply `product` to a matrix, or at once to all those in the last two axes of a stack."""
    if not _is_stack(operand):
        return product(operand)
    stack = np.moveaxis(operand, -2, 0)
    side_by_side = product(stack.reshape(len(stack), prod(stack.shape[1:])))
    return np.moveaxis(side_by_side.reshape(len(side_by_side), *stack.shape[1:]), 0, -2)


def _is_stack(operand: Any) -> bool:
    return isinstance(operand, np.ndarray) and operand.ndim > 2
