"""Match the names in a file of readings to the rows of a design."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from designs.files.tables.cells import unguarded, whole

Matches = list[int | None]
"""For each name, its row of the design, or None if it names no row."""

_NUMBERED = re.compile(r"((?:[^\W\d]\D*|#)?)([0-9]{1,18})")


@lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """A name without the differences that retyping brings: "Well A01" becomes "wella1"."""
    plain = whole(normalize("NFKC", name).casefold().strip("':"))
    plain = re.sub(r"(?<![\d.,])0+(?=\d)", "", plain)
    return re.sub(r"(?<!\d)[\s_]+|[\s_]+(?!\d)", "", plain)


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


def match_numbers(names: Sequence[str], n: int) -> Matches:
    """Names that number the rows: from 0 if one of them is 0, and otherwise from 1."""
    numbers = name_numbers(names)
    first = 0 if 0 in numbers else 1
    return [k - first if k is not None and k - first < n else None for k in numbers]


def match_label_numbers(names: Sequence[str], labels: Sequence[str]) -> Matches:
    """Let "3" stand for the label "pool 3", if the labels number the pools from 1."""
    numbers = name_numbers(labels)
    if set(numbers) != set(range(1, len(labels) + 1)) or "0" in names:
        return [None] * len(names)
    return match_labels(names, list(map(str, numbers)))
