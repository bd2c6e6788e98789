"""Φᵀr for a linear code, with no table of neighbours.

The columns of a run differ by a constant, so at each seed they read that seed's part of r in a
shifted order. We lay each part out once so that every shifted order is a stretch of memory. The
sums for a run are then additions of whole vectors.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from expanders._support.field_kernels import run_codewords
from expanders._support.field_tables import Field
from expanders._support.jit import intrinsic_or, kernel
from expanders._support.threads import split_range
from expanders.graph import Floats, Ints

_LANES = 4
_CHUNK = 16
_MAX_LAYOUT = 2**23
_TILE_SUMS = 2**13
_GROUP_ENTRIES = 2800
_MIN_GROUP = 8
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


def _chunk_adder(combine: str) -> Any:
    """out[at : at+16] += Σ table[starts[i] `combine` c : …] for low ≤ i < high, in registers.

    Numba's own vectoriser would load and store the sums for every term.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, starts, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
        )
        low, high, c, at = arguments[3:]
        vector = ir.VectorType(ir.DoubleType(), _LANES)

        def address(array: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())

        lanes = [c.type(lane) for lane in range(0, _CHUNK, _LANES)]
        targets = [address(out, builder.add(at, lane)) for lane in lanes]
        totals = [cgutils.alloca_once_value(builder, builder.load(t, align=8)) for t in targets]
        with cgutils.for_range(builder, high, start=low) as loop:
            first = getattr(builder, combine)(builder.load(builder.gep(starts, [loop.index])), c)
            for lane, total in zip(lanes, totals, strict=True):
                term = builder.load(address(table, getattr(builder, combine)(first, lane)), align=8)
                builder.store(builder.fadd(builder.load(total), term), total)
        for target, total in zip(targets, totals, strict=True):
            builder.store(builder.load(total), target, align=8)

    def typed(
        _: Any, table: Any, starts: Any, out: Any, low: Any, high: Any, c: Any, at: Any
    ) -> Any:
        return types.void(table, starts, out, *[types.int64] * 4), generate

    def plain(
        table: Floats, starts: Ints, out: Floats, low: int, high: int, c: int, at: int
    ) -> None:
        combined = getattr(operator, combine)
        for start in starts[low:high]:
            for lane in range(0, _CHUNK, _LANES):
                first = combined(combined(start, c), lane)
                out[at + lane : at + lane + _LANES] += table.flat[first : first + _LANES]

    return intrinsic_or(plain, typed)


_add_shifted = _chunk_adder("add")
_add_flipped = _chunk_adder("xor")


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
    """Sum the runs that begin with `words`, the first of them at sums[position].

    A group of seeds whose table fits the first-level cache serves a whole tile of runs.
    """
    moving, size = table.shape
    width = run + -run % _CHUNK
    tile, group = max(1, _TILE_SUMS // width), max(_MIN_GROUP, _GROUP_ENTRIES // size)
    starts, out = np.empty(tile * moving, np.int64), np.empty(tile * width)
    for first in range(0, len(words), tile):
        count = min(tile, len(words) - first)
        for index in range(count):
            for y in range(moving):
                shift = shifts[np.uint64(words[first + index, y])]
                starts[np.uint64(index * moving + y)] = y * size + shift
            fixed = 0.0
            for y in range(moving, offsets.size):
                fixed += r[offsets[y] + words[first + index, y]]
            for c in range(width):
                out[np.uint64(index * width + c)] = fixed
        for seed in range(0, moving, group):
            for index in range(count):
                low, high = index * moving + seed, index * moving + min(moving, seed + group)
                for c in range(0, width, _CHUNK):
                    if binary:
                        _add_flipped(table, starts, out, low, high, c, index * width + c)
                    else:
                        _add_shifted(table, starts, out, low, high, c, index * width + c)
        for index in range(count):
            for c in range(max(0, -position), min(run, sums.size - position)):
                sums[np.uint64(position + c)] = out[np.uint64(index * width + c)]
            position += run
