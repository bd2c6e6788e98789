"""MacKay's alist: the sizes, the largest weights, every weight, and then the lists, from 1."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy import sparse

from designs.design import Design
from designs.files.checks import require_loadable
from designs.files.contents import Contents, Progress
from expanders.graph import Ints, Mask

_COUNTS = re.compile(r"(?:[0-9]{1,18}+(?:[ \t]++|$))++")


class _Numbers(NamedTuple):
    values: Ints
    lines: Ints
    """The line of each value."""

    def part(self, chosen: slice | Ints) -> "_Numbers":
        return _Numbers(self.values[chosen], self.lines[chosen])

    def require(self, valid: Mask, rule: str) -> None:
        if not valid.all():
            first = valid.argmin()
            raise ValueError(f"line {self.lines[first]}: {rule}, got {self.values[first]}")


def _bodies(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if body := line.partition("#")[0].strip():
            yield number, body


def is_alist(lines: list[str]) -> bool:
    """Whether the text starts with two lines of two counts. No useful table is so narrow."""
    head = [body.split() for _, body in islice(_bodies(lines), 2) if _COUNTS.fullmatch(body)]
    if [len(words) for words in head] != [2, 2]:
        return False
    return min(map(int, head[0] + head[1])) > 0 and int(head[0][0]) > 2


def _numbers(lines: list[str]) -> _Numbers:
    places, bodies = [], []
    for number, body in _bodies(lines):
        if not _COUNTS.fullmatch(body):
            raise ValueError(f"line {number}: an alist holds only counts, got {body[:60]!r}")
        places.append(number)
        bodies.append(body)
    lengths = np.array([len(body.split()) for body in bodies], np.int64)
    values = np.fromstring(" ".join(bodies), np.int64, sep=" ")
    return _Numbers(values, np.repeat(np.array(places, np.int32), lengths))


def parse(lines: list[str]) -> Contents:
    numbers = _numbers(lines)
    if len(numbers.values) < 5:
        raise ValueError("is cut short: an alist has two lines of sizes, and then its lists")
    p, n, most, _ = numbers.values[:4].tolist()
    body = numbers.part(slice(4, None))
    require_loadable((n, p), len(body.values), len(body.values))
    lengths = np.bincount(body.lines)
    lengths = lengths[lengths > 0]
    if lengths[0] <= most and (lengths[0] != p or len(lengths) == p):
        return Contents(_short(body, lengths, n, p, most))
    return Contents(_full(body, n, p))


def _short(body: _Numbers, lengths: Ints, n: int, p: int, most: int) -> sparse.csc_array:
    """Only the column lists, one on each line."""
    if len(lengths) != p:
        raise ValueError(f"declares {p:,} columns, but lists {len(lengths):,}; is it cut short?")
    body.require(np.repeat(lengths <= most, lengths), f"a column has at most {most} entries")
    used = body.values != 0
    return _matrix(body.part(used), np.repeat(np.arange(p), lengths)[used], n, p, "row")


def _full(body: _Numbers, n: int, p: int) -> sparse.csc_array:
    if len(body.values) < p + n:
        raise ValueError(
            f"declares {p:,} columns and {n:,} rows, but is cut short in their weights"
        )
    column_weights, row_weights = body.part(slice(p)), body.part(slice(p, p + n))
    column_weights.require(column_weights.values <= n, f"a column's weight is at most {n}")
    row_weights.require(row_weights.values <= p, f"a row's weight is at most {p}")
    lists = body.part(slice(p + n, None))
    lists = lists.part(lists.values != 0)
    count = int(column_weights.values.sum())
    if len(lists.values) < count:
        raise ValueError(f"is cut short: it lists {len(lists.values):,} of {count:,} entries")
    by_column, by_row = lists.part(slice(count)), lists.part(slice(count, None))
    matrix = _matrix(by_column, _owners(by_column, column_weights.values), n, p, "row")
    found = np.bincount(matrix.indices, minlength=n)
    row_weights.require(row_weights.values == found, "a row's weight must fit the column lists")
    if len(by_row.values) not in (0, count):
        raise ValueError(
            f"its row lists have {len(by_row.values):,} entries and its column lists {count:,}; "
            "is it cut short?"
        )
    if len(by_row.values):
        owners = _owners(by_row, found)
        if (matrix != _matrix(by_row, owners, p, n, "column").T).nnz:
            listed = matrix[owners, by_row.values - 1] != 0
            by_row.require(listed, "the row's list must agree with the column lists")
    return matrix


def _owners(lists: _Numbers, weights: Ints) -> Ints:
    """The list that each entry belongs to. Lists may wrap, but do not share a line."""
    owners = np.repeat(np.arange(len(weights)), weights)
    apart = (np.diff(owners) == 0) | (np.diff(lists.lines) != 0)
    lists.require(np.r_[True, apart][: len(owners)], "the list must end where its weight says")
    return owners


def _matrix(lists: _Numbers, owners: Ints, n: int, p: int, side: str) -> sparse.csc_array:
    lists.require(lists.values <= n, f"a {side} must be from 1 to {n}")
    ones, rows = np.ones(len(owners), bool), (lists.values - 1).astype(np.int32)
    matrix = sparse.csc_array((ones, (rows, owners.astype(np.int32))), shape=(n, p))
    if matrix.nnz < len(owners):
        first = np.zeros(len(owners), bool)
        first[np.unique(owners * n + rows, return_index=True)[1]] = True
        lists.require(first, f"a {side} must not be listed twice")
    return matrix


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    n, p = design.shape
    by_column = design.tocsc()
    sides = by_column, by_column.tocsr()
    weights = [np.diff(side.indptr) for side in sides]
    most = [int(counts.max()) for counts in weights]

    def put(numbers: list[int]) -> None:
        file.write(f"{' '.join(map(str, numbers))}\n".encode())

    for numbers in ([p, n], most, *(counts.tolist() for counts in weights)):
        put(numbers)
    for side, width, before in zip(sides, most, (0, p), strict=True):
        indices = side.indices + 1
        for done, (start, stop) in enumerate(pairwise(side.indptr.tolist()), before + 1):
            put(indices[start:stop].tolist() + [0] * (width - stop + start))
            if done % 1024 == 0 or done == p + n:
                progress(done, p + n)


def non_zero_value(design: Design) -> float:
    """The one value of the non-zeros, which an alist leaves out."""
    if design.graph:
        return design.scale
    values: set[float] = set()
    for _, block in design.blocks():
        values.update(np.unique(block.data)[:2].tolist())
    if len(values) != 1:
        raise ValueError("an alist holds only 0 and 1, and these non-zeros differ; use .mtx")
    return values.pop()


def size(design: Design) -> int:
    return design.nnz * sum(len(str(side)) + 1 for side in design.shape)
