"""The κ of the universal distortion property (UDP), from a graph's overlap or its expansion.

All arithmetic is exact. Planning reads this module, so it uses the standard library alone.
"""

from fractions import Fraction

RECOVERY_KAPPA = Fraction(1, 2)
"""Strictly below this κ, basis pursuit recovers every s-sparse signal."""
EXPANDER_EPSILON = Fraction(1, 12)
"""De Castro's hypothesis is that ε(2s) is at most this."""


def set_size(p: int, s: int) -> int:
    """The size of the sets of columns whose expansion matters for s non-zeros among p."""
    return min(2 * s, p)


def kappa_by_overlap(s: int, overlap: int, degree: int) -> Fraction:
    """κ = sω/2d, for a graph of degree d in which two columns share at most ω rows."""
    return Fraction(s * overlap, 2 * degree)


def kappa_after_loss(s: int, overlap: int, degree: int, lost_rows: int, in_seeds: bool) -> Fraction:
    """The κ that the overlap proves whichever `lost_rows` < `degree` rows are lost.

    If the rows come in seeds, discarding the seeds that were hit leaves a left-regular graph.
    Otherwise the columns keep unequal numbers of rows, which costs a little more.
    """
    kept = degree - lost_rows
    if in_seeds:
        return kappa_by_overlap(s, overlap, kept)
    return Fraction(s * overlap * degree, kept * (kept + degree) + overlap * lost_rows)


def epsilon_after_loss(epsilon: Fraction, degree: int, lost_rows: int) -> Fraction:
    """What stands for ε in `kappa_by_expansion`, whichever `lost_rows` < `degree` rows are lost."""
    return epsilon * degree / (degree - lost_rows)


def epsilon_by_overlap(size: int, overlap: int, degree: int) -> Fraction:
    """An upper bound on ε(size): each pair of columns in a set loses at most ω neighbours."""
    return Fraction((size - 1) * overlap, 2 * degree)


def kappa_by_expansion(epsilon: Fraction) -> Fraction:
    """κ = 2ε/(1 − 2ε), for a graph with ε(2s) ≤ `epsilon` < 1/2 (de Castro's Lemma 3.2)."""
    return 2 * epsilon / (1 - 2 * epsilon)


def epsilon_for_kappa(kappa: Fraction) -> Fraction:
    """The inverse of `kappa_by_expansion`."""
    return kappa / (2 + 2 * kappa)


RECOVERY_EPSILON = epsilon_for_kappa(RECOVERY_KAPPA)
"""Strictly below this ε(2s), which is 1/6, expansion proves exact recovery."""
ORACLE_KAPPA = kappa_by_expansion(EXPANDER_EPSILON)
"""The κ that de Castro's hypothesis gives, which is 1/5."""
