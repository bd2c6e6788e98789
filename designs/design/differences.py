"""How two designs differ: in their scale, their order, their rows and columns, or their entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from scipy import sparse

from designs.design.base import Design
from designs.design.matching import Matching, by_content, by_label, with_columns_skipped
from expanders._support.memory import require_memory
from expanders.graph import Ints

Name = str | int
"""A line's label, or else its place, counted from 0."""

_SIDES = ("rows", "columns")
_MAX_LISTED_ENTRIES = 1000
# With more non-zeros, two designs of one graph are compared by their recipes.
_MAX_QUICK_ENTRIES = 2**22
# With more non-zeros, only the first columns of an algebraic design are compared.
_MAX_WRITTEN_ENTRIES = 2**25
_FIRST_COLUMNS = 2**14
# Every row is matched and named, even an empty one, which takes about this many bytes.
_BYTES_PER_ROW = 160
# Scaling rounds each entry once or twice.
_TOLERANCE = 1e-14
# A ratio that fewer entries share, as half of them do after a change of signs, is no scale.
_AGREEING_SHARE = 0.75


@dataclass(frozen=True)
class ChangedEntry:
    row: Name
    column: Name
    first: float
    second: float


@dataclass(frozen=True)
class SideDifferences:
    """What differs among the rows, or among the columns."""

    only_in_first: Sequence[Name] = ()
    only_in_second: Sequence[Name] = ()
    changed: Sequence[Name] = ()
    """Those that are in both designs, and hold an entry that differs."""
    reordered: bool = False
    moved: Sequence[tuple[Name, int]] = ()
    """If they are reordered, the name in the first design and the place in the second."""
    renamed: Sequence[tuple[str, str]] = ()
    """Labels that differ in one place. That alone leaves two matrices equal."""

    @property
    def has_the_same_lines(self) -> bool:
        return not (self.only_in_first or self.only_in_second)


@dataclass(frozen=True)
class Differences:
    rows: SideDifferences = field(default_factory=SideDifferences)
    columns: SideDifferences = field(default_factory=SideDifferences)
    scale: float = 1.0
    """Most entries of the second design are this multiple of the first's, and count as the same."""
    entry_count: int = 0
    entries: Sequence[ChangedEntry] = ()
    """The first of the `entry_count` entries that differ, column by column."""
    compared_columns: int | None = None
    """How many columns were compared, if not all."""

    @property
    def only(self) -> list[str] | None:
        """Which of "scale" and "order" differ, or None if anything else does or may."""
        has_the_same_lines = self.rows.has_the_same_lines and self.columns.has_the_same_lines
        if self.entry_count or self.compared_columns or not has_the_same_lines:
            return None
        is_reordered = self.rows.reordered or self.columns.reordered
        return ["scale"] * (self.scale != 1) + ["order"] * is_reordered

    @property
    def equal(self) -> bool:
        return self.only == []

    def findings(self, names: tuple[str, str], most: int) -> Iterator[str]:
        """The differences in words, with the `most` first of each kind."""
        first, second = names
        if self.only:
            yield f"only the {' and the '.join(self.only)} differ{'s' * (len(self.only) == 1)}"
        if self.scale != 1:
            where = "" if self.only else " in most entries"
            yield f"{second} is {self.scale:.15g} times {first}{where}"
        sides = dict(zip(_SIDES, (self.rows, self.columns), strict=True))
        for word, side in sides.items():
            for lines, name in ((side.only_in_first, first), (side.only_in_second, second)):
                if lines:
                    yield f"only {name} has {named_lines(word, lines, most)}"
            if side.reordered:
                moves = [f"{_quoted(line)} to place {place}" for line, place in side.moved[:most]]
                moved = f", which moves {_listed(moves, len(side.moved))}" * bool(moves)
                yield f"{second} has the {word} in another order{moved}"
        if self.entry_count > 1:
            columns, rows = (named_lines(w, sides[w].changed, most) for w in _SIDES[::-1])
            yield f"{self.entry_count:,} entries differ, in {columns}, and in {rows}"
        for entry in self.entries[:most]:
            place = f"column {_quoted(entry.column)}, row {_quoted(entry.row)}"
            values = entry.first, entry.second
            texts = [f"{value:g}" for value in values]
            was, now = texts if len({*texts}) == len({*values}) else map(repr, values)
            yield f"{place} is {was} in {first} and {now} in {second}"


