"""Propose columns by decoding lists of the rows that stand out, without reading any other column.

The graph's own decoder turns a list of rows into candidates. It forgives rows that a list leaves
out, but only a few stray ones near its front. So the residual is listed in several ways, each sign
apart, and listed again whenever the refit has taken new entries out of it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from designs.design import Design
from designs.recovery.fit.contest import Contest
from expanders._support.budget import Budget
from expanders.constructions.list_decoding import ListDecodable
from expanders.graph import Floats, Ints, Mask

# The limits of work, in units of about a nanosecond. The search may spend _BASE_WORK, and
# _ATTEMPTS times what its longest list needs. A list that needs more than _MAX_LIST_WORK is cut to
# what _BASE_WORK allows.
_BASE_WORK = 5e8
_ATTEMPTS = 8
_MAX_LIST_WORK = 3e10
# A list whose rows may be nothing but noise gets no more than this.
_SLIGHT_WORK = 5e6
_WORK_A_ROW = 20
_WORK_A_REFIT = 1e6
# A list ends where noise alone would account for this share of it.
_MAX_NOISE_SHARE = 0.75
_NARROW_BANDS = 6
_SPARE_ROWS = 3
_USUAL_ENTRIES = 20
_NO_COLUMNS: Ints = np.empty(0, np.int64)


def serves(design: Design) -> bool:
    """Whether the design is a graph that has a decoder, shuffled or not."""
    return design.graph is not None and isinstance(design.graph.unshuffled, ListDecodable)


def estimated_work(design: Design, s: int | None) -> float:
    """The rough work for `propose` to find s entries, or a usual number of them if s is None."""
    graph = _decodable(design)
    entries = min(s or _USUAL_ENTRIES, _guaranteed_entries(graph))
    return graph.decoding_work(entries * graph.degree) + 4 * (_WORK_A_REFIT + _WORK_A_ROW * graph.n)


def propose(contest: Contest) -> None:
    """Offer columns to the refit until no list gives a better fit, or the work is used up.

    Exact readings without a background give every column of a signal whose s entries satisfy
    s·ω < d, for the degree d and the overlap ω that the construction guarantees.
    """
    lists = _Lists(contest)
    lists.decode_nonzero_readings()
    lists.decode_residuals()


def _decodable(design: Design) -> ListDecodable:
    graph = design.graph and design.graph.unshuffled
    assert isinstance(graph, ListDecodable)
    return graph


def _budget_for(list_work: float) -> Budget:
    return Budget(work=_BASE_WORK + _ATTEMPTS * list_work)


def _guaranteed_entries(graph: ListDecodable) -> int:
    return (graph.degree - 1) // graph.overlap_bound if graph.overlap_bound else graph.p


@dataclass(frozen=True)
class _Tail:
    """The rows with the highest residuals, from the highest down."""

    rows: Ints
    heights: Floats
    """How far each residual lies above the median one."""
    noise: float
    """The scatter of all residuals, judged from their middle half."""
    readings: int
    """The number of rows that these were chosen from."""

    @classmethod
    def of(cls, residual: Floats, usable: Ints, length: int) -> Self:
        # A background that is fitted before the entries are found comes out too high. The median
        # does not, as long as most rows hold no entry.
        heights = residual[usable] - np.median(residual[usable])
        noise = float(np.median(np.abs(heights)) / ndtri(0.75))
        top = np.argpartition(-heights, min(length, heights.size) - 1)[:length]
        top = top[np.argsort(-heights[top], kind="stable")]
        return cls(usable[top], heights[top], noise, usable.size)

    def without(self, hidden: Mask) -> Self:
        kept = ~hidden[self.rows]
        return replace(self, rows=self.rows[kept], heights=self.heights[kept])

    @cached_property
    def standing_out(self) -> int:
        """How many of the first rows are, together, more than noise would give."""
        raised = self.heights[self.heights > self.noise]
        by_chance = self.readings * ndtr(-raised / self.noise) if self.noise else 0 * raised
        enough = np.flatnonzero(by_chance <= _MAX_NOISE_SHARE * np.arange(1, raised.size + 1))
        return int(enough[-1]) + 1 if enough.size else 0

    @property
    def clear(self) -> int:
        """How many of the first rows are each higher than noise is likely to reach."""
        return int(np.sum(self.heights > -ndtri(1 / (self.readings + 2)) * self.noise))

    def band(self, *levels: float) -> Ints:
        """The rows that stand out, starting with those whose height is nearest to some level."""
        distances = np.abs(self.heights[: self.standing_out, None] - levels).min(axis=1)
        return self.rows[np.argsort(distances, kind="stable")]


_Listing = Callable[[_Tail], Iterator[Ints]]


class _Lists:
    """The lists that are tried for one vector of readings, and the work that is left for them."""

    def __init__(self, contest: Contest) -> None:
        question = self._question = contest.question
        self._contest, self._graph = contest, _decodable(question.design)
        self._signs = [np.sign(question.design.scale)] if question.nonnegative else [1.0, -1.0]
        entries = max(1, _guaranteed_entries(self._graph), question.s or 0)
        self._longest = min(self._graph.n, 2 * self._graph.degree * entries)
        # Equal readings are listed in this order. In the order of the rows, they would trace out
        # columns that are not there.
        self._usable = np.random.default_rng(0).permutation(
            np.flatnonzero(~question.readings.missing)
        )
        self._budget = Budget(work=0)
        # These hold columns of the unshuffled graph: all that were offered, those that the refit
        # kept, and those that it has seen since it last improved.
        self._offered = self._kept = self._tried = _NO_COLUMNS

    def decode_nonzero_readings(self) -> None:
        """The guaranteed way. It needs no threshold, so it works at any range of values."""
        question, graph, readings = self._question, self._graph, self._question.readings.given
        count, is_exact = np.count_nonzero(readings), question.sigma == 0
        may_be_exact = is_exact or (self._has_overlap and count < self._usable.size)
        if not may_be_exact or count > _guaranteed_entries(graph) * graph.degree:
            return
        found = [_NO_COLUMNS]
        for sign in self._signs:
            rows = self._usable[sign * readings[self._usable] > 0]
            if graph.decoding_work(rows.size) > _MAX_LIST_WORK:
                continue
            rows = rows[np.argsort(-sign * readings[rows], kind="stable")]
            # Only exact readings earn the most work. Others may be counts with stray rows.
            needed = _MAX_LIST_WORK if is_exact else graph.decoding_work(rows.size)
            for columns in graph.columns_through(rows, _budget_for(needed)):
                found.append(columns)
                if columns.size <= _guaranteed_entries(graph) and self._marked(columns)[rows].all():
                    break
        self._offer(np.concatenate(found))

    def decode_residuals(self) -> None:
        """Repeat each way of listing while it helps, until all of them have failed in a row."""
        tails = first_tails = self._tails()
        longest = max(self._affordable(tail.standing_out) for tail in tails)
        self._budget = _budget_for(self._graph.decoding_work(longest))
        listings = [
            self._highest_first,
            self._typical_first,
            self._narrow_bands,
            self._fewest_rows,
            self._with_missing_rows,
            self._past_the_median,
        ]
        turn = failures = 0
        while failures < len(listings) and not self._budget.exhausted:
            listing = listings[turn % len(listings)]
            # Weak entries can hide in a residual that passes for noise, so the first listing is
            # tried even then. Few rows stand out, which makes it quick.
            wanted = listing == self._highest_first or not self._is_settled
            if wanted and self._offer(self._peel(listing, tails)):
                tails, failures = self._tails(), 0
            else:
                turn, failures = turn + 1, failures + 1
        # A false column that the refit has kept spoils the residual for the listings after it.
        for listing in listings[1:] if tails is not first_tails else []:
            if not self._contest.explained:
                self._offer(self._peel(listing, first_tails))

    def _peel(self, listing: _Listing, tails: list[_Tail]) -> Ints:
        """The new columns from this listing. Each find is struck from the lists to allow the next.

        Striking out a column's rows takes at most ω from any other column, and lowers the number
        that the decoder needs by as much. So nothing is lost, and no refit is needed in between.
        """
        found = _NO_COLUMNS
        while (columns := self._first_find(listing, tails, found)) is not None:
            found, marked = np.union1d(found, columns), self._marked(columns)
            tails = [tail.without(marked) for tail in tails]
            self._budget.spend(_WORK_A_ROW * self._longest)
        return found

    def _first_find(self, listing: _Listing, tails: list[_Tail], found: Ints) -> Ints | None:
        """The first batch with a new column. The sign with the higher residuals goes first."""
        known = np.append(self._tried, found)
        for tail in sorted(tails, key=lambda tail: -tail.heights[: self._graph.degree].sum()):
            for rows in listing(tail):
                listed = rows[: self._affordable(rows.size)]
                for columns in self._graph.columns_through(listed, self._budget.share(0.5)):
                    if not np.isin(columns, known).all():
                        return columns
        return None

    def _highest_first(self, tail: _Tail) -> Iterator[Ints]:
        """This is a falling threshold, since the decoder takes the rows in their order."""
        yield tail.rows[: max(tail.standing_out, 2 * self._graph.degree * self._has_overlap)]

    def _typical_first(self, tail: _Tail) -> Iterator[Ints]:
        """This keeps wrong readings away from the front, if the entries are about equal."""
        if tail.clear:
            # Rows that hold two entries belong near the front too.
            typical = tail.heights[tail.clear // 2]
            yield tail.band(typical, typical + tail.noise, 2 * typical)

    def _narrow_bands(self, tail: _Tail) -> Iterator[Ints]:
        """Rows of nearly equal height are likely to hold one entry, however many others exist."""
        degree, heights = self._graph.degree, tail.heights[: tail.standing_out]
        width = max(self._graph.overlap_bound + 1, degree // 4)
        starts = np.arange(heights.size - width)
        spreads = (heights[starts] - heights[starts + width]) / heights[starts]
        for _ in range(_NARROW_BANDS):
            if not np.isfinite(spreads).any():
                return
            best = spreads.argmin()
            spreads[max(0, best - degree) : best + degree] = np.inf
            yield tail.band(heights[best + width // 2])[: 3 * degree]

    def _fewest_rows(self, tail: _Tail) -> Iterator[Ints]:
        """A column that overlaps others may show only the ω + 1 rows that just determine it."""
        needed = self._graph.overlap_bound + 1
        if needed / 2 < tail.clear <= self._graph.degree:
            yield from (tail.rows[: needed + spare] for spare in range(_SPARE_ROWS + 1))

    def _with_missing_rows(self, tail: _Tail) -> Iterator[Ints]:
        """A seed in which no row stands out most likely has its entries among the missing rows."""
        missing = np.flatnonzero(self._question.readings.missing)
        if missing.size and tail.clear and self._has_overlap:
            yield np.concatenate([tail.rows[: tail.clear], missing[: self._longest]])

    def _past_the_median(self, tail: _Tail) -> Iterator[Ints]:
        """Where the entries can fill most rows, the median says nothing of where a list ends."""
        if self._has_overlap and self._longest > self._graph.n / 2:
            yield tail.rows[: self._length_within(_SLIGHT_WORK)]

    @property
    def _is_settled(self) -> bool:
        """Readings that were set aside as wrong may be the rows of an entry that is not found."""
        return self._contest.explained and not self._contest.best.outliers.size

    @property
    def _has_overlap(self) -> bool:
        """If columns share no row, the decoder rejects nothing, so lists must hold little noise."""
        return self._graph.overlap_bound > 0

    def _tails(self) -> list[_Tail]:
        """Each sign's tail of the present residual."""
        # The refit keeps one row of each set of equal rows, but the decoder needs them all.
        residual = self._contest.best.residual[self._question.readings.first_copy]
        tails = [_Tail.of(sign * residual, self._usable, self._longest) for sign in self._signs]
        if self._is_settled:
            # Rounding, or noise that grows with the signal, would lead back to the same columns.
            tails = [tail.without(self._marked(self._kept)) for tail in tails]
        self._budget.spend(len(tails) * _WORK_A_ROW * self._graph.n)
        return tails

    def _marked(self, columns: Ints) -> Mask:
        """A mask of the rows of these columns."""
        marked = np.zeros(self._graph.n, bool)
        marked[self._graph.neighbors(columns)] = True
        return marked

    def _offer(self, columns: Ints) -> bool:
        """Whether the fit improves with these columns of the unshuffled graph.

        Earlier candidates are offered again, because a weak entry may be refused until the strong
        ones have been found.
        """
        contest, graph = self._contest, self._question.design.graph
        assert graph is not None
        if not columns.size:
            return False
        self._offered = np.union1d(self._offered, columns)
        self._budget.spend(_WORK_A_REFIT + _WORK_A_ROW * graph.n * self._offered.size)
        placed = graph.from_unshuffled(self._offered)
        improved = contest.offer(placed, together=graph.from_unshuffled(np.unique(columns)))
        self._kept = self._offered[np.isin(placed, contest.best.support)]
        self._tried = self._kept if improved else np.union1d(self._tried, columns)
        return improved

    def _affordable(self, length: int) -> int:
        too_long = self._graph.decoding_work(length) > _MAX_LIST_WORK
        return self._length_within(_BASE_WORK) if too_long else length

    def _length_within(self, work: float) -> int:
        return bisect_right(range(1, self._longest + 1), work, key=self._graph.decoding_work)
