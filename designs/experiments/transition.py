"""Where basis pursuit on a Gaussian matrix starts to fail, after Donoho and Tanner."""

from math import pi, sqrt

import numpy as np
from scipy import special


def gaussian_sparsity(n: float, p: float) -> float:
    tau = np.linspace(0, 12, 12001)[1:]
    tail = 2 * ((1 + tau**2) * special.ndtr(-tau) - tau * np.exp(-(tau**2) / 2) / sqrt(2 * pi))
    return float(min(p, ((n - p * tail) / (1 + tau**2 - tail)).max()))
