"""Compiled arithmetic in GF(q), and the codewords that algebraic graphs are made of."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from expanders._support.field_tables import Field
from expanders._support.jit import inlined, kernel

Ints = NDArray[np.integer[Any]]

_SMALL_PRIME = 2**15
# A leaf kernel allocates nothing, so it needs no reference counts. That matters because threads
# that share a field would otherwise contend for the counts of its tables.
leaf_kernel = partial(kernel, _nrt=False)


@kernel
def _add_digits(prime: int, a: int, b: int, times: int) -> int:
    """a + times·b, for `times` in the prime field."""
    if prime == 2:
        return a ^ b * times
    total, place = 0, 1
    while a or b:
        total += (a % prime + times * (b % prime)) % prime * place
        a, b, place = a // prime, b // prime, place * prime
    return total


@kernel
def _multiply_digits(order: int, prime: int, reduction: int, a: int, b: int) -> int:
    """a·b without tables, as a product of polynomials whose coefficients are the digits."""
    total = 0
    while b and prime == 2:
        total ^= a * (b & 1)
        a, b = (a << 1) ^ (order | reduction if a << 1 >= order else 0), b >> 1
    while b:
        total = _add_digits(prime, total, a, b % prime)
        a = _add_digits(prime, a * prime % order, reduction, a * prime // order)
        b //= prime
    return total


@inlined
def _multiply(field: Field, a: int, b: int) -> int:
    if field.log.size:
        return int(np.int64(field.exp[field.log[a] + field.log[b]]))
    if field.order == field.prime:
        return int(np.int64(np.uint64(a) * np.uint64(b) % np.uint64(field.order)))
    return _multiply_digits(field.order, field.prime, field.reduction, a, b)


@inlined
def _remainder(value: Any, order: int, reciprocal: float) -> Any:
    """value mod order, for an order below _SMALL_PRIME and a value below _SMALL_PRIME².

    Division does not vectorise, but at this size a product with 1/order gives the same quotient.
    """
    return np.int32(value - np.int32((value + 0.5) * reciprocal) * np.int32(order))


@leaf_kernel
def product(field: Field, a: int, b: int) -> int:
    """a·b, as a call of its own. Outside inner loops that is faster to compile than `_multiply`."""
    return _multiply(field, a, b)


@leaf_kernel
def negative(field: Field, element: int) -> int:
    return product(field, field.prime - 1, element)


@leaf_kernel
def inverse(field: Field, element: int) -> int:
    """1/element, as element**(q − 2)."""
    power, exponent = 1, field.order - 2
    while exponent:
        if exponent & 1:
            power = product(field, power, element)
        element, exponent = product(field, element, element), exponent >> 1
    return power


@kernel
def log_tables(field: Field) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Logarithms to the base x, which a Conway modulus makes primitive."""
    period = field.order - 1
    log = np.full(field.order, 2 * period, np.int32)
    exp = np.zeros(4 * period + 1, np.int32)
    element = 1
    for power in range(period):
        log[element] = power
        exp[power] = exp[power + period] = element
        element = _multiply_digits(field.order, field.prime, field.reduction, element, field.prime)
    return log, exp


@kernel
def sum_table(field: Field) -> NDArray[np.uint16]:
    sums = np.empty((field.order, field.order), np.uint16)
    for a in range(field.order):
        for b in range(field.order):
            sums[a, b] = _add_digits(field.prime, a, b, 1)
    return sums


@leaf_kernel
def add_multiple(field: Field, total: Ints, factor: int, terms: Ints) -> None:
    """total += factor·terms, over the length of `terms`. Each kind of field has its own loop."""
    order, prime, _, log, exp, sums = field
    if factor == 0:
        return
    if order == prime < _SMALL_PRIME:
        reciprocal = 1 / order
        for i in range(terms.size):
            value = np.int32(total[i] + np.int32(factor) * np.int32(terms[i]))
            total[i] = _remainder(value, order, reciprocal)
    elif order == prime:
        for i in range(terms.size):
            wide = np.uint64(factor) * np.uint64(terms[i])
            total[i] = (np.uint64(total[i]) + wide) % np.uint64(order)
    elif log.size and prime == 2:
        shift = log[factor]
        for i in range(terms.size):
            total[i] ^= exp[np.uint64(shift + log[np.uint64(terms[i])])]
    elif sums.size and factor == 1:
        for i in range(terms.size):
            total[i] = sums[np.uint64(total[i]), np.uint64(terms[i])]
    elif sums.size:
        shift = log[factor]
        for i in range(terms.size):
            term = exp[np.uint64(shift + log[np.uint64(terms[i])])]
            total[i] = sums[np.uint64(total[i]), np.uint64(term)]
    else:
        for i in range(terms.size):
            total[i] = _add_digits(prime, total[i], _multiply(field, factor, terms[i]), 1)


@leaf_kernel
def multiply_in_place(field: Field, values: Ints, factors: Ints) -> None:
    """values *= factors, entry by entry."""
    if field.order == field.prime < _SMALL_PRIME:
        reciprocal = 1 / field.order
        for i in range(values.size):
            value = np.int32(np.int32(values[i]) * np.int32(factors[i]))
            values[i] = _remainder(value, field.order, reciprocal)
    elif field.log.size:
        log, exp = field.log, field.exp
        for i in range(values.size):
            values[i] = exp[np.uint64(log[np.uint64(values[i])] + log[np.uint64(factors[i])])]
    else:
        for i in range(values.size):
            values[i] = _multiply(field, values[i], factors[i])


