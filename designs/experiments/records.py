"""Picking rows out of an experiment's records."""

from collections.abc import Iterable

from designs.simulation.folder import Record


def where(rows: Iterable[Record], **wanted: object) -> list[Record]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
