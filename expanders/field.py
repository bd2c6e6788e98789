"""GF(q) as plain integers and tables, numbered as galois numbers it."""

from functools import lru_cache

import numpy as np

from expanders._support.field_tables import Field
from expanders._support.primes import characteristic, digit_count

_MAX_LOG_TABLE = 2**16
_MAX_SUM_TABLE = 2**10


@lru_cache(maxsize=32)
def finite_field(q: int) -> Field:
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


def _conway_reduction(prime: int, exponent: int) -> int:
    import galois

    # Outside Python mode, galois spends a second compiling. It shares its field classes with the
    # user, so their mode is put back.
    modes = {known.order: known.ufunc_mode for known in galois.FieldArray.__subclasses__()}
    prime_field = galois.GF(prime, compile="python-calculate")
    lower_terms = galois.conway_poly(prime, exponent).coeffs[:0:-1].tolist()
    prime_field.compile(modes.get(prime, "auto"))
    return sum(-int(term) % prime * int(prime**power) for power, term in enumerate(lower_terms))
