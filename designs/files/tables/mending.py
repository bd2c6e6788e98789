"""Lines in which the separators do not fall between the cells."""

import re
from itertools import dropwhile

from designs.design import Design
from designs.files.tables.cells import are_distinct_whole_numbers, is_index, is_missing, is_value
from designs.files.tables.sheet import Line, tidy

_NAME_AND_MEMBER = re.compile(
    r"(?!\d+[: ]\d)(.{1,200}?)(?: ?(?::|=|->|→| - ) ?|(?<=\d) (?=\W?\d))([^:=]*\d\W*)"
)
_ONE_NUMBER_OR_TWO = re.compile(r"[-+−]?[0-9]+(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?")
_ONLY_A_FRACTION = re.compile(r"^[-−]0,|,0[0-9]|,[0-9]{10}|[eE]|^[^,]*$")


def with_names_apart(lines: list[Line]) -> list[Line]:
    """Split first cells such as "Tube 1: 4", if the part before the number names the line."""
    starts = [_NAME_AND_MEMBER.fullmatch(line.cells[0]) for line in lines]
    top, rest = lines[0].cells, lines[-1].cells[1:]
    is_headed = (
        not starts[0] and len(top) == len(rest) + 1 > 1 and not (top[0] and any(map(is_value, top)))
    )
    # Before a row of values, "chr1:500" is one label, but "Pool 1: 0" holds the first value.
    are_bits = {start[2] for start in starts if start} <= {"0", "1"}
    is_row = all(map(is_value, rest)) and not are_distinct_whole_numbers(rest) and not are_bits
    if is_headed or is_row or 2 * len({start[1] for start in starts if start}) <= len(lines):
        return lines
    return [
        Line(x.number, [f"{start[1]}:", start[2], *x.cells[1:]], x.width + 1) if start else x
        for x, start in zip(lines, starts, strict=True)
    ]


def with_bits_apart(lines: list[Line]) -> list[Line]:
    """Give each digit a cell, if the lines end in words such as 0010110. A header is dropped."""
    pattern = re.compile(f"[01]{{{max(3, len(lines[-1].cells[-1]))}}}")
    body = list(dropwhile(lambda line: not pattern.fullmatch(line.cells[-1]), lines))
    if not all(len(line.cells) < 3 and pattern.fullmatch(line.cells[-1]) for line in body):
        return lines
    if not any(line.cells[-1][0] == "0" or line.cells[-1][4:] for line in body):
        return lines
    apart = ((line.number, [*line.cells[:-1], *line.cells[-1]]) for line in body)
    return list(tidy(apart))


def with_decimal_commas(lines: list[Line], design: Design) -> list[Line]:
    """Join lines such as 12,5 again, if they hold one number with a decimal comma and not two."""
    joined = [",".join(line.cells[:3]) for line in lines]
    fits = [bool(_ONE_NUMBER_OR_TWO.fullmatch(cell)) or is_missing(cell) for cell in joined]
    start = fits.index(True) if True in fits else 0
    body, firsts = joined[start:], {line.cells[0] for line in lines[start:]}
    n = design.shape[0]
    if not all(fits[start:]) or len(lines) < 2 or not any("," in cell for cell in body):
        return lines
    is_numbering = all(map(str.isdecimal, firsts)) and is_index(sorted(firsts, key=int))
    if firsts == set(design.row_labels or ()) or (is_numbering and len(firsts) == n > 2):
        return lines
    is_headed = start > 0 and lines[start].follows(lines[start - 1])
    if is_headed and len(lines[start - 1].cells) > 1:
        return lines
    if not is_headed and not any(map(_ONLY_A_FRACTION.search, body)):
        raise ValueError(
            f"line {lines[start].number}: {body[0]!r} may be one number with a decimal comma, "
            "or two; add a header line that gives each column a one-word name"
        )
    return lines[:start] + [Line(lines[i].number, [joined[i]], 1) for i in range(start, len(lines))]
