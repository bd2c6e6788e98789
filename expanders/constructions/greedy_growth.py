"""The state that `greedy` and its compiled search share."""

from typing import NamedTuple

from expanders.graph import Ints


class Growth(NamedTuple):
    """A graph under construction. Sets of rows are bitsets of int64 words."""

    table: Ints
    members: Ints
    """members[row, :weights[row]] are the columns of a row."""
    weights: Ints
    by_weight: Ints
    """The set of rows of each weight, up to the largest allowed."""
    mates: Ints
    """For each row, the set of rows that share a column with it."""
    hits: Ints
    """How many rows each column shares with the one being placed."""
    attempt: int
    """Varies the choice among equal rows."""
