"""Pooling lists: a line for each sample, with its name and then its pools, counted from 1."""

import re
from collections import Counter

import numpy as np
from scipy import sparse

from designs.files import names
from designs.files.cells import TOTAL, Row, is_text, is_value, unguarded
from designs.files.checks import require_storable
from designs.files.contents import Contents, Source

_POOL = re.compile(r"[0-9]{1,18}")
_BETWEEN_POOLS = re.compile(r"[,;\s]+")
_PROBE = 200


def parse(rows: list[Row], source: Source) -> Contents | None:
    """The design, or None if these rows are a table of values."""
    if source.measured_by is not None:
        return None
    rows = [row for row in rows if not row.cells[0].startswith("#") or _is_numbered_sample(row)]
    start = next((i for i, row in enumerate(rows) if not _is_above_the_list(row, rows[-1])), 0)
    above, rows = rows[:start], rows[start:]
    if not _is_list(above, rows, source):
        return None
    notes = [f"the text above the list, to line {row.line}, was skipped" for row in above[-1:]]
    if TOTAL.fullmatch(rows[-1].cells[0]):
        notes.append(f"line {rows.pop().line} holds totals and was left out")
    lists = list(map(_checked_pools, rows))
    labels = [row.cells[0].removesuffix(":") for row in rows]
    name, count = Counter(labels).most_common(1)[0]
    if count > 1:
        line = rows[labels.index(name, labels.index(name) + 1)].line
        raise ValueError(f"line {line}: the sample {name!r} is listed again in this pooling list")
    pools, starts = np.concatenate(lists) - 1, np.cumsum([0, *map(len, lists)])
    shape = int(pools.max()) + 1, len(rows)
    require_storable(shape, pools.size)
    return Contents(
        sparse.csc_array((np.ones(pools.size), pools, starts), shape=shape),
        column_labels=None if names.counts(labels) else tuple(map(unguarded, labels)),
        notes=(f"read as a pooling list of {shape[1]:,} samples in {shape[0]:,} pools", *notes),
    )


def _pools(row: Row) -> list[int] | None:
    words = list(filter(None, _BETWEEN_POOLS.split(" ".join(row.cells[1:]))))
    return list(map(int, words)) if all(map(_POOL.fullmatch, words)) else None


def _is_numbered_sample(row: Row) -> bool:
    return row.cells[0][1:].isalnum() and bool(_pools(row))


def _is_above_the_list(row: Row, last: Row) -> bool:
    """A title or a header. A sample's line is neither, however faulty."""
    name, *others = row.cells
    if not name or names.INDEX_HEADING.fullmatch(name):
        return True
    numbers = len(_pools(row) or list(filter(is_value, others)))
    # A title such as "Run 3" has a number too.
    return not numbers or (numbers == 1 < len(_pools(last) or []) and name.strip(":").isalpha())


def _is_list(above: list[Row], rows: list[Row], source: Source) -> bool:
    """The rows of a design's table repeat a value, above all 0. A sample's pools do not."""
    lists = [_pools(row) or [] for row in rows[:_PROBE]]
    proper = [pools for pools in lists if len(set(pools) - {0}) == len(pools) > 0]
    if 2 * len(proper) <= len(lists) or len(lists) < 2 or max(map(max, proper)) < 2:
        return False
    # 0,5 and 1,25 in cells of their own are values with decimal commas.
    if any(len(row.cells) > 2 and re.search(r",\d", " ".join(row.cells[1:])) for row in rows[:2]):
        return False
    labels = [row.cells[0].removesuffix(":") for row in rows]
    tall = len(rows) > max(map(len, proper))
    if not names.mostly_text(labels):
        if not (tall and names.distinct_whole_numbers(labels) and all(map(str.isdigit, labels))):
            return False
        if above and is_text(above[-1].cells[0]):
            return bool(names.INDEX_HEADING.fullmatch(above[-1].cells[0]))
        return not above and (names.counts(labels) or min(map(int, labels)) > max(map(max, proper)))
    if tall or len(set(map(len, lists))) > 1:
        return True
    if not above and source.transpose is None:
        raise ValueError(
            "may be a pooling list or a table of values; for a table, give --no-transpose or "
            "--transpose; for a list, save it as a table of 0 and 1"
        )
    return False


def _checked_pools(row: Row) -> list[int]:
    pools = _pools(row)
    if not pools or not row.cells[0]:
        rule = "must give a sample's name and then the numbers of its pools"
    elif 0 in pools:
        rule = "pools are counted from 1"
    elif len(set(pools)) < len(pools):
        rule = "a pool is listed twice"
    else:
        return pools
    raise ValueError(f"line {row.line}: {rule}, got {' '.join(row.cells)[:60]!r}")
