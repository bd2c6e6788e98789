"""A limit on a constant, together with what it rests on."""

from dataclasses import dataclass

from designs.constants.study.column_duals import ColumnDuals
from expanders.bound import Number


@dataclass(frozen=True)
class Proof:
    """`source` names the argument for users. The other fields say what a certificate must keep."""

    limit: Number
    source: str
    duals: ColumnDuals | None = None
    """The dual vectors of the columns, if the argument uses any."""
    enumerated: bool = False
    """Whether the argument has a dual vector for every sign pattern."""
