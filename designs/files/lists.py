"""A design as lists: the pools of each sample, the samples of each pool, or one pair a line."""

import re
from collections import Counter
from functools import cached_property

import numpy as np
from scipy import sparse

from designs.files.cells import (
    TOTAL,
    Line,
    counts,
    is_missing,
    is_number,
    is_text,
    mostly_text,
    numbers,
    whole,
)
from designs.files.checks import require_storable
from designs.files.contents import Contents, OptionalLabels
from designs.files.headings import heading_kind
from designs.files.table import as_labels
from expanders.graph import Floats

_BRACKETS = re.compile(r"\bc\(|[][(){}]")
_INDEX = re.compile(r"[0-9]{1,18}")
_ENTRY_HEADING = re.compile(r"value|weight|entry", re.IGNORECASE)
_PROBE = 200


def _members(cells: list[str]) -> list[str]:
    """The pools or samples in these cells. Names may hold spaces, and numbers do not."""
    found = []
    for piece in re.split("[,;|]", _BRACKETS.sub("", ",".join(cells))):
        words = [word.strip("'") for word in piece.split()]
        found += words if all(word[-1:].isdigit() for word in words) else [" ".join(words)]
    return [whole(member) for member in found if not is_missing(member)]


def _are_indices(members: list[str]) -> bool:
    return bool(members) and all(map(_INDEX.fullmatch, members))


