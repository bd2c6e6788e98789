"""Graphs whose columns are the codewords of a linear code, with a block of rows for each seed."""

from abc import abstractmethod
from functools import cached_property
from itertools import accumulate
from operator import lt, mul
from typing import TYPE_CHECKING

import numpy as np

from expanders.field import finite_field
from expanders.graph import Floats, Graph, Ints, Recipe

if TYPE_CHECKING:
    from expanders.constructions.run_product import RunProduct

_HINTS = 8


class LinearCodeGraph(Graph):
    """Column j is the codeword digits(j) · generator over GF(q), and is never stored.

    The digits of j are in the mixed base `radices`, least significant first. At each seed y, the
    codeword's value v gives the row offsets[y] + v.
    """

    def __init__(
        self, n: int, p: int, degree: int, recipe: Recipe, q: int, radices: list[int]
    ) -> None:
        super().__init__(n, p, degree, recipe)
        self.q = q
        self.radices = np.array(radices, np.int64)

    @property
    def scan_work(self) -> float:
        return 0.07 * self.p * self.degree

    @abstractmethod
    def _make_generator(self) -> Ints:
        """The generator matrix as int64, with a row for each digit.

        The first row must hold only 0 and 1. Columns that differ only in their first digit, which
        we call a run, then follow from one another by additions alone.
        """

    def _make_offsets(self) -> Ints:
        """The first row of each seed, as int64."""
        return self.q * np.arange(self.degree)

    @cached_property
    def generator(self) -> Ints:
        return self._make_generator()

    @cached_property
    def offsets(self) -> Ints:
        return self._make_offsets()

    def largest_sum(self, r: Floats) -> float:
        """A column has one row at each seed, so its sum is at most that of each seed's largest."""
        return float(np.maximum.reduceat(r, self.offsets).sum())

    def columns_near_first(self) -> list[int]:
        """Codewords that vanish, as column 0 does, at as many seeds as the overlap allows."""
        from expanders._support.field_kernels import multiply, vanishing_message

        field, radices = finite_field(self.q), self.radices.tolist()
        places = [place for place in accumulate(radices, mul, initial=1) if place < self.p]
        zeros, found = min(self.overlap_bound, len(places) - 1), set()
        for first in range(min(self.degree, _HINTS) if zeros > 0 else 0):
            seeds = (first + np.arange(zeros)) % self.degree
            message = vanishing_message(field, self.generator[: zeros + 1].take(seeds, axis=1))
            for factor in range(1, min(self.q, _HINTS)):
                digits = multiply(field, message, factor).tolist()
                if all(map(lt, digits, radices)):
                    found.add(sum(map(mul, digits, places)))
        return sorted(column for column in found if 0 < column < self.p)

    def _fill(self, columns: Ints, rows: Ints) -> None:
        from expanders._support.field_kernels import linear_code_rows

        field = finite_field(self.q)
        linear_code_rows(field, self.generator, self.radices, self.offsets, columns, rows)

    def _correlate(self, r: Floats, start: int, sums: Floats) -> None:
        from expanders.constructions.run_product import RunProduct

        if RunProduct.pays(finite_field(self.q), self.degree, int(self.radices[0]), sums.size):
            self._product.correlate(r, start, sums)
        else:
            super()._correlate(r, start, sums)

    @cached_property
    def _product(self) -> "RunProduct":
        from expanders.constructions.run_product import RunProduct

        return RunProduct(finite_field(self.q), self.generator, self.radices, self.offsets)
