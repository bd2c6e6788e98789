"""A finite field in the form that compiled code can take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Field(NamedTuple):
    """What the kernels need of a field. A table that would be too large, or useless, is empty."""

    order: int
    prime: int
    reduction: int
    """The element x**e, where order = prime**e."""
    log: NDArray[np.int32]
    exp: NDArray[np.int32]
    """exp[log[a] + log[b]] = a·b, zeros included."""
    sums: NDArray[np.uint16]
    """sums[a, b] = a + b, for odd extension fields."""
