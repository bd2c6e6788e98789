"""The Donoho–Tanner curve, read as a sparsity."""

from scipy.optimize import brentq

from designs.planning.context import gaussian_transition


def gaussian_sparsity(n: float, p: float) -> float:
    """The s near which basis pursuit on an n × p Gaussian matrix starts to fail."""
    return p if n >= p else float(brentq(lambda s: gaussian_transition(p, s) - n, 0, n))
