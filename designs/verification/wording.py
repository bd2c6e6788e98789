"""Witnesses in words, for the command line and for failed assertions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designs.design import Design

_ROWS_SHOWN = 32
_IRREGULAR_SHOWN = 8


def witness_columns(witness: Any) -> tuple[int, ...]:
    """The support of a vector, or the columns of a witness that is a set."""
    return tuple(getattr(witness, "support", witness) or ())


def listed(design: "Design", columns: Sequence[int], most: int) -> str:
    """The first `most` columns, each with its label if it has one."""
    return _listed(design.column_labels, columns, most)


def witness_rows(witness: Any) -> tuple[int, ...]:
    """The rows that must be lost for a witness to hold."""
    return tuple(getattr(witness, "lost_rows", ()))


def without_rows(design: "Design", rows: Sequence[int]) -> str:
    return f"without row{'s' * (len(rows) > 1)} {_listed(design.row_labels, rows, _ROWS_SHOWN)}"


def irregularity(design: "Design", columns: Sequence[int]) -> str:
    named = f"column{'s' * (len(columns) > 1)} {listed(design, columns, _IRREGULAR_SHOWN)}"
    return f"Every column has the same number of non-zeros, except {named}."


def in_worst_case(lost_rows: int) -> str:
    """A clause that fits proofs and failures alike: a signal may fail for one set of rows alone."""
    if not lost_rows:
        return ""
    return f", in the worst case of {lost_rows:,} lost row{'s' * (lost_rows > 1)}"


def _listed(labels: Sequence[str] | None, indices: Sequence[int], most: int) -> str:
    shown = [f"{index} ({labels[index]})" if labels else str(index) for index in indices[:most]]
    return ", ".join(shown) + f" and {len(indices) - most:,} more" * (len(indices) > most)
