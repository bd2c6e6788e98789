"""Φᵀr for a linear code, with no table of neighbours.

The columns of a run differ by a constant, so at each seed they read that seed's part of r in a
shifted order. We lay each part out once so that every shifted order is a stretch of memory. The
sums for a run are then additions of whole vectors.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from expanders.field import Field
from expanders.field_kernels import run_codewords
from expanders.graph import Floats, Ints
from expanders.jit import kernel
from expanders.machine import split_range

_LANES = 4
_CHUNK = 16
_MAX_LAYOUT = 2**23
_WORDS_PER_BATCH = 2**16


class RunProduct:
    def __init__(self, field: Field, generator: Ints, radices: Ints, offsets: Ints) -> None:
        # The seeds that move along a run come first.
        order = np.argsort(-generator[0], kind="stable")
        self._field, self._radices = field, radices
        self._generator, self._offsets = np.ascontiguousarray(generator[:, order]), offsets[order]
        values, self._shifts = _layout(field, int(radices[0]))
        self._rows = self._offsets[: generator[0].sum(), None] + values

    @staticmethod
    def pays(field: Field, degree: int, run: int, columns: int) -> bool:
        """Whether laying out r takes less time than it saves on so many columns."""
        size = _layout_size(field, run)
        return run >= _LANES and 0 < size <= min(columns, _MAX_LAYOUT // degree)

    def correlate(self, r: Floats, start: int, sums: Floats) -> None:
        run, degree = int(self._radices[0]), self._offsets.size
        table = _aligned_empty(self._rows.size).reshape(self._rows.shape)
        # A shortened seed lacks some rows. Only columns that do not exist would read them.
        np.take(r, self._rows, out=table, mode="clip")
        first_run = start // run
        batch = max(1, _WORDS_PER_BATCH // degree)
        layout = table, self._shifts, self._field.prime == 2, r, self._offsets

        def sum_runs(low: int, high: int) -> None:
            words = np.empty((min(batch, high - low), degree), np.int64)
            for first in range(first_run + low, first_run + high, batch):
                part = words[: first_run + high - first]
                run_codewords(self._field, self._generator, self._radices, first, part)
                _sum_runs(*layout, part, run, first * run - start, sums)

        runs = (start + sums.size - 1) // run + 1 - first_run
        split_range(sum_runs, runs, run * degree // _LANES)


def _padded(run: int) -> int:
    return -(-run // _CHUNK) * _CHUNK


def _layout_size(field: Field, run: int) -> int:
    """The entries that `_layout` gives each seed, or 0 if the field has no layout."""
    if field.prime == 2:
        return _LANES * _padded(field.order)
    if field.order == field.prime:
        return field.order + _padded(run)
    return len(field.sums) * _padded(run)


def _layout(field: Field, run: int) -> tuple[Ints, Ints]:
    """(values, shifts), such that values[shifts[v] + c] is v + c in the field, for c < run.

    In characteristic 2 it is values[shifts[v] XOR c], which keeps a vector's lanes together.
    """
    elements = np.arange(field.order)
    if field.prime == 2:
        stride = _padded(field.order)
        values = np.arange(stride) ^ np.arange(_LANES)[:, None]
        return values.ravel(), elements % _LANES * stride + elements // _LANES * _LANES
    if field.order == field.prime:
        return np.arange(_layout_size(field, run)) % field.order, elements
    sums = field.sums[:, np.arange(_padded(run)) % field.order]
    return sums.astype(np.int64).ravel(), elements * _padded(run)


def _aligned_empty(size: int) -> Floats:
    spare = np.empty(size + 8)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size]


def _chunk_summer(combine: str) -> Any:
    """out[c : c+16] = base + Σ table[start `combine` c : …] over `starts`, held in registers.

    Numba's own vectoriser would load and store the sums for every term.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, starts, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
        )
        c, base = arguments[3:]
        vector = ir.VectorType(ir.DoubleType(), _LANES)

        def address(array: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())

        initial = vector(ir.Undefined)
        for lane in range(_LANES):
            initial = builder.insert_element(initial, base, ir.IntType(32)(lane))
        places = [builder.add(c, c.type(lane)) for lane in range(0, _CHUNK, _LANES)]
        totals = [cgutils.alloca_once_value(builder, initial) for _ in places]
        with cgutils.for_range(builder, starts.nitems) as loop:
            start = builder.load(builder.gep(starts.data, [loop.index]))
            for place, total in zip(places, totals, strict=True):
                term = builder.load(
                    address(table, getattr(builder, combine)(start, place)), align=8
                )
                builder.store(builder.fadd(builder.load(total), term), total)
        for place, total in zip(places, totals, strict=True):
            builder.store(builder.load(total), address(out, place), align=8)

    def typed(_: Any, table: Any, starts: Any, out: Any, c: Any, base: Any) -> Any:
        return types.void(table, starts, out, types.int64, types.float64), generate

    return intrinsic(typed)


_sum_shifted = _chunk_summer("add")
_sum_flipped = _chunk_summer("xor")


@kernel
def _sum_runs(
    table: Floats,
    shifts: Ints,
    binary: bool,
    r: Floats,
    offsets: Ints,
    words: Ints,
    run: int,
    position: int,
    sums: Floats,
) -> None:
    """Sum the runs that begin with `words`, the first of them at sums[position]."""
    moving, size = table.shape
    starts, out = np.empty(moving, np.int64), np.empty(run + _CHUNK)
    for index in range(len(words)):
        for y in range(moving):
            starts[y] = y * size + shifts[np.uint64(words[index, y])]
        fixed = 0.0
        for y in range(moving, offsets.size):
            fixed += r[offsets[y] + words[index, y]]
        for c in range(0, run, _CHUNK):
            if binary:
                _sum_flipped(table, starts, out, c, fixed)
            else:
                _sum_shifted(table, starts, out, c, fixed)
        for c in range(max(0, -position), min(run, sums.size - position)):
            sums[np.uint64(position + c)] = out[np.uint64(c)]
        position += run