class Listing:
    """Lines that may be lists, with what their header says of them."""

    def __init__(self, lines: list[Line]) -> None:
        start = next((i for i, line in enumerate(lines) if not _is_above(line, lines[-1])), 0)
        above, self.body = lines[:start], lines[start:]
        self.header = above.pop().cells if above and above[-1].cells[1:] else []
        self.notes = [
            f"the text above the list, to line {a.number}, was skipped" for a in above[-1:]
        ]
        if len(self.body) > 1 and TOTAL.fullmatch(self.body[-1].cells[0]):
            self.notes.append(f"line {self.body.pop().number} holds totals and was left out")
        self.margin = min(
            next(j for j, cell in enumerate(line.cells) if cell) for line in self.body
        )
        self.width = max(len(line.cells) for line in self.body)
        # "Pool 2" heads a column of pools as "pool" does.
        self.kinds = [
            heading_kind(h) or heading_kind(h.rstrip("0123456789 _.#")) for h in self.header
        ]
        self.probe = [
            _members(line.cells[self.margin + 1 :][:_PROBE]) for line in self.body[:_PROBE]
        ]

    def _column(self, j: int) -> list[str]:
        return [line.cells[j] if j < len(line.cells) else "" for line in self.body]

    def _headed(self, kind: str) -> list[int]:
        """The columns of this kind. The last heading also covers the cells beyond it."""
        kinds = self.kinds + self.kinds[-1:] * (self.width - len(self.kinds))
        found = [j for j, other in enumerate(kinds) if other == kind]
        # "Sample name" beside "sample ID" is a second name, not a second sample.
        alike = {
            self.header[min(j, len(self.header) - 1)].rstrip("0123456789 _.#").lower()
            for j in found
        }
        return found if len(alike) == 1 else found[:1]

    @cached_property
    def looks_like_lists(self) -> bool:
        """The lines of a design's table repeat a value, above all 0. Those of a list do not."""
        lines = [line.cells[self.margin :][:_PROBE] for line in self.body[:_PROBE]]
        if any(sum("," in cell for cell in cells) > 1 for cells in lines):
            return False  # These are values with decimal commas.
        lists = [rest or _members(cells) for rest, cells in zip(self.probe, lines, strict=True)]
        proper = [list(map(int, m)) for m in lists if _are_indices(m) and len(set(m)) == len(m)]
        return (
            2 * sum(0 not in m or max(m) > 1 for m in proper) > len(lists) > 1
            and max(map(max, proper)) > 1
        )

    @cached_property
    def declared_layout(self) -> str | None:
        """The layout that the headings "pool" and "sample" give, if they head lists."""
        samples, pools = self._headed("sample"), self._headed("pool")
        is_numbered = any(
            self.header[j][-1].isdigit() for j in samples + pools if j < len(self.header)
        )
        if not (samples and pools) or is_numbered:
            if not self.looks_like_lists or not (samples or pools):
                return None
            is_first = (
                (samples or pools) == [self.margin]
                if not (samples and pools)
                else len(samples) == 1
            )
            return "samples" if bool(samples) == is_first else "pools"
        for layout, columns in (("samples", pools), ("pools", samples)):
            if any(
                len(_members([c for j in columns for c in line.cells[j : j + 1]])) > 1
                for line in self.body
            ):
                return layout
        return "pairs"

    @cached_property
    def has_names(self) -> bool | None:
        """Whether each line starts with a name of its own, or None if that cannot be told."""
        firsts = [whole(_BRACKETS.sub("", cell)) for cell in self._column(self.margin)]
        if mostly_text(firsts):
            return (
                not all(_are_indices(_members([cell])) for cell in firsts if cell[-1:] != ":")
                or ":" in firsts[0]
            )
        for heading in self.header[self.margin :][:1]:
            if not heading or heading_kind(heading):
                return True
        if not _are_indices(firsts) or len(set(firsts)) < len(firsts):
            return False
        lists = [_members(line.cells[self.margin + 1 :]) for line in self.body]
        largest = max(
            (int(m) for members in lists for m in members if _INDEX.fullmatch(m)), default=0
        )
        if any(map(list.__contains__, lists, firsts)) or min(map(int, firsts)) > largest:
            return True
        return (
            (max(map(int, firsts)) > largest or None) if counts(sorted(firsts, key=int)) else False
        )

    def read(self, layout: str, is_asked: bool) -> Contents:
        """The design, with samples as columns. `is_asked` says that the user gave `layout`."""
        notes = list(self.notes)
        found = self._pairs(notes) if layout == "pairs" else self._lists(layout, is_asked, notes)
        n, p = found.matrix.shape
        summary = f"read as a pooling list of {p:,} samples in {n:,} pools"
        return Contents(
            found.matrix, found.row_labels, found.column_labels, notes=(summary, *notes)
        )

    def _lists(self, layout: str, is_asked: bool, notes: list[str]) -> Contents:
        owner, member = ("sample", "pool") if layout == "samples" else ("pool", "sample")
        naming, listing = self._headed(owner)[:1], self._headed(member)
        if not naming and self.margin not in listing:
            if self.has_names is None:
                raise ValueError(
                    f"its first column may number the {owner}s or hold {member}s; add a header "
                    f"line: '{owner},{member}s' if the former, and else '{member} 1,{member} 2'"
                )
            naming = [self.margin] * self.has_names
        listing = listing or [j for j in range(self.margin, self.width) if j not in naming]
        notes += self._skipped(naming + listing)
        lists = [
            _members([c for j in listing for c in line.cells[j : j + 1]]) for line in self.body
        ]
        names = [name.removesuffix(":") for j in naming for name in self._column(j)]
        are_numbers = 2 * sum(map(_are_indices, lists)) > len(lists)
        # Zeros that only ever end a line are as likely padding as the first pool.
        may_count_from_0 = is_asked and any("0" in members[:-1] for members in lists)
        seen = set()
        for line, name, members in zip(self.body, names or [None] * len(lists), lists, strict=True):
            if not members or name == "" or (are_numbers and not _are_indices(members)):
                rule = f"must give a {owner}'s name and then the numbers of its {member}s"
            elif "0" in members and not may_count_from_0:
                rule = f"{member}s are counted from 1" + f" unless you give --layout {layout}" * (
                    not is_asked and any("0" in m[:-1] for m in lists)
                )
            elif len(set(members)) < len(members):
                rule = f"a {member} is listed twice"
            elif name and name in seen:
                rule = f"the {owner} {name!r} is listed again"
            else:
                seen.add(name)
                continue
            raise ValueError(f"line {line.number}: {rule}, got {' '.join(line.cells)[:60]!r}")
        places, labels = _numbered(
            [m for members in lists for m in members], may_be_sparse=layout == "samples"
        )
        owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        found = Contents(_matrix(places, owners, np.ones(len(owners))), labels, as_labels(names))
        return found if layout == "samples" else found.transposed()

    def _pairs(self, notes: list[str]) -> Contents:
        both = self._headed("sample")[:1] + self._headed("pool")[:1]
        is_headed = len(both) == 2
        if not is_headed:
            is_pool_first = self.margin in self._headed("pool") or self.margin + 1 in self._headed(
                "sample"
            )
            both = [self.margin, self.margin + 1][:: -1 if is_pool_first else 1]
        samples, pools = ([whole(cell) for cell in self._column(j)] for j in both)
        seen = set()
        for line, pair in zip(self.body, zip(samples, pools, strict=True), strict=True):
            is_one = (
                all(is_text(cell) or _INDEX.fullmatch(cell) for cell in pair)
                and len(_members([pair[1]])) == 1
            )
            if not is_one or line.cells[max(len(self.header), self.margin + 3) :] or pair in seen:
                rule = "repeats a pair" if pair in seen else "must give one sample and one pool"
                raise ValueError(f"line {line.number}: {rule}, got {' '.join(line.cells)[:60]!r}")
            seen.add(pair)
        entries, used = self._entries(both, samples, pools)
        notes += self._skipped(both + used)
        (columns, column_labels), (rows, row_labels) = _numbered(samples), _numbered(pools)
        return Contents(_matrix(rows, columns, entries), row_labels, column_labels)

    def _entries(
        self, both: list[int], samples: list[str], pools: list[str]
    ) -> tuple[Floats, list[int]]:
        """The pairs' values: 1, unless a column gives others. Also that column, if any."""
        for j in range(self.margin, self.width):
            cells, heading = self._column(j), "".join(self.header[j : j + 1])
            if j in both or (
                self.header and (not heading or self.kinds[j] or not any(map(is_number, cells)))
            ):
                continue
            # A column that is fixed for each sample, or for each pool, only describes that.
            varies = all(
                len(set(zip(side, cells, strict=True))) > len(set(side))
                for side in (samples, pools)
            )
            if (
                not heading
                or _ENTRY_HEADING.fullmatch(heading)
                or (varies and set(cells) <= {"0", "1"})
            ):
                return numbers(cells, lambda i: f"line {self.body[i].number}, column {j + 1}"), [j]  # noqa: B023
            if varies:
                raise ValueError(
                    f"the column {heading!r} differs from pair to pair; head it 'value' if it "
                    "holds the design's entries, and otherwise delete it"
                )
        return np.ones(len(samples)), []

    def _skipped(self, used: list[int]) -> list[str]:
        unused = [
            repr(name)
            for j, name in enumerate(self.header)
            if name and j not in used and j < self.width
        ]
        return [f"skipped the column{'s' * (len(unused) > 1)} {', '.join(unused)}"] * bool(unused)


