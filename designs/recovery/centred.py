"""A design with each column's mean removed, which makes a solver blind to a constant background."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, dense
from expanders.graph import Floats


def centre(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


class CentredDesign(Design):
    def __init__(self, design: Design) -> None:
        super().__init__(design.shape, "centred", None)
        self._design = design
        self.nnz, self.nbytes = design.shape[0] * design.shape[1], design.nbytes

    @property
    def max_column_norm(self) -> float:
        return self._design.max_column_norm

    @property
    def max_column_sum(self) -> float:
        return 2 * self._design.max_column_sum

    def columns(self, indices: ArrayLike) -> Floats:
        return centre(dense(self._design.columns(indices)))

    def normalized(self, normalize: str) -> Design:
        return CentredDesign(self._design.normalized(normalize))

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        return self._design.correlate(centre(r), start, stop)

    def _matmat(self, beta: Any) -> Floats:
        return centre(self._design @ beta)
