"""Lines that may be lists of pools or of samples, and what their header says of them."""

import re
from collections.abc import Iterable
from functools import cached_property

from designs.files.tables.cells import (
    TOTAL,
    Line,
    counts,
    is_missing,
    is_number,
    mostly_text,
    whole,
)
from designs.files.tables.headings import heading_kind

_BRACKETS = re.compile(r"\bc\(|[][(){}]")
_INDEX = re.compile(r"[0-9]{1,18}")
# So many lines, and cells of a line, are enough to tell a list from a table.
_PROBE = 100


def members(cells: Iterable[str]) -> list[str]:
    """The pools or samples in these cells. A name may hold spaces, as in "pool 3"."""
    text = ",".join(cells)
    if re.fullmatch("[0-9,]*", text):
        return list(filter(None, text.split(",")))
    found: list[str] = []
    for piece in re.split("[,;|]", _BRACKETS.sub("", text)):
        words = [word.strip("'") for word in piece.split()]
        found += words if all(word[-1:].isdecimal() for word in words) else [" ".join(words)]
    return [whole(member) for member in found if not is_missing(member)]


def are_indices(names: list[str]) -> bool:
    return bool(names) and all(map(_INDEX.fullmatch, names))


def _stem(heading: str) -> str:
    """The part that "pool 1", "pool2" and "Pool C" have in common."""
    return re.sub(r"[ _.#]*\d+$|(?:^|[ _])[a-z]$", "", heading.lower())


class Listing:
    """The lines below any title and header, without an empty margin or a line of totals."""

    def __init__(self, lines: list[Line]) -> None:
        start = next((i for i, line in enumerate(lines) if not _is_above(line, lines[-1])), 0)
        # Below a line of headings, a line without numbers is a faulty one and no second header.
        headed = [i for i in range(start) if sum(map(bool, map(heading_kind, lines[i].cells))) > 1]
        start = headed[-1] + 1 if headed else start
        above, body = lines[:start], lines[start:]
        header = above.pop().cells if above and above[-1].cells[1:] else []
        self.notes = [
            f"the text above the list, to line {line.number}, was skipped" for line in above[-1:]
        ]
        if len(body) > 1 and TOTAL.fullmatch(body[-1].cells[0]):
            self.notes.append(f"line {body.pop().number} holds totals and was left out")
        margin = min(next(j for j, cell in enumerate(line.cells) if cell) for line in body)
        self.body = [line._replace(cells=line.cells[margin:]) if margin else line for line in body]
        self.header = header[margin:]
        self.width = max(len(line.cells) for line in self.body)
        self.kinds = [heading_kind(name) or heading_kind(_stem(name)) for name in self.header]

    def column(self, j: int) -> list[str]:
        return [line.cells[j] if j < len(line.cells) else "" for line in self.body]

    def lists(self, columns: list[int], most: int | None = None) -> list[list[str]]:
        """What each line, or each of the first `most`, lists in these columns."""
        return [
            members(line.cells[j] for j in columns[:most] if j < len(line.cells))
            for line in self.body[:most]
        ]

    def stems(self, columns: list[int]) -> set[str]:
        return {_stem(self.header[j]) for j in columns if j < len(self.header)}

    def headed(self, kind: str) -> list[int]:
        """The columns of this kind. The last heading also covers the cells beyond it."""
        kinds = self.kinds + self.kinds[-1:] * (self.width - len(self.kinds))
        found = [j for j, other in enumerate(kinds) if other == kind]
        # "Sample name" beside "sample ID" is a second name, not a second sample.
        return found if len(self.stems(found)) == 1 else found[:1]

    @cached_property
    def member_columns(self) -> list[int]:
        """The columns after the first that hold lists, as far as the cells show it."""
        probed = range(1, min(self.width, _PROBE))
        cells = {j: self.lists([j], _PROBE) for j in probed}
        whole_lists = [j for j in probed if 2 * sum(len(m) > 1 for m in cells[j]) > len(cells[j])]
        remarks = [j for j in probed if not re.search(r"\d", " ".join(map(" ".join, cells[j])))]
        numbered = [j for j in range(1, self.width) if j not in remarks or not any(cells[j])]
        return whole_lists or numbered or list(range(1, self.width))

    @cached_property
    def looks_like_lists(self) -> bool:
        """The lines of a design's table repeat a value, above all 0. Those of a list do not."""
        for line in self.body[:_PROBE]:
            values = list(filter(is_number, line.cells[1:_PROBE]))
            if len(values) > 1 and "," in "".join(values):
                return False  # These are values with decimal commas.
        lists = self.lists(self.member_columns or [0], _PROBE)
        proper = [set(map(int, m)) for m in lists if are_indices(m) and len(set(m)) == len(m)]
        proper = [indices for indices in proper if 0 not in indices or max(indices) > 1]
        return 2 * len(proper) > len(lists) > 1 and max(map(max, proper)) > 1

    @cached_property
    def declared_layout(self) -> str | None:
        """The layout that the headings "pool" and "sample" give, unless they head a table."""
        samples, pools = self.headed("sample"), self.headed("pool")
        # A table too may have the headings "sample", "pool 1", "pool 2" and so on.
        is_plain = all(heading_kind(self.header[j]) for j in samples + pools if self.header[j:])
        if not (
            (samples and pools and is_plain) or (self.looks_like_lists and self._is_credible())
        ):
            return None
        if samples and pools:
            for layout, columns in (("samples", pools), ("pools", samples)):
                if max(map(len, self.lists(columns))) > 1:
                    return layout
            return "pairs"
        if samples or pools:
            # A lone heading over the first column names the lines, and any other what they list.
            return "samples" if samples == [0] or pools not in ([], [0]) else "pools"
        return None

    def _is_credible(self) -> bool:
        """Whether the numbers recur or leave few gaps, unlike the values in a table of counts."""
        listed = [int(m) for each in self.lists(self.member_columns) for m in each if m.isdecimal()]
        distinct = len(set(listed))
        return 3 * distinct <= 2 * len(listed) or max(listed, default=0) <= distinct

    @cached_property
    def has_names(self) -> bool | None:
        """Whether each line starts with a name of its own, or None if that cannot be told."""
        firsts = self.column(0)
        if mostly_text(firsts) and not all(are_indices(members([cell])) for cell in firsts):
            return True
        if self.header and (not self.header[0] or heading_kind(self.header[0])):
            return True
        firsts = list(map(whole, firsts))
        if not are_indices(firsts) or len(set(firsts)) < len(firsts):
            return False
        lists = self.lists(self.member_columns)
        largest = max((int(m) for each in lists if are_indices(each) for m in each), default=0)
        # No list has a member twice, and barcodes lie beyond every member.
        if any(map(list.__contains__, lists, firsts)) or min(map(int, firsts)) > largest:
            return True
        if not counts(sorted(firsts, key=int)):
            return False
        return True if len(firsts) > largest else None


def _is_above(line: Line, last: Line) -> bool:
    """Whether a line is a title or a header. A line of the list is neither, however faulty."""
    name, *others = line.cells[:_PROBE]
    if name != last.cells[0] and (not name or heading_kind(name)):
        return True
    found, expected = (sum(map(is_number, members(each.cells[:_PROBE]))) for each in (line, last))
    if not expected:  # The lists hold names, so only headings mark a header.
        return not others or any(map(heading_kind, set(others) - set(last.cells)))
    # A title such as "Run 3" has a number too, but its first word is unlike the names below.
    is_word, last_is_word = (each.cells[0].strip(":").isalpha() for each in (line, last))
    return not found or (found == 1 < expected and is_word and not last_is_word)
