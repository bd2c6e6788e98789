"""The files of a run: the design, the transfers to pipette, and a blank sheet for the readings."""

from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory

from designs.design import Design
from designs.files.atomic import refuse_inputs, replacing
from designs.files.saving import save
from designs.files.spreadsheet import csv_bytes, xlsx_bytes
from designs.pooling.sample_list import Position
from designs.pooling.settings import PLATES

DESIGN, TRANSFERS, READINGS = "design.csv", "transfers.csv", "readings.csv"
# Robots read the CSV files. People get copies in which a spreadsheet keeps each name as it is.
_TRANSFERS_COPY, _READINGS_COPY = _WORKBOOKS = "transfers.xlsx", "readings.xlsx"
FILES = DESIGN, TRANSFERS, READINGS, *_WORKBOOKS
_TRANSFER_HEADINGS = (
    "sample",
    "source_plate",
    "source_well",
    "pool",
    "destination_plate",
    "destination_well",
)
_READING_HEADINGS = ("pool", "plate", "well", "reading")
_ADVICE = "choose another folder, or move that file away"


def check_folder(folder: Path) -> None:
    """Refuse, before the work of planning, a folder in which something would be lost."""
    refuse_inputs(*(folder / name for name in FILES))
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder}: is not a folder")
    sheet = folder / READINGS
    if sheet.exists() and not all(
        line[-1:] == b"," for line in sheet.read_bytes().splitlines()[1:]
    ):
        raise ValueError(f"{sheet}: has been filled in, and is never replaced; {_ADVICE}")
    # A workbook may have been filled in, so it stays. Only the CSV files can show whose it is.
    workbooks = [folder / name for name in _WORKBOOKS if (folder / name).exists()]
    if workbooks and not all((folder / name).exists() for name in (DESIGN, TRANSFERS, READINGS)):
        raise ValueError(
            f"{workbooks[0]}: may be from another plan, and is never replaced; {_ADVICE}"
        )


def write_sheets(design: Design, folder: Path, sources: list[Position] | None, wells: int) -> None:
    """Write the files of a labelled design, for plates with so many wells.

    Without `sources`, the samples stand on plates in their order. No file of another plan is
    replaced, for its pools may have been pipetted already.
    """
    contents = _contents(design, sources, wells)
    check_folder(folder)
    present = [name for name in FILES if (folder / name).exists()]
    for name in present:
        if name not in _WORKBOOKS and (folder / name).read_bytes() != contents[name]:
            raise ValueError(
                f"{folder / name}: is from another plan, whose pools cannot be decoded without it; "
                f"{_ADVICE}"
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        if name not in present:
            with replacing(folder / name) as file:
                file.write(content)


def _contents(design: Design, sources: list[Position] | None, wells: int) -> dict[str, bytes]:
    samples, pools = design.column_labels, design.row_labels
    assert samples
    assert pools
    sources = sources or _in_order("sample plate", len(samples), wells)
    destinations = _in_order("pool plate", len(pools), wells)
    transfers = [
        (
            samples[j],
            sources[j].plate or "sample plate 1",
            sources[j].well,
            pools[i],
            *destinations[i],
        )
        for j, i in zip(*design.tocsc().T.nonzero(), strict=True)
    ]
    blanks = [(pool, *place, None) for pool, place in zip(pools, destinations, strict=True)]
    with TemporaryDirectory() as scratch:
        save(design, Path(scratch, DESIGN))
        table = Path(scratch, DESIGN).read_bytes()
    return {
        DESIGN: table,
        TRANSFERS: csv_bytes(_TRANSFER_HEADINGS, transfers, exact=True),
        READINGS: csv_bytes(_READING_HEADINGS, blanks),
        _TRANSFERS_COPY: xlsx_bytes(_TRANSFER_HEADINGS, transfers),
        _READINGS_COPY: xlsx_bytes(_READING_HEADINGS, blanks),
    }


def _in_order(plate_name: str, count: int, wells: int) -> list[Position]:
    """A1, A2, … along each row, and then on the next plate."""
    columns = PLATES[wells][1]
    return [
        Position(
            f"{plate_name} {place // wells + 1}",
            f"{ascii_uppercase[place % wells // columns]}{place % columns + 1}",
        )
        for place in range(count)
    ]
