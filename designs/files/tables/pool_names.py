"""Match the names in a file of readings to the rows of a design."""

import re
from collections import Counter
from collections.abc import Sequence

from designs.design import Design
from designs.files.tables.cells import folded, unguarded

Matches = list[int | None]
"""For each name, its row of the design, or None if it names no row."""

_NUMBERED = re.compile(r"((?:[^\W\d]\D*|#)?)([0-9]{1,18})")


def match_labels(names: Sequence[str], labels: Sequence[str]) -> Matches:
    """A name matches the label that it equals, or else the one label that it is a spelling of."""
    if list(map(unguarded, names)) == list(labels):
        return list(range(len(labels)))
    counts = Counter(labels)
    exact = {label: row for row, label in enumerate(labels)}
    spellings: dict[str, int | None] = {}
    for label, row in exact.items():
        spellings[folded(label)] = None if folded(label) in spellings else row
    matches = [exact.get(unguarded(name), spellings.get(folded(name))) for name in names]
    for label in (labels[row] for row in matches if row is not None):
        if counts[label] > 1:
            raise ValueError(
                f"cannot be matched by label: the design has {label!r} {counts[label]} times"
            )
    return matches


def name_numbers(names: Sequence[str]) -> list[int | None]:
    """The numbers in those names, such as "3" or "pool 3", that have the commonest prefix."""
    parts = [_NUMBERED.fullmatch(folded(name)) for name in names]
    prefixes = Counter(part[1] for part in parts if part)
    prefix = max(prefixes, key=prefixes.__getitem__, default=None)
    return [int(part[2]) if part and part[1] == prefix else None for part in parts]


def match_pools(names: Sequence[str], design: Design, may_start_at_0: bool = False) -> Matches:
    """The rows of names that are known to be those of pools, whether labels or numbers."""
    n, labels = design.shape[0], design.row_labels
    if labels is None:
        numbers = name_numbers(names)
        first = 0 if may_start_at_0 and 0 in numbers else 1
        return [k - first if k is not None and 0 <= k - first < n else None for k in numbers]
    matches = match_labels(names, labels)
    if named_rows(matches) or "0" in names or set(name_numbers(labels)) != set(range(1, n + 1)):
        return matches
    return match_labels(names, list(map(str, name_numbers(labels))))  # "3" stands for "pool 3".


def named_rows(matches: Matches) -> set[int]:
    return {row for row in matches if row is not None}
