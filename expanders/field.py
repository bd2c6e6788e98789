"""GF(q) as plain integers and tables, numbered as galois numbers it."""

from functools import lru_cache

import numpy as np

from expanders._support.field_tables import Field
from expanders._support.primes import characteristic, digit_count

_MAX_LOG_TABLE = 2**16
_MAX_SUM_TABLE = 2**10


@lru_cache(maxsize=32)
def finite_field(q: int) -> Field:
    """GF(q) for the kernels, with the tables that are worth their memory."""
    prime = characteristic(q)
    no_table = np.empty(0, np.int32)
    field = Field(q, prime, 0, no_table, no_table, np.empty((0, 0), np.uint16))
    if q == prime:
        return field

    from expanders._support import field_kernels

    field = field._replace(reduction=_conway_reduction(prime, digit_count(q, prime)))
    if q <= _MAX_LOG_TABLE:
        log, exp = field_kernels.log_tables(field)
        field = field._replace(log=log, exp=exp)
    if prime > 2 and q <= _MAX_SUM_TABLE:
        field = field._replace(sums=field_kernels.sum_table(field))
    return field


def operation_work(q: int) -> float:
    """The work of one multiplication and addition within a long vector, in units of `Budget`."""
    prime = characteristic(q)
    digits = digit_count(q, prime)
    if digits == 1:
        return 0.25 if q < 2**15 else 3
    if q <= (_MAX_LOG_TABLE if prime == 2 else _MAX_SUM_TABLE):
        return 0.7
    return 2 * digits if prime == 2 else 6 * digits * (1 if q <= _MAX_LOG_TABLE else 2 * digits)


def _conway_reduction(prime: int, exponent: int) -> int:
    """The element x**exponent, when x is a root of the Conway polynomial."""
    import galois

    # Unless it is in Python mode, galois spends a second compiling each new field. Its field
    # classes are shared with the user's own code, so we restore their mode afterwards.
    modes = {known.order: known.ufunc_mode for known in galois.FieldArray.__subclasses__()}
    prime_field = galois.GF(prime, compile="python-calculate")
    lower_terms = galois.conway_poly(prime, exponent).coeffs[:0:-1].tolist()
    prime_field.compile(modes.get(prime, "auto"))
    return sum(-int(term) % prime * int(prime**power) for power, term in enumerate(lower_terms))
