"""Whether the first row or column of a table holds names or values.

One rule serves both. Where the cells allow two readings, the answer is an error.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from designs.design import Design
from designs.files.cells import INTEGER, is_text, number, unguarded
from designs.files.contents import Labels

INDEX_HEADING = re.compile(
    r"(?:pool|sample|well|row|tube|index|id|label|name|no|nr|#|unnamed: \d+)"
    r"(?:[ _.]?(?:id|no|nr|number|name|index|#))?\.?",
    re.IGNORECASE,
)
# Among so many cells, distinct whole numbers are no longer an accident.
_MANY = 5
_SAMPLE = 100_000


def counts(cells: Sequence[str], starts: Iterable[int] = (0, 1)) -> bool:
    """Whether the cells only count: 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(number(cell) == i for i, cell in enumerate(cells, start)) for start in starts)


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether a second row or column, beside one of names, is only a count."""
    return len(cells) >= _MANY and all(map(str.isdigit, cells)) and counts(cells)


def distinct_whole_numbers(cells: Sequence[str]) -> bool:
    whole = all(cell[:1].isdigit() and number(cell).is_integer() for cell in cells)
    return whole and len(set(cells)) == len(cells)


def could_be_names(cells: Sequence[str]) -> bool:
    return distinct_whole_numbers([cell for cell in cells if not is_text(cell)])


def mostly_text(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_text, cells)) > len(cells)


def known_labels(design: Design | None) -> set[str]:
    return set((design and design.row_labels) or ())


def labels(lines: Sequence[Sequence[str]], design: Design | None) -> Labels:
    """The labels that these rows or columns of names give. A mere count gives none."""
    known = known_labels(design)
    named = [_as_labels(line, known) for line in lines]
    if len(named) > 1:  # Spaces may have split "pool 1" in two.
        named.append(tuple(map(" ".join, zip(*named, strict=True))))
    if matching := [names for names in named if set(names) == known]:
        return matching[0]
    pairs = zip(named, lines, strict=False)
    useful = [names for names, line in pairs if any(line) and not counts(line)]
    useful += named[len(lines) :] if useful else []
    return max(
        useful,
        key=lambda names: (len(known.intersection(names)), len(set(names)) == len(names)),
        default=None,
    )


def _as_labels(cells: Sequence[str], known: set[str]) -> tuple[str, ...]:
    if distinct_whole_numbers(cells) and not known.issuperset(cells):
        return tuple(cell if cell.isdigit() else f"{number(cell):.0f}" for cell in cells)
    return tuple(map(unguarded, cells))


@dataclass
class Edge:
    """A first row or column that holds only numbers."""

    place: str
    cells: Sequence[str]
    others: int
    """How many rows or columns run beside it."""
    rest: Iterable[str]
    """Their cells."""
    design: Design | None
    """The design, if the table holds its measurements."""

    def is_names(self) -> bool:
        if not self.others or not distinct_whole_numbers(self.cells):
            return False
        if self.design is None:
            return self._stands_out()
        n = self.design.shape[0]
        if len(self.cells) != n:
            return self._names_vectors(n)
        as_labels = set(_as_labels(self.cells, set()))
        numbering = counts(sorted(self.cells, key=number)) and n > 2
        return as_labels == known_labels(self.design) or numbering or self._stands_out()

    def _names_vectors(self, n: int) -> bool:
        """Here the design's size tells whether there is a line too many."""
        if not self._plain or self.others not in (n, n - 1):
            return False
        as_pandas = counts(self.cells, [0])
        if self.others == n - 1:
            return as_pandas and self._alone and self._undecided()
        if len(self.cells) > 1:
            return self._alone or counts(self.cells)
        if as_pandas and not self._alone:
            raise ValueError(
                f"has {n + 1:,} values, but the design has {n:,} rows; if the 0 in {self.place} "
                "is a heading from pandas, delete it or give the vector a name"
            )
        return as_pandas

    def _stands_out(self) -> bool:
        length, values = len(self.cells), list(map(number, self.cells))
        if self._plain and counts(self.cells, [0]):
            return length > 2 or (length == 2 and self._alone)
        consecutive = all(b == a + 1 for a, b in pairwise(values))
        is_pattern = len(self._values - {0}) <= 1
        if length < _MANY:
            return length > 2 and consecutive and self._plain and (is_pattern or self._alone)
        has_fractions = not all(value.is_integer() for value in self._values)
        if is_pattern or (consecutive and (has_fractions or self.design is not None)):
            return True
        return self._plain and (has_fractions or values == sorted(values)) and self._undecided()

    def _undecided(self) -> bool:
        shown = ", ".join(self.cells[:3]) + ", …" * (len(self.cells) > 3)
        raise ValueError(
            f"{self.place} ({shown}) may hold names or values; if names, make them text or "
            "delete them; if values, put a name that is text before each row and column"
        )

    @cached_property
    def _plain(self) -> bool:
        return all(map(INTEGER.fullmatch, self.cells))

    @cached_property
    def _alone(self) -> bool:
        """Whether no other number is written without a decimal mark."""
        return not any(map(INTEGER.fullmatch, self._sample))

    @cached_property
    def _sample(self) -> set[str]:
        return {cell for cell in islice(self.rest, _SAMPLE) if not is_text(cell)}

    @cached_property
    def _values(self) -> set[float]:
        return set(map(number, self._sample))
