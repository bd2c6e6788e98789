"""Compiled powers of polynomials modulo another, and the rows of GUV graphs that they give.

A polynomial has its constant term first, and a modulus is monic. A batch of polynomials is a matrix
with one in each column, so that every step of the arithmetic runs along a long vector.
"""

import numpy as np

from expanders._support.field_kernels import (
    add_multiple,
    encode,
    multiply_in_place,
    negative,
    subtract,
)
from expanders._support.field_tables import Field
from expanders._support.jit import kernel
from expanders.graph import Ints

# So many columns are worked on at a time, which keeps their numbers in the processor's cache.
# It must be a power of two, so that it splits a column's number into high and low bits.
_BATCH = 256


@kernel
def _add_products(field: Field, totals: Ints, factors: Ints, batch: Ints, scratch: Ints) -> None:
    """Add each polynomial of the batch, times its own factor, to the first rows of `totals`."""
    for i in range(len(batch)):
        for b in range(factors.size):
            scratch[i, b] = factors[b]
    multiply_in_place(field, scratch.ravel(), batch.ravel())
    add_multiple(field, totals.ravel(), 1, scratch.ravel())


@kernel
def _raised(field: Field, batch: Ints, exponent: int, modulus: Ints) -> Ints:
    """Each polynomial of the batch to this power, modulo `modulus`."""
    k, count = batch.shape
    x_to_the_k, scratch = np.empty_like(batch), np.empty_like(batch)
    for i in range(k):
        x_to_the_k[i] = negative(field, modulus[i])
    top = 0
    while exponent >> (top + 1):
        top += 1
    power = batch
    # Each bit takes a squaring (odd step) and, if it is set, a product with the base (even step).
    for step in range(2 * top - 1, -1, -1):
        if step % 2 == 0 and not (exponent >> (step // 2)) & 1:
            continue
        wide = np.zeros((2 * k - 1, count), batch.dtype)
        for i in range(k):
            _add_products(field, wide[i:], power[i] if step % 2 else batch[i], power, scratch)
        for i in range(k - 2, -1, -1):
            _add_products(field, wide[i:], wide[i + k], x_to_the_k, scratch)
        power = wide[:k]
    return power


@kernel
def _degree(polynomial: Ints) -> int:
    degree = polynomial.size - 1
    while degree >= 0 and polynomial[degree] == 0:
        degree -= 1
    return degree


@kernel
def _coprime(field: Field, a: Ints, b: Ints) -> bool:
    """Euclid's algorithm, scaling in place of dividing."""
    while True:
        if _degree(a) < _degree(b):
            a, b = b, a
        high, low = _degree(a), _degree(b)
        if low < 0:
            return high == 0
        reduced = np.zeros(high + 1, np.int64)
        add_multiple(field, reduced, b[low], a[: high + 1])
        negated = negative(field, a[high])
        add_multiple(field, reduced[high - low :], negated, b[: low + 1])
        a = reduced


def is_irreducible(field: Field, modulus: Ints) -> bool:
    """Ben-Or's test: no factor is shared with x**(q**i) − x for any i ≤ k/2."""
    k = modulus.size - 1
    x = np.eye(k, 1, -1, np.int64)
    power: Ints = x
    for _ in range(k // 2):
        power = _raised(field, power, field.order, modulus)
        if not _coprime(field, modulus, subtract(field, power[:, 0], x[:, 0])):
            return False
    return True


@kernel
def pair_values(field: Field, powers: Ints, pairs: Ints) -> None:
    """Set pairs[j, a + q·b, y] to a·y**(2j) + b·y**(2j + 1), where powers[y, i] = y**i."""
    values = np.empty(pairs.shape[1], powers.dtype)
    terms = np.empty((2, values.size), powers.dtype)
    for pair in range(values.size):
        terms[1, pair], terms[0, pair] = divmod(pair, field.order)
    for j in range(len(pairs)):
        for y in range(len(powers)):
            encode(field, powers[y, 2 * j : 2 * j + 2], terms, values)
            for pair in range(values.size):
                pairs[j, pair, y] = values[pair]


@kernel
def _looked_up_rows(field: Field, pairs: Ints, f: Ints, rows: Ints) -> None:
    """The rows of a batch with the folds f, as sums of lines of `pairs`."""
    (m, k, count), degree, entries = f.shape, rows.shape[1], rows.ravel()
    values, terms = np.empty(rows.shape, f.dtype), np.empty(rows.shape, f.dtype)
    for b in range(count):
        for y in range(degree):
            rows[b, y] = y
    for fold in range(m):
        for j in range(len(pairs)):
            lines = terms if j else values
            for b in range(count):
                second = f[fold, 2 * j + 1, b] if 2 * j + 1 < k else 0
                pair = np.uint64(f[fold, 2 * j, b] + field.order * second)
                for y in range(degree):
                    lines[b, y] = pairs[j, pair, y]
            if j:
                add_multiple(field, values.ravel(), 1, terms.ravel())
        digits = values.ravel()
        for i in range(entries.size):
            entries[i] = entries[i] * field.order + digits[i]


@kernel
def _evaluated_rows(field: Field, powers: Ints, f: Ints, rows: Ints) -> None:
    """The rows of a batch with the folds f, one seed at a time."""
    count, degree = rows.shape
    values, by_seed = np.empty(count, powers.dtype), np.empty((degree, count), rows.dtype)
    for y in range(degree):
        row = by_seed[y]
        for b in range(count):
            row[b] = y
        for fold in range(len(f)):
            encode(field, powers[y], f[fold], values)
            for b in range(count):
                row[b] = row[b] * field.order + values[b]
    for b in range(count):
        for y in range(degree):
            rows[b, y] = by_seed[y, b]


@kernel
def _folded_rows(
    field: Field,
    powers: Ints,
    pairs: Ints,
    modulus: Ints,
    m: int,
    h: int,
    columns: Ints,
    rows: Ints,
) -> None:
    k = powers.shape[1]
    for first in range(0, columns.size, _BATCH):
        count = min(_BATCH, columns.size - first)
        f = np.empty((m, k, count), powers.dtype)
        for b in range(count):
            rest, order = np.uint64(columns[first + b]), np.uint64(field.order)
            for i in range(k):
                rest, f[0, i, b] = rest // order, rest % order
        for fold in range(1, m):
            raised = _raised(field, f[fold - 1], h, modulus)
            for i in range(k):
                for b in range(count):
                    f[fold, i, b] = raised[i, b]
        if pairs.size:
            _looked_up_rows(field, pairs, f, rows[first : first + count])
        else:
            _evaluated_rows(field, powers, f, rows[first : first + count])


@kernel
def _xor_rows(columns: Ints, high: Ints, low: Ints, rows: Ints) -> None:
    """A column's rows are those of its high bits, XOR what its low bits change.

    `high` has a line for each stretch of `columns` with equal high bits, and `low` has one for
    each value of the low bits.
    """
    place = -1
    for index in range(columns.size):
        if index == 0 or columns[index] // _BATCH != columns[index - 1] // _BATCH:
            place += 1
        row, shared, flips = rows[index], high[place], low[columns[index] % _BATCH]
        for y in range(row.size):
            row[y] = shared[y] ^ flips[y]


def parvaresh_vardy_rows(
    field: Field,
    powers: Ints,
    pairs: Ints,
    modulus: Ints,
    m: int,
    h: int,
    columns: Ints,
    rows: Ints,
) -> None:
    """Neighbours in a GUV graph, where powers[y, i] = y**i, with or without `pair_values`."""
    if field.prime > 2 or h.bit_count() > 1 or columns.size < _BATCH:
        _folded_rows(field, powers, pairs, modulus, m, h, columns, rows)
        return
    # When q and h are powers of two, the bits of a row are linear in the bits of its column.
    blocks = columns // _BATCH
    needed = np.r_[:_BATCH, _BATCH * blocks[np.r_[True, blocks[1:] != blocks[:-1]]]]
    known = np.empty((needed.size, len(powers)), rows.dtype)
    _folded_rows(field, powers, pairs, modulus, m, h, needed, known)
    _xor_rows(columns, known[_BATCH:], known[:_BATCH] ^ known[0], rows)