def multiply(field: Field, a: Ints, b: Ints | int) -> Ints:
    """The products of a vector with another, entry by entry, or with one element."""
    products = np.array(a, np.int64)
    multiply_in_place(field, products, np.full(products.size, b, np.int64))
    return products


def subtract(field: Field, a: Ints, b: Ints | int) -> Ints:
    """The differences between a vector and another, or one element."""
    differences = np.array(a, np.int64)
    add_multiple(field, differences, field.prime - 1, np.full(differences.size, b, np.int64))
    return differences


def inverses(field: Field, elements: Ints) -> Ints:
    """1/element for each of many elements, none of them zero."""
    powers: Ints = np.ones(elements.size, np.int64)
    for bit in f"{field.order - 2:b}":
        powers = multiply(field, powers, powers)
        if bit == "1":
            powers = multiply(field, powers, elements)
    return powers


def vanishing_message(field: Field, generator: Ints) -> Ints:
    """A message, ending in 1, that a generator with more rows than columns encodes as zero."""
    k, seeds = generator.shape
    rows = list(np.hstack([generator, np.eye(k, dtype=np.int64)]))
    for seed in range(seeds):
        pivots = [i for i, row in enumerate(rows) if row[seed]]
        if pivots:
            pivot = rows.pop(pivots[0])
            pivot = multiply(field, pivot, inverse(field, pivot[seed]))
            negated = multiply(field, pivot, field.prime - 1)
            for row in rows:
                add_multiple(field, row, row[seed], negated)
    # The message ends in 1 because no row was scaled, and each had only earlier rows added to it.
    return np.array(rows[0][seeds:])


@leaf_kernel
def encode(field: Field, message: Ints, generator: Ints, codeword: Ints) -> None:
    """codeword = message · generator."""
    for y in range(codeword.size):
        codeword[y] = 0
    if field.order == field.prime < _SMALL_PRIME / message.size**0.5:
        # The whole sum is small enough to be reduced once.
        for i in range(message.size):
            factor, terms = np.int32(message[i]), generator[i]
            for y in range(codeword.size):
                codeword[y] += np.int32(factor * np.int32(terms[y]))
        order, reciprocal = field.order, 1 / field.order
        for y in range(codeword.size):
            codeword[y] = _remainder(np.int32(codeword[y]), order, reciprocal)
    else:
        for i in range(message.size):
            add_multiple(field, codeword, message[i], generator[i])


@kernel
def run_codewords(field: Field, generator: Ints, radices: Ints, first: int, words: Ints) -> None:
    """The codewords that begin consecutive runs. A run's columns share all digits but the first."""
    k, degree = generator.shape
    order, prime, _, log, exp, _ = field
    message = np.zeros(k, np.int64)
    for index in range(len(words)):
        # The next run is the last plus a multiple of generator[1], until that digit wraps.
        if index and order == prime and message[1] + 1 < radices[1]:
            message[1] += 1
            for y in range(degree):
                value = words[index - 1, y] + generator[1, y]
                words[index, y] = value - order if value >= order else value
        elif index and prime == 2 and log.size and message[1] + 1 < radices[1]:
            shift = log[message[1] ^ (message[1] + 1)]
            message[1] += 1
            for y in range(degree):
                step = exp[np.uint64(shift + log[np.uint64(generator[1, y])])]
                words[index, y] = words[index - 1, y] ^ step
        else:
            rest = first + index
            for i in range(1, k):
                rest, message[i] = divmod(rest, radices[i])
            encode(field, message, generator, words[index])


@kernel
def linear_code_rows(
    field: Field, generator: Ints, radices: Ints, offsets: Ints, columns: Ints, rows: Ints
) -> None:
    """Neighbours in a linear code, from the codeword that begins each column's run."""
    order, prime, _, _, _, sums = field
    degree = generator.shape[1]
    word, moved = np.empty((1, degree), np.int64), np.empty(degree, np.int64)
    moves = -generator[0]  # These entries are 0 or 1, so their negatives are bit masks.
    wraps_at = np.empty(degree, np.int64)
    run_start, added = 0, -1
    for index in range(columns.size):
        if index == 0 or not 0 <= columns[index] - run_start < radices[0]:
            run = columns[index] // radices[0]
            run_start = run * radices[0]
            run_codewords(field, generator, radices, run, word)
            added = -1
            for y in range(degree if sums.size else 0):
                wraps_at[y] = prime - word[0, y] % prime
        digit = columns[index] - run_start
        if prime == 2:
            for y in range(degree):
                rows[index, y] = offsets[y] + (word[0, y] ^ (digit & moves[y]))
        elif order == prime:
            for y in range(degree):
                value = word[0, y] + (digit & moves[y])
                rows[index, y] = offsets[y] + (value - order if value >= order else value)
        elif sums.size:
            # The lowest base-prime digit adds as in a prime field, which spares most look-ups.
            low = digit % prime
            if digit - low != added:
                added = digit - low
                for y in range(degree):
                    value = sums[np.uint64(added & moves[y]), np.uint64(word[0, y])]
                    moved[y] = offsets[y] + value
            for y in range(degree):
                step = low - prime if low >= wraps_at[y] else low
                rows[index, y] = moved[y] + (step & moves[y])
        else:
            for y in range(degree):
                rows[index, y] = offsets[y] + _add_digits(prime, word[0, y], digit & moves[y], 1)
