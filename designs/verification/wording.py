"""Witnesses in words, for the command line and for failed assertions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designs.design import Design

_ROWS_SHOWN = 32
_ODD_SHOWN = 8


def witness_columns(witness: Any) -> tuple[int, ...]:
    """The support of a vector, or the columns of a witness that is a set."""
    return tuple(getattr(witness, "support", witness) or ())


def listed(design: "Design", columns: Sequence[int], most: int) -> str:
    """The first `most` columns, each with its label if it has one."""
    return _listed(design.column_labels, columns, most)


def named_rows(design: "Design", rows: Sequence[int]) -> str:
    return f"row{'s' * (len(rows) > 1)} {_listed(design.row_labels, rows, _ROWS_SHOWN)}"


def irregularity(design: "Design", odd_columns: Sequence[int]) -> str:
    columns = f"column{'s' * (len(odd_columns) > 1)} {listed(design, odd_columns, _ODD_SHOWN)}"
    return f"Every column has the same number of non-zeros, except {columns}."


def with_rows_lost(count: int) -> str:
    return "with any one row lost" if count == 1 else f"with any {count:,} rows lost"


def _listed(labels: Sequence[str] | None, indices: Sequence[int], most: int) -> str:
    shown = [f"{index} ({labels[index]})" if labels else str(index) for index in indices[:most]]
    return ", ".join(shown) + f" and {len(indices) - most:,} more" * (len(indices) > most)
