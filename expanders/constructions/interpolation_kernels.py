"""The compiled steps of Kötter's interpolation and of Roth and Ruckenstein's root finding.

A polynomial Q(x, a) is an array in which entry [j, i] is the coefficient of a**j·x**i.
"""

from expanders._support.field_kernels import (
    Ints,
    add_multiple,
    inverse,
    leaf_kernel,
    multiply_in_place,
    negative,
    product,
)
from expanders._support.field_tables import Field


@leaf_kernel
def first_basis(
    field: Field, weight: int, slopes: Ints, xs: Ints, values: Ints, table: Ints, scratch: Ints
) -> None:
    """table[j] = Π (a − c·x**weight) over the first j slopes c, at the points (xs, values).

    Slopes past the last one count as 0. `scratch` is two rows like `xs`.
    """
    top_powers = scratch[0]
    for i in range(xs.size):
        table[0, i] = top_powers[i] = 1
    for _ in range(weight):
        multiply_in_place(field, top_powers, xs)
    for j in range(1, len(table)):
        for i in range(xs.size):
            table[j, i] = values[i]
        if j <= slopes.size:
            add_multiple(field, table[j], negative(field, slopes[j - 1]), top_powers)
        multiply_in_place(field, table[j], table[j - 1])


@leaf_kernel
def replay(
    field: Field, xs: Ints, pivots: Ints, factors: Ints, table: Ints, block: Ints, scratch: Ints
) -> None:
    """Apply recorded steps to `table`, the values of the basis at points whose x are `block`.

    A step adds factors[j] times the pivot to each polynomial j, and then multiplies the pivot by
    x − xs[step]. A step whose pivot is −1 changes nothing. `scratch` is two rows like `block`.
    """
    linear, ones = scratch[0], scratch[1]
    for i in range(block.size):
        ones[i] = 1
    for step in range(pivots.size):
        if pivots[step] < 0:
            continue
        pivot = table[pivots[step]]
        for j in range(len(table)):
            if factors[step, j]:
                add_multiple(field, table[j], factors[step, j], pivot)
        for i in range(block.size):
            linear[i] = block[i]
        add_multiple(field, linear, negative(field, xs[step]), ones)
        multiply_in_place(field, pivot, linear)


@leaf_kernel
def eliminate(
    field: Field,
    block: Ints,
    pivots: Ints,
    factors: Ints,
    table: Ints,
    scratch: Ints,
    degrees: Ints,
    ceilings: Ints,
    least_degrees: Ints,
    least_vanished: Ints,
) -> None:
    """Make the basis vanish at each point of a block in turn, and record the steps.

    A polynomial takes no further part once its degree reaches its ceiling. For each point,
    `least_degrees` gets the least degree before it, and `least_vanished` whether that polynomial
    was zero there already. Both stay as they are once no polynomial is left.
    """
    for point in range(block.size):
        least = pivot = -1
        for j in range(degrees.size):
            if degrees[j] < ceilings[j]:
                if least < 0 or degrees[j] < degrees[least]:
                    least = j
                if table[j, point] and (pivot < 0 or degrees[j] < degrees[pivot]):
                    pivot = j
        if least >= 0:
            least_degrees[point], least_vanished[point] = degrees[least], least != pivot
        if pivot < 0:
            continue
        scale = negative(field, inverse(field, table[pivot, point]))
        for j in range(degrees.size):
            if j != pivot and degrees[j] < ceilings[j]:
                factors[point, j] = product(field, scale, table[j, point])
        pivots[point] = pivot
        degrees[pivot] += 1
        step = slice(point, point + 1)
        replay(field, block[step], pivots[step], factors[step], table, block, scratch)


@leaf_kernel
def unwind(
    field: Field, xs: Ints, pivots: Ints, factors: Ints, combination: Ints, lengths: Ints
) -> None:
    """Rewrite a combination of the basis after these steps as one of the basis before them.

    Row j of `combination` is the polynomial in x that multiplies basis polynomial j, and has at
    most lengths[j] coefficients. The last row is scratch.
    """
    before = combination[-1]
    for step in range(pivots.size - 1, -1, -1):
        pivot = pivots[step]
        if pivot < 0:
            continue
        row, length = combination[pivot], lengths[pivot]
        if length:
            for i in range(length):
                before[i] = row[i]
            for i in range(length):
                row[i + 1] = before[i]
            row[0] = 0
            add_multiple(field, row, negative(field, xs[step]), before[:length])
            lengths[pivot] += 1
        for j in range(lengths.size):
            if factors[step, j] and lengths[j]:
                add_multiple(field, row, factors[step, j], combination[j, : lengths[j]])
                lengths[pivot] = max(lengths[pivot], lengths[j])


@leaf_kernel
def evaluate(field: Field, coefficients: Ints, places: Ints, values: Ints, ones: Ints) -> None:
    """values = a polynomial in one variable at many places, by Horner's rule."""
    for i in range(places.size):
        values[i], ones[i] = 0, 1
    for power in range(coefficients.size - 1, -1, -1):
        multiply_in_place(field, values, places)
        add_multiple(field, values, coefficients[power], ones)


@leaf_kernel
def substitute(field: Field, polynomial: Ints, term: int, result: Ints) -> None:
    """result = Q(x, term + x·a), divided by the highest power of x that divides it.

    Q is `polynomial`, which is overwritten. `result` has its shape, and starts as zeros.
    """
    count, width = polynomial.shape
    for done in range(count - 1):
        for j in range(count - 1, done, -1):
            add_multiple(field, polynomial[j - 1], term, polynomial[j])
    power = width + count
    for j in range(count):
        for i in range(min(width, power - j)):
            if polynomial[j, i]:
                power = i + j
                break
    for j in range(count):
        for i in range(max(0, power - j), min(width, width + power - j)):
            result[j, i + j - power] = polynomial[j, i]
