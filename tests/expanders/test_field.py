import galois
import numpy as np
import pytest

from expanders._support.field_kernels import add_multiple, multiply
from expanders.constructions.guv_kernels import is_irreducible
from expanders.field import finite_field

# Each way to add and to multiply: with and without tables, in odd and even characteristic.
ORDERS = [2, 3, 4, 9, 101, 125, 256, 3**7, 2**16, 2**17, 3**20, 251**4, 2**32 - 5, 2**32]


@pytest.mark.parametrize("q", ORDERS)
def test_arithmetic_agrees_with_galois(q, reference_field):
    reference, field = reference_field(q), finite_field(q)
    a, b = np.random.default_rng(q).integers(q, size=(2, 60))
    a[:4], b[:4] = [0, 0, q - 1, q - 1], [0, q - 1, 1, q - 1]
    assert multiply(field, a, b).tolist() == (reference(a) * reference(b)).tolist()
    for factor in (0, 1, q // 2, q - 1):
        total = a.copy()
        add_multiple(field, total, factor, b)
        assert total.tolist() == (reference(a) + reference(factor) * reference(b)).tolist()


@pytest.mark.parametrize(("q", "k"), [(2, 1), (2, 8), (3, 4), (4, 4), (5, 3), (9, 2)])
def test_irreducible_polynomials_number_what_gauss_counts(q, k):
    def count(k):
        return (q**k - sum(d * count(d) for d in range(1, k) if k % d == 0)) // k

    monic = (np.array([*(j // q**i % q for i in range(k)), 1]) for j in range(q**k))
    assert sum(is_irreducible(finite_field(q), modulus) for modulus in monic) == count(k)


def test_a_field_of_the_users_keeps_its_mode():
    users = galois.GF(43, compile="python-calculate")
    finite_field(43**2)
    assert users.ufunc_mode == "python-calculate"
