"""Turn a lab's file of yes/no answers or Ct values into the array that `decode` takes."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest
from os import PathLike

import numpy as np

from designs.design import Design
from designs.files.contents import opened
from designs.files.measurements import sheets_of_readings
from designs.files.tables.cells import folded, is_missing, is_number, number
from designs.files.tables.headings import WELL, heading_kind, well_name
from designs.files.tables.listing import members
from designs.files.tables.pool_names import match_pools, named_rows
from designs.files.tables.readings import ReadingCells, ReadingsFinder
from designs.files.tables.sheet import Sheet
from designs.files.tables.table import listed
from designs.files.tables.wells import match_wells
from designs.offers import offer
from expanders.graph import Floats

# The words are matched in lower case, and without spaces, dots and underscores.
_POSITIVE = r"\+|pos|positive|(target)?detected|amp|amplified"
_NEGATIVE = "neg|negative|(target)?notdetected|undetected|noamp|noamplification|notamplified"
_FAILED = "fail|failed|invalid|inconclusive|error"
_MEANINGS = {
    "yes-no": {
        f"{_POSITIVE}|yes|y|true": 1.0,
        f"[-−–]|no?|false|{_NEGATIVE}": 0.0,
        _FAILED: np.nan,
    },
    "ct": {
        rf"undet(ermined)?|noc[tqp]|inf|[-−]1|(>=?|≥)[3-9]\d(,?0+)?|{_NEGATIVE}": 0.0,
        _FAILED: np.nan,
    },
}
_EXPECTED = {
    "yes-no": "1 or 0, + or -, pos or neg, true or false, or failed",
    "ct": "a Ct value, Undetermined, No Ct, 0 or failed",
}
_GENERIC_HEADINGS = ("", "ct", "cq", "cp", "reading", "result", "value")
_REPLICATE = re.compile(r"[\s_.-]*\(?(?:rep(?:licate)?|r)?[\s_.#-]*(?:\d+|[a-d])?\)?$")
_LIST_HEADING = re.compile(r"\D*(?:pool|pos|well|tube)\D*", re.IGNORECASE)
_POSITIVE_HEADING = re.compile(
    r"(?!no)(?:(?:pos(?:itive)?|pool|well|tube|id|name|no|number|list|of)s?[\W_]*)+", re.IGNORECASE
)


def read_pool_readings(
    path: str | PathLike[str],
    design: Design,
    readings: str,
    blank: str | None = None,
    failed: Sequence[str] = (),
    names: str | None = None,
    values: Sequence[str] | None = None,
    encoding: str | None = None,
    where: Mapping[str, object] | None = None,
    wells: str | PathLike[str] | None = None,
) -> tuple[Floats, list[str]]:
    """A row of replicates for each pool, with NaN where one failed, and notes for the user.

    `blank` says what an empty cell or N/A means, and `failed` names pools to leave out. The other
    options are those of `load_measurements`.
    """
    left_out = [_named_pool(design, name) for name in failed]
    finder = ReadingsFinder(
        design, names, values, where, wells, encoding, partial(_is_reading, readings)
    )
    with opened(path, encoding=encoding, measured_by=design) as source:
        sheets = sheets_of_readings(source)
        may_be_list = readings == "yes-no" and len(sheets) == 1 and not (names or values or where)
        positive = _listed_pools(finder, *sheets.values()) if may_be_list else None
        if positive is None:
            cells = finder.find(sheets, source, partial(_replicate_columns, readings))
            cells = cells.keeping([row not in left_out for row in cells.rows])
            read, notes = _values(cells, readings, blank)
            by_pool = [read[np.equal(cells.rows, row)].T.ravel() for row in range(design.shape[0])]
            y = np.array(list(zip_longest(*by_pool, fillvalue=np.nan))).T
        else:
            y = np.isin(range(design.shape[0]), positive)[:, None].astype(float)
            notes = [f"was read as a list of {len(positive):,} positive pools, and no others"]
    y[left_out] = np.nan
    return y, [f"{path}: {note}" for note in notes]


def pool_names(design: Design) -> Sequence[str]:
    return design.row_labels or [f"pool {number}" for number in range(1, design.shape[0] + 1)]


def _named_pool(design: Design, name: str) -> int:
    if (row := match_pools([name], design)[0]) is None:
        example = pool_names(design)[0]
        raise ValueError(f"{offer(failed=...)} must name a pool, such as {example!r}, got {name!r}")
    return row


def _meaning(readings: str, text: str) -> float | None:
    word = "-1" if number(text) == -1 else re.sub(r"[\s_']|\.(?!\d*[1-9])", "", text).casefold()
    return next((v for words, v in _MEANINGS[readings].items() if re.fullmatch(words, word)), None)


def _is_reading(readings: str, text: str) -> bool:
    return is_number(text) or _meaning(readings, text) is not None


def _listed_pools(finder: ReadingsFinder, sheet: Sheet) -> list[int] | None:
    """The design's rows, if the file is only a list of distinct pools, or of their wells."""
    lines = [
        [" ".join(x.cells)] if sheet.delimiter == " " else x.cells
        for x in sheet.uncommented().lines
    ]
    heading, design = lines[0][0], finder.design
    if lines[0][1:] or not _LIST_HEADING.fullmatch(heading) or heading in (design.row_labels or ()):
        heading = ""
    lines = lines[bool(heading) :]
    # Several lines with separators are a table, even if its readings are blank.
    if lines[1:] and (sheet.delimiter.strip(" ") or any(cells[1:] for cells in lines)):
        return None
    names = [name for cells in lines for name in (cells if lines[1:] else members(cells))]
    rows = match_pools(names, design)
    if finder.plates and all(map(WELL.fullmatch, names)) and None in rows:
        rows = match_wells([("", well_name(name)) for name in names], finder.plates)
    if "well" in heading.lower() and any(
        name.isdecimal() for name in set(names) - set(pool_names(design))
    ):
        raise ValueError("lists wells by number, and a well's number is no pool's; name the pools")
    # Only a heading that speaks of positives says that there are none.
    if len(named_rows(rows)) < len(names) or not (names or "pos" in heading.lower()):
        return None
    if heading and not _POSITIVE_HEADING.fullmatch(heading):
        raise ValueError(
            f"is a list headed {heading!r}, but a bare list must name the positive pools: give a "
            "reading for each pool instead"
        )
    return sorted(named_rows(rows))