def _is_above(line: Line, last: Line) -> bool:
    """Whether a line is a title or a header. A line of the list is neither, however faulty."""
    (name, *others), last_name = line.cells[:_PROBE], last.cells[0]
    if name != last_name and (not name or heading_kind(name)):
        return True
    found, expected = (sum(map(is_number, _members(each.cells[:_PROBE]))) for each in (line, last))
    if not expected:  # The lists hold names, so only its headings or its shortness mark a header.
        return not others or any(map(heading_kind, set(others) - set(last.cells)))
    # A title such as "Run 3" has a number too.
    is_title = (
        found == 1 < expected and name.strip(":").isalpha() and not last_name.strip(":").isalpha()
    )
    return not found or is_title


def _numbered(members: list[str], may_be_sparse: bool = False) -> tuple[list[int], OptionalLabels]:
    """The place of each member, and their labels unless they are the places themselves.

    Numbers with wide gaps between them are barcodes, unless they `may_be_sparse`.
    """
    distinct = list(Counter(members))
    if _are_indices(distinct):
        first = int("0" not in distinct)
        if may_be_sparse or max(map(int, distinct)) <= 2 * len(distinct):
            return [int(member) - first for member in members], None
    if all(re.search(r"\d", member) for member in distinct):  # So that P2 comes before P10.
        distinct.sort(key=lambda member: re.sub(r"\d+", lambda run: run[0].zfill(20), member))
    places = {member: place for place, member in enumerate(distinct)}
    return [places[member] for member in members], as_labels(distinct)


def _matrix(
    rows: list[int], columns: "list[int] | np.ndarray", entries: Floats
) -> sparse.coo_array:
    shape = int(max(rows)) + 1, int(max(columns)) + 1
    require_storable(shape, len(entries))
    return sparse.coo_array((entries, (rows, columns)), shape=shape)
