"""Witnesses in words, for the command line and for failed assertions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designs.design import Design


def witness_columns(witness: Any) -> tuple[int, ...]:
    """The support of a vector, or the columns of a witness that is a set."""
    return tuple(getattr(witness, "support", witness) or ())


def listed(design: "Design", columns: Sequence[int], most: int) -> str:
    """The first `most` columns, each with its label if it has one."""
    labels = design.column_labels
    shown = [f"{column} ({labels[column]})" if labels else str(column) for column in columns[:most]]
    return ", ".join(shown) + f" and {len(columns) - most:,} more" * (len(columns) > most)