def _replicate_columns(readings: str, cells: ReadingCells) -> ReadingCells:
    """Other targets, controls and verdicts also come as columns, and must not be merged."""
    table, _, columns = cells
    stems = {j: _REPLICATE.sub("", table.heading(j)[:40].lower()) for j in columns}
    cts = [j for j in columns if "ct" in (table.kind(j), heading_kind(stems[j]))]
    answers = [j for j in columns if j not in cts and all(map(_is_answer, table.column(j)))]
    if readings == "ct":  # Without a heading to go by, only a 1 shows that these are no Ct values.
        other = [j for j in answers if cts or 1 in map(number, table.column(j))]
    else:
        other = cts if answers else []
    if len(other) < len(columns):
        table = table.noting(*(f"{table.title(j)} was skipped" for j in other))
        columns = [j for j in columns if j not in other]
    if len({stems[j] if stems[j] in _GENERIC_HEADINGS else j for j in columns}) > 1:
        # A column is offered only if its heading speaks for it, since users copy what is offered.
        known = cts if readings == "ct" else table.headed("reading", "status", "amplified")
        likely = next((table.key(j) for j in known if j in columns), None)
        raise ValueError(
            f"has several columns of readings ({listed(map(table.heading, columns))}); choose "
            f"one, as with {offer(values=likely or ...)}, or repeat that for replicates"
        )
    if len(columns) > 1:
        table = table.noting(f"its {len(columns)} columns of readings were taken as replicates")
    return ReadingCells(table, cells.rows, columns)


def _is_answer(text: str) -> bool:
    return number(text) in (0, 1) or is_missing(text) or _meaning("yes-no", text) is not None


def _values(cells: ReadingCells, readings: str, blank: str | None) -> tuple[Floats, list[str]]:
    table, rows, columns = cells
    texts = {(i, j): table.lines[i].cell(j) for i in range(len(rows)) for j in columns}
    if not any(texts.values()):
        raise ValueError("holds no readings; fill it in, with 0 for a negative pool")
    meanings = {text: _meaning(readings, text) for text in texts.values()}
    blanks = [at for at, text in texts.items() if meanings[text] is None and _is_blank(text)]
    count = f"{len(blanks):,} of {len(texts):,} readings are blank or N/A"
    if blanks and blank is None:
        raise ValueError(
            f"{table.place(*blanks[0])} is {listed([texts[blanks[0]]]) or 'blank'} ({count}), "
            "which may mean a negative pool or a failed one; fill them in, or give "
            f"{offer(blank='negative')} or {offer(blank='failed')}"
        )
    meanings |= {texts[at]: 0.0 if blank == "negative" else np.nan for at in blanks}
    notes = [f"{count}, and were taken as {blank}"] * bool(blanks)
    read = cells.values(meanings.get, _EXPECTED[readings])
    # A well that is called positive but has no Ct must not clear its samples.
    for j in table.headed("reading", "status", "amplified") if readings == "ct" else ():
        is_called = [bool(re.fullmatch(_POSITIVE, folded(cell))) for cell in table.column(j)]
        if (doubtful := np.array(is_called)[:, None] & (read == 0)).any():
            read[doubtful] = np.nan
            notes.append(
                f"{table.title(j)} calls {doubtful.sum():,} without a Ct positive, "
                "which count as failed"
            )
    return read, [*table.notes, *notes]


def _is_blank(text: str) -> bool:
    """A dash or "n.d." too means no amplification on some instruments, and no result on others."""
    return is_missing(text) or bool(re.fullmatch(r"[-−–—]+|n[./]?d\.?", text, re.IGNORECASE))
