"""The algebraic graph for a given number of rows."""

import expanders
from expanders._support.primes import digit_count, prime_powers
from expanders.graph import Graph


def algebraic_graph(rows: int, p: int, m: int = 1) -> Graph:
    """Reed–Solomon, or for m ≥ 2 GUV, over the least field that nearly fills `rows` rows."""
    q = next(q for q in prime_powers(2) if q ** (m + 1) >= rows)
    k, degree = digit_count(p, q), rows // q**m
    if m == 1:
        return expanders.reed_solomon(q, k, degree, p)
    return expanders.guv(q, k, m, 2, degree, p)
