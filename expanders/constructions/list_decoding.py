"""Graphs that can name the columns behind a list of rows, without reading every column."""

from abc import abstractmethod
from collections.abc import Iterator

from expanders._support.budget import Budget
from expanders.graph import Graph, Ints


class ListDecodable(Graph):
    """A graph whose construction can be run backwards, from rows to columns."""

    @abstractmethod
    def columns_through(self, rows: Ints, budget: Budget) -> Iterator[Ints]:
        """Batches of columns that pass through many of the listed rows, as they are found.

        Let each listed row belong to one of some L columns, and let each of those columns have
        more than L·`overlap_bound` of its rows listed. Then one batch holds all L columns, unless
        the budget runs out first. Any other column is only a candidate.

        Parameters
        ----------
        rows : ndarray of int64
            Distinct rows, with those most likely to belong to a wanted column first. Rows that
            belong to none do little harm near the end of the list.
        budget : Budget
            Pays for the work. The search ends at the first step that it cannot afford.

        Yields
        ------
        ndarray of int64
            Columns, which may have been in earlier batches too.
        """

    @abstractmethod
    def decoding_work(self, rows: int) -> float:
        """Roughly what `columns_through` spends to find the columns that have this many rows."""