def first_differences(first: Design, second: Design, names: tuple[str, str]) -> str:
    """A phrase with the first few differences by position, for a message about `names`."""
    found = differences(first, second, use_labels=False)
    return "; ".join(islice(found.findings(names, most=3), 6))


def named_lines(word: str, lines: Sequence[Name], most: int) -> str:
    """Such as "column 3" or "rows 'A1', 'B2' and 7 more", for the `word` "rows" or "columns"."""
    shown = _listed([_quoted(line) for line in lines[:most]], len(lines))
    return f"{word if len(lines) > 1 else word[:-1]} {shown}"


def differences(first: Design, second: Design, use_labels: bool = True) -> Differences:
    """Lines are matched by label where both designs have labels, and otherwise by their place."""
    labels = (first.row_labels, second.row_labels), (first.column_labels, second.column_labels)
    labels_agree = all(None in pair or pair[0] == pair[1] for pair in labels)
    is_large = first.nnz > _MAX_QUICK_ENTRIES
    if labels_agree and first.recipe and first.recipe == second.recipe:
        return Differences()
    if labels_agree and is_large and (known := _by_recipe(first, second)):
        return known
    n = max(first.shape[0], second.shape[0])
    require_memory(_BYTES_PER_ROW * n, f"comparing designs of {n:,} rows")
    if any(X.recipe and not X.nbytes and X.nnz > _MAX_WRITTEN_ENTRIES for X in (first, second)):
        return _of_first_columns(first, second)
    a, b = first.tocsc(), second.tocsc()
    labelled = [by_label(*pair) if use_labels else None for pair in labels]
    matchings = _completed(a, b, *labelled)
    a, b = (
        m[rows][:, columns].sorted_indices()
        for m, rows, columns in zip((a, b), *matchings, strict=True)
    )
    scale = _common_scale(a, b)
    excess = abs(b - scale * a) - _TOLERANCE * (scale != 1) * abs(b)
    changed = sparse.csc_array(excess > 0).sorted_indices().tocoo()
    if changed.nnz and (found := _reordering(a, b, (not labelled[0], not labelled[1]))):
        scale, orders = found
        matchings = [
            Matching(m.first[o.first], m.second[o.second])
            for m, o in zip(matchings, orders, strict=True)
        ]
        changed = sparse.coo_array(a.shape)

    names = [_names(*side) for side in zip(labels, matchings, strict=True)]
    sides = [
        _side(
            labels[axis],
            (first.shape[axis], second.shape[axis]),
            matchings[axis],
            names[axis],
            changed.coords[axis],
        )
        for axis in (0, 1)
    ]
    rows, columns = (places[:_MAX_LISTED_ENTRIES].tolist() for places in changed.coords)
    entries = [
        ChangedEntry(names[0][i], names[1][j], float(a[i, j]), float(b[i, j]))
        for i, j in zip(rows, columns, strict=True)
    ]
    return Differences(sides[0], sides[1], scale, changed.nnz, entries)


_Labels = tuple[Sequence[str] | None, Sequence[str] | None]


def _completed(
    a: sparse.csc_array, b: sparse.csc_array, rows: Matching | None, columns: Matching | None
) -> list[Matching]:
    """The matchings by label, and for a side that has none, by place."""
    by_row, by_column = (
        known or Matching.by_position(min(counts))
        for known, *counts in zip((rows, columns), a.shape, b.shape, strict=True)
    )
    if not columns and a.shape[1] != b.shape[1]:
        by_column = with_columns_skipped(a[by_row.first], b[by_row.second])
    if not rows and a.shape[0] != b.shape[0]:
        by_row = with_columns_skipped(a[:, by_column.first].T, b[:, by_column.second].T)
    return [by_row, by_column]


