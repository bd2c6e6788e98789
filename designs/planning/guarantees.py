"""The three guarantees, and the degree at which each follows from what a construction proves."""

from fractions import Fraction

from expanders.constructions.blueprint import Blueprint, ceil_div

GUARANTEES = ("recovery", "oracle", "expander")
EPSILON = Fraction(1, 12)
# The GUV theorem needs a degree above 6m, so a larger m would pass 2^63 rows.
MAX_FOLDS = 9


def set_size(p: int, s: int) -> int:
    """The sets whose expansion matters for s non-zeros."""
    return min(2 * s, p)


def degree_by_overlap(guarantee: str, p: int, s: int, overlap: int) -> int:
    """The least degree with sω/2d < 1/2, with sω/2d ≤ 1/5, or with (2s − 1)ω/2d ≤ 1/12."""
    degrees = {
        "recovery": s * overlap + 1,
        "oracle": ceil_div(5 * s * overlap, 2),
        "expander": 6 * (set_size(p, s) - 1) * overlap,
    }
    return max(overlap + 1, degrees[guarantee])


def degree_by_guv_theorem(guarantee: str, m: int, h: int, overlap: int) -> int:
    """The least degree for k = overlap + 1: κ = 2ε/(1 − 2ε) is 1/2 at ε = 1/6, and 1/5 at 1/12."""
    lost = overlap * (h - 1) * m
    return 6 * lost + 1 if guarantee == "recovery" else 12 * lost


def proved_epsilon(blueprint: Blueprint, p: int, s: int) -> Fraction:
    """An upper bound on ε(2s)."""
    size, degree = set_size(p, s), blueprint.degree
    covered, kept = blueprint.expansion_theorem
    by_overlap = Fraction((size - 1) * blueprint.overlap, 2 * degree)
    return min(by_overlap, 1 - Fraction(kept if size <= covered else 0, degree))


def proved_kappa(blueprint: Blueprint, p: int, s: int) -> Fraction:
    """A κ for which UDP holds at s: the better of the routes by overlap and by expansion."""
    by_overlap = Fraction(s * blueprint.overlap, 2 * blueprint.degree)
    epsilon = proved_epsilon(blueprint, p, s)
    return min(by_overlap, 2 * epsilon / (1 - 2 * epsilon)) if 2 * epsilon < 1 else by_overlap
