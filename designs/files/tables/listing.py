"""Whether a table lists pools or samples, by its header and by its cells."""

import re
from collections.abc import Iterable

from designs.files.tables.cells import is_index, is_missing, is_number, mostly_text, whole
from designs.files.tables.headings import NAMING, heading_kind, stem
from designs.files.tables.sheet import PROBE
from designs.files.tables.table import Table

_BRACKETS = re.compile(r"\bc\(|[][(){}]")
_INDEX = re.compile(r"[0-9]{1,18}")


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


def lists_in(table: Table, columns: list[int], most: int | None = None) -> list[list[str]]:
    """What each line, or each of the first `most`, lists in these columns."""
    cells = ([x.cells[j] for j in columns[:most] if j < len(x.cells)] for x in table.lines[:most])
    return list(map(members, cells))


def kinds(table: Table) -> list[str | None]:
    """Here "pool 2" heads pools too, and the last heading covers the cells beyond it."""
    found = [heading_kind(name) or heading_kind(stem(name)) for name in table.header]
    return found + found[-1:] * (table.width - len(found))


def columns_of(table: Table, kind: str) -> list[int]:
    found = [j for j, other in enumerate(kinds(table)) if other == kind]
    # "Sample name" beside "sample ID" is a second name, not a second sample.
    return found if len({stem(table.heading(j)) for j in found} - {""}) == 1 else found[:1]


def member_columns(table: Table) -> list[int]:
    """The columns after the first that hold lists, as far as the cells show it."""
    later = [j for j in range(1, table.width) if table.kind(j) != "total"]
    cells = {j: lists_in(table, [j], PROBE // 5) for j in later[:PROBE]}
    whole_lists = [j for j in cells if 2 * sum(len(m) > 1 for m in cells[j]) > len(cells[j])]
    remarks = {j for j in cells if re.fullmatch(r"\D+", "".join(map("".join, cells[j])))}
    return whole_lists or [j for j in later if j not in remarks] or later


def _numbers(table: Table, most: int | None = None) -> list[list[int]]:
    lists = lists_in(table, member_columns(table) or [0], most)
    return [list(map(int, listed)) if are_indices(listed) else [] for listed in lists]


def looks_like_lists(table: Table) -> bool:
    """The lines of a design's table repeat a value, above all 0. Those of a list do not."""
    if table.width > 1 and all({*x.cells[1:PROBE]} <= {"0", "1"} for x in table.lines[:PROBE]):
        return False
    for line in table.lines[:PROBE]:
        values = list(filter(is_number, line.cells[1:PROBE]))
        if len(values) > 1 and "," in "".join(values):
            return False  # These are values with decimal commas.
    lists = _numbers(table, PROBE)
    proper = [k for k in lists if k and len(set(k)) == len(k) and (0 not in k or max(k) > 1)]
    return 2 * len(proper) > len(lists) > 1 and max(map(max, proper)) > 1


def declared_layout(table: Table) -> str | None:
    """The layout that the headings "pool" and "sample" give, unless they head a table."""
    samples, pools = columns_of(table, "sample"), columns_of(table, "pool")
    # A table too may have the headings "sample", "pool 1", "pool 2" and so on.
    if not (samples and pools) or any(
        table.heading(j) and not table.kind(j) for j in samples + pools
    ):
        if not (samples or pools) or not looks_like_lists(table):
            return None
        # Members recur or leave few gaps, unlike the values in a table of counts.
        listed = [k for each in _numbers(table) for k in each]
        if 3 * len(set(listed)) > 2 * len(listed) and max(listed) > len(set(listed)):
            return None
    if not (samples and pools):
        # A lone heading over the first column names the lines, and any other what they list.
        return "samples" if samples == [0] or pools not in ([], [0]) else "pools"
    for layout, columns in (("samples", pools), ("pools", samples)):
        if any(listed[1:] for listed in lists_in(table, columns)):
            return layout
    return "pairs"


def evident_layout(table: Table) -> str | None:
    """Names with numbers after them are samples with their pools, unless a table is as likely."""
    if (declared := declared_layout(table)) or not (looks_like_lists(table) and has_names(table)):
        return declared
    names, lengths = table.column(0), {len(line.cells) - 1 for line in table.lines}
    # In pairs most names repeat, and names such as "Pool 1" are not those of samples.
    if 4 * len(set(names)) < 3 * len(names) or all(name[:4].lower() == "pool" for name in names):
        return None
    return "samples" if len(lengths) > 1 or len(names) > max(lengths) else None


def rivals_table(table: Table, transpose: bool | None) -> bool:
    """A wide table is not taken for lists if it has a header, or if no number recurs in it."""
    if not looks_like_lists(table):
        return False
    cells = [cell for line in table.lines for cell in filter(is_number, line.cells)]
    is_tall = len(table.lines) > table.width - bool(has_names(table))
    return is_tall or (transpose is None and not table.top and len(set(cells)) < len(cells))


def has_names(table: Table) -> bool | None:
    """Whether each line starts with a name of its own, or None if that cannot be told."""
    firsts = list(map(whole, table.column(0)))
    if table.sheet.delimiter == "[":
        return False
    is_headed = table.top and (not table.heading(0) or table.kind(0) in NAMING)
    if is_headed or (mostly_text(firsts) and not all(are_indices(members([c])) for c in firsts)):
        return True
    if not are_indices(firsts) or len(set(firsts)) < len(firsts):
        return False
    lists, starts = _numbers(table), list(map(int, firsts))
    largest = max((k for each in lists for k in each), default=0)
    # No list has a member twice, and barcodes lie beyond every member.
    if any(map(list.__contains__, lists, starts)) or min(starts) > largest:
        return True
    return is_index(sorted(firsts, key=int)) and (len(firsts) > largest or None)