def _common_scale(a: sparse.csc_array, b: sparse.csc_array) -> float:
    """The ratio of b to a in most of the entries that both have, or 1 if there is none."""
    in_a, in_b = (part.multiply(other != 0).tocsc().data for part, other in ((a, b), (b, a)))
    if not in_a.size:
        return 1.0
    with np.errstate(all="ignore"):
        ratios = in_b / in_a
        scale = float(np.partition(ratios, ratios.size // 2)[ratios.size // 2])
        agreeing = np.count_nonzero(abs(ratios / scale - 1) <= _TOLERANCE)
    return scale if agreeing >= _AGREEING_SHARE * ratios.size else 1.0


def _reordering(
    a: sparse.csc_array, b: sparse.csc_array, may_move: tuple[bool, bool]
) -> tuple[float, tuple[Matching, Matching]] | None:
    """A scale and an order that turn a into b. It moves one side alone if that is enough."""
    (in_a, ranks_a), (in_b, ranks_b) = (np.unique(m.data, return_inverse=True) for m in (a, b))
    if (a.nnz, in_a.size) != (b.nnz, in_b.size):
        return None
    for sign in (1, -1):
        scale = sign * float(abs(in_b).max() / abs(in_a).max())
        if not np.allclose(scale * in_a[::sign], in_b, _TOLERANCE * (scale != 1), 0):
            continue
        ranked = [
            sparse.csc_array((1 + ranks, m.indices, m.indptr), m.shape)
            for m, ranks in ((a, np.arange(in_a.size)[::sign][ranks_a]), (b, ranks_b))
        ]
        for moving in dict.fromkeys([(False, may_move[1]), (may_move[0], False), may_move]):
            if orders := by_content(ranked[0], ranked[1], moving):
                return scale, orders
    return None


def _names(labels: _Labels, matching: Matching) -> list[Name]:
    """A name for each matched line: a label from either design, or its place in the first."""
    first, second = labels
    return (
        _taken(second, matching.second) if second and not first else _taken(first, matching.first)
    )


def _taken(labels: Sequence[str] | None, places: Ints) -> list[Name]:
    return [labels[place] if labels else place for place in places.tolist()]


def _side(
    labels: _Labels, counts: tuple[int, int], matching: Matching, names: list[Name], changed: Ints
) -> SideDifferences:
    extra = (
        _taken(own, np.setdiff1d(np.arange(count), matched))
        for own, count, matched in zip(labels, counts, matching, strict=True)
    )
    # A line that has only moved up, behind one that is missing, keeps its order.
    ranks = Matching(*(np.argsort(np.argsort(places)) for places in matching))
    moved = [(names[k], int(matching.second[k])) for k in ranks.moved]
    first, second = labels
    pairs = (
        ((first[i], second[j]) for i, j in zip(*matching, strict=True)) if first and second else ()
    )
    renamed = [(old, new) for old, new in pairs if old != new]
    lines = [names[k] for k in np.unique(changed)]
    return SideDifferences(next(extra), next(extra), lines, bool(moved), moved, renamed)


def _by_recipe(first: Design, second: Design) -> Differences | None:
    """None unless both are one graph, in any normalisation and with any shuffle."""
    graphs = [X.graph and X.graph.unshuffled.recipe for X in (first, second)]
    if not (graphs[0] and graphs[0] == graphs[1] and first.recipe and second.recipe):
        return None
    columns = SideDifferences(reordered=first.recipe.get("shuffle") != second.recipe.get("shuffle"))
    return Differences(columns=columns, scale=second.scale / first.scale)


def _of_first_columns(first: Design, second: Design) -> Differences:
    """A part of the columns can show that two designs differ, but never that they are equal."""
    count = min(_FIRST_COLUMNS, first.shape[1], second.shape[1])
    found = differences(first[:, :count], second[:, :count])
    if found.equal and first.shape == second.shape:
        raise ValueError(
            f"these designs agree in their first {count:,} columns, and all {first.shape[1]:,} "
            "are too many to compare"
        )
    return replace(found, compared_columns=count)


def _quoted(line: Name) -> str:
    return repr(line) if isinstance(line, str) else str(line)


def _listed(shown: Sequence[str], count: int) -> str:
    return ", ".join(shown) + f" and {count - len(shown):,} more" * (count > len(shown))
